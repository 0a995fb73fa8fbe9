"""Maximising a log-likelihood with an exact gradient, and judging the result.

Quasi-Newton steps get near the top. The Hessian there, by differences of the gradient, gives
the standard errors, the last step and the verdict. Distances are Newton decrements g′H⁻¹g: the
squared length, in standard errors, of the step that remains.
"""

import math
from typing import NamedTuple, Protocol

import numpy as np

from tierfit.algebra.dense import orthonormalise
from tierfit.arrays import Floats
from tierfit.compiled import kernel
from tierfit.runtime import checkpoint

# Near enough to take the Hessian, and to take its last step on trust.
NEAR = 1e-6
_TRUSTED = 1e-5
_SHORT_STEP = 5e-4
# A fit has converged when less than 0.01 standard errors remain.
_CONVERGED = 1e-4
_FLAT = 1e-12
_ROUNDS = 12


class Point(NamedTuple):
    """The log-likelihood at x, and `derived`: other figures there whose slopes are wanted."""

    x: Floats
    value: float
    gradient: Floats
    derived: Floats


class Objective(Protocol):
    def evaluate(self, x: Floats) -> Point:
        """The value is -inf where the likelihood cannot be computed."""

    def difference_steps(self, x: Floats) -> Floats:
        """For each parameter, a step that is small yet well above the gradient's noise."""


class Optimum(NamedTuple):
    """`information` is minus the Hessian, and `covariance` its inverse where it is curved."""

    point: Point
    information: Floats
    covariance: Floats
    derived_slopes: Floats
    converged: bool


def maximise(objective: Objective, point: Point, covariance: Floats) -> Optimum:
    """Climb from `point`, given a guess at the inverse of the information there."""
    tolerance = NEAR
    for _ in range(_ROUNDS):
        point, _ = climb(objective, point, covariance, tolerance)
        optimum, upward = examine(objective, point)
        covariance = optimum.covariance
        if upward is not None and (better := _leave_saddle(objective, point, upward)):
            point = better
            continue
        step = covariance @ point.gradient
        decrement = float(step @ point.gradient)
        short = (np.abs(step) <= _SHORT_STEP * np.maximum(np.abs(point.x), 1.0)).all()
        if decrement < _TRUSTED and short:
            last = Point(
                point.x + step,
                point.value + decrement / 2,
                np.zeros(step.size),
                point.derived + step @ optimum.derived_slopes,
            )
            return optimum._replace(point=last, converged=True)
        if tolerance < _FLAT and decrement < _CONVERGED:
            return optimum._replace(converged=True)
        tolerance = max(min(tolerance, decrement) * 1e-4, _FLAT / 10)
    return optimum


def climb(
    objective: Objective, point: Point, covariance: Floats, tolerance: float
) -> tuple[Point, Floats]:
    """BFGS until the decrement, by its own estimate of the covariance, is below `tolerance`."""
    covariance = covariance.copy()
    step = covariance @ point.gradient
    decrement = float(step @ point.gradient)
    for _ in range(100 + 10 * step.size):
        if not decrement > tolerance or not (better := _search(objective, point, step, decrement)):
            break
        step, decrement = _update(covariance, point.x, point.gradient, better.x, better.gradient)
        point = better
    return point, covariance


def examine(objective: Objective, point: Point) -> tuple[Optimum, Floats | None]:
    """The curvature at a point; and a direction in which it is not downward, if there is one."""
    size = point.x.size
    steps = objective.difference_steps(point.x)
    gradients, derived = np.empty((size, size)), np.empty((size, point.derived.size))
    for k, x in enumerate(point.x + np.diag(steps)):
        checkpoint()
        _, _, gradients[k], derived[k] = objective.evaluate(x)
    slopes = (point.gradient - gradients) / (2.0 * steps[:, None])
    information = slopes + slopes.T
    covariance, upward = invert(information)
    derived_slopes = (derived - point.derived) / steps[:, None]
    return Optimum(point, information, covariance, derived_slopes, False), upward


def judge(objective: Objective, point: Point) -> Optimum:
    """The curvature and the verdict at a point that was found in another way."""
    optimum, upward = examine(objective, point)
    saddle = upward is not None and _leave_saddle(objective, point, upward)
    near = point.gradient @ optimum.covariance @ point.gradient < _CONVERGED
    return optimum._replace(converged=bool(near and not saddle))


def invert(information: Floats) -> tuple[Floats, Floats | None]:
    """A positive definite inverse, and the least curved direction if it had to be made so."""
    root, lengths = orthonormalise(information, 1e-7)
    if lengths.all():
        return root @ root.T, None
    if not np.isfinite(information).all():
        return np.zeros_like(information), None
    scales = np.abs(information.diagonal())
    scales = np.maximum(scales, 1e-8 * scales.max() + 1e-100) ** -0.5
    values, vectors = np.linalg.eigh(information * scales * scales[:, None])
    vectors *= scales[:, None]
    return (vectors / np.maximum(np.abs(values), 1e-5)) @ vectors.T, vectors[:, 0]


def _noise(value: float) -> float:
    return 1e-14 * abs(value) + 1e-13


def _search(objective: Objective, point: Point, step: Floats, slope: float) -> Point | None:
    """A higher point along `step`, on which the log-likelihood starts with this slope."""
    longest = _longest(point.x, step)
    length = min(1.0, longest)
    for attempt in range(30):
        checkpoint()
        trial = objective.evaluate(point.x + (step if length == 1.0 else length * step))
        expected, gain = length * slope, trial.value - point.value
        if expected < 1e3 * _noise(point.value) and abs(gain) < 1e5 * _noise(point.value):
            # Values cannot show so small a gain, but the slopes at both ends still can.
            gain = (expected + length * float(trial.gradient @ step)) / 2
        if gain > 1e-4 * expected:
            break
        if expected < _FLAT / 100 or (attempt > 3 and expected < 1e3 * _noise(point.value)):
            return None
        # The top of the parabola through what is known, within safe bounds.
        length *= min(max(0.5 * expected / (expected - gain), 0.1), 0.5) if gain > -np.inf else 0.1
    else:
        return None
    # Where the path has not begun to level off, curvature says nothing yet: go further.
    while attempt == 0 and gain > 0.95 * length * slope and length < longest:
        length = min(4.0 * length, longest)
        further = objective.evaluate(point.x + length * step)
        if not further.value > trial.value:
            break
        trial, gain = further, further.value - point.value
    return trial


def _leave_saddle(objective: Objective, point: Point, direction: Floats) -> Point | None:
    """A clearly higher point along a direction without downward curvature."""
    direction = direction / math.copysign(np.abs(direction).max(), direction @ point.gradient)
    for length in 0.25 ** np.arange(1, 7):
        trial = objective.evaluate(point.x + length * direction)
        if trial.value - point.value > 100 * _noise(point.value):
            return trial
    return None


@kernel
def _longest(x: Floats, step: Floats) -> float:
    """The multiple of `step` that moves some parameter by 1, or by the size of the largest."""
    reach, largest = 1.0, 1e-300
    for k in range(x.size):
        reach, largest = max(reach, abs(x[k])), max(largest, abs(step[k]))
    return reach / largest


@kernel
def _update(
    covariance: Floats, x: Floats, gradient: Floats, new_x: Floats, new_gradient: Floats
) -> tuple[Floats, float]:
    """The BFGS update of `covariance`, in place. Returns the next step and its decrement."""
    size = x.size
    work = np.zeros((2, size))
    image, step = work[0], work[1]
    curvature = spread = decrement = 0.0
    for r in range(size):
        for c in range(size):
            image[r] += covariance[r, c] * (gradient[c] - new_gradient[c])
        curvature += (new_x[r] - x[r]) * (gradient[r] - new_gradient[r])
        spread += image[r] * (gradient[r] - new_gradient[r])
    for r in range(size):
        for c in range(size):
            if curvature > 1e-10 * spread:
                a, b = (new_x[r] - x[r]) / curvature, (new_x[c] - x[c]) / curvature
                covariance[r, c] += (curvature + spread) * a * b - a * image[c] - b * image[r]
            step[r] += covariance[r, c] * new_gradient[c]
        decrement += step[r] * new_gradient[r]
    return step, decrement
