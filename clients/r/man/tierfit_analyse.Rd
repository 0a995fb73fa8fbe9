\name{tierfit_analyse}
\alias{tierfit_analyse}
\alias{tierfit_analyses}
\alias{tierfit_bootstrap}
\alias{tierfit_compare}
\alias{tierfit_tables}
\alias{as.data.frame.tierfit_result}
\alias{print.tierfit_result}
\title{Analyses, Bootstraps and Comparisons}
\description{
Runs further work on the server, and reads the tables of any result. An interrupt cancels the work.
}
\usage{
tierfit_analyse(.fit, .analysis, ...)
tierfit_analyses(connection = NULL)
tierfit_bootstrap(fit, ...)
tierfit_compare(...)

tierfit_tables(x)
\method{as.data.frame}{tierfit_result}(x, row.names = NULL, optional = FALSE, ...,
              table = NULL)
\method{print}{tierfit_result}(x, ...)
}
\arguments{
\item{.fit, fit}{A fit from \code{\link{tierfit}}.}
\item{.analysis}{A name from \code{tierfit_analyses()}, such as \code{"marginal_means"}.}
\item{\dots}{The analysis's options, which the server describes at \file{/docs}; a named vector or
  list stands for a JSON object. For a bootstrap: \code{kind}, \code{replicates}, \code{seed},
  \code{level}, \code{interval}, \code{null_formula} and others. \code{set.seed} has no effect on
  the server. For a comparison: the fits, whose names become their titles.}
\item{connection}{From \code{\link{tierfit_connect}}. Left out, the current one.}
\item{x}{A fit, or another result.}
\item{table}{A name from \code{tierfit_tables(x)}. Left out: the main table.}
\item{row.names, optional}{As in \code{\link{as.data.frame}}.}
}
\value{
An object of class \code{tierfit_result}, whose element \code{result} is the server's result as a
list. It prints as the tables of its page. It holds its main table, and fetches the others when they are asked for.
\code{tierfit_analyses} and \code{tierfit_tables} give data frames of names and descriptions.
}
\seealso{\code{\link{tidy.tierfit_result}}, \code{\link{tierfit_export}}}
\examples{
if (nzchar(Sys.getenv("TIERFIT_URL"))) {
  fit <- tierfit(weight ~ Time + Diet + (1 | Chick), ChickWeight)
  means <- tierfit_analyse(fit, "marginal_means", factors = "Diet")
  print(as.data.frame(means, table = "contrasts"))
  tierfit_bootstrap(fit, replicates = 200, seed = 1)
}
}
