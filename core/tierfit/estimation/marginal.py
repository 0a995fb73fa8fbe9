"""Models that are not gaussian, by maximum likelihood."""

import numpy as np
from scipy.linalg import block_diag

from tierfit.arrays import Floats
from tierfit.estimation.estimates import Estimates
from tierfit.estimation.marginal_likelihood import MarginalLikelihood
from tierfit.estimation.marginal_start import first_covariance, start
from tierfit.estimation.optimiser import Optimum, Point, climb, examine, has_run_away, maximise
from tierfit.estimation.parameters import (
    COEFFICIENTS,
    DISPERSION,
    FACTORS,
    THRESHOLDS,
    Blocks,
    CoefficientTransform,
    FactorTransform,
    ParameterVector,
)
from tierfit.estimation.points import maximise_with_enough_points
from tierfit.estimation.sandwich import marginal_sandwich
from tierfit.estimation.second_peaks import is_higher, other_starts
from tierfit.estimation.separation import separating_directions
from tierfit.families import Family
from tierfit.families.description import MethodName
from tierfit.model.checks.quadrature import asked_points
from tierfit.model.design import Design
from tierfit.result import Note

# Laplace's optimum is only a stepping stone to that of quadrature.
_ROUGHLY = 1e-2
# Beyond such a standard deviation that optimum may be an artefact, and is no place to start.
_LAPLACE_HOLDS = 4.0
# In the scaled columns, a coefficient with a larger variance than this may be separated.
_SUSPECT_VARIANCE = 100.0

_CROSSED = Note(
    code="crossed_laplace",
    message="Crossed random effects are integrated by the Laplace approximation, which can "
    "understate variances when each group has few rows.",
)
_RUNAWAY = Note(
    code="unbounded_variance",
    message="A variance grows without bound: given its group and the predictors, each outcome is "
    "all but certain. The data hold too few events, or too little variation within groups, for "
    "these random effects.",
)
_LOCAL_PEAK = Note(
    code="unbounded_variance",
    message="These estimates are only a local peak: the computed likelihood rises higher as a "
    "variance grows without bound. The data hold too few events for these random effects. Fewer of "
    "them, or quadrature in place of the Laplace approximation, may give a true maximum.",
)


def fit_marginal(likelihood: MarginalLikelihood) -> Estimates:
    design = likelihood.design
    points = asked_points(design)
    first = start(likelihood)
    optimum, notes = _search(likelihood, first, first_covariance(likelihood, first), points)
    optimum, notes = _highest_peak(likelihood, first, optimum, notes, points)
    if not design.nested:
        notes.append(_CROSSED)
    return marginal_estimates(likelihood, optimum, notes)


def _highest_peak(
    likelihood: MarginalLikelihood,
    first: Point,
    optimum: Optimum,
    notes: list[Note],
    points: int | None,
) -> tuple[Optimum, list[Note]]:
    """The best of `optimum` and of searches from other starts. Leaves its points in use."""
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
    if np.abs(likelihood.split(rough[0].x)[2]).max() < _LAPLACE_HOLDS:
        point, covariance = rough
    if points is None:
        return maximise_with_enough_points(likelihood, point, covariance)
    likelihood.points = points
    return maximise(likelihood, likelihood.evaluate(point.x), covariance), []


def marginal_estimates(
    likelihood: MarginalLikelihood, optimum: Optimum, notes: list[Note]
) -> Estimates:
    design, x = likelihood.design, optimum.point.x
    parameters = _parameter_vector(likelihood, optimum)
    dispersion = None
    if DISPERSION in parameters.blocks:
        dispersion = likelihood.family.dispersion(parameters[DISPERSION])
        if dispersion is None and design.family.nests:
            notes.append(_no_overdispersion(design.family.nests))

    at, convert = parameters.coefficients.positions, parameters.coefficients.matrix
    values, jacobian = parameters.coefficients.scaled(x)
    # This, and not a sandwich, shows signs of separation.
    vague = jacobian @ optimum.covariance[at, at] @ jacobian.T
    covariance = convert @ vague @ convert.T
    model_based = None
    if design.weights:
        model_based = covariance
        covariance = convert @ (jacobian @ parameters.covariance[at, at] @ jacobian.T) @ convert.T
    z_products = likelihood.mean_z_products()
    unbounded: list[int] = []
    if values.size and not (optimum.converged and vague.diagonal().max() < _SUSPECT_VARIANCE):
        moves = np.abs(separating_directions(likelihood) @ convert.T).max(axis=0, initial=0.0)
        unbounded = np.flatnonzero(moves > 1e-6 * np.abs(convert).max(axis=1)).tolist()
    if has_run_away(likelihood, optimum.point) and not unbounded:
        notes.append(_RUNAWAY)
    method = _method(design, likelihood.points)
    return Estimates(
        method=method,
        quadrature_points={"agq": likelihood.points, "laplace": 1}.get(method),
        kept=likelihood.basis.kept,
        coefficients=convert @ values,
        covariance=covariance,
        model_based=model_based,
        random=likelihood.random.estimates(parameters[FACTORS], design, z_products),
        fixed_variance=likelihood.fixed_variance(likelihood.split(x)[0]),
        dispersion=dispersion,
        log_likelihood=likelihood.layout.in_own_weights(optimum.point.value),
        n_parameters=x.size,
        converged=optimum.converged and not unbounded,
        unbounded=unbounded,
        notes=notes,
        parameters=parameters,
        z_products=z_products,
        optimum=optimum,
    )


def _parameter_vector(likelihood: MarginalLikelihood, optimum: Optimum) -> ParameterVector:
    design, n_shapes = likelihood.design, likelihood.family.n_shapes
    n_gaps = n_shapes if design.family.has_thresholds else 0
    blocks = Blocks(
        {
            COEFFICIENTS: likelihood.n_fixed,
            THRESHOLDS: n_gaps,
            DISPERSION: n_shapes - n_gaps,
            FACTORS: likelihood.random.n_parameters,
        }
    )
    matrix = _to_reported(likelihood)
    positions = blocks.span(COEFFICIENTS, THRESHOLDS)
    return ParameterVector(
        blocks,
        optimum.point.x,
        marginal_sandwich(likelihood, optimum) if design.weights else optimum.covariance,
        CoefficientTransform(positions, np.zeros(len(matrix)), matrix, n_gaps),
        FactorTransform(blocks[FACTORS], likelihood.random),
    )


def _no_overdispersion(nested: Family) -> Note:
    return Note(
        code="no_overdispersion",
        message=f"The counts vary no more than {nested.title} counts, so the dispersion is "
        f"infinite and the estimates are those of the {nested.name} family.",
    )


def _method(design: Design, points: int) -> MethodName:
    if not design.groupings:
        return "ml"
    return "laplace" if points == 1 else "agq"


def _to_reported(likelihood: MarginalLikelihood) -> Floats:
    """From the scaled β and the free thresholds to the reported coefficients."""
    family, matrix = likelihood.family, likelihood.basis.to_original()[likelihood.basis.kept]
    if not likelihood.design.family.has_thresholds:
        return matrix if family.n_predictors == 1 else block_diag(*[matrix] * family.n_predictors)
    p, free = len(matrix), family.n_shapes
    convert = np.zeros((p + free, p + free))
    convert[: free + 1, :p] = -matrix[0]
    convert[1 : free + 1, p:] = np.eye(free)
    convert[free + 1 :, :p] = matrix[1:]
    return convert
