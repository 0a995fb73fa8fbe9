\name{anova.tierfit}
\alias{anova.tierfit}
\title{Tests of Terms and Between Fits}
\description{Gives type III tests of one fit, or likelihood-ratio tests between several.}
\usage{
\method{anova}{tierfit}(object, ...)
}
\arguments{
\item{object}{A fit from \code{\link{tierfit}}.}
\item{\dots}{Further fits to the same rows; or options of the type III tests: \code{errors},
  \code{df}, \code{cluster} and \code{moderators}.}
}
\details{
A term in an interaction is tested at the means of its numeric moderators. lmerTest tests it at
zero, as \code{moderators = "zero"} does.

Each of several fits is tested against the largest that is nested in it. They are refitted by maximum
likelihood where they must be. An added variance is tested on a mixture of chi-squares, so its p-value
is smaller than lme4's. Fits with sampling weights get Wald tests. The heading says what was done.
}
\value{A data frame of class \code{anova}.}
\seealso{\code{\link{tierfit_compare}} gives a comparison that can be exported.}
\examples{
if (nzchar(Sys.getenv("TIERFIT_URL"))) {
  small <- tierfit(weight ~ Time + (1 | Chick), ChickWeight)
  large <- update(small, . ~ . + Time * Diet)
  print(anova(large))
  anova(small, large)
}
}
