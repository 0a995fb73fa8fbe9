# The variances and correlations of a fit's random part, in lme4's layout.

VarCorr.tierfit <- function(x, sigma = 1, ...) {
  if (!missing(sigma)) refuse("The argument `sigma` is not supported here.")
  matrices <- list()
  for (grouping in x$result$random) {
    whole <- as_square_matrix(grouping$covariance, grouping$terms)
    for (terms in correlated_terms(whole, grouping$group, x$result$components)) {
      covariance <- whole[terms, terms, drop = FALSE]
      sds <- setNames(sqrt(diag(covariance)), terms)
      block <- structure(covariance, stddev = sds, correlation = covariance / outer(sds, sds))
      matrices <- c(matrices, setNames(list(block), grouping$group))
    }
  }
  names(matrices) <- make.unique(as.character(names(matrices)))
  structure(matrices, sc = sigma.tierfit(x), class = "VarCorr.tierfit")
}

# Splits a group's terms as `||` does, so that a correlation fixed at zero is not shown as estimated.
correlated_terms <- function(covariance, group, components) {
  is_linked <- covariance != 0
  diag(is_linked) <- TRUE
  for (component in components) {
    if (component$kind == "correlation" && identical(component$group, group)) {
      pair <- unlist(component$terms)
      is_linked[pair, pair] <- TRUE
    }
  }
  split(rownames(covariance), max.col(is_linked, ties.method = "first"))
}

as.data.frame.VarCorr.tierfit <- function(x, row.names = NULL, optional = FALSE, ...) {
  rows <- Map(function(group, covariance) {
    terms <- rownames(covariance)
    pairs <- which(lower.tri(covariance), arr.ind = TRUE)
    data.frame(
      grp = group, var1 = c(terms, terms[pairs[, "col"]]),
      var2 = c(rep(NA, length(terms)), terms[pairs[, "row"]]),
      vcov = unname(c(diag(covariance), covariance[pairs])),
      sdcor = unname(c(attr(covariance, "stddev"), attr(covariance, "correlation")[pairs]))
    )
  }, names(x), x)
  sd <- attr(x, "sc")
  residual <- data.frame(
    grp = "Residual", var1 = NA_character_, var2 = NA_character_, vcov = sd^2, sdcor = sd
  )
  table <- do.call(rbind, c(unname(rows), list(residual[!is.na(sd), ])))
  row.names(table) <- row.names
  table
}

print.VarCorr.tierfit <- function(x, digits = 4, ...) {
  rows <- as.data.frame(x)
  rows <- rows[is.na(rows$var2), ]
  table <- cbind(
    Groups = ifelse(duplicated(rows$grp), "", rows$grp),
    Name = ifelse(is.na(rows$var1), "", rows$var1), Variance = format(rows$vcov, digits = digits),
    Std.Dev. = format(rows$sdcor, digits = digits)
  )
  correlations <- c(unlist(lapply(x, correlation_lines)), "")[seq_len(nrow(rows))]
  if (any(nzchar(correlations))) table <- cbind(table, Corr = correlations)
  rownames(table) <- rep("", nrow(table))
  if (nrow(table) > 0) print(table, quote = FALSE)
  invisible(x)
}

correlation_lines <- function(covariance) {
  correlation <- attr(covariance, "correlation")
  vapply(seq_len(nrow(correlation)), function(k) {
    paste(sprintf("%5.2f", correlation[k, seq_len(k - 1)]), collapse = " ")
  }, "")
}
