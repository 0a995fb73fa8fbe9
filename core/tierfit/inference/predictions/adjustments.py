"""Contrasts of marginal means, adjusted for their number."""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from tierfit.arrays import Floats
from tierfit.errors import InputError
from tierfit.inference.largest_t import LargestT, multivariate_t, studentised_range
from tierfit.inference.linear_tests import adjust
from tierfit.inference.predictions.figures import as_column
from tierfit.schemas.predictions import Contrast, MeansAdjustment

MAX_CORRELATED = 100

# Returns the covariance matrix of the contrasts at some positions; for ratios, of the logarithms.
CovarianceOf = Callable[[list[int]], Floats]


def adjusted(
    contrasts: Sequence[Contrast],
    adjustment: MeansAdjustment,
    confidence: float,
    *,
    as_ratios: bool = False,
    covariance_of: CovarianceOf | None = None,
) -> list[Contrast]:
    """Return the contrasts with `p_adjusted` and, if the adjustment has them, simultaneous limits.

    A contrast without a test is not counted. Only the multivariate t needs `covariance_of`.
    """
    changes: dict[int, dict[str, Any]] = {}
    if adjustment in ("holm", "benjamini_hochberg", "none"):
        for family in _families(contrasts, lambda contrast: contrast.factor):
            p_values = adjust([contrasts[k].p_value for k in family], adjustment)
            changes |= {
                k: {"p_adjusted": p} for k, p in zip(family, p_values.tolist(), strict=True)
            }
    else:
        for family in _families(contrasts, _setting):
            members = [contrasts[k] for k in family]
            if len(family) == 1:
                changes[family[0]] = {"p_adjusted": members[0].p_value}
                continue
            if adjustment == "tukey":
                largest = studentised_range(_n_means(len(family)))
            else:
                assert covariance_of
                _check_size(members)
                covariance = covariance_of(family)
                errors = np.sqrt(covariance.diagonal())
                largest = multivariate_t(covariance / errors / errors[:, None])
            fields = _simultaneous(members, largest, confidence, as_ratios)
            changes |= dict(zip(family, fields, strict=True))
    return [contrast.model_copy(update=changes.get(k)) for k, contrast in enumerate(contrasts)]


def _setting(contrast: Contrast) -> Hashable:
    return contrast.factor, tuple(contrast.at.values()), contrast.category


def _families(
    contrasts: Sequence[Contrast], key: Callable[[Contrast], Hashable]
) -> list[list[int]]:
    """Return the positions of the tested contrasts that share each key."""
    families: dict[Hashable, list[int]] = {}
    for position, contrast in enumerate(contrasts):
        if contrast.p_value is not None:
            families.setdefault(key(contrast), []).append(position)
    return list(families.values())


def _n_means(n_contrasts: int) -> int:
    """Return the fewest means that have so many pairs."""
    return math.ceil((1.0 + math.sqrt(1 + 8 * n_contrasts)) / 2)


def _check_size(family: Sequence[Contrast]) -> None:
    if len(family) > MAX_CORRELATED:
        raise InputError(
            f"'{family[0].factor}' has a family of {len(family):,} contrasts; this adjustment "
            f"takes at most {MAX_CORRELATED}. Set `adjustment` to 'holm' or 'tukey'."
        )


def _simultaneous(
    family: Sequence[Contrast], largest: LargestT, confidence: float, as_ratios: bool
) -> list[dict[str, Any]]:
    """Return each contrast's adjusted p-value and limits, on its own df."""
    estimates, errors, statistics = (
        np.array([getattr(contrast, key) for contrast in family], np.float64)
        for key in ("estimate", "se", "statistic")
    )
    df = np.array([contrast.df or math.inf for contrast in family])
    margins = largest.critical_values(df, confidence) * errors
    if as_ratios:
        factors = np.exp(margins / estimates)
        lower, upper = estimates / factors, estimates * factors
    else:
        lower, upper = estimates - margins, estimates + margins
    columns = map(as_column, (largest.p_values(statistics, df), lower, upper))
    keys = ("p_adjusted", "lower", "upper")
    return [dict(zip(keys, row, strict=True)) for row in zip(*columns, strict=True)]
