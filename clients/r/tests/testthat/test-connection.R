needs_server()

token <- Sys.getenv("TIERFIT_TOKEN")

test_that("the token is in nothing that is printed or saved", {
  fit_with_token <- function(secret) {
    force(secret)
    connection <- bquote(new_connection(Sys.getenv("TIERFIT_URL"), .(secret)))
    do.call(tierfit, list(Reaction ~ Days, sleep, variance = ~Days, connection = connection))
  }
  fit <- fit_with_token(token)
  expect_length(grepRaw(token, serialize(fit, NULL), fixed = TRUE), 0)
  expect_false(any(grepl(token, capture.output(str(fit), print(fit$connection)), fixed = TRUE)))
})

test_that("a saved fit works in a later session, only with a server that is connected", {
  fit <- tierfit(slopes, sleep)
  saved <- fit
  saved$connection$key <- "of an earlier session"
  expect_equal(predict(saved), predict(fit))
  saved$connection$key <- "of another session"
  saved$connection$url <- paste0(proxy_url, "/unconnected")
  expect_error(predict(saved), "Connect to that server", class = "tierfit_connection_error")
  expect_equal(coef(saved), coef(fit))
})

test_that("connecting checks the token and the project", {
  on.exit(state$current <- NULL)
  expect_error(tierfit_connect(token = "wrong"), "TIERFIT_TOKEN", class = "tierfit_access_error")
  expect_error(tierfit_connect(paste0(proxy_url, "/plain")), class = "tierfit_access_error")
  expect_refusal(tierfit_connect(project = "Absent"), "Sleep study")
  expect_output(print(tierfit_connect(project = "Sleep study")), "project Sleep study")
  dataset <- listing(paste0("/datasets/", dataset_of(tierfit(slopes, sleep))))
  expect_equal(listing(paste0("/projects/", dataset$project_id))$name, "Sleep study")
})

test_that("lost and refused requests are repeated, and create nothing twice", {
  for (trouble in c("lost", "502", "503", "504")) {
    before <- c(listing("/datasets")$total, listing("/fits")$total)
    fit <- tierfit(slopes, transform(sleep, mark = trouble), connection = through(trouble))
    expect_equal(nobs(fit), 180)
    expect_equal(c(listing("/datasets")$total, listing("/fits")$total), before + 1)
  }
})

test_that("Retry-After is obeyed, and retries end", {
  # The proxy refuses until its Retry-After has passed, which is longer than the first pause.
  earlier <- options(tierfit.retries = 1)
  on.exit(options(earlier))
  expect_equal(nobs(tierfit(slopes, sleep, connection = through("429"))), 180)
  fit_through <- function(trouble) tierfit(slopes, sleep, connection = through(trouble))
  expect_error(fit_through("down"), "502", class = "tierfit_server_error")
  expect_error(fit_through("silent"), class = "tierfit_connection_error")
})

test_that("a redirect is not followed", {
  expect_error(tierfit(slopes, sleep, connection = through("moved")), "redirects to .*/plain")
})

test_that("an interrupt cancels the job, also before its id is known", {
  fit <- tierfit(slopes, sleep)
  fit$connection <- through(paste0("interrupt-", Sys.getpid()))
  outcome <- tryCatch(
    tierfit_bootstrap(fit, kind = "case", replicates = 1e5),
    interrupt = function(condition) "interrupted"
  )
  expect_equal(outcome, "interrupted")
  expect_equal(field(listing("/bootstraps", fit_id = fit$id)$items, "status", "text"), "cancelled")
})

test_that("a progress bar follows long work", {
  earlier <- options(tierfit.progress = TRUE)
  on.exit(options(earlier))
  fit <- tierfit(slopes, sleep)
  fit$connection <- through("impatient")
  bar <- capture.output(type = "message", invisible(tierfit_bootstrap(fit, replicates = 200)))
  expect_match(paste(bar, collapse = ""), "100%")
})

test_that("fitting draws no random numbers, and works in forked processes", {
  set.seed(1)
  seed <- .Random.seed
  tierfit(slopes, sleep)
  expect_identical(.Random.seed, seed)
  sizes <- parallel::mclapply(4:9, mc.cores = 2, function(last) {
    nobs(tierfit(Reaction ~ Days + (1 | Subject), sleep[sleep$Days <= last, ]))
  })
  expect_equal(unlist(sizes), 18 * 5:10)
})
