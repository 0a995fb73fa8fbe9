# Times a fit through the R package against the bare REST calls, and prints the median seconds.
#
#     TIERFIT_URL=... TIERFIT_TOKEN=... Rscript client_speed.R FILE.csv FORMULA REPEATS
#
# The bare calls send a ready body or CSV file, and do not parse the fit that they get.

library(tierfit)

arguments <- commandArgs(trailingOnly = TRUE)
stopifnot(length(arguments) == 3)
table <- read.csv(arguments[1], check.names = FALSE)
formula <- arguments[2]
repeats <- as.integer(arguments[3])

post <- function(path, handle, ...) {
  token <- paste("Bearer", Sys.getenv("TIERFIT_TOKEN"))
  curl::handle_setheaders(handle, Authorization = token, Expect = "", ...)
  answer <- curl::curl_fetch_memory(paste0(Sys.getenv("TIERFIT_URL"), "/api/v1", path), handle)
  text <- rawToChar(answer$content)
  if (answer$status_code >= 300) stop(text)
  text
}

bare_upload <- function(path) {
  handle <- curl::handle_setform(curl::new_handle(), file = curl::form_file(path))
  jsonlite::parse_json(post("/datasets", handle))$id
}

spec <- jsonlite::toJSON(list(formula = formula), auto_unbox = TRUE)
bare_fit <- function(dataset_id) {
  body <- sprintf('{"dataset_id":"%s","spec":%s}', dataset_id, spec)
  handle <- curl::new_handle(postfields = body)
  job <- post("/fits?wait=600", handle, `Content-Type` = "application/json")
  stopifnot(grepl('"status":"succeeded"', job, fixed = TRUE))
}

seconds <- function(work) {
  start <- Sys.time()
  force(work)
  as.numeric(Sys.time() - start, units = "secs")
}

dataset_id <- bare_upload(arguments[1])
time_round <- function(round) {
  # Another order of the rows makes a table that the server has not seen.
  unseen <- table[sample(nrow(table)), ]
  path <- tempfile(fileext = ".csv")
  write.csv(unseen, path, row.names = FALSE)
  # Untimed, so that the uploads of the last round leave neither side with a cold cache.
  bare_fit(dataset_id)
  tierfit(formula, table)
  c(
    bare = seconds(bare_fit(dataset_id)),
    client = seconds(tierfit(formula, table)),
    bare_with_upload = seconds(bare_fit(bare_upload(path))),
    client_with_upload = seconds(tierfit(formula, unseen))
  )
}

# The first round loads code on both sides, and is left out.
times <- sapply(0:repeats, time_round)[, -1, drop = FALSE]
writeLines(jsonlite::toJSON(as.list(apply(times, 1, median)), auto_unbox = TRUE, digits = 6))
