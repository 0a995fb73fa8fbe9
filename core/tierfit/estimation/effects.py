"""What a fitted model says about each group and each row."""

from collections.abc import Sequence

import numpy as np

from tierfit.arrays import Floats
from tierfit.estimation.estimates import Estimates, GroupEffects
from tierfit.estimation.linear_likelihood import LinearLikelihood
from tierfit.estimation.marginal_likelihood import MarginalLikelihood
from tierfit.estimation.optimiser import Point
from tierfit.model.design import Design
from tierfit.model.design_columns import Columns


def effects_at(
    design: Design, likelihood: LinearLikelihood | MarginalLikelihood, point: Point
) -> list[GroupEffects]:
    """Return each grouping's effects at a point of the likelihood, in the design's order."""
    random = likelihood.random
    found = {
        grouping.name: GroupEffects(*(np.empty((*[q] * k, grouping.n_codes)) for k in (1, 2)))
        for grouping, q in zip(random.groupings, random.sizes, strict=True)
    }
    for block, modes, covariances in likelihood.posteriors(point):
        for level, effects in enumerate(found.values()):
            convert, groups = random.to_original(level), block.groups[level]
            effects.modes[:, groups] = convert @ modes[level]
            effects.covariances[:, :, groups] = convert @ np.tensordot(
                convert, covariances[level], 1
            )
    return [found[grouping.name] for grouping in design.groupings]


def linear_predictor(
    design: Design, estimates: Estimates, effects: Sequence[GroupEffects] | None = None
) -> Floats:
    """Xβ + offset, and + Zb if `effects` are given, of shape (M, n_obs).

    An ordinal model's has no intercept: its thresholds stand in for one.
    """
    kept, coefficients = estimates.kept, estimates.coefficients
    if design.family.has_thresholds:
        kept = kept[1:]
        coefficients = coefficients[coefficients.size - len(kept) :]
    count = estimates.random_part.n_predictors
    eta = np.zeros((count, design.n_obs))
    if design.offset is not None:
        eta += design.offset
    _add_columns(eta, design.fixed, kept, coefficients.reshape(count, -1, 1))
    for grouping, (modes, _) in zip(design.groupings, effects or (), strict=False):
        by_row = grouping.spread(modes).reshape(count, -1, design.n_obs)
        _add_columns(eta, grouping.columns, range(by_row.shape[1]), by_row)
    return eta


def _add_columns(eta: Floats, columns: Columns, chosen: Sequence[int], weights: Floats) -> None:
    for position, index in enumerate(chosen):
        column = columns.values[index]
        eta += weights[:, position] if column is None else weights[:, position] * column
