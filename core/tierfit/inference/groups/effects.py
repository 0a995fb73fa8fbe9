"""Each group's modes, its coefficients with and without shrinkage, and their reliabilities."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from tierfit.arrays import Floats
from tierfit.errors import InputError
from tierfit.estimation.effects import linear_predictor
from tierfit.estimation.estimates import GroupEffects
from tierfit.estimation.objective import group_effects
from tierfit.inference.fitted import Fitted
from tierfit.inference.groups.equations import Equations
from tierfit.inference.groups.sampling import ScaledColumns, row_information, sampling_variances
from tierfit.inference.measures.levels import holds
from tierfit.inference.rounding import without_noise
from tierfit.inference.row_noise import row_noise
from tierfit.inference.weighted import effect_notes
from tierfit.model.columns.labels import sorted_order
from tierfit.result import Note
from tierfit.runtime import checkpoint, serial_blas
from tierfit.schemas.groups import GroupingEffects, GroupsRequest, GroupsResult, TermByGroup

_USUAL = GroupsRequest()
_NO_OLS = Note(code="no_ols", message="Least-squares coefficients are for gaussian models only.")
_NO_RELIABILITY = Note(
    code="no_reliability", message="Reliabilities are not given for a multinomial outcome."
)


def groups(fitted: Fitted, request: GroupsRequest = _USUAL) -> GroupsResult:
    """Return each group's conditional modes, its coefficients, and their reliabilities.

    The coefficients are empirical Bayes and, for a linear model, least squares. The reliability is
    τ / (τ + sampling variance), as in Bassiri (1988).
    """
    design = fitted.design
    if not fitted.result.converged:
        raise InputError("The fit did not converge, so its groups' effects would mean nothing.")
    levels = design.levels_named(request.group)
    with serial_blas:
        effects = group_effects(design, fitted.estimates)
        eta = linear_predictor(design, fitted.estimates, effects)
        groupings = [_describe(fitted, effects, eta, level) for level in levels]
    notes = [] if design.family.is_linear else [_NO_OLS]
    if design.family.has_predictor_per_category:
        notes.append(_NO_RELIABILITY)
    for grouping in groupings:
        if count := (grouping.terms[0].reliability or []).count(None):
            message = (
                f"In {count:,} of the groups of '{grouping.group}' the rows are too few or too "
                "alike to give coefficients of their own. These have no least-squares estimate or "
                "reliability, and the mean reliability leaves them out."
            )
            notes.append(Note(code="groups_without_own_fit", message=message))
    return GroupsResult(groupings=groupings, notes=notes + effect_notes(design))


def _describe(
    fitted: Fitted, effects: Sequence[GroupEffects], eta: Floats, level: int
) -> GroupingEffects:
    design = fitted.design
    variances = fitted.estimates.random
    grouping = design.groupings[level]
    modes, covariances = effects[level]
    equations = Equations(grouping)
    shrunken = modes + sum(_expected_parts(fitted, effects, level, equations))
    chain = range(level, len(effects) if design.nested else level + 1)
    ols = reliability = None
    sds = np.sqrt(np.maximum(np.einsum("aaj->aj", covariances), 0.0))
    errors = sds
    if len(eta) == 1:
        noise = row_noise(design, fitted.estimates)
        scaled = [ScaledColumns(design.groupings[k], noise, design.weights) for k in chain]
        lower = [variances[k].covariance for k in chain[1:]]
        sampling = sampling_variances(scaled, lower, row_information(fitted, eta[0]))
        tau = variances[level].covariance.diagonal()[:, None]
        reliability = tau / (tau + sampling)
        errors = np.fmax(np.sqrt(sampling), sds)
    if design.family.is_linear:
        # The effects of the groups within this one are part of what its rows show.
        kept = [
            effect._replace(modes=0.0 * effect.modes) if holds(design, level, k) else effect
            for k, effect in enumerate(effects)
        ]
        residuals = design.outcome.values - linear_predictor(design, fitted.estimates, kept)[0]
        ols = without_noise(shrunken + scaled[0].least_squares(residuals), errors)
    modes = without_noise(modes, sds)
    shrunken = without_noise(shrunken, errors)

    labels = grouping.labels()
    order = np.array(sorted_order(labels))
    counts = design.weights.groups[grouping.name][order] if design.weights else np.ones(order.size)
    terms = []
    for k, term in enumerate(fitted.result.random[level].terms):
        reliabilities = mean_reliability = None
        if reliability is not None:
            reliabilities = _listed(reliability[k, order])
            mean_reliability = _mean(reliability[k, order], counts)
        terms.append(
            TermByGroup(
                term=term,
                mode=modes[k, order].tolist(),
                sd=sds[k, order].tolist(),
                empirical_bayes=shrunken[k, order].tolist(),
                ols=None if ols is None else _listed(ols[k, order]),
                reliability=reliabilities,
                mean_reliability=mean_reliability,
            )
        )
    return GroupingEffects(
        group=grouping.name,
        labels=[labels[code] for code in order.tolist()],
        n_obs=equations.sizes[order].tolist(),
        terms=terms,
    )


def _expected_parts(
    fitted: Fitted, effects: Sequence[GroupEffects], level: int, equations: Equations
) -> Iterator[Floats]:
    """Yield what each fixed column, and each effect of a level above, adds to the coefficients.

    Each array has shape (n_effects, n_groups).
    """
    design = fitted.design
    estimates = fitted.estimates
    count = estimates.random_part.n_predictors
    kept = estimates.kept
    values = estimates.coefficients
    if design.family.has_thresholds:
        kept = kept[1:]
        values = values[len(fitted.result.thresholds) :]
    sources = [([design.fixed.parts[k] for k in kept], values.reshape(count, -1, 1))]
    for k, above in enumerate(design.groupings):
        if holds(design, k, level):
            modes = effects[k].modes[:, design.groupings[level].parents_in(above)]
            sources.append((list(above.columns.parts), modes.reshape(count, -1, modes.shape[1])))
    for columns, coefficients in sources:
        for k, parts in enumerate(columns):
            checkpoint()
            weights = equations.weights(parts)
            if weights is not None:
                yield (coefficients[:, k, None] * weights).reshape(-1, weights.shape[1])


def _mean(values: Floats, counts: Floats) -> float | None:
    known = ~np.isnan(values)
    return float(np.average(values[known], weights=counts[known])) if known.any() else None


def _listed(values: Floats) -> list[float | None]:
    return [None if math.isnan(value) else value for value in values.tolist()]
