"""What several analyses share under sampling weights."""

import math

import numpy as np

from tierfit.arrays import Floats
from tierfit.model.design import Design
from tierfit.result import Note

_AS_COPIES = Note(
    code="weighted_effects",
    message="In how sure a group's effect is, a unit within it counts as often as its weight "
    "says, after any scaling. That overstates it where those weights are large or very unequal.",
)


def standard_deviation(values: Floats, weights: Floats | None) -> float:
    """Return the SD as `scale(x)` takes it, from the weighted mean square times n / (n - 1)."""
    squares = np.average((values - np.average(values, weights=weights)) ** 2, weights=weights)
    return math.sqrt(squares * values.size / (values.size - 1))


def hotelling(design: Design, restrictions: int, df: float) -> tuple[float, float]:
    """Return the factor on a Wald F and its denominator df, which are `df` without a sandwich.

    A sandwich is a covariance of J groups' scores, so its Wald statistic is Hotelling's T².
    """
    if not (design.weights and design.groupings) or math.isinf(df):
        return 1.0, df
    count = design.groupings[0].n_groups
    left = count - restrictions
    if left < 1 or not df >= 1.0:
        return math.nan, math.nan
    return left / (count - 1), min(df, float(left))


def effect_notes(design: Design) -> list[Note]:
    """Return the note, if one applies, for figures that rest on weighted conditional variances."""
    if not (design.weights and design.groupings):
        return []
    top = design.groupings[0]
    alike = np.allclose(design.weights.rows, top.spread(design.weights.groups[top.name]), 1e-9, 0.0)
    return [] if alike else [_AS_COPIES]
