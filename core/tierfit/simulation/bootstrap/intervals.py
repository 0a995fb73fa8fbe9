"""Intervals from the replicates of one figure (Davison and Hinkley 1997, chapter 5)."""

import numpy as np
from scipy import special

from tierfit.arrays import Floats
from tierfit.result import Coefficient
from tierfit.schemas.bootstrap import IntervalName

_UNDEFINED = np.full(2, np.nan)


def plain_intervals(estimate: float, ordered: Floats, tails: Floats) -> dict[IntervalName, Floats]:
    """Return the normal, percentile and basic intervals, each as (lower, upper).

    `ordered` holds the replicates in rising order, and `tails` is α/2 and 1 − α/2.
    """
    if ordered.size < 2:
        return {"normal": _UNDEFINED, "percentile": _UNDEFINED, "basic": _UNDEFINED}
    ends = _quantiles(ordered, tails)
    return {
        "normal": 2.0 * estimate - ordered.mean() + special.ndtri(tails) * ordered.std(ddof=1),
        "percentile": ends,
        "basic": 2.0 * estimate - ends[::-1],
    }


def studentised(estimate: float, se: float, draws: Floats, errors: Floats, tails: Floats) -> Floats:
    """Return the bootstrap-t interval, estimate − se · t, as (lower, upper).

    t is taken at the opposite quantiles of the pivots (θ* − estimate) / se*.
    """
    usable = np.isfinite(draws) & (errors > 0.0)
    pivots = np.sort((draws[usable] - estimate) / errors[usable])
    return estimate - se * _quantiles(pivots, tails)[::-1]


def guarded(pivotal: Floats, test: Coefficient, se: float, tails: Floats) -> Floats:
    """Return the studentised interval `pivotal`, widened to cover the summary's t interval.

    That t interval is taken with the larger of its own standard error and the bootstrap's, `se`.

    A variance that came out too low is the replicates' truth. Many of them then put it at zero,
    where their standard errors can fall no further, so that their t has too light tails.
    """
    if test.estimate is None or test.se is None or test.lower is None:
        return pivotal
    lower, upper = test.estimate + max(test.se, se) * special.stdtrit(test.df or np.inf, tails)
    return np.array([np.minimum(pivotal[0], lower), np.maximum(pivotal[1], upper)])


def chi_square(estimate: float, ordered: Floats, df: float, share: float, tails: Floats) -> Floats:
    """Return (lower, upper) for a variance v whose estimate is (v + c) χ² / df − c, or else 0.

    c stands for the noise in each group's effect, so the replicates' spread tells v + c. `share` is
    the part of the figure that rests on so few df, and so the least that v + c can be.
    """
    if ordered.size < 2 or not np.isfinite(ordered[-1] + estimate):
        return _UNDEFINED
    mean = ordered.mean()
    (low, high) = _quantiles(ordered, np.array([2.0 * tails[0], 0.95]))
    # Zeros narrow the standard deviation, but leave the upper tail as it is.
    by_tail = (high - estimate) / max(special.chdtri(df, 0.05) / df - 1.0, 1e-9)
    scale = max(ordered.std(ddof=1) * (df / 2.0) ** 0.5, by_tail)
    # Maximum likelihood's estimates, and their spread, are too small.
    centre = max(estimate, 2.0 * estimate - mean)
    scale *= min(estimate / mean, 2.0) if mean < estimate else 1.0
    # A few resampled effects have lighter tails than their population, and vary too little.
    lower, upper = centre + max(scale, share * centre) * (df / special.chdtri(df, tails) - 1.0)
    # Where c is itself unsure, the lower tail is longer than χ²'s.
    return np.array([min(lower, low), upper])


def expanded(ordered: Floats, df: float, tails: Floats) -> Floats:
    """Return the expanded percentile interval, as (lower, upper).

    Its percentiles would give Student's interval for the mean of df + 1 normal values.
    """
    return _quantiles(ordered, special.ndtr(special.stdtrit(df, tails) * (1.0 + 1.0 / df) ** 0.5))


def bca(estimate: float, ordered: Floats, jackknife: Floats, tails: Floats) -> Floats:
    """Return the bias-corrected and accelerated (BCa) interval, as (lower, upper).

    Its percentiles are Φ(z₀ + (z₀ + z) / (1 − a(z₀ + z))), for the normal quantiles z of `tails`.
    z₀ is the normal score of the estimate's rank, and a is a sixth of the jackknife's skewness.
    """
    if ordered.size < 2 or not ordered[0] <= estimate <= ordered[-1]:
        return _UNDEFINED
    if estimate in (ordered[0], ordered[-1]):
        # On a boundary such as a zero variance, the rank measures ties and not bias.
        return _quantiles(ordered, tails)
    rank = (ordered.searchsorted(estimate) + ordered.searchsorted(estimate, "right")) / 2.0
    shift = special.ndtri(rank / ordered.size)
    shifted = shift + special.ndtri(tails)
    stretch = np.maximum(1.0 - _acceleration(jackknife) * shifted, 1e-9)
    return _quantiles(ordered, special.ndtr(shift + shifted / stretch))


def _acceleration(jackknife: Floats) -> float:
    values = jackknife[np.isfinite(jackknife)]
    span = np.ptp(values) if values.size >= 3 else 0.0
    if not span:
        return 0.0
    influence = (values.mean() - values) / span
    return float((influence**3).sum() / (6.0 * influence.dot(influence) ** 1.5))


def _quantiles(ordered: Floats, shares: Floats) -> Floats:
    """Return the (R + 1)·p-th of R values, at which a pivot's interval is exact."""
    if ordered.size < 2:
        return _UNDEFINED
    return np.interp(shares * (ordered.size + 1) - 1.0, np.arange(ordered.size), ordered)
