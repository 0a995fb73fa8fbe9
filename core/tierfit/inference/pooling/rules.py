"""Rubin's rules and the D1 test. Arrays have the m imputations along their first axis.

W  within   the mean of the imputations' variances
B  between  the variance of their estimates
T  total    W + (1 + 1/m) B
λ  share    1 − W/T, the part of T that is due to the imputations
ν           the complete-data df: those that a fit would have if nothing were missing
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from tierfit.arrays import Floats
from tierfit.result import FTest

# Imputations that differ only by rounding give df that mean nothing but "very many".
_AS_INFINITE = 1e9


class Pooled(NamedTuple):
    """Several quantities, each NaN where an imputation lacks it.

    df   Barnard and Rubin's; infinite where z is used
    fmi  the fraction of missing information
    """

    estimate: Floats
    within: Floats
    between: Floats
    se: Floats
    df: Floats
    fmi: Floats


def pool(estimates: Floats, variances: Floats, complete_df: Floats | float = np.inf) -> Pooled:
    """Return k pooled quantities, from estimates and variances of shape (m, k) and each one's ν."""
    m = len(estimates)
    within = variances.mean(axis=0)
    between = estimates.var(axis=0, ddof=1)
    total = within + (1 + 1 / m) * between
    share = np.where(total == 0.0, 0.0, 1.0 - within / total)
    df = barnard_rubin_df(share, m - 1, complete_df)
    fmi = 1.0 - (1.0 - share) * _shrinkage(df)
    return Pooled(estimates.mean(axis=0), within, between, np.sqrt(total), df, fmi)


def barnard_rubin_df(share: Any, between_df: int, complete_df: Any) -> Floats:
    """Return 1 / (λ² / (m − 1) + 1 / ν_obs), where ν_obs = (1 − λ) ν (ν + 1) / (ν + 3)."""
    observed_df = _shrinkage(complete_df) * complete_df * (1.0 - share)
    return 1.0 / (np.square(share) / between_df + 1.0 / observed_df)


def complete_df_from(df: Floats, share: Floats, between_df: int) -> Floats:
    """Return the complete-data df ν from which `barnard_rubin_df` gave `df`."""
    with np.errstate(divide="ignore", invalid="ignore"):
        inverse_observed_df = 1.0 / df - np.square(share) / between_df
        shrunk = 1.0 / (inverse_observed_df * (1.0 - share))
        # This is the positive root of ν (ν + 1) / (ν + 3) = shrunk.
        root = (shrunk - 1.0 + np.sqrt((shrunk - 1.0) ** 2 + 12.0 * shrunk)) / 2.0
    return np.where(inverse_observed_df * _AS_INFINITE < 1.0, np.inf, root)


def _shrinkage(df: Any) -> Any:
    """Return (df + 1) / (df + 3), in a form that is 1 for infinite df."""
    return 1.0 - 2.0 / (df + 3.0)


def total_covariance(estimates: Floats, within: Floats) -> Floats:
    """Return the matrix T, from estimates of shape (m, k) and W of shape (k, k)."""
    return within + _added_covariance(estimates)


def _added_covariance(estimates: Floats) -> Floats:
    """Return the matrix (1 + 1/m) B."""
    m = len(estimates)
    deviations = estimates - estimates.mean(axis=0)
    return deviations.T @ deviations * ((1 + 1 / m) / (m - 1))


def joint_reference(estimates: Floats, within: Floats, complete_df: float) -> tuple[float, float]:
    """Return D1's factor on the Wald F that W gives, and its denominator df; NaN if W is singular.

    The factor is 1 / (1 + r), where r = (1 + 1/m) tr(W⁻¹B) / k is the average relative increase
    in variance of the k quantities.
    """
    m, k = estimates.shape
    scale = np.sqrt(within.diagonal())
    correlations = within / scale / scale[:, None]
    try:
        increases = np.linalg.solve(correlations, _added_covariance(estimates / scale))
    except np.linalg.LinAlgError:
        return math.nan, math.nan
    increase = increases.trace() / k
    df = _joint_df(increase, k, m, np.float64(complete_df))
    return float(1.0 / (1.0 + increase)), float(df)


def wald_test(
    estimates: Floats,
    covariances: Floats,
    complete_factor: float = 1.0,
    complete_df: float = math.inf,
) -> FTest | None:
    """Return the D1 test that k quantities are all zero, or None if it is undefined.

    estimates        (m, k)
    covariances      (m, k, k)
    complete_factor  the factor on a single fit's Wald F, whose denominator has `complete_df`
    """
    mean = estimates.mean(axis=0)
    within = covariances.mean(axis=0)
    factor, df = joint_reference(estimates, within, complete_df)
    factor *= complete_factor
    if not (factor > 0.0 and np.isfinite(mean).all()):
        return None
    k = mean.size
    scale = np.sqrt(within.diagonal())
    z = mean / scale
    chi_square = factor * float(z @ np.linalg.solve(within / scale / scale[:, None], z))
    if not 0.0 <= chi_square < math.inf:
        return None
    f = chi_square / k
    if df > _AS_INFINITE:
        return FTest(f=f, df_num=k, df_den=None, p_value=special.chdtrc(k, chi_square))
    return FTest(f=f, df_num=k, df_den=df, p_value=special.fdtrc(k, df, f))


def _joint_df(increase: np.float64, k: int, m: int, complete_df: np.float64) -> Any:
    """Return Reiter's (2007) df, which tend to Li, Raghunathan and Rubin's with many groups."""
    t = k * (m - 1)
    shrunk_df = _shrinkage(complete_df) * complete_df
    # One combination is tested as its t test is, and Reiter's series needs t > 4.
    if k > 1 and t > 4:
        if np.isinf(complete_df):
            return 4 + (t - 4) * (1 + (1 - 2 / t) / increase) ** 2
        a = increase * t / (t - 2)
        c1 = shrunk_df - 2 * (1 + a)
        c2 = shrunk_df - 4 * (1 + a)
        if c2 > 0.0:
            series = c1 / ((1 + a) ** 2 * c2) + 8 * c1 / ((1 + a) * c2**2) + 4 / ((1 + a) * c2)
            series += 4 / (c2 * c1) + 16 * c1 / c2**3 + 8 / c2**2
            return 4 + 1 / (1 / c2 + a**2 * series / (t - 4))
    single_df = barnard_rubin_df(increase / (1 + increase), m - 1, complete_df)
    return np.minimum(single_df * (k + 1) / 2, shrunk_df)


def figures(tables: Sequence[Sequence[Any]], key: str, absent: float = np.nan) -> Floats:
    """Return one field of each imputation's k records, of shape (m, k), with `absent` for None."""
    rows = [[getattr(record, key) for record in table] for table in tables]
    return np.array([[absent if x is None else x for x in row] for row in rows], np.float64)


def pool_tests(tables: Sequence[Sequence[Any]]) -> Pooled:
    """Pool each imputation's records, which have an `estimate`, `se`, `df`, `lower` and `upper`."""
    return pool(figures(tables, "estimate"), figures(tables, "se") ** 2, complete_df(tables))


def complete_df(tables: Sequence[Sequence[Any]]) -> Floats:
    """Return the records' mean df. What lacks an interval in one imputation gets none."""
    no_interval = np.isnan(figures(tables, "lower")) & np.isnan(figures(tables, "upper"))
    df: Floats = np.where(no_interval, np.nan, figures(tables, "df", np.inf)).mean(axis=0)
    return df
