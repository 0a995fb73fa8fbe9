# Figures for each row: predictions, fitted values and residuals.

# Below the server's limit on a request's body.
LARGEST_INLINE_BYTES <- 5e5

predict.tierfit <- function(object, newdata = NULL, type = c("link", "response"), re.form = NULL,
                            interval = c("none", "confidence", "prediction"), level = 0.95,
                            se.fit = FALSE, allow.new.levels = TRUE, ...) {
  type <- match.arg(type)
  interval <- match.arg(interval)
  if (!isTRUE(allow.new.levels)) {
    refuse("New groups are always allowed. Their effects are zero, and a message names them.")
  }
  # As in lme4, a model of log(y) predicts log(y). The server's response scale would undo the log.
  scale <- if (object$result$link == "identity") "link" else type
  options <- named_options(confidence = level, ...)
  options$scale <- options[["scale"]] %||% scale
  options <- with_keys(options, list(groups = groups_of(re.form)), "re.form")
  if (interval != "none") options$interval <- interval

  if (is.null(newdata)) {
    result <- run_analysis(object, "predictions", options)$result
    row_names <- object$row_names
  } else {
    if (!is.list(newdata)) refuse("`newdata` must be a data frame, not a ", class(newdata)[1], ".")
    newdata <- as.data.frame(newdata, optional = TRUE)
    result <- predict_new_rows(object, newdata, options)$result
    row_names <- row.names(newdata)
    signal_all_notes(result$notes)
  }
  figure <- function(name) {
    columns <- lapply(result$predicted, function(category) as_vector(category[[name]]))
    values <- do.call(cbind, setNames(columns, field(result$predicted, "category", "text")))
    by_row(values, row_names, omit = is.null(newdata) && object$omits_rows)
  }
  fit <- figure("estimate")
  if (interval != "none") {
    parts <- list(fit = fit, lwr = figure("lower"), upr = figure("upper"))
    fit <- if (is.matrix(fit)) vapply(parts, identity, fit) else do.call(cbind, parts)
  }
  if (se.fit) list(fit = fit, se.fit = figure("se")) else fit
}

groups_of <- function(re.form) {
  if (is.null(re.form)) return(NULL)
  if (identical(re.form, NA) || (is_call_to(re.form, "~") && identical(re.form[[2]], 0))) {
    return("typical")
  }
  refuse("`re.form` must be NULL for all random effects, or NA or ~0 for none.")
}

# Few rows travel in the request, so that they do not become a data set in the user's project.
predict_new_rows <- function(fit, newdata, options) {
  table <- plain_table(newdata, fit$variables)
  needed <- names(table) %in% c(fit$variables, unlist(fit$spec))
  if (any(needed)) table <- table[needed]
  if (fits_in_request(table)) {
    return(run_analysis(fit, "predictions", c(options, list(rows = table))))
  }
  with_dataset(fit$connection, table, "newdata", function(dataset_id) {
    run_analysis(fit, "predictions", c(options, list(dataset_id = dataset_id)))
  })
}

fits_in_request <- function(table) {
  # JSON has no dates, value labels or infinities.
  is_plain <- function(column) is.factor(column) || !(is.object(column) || any(is.infinite(column)))
  all(vapply(table, is_plain, NA)) && nrow(table) * ncol(table) < LARGEST_INLINE_BYTES &&
    nchar(to_json(table), "bytes") < LARGEST_INLINE_BYTES
}

# Names a matrix's rows, and returns a single column as a vector.
by_row <- function(values, row_names, omit) {
  rownames(values) <- row_names
  if (omit) values <- values[rowSums(!is.na(values)) > 0, , drop = FALSE]
  if (ncol(values) == 1) setNames(values[, 1], rownames(values)) else values
}

fitted.tierfit <- function(object, ...) {
  refuse_extras(...)
  predict(object, type = "response")
}

residuals.tierfit <- function(object, type = c("response", "pearson", "quantile"), ...) {
  type <- match.arg(type)
  result <- run_analysis(object, "residuals", named_options(...))$result
  values <- result[[if (type == "response") "raw" else type]]
  if (is.null(values)) refuse("A model of categories has only residuals of type = \"quantile\".")
  values <- as_vector(values)
  if (type == "response" && is_call_to(object$formula[[2]], "cbind")) {
    # The server counts successes, whereas R's residuals and fitted values are proportions.
    shares <- run_analysis(object, "predictions")$result$predicted[[1]]$estimate
    values <- values * as_vector(shares) / as_vector(result$fitted)
  }
  by_row(cbind(values), object$row_names, object$omits_rows)
}
