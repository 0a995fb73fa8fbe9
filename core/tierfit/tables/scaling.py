"""Measurements such as 12.34 as 1234 with a scale, which take half the room and sorting time."""

import numpy as np
import pyarrow as pa

from tierfit.arrays import blocks

_MAX_DECIMALS = 7
_HEAD = 1000


def scaled(values: np.ndarray) -> tuple[np.ndarray, int | None]:
    """Whole numbers in single precision where they give back every bit, or else the values."""
    for scale in (10**k for k in range(_MAX_DECIMALS + 1) if values.dtype == np.float64):
        suits_head = _times(values[:_HEAD], scale) is not None
        if suits_head and (whole := _times(values, scale)) is not None:
            return whole, scale
    return values, None


def unscaled(whole: np.ndarray, scale: int) -> np.ndarray:
    return np.divide(whole, scale, dtype=np.float64)


def _times(values: np.ndarray, scale: int) -> np.ndarray | None:
    # Arrow's pool still holds the memory that parsing used, and fresh memory is slow to touch.
    whole = np.frombuffer(pa.allocate_buffer(4 * len(values)), np.float32)
    for block in blocks(len(values)):
        exact, rounded = values[block], whole[block]
        with np.errstate(over="ignore"):
            np.rint(np.multiply(exact, scale, out=rounded), out=rounded)
        if not ((unscaled(rounded, scale) == exact) | np.isnan(exact)).all():
            return None
    return whole
