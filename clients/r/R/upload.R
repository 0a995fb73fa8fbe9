# Sends a data frame to the server as an .rds file, once.

# Those that say what a column holds. The last three are haven's.
KEPT_ATTRIBUTES <- c("levels", "class", "tzone", "units", "labels", "na_values", "na_range")

# Returns the columns that a server can read, as a plain data frame. `needed` must be readable.
plain_table <- function(data, needed = character()) {
  if (nrow(data) == 0) refuse("The table has no rows.")
  columns <- lapply(data, plain_column)
  is_unreadable <- vapply(columns, is.null, NA)
  lacking <- intersect(names(columns)[is_unreadable], needed)
  if (length(lacking) > 0) {
    refuse(
      "The column '", lacking[1], "' is a ", class(data[[lacking[1]]])[1], ". A model takes ",
      "single columns of numbers, text, factors, logical values, dates and durations."
    )
  }
  for (name in intersect(names(columns)[duplicated(names(columns))], needed)) {
    refuse("Several columns are called '", name, "'.")
  }
  names(columns) <- enc2utf8(names(columns))
  list2DF(columns[!is_unreadable], nrow(data))
}

plain_column <- function(column) {
  if (inherits(column, "POSIXlt")) column <- as.POSIXct(column)
  if (!typeof(column) %in% c("logical", "integer", "double", "character")) return(NULL)
  if (NCOL(column) != 1) return(NULL)
  label <- attr(column, "label", exact = TRUE)
  # As in lme4, text is categorical even if it spells numbers, and is ordered by the locale.
  if (is.character(column)) {
    column <- factor(enc2utf8(as.vector(column)), exclude = c(NA, attr(column, "na_values")))
  }
  kept <- attributes(column)[KEPT_ATTRIBUTES]
  kept <- kept[lengths(kept) > 0]
  if (is.factor(column)) kept$levels <- enc2utf8(levels(column))
  kept$class <- if (length(setdiff(kept$class, "AsIs")) > 0) setdiff(kept$class, "AsIs")
  kept$label <- if (is_string(label)) enc2utf8(label)
  attributes(column) <- kept
  column
}

# Returns `use(dataset_id)`, having uploaded the table if the server lacks it or has lost it.
with_dataset <- function(connection, table, name, use) {
  session <- session_of(connection)
  folder <- tempfile()
  dir.create(folder)
  on.exit(unlink(folder, recursive = TRUE))
  # The file's name becomes that of the data set.
  path <- file.path(folder, paste0(strtrim(make.names(name), 60), ".rds"))
  # Version 2 writes equal vectors as equal bytes, however R holds them in memory.
  saveRDS(table, path, version = 2, compress = FALSE)
  digest <- unname(tools::md5sum(path))
  known <- session$uploads[[digest]]
  if (!is.null(known)) {
    answer <- tryCatch(use(known), tierfit_not_found = function(error) NULL)
    if (!is.null(answer)) return(answer)
  }
  compressed <- gzfile(path, "wb", compression = 1)
  saveRDS(table, compressed, version = 2)
  close(compressed)
  id <- find_upload(connection, path) %||% upload(connection, path)
  session$uploads[[digest]] <- id
  use(id)
}

# Returns the id under which an earlier R session uploaded the same file, or NULL.
find_upload <- function(connection, path) {
  # R has SHA-256 from version 4.5. Before that, each session uploads a table once.
  sha256sum <- get0("sha256sum", asNamespace("tools"), inherits = FALSE)
  if (is.null(sha256sum)) return(NULL)
  query <- list(sha256 = unname(sha256sum(path)), project_id = project_id(connection), limit = 1)
  items <- get_json(connection, "/datasets", query)$items
  # An earlier release of the server ignores the filter, and would offer any table.
  if (length(items) > 0 && identical(items[[1]]$sha256, query$sha256)) items[[1]]$id
}

upload <- function(connection, path) {
  file <- curl::form_file(path, "application/octet-stream")
  form <- list(project_id = project_id(connection), file = file)
  from_json(request(connection, "/datasets", form = form)$content)$id
}
