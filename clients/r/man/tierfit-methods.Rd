\name{tierfit-methods}
\alias{tierfit-methods}
\alias{coef.tierfit}
\alias{confint.tierfit}
\alias{df.residual.tierfit}
\alias{fixef.tierfit}
\alias{formula.tierfit}
\alias{logLik.tierfit}
\alias{nobs.tierfit}
\alias{print.tierfit}
\alias{ranef.tierfit}
\alias{sigma.tierfit}
\alias{summary.tierfit}
\alias{VarCorr.tierfit}
\alias{vcov.tierfit}
\title{A Fit's Estimates and Intervals}
\description{
The usual methods for a fit from \code{\link{tierfit}}. Only \code{ranef} and profile and bootstrap
intervals call the server. \code{fixef}, \code{ranef} and \code{VarCorr} are generics of nlme, which
lme4 exports too.
}
\usage{
\method{print}{tierfit}(x, digits = 4, ...)
\method{summary}{tierfit}(object, ...)
\method{coef}{tierfit}(object, ...)
\method{vcov}{tierfit}(object, ...)
\method{confint}{tierfit}(object, parm, level = 0.95,
        method = c("Wald", "profile", "boot"), ...)
\method{logLik}{tierfit}(object, ...)
\method{nobs}{tierfit}(object, ...)
\method{df.residual}{tierfit}(object, ...)
\method{sigma}{tierfit}(object, ...)
\method{formula}{tierfit}(x, ...)
\method{fixef}{tierfit}(object, ...)
\method{ranef}{tierfit}(object, ...)
\method{VarCorr}{tierfit}(x, sigma = 1, ...)
}
\arguments{
\item{x, object}{A fit.}
\item{digits}{Significant digits.}
\item{parm}{Names of parameters, or positions of coefficients. Left out: all.}
\item{level}{The confidence level.}
\item{method}{\code{"Wald"} uses each coefficient's error and df. The other two also give intervals
  for the random part, with names such as \code{"sd(Time | Chick)"} in a profile.}
\item{sigma}{Not supported.}
\item{\dots}{For \code{method = "boot"}, the keys of \code{\link{tierfit_bootstrap}}.}
}
\value{
\code{coef} and \code{fixef} give the fixed effects, after any thresholds; lme4's \code{coef} gives
each group's. \code{vcov} gives their covariance matrix, by the fit's kind of standard errors.
\code{logLik} serves \code{\link[stats]{AIC}} and \code{\link[stats]{BIC}}, which are \code{NA} where
the fit has none, as with sampling weights. \code{sigma} is the residual SD of a linear model, and
otherwise \code{NA}. \code{ranef} gives a data frame of conditional modes for each grouping factor, and
\code{VarCorr} a covariance matrix, in lme4's layout, also under \code{as.data.frame}.
\code{df.residual} is the rows less the parameters, as in lme4; the tests have their own df.
\code{coef(summary(fit))} is the table of tests.
}
\examples{
if (nzchar(Sys.getenv("TIERFIT_URL"))) {
  fit <- tierfit(weight ~ Time + (1 | Chick), ChickWeight)
  print(vcov(fit))
  confint(fit, "Time", level = 0.9, method = "profile")
}
}
