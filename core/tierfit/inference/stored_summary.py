"""A refit that agrees with the summary which was stored when the model was first fitted.

The rules for df and errors can change between versions. A reader compares a contrast
with the summary on the page, so the stored errors and df hold over those of today's rules.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from tierfit.arrays import Bools, Floats
from tierfit.errors import InputError
from tierfit.estimation.estimates import Estimates, StatedDf
from tierfit.inference.df.choice import degrees_of_freedom
from tierfit.inference.fitted import Fitted
from tierfit.inference.pooling.fitted import AnyFitted, PooledFitted
from tierfit.inference.pooling.rules import complete_df_from, figures
from tierfit.result import Coefficient, FitResult

AnyFit = TypeVar("AnyFit", bound=AnyFitted)

# Two searches for one maximum leave errors and df this close, as a share of themselves.
_SAME = 1e-3
# An estimate that has moved by more standard errors is that of another model.
_MOST_SHIFT = 0.1


def as_stored(refit: AnyFit, stored: FitResult) -> AnyFit:
    """Return the refit with the stored result, and with that result's errors and df."""
    rows = _rows(stored)
    _refuse_another_model(refit.result, stored)
    errors = figures([rows], "se")[0]
    df = _stated_df(rows)
    if not isinstance(refit, PooledFitted):
        (fit,) = _with_tests(refit.single_fits, errors, df)
        return replace(refit, estimates=fit.estimates, result=stored)
    assert stored.pooling
    # Rubin's rules are undone, to find what they were given.
    within = figures([stored.pooling.coefficients], "within")[0]
    complete_df = complete_df_from(df, 1.0 - within / errors**2, stored.pooling.count - 1)
    fits = _with_tests(refit.imputations, np.sqrt(within), complete_df)
    return replace(refit, result=stored, imputations=fits)


def _rows(result: FitResult) -> list[Coefficient]:
    return [*result.thresholds, *result.fixed]


def _refuse_another_model(today: FitResult, stored: FitResult) -> None:
    new = _rows(today)
    old = _rows(stored)
    if [row.term for row in new] == [row.term for row in old]:
        shifts = np.diff(figures([old, new], "estimate"), axis=0) / figures([old], "se")
        # Where a search ends without a maximum is arbitrary.
        if not (stored.converged and (np.abs(shifts) > _MOST_SHIFT).any()):
            return
    raise InputError(
        "This version of tierfit gives the model other coefficients than were stored, so a further "
        "analysis would not match the summary. Fit the model again."
    )


def _stated_df(rows: Sequence[Coefficient]) -> Floats:
    """A row without df had a z test, or else no test, as with 0 df."""
    return np.array([row.df or (0.0 if row.p_value is None else np.inf) for row in rows])


def _with_tests(fits: Sequence[Fitted], errors: Floats, df: Floats) -> list[Fitted]:
    """Give one fit these errors and df, or a pooled fit's imputations these on average."""
    singles = [fit.estimates for fit in fits]
    uncorrected = [estimates.usual for estimates in singles]
    if _differ(_mean_errors(singles), errors).any():
        if _differ(_mean_errors(uncorrected), errors).any():
            factors = errors / _mean_errors(singles)
            singles = [_rescaled(estimates, factors) for estimates in singles]
        else:
            singles = uncorrected
    designs = [fit.design for fit in fits]
    todays_df = np.mean(list(map(degrees_of_freedom, designs, singles)), axis=0)
    differs = _differ(todays_df, df)
    if differs.any():
        stated = StatedDf(np.where(differs, df, todays_df), differs)
        singles = [replace(estimates, stated_df=stated) for estimates in singles]
    return [replace(fit, estimates=new) for fit, new in zip(fits, singles, strict=True)]


def _mean_errors(singles: Sequence[Estimates]) -> Floats:
    return np.sqrt(np.mean([estimates.covariance.diagonal() for estimates in singles], axis=0))


def _differ(today: Floats, stored: Floats) -> Bools:
    """Return where the two differ. A figure that was not stored does not differ."""
    return ~np.isclose(today, stored, _SAME, 0.0) & ~np.isnan(stored)


def _rescaled(estimates: Estimates, factors: Floats) -> Estimates:
    """Multiply the errors. A summary holds no correlations, so today's are kept."""
    factors = np.where(np.isfinite(factors), factors, 1.0)
    covariance = estimates.covariance * np.outer(factors, factors)
    return replace(estimates, covariance=covariance, uncorrected=estimates.usual)
