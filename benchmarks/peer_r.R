# Times lme4, glmmTMB and ordinal on the workloads in a folder, as workloads.py writes it.
#   Rscript benchmarks/peer_r.R FOLDER [WORKLOAD...]
# Prints a line of JSON, as peer_glmm.py does, for each package that offers a workload's estimator.

# In the order in which they run. Each returns a fit.
PEERS <- list(
  lme4 = function(formula, table, family, points) {
    if (family == "gaussian") return(lme4::lmer(formula, table))
    lme4::glmer(formula, table, family = family, nAGQ = points)
  },
  glmmTMB = function(formula, table, family, points) {
    glmmTMB::glmmTMB(formula, table, family = family, REML = family == "gaussian")
  },
  ordinal = function(formula, table, family, points) {
    ordinal::clmm(formula, data = table, nAGQ = points)
  }
)

peers_for <- function(spec) {
  quadrature <- spec$method == "agq"
  bars <- lengths(regmatches(spec$formula, gregexpr("|", spec$formula, fixed = TRUE)))
  one_intercept <- bars == 1 && grepl("\\(1 \\| \\w+\\)", spec$formula)
  # lme4 and ordinal have quadrature for one random intercept only, and glmmTMB has none.
  if (quadrature && !one_intercept) return(character())
  if (spec$family == "ordinal") return("ordinal")
  if (quadrature) "lme4" else c("lme4", "glmmTMB")
}

read_workload <- function(path, family) {
  table <- read.csv(path)
  groups <- names(table) %in% c("g", "s", "a", "b")
  table[groups] <- lapply(table[groups], factor)
  if (family == "ordinal") table$y <- ordered(table$y)
  table
}

# The best of 5 runs, or of as many as start within 4 s. A run includes the standard errors.
measure <- function(fit_model) {
  seconds <- numeric()
  while (length(seconds) < 5 && sum(seconds) < 4) {
    started <- Sys.time()
    suppressMessages(suppressWarnings({
      fit <- fit_model()
      vcov(fit)
    }))
    seconds <- append(seconds, as.numeric(difftime(Sys.time(), started, units = "secs")))
  }
  list(seconds = min(seconds), log_likelihood = as.numeric(logLik(fit)))
}

arguments <- commandArgs(trailingOnly = TRUE)
folder <- arguments[1]
specs <- jsonlite::read_json(file.path(folder, "specs.json"))
if (length(arguments) > 1) specs <- specs[names(specs) %in% arguments[-1]]

for (name in names(specs)) {
  spec <- specs[[name]]
  table <- read_workload(file.path(folder, paste0(name, ".csv")), spec$family)
  formula <- as.formula(spec$formula)
  points <- if (spec$method == "agq") spec$quadrature_points else 1
  for (peer in peers_for(spec)) {
    suppressMessages(suppressWarnings(loadNamespace(peer)))  # so that loading is not timed
    figures <- measure(function() PEERS[[peer]](formula, table, spec$family, points))
    line <- c(list(workload = name, peer = peer), figures)
    writeLines(jsonlite::toJSON(line, auto_unbox = TRUE, digits = NA))
    flush(stdout())
  }
}
