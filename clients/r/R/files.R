# Saves a result's exports and plots.

tierfit_export <- function(x, path = NULL, ..., kind = NULL, decimals = NULL) {
  listing <- job_path(x, "exports")
  exports <- as_listing(get_json(x$connection, listing), c("name", "title", "extension"))
  if (is.null(path)) return(exports)
  check_path(path)
  further <- list(...)
  for (result in further) job_path(result)
  extensions <- tolower(sub("^[.]", "", exports$extension))
  kind <- kind %||% exports$name[match(tolower(tools::file_ext(path)), extensions)]
  if (!is_string(kind)) {
    refuse("Give `kind`, or end the file's name in one of: ", toString(unique(extensions)), ".")
  }
  query <- list(with = field(further, "id", "text"), decimals = decimals)
  download(x, job_path(x, "exports", kind), query, path)
}

tierfit_plot <- function(x, path = NULL, name = NULL, ...) {
  listing <- job_path(x, "plots")
  if (is.null(path) || is.null(name)) {
    plots <- as_listing(get_json(x$connection, listing), c("name", "title", "alt"))
    if (is.null(path)) return(plots)
    if (nrow(plots) == 0) refuse("This result has no plots.")
    name <- plots$name[1]
  }
  check_path(path)
  query <- c(list(format = tolower(tools::file_ext(path))), named_options(...))
  download(x, job_path(x, "plots", name), query, path)
}

check_path <- function(path) {
  if (!is_string(path)) refuse("`path` must be the name of one file.")
  if (!dir.exists(dirname(path))) refuse("There is no folder '", dirname(path), "'.")
}

# The file is written only once all of it has come, so an error leaves an earlier one intact.
download <- function(x, address, query, path) {
  content <- request(x$connection, address, query)$content
  writeBin(content, path)
  invisible(path)
}
