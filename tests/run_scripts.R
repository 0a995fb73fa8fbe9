# Runs exported scripts one after another, and writes what each found beside it as JSON.
#   Rscript run_scripts.R SCRIPT...
local(for (script in commandArgs(trailingOnly = TRUE)) {
  rm(list = ls(globalenv()), envir = globalenv())
  messages <- character()
  printed <- capture.output(error <- tryCatch(
    withCallingHandlers(
      {
        source(script, chdir = TRUE)
        NULL
      },
      message = function(condition) {
        messages <<- c(messages, conditionMessage(condition))
        invokeRestart("muffleMessage")
      },
      warning = function(condition) invokeRestart("muffleWarning")
    ),
    error = conditionMessage
  ))
  found <- list(
    error = error,
    messages = paste(messages, collapse = ""),
    printed = paste(printed, collapse = "\n"),
    estimates = I(as.numeric(globalenv()$estimates)),
    log_likelihood = globalenv()$log_likelihood
  )
  jsonlite::write_json(found, paste0(script, ".json"), auto_unbox = TRUE, digits = NA, null = "null")
})
