"""Where the profile likelihood of a smooth function ψ of the parameters falls to a given height.

The maximum of l(x) - (ψ(x) - t)² / 2s² lies exactly on ψ's profile, whatever t and s are, and the
penalty's derivative there is the profile's (Neale and Miller 1997). So no parameter has to be held
fixed: t is moved until the height is right.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tierfit.arrays import Floats
from tierfit.estimation.optimiser import Objective, Point, climb

# ψ and its gradient.
Function = Callable[[Floats], tuple[float, Floats]]

# s in standard errors of ψ: at first, and at its tightest, next to a bound.
_LOOSE = 0.1
_TIGHT = 1e-3
_DECREMENT = 1e-8
# Near enough to the wanted root of the deviance to take the last Newton step on trust.
_NEAR = 2e-3
_ROUNDS = 60
_FURTHEST = 1e6


class HigherMaximumError(Exception):
    """The profile has met a higher likelihood than the fit's."""


class Maximum(NamedTuple):
    """A likelihood's maximum.

    least  for each parameter that is stationary at zero, how far from zero a search must start
    """

    objective: Objective
    point: Point
    covariance: Floats
    least: Floats

    def lifted(self, x: Floats) -> Floats:
        """Return x with each entry moved at least `least` away from zero."""
        return np.copysign(np.maximum(np.abs(x), self.least), x)


@dataclass
class _Penalised(Objective):
    likelihood: Objective
    function: Function
    target: float
    width: float

    def evaluate(self, x: Floats) -> Point:
        """Return the penalised likelihood at x. Its `derived` holds the log-likelihood and ψ."""
        point = self.likelihood.evaluate(x)
        value, gradient = self.function(x)
        gap = (value - self.target) / self.width
        return Point(
            x,
            point.value - gap * gap / 2,
            point.gradient - gradient * (gap / self.width),
            np.array([point.value, value]),
        )

    def difference_steps(self, x: Floats) -> Floats:
        return self.likelihood.difference_steps(x)


def find_limit(maximum: Maximum, function: Function, bound: float, critical: float) -> float | None:
    """Return the ψ, on the side of `bound`, at which the deviance has risen by `critical`².

    It is the bound itself if the deviance rises less on the way there, and None if none is found.
    """
    x = maximum.point.x
    estimate = function(x)[0]
    side = math.copysign(1.0, bound - estimate)
    room = abs(bound - estimate)
    gradient = function(maximum.lifted(x))[1]
    error = math.sqrt(gradient @ maximum.covariance @ gradient)
    if not error > 0.0:
        return None
    if room < _TIGHT * error:
        return bound
    error = min(error, room) if room > _LOOSE * error else error
    penalised = _Penalised(maximum.objective, function, estimate, _LOOSE * error)
    covariance = initial = _narrowed(maximum.covariance, gradient, penalised.width)
    # The target t lies at `distance` from the estimate. `inside` and `outside` bracket the limit.
    inside = 0.0
    outside = math.inf
    distance = min(critical * error, room)
    loose = True
    for _ in range(_ROUNDS):
        penalised.target = estimate + side * distance
        # Under a tight penalty a lifted start would be thrown far off.
        point = penalised.evaluate(maximum.lifted(x) if loose else x)
        point, updated_covariance = climb(penalised, point, covariance, _DECREMENT)
        log_likelihood, value = point.derived.tolist()
        if not math.isfinite(point.value):
            outside = distance
            distance = (inside + distance) / 2
            continue
        if log_likelihood > maximum.point.value + 0.01:
            raise HigherMaximumError
        root_deviance = math.sqrt(max(2.0 * (maximum.point.value - log_likelihood), 0.0))
        # An overshoot may end in another valley, such as that of a zero variance.
        if root_deviance < critical + 10.0 * _NEAR:
            x = point.x
            covariance = updated_covariance
        # The rate at which the profile falls in ψ, which gives a Newton step in the root deviance.
        fall = side * (penalised.target - value) / penalised.width**2
        step = math.nan
        if fall > 0.0 and root_deviance > 0.0:
            step = (critical - root_deviance) * root_deviance / fall
        if abs(root_deviance - critical) < _NEAR:
            other = _other_ridge(maximum, penalised, point, initial) if loose else None
            if other:
                x = other.x
                covariance = initial
                outside = math.inf
                continue
            step = step if abs(step) < _LOOSE * max(distance, error) else 0.0
            return estimate + side * min(side * (value - estimate) + step, room)
        if root_deviance > critical:
            outside = distance
        elif distance < room:
            inside = distance
        elif root_deviance**2 + 8.0 * fall * abs(bound - value) < critical**2 or (
            penalised.width < 2.0 * _TIGHT * error
        ):
            return bound
        else:
            # ψ lags behind t, and the limit may lie in the gap.
            penalised.width *= _LOOSE
            covariance = _narrowed(covariance, function(x)[1], penalised.width)
            inside = 0.0
            loose = False
            continue
        if root_deviance < critical and outside - inside < _LOOSE * penalised.width:
            outside = math.inf  # the search from further off had missed the ridge
        proposal = distance + step * distance / max(side * (value - estimate), distance / 2)
        if not inside < proposal < outside:
            proposal = (inside + outside) / 2
        distance = min(proposal, 3.0 * distance, room)
        if distance > _FURTHEST * error:
            break
    return None


def _other_ridge(
    maximum: Maximum, penalised: _Penalised, point: Point, covariance: Floats
) -> Point | None:
    """Return a higher maximum than `point`, if one is found.

    A variance that is poorly known can have a second one.
    """
    errors = np.sqrt(maximum.covariance.diagonal())
    weak = (maximum.least > 0.0) & (np.abs(point.x) < 2.0 * errors)
    if not weak.any():
        return None
    start = point.x + weak * np.copysign(np.minimum(4.0 * errors, 1.0), point.x)
    other = climb(penalised, penalised.evaluate(start), covariance, 1e-4)[0]
    return other if other.value > point.value + 1e-3 else None


def _narrowed(covariance: Floats, gradient: Floats, width: float) -> Floats:
    """Return the covariance with the penalty's curvature added, by Sherman and Morrison."""
    image = covariance @ gradient
    return covariance - np.outer(image, image) / (width**2 + gradient @ image)
