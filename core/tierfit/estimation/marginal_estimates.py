"""From the maximum of a `MarginalLikelihood` to estimates in the user's own units."""

import numpy as np
from scipy.linalg import block_diag

from tierfit.arrays import Floats, add_up
from tierfit.estimation.block_likelihood import BlockLikelihood
from tierfit.estimation.estimates import Estimates, PartEstimates, inverse_dispersions
from tierfit.estimation.marginal_likelihood import MarginalLikelihood
from tierfit.estimation.optimiser import Optimum, has_run_away, is_stationary
from tierfit.estimation.parameters import (
    COEFFICIENTS,
    DISPERSION,
    FACTORS,
    THRESHOLDS,
    CoefficientTransform,
    FactorTransform,
    ParameterVector,
)
from tierfit.estimation.sandwich import marginal_sandwich
from tierfit.estimation.separation import separating_directions
from tierfit.families import Family
from tierfit.families.description import MethodName
from tierfit.model.design import Design
from tierfit.result import Note

# In the scaled columns, a coefficient with a larger variance than this may be separated.
_SUSPECT_VARIANCE = 100.0
# In the scaled columns, less information than this means a standard error above 100.
_NO_INFORMATION = 1e-4

_RUNAWAY = Note(
    code="unbounded_variance",
    message="A variance grows without bound: given its group and the predictors, each outcome is "
    "all but certain. The data hold too few events, or too little variation within groups, for "
    "these random effects.",
)


def marginal_estimates(
    likelihood: MarginalLikelihood, optimum: Optimum, notes: list[Note], *, restricted: bool = False
) -> Estimates:
    """Return the estimates at this optimum, with these notes and any that they call for."""
    design, x = likelihood.design, optimum.point.x
    parameters = _parameter_vector(likelihood, optimum)
    parts = _part_estimates(likelihood, parameters)
    # Towards a part's limit the likelihood rises for ever, by less and less, so no search ends.
    has_limit = any(part.unbounded for part in parts.values())
    if has_limit and is_stationary(optimum) and not has_run_away(likelihood, optimum.point):
        is_only_local = any(note.code == _RUNAWAY.code for note in notes)
        optimum = optimum._replace(converged=not is_only_local)
    dispersion, mean_inverse_dispersion = None, None
    if DISPERSION in parts:
        columns = design.predictor(DISPERSION).columns.values
        by_row = inverse_dispersions(parts[DISPERSION], columns, design.n_obs)
        mean_inverse_dispersion = float(np.average(by_row, weights=design.population))
    elif DISPERSION in parameters.blocks:
        dispersion = likelihood.family.dispersion(parameters[DISPERSION].item())
        mean_inverse_dispersion = 0.0 if dispersion is None else 1.0 / dispersion
        if dispersion is None and design.family.nests:
            notes.append(_no_overdispersion(design.family.nests))

    positions, to_reported = parameters.coefficients.positions, parameters.coefficients.matrix
    values, jacobian = parameters.coefficients.scaled(x)
    # This, and not a sandwich, shows signs of separation.
    scaled_covariance = jacobian.dot(optimum.covariance[positions, positions]).dot(jacobian.T)
    covariance = to_reported.dot(scaled_covariance).dot(to_reported.T)
    model_based = None
    if design.weights:
        model_based = covariance
        sandwich = jacobian @ parameters.covariance[positions, positions] @ jacobian.T
        covariance = to_reported @ sandwich @ to_reported.T

    unbounded: list[int] = []
    is_precise = all(value < _SUSPECT_VARIANCE for value in scaled_covariance.diagonal().tolist())
    if values.size and not (optimum.converged and is_precise):
        unbounded = _moved_by(separating_directions(likelihood)[:, positions], to_reported)
    if has_run_away(likelihood, optimum.point) and not unbounded:
        notes.append(_RUNAWAY)

    log_likelihood = likelihood.layout.in_own_weights(optimum.point.value)
    if restricted:
        # As in REML, the information is that of the coefficients in the user's own units.
        log_likelihood += np.linalg.slogdet(to_reported)[1]
    method = _method(design, likelihood.points)
    z_products = likelihood.mean_z_products()
    return Estimates(
        method=method,
        quadrature_points={"agq": likelihood.points, "laplace": 1}.get(method),
        kept=likelihood.fixed.bases[0].kept,
        coefficients=to_reported.dot(values),
        covariance=covariance,
        model_based=model_based,
        parts=parts,
        random=likelihood.random.estimates(parameters[FACTORS], design, z_products),
        fixed_variance=likelihood.fixed_variance(x),
        dispersion=dispersion,
        mean_inverse_dispersion=mean_inverse_dispersion,
        log_likelihood=log_likelihood,
        is_restricted=restricted,
        n_parameters=x.size,
        converged=optimum.converged and not unbounded,
        unbounded=unbounded,
        notes=notes,
        parameters=parameters,
        z_products=z_products,
        optimum=optimum,
    )


def _parameter_vector(likelihood: MarginalLikelihood, optimum: Optimum) -> ParameterVector:
    design, blocks = likelihood.design, likelihood.blocks
    matrix = _to_reported(likelihood)
    positions = blocks.span(COEFFICIENTS, THRESHOLDS)
    n_gaps = max(design.n_thresholds - 1, 0)
    return ParameterVector(
        blocks,
        optimum.point.x,
        marginal_sandwich(likelihood, optimum) if design.weights else optimum.covariance,
        CoefficientTransform(positions, np.zeros(len(matrix)), matrix, n_gaps),
        FactorTransform(blocks[FACTORS], likelihood.random),
    )


def _to_reported(likelihood: MarginalLikelihood) -> Floats:
    """Return the matrix from the mean's scaled β and free thresholds to the reported ones."""
    design, matrix = likelihood.design, likelihood.fixed.to_original(0)
    if design.n_mean_predictors > 1:
        return block_diag(*[matrix] * design.n_mean_predictors)
    if not design.n_thresholds:
        return matrix
    # The intercept goes, and is taken from every threshold. The first of those was fixed at 0.
    p, n_thresholds = len(matrix), design.n_thresholds
    convert = np.zeros((p + n_thresholds - 1,) * 2)
    convert[:n_thresholds, :p] = -matrix[0]
    convert[1:n_thresholds, p:] = np.eye(n_thresholds - 1)
    convert[n_thresholds:, :p] = matrix[1:]
    return convert


def _part_estimates(
    likelihood: MarginalLikelihood, parameters: ParameterVector
) -> dict[str, PartEstimates]:
    """Return the coefficients of each part, but for a dispersion without a formula."""
    design, fixed = likelihood.design, likelihood.fixed
    reported = {*design.family.parts, *(part.name for part in design.parts)}
    if reported:
        likelihood.evaluate(parameters.values.copy())  # for the rows' scores
    parts = {}
    for position in range(design.n_mean_predictors, len(design.predictors)):
        if (name := design.predictors[position].name) in reported:
            to_reported = fixed.to_original(position)
            parts[name] = PartEstimates(
                kept=fixed.bases[position].kept,
                coefficients=to_reported @ parameters[name],
                covariance=to_reported @ parameters.covariance_of(name) @ to_reported.T,
                unbounded=_moved_by(_flat_directions(likelihood, position), to_reported),
            )
    return parts


def _flat_directions(likelihood: MarginalLikelihood, position: int) -> Floats:
    """Return, as rows, the directions of a predictor's β about which the data say nothing.

    Such is one towards an infinite dispersion in some rows. The information comes from the squares
    of the rows' scores, because the Hessian's finite differences are too rough to show a zero.
    """

    def information(share: BlockLikelihood) -> Floats:
        scores = (
            likelihood.fixed.columns_of(position, share.x) * share.integral.model.scores[position]
        )
        return scores @ scores.T

    values, vectors = np.linalg.eigh(np.nan_to_num(add_up(map(information, likelihood.by_block))))
    return vectors[:, values < _NO_INFORMATION].T


def _moved_by(directions: Floats, to_reported: Floats) -> list[int]:
    """Return the positions of the reported coefficients that change along these scaled ones."""
    moves = np.abs(directions @ to_reported.T).max(axis=0, initial=0.0)
    return np.flatnonzero(moves > 1e-6 * np.abs(to_reported).max(axis=1)).tolist()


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
