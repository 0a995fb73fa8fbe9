\name{tierfit}
\alias{tierfit}
\alias{tierfit-package}
\alias{update.tierfit}
\title{Fit a Multilevel Model on a tierfit Server}
\description{
Uploads a data frame, unless the server has it already, and fits a model to it. An interrupt
cancels the fit on the server.
}
\usage{
tierfit(formula, data = NULL, family = "gaussian", ..., REML = NULL,
        nAGQ = NULL, subset = NULL, offset = NULL, contrasts = NULL,
        na.action = "na.exclude", connection = NULL)

\method{update}{tierfit}(object, formula., ..., evaluate = TRUE)
}
\arguments{
\item{formula}{A formula in lme4's notation, or a string that holds one. Variables that are not in
  \code{data} come from its environment. The server knows a fixed list of functions, such as
  \code{log}, \code{scale}, \code{poly}, \code{ns}, \code{factor} and \code{I}.}
\item{data}{A data frame. All its columns are uploaded, apart from lists and matrices.}
\item{family}{\code{"gaussian"}, \code{"binomial"}, \code{"poisson"}, \code{"negative_binomial"},
  \code{"gamma"}, \code{"ordinal"} or \code{"multinomial"}; or a family function or object, such as
  \code{binomial("probit")} or \code{Gamma("log")}.}
\item{\dots}{Further keys of the server's specification, such as \code{method}, \code{link},
  \code{errors}, \code{df}, \code{levels}, \code{coding}, \code{variance = ~ sex} or
  \code{sampling_weights = c(observation = "w")}. An unknown key is an error, and so are lme4's
  \code{weights}, \code{control} and \code{start}. For \code{update}, the arguments to change.}
\item{REML}{\code{TRUE} or \code{FALSE}. Left out, the server decides; a linear model gets REML.}
\item{nAGQ}{1 for the Laplace approximation, or a number of quadrature points. Left out, the server
  takes as many as the model needs.}
\item{subset}{The rows to upload and fit, as a condition on the columns or as row numbers.}
\item{offset}{An expression of columns, which joins the formula as \code{offset(...)}.}
\item{contrasts}{A named list of contrast functions, their names, or matrices.}
\item{na.action}{Incomplete rows are never fitted. With \code{na.exclude} their fitted values and
  residuals are \code{NA}, and with \code{na.omit} they are left out.}
\item{connection}{From \code{\link{tierfit_connect}}. Left out, the current one.}
\item{object}{A fit.}
\item{formula.}{Changes to the formula, as in \code{\link[stats]{update.formula}}.}
\item{evaluate}{If \code{FALSE}, the call is returned.}
}
\details{
Factors keep their levels and order. Text becomes a factor in the order of your locale, and blank
text is missing. Dates and durations count in days. A column from haven whose codes all have
labels is categorical. Contrasts are those that lme4 would use: from
\code{contrasts}, the column's attribute or \code{options("contrasts")}, so an ordered factor gets
polynomial ones. The key \code{coding} overrides the last two. Terms read \code{sex[girl]}.

With few groups, the server's default uses Kenward-Roger errors or a restricted likelihood. To
repeat \code{lmer}, add \code{errors = "model"}; to repeat \code{glmer}, add \code{nAGQ = 1} and
\code{df = "none"}.
}
\section{Conditions}{
A fit that did not converge, is separated or has an unbounded variance gives a warning. A singular
fit or an aliased column gives a message. Each has the class \code{tierfit_} and the note's code, as
in \code{tierfit_singular}. Printing a fit shows all its notes.

Errors have the class \code{tierfit_error}, and one of \code{tierfit_input_error},
\code{tierfit_job_error}, \code{tierfit_access_error}, \code{tierfit_not_found},
\code{tierfit_server_error} and \code{tierfit_connection_error}.
}
\value{
An object of class \code{tierfit}. Its element \code{result} is the server's result as a list, and
\code{spec} the specification. It holds neither the data nor a token, and can be saved with
\code{\link{saveRDS}}.
}
\seealso{
\link{tierfit-methods}, \code{\link{predict.tierfit}}, \code{\link{anova.tierfit}},
\code{\link{tidy.tierfit}}, \code{\link{tierfit_analyse}}, \code{\link{tierfit_export}}
}
\examples{
if (nzchar(Sys.getenv("TIERFIT_URL"))) {
  fit <- tierfit(weight ~ Time * Diet + (Time | Chick), ChickWeight)
  print(summary(fit))
  update(fit, . ~ . - Time:Diet, REML = FALSE)
}
}
