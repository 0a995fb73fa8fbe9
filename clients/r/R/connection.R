# A connection names a server and a project. Its token stays in this package's memory, so that
# nothing which a user prints or saves can hold it.

state <- new.env(parent = emptyenv())

.onLoad <- function(libname, pkgname) {
  state$pid <- Sys.getpid()
  state$n_keys <- 0
  state$sessions <- list()
}

tierfit_connect <- function(url = NULL, token = NULL, project = NULL) {
  url <- url %||% default_url()
  connection <- new_connection(url, token %||% default_token(url), project)
  # A wrong address, token or project shows now, and leaves the earlier connection in use.
  withCallingHandlers(
    project_id(connection),
    error = function(error) state$sessions[[connection$key]] <- NULL
  )
  state$current <- connection
  invisible(connection)
}

print.tierfit_connection <- function(x, ...) {
  cat("tierfit at ", x$url, sprintf(", project %s", x$project), "\n", sep = "")
  invisible(x)
}

default_url <- function() {
  url <- Sys.getenv("TIERFIT_URL")
  if (nzchar(url)) url else "http://127.0.0.1:8000"
}

# The token belongs to the server in TIERFIT_URL, if that is set, and goes to no other.
default_token <- function(url) {
  own_url <- Sys.getenv("TIERFIT_URL")
  if (nzchar(own_url) && server_url(own_url) != server_url(url)) "" else Sys.getenv("TIERFIT_TOKEN")
}

is_string <- function(x) is.character(x) && length(x) == 1 && !is.na(x)

server_url <- function(url) {
  if (!is_string(url) || !grepl("^https?://[^/@?#[:space:]]+(/[^?#[:space:]]*)?$", url)) {
    refuse("`url` must be an address such as https://tierfit.example.org, without a password.")
  }
  sub("(/api/v1)?/*$", "", url)
}

new_connection <- function(url, token, project = NULL) {
  if (!is_string(token) || grepl("[^!-~]", trimws(token))) {
    refuse("`token` must be one string, as the server's Account page shows it.")
  }
  if (!is.null(project) && !is_string(project)) refuse("`project` must be one name or id.")
  connection <- list(url = server_url(url), project = project, key = unique_key())
  session <- list(url = connection$url, project = project, token = trimws(token), uploads = list())
  state$sessions[[connection$key]] <- list2env(session, parent = emptyenv())
  structure(connection, class = "tierfit_connection")
}

# Returns the last connection made, or else one that follows the environment variables.
current_connection <- function() {
  if (!is.null(state$current)) return(state$current)
  settings <- c(default_url(), default_token(default_url()))
  if (!identical(settings, state$settings)) {
    state$from_settings <- new_connection(settings[1], settings[2])
    state$settings <- settings
  }
  state$from_settings
}

# Returns the environment with a connection's token and uploads. A connection that was read from a
# file borrows the token of one to the same server. A file alone never decides where requests go.
session_of <- function(connection) {
  if (!inherits(connection, "tierfit_connection")) {
    refuse("`connection` must come from tierfit_connect().")
  }
  own <- state$sessions[[connection$key]]
  if (!is.null(own)) return(own)
  current <- state$sessions[[current_connection()$key]]
  for (session in c(current, rev(state$sessions))) {
    if (identical(session$url, connection$url)) {
      borrowed <- new_connection(session$url, session$token, connection$project)
      state$sessions[[connection$key]] <- state$sessions[[borrowed$key]]
      return(state$sessions[[connection$key]])
    }
  }
  fail("tierfit_connection_error", paste0(
    "This comes from ", connection$url, ". Connect to that server with tierfit_connect() first."
  ))
}

project_id <- function(connection) {
  session <- session_of(connection)
  session$project_id <- session$project_id %||% find_project(connection)
  session$project_id
}

find_project <- function(connection) {
  projects <- list()
  repeat {
    page <- get_json(connection, "/projects", list(limit = 200, offset = length(projects)))
    projects <- c(projects, page$items)
    if (length(page$items) == 0 || length(projects) >= page$total) break
  }
  ids <- field(projects, "id", "text")
  titles <- field(projects, "name", "text")
  wanted <- connection$project
  if (is.null(wanted)) {
    is_own <- field(projects, "personal", "boolean") & field(projects, "role", "text") == "owner"
    return(ids[is_own][1])
  }
  matching <- ids[ids == wanted | titles == wanted]
  if (length(matching) == 0) {
    refuse("You have no project '", wanted, "'. Yours are: ", toString(titles), ".")
  }
  if (length(matching) > 1) {
    refuse("Several projects are called '", wanted, "'. Give an id: ", toString(matching), ".")
  }
  matching
}

# Draws no random number, which would change the results of a user's seeded script.
unique_key <- function() {
  state$n_keys <- state$n_keys + 1
  microseconds <- sprintf("%.0f", as.numeric(Sys.time()) * 1e6)
  paste(basename(tempfile("r")), Sys.getpid(), microseconds, state$n_keys, sep = "-")
}
