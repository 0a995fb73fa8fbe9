"""What analyses that rest on a likelihood's maximum ask of a fit."""

from dataclasses import replace

from tierfit.errors import InputError
from tierfit.inference.fitted import Fitted, fit_design


def require_maximum(fitted: Fitted, what: str) -> None:
    """Refuse a fit that is not at a finite maximum of a likelihood. `what` is plural."""
    estimates = fitted.estimates
    if estimates.log_likelihood is None:
        raise InputError(
            f"{what} need a likelihood, and the method '{estimates.method}' has none. "
            "Fit the model with the method 'auto'."
        )
    if not estimates.converged:
        cause = "has separation" if estimates.unbounded else "did not converge"
        raise InputError(f"{what} need a finite maximum of the likelihood, but this fit {cause}.")


def by_maximum_likelihood(fitted: Fitted) -> Fitted:
    """Return the fit itself or, if its likelihood is restricted, its refit without that."""
    if not fitted.result.reml or fitted.result.log_likelihood is None:
        return fitted
    spec = fitted.spec.by_maximum_likelihood()
    return fit_design(fitted.table, replace(fitted.design, spec=spec))


def by_restricted_likelihood(fitted: Fitted) -> Fitted:
    """Return the fit of the same design by REML."""
    spec = fitted.spec.by_restricted_likelihood()
    return fit_design(fitted.table, replace(fitted.design, spec=spec))
