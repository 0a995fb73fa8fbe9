\name{predict.tierfit}
\alias{predict.tierfit}
\alias{fitted.tierfit}
\alias{residuals.tierfit}
\title{Predictions, Fitted Values and Residuals}
\description{Each has an entry for every row, in order, with \code{NA} where a row lacks a value.}
\usage{
\method{predict}{tierfit}(object, newdata = NULL, type = c("link", "response"),
        re.form = NULL, interval = c("none", "confidence", "prediction"),
        level = 0.95, se.fit = FALSE, allow.new.levels = TRUE, ...)
\method{fitted}{tierfit}(object, ...)
\method{residuals}{tierfit}(object, type = c("response", "pearson", "quantile"), ...)
}
\arguments{
\item{object}{A fit from \code{\link{tierfit}}.}
\item{newdata}{A data frame. Left out: the fitted rows. A large one, or one with dates, becomes a
  data set on the server.}
\item{type}{The scale of predictions, or the kind of residuals. As in lme4, a linear model of
  \code{log(y)} predicts \code{log(y)} on both scales.}
\item{re.form}{\code{NULL} for each row's own groups; \code{NA} or \code{~0} for effects of zero.}
\item{interval}{For the expected outcome, or for one further observation.}
\item{level}{The confidence level.}
\item{se.fit}{Whether to give standard errors.}
\item{allow.new.levels}{Only \code{TRUE}: a new group has effects of zero, and a message says so.}
\item{\dots}{For \code{predict}: \code{groups = "population"} averages over the groups,
  \code{scale = "response"} undoes a transformation of the outcome, and \code{trials} serves a
  binomial prediction interval. For quantile residuals: \code{seed}.}
}
\value{
A vector with the rows' names. With an interval, a matrix with the columns \code{fit}, \code{lwr}
and \code{upr}. An ordinal or multinomial model has a further dimension for its categories, after the
rows. With \code{se.fit}, a list of \code{fit} and \code{se.fit}.
}
\examples{
if (nzchar(Sys.getenv("TIERFIT_URL"))) {
  fit <- tierfit(weight ~ Time + (1 | Chick), ChickWeight)
  predict(fit, data.frame(Time = c(0, 10)), re.form = NA, interval = "confidence")
}
}
