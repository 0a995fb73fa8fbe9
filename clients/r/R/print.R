# A fit as text.

KEYS_IN_WORDS <- c(
  reml = "REML", ml = "ML", laplace = "Laplace approximation", agq = "adaptive quadrature",
  em = "EM", mql = "MQL", pql = "PQL", model = "model-based", kenward_roger = "Kenward-Roger",
  cr2 = "CR2", satterthwaite = "Satterthwaite", between_within = "between-within"
)

print.tierfit <- function(x, digits = 4, ...) {
  print_model(x, digits)
  cat("\n", coefficients_title(x), ":\n", sep = "")
  print(coef(x), digits = digits)
  print_ending(x)
  invisible(x)
}

summary.tierfit <- function(object, ...) {
  refuse_extras(...)
  coefficients <- coefficient_matrix(c(object$result$thresholds, object$result$fixed))
  structure(list(fit = object, coefficients = coefficients), class = "summary.tierfit")
}

print.summary.tierfit <- function(x, digits = 4, ...) {
  result <- x$fit$result
  print_model(x$fit, digits)
  further <- lapply(side_parts(result), coefficient_matrix)
  tables <- c(setNames(list(x$coefficients), coefficients_title(x$fit)), further)
  for (title in names(tables)) {
    cat("\n", title, ":\n", sep = "")
    table <- tables[[title]]
    stats::printCoefmat(table, digits = digits, cs.ind = 1:2, tst.ind = ncol(table) - 1, ...)
  }
  writeLines(sprintf(
    "Standard errors: %s. Degrees of freedom: %s.", in_words(result$errors), in_words(result$df)
  ))
  print_ending(x$fit)
  invisible(x)
}

coefficient_matrix <- function(records) {
  has_df <- !all(is.na(field(records, "df")))
  tests <- if (has_df) {
    c(df = "df", `t value` = "statistic", `Pr(>|t|)` = "p_value")
  } else {
    c(`z value` = "statistic", `Pr(>|z|)` = "p_value")
  }
  columns <- c(Estimate = "estimate", `Std. Error` = "se", tests)
  table <- do.call(cbind, lapply(columns, field, records = records))
  rownames(table) <- field(records, "term", "text")
  table
}

# Returns the coefficients of the formulas beside the mean's, by their titles.
side_parts <- function(result) {
  parts <- c(result$parts, list(variance = result$residual_model[["variance"]]))
  parts <- parts[lengths(parts) > 0]
  setNames(parts, sprintf("Coefficients of the %s formula", names(parts)))
}

print_model <- function(fit, digits) {
  result <- fit$result
  estimator <- c(
    in_words(result$method),
    if (result$method == "agq") sprintf("%d points", result$quadrature_points),
    if (result$reml && result$method != "reml") "restricted likelihood"
  )
  criteria <- c(logLik = result$log_likelihood, AIC = result$aic, BIC = result$bic)
  groups <- sprintf("%s, %d", names(result$n_groups), as_vector(result$n_groups, "integer"))
  writeLines(c(
    sprintf("Multilevel model: %s, %s link (%s)", result$family, result$link, toString(estimator)),
    paste("Formula:", result$formula),
    sprintf("Event: %s", result$event),
    if (length(criteria) > 0) toString(sprintf("%s %.1f", names(criteria), criteria)),
    paste0(
      "Number of obs: ", result$n_obs,
      if (result$n_dropped > 0) sprintf(" (%d incomplete rows left out)", result$n_dropped),
      if (length(groups) > 0) paste0(", groups: ", paste(groups, collapse = "; "))
    ),
    sprintf("Dispersion: %.*g", digits, result$dispersion),
    sprintf("AR(1) correlation: %.*g", digits, result$residual_model[["ar1"]]$estimate)
  ))
  if (length(result$random) > 0) cat("\nRandom effects:\n")
  print(VarCorr.tierfit(fit), digits = digits)
}

coefficients_title <- function(fit) {
  if (length(fit$result$thresholds) > 0) "Thresholds and fixed effects" else "Fixed effects"
}

in_words <- function(key) if (key %in% names(KEYS_IN_WORDS)) KEYS_IN_WORDS[[key]] else key

print_ending <- function(fit) {
  writeLines(c("", note_lines(fit$result$notes), paste("Page:", tierfit_url(fit))))
}
