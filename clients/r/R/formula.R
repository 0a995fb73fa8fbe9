# Reads an R formula, and spells it for the server.

TERM_OPERATORS <- c("~", "+", "-", "*", "/", ":", "^", "(", "%in%", "|", "||")
R_PACKAGES <- c("base", "stats", "splines")

as_model_formula <- function(formula, environment) {
  if (is.data.frame(formula)) {
    refuse("The formula comes first. In a pipe, name it: data |> tierfit(formula = y ~ x).")
  }
  if (is_string(formula)) {
    formula <- tryCatch(str2lang(formula), error = function(error) {
      refuse("The formula cannot be read: ", conditionMessage(error))
    })
  }
  if (!is_call_to(formula, "~") || length(formula) != 3) {
    refuse("`formula` must have an outcome and predictors, as in y ~ x + (1 | group).")
  }
  if ("." %in% all.vars(formula)) refuse("Name the predictors: `.` is not expanded in a formula.")
  if (picks_elements(formula)) {
    refuse("Name the columns in the formula, without `$`, and give the table as `data`.")
  }
  structure(formula, class = "formula", .Environment = environment(formula) %||% environment)
}

picks_elements <- function(expression) any(c("$", "[[") %in% all.names(expression))

is_call_to <- function(expression, functions) {
  is.call(expression) && is.name(expression[[1]]) && as.character(expression[[1]]) %in% functions
}

formula_text <- function(formula) {
  attributes(formula) <- NULL
  lines <- deparse(without_packages(formula), width.cutoff = 500, backtick = TRUE, control = "digits17")
  text <- paste(trimws(lines), collapse = " ")
  if (!grepl("\\", text, fixed = TRUE)) return(text)
  # R escapes characters in a name with a backslash, whereas the server only doubles a backtick.
  quoted <- gregexpr("`(\\\\.|[^`\\\\])*`|\"(\\\\.|[^\"\\\\])*\"", text, perl = TRUE)
  regmatches(text, quoted) <- list(vapply(regmatches(text, quoted)[[1]], respell_quoted, ""))
  text
}

# The server knows the functions of R's own packages by their bare names.
without_packages <- function(expression) {
  if (!is.call(expression)) return(expression)
  if (is_call_to(expression, "::") && as.character(expression[[2]]) %in% R_PACKAGES) {
    return(expression[[3]])
  }
  as.call(lapply(expression, without_packages))
}

respell_quoted <- function(token) {
  value <- as.character(str2lang(token))
  if (startsWith(token, "`")) return(paste0("`", gsub("`", "``", value, fixed = TRUE), "`"))
  quote <- if (grepl("\"", value, fixed = TRUE)) "'" else "\""
  paste0(quote, value, quote)
}

# Returns the expressions that a formula's operators join, without its outcome and its groups.
predictors_in <- function(expression) {
  if (!is_call_to(expression, TERM_OPERATORS)) return(list(expression))
  operands <- as.list(expression)[-1]
  if (is_call_to(expression, "~")) operands <- operands[length(operands)]
  if (is_call_to(expression, c("|", "||"))) operands <- operands[1]
  unlist(lapply(operands, predictors_in), recursive = FALSE)
}

# Writes in the single values that functions use, as k in poly(x, k). A term by itself is left
# alone, since a stray k of 0 would otherwise remove the intercept.
with_constants <- function(expression, constants) {
  if (!is.call(expression)) return(expression)
  if (!is_call_to(expression, TERM_OPERATORS)) {
    return(do.call(substitute, list(expression, constants)))
  }
  for (k in seq_along(expression)[-1]) expression[[k]] <- with_constants(expression[[k]], constants)
  expression
}

# Returns the values of the variables that `data` lacks and the formula's environment has.
outside_variables <- function(formula, known) {
  absent <- setdiff(all.vars(formula), known)
  values <- lapply(setNames(nm = absent), get0, envir = environment(formula))
  Filter(function(value) length(value) > 0 && is.atomic(value), values)
}

with_columns <- function(data, columns) {
  if (is.null(data)) {
    if (length(columns) == 0) refuse("Give `data`: the formula's variables were not found.")
    data <- data.frame(row.names = seq_len(NROW(columns[[1]])))
  }
  for (name in names(columns)) {
    if (NROW(columns[[name]]) != nrow(data)) {
      refuse(
        "'", name, "' is not a column of `data`. The variable of that name has ",
        NROW(columns[[name]]), " values, but there are ", nrow(data), " rows."
      )
    }
    data[[name]] <- columns[[name]]
  }
  data
}

# Returns the one-sided formulas among a specification's keys, such as that of the variance.
side_formulas <- function(spec) {
  parsed <- lapply(spec, function(value) {
    if (is_string(value)) tryCatch(str2lang(value), error = function(error) NULL) else value
  })
  Filter(function(value) is_call_to(value, "~"), parsed)
}
