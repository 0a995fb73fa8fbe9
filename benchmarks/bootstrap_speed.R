# Prints the seconds that lme4's bootMer takes for one replicate, without the first fit.
#   Rscript benchmarks/bootstrap_speed.R CSV FORMULA FAMILY REPLICATES
arguments <- commandArgs(trailingOnly = TRUE)
rows <- read.csv(arguments[1])
model <- as.formula(arguments[2])
count <- as.integer(arguments[4])
fit <- if (arguments[3] == "gaussian") {
  lme4::lmer(model, rows)
} else {
  lme4::glmer(model, rows, family = arguments[3])
}
figures <- function(each) c(lme4::fixef(each), unlist(lme4::VarCorr(each)), sigma(each))
run <- function(count) suppressWarnings(lme4::bootMer(fit, figures, count, seed = 1))
invisible(run(1)) # loads what bootMer needs
cat(sum(system.time(run(count))[c("user.self", "sys.self")]) / count, "\n")
