# R's programs for make.R. Each takes a specification, fits it to `pupils`, and returns `found(...)`.

# `...` are the figures, under the names of tierfit's result.
found <- function(source, fit, log_likelihood, n_parameters, ..., singular = FALSE,
                  random = list()) {
  stopifnot(is.finite(log_likelihood))
  figures <- list(log_likelihood = log_likelihood, singular = singular, random = random, ...)
  figures <- Filter(Negate(is.null), figures)
  list(source = source, fit = fit, n_parameters = n_parameters, figures = figures)
}

found_by <- function(package, fit, ...) {
  value <- logLik(fit)
  found(paste(package, packageVersion(package)), fit, as.numeric(value), attr(value, "df"), ...)
}

# R writes `fb` for tierfit's `f[b]`, and `room:school` for its `school:room`.
term_names <- function(names) gsub("\\bf([bc])\\b", "f[\\1]", names)
group_name <- function(name) if (grepl("room", name)) "school:room" else sub("\\.\\d$", "", name)

coefficient_rows <- function(estimates, errors, ...) {
  data.frame(
    term = term_names(names(estimates)), estimate = unname(estimates), se = unname(errors), ...,
    row.names = NULL
  )
}

random_block <- function(group, terms, covariance) {
  list(group = group, terms = I(terms), covariance = matrix(covariance, length(terms)))
}

# From a list of covariance matrices. lme4 splits a `||` term into several, which are joined here.
random_blocks <- function(covariances) {
  groups <- sapply(names(covariances), group_name)
  lapply(unique(groups), function(group) {
    parts <- covariances[groups == group]
    joined <- as.matrix(Matrix::bdiag(lapply(parts, function(part) part[, , drop = FALSE])))
    random_block(group, unlist(lapply(parts, rownames), use.names = FALSE), joined)
  })
}

describe_rows <- function(spec) {
  formula <- as.formula(spec$formula)
  used <- na.omit(pupils[all.vars(formula)])
  groups <- intersect(c("school", "room", "rater"), names(used))
  n_groups <- lapply(used[groups], function(labels) length(unique(labels)))
  list(n_obs = nrow(used), n_groups = setNames(n_groups, vapply(groups, group_name, "")))
}

by_lm <- function(spec) {
  fit <- lm(as.formula(spec$formula), pupils)
  value <- logLik(fit, REML = spec$method == "reml")
  found(
    paste("stats", getRversion()), fit, as.numeric(value), attr(value, "df"),
    fixed = coefficient_rows(coef(fit), sqrt(diag(vcov(fit))), df = fit$df.residual),
    residual_variance = sigma(fit)^2
  )
}

by_lmer <- function(spec) {
  control <- lme4::lmerControl("bobyqa", optCtrl = list(rhoend = 1e-10))
  # With values in its call, a fit can be repeated from anywhere.
  arguments <- list(as.formula(spec$formula), pupils, REML = spec$method == "reml", control = control)
  fit <- do.call(lmerTest::lmer, arguments)
  table <- coef(summary(fit))
  found_by(
    "lme4", fit,
    fixed = coefficient_rows(table[, "Estimate"], table[, "Std. Error"], df = table[, "df"]),
    random = random_blocks(lme4::VarCorr(fit)), singular = lme4::isSingular(fit),
    residual_variance = sigma(fit)^2
  )
}

# For random intercepts of schools and rooms.
by_lme <- function(spec) {
  fit <- nlme::lme(
    reformulas::nobars(as.formula(spec$formula)), pupils, random = ~ 1 | school / room,
    weights = if (!is.null(spec$variance)) nlme::varExp(form = as.formula(spec$variance)),
    correlation = if (!is.null(spec$ar1)) nlme::corAR1(form = reformulate(spec$ar1)),
    method = toupper(spec$method), control = nlme::lmeControl(msTol = 1e-12, niterEM = 100)
  )
  parts <- fit$modelStruct
  natural <- function(part) unname(coef(part, unconstrained = FALSE))
  # varExp describes the SD, and tierfit the variance.
  residual_model <- list(
    variance = if (!is.null(spec$variance)) c(log(fit$sigma^2), 2 * natural(parts$varStruct)),
    ar1 = if (!is.null(spec$ar1)) natural(parts$corStruct)
  )
  found_by(
    "nlme", fit, fixed = coefficient_rows(nlme::fixef(fit), sqrt(diag(vcov(fit)))),
    random = random_blocks(lapply(as.matrix(parts$reStruct), `*`, fit$sigma^2)),
    residual_model = Filter(length, residual_model),
    residual_variance = mean(attr(fit$residuals, "std")^2)
  )
}

fit_glmer <- function(formula, family) {
  control <- lme4::glmerControl("bobyqa", tolPwrss = 1e-12, optCtrl = list(rhoend = 1e-10))
  lme4::glmer(formula, pupils, family, control, nAGQ = 25)
}

# With quadrature, glmer subtracts the log-likelihood of the saturated model.
glmer_log_likelihood <- function(fit) {
  y <- lme4::getME(fit, "y")
  trials <- weights(fit)
  saturated <- switch(family(fit)$family,
    binomial = dbinom(round(y * trials), trials, y, log = TRUE),
    poisson = dpois(y, y, log = TRUE)
  )
  as.numeric(logLik(fit)) + sum(saturated)
}

by_glmer <- function(spec) {
  fit <- fit_glmer(as.formula(spec$formula), match.fun(spec$family)(spec$link))
  found(
    paste("lme4", packageVersion("lme4")), fit, glmer_log_likelihood(fit), attr(logLik(fit), "df"),
    fixed = coefficient_rows(lme4::fixef(fit), sqrt(diag(as.matrix(vcov(fit))))),
    random = random_blocks(lme4::VarCorr(fit))
  )
}

by_glmmtmb <- function(spec) {
  family <- switch(spec$family,
    negative_binomial = glmmTMB::nbinom2, gamma = Gamma, match.fun(spec$family)
  )
  fit <- glmmTMB::glmmTMB(as.formula(spec$formula), pupils, family(spec$link))
  found_by(
    "glmmTMB", fit,
    fixed = coefficient_rows(glmmTMB::fixef(fit)$cond, sqrt(diag(vcov(fit)$cond))),
    random = random_blocks(glmmTMB::VarCorr(fit)$cond),
    # For the gamma family, `sigma` is the coefficient of variation, and tierfit gives the shape.
    dispersion = switch(spec$family, negative_binomial = sigma(fit), gamma = 1 / sigma(fit)^2)
  )
}

by_ordinal <- function(spec) {
  formula <- as.formula(spec$formula)
  has_groups <- spec$method != "ml"
  fit <- if (has_groups) {
    # Only its quadrature needs the code for one intercept, which mistakes cloglog for loglog.
    quadrature <- spec$method == "agq"
    ordinal::clmm(
      formula, data = pupils, link = spec$link, nAGQ = if (quadrature) 25 else 1,
      control = ordinal::clmm.control(useMatrix = !quadrature)
    )
  } else {
    ordinal::clm(formula, data = pupils, link = spec$link)
  }
  errors <- sqrt(diag(vcov(fit)))
  rows <- function(estimates) coefficient_rows(estimates, errors[names(estimates)])
  found_by(
    "ordinal", fit, fixed = rows(fit$beta), thresholds = rows(fit$alpha),
    random = if (has_groups) random_blocks(ordinal::VarCorr(fit)) else list()
  )
}

by_multinom <- function(spec) {
  fit <- nnet::multinom(as.formula(spec$formula), pupils, Hess = TRUE, reltol = 1e-14, trace = FALSE)
  errors <- sqrt(diag(vcov(fit)))
  estimates <- setNames(as.vector(t(coef(fit))), sub(":", "/", names(errors)))
  found_by("nnet", fit, fixed = coefficient_rows(estimates, errors))
}

# For a random intercept of schools.
by_wemix <- function(spec) {
  is_linear <- spec$family == "gaussian"
  arguments <- list(
    as.formula(spec$formula), pupils, unlist(spec$sampling_weights, use.names = FALSE),
    cWeights = TRUE
  )
  if (!is_linear) arguments <- c(arguments, list(family = binomial(spec$link), nQuad = 25))
  fit <- do.call(WeMix::mix, arguments)
  table <- summary(fit)$coef
  found(
    paste("WeMix", packageVersion("WeMix")), fit, fit$lnl, n_parameters = NULL,
    fixed = coefficient_rows(table[, 1], table[, 2]),
    random = list(random_block("school", "(Intercept)", fit$vars[[1]])),
    residual_variance = if (is_linear) fit$vars[[2]]
  )
}
