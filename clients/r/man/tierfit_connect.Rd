\name{tierfit_connect}
\alias{tierfit_connect}
\title{Choose a Server, an Account and a Project}
\description{
Checks the address, the token and the project, and makes them those of later fits. Without this
call, fits follow the two environment variables.
}
\usage{
tierfit_connect(url = NULL, token = NULL, project = NULL)
}
\arguments{
\item{url}{The server's address. Left out: \env{TIERFIT_URL}, or else \samp{http://127.0.0.1:8000}.}
\item{token}{An API token, for a server with a login. Left out: \env{TIERFIT_TOKEN}, unless
  \env{TIERFIT_URL} names another server.}
\item{project}{The name or id of the project that gets the data and fits. Left out: your own.}
}
\details{
The token stays in the package's memory, and is no part of a connection or a fit. Redirects are not
followed. A fit that is read from a file can call its server once you are connected to that server.

A request is repeated after a lost connection and after the statuses 429, 502, 503 and 504, without
creating anything twice. The pauses double from a quarter of a second, or follow the server's
\samp{Retry-After} up to two minutes. A server that has never answered is not waited for.
}
\section{Options}{
\describe{
\item{\code{tierfit.retries}}{How often a request is repeated: 7 by default.}
\item{\code{tierfit.progress}}{Whether work of more than a second shows a progress bar. By default
  it does in an interactive session.}
}
}
\value{The connection, invisibly.}
\examples{
if (nzchar(Sys.getenv("TIERFIT_URL"))) print(tierfit_connect())
}
