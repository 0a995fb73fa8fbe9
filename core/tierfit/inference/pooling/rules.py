"""Rubin's rules. Arrays have the imputations along their first axis."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel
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
    """`complete_df` has one entry a quantity: its df if no information were missing."""
    m = len(estimates)
    within, between = variances.mean(axis=0), estimates.var(axis=0, ddof=1)
    total = within + (1 + 1 / m) * between
    share = np.where(total == 0.0, 0.0, 1.0 - within / total)
    df = barnard_rubin_df(share, m - 1, complete_df)
    fmi = 1.0 - (1.0 - share) * _shrinkage(df)
    return Pooled(estimates.mean(axis=0), within, between, np.sqrt(total), df, fmi)


def barnard_rubin_df(share: Any, between_df: int, complete_df: Any) -> Floats:
    """`share` is the part of the total variance that is due to the imputations."""
    observed = _shrinkage(complete_df) * complete_df * (1.0 - share)
    return 1.0 / (np.square(share) / between_df + 1.0 / observed)


def complete_df_from(df: Floats, share: Floats, between_df: int) -> Floats:
    """Return the complete-data df ν from which `barnard_rubin_df` gave `df`."""
    with np.errstate(divide="ignore", invalid="ignore"):
        left = 1.0 / df - np.square(share) / between_df
        shrunk = 1.0 / (left * (1.0 - share))
        # This is the positive root of ν (ν + 1) / (ν + 3) = shrunk.
        root = (shrunk - 1.0 + np.sqrt((shrunk - 1.0) ** 2 + 12.0 * shrunk)) / 2.0
    return np.where(left * _AS_INFINITE < 1.0, np.inf, root)


def _shrinkage(df: Any) -> Any:
    return 1.0 - 2.0 / (df + 3.0)


def total_covariance(estimates: Floats, within: Floats) -> Floats:
    """`within` is the mean of the imputations' covariance matrices."""
    return within + _added_covariance(estimates)


def _added_covariance(estimates: Floats) -> Floats:
    m, deviations = len(estimates), estimates - estimates.mean(axis=0)
    return deviations.T @ deviations * ((1 + 1 / m) / (m - 1))


def joint_reference(estimates: Floats, within: Floats, complete_df: float) -> tuple[float, float]:
    """For the D1 test: the factor on the Wald F from `within`, and the denominator df."""
    m, k = estimates.shape
    scale = np.sqrt(within.diagonal())
    try:
        ratios = np.linalg.solve(
            within / scale / scale[:, None], _added_covariance(estimates / scale)
        )
    except np.linalg.LinAlgError:
        return math.nan, math.nan
    increase = ratios.trace() / k
    return float(1.0 / (1.0 + increase)), float(_joint_df(increase, k, m, np.float64(complete_df)))


def wald_test(
    estimates: Floats, covariances: Floats, own_factor: float = 1.0, own_df: float = math.inf
) -> FTest | None:
    """D1 against zero, given the factor on a single fit's Wald F and its denominator df."""
    mean, within = estimates.mean(axis=0), covariances.mean(axis=0)
    factor, df = joint_reference(estimates, within, own_df)
    factor *= own_factor
    if not (factor > 0.0 and np.isfinite(mean).all()):
        return None
    scale, k = np.sqrt(within.diagonal()), mean.size
    f = factor * float(
        mean / scale @ np.linalg.solve(within / scale / scale[:, None], mean / scale)
    )
    if not 0.0 <= f < math.inf:
        return None
    if df > _AS_INFINITE:
        return FTest(f=f / k, df_num=k, df_den=None, p_value=special.chdtrc(k, f))
    return FTest(f=f / k, df_num=k, df_den=df, p_value=special.fdtrc(k, df, f / k))


def _joint_df(increase: np.float64, k: int, m: int, complete_df: np.float64) -> Any:
    """Reiter's (2007), which tends to that of Li, Raghunathan and Rubin with many groups."""
    t, most = k * (m - 1), _shrinkage(complete_df) * complete_df
    # One combination is tested as its t test is, and Reiter's series needs t > 4.
    if k > 1 and t > 4:
        if np.isinf(complete_df):
            return 4 + (t - 4) * (1 + (1 - 2 / t) / increase) ** 2
        a = increase * t / (t - 2)
        c1, c2 = most - 2 * (1 + a), most - 4 * (1 + a)
        if c2 > 0.0:
            series = c1 / ((1 + a) ** 2 * c2) + 8 * c1 / ((1 + a) * c2**2) + 4 / ((1 + a) * c2)
            series += 4 / (c2 * c1) + 16 * c1 / c2**3 + 8 / c2**2
            return 4 + 1 / (1 / c2 + a**2 * series / (t - 4))
    single = barnard_rubin_df(increase / (1 + increase), m - 1, complete_df)
    return np.minimum(single * (k + 1) / 2, most)


def figures(records: Sequence[Sequence[Any]], key: str, absent: float = np.nan) -> Floats:
    """One field of each imputation's records."""
    rows = [[getattr(record, key) for record in own] for own in records]
    return np.array([[absent if x is None else x for x in row] for row in rows], np.float64)


def pool_tests(tests: Sequence[Sequence[Any]]) -> Pooled:
    """Pool each imputation's records, which have an `estimate`, `se`, `df`, `lower` and `upper`."""
    return pool(figures(tests, "estimate"), figures(tests, "se") ** 2, complete_df(tests))


def complete_df(tests: Sequence[Sequence[Any]]) -> Floats:
    """Return the records' mean df. What lacks an interval in one imputation gets none."""
    no_interval = np.isnan(figures(tests, "lower")) & np.isnan(figures(tests, "upper"))
    df: Floats = np.where(no_interval, np.nan, figures(tests, "df", np.inf)).mean(axis=0)
    return df


def averaged(values: Sequence[Any]) -> Any:
    """The mean of every number in like records, lists or dictionaries; None where they differ."""
    first = values[0]
    if all(value == first for value in values):
        return first
    if any(type(value) is not type(first) for value in values):
        return None
    if isinstance(first, float):
        return math.fsum(values) / len(values)
    if isinstance(first, BaseModel):
        return first.model_copy(update=averaged([dict(value) for value in values]))
    if isinstance(first, dict) and all(value.keys() == first.keys() for value in values):
        return {key: averaged([value[key] for value in values]) for key in first}
    if isinstance(first, list) and all(len(value) == len(first) for value in values):
        return [averaged(each) for each in zip(*values, strict=True)]
    return None
