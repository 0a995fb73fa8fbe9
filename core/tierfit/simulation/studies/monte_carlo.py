"""Simulated figures with their Monte Carlo errors, after Morris, White and Crowther (2019).

Where a function takes several samples, each is one condition's. Every value then counts alike, and
spread is measured within the conditions, since what lies between them was set and not drawn.
"""

import math
from collections.abc import Sequence

import numpy as np

from tierfit.arrays import Bools, Floats
from tierfit.result import Z_95
from tierfit.schemas.studies import Figure, Rate

# Ratios to a smaller true value could overflow.
_NEGLIGIBLE = 1e-50


def mean(*samples: Floats | Bools) -> Figure | None:
    """Return the mean of all the values, or None if there are none."""
    count = sum(sample.size for sample in samples)
    if not count:
        return None
    value = math.fsum(sample.sum() for sample in samples) / count
    squares = [squared_deviations(sample) for sample in samples if sample.size > 1]
    error = math.sqrt(np.concatenate(squares).mean() / count) if squares else None
    return Figure(value=value, mc_se=error)


def squared_deviations(sample: Floats | Bools) -> Floats:
    """Return each value's squared distance from the mean, scaled to average the sample variance."""
    return (sample - sample.mean()) ** 2 * (sample.size / (sample.size - 1))


def root(square: Figure | None) -> Figure | None:
    """Return a figure's square root, with its error by the delta method."""
    if square is None:
        return None
    value = math.sqrt(square.value)
    return Figure(value=value, mc_se=square.mc_se and square.mc_se / (2 * value))


def relative(bias: Figure | None, true: float | None) -> Figure | None:
    """Return a bias as a share of the true value, unless that is unknown or zero."""
    if bias is None or true is None or abs(true) <= _NEGLIGIBLE:
        return None
    return Figure(value=bias.value / true, mc_se=bias.mc_se and bias.mc_se / abs(true))


def se_bias(estimates: Sequence[Floats], errors: Sequence[Floats]) -> Figure | None:
    """Return √(mean squared standard error / variance of the estimates) − 1.

    Both arguments hold a sample for each condition. A fit without a standard error has NaN.
    """
    # A lone fit says nothing of its condition's variance, so its error is left out as well.
    usable = [k for k, sample in enumerate(estimates) if sample.size > 1]
    if not usable:
        return None
    squares = np.concatenate([squared_deviations(estimates[k]) for k in usable])
    claimed = np.concatenate([errors[k] ** 2 for k in usable])
    known = ~np.isnan(claimed)
    if not (squares.any() and claimed[known].any()):
        return None
    variance = squares.mean()
    mean_claimed = claimed[known].mean()
    ratio = math.sqrt(mean_claimed / variance)

    # The delta method, with each fit's influence on both means, which are not independent.
    on_claimed = np.where(known, claimed / mean_claimed - 1, 0.0) / known.mean()
    influences = on_claimed - (squares / variance - 1)
    ends = np.cumsum([estimates[k].size for k in usable])
    spread = math.sqrt(sum(map(_variance_of_sum, np.split(influences, ends[:-1]))))
    error = ratio * spread / (2 * squares.size) if squares.size > 2 else None
    return Figure(value=ratio - 1, mc_se=error)


def _variance_of_sum(influences: Floats) -> float:
    """Estimate the variance of the sum of one condition's influences on a ratio of variances."""
    count = influences.size
    if count == 2:
        # Two deviations from their own mean are equal, so only the other conditions can tell.
        return float(influences.sum() ** 2)
    # Deviations from one mean are correlated. The last factor undoes that, for normal estimates.
    return float(count * influences.var(ddof=1) * (count - 1) / (count - 2))


def rate(flags: Bools) -> Rate | None:
    """Return the share of true flags, with Wilson's 95% interval."""
    n = flags.size
    if not n:
        return None
    share = flags.sum() / n
    extra = Z_95**2 / n
    variance = share * (1 - share) / n
    centre = share + extra / 2
    margin = Z_95 * math.sqrt(variance + extra / (4 * n))
    return Rate(
        value=share,
        mc_se=math.sqrt(variance),
        n=n,
        lower=max(0.0, (centre - margin) / (1 + extra)),
        upper=min(1.0, (centre + margin) / (1 + extra)),
    )
