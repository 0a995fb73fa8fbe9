# Type III tests of one fit, and likelihood-ratio tests between several.

anova.tierfit <- function(object, ...) {
  further <- list(...)
  is_fit <- vapply(further, inherits, NA, "tierfit")
  is_unnamed <- !nzchar(names(further) %||% character(length(further)))
  if (!any(is_fit | is_unnamed)) return(term_tests(object, ...))
  for (name in names(further)[!is_fit]) {
    if (nzchar(name)) refuse("The argument `", name, "` is not supported between several fits.")
  }
  model_tests(c(list(object), further), fit_titles(substitute(list(object, ...))))
}

term_tests <- function(fit, ...) {
  result <- run_analysis(fit, "type3_tests", named_options(...))$result
  tests <- result$tests
  table <- data.frame(
    NumDF = field(tests, "df_num"), DenDF = field(tests, "df_den"), `F value` = field(tests, "f"),
    `Pr(>F)` = field(tests, "p_value"), row.names = field(tests, "term", "text"),
    check.names = FALSE
  )
  table$DenDF[is.na(table$DenDF) & !is.na(table$`Pr(>F)`)] <- Inf
  held <- sprintf("%s = %s", names(result$held), vapply(result$held, format, "", digits = 4))
  as_anova(table, c(
    "Type III tests", strwrap(result$how_tested),
    if (length(held) > 0) paste0("Terms in interactions are tested at ", toString(held), "."),
    note_lines(result$notes)
  ))
}

model_tests <- function(fits, titles) {
  result <- run_comparison(fits, titles)$result
  signal_notes(result$notes, as_messages = NULL)
  models <- lapply(result$models, `[[`, "result")
  columns <- c(npar = "n_parameters", AIC = "aic", BIC = "bic", logLik = "log_likelihood")
  table <- data.frame(lapply(columns, field, records = models), row.names = titles)
  if (length(result$wald_tests) > 0) {
    tests <- result$wald_tests
    columns <- c(NumDF = "df_num", DenDF = "df_den", `F value` = "f", `Pr(>F)` = "p_value")
  } else {
    tests <- result$tests
    columns <- c(Chisq = "statistic", Df = "df", `Pr(>Chisq)` = "p_value")
  }
  larger <- field(tests, "larger") + 1
  for (name in names(columns)) {
    table[[name]] <- field(tests, columns[[name]])[match(seq_along(fits), larger)]
  }
  mixture <- ", on a mixture of chi-squares since a variance cannot be negative"
  as_anova(table[order(table$npar), ], c(
    paste0(titles, ": ", field(models, "formula", "text")),
    strwrap(exdent = 2, sprintf(
      "%s is tested against %s%s.", titles[larger], titles[field(tests, "smaller") + 1],
      ifelse(field(tests, "chi_bar", "boolean") %in% TRUE, mixture, "")
    )),
    if (models[[1]]$reml) "The likelihoods are restricted (REML).",
    note_lines(result$notes)
  ))
}

as_anova <- function(table, heading) {
  structure(table, heading = c(heading, ""), class = c("anova", "data.frame"))
}
