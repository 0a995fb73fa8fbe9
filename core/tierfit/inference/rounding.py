"""Telling a figure from the rounding noise that is left where it should be zero.

A figure is judged against the size of what it was computed from, never against 1, so a value that
is small only because of its units stays as it is.
"""

import math

import numpy as np

from tierfit.arrays import Floats

# What rounding can leave of a zero, as a share of that size. It is well above the precision of
# one operation, because centring a column that lies far from zero costs several digits.
_DOUBLE_PRECISION = 1e-10
_SINGLE_PRECISION = 1e-7


def without_noise(values: Floats | float, size: Floats | float) -> Floats:
    """Return the values, with zero for those that are mere rounding beside `size`.

    For an estimate, `size` is its standard error. A size that is not finite changes nothing.
    """
    are_noise = (np.abs(values) <= _DOUBLE_PRECISION * size) & np.isfinite(size)
    return np.where(are_noise, 0.0, values)


def is_noise(value: float, size: float) -> bool:
    """Return whether `without_noise` would make a single value zero."""
    return abs(value) <= _DOUBLE_PRECISION * size < math.inf


def column_mean(values: Floats, weights: Floats | None = None) -> float:
    """Return the mean of a column, which is exactly zero if the column was centred."""
    mean = float(np.average(values, weights=weights))
    size = float(np.abs(values).mean())
    if abs(mean) > _SINGLE_PRECISION * size:
        return mean
    # Stata and other programs store a computed column in single precision.
    with np.errstate(over="ignore"):
        is_single = np.array_equal(values, values.astype(np.float32))
    return 0.0 if is_single else float(without_noise(mean, size))


def evenly_spaced(values: Floats, count: int) -> Floats:
    """Return points from the least of the values to the greatest, with an exact zero if any."""
    low = values.min()
    high = values.max()
    return without_noise(np.linspace(low, high, count), high - low)
