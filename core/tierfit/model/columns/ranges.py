"""How far a column of numbers reaches, and whether it is safe to compute with."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tierfit.arrays import Bools, Floats

# The squares of numbers below this have a finite sum, in any table that fits in memory.
_SAFE_TO_SQUARE = 1e140
# For longer vectors BLAS wakes its threads, which takes milliseconds on a busy machine.
_LONGEST = 8192
# Those go in pieces, and NumPy releases the GIL only for more than 500 of them.
_PIECE = 192


class Range(NamedTuple):
    """The least and the greatest of some numbers. Both are NaN if one is, or if there are none."""

    low: float
    high: float

    @property
    def magnitude(self) -> float:
        """The largest absolute value."""
        return max(-self.low, self.high)

    @property
    def is_safe_to_square(self) -> bool:
        """Whether the numbers are sure to pass `is_bounded`."""
        return self.magnitude < _SAFE_TO_SQUARE


def range_of(numbers: NDArray, missing: Bools | None = None) -> Range:
    """Return the range of the numbers that are not flagged as missing."""
    if missing is not None:
        numbers = numbers[~missing]
    if not numbers.size:
        return Range(math.nan, math.nan)
    # On short columns these take half the time of `min` and `max`.
    return Range(numbers.item(numbers.argmin()), numbers.item(numbers.argmax()))


def is_bounded(values: Floats) -> bool:
    """Return whether the sum of squares is finite: one pass that finds NaN and infinity too."""
    if values.size <= _LONGEST:
        return math.isfinite(np.vdot(values, values))
    rest, whole = np.split(values.ravel(), [values.size % _PIECE])
    pieces = whole.reshape(-1, _PIECE)
    with np.errstate(over="ignore", invalid="ignore"):
        return math.isfinite(np.vecdot(pieces, pieces).sum() + np.vdot(rest, rest))
