needs_server()

fit <- tierfit(slopes, sleep)

test_that("a fit prints, with its page", {
  expect_output(print(fit), "Subject +\\(Intercept\\) +612.* 0.07.*251.4.*/jobs/")
  expect_output(print(summary(fit)), "Days +10.467 +1.546 +17 +6.771")
  expect_equal(coef(summary(fit))[, "Std. Error"], sqrt(diag(vcov(fit))))
  expect_equal(tierfit_url(fit), paste0(Sys.getenv("TIERFIT_URL"), "/jobs/", fit$id))
})

test_that("variances have lme4's layout", {
  for (formula in c(slopes, Reaction ~ Days + (Days || Subject))) {
    ours <- lme4::VarCorr(tierfit(formula, sleep))
    theirs <- lme4::VarCorr(lmer(formula, sleep))
    expect_equal(as.data.frame(ours), as.data.frame(theirs), tolerance = 1e-4)
    for (name in c("stddev", "correlation")) {
      expect_equal(attr(ours$Subject, name), attr(theirs$Subject, name), tolerance = 1e-4)
    }
  }
  expect_output(print(ours), "Std.Dev.*Subject.1 +Days +35.86 +5.988.*Residual")
})

test_that("what lme4's users may try works, or says why not", {
  theirs <- lmer(slopes, sleep)
  expect_equal(df.residual(fit), df.residual(theirs))
  errors <- "model"
  listed <- lapply(c(slopes), tierfit, data = sleep, errors = errors)
  refitted <- update(listed[[1]], REML = FALSE)
  expect_equal(refitted$result[c("reml", "errors")], list(reml = FALSE, errors = "model"))
  expect_refusal(deviance(fit), "-2 * logLik")
  expect_refusal(model.frame(fit), "does not keep its data")
  expect_refusal(anova(fit, theirs), "not a lmerMod")
  expect_refusal(sleep |> tierfit(slopes), "In a pipe")
})

test_that("long ids and haven's missing text need no package of their own", {
  data <- sleep
  # bit64 keeps the integers 1 to 18 in the bytes of these doubles.
  data$id <- structure(as.integer(sleep$Subject) * 2^-1074, class = "integer64")
  data$town <- structure(rep(c("n", "s", "?"), 60), na_values = "?")
  ours <- tierfit(Reaction ~ town + (1 | id), data)
  expect_equal(rownames(lme4::ranef(ours)$id), as.character(1:18))
  expect_equal(nobs(ours), 120)
})

test_that("Wald intervals have the fit's df", {
  server <- as.data.frame(fit)
  expect_close(confint(fit), server[c("lower", "upper")], 1e-10)
  expected <- server$estimate[2] + qt(c(0.05, 0.95), 17) * server$se[2]
  names(expected) <- c("5 %", "95 %")
  expect_equal(confint(fit, 2, 0.9), rbind(Days = expected), tolerance = 1e-6)
  expect_refusal(confint(fit, "Dayz"), "Dayz")
})

test_that("predictions have intervals", {
  new <- data.frame(Days = 0)
  mean <- predict(fit, new, re.form = NA, interval = "confidence", level = 0.9, se.fit = TRUE)
  expect_equal(colnames(mean$fit), c("fit", "lwr", "upr"))
  expect_close(mean$fit[, -1], confint(fit, 1, 0.9))
  expect_close(mean$se.fit, sqrt(vcov(fit)[1, 1]))
  one <- predict(fit, new, re.form = NA, interval = "prediction", level = 0.9)
  expect_lt(one[, "lwr"], mean$fit[, "lwr"] - 20)
})

test_that("tidy and glance have broom.mixed's columns", {
  tidied <- generics::tidy(fit, conf.int = TRUE)
  expect_named(tidied, c(
    "effect", "group", "term", "estimate", "std.error", "statistic", "df", "p.value", "conf.low",
    "conf.high"
  ))
  terms <- c("sd__(Intercept)", "sd__Days", "cor__(Intercept).Days", "sd__Observation")
  expect_equal(tidied$term[-(1:2)], terms)
  expect_close(tidied$estimate[-(1:2)], as.data.frame(lme4::VarCorr(lmer(slopes, sleep)))$sdcor)
  expect_close(generics::tidy(fit, "ran_vals")$estimate, lme4::ranef(fit)$Subject)
  expect_equal(generics::glance(fit)[c("nobs", "AIC")], data.frame(nobs = 180L, AIC = AIC(fit)))

  counts <- tierfit(cbind(incidence, size - incidence) ~ period + (1 | herd), lme4::cbpp, binomial)
  odds <- generics::tidy(counts, "fixed", conf.int = TRUE, exponentiate = TRUE)[-1, ]
  ratios <- tail(counts$result$ratios, 3)
  expect_equal(odds$estimate, field(ratios, "estimate"))
  expect_equal(odds$conf.high, field(ratios, "upper"))
})

test_that("a model of categories has a column for each", {
  speeds <- cut(sleep$Reaction, c(0, 270, 320, Inf), c("fast", "fair", "slow"))
  data <- transform(sleep, speed = as.ordered(speeds))
  ordinal <- tierfit(speed ~ Days + (1 | Subject), data, "ordinal")
  expect_named(coef(ordinal), c("fast|fair", "fair|slow", "Days"))
  expect_equal(sqrt(diag(vcov(ordinal))), coef(summary(ordinal))[, "Std. Error"])
  expect_equal(colnames(fitted(ordinal)), c("fast", "fair", "slow"))
  expect_equal(unname(rowSums(fitted(ordinal))), rep(1, 180))
  expect_equal(dim(predict(ordinal, data[1, ], "response", interval = "confidence")), c(1, 3, 3))
  expect_refusal(residuals(ordinal), "quantile")
})

test_that("any analysis gives its tables", {
  expect_true("marginal_means" %in% tierfit_analyses()$name)
  shifts <- update(fit, . ~ . + shift)
  means <- tierfit_analyse(shifts, "marginal_means", factors = "shift", at = list(Days = 0))
  expect_equal(as.data.frame(means)$estimate[1], coef(shifts)[[1]])
  expect_output(print(means), "\n shift +night +Days = 0 +253.*Contrasts.*/jobs/")
  contrasts <- generics::tidy(means, "contrasts")
  expect_equal(contrasts$std.error[1], sqrt(vcov(shifts)[3, 3]))
  expect_error(as.data.frame(means, table = "absent"), "contrasts", class = "tierfit_error")
  sum <- tierfit_analyse(fit, "contrasts", contrasts = list(list(weights = c(Days = 1 / 3))))
  expect_equal(as.data.frame(sum)$estimate, coef(fit)[["Days"]] / 3, tolerance = 1e-14)
  comparison <- tierfit_compare(fit, "a_b | <c> *" = shifts)
  row <- "a_b | <c> *  Reaction ~ Days + (Days | Subject) + shift"
  expect_output(print(comparison), row, fixed = TRUE)
})

test_that("a bootstrap repeats with its seed", {
  bootstrap <- generics::tidy(tierfit_bootstrap(fit, replicates = 50, seed = 1))
  limits <- confint(fit, 1:2, method = "boot", replicates = 50, seed = 1)
  expect_close(limits, bootstrap[1:2, c("conf.low", "conf.high")], 1e-12)
})

test_that("exports and plots are saved", {
  path <- tempfile(fileext = ".md")
  tierfit_export(fit, path, tierfit_analyse(fit, "type3_tests"), decimals = 1)
  expect_match(paste(readLines(path), collapse = " "), "251.4 .*Type III")
  expect_true("word" %in% tierfit_export(fit)$name)
  expect_refusal(tierfit_export(fit, "fit.xyz"), "docx")
  path <- tierfit_plot(fit, tempfile(fileext = ".svg"), title = "Sleep & more", greyscale = TRUE)
  expect_match(paste(readLines(path), collapse = " "), "Sleep &amp; more")
  expect_equal(tierfit_plot(fit)$name[1], "coefficients")
})
