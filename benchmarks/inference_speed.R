# Times pbkrtest's Kenward-Roger and lme4's profile intervals, once each, without the fits.
#   Rscript benchmarks/inference_speed.R hsb82.csv FORMULA
arguments <- commandArgs(trailingOnly = TRUE)
pupils <- read.csv(arguments[1])
fit <- lme4::lmer(as.formula(arguments[2]), pupils)
invisible(loadNamespace("pbkrtest"))

kenward_roger <- system.time({
  adjusted <- pbkrtest::vcovAdj(fit)
  each <- diag(nrow(adjusted))
  apply(each, 1, function(row) pbkrtest::Lb_ddf(row, vcov(fit), adjusted))
})
profile <- system.time(suppressWarnings(suppressMessages(confint(fit))))
cat(kenward_roger[["elapsed"]], profile[["elapsed"]], "\n")
