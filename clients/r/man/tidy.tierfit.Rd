\name{tidy.tierfit}
\alias{tidy.tierfit}
\alias{tidy.tierfit_result}
\alias{glance.tierfit}
\title{Tidy Tables}
\description{Methods for the generics of broom, broom.mixed and generics. Load one of those first.}
\usage{
\method{tidy}{tierfit}(x, effects = c("fixed", "ran_pars"), conf.int = FALSE,
     conf.level = 0.95, conf.method = "Wald", exponentiate = FALSE, ...)
\method{glance}{tierfit}(x, ...)
\method{tidy}{tierfit_result}(x, table = NULL, ...)
}
\arguments{
\item{x}{A fit, or another result.}
\item{effects}{Any of \code{"fixed"}, \code{"ran_pars"} (SDs and correlations) and
  \code{"ran_vals"} (conditional modes).}
\item{conf.int, conf.level}{Whether to give intervals for fixed effects and modes, and their level.
  The analysis \code{"variance_components"} has those of the SDs and correlations.}
\item{conf.method}{For fixed effects, as in \code{\link{confint.tierfit}}.}
\item{exponentiate}{Whether to give the fixed effects as ratios.}
\item{table}{A name from \code{\link{tierfit_tables}}. Left out: the main table.}
\item{\dots}{Not used.}
}
\value{
A data frame with broom.mixed's columns. \code{glance} gives one row, with \code{nobs},
\code{sigma}, \code{logLik}, \code{AIC}, \code{BIC}, \code{npar}, \code{r2.marginal},
\code{r2.conditional}, \code{icc}, \code{method}, \code{reml}, \code{converged} and \code{singular}.
}
\examples{
if (nzchar(Sys.getenv("TIERFIT_URL")) && requireNamespace("generics")) {
  fit <- tierfit(weight ~ Time + (1 | Chick), ChickWeight)
  generics::tidy(fit, conf.int = TRUE)
}
}
