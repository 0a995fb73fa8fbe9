"""Polynomials and natural splines, as R's `poly` and `ns` make them.

A basis is found from the fitted values once. It then gives column k, from 1, at any values.
"""

from collections.abc import Callable
from math import factorial

import numpy as np

from tierfit.arrays import Floats
from tierfit.errors import InputError

Basis = Callable[[Floats, int], Floats]

_CUBIC = 3


def find_basis(function: str, values: Floats, size: int, spelling: str) -> Basis:
    """Return the basis of `size` columns that `poly` or `ns` finds for these values."""
    n_distinct = np.unique(values).size
    if n_distinct <= size:
        raise InputError(
            f"{spelling} needs at least {size + 1} different values, but has {n_distinct}."
        )
    return _Polynomials(values, size) if function == "poly" else _Splines(values, size, spelling)


class _Polynomials:
    """Orthonormal over the fitted values: b[k+1] p[k+1] = (x − a[k]) p[k] − b[k] p[k−1]."""

    def __init__(self, values: Floats, degree: int) -> None:
        self._centre = values.mean()
        self._range = np.ptp(values)
        self._constant = values.size**-0.5
        self._steps: list[tuple[float, float, float]] = []
        x = (values - self._centre) / self._range
        before, now = np.zeros_like(x), np.full_like(x, self._constant)
        norm = 0.0
        for _ in range(degree):
            shift = float(np.vdot(x * now, now))
            after = (x - shift) * now - norm * before
            next_norm = float(np.linalg.norm(after))
            self._steps.append((shift, norm, next_norm))
            norm = next_norm
            before, now = now, after / norm

    def __call__(self, values: Floats, column: int) -> Floats:
        x = (values - self._centre) / self._range
        before, now = np.zeros_like(x), np.full_like(x, self._constant)
        for shift, norm, next_norm in self._steps[:column]:
            before, now = now, ((x - shift) * now - norm * before) / next_norm
        return now


class _Splines:
    """Cubic between knots at evenly spaced quantiles, and straight beyond the fitted range."""

    def __init__(self, values: Floats, df: int, spelling: str) -> None:
        from scipy.interpolate import BSpline  # Slow to import, and few models need it.

        knots = np.quantile(values, np.linspace(0, 1, df + 1))
        if not np.diff(knots).all():
            raise InputError(
                f"{spelling} would have two knots at {knots[np.diff(knots).argmin()]:g}, "
                "because so many rows have that value. Choose fewer degrees of freedom."
            )
        # In units of the range, so that no cube overflows.
        self._knots, self._range = knots, np.ptp(knots)
        knots = (knots - knots[0]) / self._range
        padded = np.pad(knots, _CUBIC, mode="edge")
        # Without the first B-spline, which stands for the intercept.
        b_splines = np.eye(df + _CUBIC)[:, 1:]
        curvature = BSpline(padded, b_splines, _CUBIC)(knots[[0, -1]], nu=2)
        straight_at_ends = np.linalg.qr(curvature.T, mode="complete").Q[:, 2:]
        curves = BSpline(padded, b_splines @ straight_at_ends, _CUBIC)
        # A polynomial from each knot on, and one before the first: quicker than the B-splines.
        self._origins = np.pad(self._knots, (1, 0), mode="edge")
        origins = np.pad(knots, (1, 0), mode="edge")
        self._powers = np.array([curves(origins, nu=k).T / factorial(k) for k in range(_CUBIC + 1)])
        self._powers[2:, :, [0, -1]] = 0.0

    def __call__(self, values: Floats, column: int) -> Floats:
        passed = np.zeros(values.shape, np.min_scalar_type(self._knots.size))
        for knot in self._knots:
            passed += values >= knot
        piece = passed.astype(np.intp)
        *lower, highest = self._powers[:, column - 1]
        distance = (values - self._origins[piece]) / self._range
        total = highest[piece]  # Horner's rule
        for coefficients in reversed(lower):
            total *= distance
            total += coefficients[piece]
        return total
