# Requests to the server, with retries.

RETRIED_STATUSES <- c(429, 502, 503, 504)
LOST_CONNECTION <- c(
  "curl_error_got_nothing", "curl_error_partial_file", "curl_error_recv_error",
  "curl_error_send_error"
)
LONGEST_PAUSE <- 120

get_json <- function(connection, path, query = list()) {
  from_json(request(connection, path, query)$content)
}

# Returns curl's answer. `json` (text) or `form` (a list of fields) makes the request a POST, whose
# attempts share `key`, so that the server acts on it only once.
request <- function(connection, path, query = list(), json = NULL, form = NULL, key = unique_key(),
                    retries = getOption("tierfit.retries", 7)) {
  session <- session_of(connection)
  url <- paste0(session$url, "/api/v1", path, query_string(query))
  for (attempt in 0:retries) {
    handle <- new_request(session$token, json, form, key)
    answer <- tryCatch(curl::curl_fetch_memory(url, handle), error = identity)
    pause <- min(0.25 * 2^attempt, 30)
    if (inherits(answer, "error")) {
      pass_on_interrupt(answer)
      # A server that has never answered is more likely absent than restarting.
      if (!isTRUE(session$has_answered) && !inherits(answer, LOST_CONNECTION)) break
    } else {
      session$has_answered <- TRUE
      if (answer$status_code < 300) return(answer)
      if (!answer$status_code %in% RETRIED_STATUSES) break
      asked <- suppressWarnings(as.numeric(header_of(answer, "retry-after")))
      pause <- max(pause, asked, na.rm = TRUE)
    }
    if (attempt == retries || pause > LONGEST_PAUSE) break
    if (pause >= 4) message("The server is busy or away. Trying again in ", pause, " seconds.")
    Sys.sleep(pause)
  }
  fail_request(session$url, answer)
}

# Earlier versions of curl report an interrupt as an error, which must not be retried.
pass_on_interrupt <- function(error) {
  if (!grepl("aborted by an application callback", conditionMessage(error), fixed = TRUE)) return()
  signalCondition(structure(list(), class = c("interrupt", "condition")))
  invokeRestart("abort")
}

new_request <- function(token, json, form, key) {
  # curl keeps connections open between handles. A forked process must not share its parent's.
  is_fork <- Sys.getpid() != state$pid
  handle <- curl::new_handle(
    followlocation = FALSE, fresh_connect = is_fork, forbid_reuse = is_fork,
    connecttimeout = 10, low_speed_limit = 1, low_speed_time = 600
  )
  # An empty Expect saves the round trip that curl makes before a large body.
  headers <- list(Expect = "")
  if (nzchar(token)) headers$Authorization <- paste("Bearer", token)
  if (!is.null(json) || !is.null(form)) headers$`Idempotency-Key` <- key
  if (!is.null(json)) {
    headers$`Content-Type` <- "application/json"
    body <- charToRaw(enc2utf8(json))
    curl::handle_setopt(handle, postfieldsize = length(body), postfields = body)
  }
  if (!is.null(form)) curl::handle_setform(handle, .list = form)
  curl::handle_setheaders(handle, .list = headers)
}

query_string <- function(query) {
  query <- query[lengths(query) > 0]
  if (length(query) == 0) return("")
  values <- unlist(lapply(query, function(x) if (is.logical(x)) tolower(x) else as.character(x)))
  keys <- rep(names(query), lengths(query))
  paste0("?", paste0(curl::curl_escape(keys), "=", curl::curl_escape(values), collapse = "&"))
}

header_of <- function(answer, name) curl::parse_headers_list(answer$headers)[[name]]

fail_request <- function(url, answer) {
  if (inherits(answer, "error")) {
    fail("tierfit_connection_error", paste0(
      "No answer from ", url, ". Start a server with `tierfit serve`, or name another with ",
      "tierfit_connect().\n", conditionMessage(answer)
    ))
  }
  status <- answer$status_code
  if (status < 400) {
    fail("tierfit_connection_error", status = status, paste0(
      url, " redirects to ", header_of(answer, "location"), ". Redirects are not followed, so ",
      "that your token and data go nowhere else. Give tierfit_connect() the server's own address."
    ))
  }
  # A proxy's error page is no problem document.
  detail <- tryCatch(from_json(answer$content)$detail, error = function(error) NULL)
  if (!is_string(detail)) detail <- paste0(url, " answered with the status ", status, ".")
  if (status == 401) detail <- paste(detail, "Set TIERFIT_TOKEN, or use tierfit_connect(token = ).")
  class <- switch(as.character(status),
    "401" = , "403" = "tierfit_access_error",
    "404" = "tierfit_not_found",
    "400" = , "413" = , "422" = "tierfit_input_error",
    "tierfit_server_error"
  )
  fail(class, detail, status = status)
}
