# Further figures for make.R. All but the first take a fit of lme4, and return a named list.

information_criteria <- function(spec, found, n_obs) {
  if (!is.null(spec$sampling_weights)) return(setNames(list(), character()))
  deviance <- -2 * found$figures$log_likelihood
  k <- found$n_parameters
  list(n_parameters = k, aic = deviance + 2 * k, bic = deviance + k * log(n_obs))
}

# The variances of the fixed part and of the schools' intercepts.
variance_parts <- function(fit) {
  c(fixed = var(predict(fit, re.form = NA)), random = lme4::VarCorr(fit)$school[1, 1])
}

# Nakagawa and Schielzeth's R².
explained_variance <- function(fit) {
  parts <- variance_parts(fit)
  total <- sum(parts) + sigma(fit)^2
  list(
    r2_marginal = parts[["fixed"]] / total, r2_conditional = sum(parts) / total,
    icc_adjusted = parts[["random"]] / (total - parts[["fixed"]])
  )
}

# McKelvey and Zavoina's R² for a logit model, from the variances of its linear predictors.
latent_explained_variance <- function(fit) {
  share <- function(predictor) var(predictor) / (var(predictor) + pi^2 / 3)
  list(r2_mckelvey_zavoina = list(
    fixed = share(predict(fit, re.form = NA)), fixed_and_random = share(predict(fit))
  ))
}

null_log_likelihoods <- function(fit) {
  with_schools <- fit_glmer(update(formula(fit), . ~ (1 | school)), family(fit))
  without <- glm(update(formula(fit), . ~ 1), family(fit), pupils)
  list(null_log_likelihood = list(
    random_intercept_only = glmer_log_likelihood(with_schools),
    fixed_intercept_only = as.numeric(logLik(without))
  ))
}

conditional_modes <- function(fit) {
  modes <- as.data.frame(lme4::ranef(fit))
  modes <- setNames(modes, c("group", "term", "label", "mode", "sd"))
  list(conditional_modes = modes)
}

kenward_roger <- function(fit) {
  table <- coef(summary(fit, ddf = "Kenward-Roger"))
  rows <- coefficient_rows(table[, "Estimate"], table[, "Std. Error"], df = table[, "df"])
  list(kenward_roger = rows)
}

type3_tests <- function(fit) {
  table <- anova(fit, type = 3)
  list(type3_tests = data.frame(
    term = rownames(table), f = table$`F value`, df_num = table$NumDF, df_den = table$DenDF,
    p = table$`Pr(>F)`
  ))
}

# Of the factor `f`.
marginal_means <- function(fit) {
  table <- lmerTest::ls_means(fit, "f")
  list(marginal_means = data.frame(
    factor = "f", level = levels(pupils$f), estimate = table$Estimate, se = table$`Std. Error`,
    df = table$df
  ))
}

# For a random intercept of schools. Short steps keep the error of lme4's splines small.
profile_intervals <- function(fit) {
  limits <- confint(profile(fit, delta = 0.1, maxpts = 200, alphamax = 0.05))
  limits <- limits[c(names(lme4::fixef(fit)), ".sig01", ".sigma"), ]
  list(profile_intervals = data.frame(
    parameter = c(names(lme4::fixef(fit)), "sd((Intercept) | school)", "sd(residual)"),
    level = 0.95, lower = unname(limits[, 1]), upper = unname(limits[, 2])
  ))
}
