"""How many quadrature points a model needs, and how many it may have."""

import numpy as np

from tierfit.arrays import Floats
from tierfit.estimation.marginal_likelihood import MarginalLikelihood
from tierfit.estimation.optimiser import NEAR, Optimum, Point, climb, has_run_away, maximise
from tierfit.model.quadrature import affordable
from tierfit.result import Note

# Each number is checked against the one two places on, about twice as large.
_LADDER = (3, 5, 7, 11, 15, 21, 31, 45, 65, 95, 135, 191)
_MANY = 31
# The check passes when more points would move no estimate by this many standard errors.
_ENOUGH = 0.01
# Rows times nodes that one evaluation may take.
AUTOMATIC_WORK = 3e8


def maximise_with_enough_points(
    likelihood: MarginalLikelihood, point: Point, covariance: Floats
) -> tuple[Optimum, list[Note]]:
    """From Laplace's optimum, raise `likelihood.points` until more would change nothing."""
    ladder = [k for k in _LADDER if affordable(likelihood.design, k, AUTOMATIC_WORK)] or [1]
    rung, first = 0, (point, covariance)
    while True:
        if likelihood.points != ladder[rung]:
            likelihood.points = ladder[rung]
            point = likelihood.evaluate(point.x)
        finer = _finer(likelihood, ladder, rung)
        last = rung == len(ladder) - 1
        point, covariance = climb(likelihood, point, covariance, 10 * NEAR)
        if has_run_away(likelihood, point):
            # Few points can mislead where variances are large. Many that agree do not.
            if last or likelihood.points >= _MANY:
                return maximise(likelihood, point, covariance), []
            (point, covariance), rung = first, min(rung + 2, len(ladder) - 1)
            continue
        shift = _shift(likelihood, point, covariance, finer)
        if shift < _ENOUGH or last:
            # Only now pay for the Hessian, and repeat the check with it.
            optimum = maximise(likelihood, point, covariance)
            point, covariance = optimum.point, optimum.covariance
            shift = _shift(likelihood, point, covariance, finer)
            if shift < _ENOUGH:
                return optimum, []
            if last:
                return optimum, [_limit_note(likelihood.points, shift)]
        rung = min(rung + (2 if shift > 20 * _ENOUGH else 1), len(ladder) - 1)


def _finer(likelihood: MarginalLikelihood, ladder: list[int], rung: int) -> int | None:
    """The points to check with. One evaluation may cost more than those of a whole search."""
    larger = [k for k in _LADDER if k > ladder[rung]][:2]
    return max(
        (k for k in larger if affordable(likelihood.design, k, 10 * AUTOMATIC_WORK)), default=None
    )


def _shift(
    likelihood: MarginalLikelihood, point: Point, covariance: Floats, finer: int | None
) -> float:
    """The most that more points would move any combination of estimates, in standard errors."""
    if finer is None:
        return np.inf
    points, likelihood.points = likelihood.points, finer
    change = likelihood.evaluate(point.x).gradient - point.gradient
    likelihood.points = points
    return float(np.sqrt(change @ covariance @ change))


def _limit_note(points: int, shift: float) -> Note:
    used = "the Laplace approximation" if points == 1 else f"{points} quadrature points"
    found = (
        f"More points would move estimates by up to {shift:.2g} standard errors."
        if np.isfinite(shift)
        else "Whether that is enough could not be checked."
    )
    return Note(code="quadrature_limit", message=f"The limit on work allowed only {used}. {found}")
