# Carries R's contrasts over to the specification's `coding`.

NAMED_CODINGS <- c(
  contr.treatment = "treatment", contr.sum = "sum", contr.helmert = "helmert",
  contr.poly = "polynomial"
)

# Returns `coding`, with what lme4 would use for each categorical predictor that it does not name.
coding_of <- function(formulas, data, contrasts, coding, declared) {
  factors <- categorical_predictors(formulas, data, declared)
  if (length(contrasts) > length(names(contrasts))) refuse("`contrasts` must be a named list.")
  for (name in setdiff(names(contrasts), names(factors))) {
    refuse("`contrasts` names '", name, "', which is not a categorical predictor of the model.")
  }
  for (name in intersect(names(contrasts), names(coding))) {
    refuse("'", name, "' is in both `contrasts` and `coding`. Give one of them.")
  }
  coding <- as.list(coding)
  for (name in setdiff(names(factors), names(coding))) {
    column <- factors[[name]]
    usual <- getOption("contrasts")[[if (is.ordered(column)) 2 else 1]]
    contrast <- as.list(contrasts)[[name]] %||% attr(column, "contrasts") %||% usual
    setting <- as_coding(contrast, column, environment(formulas[[1]]))
    if (!identical(setting, "treatment")) coding[[name]] <- setting
  }
  if (length(coding) > 0) coding
}

categorical_predictors <- function(formulas, data, declared) {
  factors <- list()
  for (predictor in unlist(lapply(formulas, predictors_in), recursive = FALSE)) {
    is_wrapped <- is_call_to(predictor, c("factor", "as.factor")) && length(predictor) == 2
    variable <- if (is_wrapped) predictor[[2]] else predictor
    if (!is.name(variable) || !as.character(variable) %in% names(data)) next
    name <- as.character(variable)
    column <- data[[name]]
    if (is_call_to(predictor, "factor")) attr(column, "contrasts") <- NULL
    is_categorical <- is.factor(column) || is.character(column) || is.logical(column)
    if (is_categorical || is_wrapped || name %in% declared) factors[[name]] <- column
  }
  factors
}

# `contrast` is a function, the name of one, or a matrix.
as_coding <- function(contrast, column, environment) {
  if (is_string(contrast)) {
    if (contrast %in% names(NAMED_CODINGS)) return(NAMED_CODINGS[[contrast]])
    contrast <- get(contrast, environment, mode = "function")
  }
  if (is.function(contrast)) contrast <- contrast(nlevels(factor(column)))
  codes <- as.matrix(contrast)
  for (name in names(NAMED_CODINGS)) {
    named <- getExportedValue("stats", name)(nrow(codes))
    if (identical(dim(named), dim(codes)) && isTRUE(all(named == codes))) {
      return(NAMED_CODINGS[[name]])
    }
  }
  labels <- colnames(codes)
  if (is.null(labels) || !all(nzchar(labels)) || anyDuplicated(labels)) return(unname(codes))
  lapply(setNames(nm = labels), function(label) unname(codes[, label]))
}
