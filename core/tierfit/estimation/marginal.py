"""Models that are not gaussian, by maximum likelihood."""

import numpy as np

from tierfit.arrays import Floats
from tierfit.estimation.estimates import Estimates
from tierfit.estimation.marginal_estimates import marginal_estimates
from tierfit.estimation.marginal_likelihood import MarginalLikelihood
from tierfit.estimation.marginal_start import first_covariance, start
from tierfit.estimation.optimiser import Optimum, Point, climb, examine, has_run_away, maximise
from tierfit.estimation.parameters import (
    FACTORS,
)
from tierfit.estimation.points import maximise_with_enough_points
from tierfit.estimation.second_peaks import is_higher, other_starts
from tierfit.model.checks.quadrature import asked_points
from tierfit.result import Note

# Laplace's optimum is only a stepping stone to that of quadrature.
_ROUGHLY = 1e-2
# Beyond such a standard deviation that optimum may be an artefact, and is no place to start.
_LAPLACE_HOLDS = 4.0

# With fewer rows a group, the Laplace approximation understates a variance by 5% or more.
_FEW_ROWS = 10

_LOCAL_PEAK = Note(
    code="unbounded_variance",
    message="These estimates are only a local peak: the computed likelihood rises higher as a "
    "variance grows without bound. The data hold too few events for these random effects. Fewer of "
    "them, or quadrature in place of the Laplace approximation, may give a true maximum.",
)


def fit_marginal(likelihood: MarginalLikelihood) -> Estimates:
    """Return the estimates at the highest maximum that is found."""
    design = likelihood.design
    points = asked_points(design)
    first = start(likelihood)
    optimum, notes = _search(likelihood, first, first_covariance(likelihood, first), points)
    optimum, notes = _highest_peak(likelihood, first, optimum, notes, points)
    if not design.nested:
        notes += _crossed_notes(likelihood, points)
    return marginal_estimates(likelihood, optimum, notes)


def _crossed_notes(likelihood: MarginalLikelihood, points: int | None) -> list[Note]:
    """Return a note if the Laplace approximation was used where no check vouches for it."""
    if points == 1:
        message = (
            "Crossed random effects were integrated by the Laplace approximation, which can "
            "understate variances when each group has few rows. The default method uses "
            "quadrature for the factor with the most groups."
        )
        return [Note(code="crossed_laplace", message=message)]
    largest, *others = likelihood.layout.groupings
    sparse = [other for other in others if other.grouped_rows().sum() < _FEW_ROWS * other.n_groups]
    if not sparse:
        return []
    names = " and ".join(f"'{grouping.name}'" for grouping in sparse)
    message = (
        f"Of crossed factors, quadrature can integrate only '{largest.name}'. The groups of "
        f"{names} have fewer than {_FEW_ROWS} rows on average, so the Laplace approximation for "
        "them can understate variances."
    )
    return [Note(code="crossed_laplace", message=message)]


def _highest_peak(
    likelihood: MarginalLikelihood,
    first: Point,
    optimum: Optimum,
    notes: list[Note],
    points: int | None,
) -> tuple[Optimum, list[Note]]:
    """Return the best of `optimum` and of searches from other starts, and use its points."""
    used, escape = likelihood.points, -np.inf
    for x in other_starts(likelihood, first.x, optimum):
        likelihood.points = 1
        point = likelihood.evaluate(x)
        covariance = examine(likelihood, point)[0].covariance
        other, other_notes = _search(likelihood, point, covariance, points)
        if has_run_away(likelihood, other.point):
            escape = max(escape, other.point.value)
        elif other.converged and is_higher(other, optimum):
            optimum, notes, used = other, other_notes, likelihood.points
    likelihood.points = used
    if escape > optimum.point.value and optimum.converged:
        return optimum._replace(converged=False), [*notes, _LOCAL_PEAK]
    return optimum, notes


def _search(
    likelihood: MarginalLikelihood, point: Point, covariance: Floats, points: int | None
) -> tuple[Optimum, list[Note]]:
    if points == 1:
        return maximise(likelihood, point, covariance), []
    rough = climb(likelihood, point, covariance, _ROUGHLY)
    if np.abs(rough[0].x[likelihood.blocks[FACTORS]]).max() < _LAPLACE_HOLDS:
        point, covariance = rough
    if points is None:
        return maximise_with_enough_points(likelihood, point, covariance)
    likelihood.points = points
    return maximise(likelihood, likelihood.evaluate(point.x), covariance), []
