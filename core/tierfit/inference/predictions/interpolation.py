"""A costly smooth function at many rows, from its values at a few Chebyshev points."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander

from tierfit.arrays import Floats

_SIZES = (24, 40, 80)
# The most that the series' last terms may be, as a share of a figure's smallest value.
_TOLERANCE = 1e-9
_ROWS_AT_ONCE = 1024


def interpolated(function: Callable[[Floats], Floats], rows: Floats, n_exact: int) -> Floats | None:
    """Return `function(rows)` by interpolation, or None if that would save little or lose digits.

    `function` maps shape (n, k) to (n, m). The first `n_exact` of its m columns must keep their
    relative precision. The others are their derivatives, which are as smooth but cross zero.
    """
    low = rows.min(axis=0)
    high = rows.max(axis=0)
    varying = np.flatnonzero(high > low)
    if not (varying.size and np.isfinite([low, high]).all()):
        return None
    middle = (high + low)[varying] / 2
    half = (high - low)[varying] / 2
    for size in _SIZES:
        if 3 * size**varying.size > len(rows):
            break
        nodes = chebpts1(size)
        shape = (size,) * varying.size
        points = np.tile(low, (size**varying.size, 1))
        points[:, varying] = middle + half * nodes[np.indices(shape).reshape(varying.size, -1).T]
        values = function(points)
        series = values.reshape(*shape, -1)
        to_series = np.linalg.inv(chebvander(nodes, size - 1))
        for axis in range(varying.size):
            series = np.moveaxis(np.tensordot(to_series, series, (1, axis)), 0, axis)
        last = np.indices(shape).max(axis=0) >= size - 2
        error = abs(series[last][:, :n_exact]).sum(axis=0)
        if (error <= _TOLERANCE * abs(values[:, :n_exact]).min(axis=0)).all():
            places = (rows[:, varying] - middle) / half
            runs = np.array_split(places, 1 + len(places) // _ROWS_AT_ONCE)
            return np.concatenate([_sum_series(series, run) for run in runs])
    return None


def _sum_series(series: Floats, places: Floats) -> Floats:
    size = len(series)
    first, *others = chebvander(places.T, size - 1)
    total = first @ series.reshape(size, -1)
    for terms in others:
        total = (terms[:, None] @ total.reshape(len(places), size, -1))[:, 0]
    return total
