needs_server()

expect_same_fit <- function(ours, theirs, vcov_tolerance = 1e-4) {
  expect_close(coef(ours), lme4::fixef(theirs))
  expect_close(vcov(ours), vcov(theirs), vcov_tolerance)
  expect_equal(predict(ours), predict(theirs), tolerance = 1e-4)
  expect_equal(fitted(ours), fitted(theirs), tolerance = 1e-4)
  expect_equal(nobs(ours), nobs(theirs))
}

expect_same_likelihood <- function(ours, theirs) {
  for (criterion in c(logLik, AIC, BIC)) expect_close(criterion(ours), c(criterion(theirs)), 1e-7)
}

test_that("random slopes agree by REML and by ML", {
  for (reml in c(TRUE, FALSE)) {
    ours <- tierfit(slopes, sleep, REML = reml, errors = "model")
    theirs <- lmer(slopes, sleep, REML = reml)
    expect_same_fit(ours, theirs)
    expect_same_likelihood(ours, theirs)
    expect_equal(sigma(ours), sigma(theirs), tolerance = 1e-5)
    expect_equal(lme4::fixef(ours), lme4::fixef(theirs))
    expect_close(lme4::VarCorr(ours)$Subject, lme4::VarCorr(theirs)$Subject)
    modes <- lme4::ranef(theirs, condVar = FALSE)$Subject
    expect_equal(lme4::ranef(ours)$Subject, modes, tolerance = 1e-4)
    expect_equal(residuals(ours), residuals(theirs), tolerance = 1e-4)
  }
})

test_that("crossed, nested and uncorrelated terms agree", {
  models <- list(
    list(diameter ~ 1 + (1 | plate) + (1 | sample), lme4::Penicillin),
    list(strength ~ 1 + (1 | batch / cask), lme4::Pastes),
    list(Reaction ~ Days + (Days || Subject), sleep)
  )
  for (model in models) {
    ours <- tierfit(model[[1]], model[[2]])
    theirs <- lmer(model[[1]], model[[2]])
    expect_same_fit(ours, theirs)
    expect_same_likelihood(ours, theirs)
  }
})

test_that("binomial models agree at equal nAGQ", {
  formula <- cbind(incidence, size - incidence) ~ period + (1 | herd)
  for (family in list(binomial, binomial("probit"))) {
    ours <- tierfit(formula, lme4::cbpp, family, nAGQ = 9)
    expect_same_fit(ours, glmer(formula, lme4::cbpp, family = family, nAGQ = 9), 1e-3)
  }
  ours <- tierfit(formula, lme4::cbpp, "binomial", nAGQ = 1)
  theirs <- glmer(formula, lme4::cbpp, family = binomial)
  expect_same_fit(ours, theirs, 1e-3)
  expect_same_likelihood(ours, theirs)
  for (type in c("response", "pearson")) {
    expect_equal(residuals(ours, type), residuals(theirs, type), tolerance = 1e-4)
  }
})

test_that("a Poisson model with an offset agrees", {
  ticks <- lme4::grouseticks
  ours <- tierfit(TICKS ~ YEAR + (1 | BROOD), ticks, poisson, offset = log(HEIGHT), nAGQ = 1)
  theirs <- glmer(TICKS ~ YEAR + offset(log(HEIGHT)) + (1 | BROOD), ticks, family = poisson)
  expect_same_fit(ours, theirs, 1e-3)
  expect_same_likelihood(ours, theirs)
})

test_that("new rows are predicted as lme4 does", {
  formula <- log(Reaction) ~ Days + shift + (1 | Subject)
  ours <- tierfit(formula, sleep)
  theirs <- lmer(formula, sleep)
  new <- data.frame(Days = c(1 / 3, 4), shift = "day", Subject = c("308", "new"))
  row.names(new) <- c("a", "b")
  expected <- predict(theirs, new, allow.new.levels = TRUE)
  expect_message(expect_equal(predict(ours, new, type = "response"), expected, tolerance = 1e-6))
  for (none in list(NA, ~0)) {
    expected <- predict(theirs, new[1, 1:2], re.form = NA)
    expect_equal(predict(ours, new[1, 1:2], re.form = none), expected, tolerance = 1e-6)
  }
  expect_refusal(predict(ours, re.form = ~ (1 | Subject)), "`re.form`")
})

test_that("anova agrees between fits and within one", {
  small <- tierfit(Reaction ~ Days + (1 | Subject), sleep)
  large <- update(small, . ~ . + shift)
  their_large <- lmer(formula(large), sleep)
  theirs <- suppressMessages(anova(lmer(formula(small), sleep), their_large))
  ours <- anova(large, small)
  expect_equal(row.names(ours), c("small", "large"))
  for (name in c("npar", "AIC", "BIC", "logLik", "Chisq", "Df", "Pr(>Chisq)")) {
    expect_equal(ours[[name]], theirs[[name]], tolerance = 1e-6)
  }
  expect_output(print(ours), "large is tested against small")
  # The last term's sequential test is its type III test.
  tests <- anova(large, errors = "model")
  expect_equal(tests["shift", "F value"], anova(their_large)["shift", "F value"], tolerance = 1e-5)
})

test_that("profile intervals agree", {
  formula <- Yield ~ 1 + (1 | Batch)
  fit <- tierfit(formula, lme4::Dyestuff)
  expect_message(ours <- confint(fit, "(Intercept)", 0.9, "profile"), "maximum likelihood")
  theirs <- confint(lmer(formula, lme4::Dyestuff), "(Intercept)", 0.9, quiet = TRUE)
  expect_equal(ours, theirs, tolerance = 1e-4)
})
