"""Maximising a log-likelihood with an exact gradient, and judging the result.

BFGS gets near the maximum. The Hessian there, by differences of the gradient, gives the standard
errors, a last Newton step and the verdict. With the gradient g and the information J, distances
are Newton decrements g′J⁻¹g: the squared length, in standard errors, of the step that remains.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np

from tierfit.algebra.dense import orthonormalise
from tierfit.algebra.stacks import copy_to
from tierfit.arrays import Floats
from tierfit.compiled import AddressedKernel, kernel, method, python_or_compiled, value_at
from tierfit.runtime import checkpoint

# In the scaled columns, a standard deviation below this is zero.
ZERO = 1e-4
# On the scale of a link, random effects this large decide every outcome: they have run away.
RUNAWAY = 20.0

# Decrements. At this one BFGS stops, and the Hessian is taken.
NEAR = 1e-6
# Below this one, the Newton step is taken without another evaluation, if it is also short.
_TRUSTED = 1e-5
# If no such step is found, a fit has still converged when less than 0.01 standard errors remain.
_CONVERGED = 1e-4
# Below this one, a search that can gain no more may be misled by the rounding of its values.
_STALLED = 1e-2
# No search can resolve less than this.
_FLAT = 1e-15

# A short step changes no parameter by more than this, or than this share of its size.
_SHORT_STEP = 5e-4
# A search that ends with every entry of Λ's diagonal above this is clear of the saddle at zero.
_CLEAR_OF_ZERO = 0.03
# How often BFGS may be started again from a new Hessian.
_ROUNDS = 12
# A parameter's variance at which a step of NEAR is as long as those of the Hessian's differences.
_PRECISE = 1e-3
_MOST_SLACK = 100.0
# Differences of values must be so many times their rounding, within so many times the usual steps.
_CLEAR_OF_NOISE = 2e3
_MOST_STRETCH = 5.0


class Point(NamedTuple):
    """The log-likelihood and its gradient at x.

    `derived` holds any other functions of x whose derivatives are wanted, such as a profiled β.
    """

    x: Floats
    value: float
    gradient: Floats
    derived: Floats


class Optimum(NamedTuple):
    """Where a search has ended.

    covariance        (n, n)  the inverse information, made positive definite if it is not
    derived_jacobian  (n, n_derived)  the derivatives of `point.derived`
    """

    point: Point
    covariance: Floats
    derived_jacobian: Floats
    converged: bool


class CompiledObjective(NamedTuple):
    """An objective that kernels can evaluate, so that a small model's search needs no Python.

    The function at `address` takes (x, gradient, *arguments). It fills in the gradient and returns
    the value. Nothing is `derived`.
    """

    address: int
    arguments: tuple[Any, ...]

    @staticmethod
    def of(function: AddressedKernel, *arguments: Any) -> "CompiledObjective":
        """Return the objective that this function computes with these further arguments."""
        vector = np.empty(0)
        return CompiledObjective(function.address(vector, vector, *arguments), arguments)

    @method
    def evaluate(self, x: Floats) -> Point:
        gradient = np.zeros(x.size)
        value = value_at(self.address, (x, gradient, *self.arguments))
        return Point(x, value if math.isfinite(value) else -math.inf, gradient, np.empty(0))


class Objective(ABC):
    """A log-likelihood to maximise. A subclass inherits these defaults.

    n_bounded    how many of the last parameters can run away
    roots        the positions of the parameters that are square roots of variances
    value_share  the time of `without_gradient`, as a share of that of `evaluate`
    """

    n_bounded: int = 0
    roots: Sequence[int] = ()
    value_share: float = 1.0

    @abstractmethod
    def evaluate(self, x: Floats) -> Point:
        """Return the point at x. Its value is -inf where the likelihood cannot be computed."""

    def without_gradient(self, x: Floats) -> Point:
        """Return the point at x, whose gradient need not be filled in."""
        return self.evaluate(x)

    def compiled(self) -> CompiledObjective | None:
        """Return `evaluate` for kernels, if it is so quick that a search needs no checkpoints."""
        return None

    def value_size(self, point: Point) -> float:
        """Return a number whose rounding error is as large as that of the point's value."""
        return abs(point.value)

    @abstractmethod
    def difference_steps(self, x: Floats) -> Floats:
        """Return a step for each parameter that is small, yet well above the gradient's noise."""


# The search.


def maximise(objective: Objective, point: Point, covariance: Floats) -> Optimum:
    """Return the maximum above `point`, given a guess at the inverse information there."""
    tolerance = NEAR * _slack(covariance)
    for _ in range(_ROUNDS):
        point, _ = climb(objective, point, covariance, tolerance)
        optimum, flattest = examine(objective, point, covariance)
        covariance = optimum.covariance
        if has_run_away(objective, point) or math.isnan(covariance.trace()):
            break
        if flattest is not None and (higher := _leave_saddle(objective, point, flattest)):
            point = higher
            continue
        step = covariance.dot(point.gradient)
        decrement = float(step.dot(point.gradient))
        if decrement < _TRUSTED * _slack(covariance) and _is_short(objective, point, step):
            return with_last_step(optimum, step)
        if tolerance < _FLAT and decrement < _CONVERGED:
            return optimum._replace(converged=True)
        if tolerance < _FLAT and decrement < _STALLED and flattest is None:
            point = _step_by_gradient(objective, point, covariance)
        tolerance = max(min(tolerance, decrement) * 1e-4, _FLAT / 10)
    return optimum


def maximise_from_near(
    objective: Objective, x: Floats, covariance: Floats, tolerance: float, *, hessian: bool
) -> Optimum:
    """Return the maximum from a start near it.

    BFGS stops at the decrement `tolerance`, and the Hessian's own step covers the rest.
    Without `hessian`, the Hessian is taken only where the search may have ended at a saddle.
    """
    point, rough = climb(objective, objective.evaluate(x), covariance, tolerance)
    clear = _is_clear_of_zero(objective, point.x) and point.value > -math.inf
    arrived = point.gradient.dot(rough).dot(point.gradient) <= tolerance
    if clear and arrived and not has_run_away(objective, point):
        if not hessian:
            return Optimum(point, rough, np.empty((0, 0)), True)
        optimum, upward = examine(objective, point)
        step = optimum.covariance.dot(point.gradient)
        is_near = upward is None and step.dot(point.gradient) <= 2 * tolerance
        # One step towards a variance of zero would stop just short of it.
        if is_near and _is_clear_of_zero(objective, point.x + step):
            return with_last_step(optimum, step)
    return maximise(objective, point, rough)


def _is_clear_of_zero(objective: Objective, x: Floats) -> bool:
    return all(abs(x[k]) > _CLEAR_OF_ZERO for k in objective.roots)


def judge(objective: Objective, point: Point) -> Optimum:
    """Return the curvature and the verdict at a point that was found in another way, as by EM."""
    optimum, flattest = examine(objective, point)
    is_saddle = flattest is not None and _leave_saddle(objective, point, flattest) is not None
    is_near = point.gradient @ optimum.covariance @ point.gradient < _CONVERGED
    return optimum._replace(converged=bool(is_near and not is_saddle))


def is_stationary(optimum: Optimum) -> bool:
    """Whether a Newton step would move no estimate by more than 0.01 standard errors."""
    gradient = optimum.point.gradient
    return bool(gradient @ optimum.covariance @ gradient < _CONVERGED)


def has_run_away(objective: Objective, point: Point) -> bool:
    """Return whether one of the bounded parameters is beyond `RUNAWAY`."""
    return _has_run_away(point.x, objective.n_bounded)


@kernel
def _has_run_away(x: Floats, n_bounded: int) -> bool:
    return _largest(x[x.size - n_bounded :]) > RUNAWAY


def with_last_step(optimum: Optimum, step: Floats) -> Optimum:
    """Return the converged optimum after a Newton step so short that a parabola describes it."""
    x, value, gradient, derived = optimum.point
    last = Point(
        x + step,
        value + float(step.dot(gradient)) / 2,
        np.zeros(step.size),
        derived + step.dot(optimum.derived_jacobian),
    )
    return Optimum(last, optimum.covariance, optimum.derived_jacobian, converged=True)


def _slack(covariance: Floats) -> float:
    """Return by how much the decrements may be relaxed, because every standard error is tiny."""
    largest_variance = max([1e-300, *covariance.diagonal().tolist()])
    return min(max(_PRECISE / largest_variance, 1.0), _MOST_SLACK)


def _is_short(objective: Objective, point: Point, step: Floats) -> bool:
    """Return whether a parabola describes the likelihood over this step."""
    x, changes = point.x.tolist(), step.tolist()
    # Near zero a variance's root has almost no curvature, and Newton's steps are far too timid.
    for k in objective.roots:
        if abs(changes[k]) > 0.02 * abs(x[k]) and abs(x[k] + changes[k]) > ZERO / 2:
            return False
    return all(
        abs(change) <= _SHORT_STEP * max(abs(value), 1.0)
        for value, change in zip(x, changes, strict=True)
    )


def _step_by_gradient(objective: Objective, point: Point, covariance: Floats) -> Point:
    """Return a point along the Newton step whose decrement is smaller, or else `point`.

    With counts in the billions, rounding hides the last gains in the value but not in the gradient.
    """
    step = covariance @ point.gradient
    for length in (1.0, 0.5, 0.25):
        trial = objective.evaluate(point.x + length * step)
        is_nearer = trial.gradient @ covariance @ trial.gradient < step @ point.gradient
        if is_nearer and trial.value > -math.inf:
            return trial
    return point


def _leave_saddle(objective: Objective, point: Point, direction: Floats) -> Point | None:
    """Return a clearly higher point along a direction without downward curvature, if any."""
    uphill = direction / math.copysign(np.abs(direction).max(), direction @ point.gradient)
    for length in 0.25 ** np.arange(1, 7):
        trial = objective.evaluate(point.x + length * uphill)
        if trial.value - point.value > 100 * _noise(point.value):
            return trial
    return None


# BFGS.


def climb(
    objective: Objective, point: Point, covariance: Floats, tolerance: float
) -> tuple[Point, Floats]:
    """Take BFGS steps until the decrement is below `tolerance`, or no step gains anything.

    Returns the last point and BFGS's estimate of the inverse information there.
    """
    covariance = covariance.copy()
    if compiled := objective.compiled():
        checkpoint()
        point = _climb_compiled(compiled, _copy(point), covariance, tolerance, objective.n_bounded)
    else:
        point = _climb(objective, point, covariance, tolerance, objective.n_bounded)
    return point, covariance


def _climb(
    objective: Objective | CompiledObjective,
    point: Point,
    covariance: Floats,
    tolerance: float,
    n_bounded: int,
) -> Point:
    """Return the last point of `climb`, and update `covariance` in place."""
    step, decrement = _newton_step(covariance, point.gradient)
    for _ in range(100 + 10 * step.size):
        if not decrement > tolerance or _has_run_away(point.x, n_bounded):
            break
        higher, is_found = _line_search(objective, point, step, decrement)
        if not is_found:
            break
        _update(covariance, point.x, point.gradient, higher.x, higher.gradient)
        point = higher
        step, decrement = _newton_step(covariance, point.gradient)
    return point


_climb_compiled = kernel(_climb)


def _copy(point: Point) -> Point:
    """Return the point with the types that a `CompiledObjective` gives its own."""
    return Point(point.x.copy(), point.value, point.gradient.copy(), point.derived.copy())


@python_or_compiled
def _line_search(
    objective: Objective | CompiledObjective, point: Point, step: Floats, derivative: float
) -> tuple[Point, bool]:
    """Return a higher point along `step`, and whether one was found.

    In that direction the value has this `derivative`. The step is shortened until it meets Armijo's
    condition. If the first try gains nearly all that the tangent promises, the curvature is still
    unknown, and the step is lengthened instead.
    """
    # No parameter moves by more than 1, or than the size of the largest.
    longest = max(_largest(point.x), 1.0) / _largest(step)
    length = min(1.0, longest)
    noise = _noise(point.value)
    best, is_found, n_shortened = point, False, 0
    while n_shortened < 30:
        checkpoint()
        trial = objective.evaluate(point.x + length * step)
        promised = length * derivative
        gain = trial.value - point.value
        if promised < 1e3 * noise and abs(gain) < 1e5 * noise:
            # Values cannot show so small a gain, but the derivatives at both ends still can.
            gain = (promised + length * float((trial.gradient * step).sum())) / 2
        if is_found and not trial.value > best.value:
            break
        if is_found or gain > 1e-4 * promised:
            best, is_found = trial, True
            if n_shortened or gain < 0.95 * promised or length >= longest:
                break
            length = min(4.0 * length, longest)
        elif promised < _FLAT / 100 or (n_shortened > 3 and promised < 1e3 * noise):
            break
        else:
            # The top of the parabola through what is known, within safe bounds.
            length *= min(0.5, max(0.1, 0.5 * promised / (promised - gain)))
            n_shortened += 1
    return best, is_found


@kernel
def _update(
    covariance: Floats, x: Floats, gradient: Floats, new_x: Floats, new_gradient: Floats
) -> None:
    """Update the inverse information V in place.

    With the step s = new_x - x and the fall y = gradient - new_gradient, BFGS adds

        (s′y + y′Vy) ss′ / (s′y)² - (Vys′ + sy′V) / s′y

    to V. Unless s′y is clearly positive, that would not keep V positive definite, and is left out.
    """
    size = x.size
    vy = np.zeros(size)
    sy = yvy = 0.0
    for r in range(size):
        for c in range(size):
            vy[r] += covariance[r, c] * (gradient[c] - new_gradient[c])
        sy += (new_x[r] - x[r]) * (gradient[r] - new_gradient[r])
        yvy += vy[r] * (gradient[r] - new_gradient[r])
    if sy > 1e-10 * yvy:
        for r in range(size):
            for c in range(size):
                a, b = (new_x[r] - x[r]) / sy, (new_x[c] - x[c]) / sy
                covariance[r, c] += (sy + yvy) * a * b - a * vy[c] - b * vy[r]


@kernel
def _newton_step(covariance: Floats, gradient: Floats) -> tuple[Floats, float]:
    """Return the step Vg and its decrement."""
    step, decrement = np.zeros(gradient.size), 0.0
    for r in range(gradient.size):
        for c in range(gradient.size):
            step[r] += covariance[r, c] * gradient[c]
        decrement += step[r] * gradient[r]
    return step, decrement


@kernel
def _largest(values: Floats) -> float:
    """Return the largest absolute value, and never quite zero."""
    largest = 1e-300
    for value in values:
        largest = max(largest, abs(value))
    return largest


@python_or_compiled
def _noise(value: float) -> float:
    """Return the rounding error of a log-likelihood."""
    return 1e-14 * abs(value) + 1e-13


# The observed information.


def examine(
    objective: Objective, point: Point, guess: Floats | None = None
) -> tuple[Optimum, Floats | None]:
    """Return the curvature at a point, as an optimum that is not yet converged.

    Also returns the least curved direction if the information is not positive definite, or None.
    A `guess` at the inverse information may allow a quicker way.
    """
    steps = objective.difference_steps(point.x)
    if compiled := objective.compiled():
        information, derived_jacobian = _from_gradients_compiled(compiled, _copy(point), steps)
    else:
        information, derived_jacobian = _from_values_if_quicker(
            objective, point, steps, guess
        ) or _from_gradients(objective, point, steps)
    covariance, flattest = invert(information)
    return Optimum(point, covariance, derived_jacobian, converged=False), flattest


def invert(information: Floats) -> tuple[Floats, Floats | None]:
    """Return a positive definite inverse and, if it had to be made so, the least curved direction.

    It is made so by raising the eigenvalues' absolute values to a floor, on the scale of
    correlations. An information that is not finite gives NaN.
    """
    root, pivots = orthonormalise(information, 1e-7)
    if all(pivots.tolist()):
        return root.dot(root.T), None
    if not np.isfinite(information).all():
        return np.full_like(information, np.nan), None
    diagonal = np.abs(information.diagonal())
    scales = np.maximum(diagonal, 1e-8 * diagonal.max() + 1e-100) ** -0.5
    values, vectors = np.linalg.eigh(information * scales * scales[:, None])
    vectors *= scales[:, None]
    return (vectors / np.maximum(np.abs(values), 1e-5)) @ vectors.T, vectors[:, 0]


def _from_gradients(
    objective: Objective | CompiledObjective, point: Point, steps: Floats
) -> tuple[Floats, Floats]:
    """Return the information and the Jacobian of `derived`, by forward differences."""
    size = steps.size
    information, derived_jacobian = np.empty((size, size)), np.empty((size, point.derived.size))
    for k in range(size):
        checkpoint()
        x = point.x.copy()
        x[k] += steps[k]
        taken = x[k] - point.x[k]  # the step as it was rounded
        moved = objective.evaluate(x)
        copy_to(information[k], (point.gradient - moved.gradient) / taken)
        copy_to(derived_jacobian[k], (moved.derived - point.derived) / taken)
        if not min(moved.value, point.value) > -math.inf:
            information[k] = math.nan
    return (information + information.T) / 2.0, derived_jacobian


_from_gradients_compiled = kernel(_from_gradients)


def _from_values_if_quicker(
    objective: Objective, point: Point, steps: Floats, guess: Floats | None
) -> tuple[Floats, Floats] | None:
    """Return what `_from_values` does, or None if that is slower or would drown in rounding.

    It takes n(n + 1) / 2 values in place of n gradients. That pays in a large crossed model, where
    a value needs only a Cholesky factor but a gradient also an inverse.
    """
    if guess is None or objective.value_share * (steps.size + 1) >= 2.0:
        return None
    # A step h along a parameter with the variance v falls h² / 2v below the tangent.
    least_fall = _CLEAR_OF_NOISE * _noise(objective.value_size(point))
    longer = np.maximum(np.sqrt(2.0 * least_fall * guess.diagonal()), steps)
    if not (longer <= _MOST_STRETCH * steps).all():
        return None
    information, derived_jacobian = _from_values(objective, point, longer)
    # The guess may have promised far more curvature than there is.
    falls = np.abs(information.diagonal()) * longer**2 / 2.0
    return (information, derived_jacobian) if (falls > least_fall / 4.0).all() else None


def _from_values(objective: Objective, point: Point, steps: Floats) -> tuple[Floats, Floats]:
    """Return what `_from_gradients` does, from how far values fall below the tangent at `point`.

    A move d falls f(d) = ½ d′Jd. So for the steps a and b along two parameters,

        a′Ja = 2 f(a),        a′Jb = f(a + b) - f(a) - f(b).
    """
    size = steps.size
    moves = np.diag(steps)
    falls, derived_jacobian = np.zeros((size, size)), np.zeros((size, point.derived.size))
    for r, c in combinations_with_replacement(range(size), 2):
        checkpoint()
        moved = objective.without_gradient(point.x + (moves[r] if r == c else moves[r] + moves[c]))
        tangent_rise = (moved.x - point.x) @ point.gradient
        falls[r, c] = falls[c, r] = point.value - moved.value + tangent_rise
        if r == c:
            derived_jacobian[r] = (moved.derived - point.derived) / steps[r]
    single = falls.diagonal()
    scaled_information = falls - single - single[:, None]
    np.fill_diagonal(scaled_information, 2.0 * single)
    return scaled_information / steps / steps[:, None], derived_jacobian
