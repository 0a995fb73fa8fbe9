needs_server()

expect_same_coefficients <- function(formula, data, ...) {
  ours <- tierfit(formula, data, ...)
  expect_close(coef(ours), lme4::fixef(lmer(formula, data, ...)), 1e-5)
  invisible(names(coef(ours)))
}

test_that("categories have the reference and order that they have in lme4", {
  data <- transform(sleep, text = c("b", "C", "a")[shift], digits = c("10", "9", "2")[shift])
  data$late <- data$Days > 4
  terms <- expect_same_coefficients(Reaction ~ shift + late + (1 | Subject), data)
  expect_equal(terms, c("(Intercept)", "shift[late]", "shift[day]", "late[TRUE]"))
  expect_same_coefficients(Reaction ~ text + (1 | Subject), data)
  expect_same_coefficients(Reaction ~ digits + (1 | Subject), data)
})

test_that("contrasts carry over from columns, options and the argument", {
  formula <- Reaction ~ shift + (1 | Subject)
  data <- transform(sleep, shift = as.ordered(shift), Subject = as.ordered(Subject))
  expect_equal(expect_same_coefficients(formula, data)[2], "shift[linear]")
  treated <- tierfit(formula, data, coding = c(shift = "treatment"))
  expect_equal(names(coef(treated))[2], "shift[late]")
  contrasts(data$shift) <- cbind(first = c(-2, 1, 1) / 3, second = c(0, -1, 1))
  expect_equal(expect_same_coefficients(formula, data)[2], "shift[first]")
  expect_same_coefficients(formula, sleep, contrasts = list(shift = "contr.SAS"))
  expect_same_coefficients(formula, sleep, contrasts = list(shift = contr.helmert))
  expect_refusal(tierfit(formula, sleep, contrasts = list(Days = "contr.sum")), "'Days'")

  earlier <- options(contrasts = c("contr.sum", "contr.poly"))
  on.exit(options(earlier))
  data <- transform(sleep, late = Days > 4, third = Days %% 3)
  expect_same_coefficients(Reaction ~ shift + late + factor(third) + (1 | Subject), data)
})

test_that("dates stay dates", {
  data <- transform(sleep, day = as.Date("2020-02-25") + Days)
  formula <- Reaction ~ day + (1 | Subject)
  fit <- tierfit(formula, data)
  expect_equal(coef(fit)[["day"]], 10.467286, tolerance = 1e-6)
  columns <- listing(paste0("/datasets/", dataset_of(fit)))$columns
  expect_equal(field(columns, "kind", "text")[field(columns, "name", "text") == "day"], "date")
  expect_equal(suppressMessages(predict(fit, data[3:5, ])), predict(fit)[3:5])
})

test_that("incomplete rows keep their places", {
  data <- sleep[180:1, ]
  data$Reaction[2] <- NA
  data$shift[5] <- NA
  formula <- Reaction ~ shift + (1 | Subject)
  fit <- tierfit(formula, data)
  theirs <- lmer(formula, data, na.action = na.exclude)
  expect_equal(nobs(fit), 178)
  expect_close(residuals(fit), residuals(theirs))
  expect_equal(names(which(is.na(fitted(fit)))), c("179", "176"))
  omitting <- update(fit, na.action = na.omit)
  expect_equal(fitted(omitting), fitted(lmer(formula, data)), tolerance = 1e-5)
  expect_message(new <- predict(fit, data[1:6, ]))
  expect_equal(which(is.na(new)), c(`176` = 5))
})

test_that("odd names, long formulas and unreadable columns work", {
  data <- sleep[1:3]
  names(data) <- c("reaction time", "a`b\\c", "Sch\u00fcler-ID")
  data$list <- as.list(1:180)
  data$empty <- NA_character_
  text <- "`reaction time` ~ `a\\`b\\\\c` + (1 | `Sch\u00fcler-ID`)"
  expect_equal(unname(coef(tierfit(text, data))), c(251.405105, 10.467286), tolerance = 1e-6)
  expect_refusal(tierfit(`reaction time` ~ list, data), "'list' is a list")

  long <- paste0(strrep("long_name_", 6), 1:20)
  data <- sleep
  data[long] <- lapply(1:20, function(k) sin(k * 1:180))
  expect_same_coefficients(reformulate(c(long, "(1 | Subject)"), "Reaction"), data)
})

test_that("variables come from the formula's environment", {
  wave <- cos(1:180)
  degree <- 2
  expect_same_coefficients(Reaction ~ wave + stats::poly(Days, degree) + (1 | Subject), sleep)
  expect_equal(coef(with(sleep, tierfit(Reaction ~ Days))), coef(lm(Reaction ~ Days, sleep)))
  expect_refusal(tierfit(Reaction ~ wave, sleep[1:50, ]), "180 values, but there are 50 rows")
  zero <- 0
  expect_refusal(tierfit(Reaction ~ zero + Days, sleep), "zero")
})

test_that("a subset is fitted, and not compared with other rows", {
  late <- tierfit(slopes, sleep, subset = Days >= 2)
  expect_equal(fitted(late), fitted(lmer(slopes, sleep[sleep$Days >= 2, ])), tolerance = 1e-5)
  expect_refusal(anova(late, update(late, subset = Days < 8)), "different rows")
  expect_refusal(tierfit(slopes, sleep, subset = c(TRUE, FALSE)), "`subset`")
})

test_that("a table is uploaded once, and again when it has changed or is lost", {
  data <- transform(sleep, mark = "once")
  first <- dataset_of(tierfit(slopes, data))
  expect_equal(dataset_of(tierfit(Reaction ~ shift, data)), first)
  is_found_again <- dataset_of(tierfit(slopes, data, connection = through("plain"))) == first
  expect_equal(is_found_again, getRversion() >= "4.5")
  delete(paste0("/datasets/", first))
  second <- dataset_of(tierfit(slopes, data))
  expect_false(second == first)
  data$Reaction[1] <- data$Reaction[1] * (1 + 2^-52)
  expect_false(dataset_of(tierfit(slopes, data)) == second)
})

test_that("many new rows are uploaded", {
  fit <- tierfit(slopes, sleep)
  new <- data.frame(Days = seq(0, 9, length.out = 30000))
  expect_close(predict(fit, new, re.form = NA), cbind(1, new$Days) %*% coef(fit), 1e-12)
})
