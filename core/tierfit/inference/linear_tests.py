"""Tests of linear combinations Lβ. The columns of L follow `Estimates.coefficients`."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from tierfit.arrays import Floats
from tierfit.inference.coefficients import t_tests
from tierfit.inference.df import choice
from tierfit.inference.df.choice import row_variances
from tierfit.inference.fitted import Fitted
from tierfit.inference.pooling.fitted import AnyFitted
from tierfit.inference.rounding import without_noise
from tierfit.inference.weighted import hotelling
from tierfit.model.derived.coefficient_names import coefficient_names
from tierfit.result import Coefficient
from tierfit.schemas.coefficient_tests import Adjustment, JointTest


class Uncertainty(NamedTuple):
    """What one kind of standard error says about some single combinations and joint hypotheses.

    covariance  of all the coefficients
    df          of each single combination; NaN where its error cannot be estimated
    joint       for each hypothesis, the factor on its Wald F and the denominator df
    within      of a pooled fit, the mean of its imputations' covariances
    """

    covariance: Floats
    df: Floats
    joint: Sequence[tuple[float, float]]
    within: Floats | None = None

    @property
    def joint_covariance(self) -> Floats:
        """What the Wald F of a joint hypothesis is computed from."""
        return self.covariance if self.within is None else self.within


def combination_df(fitted: Fitted, weights: Floats) -> Floats:
    """Return the fit's own df for each row of weights."""
    return choice.combination_df(fitted.design, fitted.estimates, weights)


def fit_uncertainty(fitted: Fitted, rows: Floats, hypotheses: Sequence[Floats]) -> Uncertainty:
    """Return the fit's own covariance, the df of each of `rows`, and each F test's reference.

    `rows` has shape (n_combinations, p). Each hypothesis has shape (q, p), and independent rows.
    """
    if moments := choice.matched_moments(fitted.design, fitted.estimates):
        joint = moments.f_references(hypotheses)
    else:
        joint = [hotelling(fitted.design, len(h), _joint_df(fitted, h)) for h in hypotheses]
    return Uncertainty(fitted.estimates.covariance, combination_df(fitted, rows), joint)


def _joint_df(fitted: Fitted, weights: Floats) -> float:
    df = choice.hypothesis_df(fitted.design, fitted.estimates, weights).tolist()
    if choice.df_kind(fitted.design, fitted.estimates) == "satterthwaite":
        return choice.combined_df(df)
    return min(df) if min(df) >= 1.0 else math.nan


def coefficient_table(fitted: Fitted) -> list[Coefficient]:
    """Return the test of each threshold and coefficient, by the fit's own errors and df."""
    names = coefficient_names(fitted.design, fitted.estimates.kept)
    identity = np.eye(len(names))
    return single_tests(fitted, names, identity, fit_uncertainty(fitted, identity, []))


def single_tests(
    fitted: AnyFitted,
    names: Sequence[str],
    weights: Floats,
    uncertainty: Uncertainty,
    values: Floats | float = 0.0,
) -> list[Coefficient]:
    """Return Lβ − value for each row L of `weights`, with its t test and 95% interval."""
    # A sandwich's errors can be rounding noise too, where the groups' scores all vanish.
    usual = fitted.single_fits[0].estimates.usual
    sizes = np.sqrt(np.abs(row_variances(weights, usual.covariance)))
    estimates = without_noise(_combine(fitted, weights) - values, sizes)
    variances = row_variances(weights, uncertainty.covariance)
    errors = without_noise(np.sqrt(np.maximum(variances, 0.0)), sizes)
    usable = (errors > 0.0) & np.isfinite(estimates) & ~np.isnan(uncertainty.df)
    errors = np.where(usable, errors, np.nan)
    # Rounding can leave a df of exactly 1 just below it.
    least_df = 0.999 * max(choice.least_df(fit.design, fit.estimates) for fit in fitted.single_fits)
    return t_tests(names, estimates, errors, uncertainty.df, least_df=least_df)


def joint_test(
    fitted: AnyFitted,
    name: str,
    weights: Floats,
    covariance: Floats,
    reference: tuple[float, float],
    values: Floats | float = 0.0,
) -> JointTest:
    """Return the Wald F test of Lβ = values. `reference` is an entry of `Uncertainty.joint`."""
    (factor, df) = reference
    count = len(weights)
    contrast_covariance = weights @ covariance @ weights.T
    with np.errstate(all="ignore"):
        errors = np.sqrt(contrast_covariance.diagonal())
        z = without_noise((_combine(fitted, weights) - values) / errors, 1.0)
    if not (np.isfinite(z).all() and factor > 0.0):
        return JointTest(term=name, df_num=count)
    eigenvalues, eigenvectors = np.linalg.eigh(contrast_covariance / errors / errors[:, None])
    if eigenvalues[0] < 1e-14:
        return JointTest(term=name, df_num=count)
    f = factor * float(np.mean((z @ eigenvectors) ** 2 / eigenvalues))
    if not df > 0.0:
        return JointTest(term=name, df_num=count, f=f)
    if math.isinf(df):
        return JointTest(term=name, df_num=count, f=f, p_value=special.chdtrc(count, count * f))
    return JointTest(term=name, df_num=count, f=f, df_den=df, p_value=special.fdtrc(count, df, f))


def _combine(fitted: AnyFitted, weights: Floats) -> Floats:
    """Return Lβ, with NaN in a row that uses a coefficient without a finite estimate."""
    unbounded = weights[:, list(fitted.estimates.unbounded)].any(axis=1)
    return np.where(unbounded, np.nan, weights @ fitted.estimates.coefficients)


def adjust(p_values: Floats | Sequence[float | None], method: Adjustment) -> Floats:
    """Return the p-values adjusted for multiplicity. A missing one is NaN and is not counted."""
    adjusted = np.array(p_values, np.float64)
    if method == "none":
        return adjusted
    count = np.count_nonzero(~np.isnan(adjusted))
    order = np.argsort(adjusted)[:count]
    ranks = np.arange(count)
    if method == "holm":
        raised = np.maximum.accumulate(adjusted[order] * (count - ranks))
    elif method == "benjamini_hochberg":
        raised = np.minimum.accumulate((adjusted[order] * (count / (ranks + 1)))[::-1])[::-1]
    else:
        raise ValueError(f"Unknown adjustment: {method!r}")
    adjusted[order] = np.minimum(raised, 1.0)
    return adjusted
