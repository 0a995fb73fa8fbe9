# R's values to and from JSON, without jsonlite's simplification, which is slow and guesses types.

to_json <- function(value) {
  as.character(jsonlite::toJSON(
    json_ready(value), auto_unbox = TRUE, digits = I(17), null = "null", na = "null"
  ))
}

json_ready <- function(value) {
  if (inherits(value, "formula")) return(formula_text(value))
  if (is.data.frame(value)) return(lapply(value, function(column) I(unname(json_ready(column)))))
  if (is.list(value)) return(lapply(value, json_ready))
  if (is.null(value)) return(NULL)
  if (!is.atomic(value)) refuse("An object of class ", class(value)[1], " cannot be an option.")
  if (any(is.infinite(value))) refuse("An infinite value cannot be sent to the server.")
  if (!is.null(names(value))) return(as.list(value))
  value
}

as_text <- function(bytes) {
  text <- rawToChar(bytes)
  Encoding(text) <- "UTF-8"
  text
}

from_json <- function(bytes) {
  text <- as_text(bytes)
  tryCatch(jsonlite::parse_json(text), error = function(error) {
    fail("tierfit_connection_error", "The answer is not JSON. Is this a tierfit server's address?")
  })
}

# Returns a JSON array as a vector of one of the server's column types, with NA for null.
as_vector <- function(values, type = "number") {
  values[lengths(values) == 0] <- list(NA)
  mode <- switch(type, number = "double", integer = "integer", boolean = "logical", "character")
  as.vector(unlist(values, use.names = FALSE), mode)
}

field <- function(records, name, type = "number") as_vector(lapply(records, `[[`, name), type)

as_listing <- function(records, fields) {
  list2DF(lapply(setNames(nm = fields), field, records = records, type = "text"))
}

as_square_matrix <- function(rows, terms) {
  values <- as_vector(unlist(rows, recursive = FALSE))
  terms <- as_vector(terms, "text")
  matrix(values, length(terms), byrow = TRUE, dimnames = list(terms, terms))
}

# Returns the arguments in `...` as a list that is sent as a JSON object, even if it is empty.
named_options <- function(...) {
  options <- list(...)
  keys <- names(options) %||% character(length(options))
  if (!all(nzchar(keys))) refuse("Give each further argument a name.")
  if (anyDuplicated(keys)) refuse("`", keys[anyDuplicated(keys)], "` is given twice.")
  setNames(options, keys)
}
