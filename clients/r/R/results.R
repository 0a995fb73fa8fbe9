# Any job's result: analyses, bootstraps and comparisons, with their tables, files and pages.

new_result <- function(connection, job, class = NULL) {
  fields <- list(id = job$id, kind = job$kind, connection = connection, result = job$result)
  structure(fields, class = c(class, "tierfit_result"))
}

# Also fetches its text and its main table, so that a saved result needs no server for them.
tabled_result <- function(connection, job) {
  result <- new_result(connection, job)
  signal_notes(job$result$notes, as_messages = NULL)
  result$markdown <- as_text(request(connection, job_path(result, "exports", "markdown"))$content)
  result$table <- fetch_table(result, tierfit_tables(result)$name[1])
  result
}

tierfit_analyse <- function(.fit, .analysis, ...) {
  if (!is_string(.analysis)) refuse("Name one analysis. tierfit_analyses() lists them.")
  job <- tryCatch(
    run_analysis(.fit, .analysis, named_options(...)),
    tierfit_not_found = function(error) {
      known <- tierfit_analyses(.fit$connection)$name
      if (.analysis %in% known) stop(error)
      refuse("There is no analysis '", .analysis, "'. There are: ", toString(known), ".")
    }
  )
  tabled_result(.fit$connection, job)
}

tierfit_analyses <- function(connection = NULL) {
  kinds <- get_json(connection %||% current_connection(), "/analysis-kinds")
  as_listing(kinds, c("name", "title", "help"))
}

tierfit_bootstrap <- function(fit, ...) {
  job <- run_on_fit(fit, "/bootstraps", named_options(...))
  tabled_result(fit$connection, job)
}

tierfit_compare <- function(...) {
  fits <- list(...)
  job <- run_comparison(fits, fit_titles(substitute(list(...))))
  tabled_result(fits[[1]]$connection, job)
}

run_comparison <- function(fits, titles) {
  if (length(fits) < 2) refuse("A comparison needs two or more fits.")
  for (fit in fits) {
    check_fit(fit)
    # The server matches the rows of different tables by their positions.
    if (!identical(as.character(fit$row_names), as.character(fits[[1]]$row_names))) {
      refuse("The models were fitted to different rows. Give them the same `data` and `subset`.")
    }
  }
  body <- list(fit_ids = field(fits, "id", "text"), titles = titles)
  run_job(fits[[1]]$connection, "/comparisons", body)
}

# Names the fits in the call `list(...)` by their arguments, their variables or their positions.
fit_titles <- function(arguments) {
  arguments <- as.list(arguments)[-1]
  titles <- paste("Model", seq_along(arguments))
  is_variable <- vapply(arguments, is.name, NA)
  titles[is_variable] <- as.character(arguments[is_variable])
  is_named <- nzchar(names(arguments))
  titles[is_named] <- names(arguments)[is_named]
  make.unique(titles)
}

job_path <- function(x, ...) {
  if (!inherits(x, "tierfit_result")) {
    refuse("Expected a fit or another result of tierfit, not a ", class(x)[1], ".")
  }
  paste(c("/jobs", curl::curl_escape(c(x$id, ...))), collapse = "/")
}

tierfit_url <- function(x) {
  path <- job_path(x)
  paste0(x$connection$url, path)
}

tierfit_tables <- function(x) {
  path <- job_path(x, "tables")
  as_listing(get_json(x$connection, path), c("name", "description"))
}

fetch_table <- function(x, name) {
  if (!is_string(name)) refuse("`table` must be one name from tierfit_tables().")
  columns <- get_json(x$connection, job_path(x, "tables", name), list(format = "json"))$columns
  values <- lapply(columns, function(column) as_vector(column$values, column$type))
  list2DF(setNames(values, field(columns, "name", "text")))
}

as.data.frame.tierfit_result <- function(x, row.names = NULL, optional = FALSE, ..., table = NULL) {
  if (is.character(row.names) && length(row.names) == 1 && is.null(table)) {
    refuse("Name the table's argument, as in as.data.frame(x, table = \"", row.names, "\").")
  }
  frame <- if (is.null(table)) x[["table"]]
  frame <- frame %||% fetch_table(x, table %||% tierfit_tables(x)$name[1])
  if (!is.null(row.names)) row.names(frame) <- row.names
  frame
}

print.tierfit_result <- function(x, ...) {
  writeLines(c(console_lines(x$markdown), "", paste("Page:", tierfit_url(x))))
  invisible(x)
}

summary.tierfit_result <- function(object, ...) object

plot.tierfit_result <- function(x, ...) {
  refuse("The server draws plots. Save one with tierfit_plot(x, \"figure.pdf\").")
}
