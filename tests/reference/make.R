# Simulates pupils.csv, fits the reference cases to it, and writes their figures to cases.json.
#   Rscript tests/reference/make.R
# Needs the R of `make test`, with pbkrtest. No figure comes from tierfit.

# A fit that warns is no reference.
options(warn = 2)
script <- sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE))
setwd(dirname(script))
source("programs.R")
source("extras.R")
source("grid.R")

# 24 schools of three rooms with 5 to 10 pupils each. Raters cross the schools.
simulate_pupils <- function() {
  set.seed(2027)
  sizes <- sample(5:10, 72, replace = TRUE)
  room <- rep(1:72, sizes)
  school <- (room + 2) %/% 3
  n <- length(room)
  rater <- sample(12, n, replace = TRUE)
  x <- rnorm(n)
  w <- rnorm(24)[school]
  f <- sample(c("a", "b", "c"), n, replace = TRUE)
  hours <- runif(n, 0.5, 2)
  trials <- sample(2:8, n, replace = TRUE)
  eta <- 0.5 * x + 0.4 * w + 0.4 * (f == "b") + rnorm(24, 0, 0.8)[school] +
    rnorm(24, 0, 0.6)[school] * x + rnorm(72, 0, 0.6)[room] + rnorm(12, 0, 0.5)[rater]
  serial_noise <- unlist(lapply(sizes, function(size) arima.sim(list(ar = 0.5), size)))
  utilities <- cbind(0, eta, rnorm(24)[school] - 0.3 * x) - log(matrix(rexp(3 * n), n))
  successes <- rbinom(n, trials, plogis(eta))
  noise <- rnorm(n)
  pupils <- data.frame(
    school, room, rater, x, w, f, hours, successes,
    failures = trials - successes,
    time = sequence(sizes),
    patchy = ifelse(runif(n) < 0.1, NA, rnorm(n)),
    score = eta + rnorm(n),
    serial = eta + serial_noise * exp(0.2 * x),
    # The schools' means are too alike for a variance between them.
    flat = 0.5 * x + noise - 0.9 * ave(noise, school),
    passed = rbinom(n, 1, plogis(eta)),
    grade = findInterval(eta + rlogis(n), c(-1, 0.3, 1.5)) + 1,
    choice = c("art", "law", "music")[max.col(utilities, "first")],
    count = rpois(n, hours * exp(eta / 2 + 0.5)),
    visits = rnbinom(n, size = 2, mu = exp(eta / 2 + 1)),
    pupil_weight = runif(n, 0.5, 2),
    school_weight = runif(24, 1, 3)[school]
  )
  # A new column is drawn last, so that the others keep their values.
  pupils$cost <- rgamma(n, shape = 3, scale = exp(eta / 2 + 2) / 3)
  rapply(pupils, round, "numeric", how = "replace", digits = 3)
}

write.csv(simulate_pupils(), "pupils.csv", row.names = FALSE, quote = FALSE, na = "")
pupils <- read.csv("pupils.csv", stringsAsFactors = TRUE)
pupils$grade <- ordered(pupils$grade)
for (group in c("school", "room", "rater")) pupils[[group]] <- factor(pupils[[group]])

# `estimate` is in standard errors and `log_likelihood` absolute. The others are relative.
TOLERANCE <- list(log_likelihood = 1e-4, estimate = 0.002, se = 0.005, covariance = 0.005, df = 0.01)
USUAL_LINKS <- c(
  gaussian = "identity", binomial = "logit", ordinal = "logit", multinomial = "logit",
  poisson = "log", negative_binomial = "log", gamma = "log"
)

# `program` returns the figures for a specification, and `...` are that specification's other keys.
case <- function(id, program, formula, family, method, link = USUAL_LINKS[[family]],
                 extras = list(), ...) {
  message(id)
  spec <- list(formula = formula, family = family, link = link, method = method, ...)
  if (method == "agq") spec$quadrature_points <- 15
  found <- program(spec)
  expect <- c(describe_rows(spec), found$figures)
  expect$extras <- information_criteria(spec, found, expect$n_obs)
  for (extra in extras) expect$extras <- c(expect$extras, extra(found$fit))
  list(
    id = paste0("simulated_", id), data = "pupils.csv", spec = spec, source = found$source,
    tolerance = TOLERANCE, expect = expect
  )
}

INTERCEPT <- "x + w + f + (1 | school)"
SLOPE <- "x * w + (1 + x | school)"
UNCORRELATED <- "x + (1 + x || school)"
NESTED <- "x + w + (1 | school/room)"
CROSSED <- "x + (1 | school) + (1 | rater)"
WEIGHTS <- list(observation = "pupil_weight", school = "school_weight")
model <- function(outcome, ...) paste(outcome, "~", paste(..., sep = " + "))

cases <- list(
  case("linear_single_level", by_lm, "score ~ x * f", "gaussian", "reml"),
  case("linear_intercept", by_lmer, model("score", INTERCEPT), "gaussian", "reml",
       extras = c(explained_variance, conditional_modes, type3_tests, marginal_means)),
  case("linear_intercept_ml", by_lmer, "score ~ x + (1 | school)", "gaussian", "ml",
       extras = c(profile_intervals)),
  case("linear_slope", by_lmer, model("score", SLOPE), "gaussian", "reml",
       extras = c(kenward_roger, conditional_modes)),
  case("linear_uncorrelated", by_lmer, model("score", UNCORRELATED), "gaussian", "reml"),
  case("linear_three_levels", by_lmer, model("score", NESTED), "gaussian", "ml"),
  case("linear_crossed", by_lmer, model("score", CROSSED), "gaussian", "reml"),
  case("linear_missing", by_lmer, model("score", "patchy", INTERCEPT), "gaussian", "reml"),
  case("linear_singular", by_lmer, "flat ~ x + (1 | school)", "gaussian", "reml"),
  case("linear_variance", by_lme, model("serial", NESTED), "gaussian", "reml", variance = "~ x"),
  case("linear_ar1", by_lme, model("serial", NESTED), "gaussian", "ml", ar1 = "time"),
  case("linear_variance_ar1", by_lme, model("serial", NESTED), "gaussian", "reml",
       variance = "~ x", ar1 = "time"),
  case("linear_weighted", by_wemix, "score ~ x + w + (1 | school)", "gaussian", "ml",
       sampling_weights = WEIGHTS, weight_scaling = "none"),

  case("logit_single_level", by_glmmtmb, "passed ~ x * f", "binomial", "ml"),
  case("logit_intercept_agq", by_glmer, model("passed", INTERCEPT), "binomial", "agq",
       extras = c(conditional_modes, null_log_likelihoods, latent_explained_variance)),
  case("logit_trials_agq", by_glmer, model("cbind(successes, failures)", INTERCEPT), "binomial",
       "agq"),
  case("logit_trials_slope", by_glmmtmb, model("cbind(successes, failures)", SLOPE), "binomial",
       "laplace"),
  case("logit_slope_agq", logit_slope_on_grid, "passed ~ x + (1 + x | school)", "binomial", "agq"),
  case("logit_three_levels_agq", logit_nested_on_grid, "passed ~ x + (1 | school/room)",
       "binomial", "agq"),
  case("logit_crossed", by_glmmtmb, model("passed", CROSSED), "binomial", "laplace"),
  case("logit_weighted_agq", by_wemix, "passed ~ x + w + (1 | school)", "binomial", "agq",
       sampling_weights = WEIGHTS, weight_scaling = "none"),
  case("probit_three_levels", by_glmmtmb, model("passed", NESTED), "binomial", "laplace", "probit"),
  case("cloglog_intercept", by_glmmtmb, model("passed", INTERCEPT), "binomial", "laplace",
       "cloglog"),

  case("ordinal_single_level", by_ordinal, "grade ~ x + f", "ordinal", "ml"),
  case("ordinal_intercept_agq", by_ordinal, model("grade", INTERCEPT), "ordinal", "agq"),
  case("ordinal_probit_agq", by_ordinal, model("grade", INTERCEPT), "ordinal", "agq", "probit"),
  case("ordinal_cloglog", by_ordinal, model("grade", INTERCEPT), "ordinal", "laplace", "cloglog"),
  case("ordinal_slope", by_ordinal, model("grade", SLOPE), "ordinal", "laplace"),
  case("ordinal_three_levels", by_ordinal, model("grade", NESTED), "ordinal", "laplace"),
  case("ordinal_crossed", by_ordinal, model("grade", CROSSED), "ordinal", "laplace"),

  case("multinomial_single_level", by_multinom, "choice ~ x + f", "multinomial", "ml"),
  case("multinomial_intercept_agq", multinomial_on_grid, "choice ~ x + (1 | school)",
       "multinomial", "agq"),

  case("poisson_offset_agq", by_glmer, model("count", INTERCEPT, "offset(log(hours))"), "poisson",
       "agq"),
  case("poisson_slope", by_glmmtmb, model("count", SLOPE), "poisson", "laplace"),
  case("poisson_three_levels", by_glmmtmb, model("count", NESTED), "poisson", "laplace"),
  case("poisson_crossed", by_glmmtmb, model("count", CROSSED), "poisson", "laplace"),

  case("negative_binomial_single_level", by_glmmtmb, "visits ~ x + f", "negative_binomial", "ml"),
  case("negative_binomial_intercept", by_glmmtmb, model("visits", INTERCEPT), "negative_binomial",
       "laplace"),
  case("negative_binomial_uncorrelated", by_glmmtmb, model("visits", UNCORRELATED),
       "negative_binomial", "laplace"),
  case("negative_binomial_crossed", by_glmmtmb, model("visits", CROSSED), "negative_binomial",
       "laplace"),

  case("gamma_single_level", by_glmmtmb, "cost ~ x + f", "gamma", "ml"),
  case("gamma_slope", by_glmmtmb, model("cost", SLOPE), "gamma", "laplace"),
  case("gamma_three_levels", by_glmmtmb, model("cost", NESTED), "gamma", "laplace"),
  case("gamma_crossed", by_glmmtmb, model("cost", CROSSED), "gamma", "laplace")
)

# A case on each line, so that a new one changes no other.
as_json <- function(case) jsonlite::toJSON(case, auto_unbox = TRUE, digits = I(10))
writeLines(c("[", paste(sapply(cases, as_json), collapse = ",\n"), "]"), "cases.json")
