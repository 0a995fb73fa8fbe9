# A fit's estimates and their intervals.

# Returns the thresholds and coefficients, with the server's columns.
coefficient_table <- function(fit) {
  records <- c(fit$result$thresholds, fit$result$fixed)
  figures <- setNames(nm = c("estimate", "se", "df", "statistic", "p_value"))
  list2DF(c(list(term = field(records, "term", "text")), lapply(figures, field, records = records)))
}

coef.tierfit <- function(object, ...) {
  table <- coefficient_table(object)
  setNames(table$estimate, table$term)
}

fixef.tierfit <- function(object, ...) coef(object)

vcov.tierfit <- function(object, ...) {
  covariance <- object$result[["covariance"]]
  if (is.null(covariance)) refuse("This fit has no covariance matrix. Its notes say why.")
  whole <- as_square_matrix(covariance$matrix, covariance$terms)
  terms <- names(coef(object))
  positions <- match(terms, rownames(whole))
  structure(whole[positions, positions, drop = FALSE], dimnames = list(terms, terms))
}

logLik.tierfit <- function(object, ...) {
  refuse_extras(...)
  result <- object$result
  # A pseudo-likelihood has no AIC, and AIC() must not make one from it.
  df <- if (is.null(result$aic)) NA_integer_ else result$n_parameters
  structure(result$log_likelihood %||% NA_real_, df = df, nobs = result$n_obs, class = "logLik")
}

nobs.tierfit <- function(object, ...) object$result$n_obs

df.residual.tierfit <- function(object, ...) nobs(object) - object$result$n_parameters

# Without these two, R's default methods would give NULL or an obscure error.
deviance.tierfit <- function(object, ...) {
  refuse("A mixed model has several deviances. For the likelihood's, write -2 * logLik(fit).")
}

model.frame.tierfit <- function(formula, ...) {
  refuse("A fit does not keep its data. !is.na(predict(fit)) marks the rows that were fitted.")
}

formula.tierfit <- function(x, ...) {
  refuse_extras(...)
  x$formula
}

sigma.tierfit <- function(object, ...) sqrt(object$result$residual_variance %||% NA_real_)

ranef.tierfit <- function(object, ...) {
  refuse_extras(...)
  groupings <- run_analysis(object, "groups")$result$groupings
  modes <- lapply(groupings, function(grouping) {
    columns <- lapply(grouping$terms, function(term) as_vector(term$mode))
    frame <- list2DF(setNames(columns, field(grouping$terms, "term", "text")))
    row.names(frame) <- as_vector(grouping$labels, "text")
    frame
  })
  setNames(modes, field(groupings, "group", "text"))
}

confint.tierfit <- function(object, parm, level = 0.95, method = c("Wald", "profile", "boot"),
                            ...) {
  method <- match.arg(method)
  if (!is.numeric(level) || length(level) != 1 || !isTRUE(level > 0 && level < 1)) {
    refuse("`level` must be one number between 0 and 1.")
  }
  if (missing(parm)) parm <- NULL
  if (is.numeric(parm)) parm <- names(coef(object))[parm]
  if (anyNA(parm)) refuse("`parm` is past the ", length(coef(object)), " coefficients.")
  limits <- switch(method,
    Wald = wald_limits(object, level, ...),
    profile = profile_limits(object, level, parm, ...),
    boot = bootstrap_limits(object, level, ...)
  )
  tails <- 100 * c(1 - level, 1 + level) / 2
  colnames(limits) <- paste(format(tails, trim = TRUE, scientific = FALSE, digits = 3), "%")
  for (name in setdiff(parm, rownames(limits))) {
    refuse("There is no parameter '", name, "'. There are: ", toString(rownames(limits)), ".")
  }
  if (is.null(parm)) limits else limits[parm, , drop = FALSE]
}

wald_limits <- function(fit, level, ...) {
  refuse_extras(...)
  table <- coefficient_table(fit)
  margin <- stats::qt((1 + level) / 2, ifelse(is.na(table$df), Inf, table$df)) * table$se
  # An estimate can have an error but no test, where no df are left.
  margin[is.na(table$p_value)] <- NA
  limits <- cbind(table$estimate - margin, table$estimate + margin)
  rownames(limits) <- table$term
  limits
}

profile_limits <- function(fit, level, parm, ...) {
  options <- named_options(level = level, parameters = as.list(parm), ...)
  result <- run_analysis(fit, "profile_intervals", options)$result
  signal_all_notes(result$notes)
  limits_of(result$intervals, "parameter")
}

bootstrap_limits <- function(fit, level, ...) {
  result <- run_on_fit(fit, "/bootstraps", named_options(level = level, ...))$result
  signal_all_notes(result$notes)
  limits_of(c(result$thresholds, result$fixed, result$components), "term")
}

limits_of <- function(records, name) {
  limits <- cbind(field(records, "lower"), field(records, "upper"))
  rownames(limits) <- field(records, name, "text")
  limits
}
