test_that("doubles keep all their digits", {
  set.seed(1)
  values <- c(0.1 + 0.2, 2^53, 5e-324, rnorm(500) * 10^runif(500, -300, 300))
  expect_identical(as_vector(from_json(charToRaw(to_json(values)))), values)
  expect_identical(formula_text(y ~ I(x - 0.30000000000000004)), "y ~ I(x - 0.30000000000000004)")
  expect_identical(to_json(list(w = c(a = 1L), f = ~x)), '{"w":{"a":1},"f":"~x"}')
})

test_that("what lme4 takes and tierfit does not is refused", {
  expect_refusal(tierfit(slopes, sleep, weights = Days), "sampling_weights")
  expect_refusal(tierfit(slopes, sleep, control = lme4::lmerControl()), "`control`")
  expect_refusal(tierfit(slopes, sleep, Gamma), "Gamma(\"log\")")
  expect_refusal(tierfit(slopes, sleep, "Gamma"), "Gamma(\"log\")")
  expect_refusal(tierfit(slopes, sleep, nAGQ = 0), "`nAGQ`")
  expect_refusal(tierfit(slopes, sleep, nAGQ = 5, method = "pql"), "contradicts `method`")
  expect_refusal(tierfit(slopes, sleep, binomial("probit"), link = "logit"), "contradicts `link`")
  expect_refusal(tierfit(slopes, sleep, na.action = na.pass), "`na.action`")
  expect_refusal(tierfit(slopes, sleep, offset = sleep$Days), "`offset`")
  expect_refusal(tierfit(Reaction ~ ., sleep), "Name the predictors")
  expect_refusal(tierfit(sleep$Reaction ~ sleep$Days), "without `$`")
  expect_refusal(tierfit(slopes, cbind(sleep, Days = 1)), "Several columns are called 'Days'")
  expect_refusal(tierfit(slopes, sleep, subset = Days > 9), "no rows")
  expect_refusal(tierfit("stop('run')", sleep), "`formula`")
  expect_refusal(tierfit(slopes, "sleep.csv"), "data frame")
})

test_that("an address or a token that cannot work is refused", {
  expect_refusal(new_connection("file:///tmp", ""), "`url`")
  expect_refusal(new_connection("http://me:secret@127.0.0.1", ""), "`url`")
  expect_refusal(new_connection("http://127.0.0.1", "a\r\nb"), "`token`")
})

needs_server()

test_that("the server's refusals become errors with its words", {
  expect_refusal(tierfit(Reaction ~ Dayz, sleep), "Days")
  expect_refusal(tierfit(slopes, sleep, metod = "ml"), "metod")
  expect_refusal(tierfit(slopes, sleep, quasipoisson), "family")
  expect_refusal(tierfit(slopes, sleep, gaussian("log")), "link")
  fit <- tierfit(slopes, sleep)
  expect_refusal(tierfit_analyse(fit, "means"), "marginal_means")
  expect_refusal(predict(fit, new_data = sleep), "new_data")
  expect_refusal(logLik(fit, REML = FALSE), "`REML`")
  expect_error(confint(fit, "Dayz", method = "profile"), "Dayz", class = "tierfit_job_error")
})

test_that("families and keys reach the server", {
  fit <- tierfit(Reaction ~ Days + (1 | Subject), sleep, Gamma("log"), dispersion = ~shift)
  expect_equal(fit$spec[c("family", "link")], list(family = "gamma", link = "log"))
  expect_output(print(summary(fit)), "dispersion formula.*shift\\[late\\]")
  fit <- tierfit(Reaction ~ shift, sleep, levels = list(shift = c("day", "night", "late")))
  expect_equal(names(coef(fit))[2], "shift[night]")
})

test_that("a singular fit gives a message, and separation a warning", {
  expect_message(tierfit(Yield ~ (1 | Batch), lme4::Dyestuff2), class = "tierfit_singular")
  data <- transform(sleep, slow = Reaction > 300 & shift != "day")
  formula <- slow ~ shift + (1 | Subject)
  expect_warning(tierfit(formula, data, binomial, nAGQ = 1), class = "tierfit_separation")
})
