"""How many quadrature points a model needs, and how many it may have."""

from typing import NamedTuple

import numpy as np

from tierfit.arrays import Floats
from tierfit.estimation.marginal_likelihood import MarginalLikelihood
from tierfit.estimation.optimiser import NEAR, Optimum, Point, climb, has_run_away, maximise
from tierfit.model.checks.quadrature import affordable, n_effects
from tierfit.model.design import Design
from tierfit.result import Note

# Each number is checked against the one two places on, about twice as large.
_LADDER = (3, 5, 7, 11, 15, 21, 31, 45, 65, 95, 135, 191)
_MANY = 31
# The check passes when more points would move no estimate by this many standard errors.
_ENOUGH = 0.01
# Nor may they move the log-likelihood by this much. Over many groups its small errors add up,
# though they hardly depend on the parameters, and they would distort AIC and likelihood ratios.
_ENOUGH_IN_LOG_LIKELIHOOD = 0.05
# Within so many standard errors, more points would change the gradient alike.
_SAME_PLACE = 0.05
# Rows times nodes that one evaluation may take.
AUTOMATIC_WORK = 3e8
# In many dimensions twice the points cost more than a whole search; beyond this the next do.
_CHEAP_CHECK = 3e7


class _Change(NamedTuple):
    """What more points would add to the log-likelihood and to its gradient."""

    value: float
    gradient: Floats


def maximise_with_enough_points(
    likelihood: MarginalLikelihood, point: Point, covariance: Floats
) -> tuple[Optimum, list[Note]]:
    """From Laplace's optimum, raise `likelihood.points` until more would change nothing."""
    design = likelihood.design
    ladder = [k for k in _LADDER if affordable(design, k, AUTOMATIC_WORK)]
    # With crossed groups one point costs so much less than three that it is worth checking first.
    if not ladder or not (design.nested or design.spec.method == "agq"):
        ladder.insert(0, 1)
    rung, first = 0, (point, covariance)
    while True:
        if likelihood.points != ladder[rung]:
            likelihood.points = ladder[rung]
            point = likelihood.evaluate(point.x)
        finer = _finer(design, ladder[rung])
        last = rung == len(ladder) - 1
        point, covariance = climb(likelihood, point, covariance, 10 * NEAR)
        if has_run_away(likelihood, point):
            # Few points can mislead where variances are large. Many that agree do not.
            if last or likelihood.points >= _MANY:
                return maximise(likelihood, point, covariance), []
            (point, covariance), rung = first, min(rung + 2, len(ladder) - 1)
            continue
        change = _change(likelihood, point, finer)
        if _is_enough(change, covariance) or last:
            # Only now pay for the Hessian, and repeat the check with it.
            optimum = maximise(likelihood, point, covariance)
            if abs(optimum.point.value - point.value) > _SAME_PLACE**2 / 2:
                change = _change(likelihood, optimum.point, finer)
            point, covariance = optimum.point, optimum.covariance
            if _is_enough(change, covariance):
                return optimum, []
            if last:
                return optimum, [_limit_note(likelihood.points, change, covariance)]
        is_far = _shift(change, covariance) > 20 * _ENOUGH
        rung = min(rung + (2 if is_far else 1), len(ladder) - 1)


def more_points(
    likelihood: MarginalLikelihood, x: Floats, covariance: Floats
) -> tuple[int | None, list[Note]]:
    """Return the next number of points if the present one is too few at x, or else None.

    Where more are needed but cannot be afforded, a note says so.
    """
    design, points = likelihood.design, likelihood.points
    change = _change(likelihood, likelihood.evaluate(x), _finer(design, points))
    if _is_enough(change, covariance):
        return None, []
    larger = [k for k in _LADDER if k > points and affordable(design, k, AUTOMATIC_WORK)]
    return (larger[0], []) if larger else (None, [_limit_note(points, change, covariance)])


def _finer(design: Design, points: int) -> int | None:
    """The points to check with. One evaluation may cost more than those of a whole search."""
    larger = [k for k in _LADDER if k > points and affordable(design, k, 10 * AUTOMATIC_WORK)][:2]
    if sum(n_effects(design)) > 3 and larger and not affordable(design, larger[-1], _CHEAP_CHECK):
        return larger[0]
    return max(larger, default=None)


def _change(likelihood: MarginalLikelihood, point: Point, finer: int | None) -> _Change | None:
    """Return what `finer` points would change at this point, or None if there are none."""
    if finer is None:
        return None
    points, likelihood.points = likelihood.points, finer
    with_more = likelihood.evaluate(point.x)
    likelihood.points = points
    return _Change(with_more.value - point.value, with_more.gradient - point.gradient)


def _shift(change: _Change | None, covariance: Floats) -> float:
    """Return the most that the change moves any combination of estimates, in standard errors."""
    if change is None:
        return np.inf
    return float(np.sqrt(change.gradient @ covariance @ change.gradient))


def _is_enough(change: _Change | None, covariance: Floats) -> bool:
    if change is None:
        return False
    return _shift(change, covariance) < _ENOUGH and abs(change.value) < _ENOUGH_IN_LOG_LIKELIHOOD


def _limit_note(points: int, change: _Change | None, covariance: Floats) -> Note:
    used = "the Laplace approximation" if points == 1 else f"{points} quadrature points"
    shift = _shift(change, covariance)
    found = "Whether that is enough could not be checked."
    if change is not None and np.isfinite(shift):
        found = (
            f"More points would move estimates by up to {shift:.2g} standard errors, "
            f"and the log-likelihood by {abs(change.value):.2f}."
        )
    return Note(code="quadrature_limit", message=f"The limit on work allowed only {used}. {found}")
