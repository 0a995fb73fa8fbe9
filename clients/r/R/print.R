# A fit as text.

print.tierfit <- function(x, digits = 4, ...) {
  print_model(x, digits)
  cat("\nFixed effects:\n")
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
  tables <- c(list(`Fixed effects` = x$coefficients), further)
  for (title in names(tables)) {
    cat("\n", title, ":\n", sep = "")
    table <- tables[[title]]
    stats::printCoefmat(table, digits = digits, cs.ind = 1:2, tst.ind = ncol(table) - 1, ...)
  }
  cat("Standard errors: ", result$errors, ". Degrees of freedom: ", result$df, ".\n", sep = "")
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
    toupper(result$method), sprintf("%d points", result$quadrature_points),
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
  print_random_effects(fit, digits)
}

print_random_effects <- function(fit, digits) {
  matrices <- covariance_matrices(fit)
  if (!is.na(sigma(fit))) {
    matrices <- c(matrices, list(Residual = matrix(sigma(fit)^2, dimnames = list("", ""))))
  }
  if (length(matrices) == 0) return()
  variances <- unlist(lapply(matrices, diag))
  groups <- rep(names(matrices), vapply(matrices, nrow, 0L))
  table <- cbind(
    Groups = ifelse(duplicated(groups), "", groups), Name = unlist(lapply(matrices, rownames)),
    Variance = format(variances, digits = digits),
    Std.Dev. = format(sqrt(variances), digits = digits)
  )
  correlations <- unlist(lapply(matrices, correlation_lines))
  if (any(nzchar(correlations))) table <- cbind(table, Corr = correlations)
  rownames(table) <- rep("", nrow(table))
  cat(if (length(fit$result$random) > 0) "\nRandom effects:\n" else "\n")
  print(table, quote = FALSE)
}

correlation_lines <- function(covariance) {
  correlation <- covariance / sqrt(outer(diag(covariance), diag(covariance)))
  vapply(seq_len(nrow(correlation)), function(k) {
    paste(sprintf("%5.2f", correlation[k, seq_len(k - 1)]), collapse = " ")
  }, "")
}

print_ending <- function(fit) {
  writeLines(c("", note_lines(fit$result$notes), paste("Page:", tierfit_url(fit))))
}
