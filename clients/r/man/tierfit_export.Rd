\name{tierfit_export}
\alias{tierfit_export}
\alias{tierfit_plot}
\alias{tierfit_url}
\title{A Result's Files and Page}
\description{Saves tables for a paper or a plot, or gives the address of a result's page.}
\usage{
tierfit_export(x, path = NULL, ..., kind = NULL, decimals = NULL)
tierfit_plot(x, path = NULL, name = NULL, ...)
tierfit_url(x)
}
\arguments{
\item{x}{A fit, or another result.}
\item{path}{The file to write or replace. Its extension chooses the format: \code{docx}, \code{tex},
  \code{md}, \code{csv}, \code{xlsx} or \code{html} for tables, and \code{svg}, \code{pdf} or
  \code{png} for a plot. Left out, the result's exports or plots are listed.}
\item{\dots}{For an export, further results of the fit, whose tables follow its own. For a plot:
  \code{title}, \code{x_label}, \code{y_label}, \code{legend_title}, \code{greyscale}, and
  \code{width} and \code{height} in inches.}
\item{kind}{The name of an export, where the extension does not settle it.}
\item{decimals}{The decimal places in tables.}
\item{name}{The name of a plot. Left out: the first.}
}
\value{
The path, invisibly, or a data frame of what can be saved. \code{tierfit_url} gives an address for
\code{\link[utils]{browseURL}}.
}
\examples{
if (nzchar(Sys.getenv("TIERFIT_URL"))) {
  fit <- tierfit(weight ~ Time + (1 | Chick), ChickWeight)
  tierfit_export(fit, tempfile(fileext = ".docx"))
  print(tierfit_plot(fit))
  tierfit_url(fit)
}
}
