"""Coefficients whose errors rest on a variance that maximum likelihood understates.

An equation with m coefficients leaves J groups J - m df, but ML divides their squares by J. In a
balanced linear model REML's covariance of those coefficients is J / (J - m) times ML's, unless the
variance is on its boundary. The other families have no REML, so they get that factor.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from tierfit.algebra.dense import orthonormalise
from tierfit.arrays import Floats
from tierfit.estimation.estimates import Estimates
from tierfit.inference.coefficients import positions_of
from tierfit.inference.df.between_within import INTERCEPT_EQUATION, cell_means, levels_of
from tierfit.model.design import Design

# A smaller factor widens an error by less than 3%.
_LEAST_FACTOR = 1.06


def allow_for_variance_bias(design: Design, estimates: Estimates) -> tuple[Floats, list[int]]:
    """The covariance, and the positions of the coefficients for whose sake it is wider."""
    usual, count = estimates.covariance, estimates.coefficients.size
    if design.spec.family == "gaussian" or design.weights or estimates.unbounded:
        return usual, []
    ranks, factors = np.zeros(count), np.ones(count)
    for rank, (columns, factor) in enumerate(_equations(design, estimates)):
        at = [k for column in columns for k in _positions(design, estimates, column)]
        ranks[at], factors[at] = rank + 1, factor
    if not (widened := np.flatnonzero(factors > 1.0).tolist()):
        return usual, []
    # Thresholds and cell means share one intercept. Their differences vary within the groups.
    combinations = np.eye(count)
    for first, *others in _sharing_an_intercept(design, estimates):
        combinations[others, first], ranks[others], factors[others] = -1.0, 0, 1.0
    # In this order, each equation's part is what the ones before leave of its covariance. So the
    # parts do not depend on where a predictor is zero.
    order = ranks.argsort(kind="stable")
    root = _root(combinations[order] @ usual @ combinations[order].T)
    parts = np.linalg.solve(combinations[order], root)
    return usual + (parts * (factors[order] - 1.0)) @ parts.T, widened


def _equations(design: Design, estimates: Estimates) -> Iterator[tuple[list[int], float]]:
    """Each one's columns and factor: from the most groups to the fewest, and intercepts last."""
    levels = zip(design.groupings, estimates.random, levels_of(design, estimates.kept), strict=True)
    for grouping, random, (equations, units) in reversed([*levels]):
        # What the earlier effects leave of each; a multinomial model has them for each category.
        variances = orthonormalise(random.covariance, 1e-8)[1].reshape(design.n_predictors, -1)
        for index, values in reversed([*enumerate(grouping.columns.values)]):
            equation = INTERCEPT_EQUATION if values is None else index
            columns = [column for column, own in equations.items() if own == equation]
            # The intervals of a mean alone hold as they are.
            is_biased = 1 < len(columns) < units and variances[:, index].any()
            factor = units / (units - len(columns)) if is_biased else 1.0
            yield columns, factor if factor >= _LEAST_FACTOR else 1.0


def _positions(design: Design, estimates: Estimates, column: int) -> Sequence[int]:
    if design.n_thresholds and column == 0:
        return range(design.n_thresholds)
    return positions_of(design, estimates, estimates.kept.index(column))


def _sharing_an_intercept(design: Design, estimates: Estimates) -> list[Sequence[int]]:
    if design.n_thresholds:
        return [range(design.n_thresholds)]
    cells = cell_means(design, estimates.kept)
    return list(zip(*(_positions(design, estimates, column) for column in cells), strict=True))


def _root(covariance: Floats) -> Floats:
    """Cholesky's factor, with a column of zeros where rounding leaves a variable nothing."""
    inverse, lengths = orthonormalise(covariance, 1e-14)
    return covariance @ (inverse * (lengths > 0.0))
