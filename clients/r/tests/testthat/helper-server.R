# tierfit's own test suite starts a server, and sets TIERFIT_URL and TIERFIT_TOKEN. It also puts a
# proxy before that server, whose paths lose or refuse requests: see tests/unreliable_proxy.py.
proxy_url <- Sys.getenv("TIERFIT_TEST_PROXY")

needs_server <- function() skip_if(!nzchar(proxy_url), "There is no server for tests.")

# Unlike tierfit_connect(), this leaves the current connection as it is.
through <- function(trouble) {
  new_connection(paste0(proxy_url, "/", trouble), Sys.getenv("TIERFIT_TOKEN"))
}

listing <- function(path, ...) get_json(current_connection(), path, list(...))

delete <- function(path) {
  handle <- new_request(Sys.getenv("TIERFIT_TOKEN"), NULL, NULL, NULL)
  curl::handle_setopt(handle, customrequest = "DELETE")
  answer <- curl::curl_fetch_memory(paste0(Sys.getenv("TIERFIT_URL"), "/api/v1", path), handle)
  expect_equal(answer$status_code, 204)
}

dataset_of <- function(fit) listing(paste0("/fits/", fit$id))$dataset_id

expect_close <- function(ours, theirs, tolerance = 1e-4) {
  expect_equal(as.vector(ours), as.vector(as.matrix(theirs)), tolerance = tolerance)
}

expect_refusal <- function(code, text) {
  error <- expect_error(code, class = "tierfit_input_error")
  expect_match(conditionMessage(error), text, fixed = TRUE)
}

sleep <- lme4::sleepstudy
sleep$shift <- factor((1:180 * 7) %% 11 %% 3, c(0, 2, 1), c("night", "late", "day"))
slopes <- Reaction ~ Days + (Days | Subject)

tight <- list(xtol_abs = 1e-12, ftol_abs = 1e-14, xtol_rel = 1e-12)
lmer <- function(formula, data, ...) {
  do.call(lme4::lmer, list(formula, data, ..., control = lme4::lmerControl(optCtrl = tight)))
}
glmer <- function(formula, data, ...) {
  control <- lme4::glmerControl("bobyqa", tolPwrss = 1e-12)
  do.call(lme4::glmer, list(formula, data, ..., control = control))
}
