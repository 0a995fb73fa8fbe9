"""What the script needs to know of the code that fits a model."""

from collections.abc import Sequence
from dataclasses import dataclass

from tierfit.result import FitResult

# From this many quadrature points on, their spacing no longer shows in the estimates.
AMPLE_POINTS = 7
# `logLik` gives NA for a singular fit.
LOG_LIKELIHOOD_OF_GLMMTMB = "-model$fit$objective"


@dataclass(frozen=True)
class ModelCode:
    """R code that fits `model` to `data`. The other code is evaluated where `model` is the fit.

    setup           lines that run once, before any data
    coefficients    gives a matrix of estimates and standard errors, thresholds included
    log_likelihood  gives it on tierfit's scale; None where the package has none to compare
    df              gives the coefficients' degrees of freedom, if they are finite
    other_estimator why the estimates differ from tierfit's. Empty if the estimator is the same
    remarks         what else differs, such as the standard errors
    """

    lines: Sequence[str]
    setup: Sequence[str] = ()
    summary: str = "summary(model)"
    coefficients: str = "coef(summary(model))"
    log_likelihood: str | None = "logLik(model)"
    df: str | None = None
    other_estimator: Sequence[str] = ()
    remarks: Sequence[str] = ()


def other_integral(result: FitResult, points: int) -> list[str]:
    """Say how R's likelihood, with this many points, differs from tierfit's, if it does."""
    if not result.random:
        return []
    theirs = _integral(points)
    if result.method in ("mql", "pql"):
        return [f"tierfit used {result.method.upper()}; R maximises the likelihood, by {theirs}."]
    if points == (result.quadrature_points or 1):
        return []
    ours = _integral(result.quadrature_points or 1)
    if result.quadrature_group:
        ours += f" for {result.quadrature_group}"
        theirs += " for every crossed factor"
    return [f"tierfit used {ours}; R uses {theirs}."]


def _integral(points: int) -> str:
    return "the Laplace approximation" if points == 1 else f"{points} quadrature points"
