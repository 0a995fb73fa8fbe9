"""How much the coefficients owe to each group."""

from dataclasses import replace

import numpy as np

from tierfit.arrays import Floats
from tierfit.errors import InputError
from tierfit.estimation.choice import estimate
from tierfit.inference.df.choice import degrees_of_freedom
from tierfit.inference.diagnostics.deletion import one_step_changes
from tierfit.inference.fitted import Fitted
from tierfit.inference.predictions.figures import as_column
from tierfit.inference.predictions.parameters import Parameters
from tierfit.inference.rounding import without_noise
from tierfit.model.columns.labels import some_of
from tierfit.model.derived.coefficient_names import coefficient_names
from tierfit.model.derived.subset import keep_rows
from tierfit.model.grouping import Grouping
from tierfit.result import Note
from tierfit.runtime import checkpoint, serial_blas
from tierfit.schemas.diagnostics import Changes, InfluenceRequest, InfluenceResult

MAX_REFITS = 2000


def influence(fitted: Fitted, request: InfluenceRequest) -> InfluenceResult:
    """Return each group's Cook's distance, and the coefficients' changes without it."""
    design = fitted.design
    estimates = fitted.estimates
    parameters = Parameters(fitted)
    grouping = design.groupings[design.levels_named(request.group)[0]]
    first = design.n_thresholds
    if not estimates.converged:
        raise InputError("The fit did not converge, so there are no estimates to be influenced.")
    if not parameters.slopes.size:
        raise InputError("The model has no coefficient beside its thresholds to be influenced.")
    if design.weights and (
        design.groupings[0].n_groups <= parameters.slopes.size
        or degrees_of_freedom(design, replace(estimates.usual, named_df=None)).min() < 1.0
    ):
        raise InputError(
            "With sampling weights, Cook's distance needs more top-level groups than coefficients, "
            "and no coefficient that a single group decides. "
            "Measure the influence in the model without weights."
        )
    with serial_blas, np.errstate(all="ignore"):
        if request.method == "refit":
            changes = _refitted(fitted, grouping)[:, first:]
        else:
            changes = one_step_changes(parameters, grouping)
            if first:  # the thresholds moved together, as one intercept
                changes = changes[:, 1:]
        errors = estimates.usual.errors[first:]
        correlation = estimates.usual.covariance[first:, first:] / errors / errors[:, None]
        changes = without_noise(changes, errors)
        scaled = changes / errors
        distances = (scaled @ np.linalg.inv(correlation) * scaled).mean(axis=1)
    labels = list(grouping.labels())
    notes = []
    if lost := [labels[code] for code in np.isnan(distances).nonzero()[0].tolist()]:
        message = (
            f"Without any one of these groups the model cannot be estimated: {some_of(lost)}. "
            "Some estimate rests on that group alone."
        )
        notes.append(Note(code="indispensable_group", message=message))
    names = coefficient_names(design, estimates.kept)[first:]
    return InfluenceResult(
        group=grouping.name,
        method=request.method,
        labels=labels,
        n_rows=grouping.sizes()[: grouping.n_groups].tolist(),
        cooks_distance=as_column(distances),
        coefficients=[
            Changes(term=name, se=se, change=as_column(change))
            for name, se, change in zip(names, errors, changes.T, strict=True)
        ],
        notes=notes,
    )


def _refitted(fitted: Fitted, grouping: Grouping) -> Floats:
    """Return the coefficients' change from refitting without each group, NaN where that fails."""
    design = fitted.design
    estimates = fitted.estimates
    if grouping.n_groups > MAX_REFITS:
        raise InputError(
            f"'{grouping.name}' has {grouping.n_groups:,} groups, and the limit is "
            f"{MAX_REFITS:,} refits. Use the method 'one_step'."
        )
    if design.spec.reml and not fitted.result.reml:  # it had no restricted maximum
        design = replace(design, spec=design.spec.by_maximum_likelihood())
    # With the same rule of integration, its error is no part of a change.
    if estimates.quadrature_points:
        spec = design.spec.model_copy(update={"quadrature_points": estimates.quadrature_points})
        design = replace(design, spec=spec, quadrature_group=fitted.result.quadrature_group)
    changes = np.full((grouping.n_groups, estimates.coefficients.size), np.nan)
    for code, change in enumerate(changes):
        checkpoint()
        rest = keep_rows(design, ~grouping.rows_in([code]))
        needed = len(design.outcome.categories or ()) or 2
        lacks_values = np.unique(rest.outcome.values).size < needed
        if lacks_values or any(other.n_groups < 2 for other in rest.groupings):
            continue
        try:
            refit = estimate(rest)
        except InputError:
            continue
        if refit.converged and refit.kept == estimates.kept:
            change[:] = refit.coefficients - estimates.coefficients
    return changes
