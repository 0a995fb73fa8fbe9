# Tables with the columns of broom and broom.mixed.

BROOM_NAMES <- c(
  se = "std.error", p_value = "p.value", p_adjusted = "adj.p.value", lower = "conf.low",
  upper = "conf.high", df_num = "num.df", df_den = "den.df"
)

with_broom_names <- function(table) {
  is_renamed <- names(table) %in% names(BROOM_NAMES)
  names(table)[is_renamed] <- BROOM_NAMES[names(table)[is_renamed]]
  table
}

# Packages that tabulate models pass further arguments to every tidier, so `...` is left open.
tidy.tierfit <- function(x, effects = c("fixed", "ran_pars"), conf.int = FALSE, conf.level = 0.95,
                         conf.method = "Wald", exponentiate = FALSE, ...) {
  for (effect in setdiff(effects, c("fixed", "ran_pars", "ran_vals"))) {
    refuse("`effects` takes \"fixed\", \"ran_pars\" and \"ran_vals\", not \"", effect, "\".")
  }
  if (!is.null(list(...)[["scales"]])) refuse("`scales` is not supported. VarCorr() has variances.")
  parts <- list(
    fixed = if ("fixed" %in% effects) {
      tidy_fixed(x, conf.int, conf.level, conf.method, exponentiate)
    },
    ran_pars = if ("ran_pars" %in% effects) tidy_variances(x),
    ran_vals = if ("ran_vals" %in% effects) tidy_modes(x, conf.int, conf.level)
  )
  parts <- Filter(Negate(is.null), parts)
  order <- c(
    "effect", "group", "level", "term", "estimate", "std.error", "statistic", "df", "p.value",
    "conf.low", "conf.high"
  )
  columns <- intersect(order, c("effect", unlist(lapply(parts, names))))
  filled <- Map(function(part, effect) {
    part$effect <- rep(effect, nrow(part))
    for (name in setdiff(columns, names(part))) part[[name]] <- rep(NA, nrow(part))
    part[columns]
  }, parts, names(parts))
  do.call(rbind, c(unname(filled), make.row.names = FALSE))
}

tidy_fixed <- function(fit, conf.int, level, method, exponentiate) {
  table <- with_broom_names(coefficient_table(fit))
  if (conf.int) {
    limits <- confint(fit, table$term, level, method)
    table$conf.low <- unname(limits[, 1])
    table$conf.high <- unname(limits[, 2])
  }
  if (exponentiate) {
    scaled <- intersect(c("estimate", "conf.low", "conf.high"), names(table))
    table[scaled] <- exp(table[scaled])
    table$std.error <- table$std.error * table$estimate
  }
  table
}

tidy_variances <- function(fit) {
  rows <- as.data.frame(VarCorr.tierfit(fit))
  term <- sprintf("sd__%s", ifelse(is.na(rows$var1), "Observation", rows$var1))
  is_pair <- !is.na(rows$var2)
  term[is_pair] <- sprintf("cor__%s.%s", rows$var1, rows$var2)[is_pair]
  data.frame(group = rows$grp, term, estimate = rows$sdcor)
}

tidy_modes <- function(fit, conf.int, level) {
  rows <- list()
  for (grouping in run_analysis(fit, "groups")$result$groupings) {
    for (term in grouping$terms) {
      rows[[length(rows) + 1]] <- data.frame(
        group = grouping$group, level = as_vector(grouping$labels, "text"), term = term$term,
        estimate = as_vector(term$mode), std.error = as_vector(term$sd)
      )
    }
  }
  table <- do.call(rbind, rows)
  if (conf.int) {
    margin <- stats::qnorm((1 + level) / 2) * table$std.error
    table$conf.low <- table$estimate - margin
    table$conf.high <- table$estimate + margin
  }
  table
}

glance.tierfit <- function(x, ...) {
  result <- x$result
  figures <- list(
    nobs = nobs(x), sigma = sigma(x), logLik = result$log_likelihood, AIC = result$aic,
    BIC = result$bic, npar = result$n_parameters, r2.marginal = result$measures$r2_marginal,
    r2.conditional = result$measures$r2_conditional, icc = result$measures$icc_adjusted,
    method = result$method, reml = result$reml, converged = result$converged,
    singular = result$singular
  )
  list2DF(lapply(figures, `%||%`, NA_real_))
}

tidy.tierfit_result <- function(x, table = NULL, ...) {
  for (name in intersect(...names(), c("conf.level", "exponentiate"))) {
    refuse("`", name, "` applies only to a fit. An analysis takes its options when it is run.")
  }
  with_broom_names(as.data.frame(x, table = table))
}
