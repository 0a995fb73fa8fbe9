# Fits a model, and fits it again with changes.

tierfit <- function(formula, data = NULL, family = "gaussian", ..., REML = NULL, nAGQ = NULL,
                    subset = NULL, offset = NULL, contrasts = NULL, na.action = "na.exclude",
                    connection = NULL) {
  call <- as_written(match.call(), environment())
  refuse_unsupported(names(Filter(Negate(is.null), as.list(call))))
  spec <- Filter(Negate(is.null), named_options(...))
  spec <- with_keys(spec, family_keys(family), "family")
  spec <- with_keys(spec, list(reml = REML), "REML")
  spec <- with_keys(spec, quadrature_keys(nAGQ), "nAGQ")
  omits <- omits_rows(na.action)
  connection <- connection %||% current_connection()

  formula <- as_model_formula(formula, parent.frame())
  model <- model_input(with_offset(formula, substitute(offset)), data, spec)
  rows <- rows_of(model$data, eval(substitute(subset), model$data, environment(formula)))
  table <- plain_table(rows, all.vars(model$formula))
  formulas <- c(list(model$formula), side_formulas(spec))
  spec$formula <- formula_text(model$formula)
  spec$coding <- coding_of(formulas, rows, contrasts, spec[["coding"]], names(spec[["levels"]]))

  name <- if (is.name(call$data)) as.character(call$data) else "data"
  job <- with_dataset(connection, table, name, function(dataset_id) {
    run_job(connection, "/fits", list(dataset_id = dataset_id, spec = spec))
  })
  signal_notes(job$result$notes)

  # The caller's variables and the connection's arguments may hold a token, so neither is kept.
  environment(formula) <- globalenv()
  call$formula <- formula
  call$connection <- NULL
  fit <- new_result(connection, job, "tierfit")
  fit$call <- without_environments(call)
  fit$formula <- formula
  fit$spec <- job$spec
  fit$variables <- unique(unlist(lapply(formulas, all.vars)))
  fit$row_names <- attr(rows, "row.names")
  fit$omits_rows <- omits
  fit
}

# What lapply() or a wrapper hands on reads ..1 in the call, which update() could not evaluate.
as_written <- function(call, frame) {
  further <- as.list(eval(quote(substitute(list(...))), frame))
  for (name in setdiff(names(call), "")) {
    own <- do.call(substitute, list(as.name(name), frame))
    call[name] <- if (name %in% names(further)) further[name] else list(own)
  }
  call
}

with_offset <- function(formula, offset) {
  if (is.null(offset)) return(formula)
  if (!is.language(offset) || picks_elements(offset)) {
    refuse("Write `offset` in terms of columns, as in offset = log(days).")
  }
  formula[[3]] <- call("+", formula[[3]], call("offset", offset))
  formula
}

# Returns the formula and the data, with what they take from the formula's environment.
model_input <- function(formula, data, spec) {
  if (!is.null(data)) {
    if (!is.list(data)) refuse("`data` must be a data frame, not a ", class(data)[1], ".")
    data <- as.data.frame(data, optional = TRUE)
  }
  outside <- outside_variables(formula, c(names(data), names(spec[["plausible_values"]])))
  is_constant <- lengths(outside) == 1
  list(
    formula = with_constants(formula, lapply(outside[is_constant], as.vector)),
    data = with_columns(data, outside[!is_constant])
  )
}

rows_of <- function(data, subset) {
  if (is.null(subset)) return(data)
  if (is.logical(subset) && length(subset) == nrow(data)) subset <- which(subset)
  if (!is.numeric(subset) || !isTRUE(all(abs(subset) <= nrow(data)))) {
    refuse("`subset` must be TRUE or FALSE for each row, or hold the numbers of rows.")
  }
  data[subset, , drop = FALSE]
}

without_environments <- function(call) {
  for (k in seq_along(call)[-1]) {
    if (inherits(call[[k]], "formula")) environment(call[[k]]) <- globalenv()
  }
  # lapply() puts the name FUN here, and do.call() the function itself.
  call[[1]] <- quote(tierfit::tierfit)
  call
}

update.tierfit <- function(object, formula., ..., evaluate = TRUE) {
  call <- object$call
  formula <- if (missing(formula.)) object$formula else update(object$formula, formula.)
  # As a bare call it takes the environment in which it is evaluated.
  attributes(formula) <- NULL
  call$formula <- formula
  call$connection <- object$connection
  changes <- match.call(expand.dots = FALSE)$...
  if (length(changes) > sum(nzchar(names(changes)))) refuse("Give each further argument a name.")
  for (name in names(changes)) {
    if (name %in% names(call) || !is.null(changes[[name]])) call[[name]] <- changes[[name]]
  }
  if (evaluate) eval(call, parent.frame()) else call
}
