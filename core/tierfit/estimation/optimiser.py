"""Maximising a log-likelihood with an exact gradient, and judging the result.

Quasi-Newton steps get near the top. The Hessian there, by differences of the gradient, gives
the standard errors, the last step and the verdict. Distances are Newton decrements g′H⁻¹g: the
squared length, in standard errors, of the step that remains.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np

from tierfit.algebra.dense import orthonormalise
from tierfit.algebra.stacks import add_multiple
from tierfit.arrays import Floats
from tierfit.compiled import call_at, kernel, method, python_or_compiled
from tierfit.runtime import checkpoint

# Near enough to take the Hessian, and to take its last step on trust.
NEAR = 1e-6
_TRUSTED = 1e-5
_SHORT_STEP = 5e-4
# A parameter's variance at which a step of NEAR is as long as those of the Hessian's differences.
_PRECISE, _MOST_SLACK = 1e-3, 100.0
# A fit has converged when less than 0.01 standard errors remain.
_CONVERGED = 1e-4
_FLAT = 1e-15
_ROUNDS = 12
# A Hessian from values needs so many times their noise, within so many times the usual steps.
_CLEAR, _MOST_STRETCH = 2e3, 5.0
# In the scaled columns, a standard deviation below this is zero.
ZERO = 1e-4
# On the scale of a link, random effects this large decide every outcome: they have run away.
RUNAWAY = 20.0


class Point(NamedTuple):
    """The log-likelihood at x, and `derived`: other figures there whose slopes are wanted."""

    x: Floats
    value: float
    gradient: Floats
    derived: Floats


class Objective(ABC):
    """A log-likelihood to maximise. A subclass inherits these defaults.

    n_bounded    how many of the last parameters can run away
    roots        the positions of those that are roots of variances
    compiled     the same function without Python, if there is one
    value_share  the time of `without_gradient`, as a share of that of `evaluate`
    """

    n_bounded: int = 0
    roots: Sequence[int] = ()
    compiled: "Compiled | None" = None
    value_share: float = 1.0

    @abstractmethod
    def evaluate(self, x: Floats) -> Point:
        """The value is -inf where the likelihood cannot be computed."""

    def without_gradient(self, x: Floats) -> Point:
        return self.evaluate(x)

    def value_size(self, point: Point) -> float:
        """A number whose rounding is as large as the value's."""
        return abs(point.value)

    @abstractmethod
    def difference_steps(self, x: Floats) -> Floats:
        """For each parameter, a step that is small yet well above the gradient's noise."""


class Compiled(NamedTuple):
    """An objective that needs no Python.

    The function at `address` takes (model, x, out, None) and fills out as `point_from` reads it.
    """

    address: int
    model: Any
    n_derived: int

    @method
    def evaluate(self, x: Floats) -> Point:
        out = np.zeros(1 + x.size + self.n_derived)
        out[0] = -math.inf
        call_at(self.address, (self.model, x, out, None))
        return point_from(x, out)


@python_or_compiled
def point_from(x: Floats, out: Floats) -> Point:
    """From the value, the gradient and the derived figures in one vector."""
    value = out[0] if abs(out[0]) < math.inf else -math.inf
    return Point(x, value, out[1 : 1 + x.size], out[1 + x.size :])


class Optimum(NamedTuple):
    """`covariance` is the inverse of minus the Hessian, where that is curved."""

    point: Point
    covariance: Floats
    derived_slopes: Floats
    converged: bool


def maximise(objective: Objective, point: Point, covariance: Floats) -> Optimum:
    """Climb from `point`, given a guess at the inverse of the information there."""
    tolerance = NEAR * _slack(covariance)
    for _ in range(_ROUNDS):
        point, _ = climb(objective, point, covariance, tolerance)
        optimum, upward = examine(objective, point, covariance)
        covariance = optimum.covariance
        if has_run_away(objective, point) or math.isnan(covariance.trace()):
            break
        if upward is not None and (better := _leave_saddle(objective, point, upward)):
            point = better
            continue
        step = covariance @ point.gradient
        decrement = float(step @ point.gradient)
        if decrement < _TRUSTED * _slack(covariance) and _is_short(
            objective, point.x.tolist(), step.tolist()
        ):
            return with_last_step(optimum, step)
        if tolerance < _FLAT and decrement < _CONVERGED:
            return optimum._replace(converged=True)
        tolerance = max(min(tolerance, decrement) * 1e-4, _FLAT / 10)
    return optimum


def _slack(covariance: Floats) -> float:
    """Where every standard error is tiny, so is a step of a larger share of one."""
    return min(max(_PRECISE / max([1e-300, *covariance.diagonal().tolist()]), 1.0), _MOST_SLACK)


def with_last_step(optimum: Optimum, step: Floats) -> Optimum:
    """Converged, after a Newton step so short that the parabola can stand for the likelihood."""
    x, value, gradient, derived = optimum.point
    derived = derived + step.dot(optimum.derived_slopes)
    last = Point(x + step, value + float(step.dot(gradient)) / 2, np.zeros(step.size), derived)
    return optimum._replace(point=last, converged=True)


def _is_short(objective: Objective, x: list[float], step: list[float]) -> bool:
    """Whether a parabola describes the likelihood over this step."""
    # Near zero a variance's root has almost no curvature, and Newton's steps are far too timid.
    for k in objective.roots:
        if abs(step[k]) > 0.02 * abs(x[k]) and abs(x[k] + step[k]) > ZERO / 2:
            return False
    return all(abs(d) <= _SHORT_STEP * max(abs(at), 1.0) for at, d in zip(x, step, strict=True))


def climb(
    objective: Objective, point: Point, covariance: Floats, tolerance: float
) -> tuple[Point, Floats]:
    """BFGS until the decrement, by its own estimate of the covariance, is below `tolerance`."""
    covariance, bounded = covariance.copy(), objective.n_bounded
    if compiled := objective.compiled:
        return _climb_compiled(compiled, point, covariance, tolerance, bounded), covariance
    return _climb(objective, point, covariance, tolerance, bounded), covariance


def _climb(
    objective: Any, point: Point, covariance: Floats, tolerance: float, bounded: int
) -> Point:
    step, decrement = _update(covariance, point.x, point.gradient, point.x, point.gradient)
    for _ in range(100 + 10 * step.size):
        if not decrement > tolerance or _largest(point.x[step.size - bounded :]) > RUNAWAY:
            break
        better, found = _search(objective, point, step, decrement)
        if not found:
            break
        step, decrement = _update(covariance, point.x, point.gradient, better.x, better.gradient)
        point = better
    return point


_climb_compiled = kernel(_climb)


def is_stationary(optimum: Optimum) -> bool:
    """Whether a Newton step would move no estimate by more than 0.01 standard errors."""
    gradient = optimum.point.gradient
    return bool(gradient @ optimum.covariance @ gradient < _CONVERGED)


def has_run_away(objective: Objective, point: Point) -> bool:
    return _largest(point.x[point.x.size - objective.n_bounded :]) > RUNAWAY


def examine(
    objective: Objective, point: Point, guess: Floats | None = None
) -> tuple[Optimum, Floats | None]:
    """The curvature at a point; and a direction in which it is not downward, if there is one."""
    steps = objective.difference_steps(point.x)
    if compiled := objective.compiled:
        information, derived_slopes = _differences_compiled(compiled, point, steps)
    elif found := _from_values(objective, point, steps, guess):
        information, derived_slopes = found
    else:
        information, derived_slopes = _differences(objective, point, steps)
    covariance, upward = invert(information)
    return Optimum(point, covariance, derived_slopes, False), upward


def _differences(objective: Any, point: Point, steps: Floats) -> tuple[Floats, Floats]:
    size = steps.size
    information, derived_slopes = np.zeros((size, size)), np.zeros((size, point.derived.size))
    for k in range(size):
        checkpoint()
        x = point.x.copy()
        x[k] += steps[k]
        _add_differences(point, objective.evaluate(x), k, information, derived_slopes)
    return information, derived_slopes


_differences_compiled = kernel(_differences)


def _from_values(
    objective: Objective, point: Point, steps: Floats, guess: Floats | None
) -> tuple[Floats, Floats] | None:
    """As `_differences`, if values are quicker, and curve well above their noise in short steps."""
    if guess is None or objective.value_share * (steps.size + 1) >= 2.0:
        return None
    clear = 2.0 * _CLEAR * _noise(objective.value_size(point))
    longer = np.maximum(np.sqrt(clear * guess.diagonal()), steps)
    if not (longer <= _MOST_STRETCH * steps).all():
        return None
    found = _differences_of_values(objective, point, longer)
    # The guess may have promised far more curvature than there is.
    return found if (np.abs(found[0].diagonal()) * longer**2 > 0.25 * clear).all() else None


def _differences_of_values(
    objective: Objective, point: Point, steps: Floats
) -> tuple[Floats, Floats]:
    """As `_differences`, from how far the values fall below the tangent at `point`."""
    moves, falls = np.diag(steps), np.zeros((steps.size, steps.size))
    derived_slopes = np.zeros((steps.size, point.derived.size))
    for r, c in combinations_with_replacement(range(steps.size), 2):
        checkpoint()
        moved = objective.without_gradient(point.x + moves[r] + (r != c) * moves[c])
        falls[r, c] = falls[c, r] = point.value - moved.value + (moved.x - point.x) @ point.gradient
        if r == c:
            derived_slopes[r] = (moved.derived - point.derived) / steps[r]
    own = falls.diagonal()
    curvature = falls - own - own[:, None] + np.diag(3.0 * own)
    return curvature / steps / steps[:, None], derived_slopes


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
        return root.dot(root.T), None
    if not np.isfinite(information).all():
        return np.full_like(information, np.nan), None
    scales = np.abs(information.diagonal())
    scales = np.maximum(scales, 1e-8 * scales.max() + 1e-100) ** -0.5
    values, vectors = np.linalg.eigh(information * scales * scales[:, None])
    vectors *= scales[:, None]
    return (vectors / np.maximum(np.abs(values), 1e-5)) @ vectors.T, vectors[:, 0]


@python_or_compiled
def _noise(value: float) -> float:
    return 1e-14 * abs(value) + 1e-13


@python_or_compiled
def _search(objective: Any, point: Point, step: Floats, slope: float) -> tuple[Point, bool]:
    """A higher point along `step`, on which the log-likelihood starts with this slope."""
    # No parameter moves by more than 1, or than the size of the largest.
    longest, noise = max(_largest(point.x), 1.0) / _largest(step), _noise(point.value)
    best, found, shortened, length = point, False, 0, min(1.0, longest)
    while shortened < 30:
        checkpoint()
        x = point.x.copy()
        add_multiple(x, length, step)
        trial = objective.evaluate(x)
        expected, gain = length * slope, trial.value - point.value
        if expected < 1e3 * noise and abs(gain) < 1e5 * noise:
            # Values cannot show so small a gain, but the slopes at both ends still can.
            gain = (expected + length * _dot(trial.gradient, step)) / 2
        if found and not trial.value > best.value:
            break
        if found or gain > 1e-4 * expected:
            best, found = trial, True
            # Where the path has not begun to level off, curvature says nothing yet: go further.
            if shortened or gain < 0.95 * expected or length >= longest:
                break
            length = min(4.0 * length, longest)
        elif expected < _FLAT / 100 or (shortened > 3 and expected < 1e3 * noise):
            break
        else:
            # The top of the parabola through what is known, within safe bounds.
            length *= min(max(0.5 * expected / (expected - gain), 0.1), 0.5)
            shortened += 1
    return best, found


def _leave_saddle(objective: Objective, point: Point, direction: Floats) -> Point | None:
    """A clearly higher point along a direction without downward curvature."""
    direction = direction / math.copysign(np.abs(direction).max(), direction @ point.gradient)
    for length in 0.25 ** np.arange(1, 7):
        trial = objective.evaluate(point.x + length * direction)
        if trial.value - point.value > 100 * _noise(point.value):
            return trial
    return None


@kernel
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for k in range(a.size):
        total += a[k] * b[k]
    return total


@kernel
def _add_differences(
    point: Point, moved: Point, k: int, information: Floats, derived_slopes: Floats
) -> None:
    step = moved.x[k] - point.x[k]
    for c in range(point.x.size):
        half = 0.5 * (point.gradient[c] - moved.gradient[c]) / step
        information[k, c] += half if min(moved.value, point.value) > -math.inf else math.nan
        information[c, k] += half
    for c in range(point.derived.size):
        derived_slopes[k, c] = (moved.derived[c] - point.derived[c]) / step


@kernel
def _largest(values: Floats) -> float:
    largest = 1e-300
    for value in values:
        largest = max(largest, abs(value))
    return largest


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
