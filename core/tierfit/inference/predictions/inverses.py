"""Monotone functions v = g(u) with their inverses: the steps that transform an outcome.

`inverse(v)` gives u and du/dv. Where g never reaches v, u is the nearest end of its domain, which
may be infinite, and the derivative is zero or not finite.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from tierfit.arrays import Floats

_GRID_POINTS = 1025
_STRIDES = 120
_BISECTIONS = 60
# The step of a central difference, as a share of the transformed values' range.
_STEP = 1e-6
# A domain that reaches this many times the data's range beyond the data has no end.
_ENDLESS = 1e9


class Step(Protocol):
    """A monotone function and its inverse."""

    def forward(self, u: Floats, /) -> Floats:
        """Return v = g(u)."""

    def inverse(self, v: Floats, /) -> tuple[Floats, Floats]:
        """Return u and du/dv, each with the shape of v."""


@dataclass(frozen=True)
class Linear:
    """v = slope · u + shift."""

    slope: float
    shift: float = 0.0

    def forward(self, u: Floats) -> Floats:
        return self.slope * u + self.shift

    def inverse(self, v: Floats) -> tuple[Floats, Floats]:
        return (v - self.shift) / self.slope, np.full_like(v, 1.0 / self.slope)


@dataclass(frozen=True)
class Logarithm:
    """v = log u."""

    def forward(self, u: Floats) -> Floats:
        return np.log(u)

    def inverse(self, v: Floats) -> tuple[Floats, Floats]:
        u = np.exp(v)
        return u, u


@dataclass(frozen=True)
class Power:
    """v = u ^ exponent, for u ≥ 0."""

    exponent: float

    def forward(self, u: Floats) -> Floats:
        return u**self.exponent

    def inverse(self, v: Floats) -> tuple[Floats, Floats]:
        v = np.maximum(v, 0.0)
        u = v ** (1.0 / self.exponent)
        return u, np.where(v == 0.0, 0.0, u / (self.exponent * v))


@dataclass(frozen=True, eq=False)
class Searched:
    """Any other function, such as log(p) − log(1 − p), inverted by bisection.

    points  in the order in which the function rises, from one end of its domain to the other
    ends    the first and last of them, or infinity where the domain has no end
    """

    function: Callable[[Floats], Floats]
    points: Floats
    ends: Floats
    step: float

    @classmethod
    def over(cls, function: Callable[[Floats], Floats], observed: Floats) -> "Searched | None":
        """Return None unless the function is strictly monotone over the observed range."""
        grid = np.linspace(observed.min(), observed.max(), _GRID_POINTS)
        values = function(grid)
        if values[0] > values[-1]:
            grid = grid[::-1]
            values = values[::-1]
        if not (np.diff(values) > 0.0).all():
            return None
        span = grid[-1] - grid[0]
        below = _walk(lambda u: -function(u), grid[0], -span)
        points = np.concatenate([below[::-1], grid, _walk(function, grid[-1], span)])
        reach = points[[0, -1]] - grid[[0, -1]]
        is_endless = np.abs(reach) > _ENDLESS * abs(span)
        ends = np.where(is_endless, np.copysign(np.inf, reach), points[[0, -1]])
        return cls(function, points, ends, _STEP * (values[-1] - values[0]))

    def forward(self, u: Floats) -> Floats:
        return self.function(u)

    def inverse(self, v: Floats) -> tuple[Floats, Floats]:
        rise = self._root(v + self.step) - self._root(v - self.step)
        return self._root(v), rise / (2.0 * self.step)

    def _root(self, v: Floats) -> Floats:
        known = self.function(self.points)
        place = known.searchsorted(v).clip(1, known.size - 1)
        low = self.points[place - 1]
        high = self.points[place]
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2.0
            is_below = self.function(middle) < v
            low = np.where(is_below, middle, low)
            high = np.where(is_below, high, middle)
        return np.select([v < known[0], v > known[-1], np.isnan(v)], [*self.ends, np.nan], high)


def _walk(function: Callable[[Floats], Floats], start: float, stride: float) -> Floats:
    """Return points beyond `start`, for as far as the function stays defined and keeps rising."""
    points = [start]
    height = function(np.array([start]))[0]
    for _ in range(_STRIDES):
        # The second point shows whether the function still rises there, or has turned.
        there, further = function(points[-1] + stride * np.array([1.0, 1.001]))
        if height < there < further:
            points.append(points[-1] + stride)
            height = there
            stride *= 2.0
        else:
            stride /= 4.0
    return np.array(points[1:])
