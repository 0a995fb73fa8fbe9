# Starts a job and waits for it.

# Returns the job once it has succeeded. An interrupt cancels it.
run_job <- function(connection, path, body) {
  json <- to_json(body)
  key <- unique_key()
  submit <- function(wait, ...) {
    from_json(request(connection, path, list(wait = wait), json, key = key, ...)$content)
  }
  job <- NULL
  bar <- NULL
  on.exit(if (!is.null(bar)) close(bar))
  cancel <- function(interrupt) {
    try(silent = TRUE, {
      # If the first answer has not come yet, its key finds the job.
      id <- job$id %||% submit(0, retries = 0)$id
      request(connection, paste0("/jobs/", id, "/cancel"), json = "{}", retries = 0)
    })
  }
  shows_progress <- getOption("tierfit.progress", interactive())
  wait <- if (shows_progress) 1 else 30
  withCallingHandlers(interrupt = cancel, {
    job <- submit(wait)
    while (job$status %in% c("queued", "running")) {
      if (shows_progress) {
        bar <- bar %||% new_progress_bar(job)
        utils::setTxtProgressBar(bar, job$progress)
      }
      job <- get_json(connection, paste0("/jobs/", job$id), list(wait = wait))
    }
  })
  if (job$status != "succeeded") {
    fail("tierfit_job_error", job$error %||% "The job was cancelled.", job_id = job$id)
  }
  if (!is.null(bar)) utils::setTxtProgressBar(bar, 1)
  job
}

new_progress_bar <- function(job) {
  if (isTRUE(job$compiling)) message("The server is compiling its numerical core, once.")
  utils::txtProgressBar(style = 3, file = stderr())
}

# Runs a job that starts from a fit.
run_on_fit <- function(fit, path, options) {
  check_fit(fit)
  run_job(fit$connection, paste0("/fits/", fit$id, path), options)
}

run_analysis <- function(fit, name, options = named_options()) {
  run_on_fit(fit, paste0("/analyses/", curl::curl_escape(name)), options)
}

check_fit <- function(fit) {
  if (!inherits(fit, "tierfit")) refuse("Expected a fit from tierfit(), not a ", class(fit)[1], ".")
}
