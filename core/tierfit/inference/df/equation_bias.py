"""Errors that overlook how closely an equation's m coefficients fit its J groups.

Maximum likelihood divides the groups' squares by J, though they have J - m df. In a balanced linear
model REML's covariance is J / (J - m) times ML's, unless the variance is on its boundary. The other
families have no REML, so they get that factor.

A sandwich sees scores that the fit has shrunk by the groups' leverage. HC3 undoes that, and is
taken here with the mean leverage: m over Kish's effective number of groups.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from tierfit.algebra.dense import orthonormalise
from tierfit.arrays import Floats
from tierfit.estimation.estimates import Estimates
from tierfit.inference.coefficients import positions_of
from tierfit.inference.df.between_within import INTERCEPT_EQUATION, cell_means, levels_of
from tierfit.inference.weighted import effective_groups
from tierfit.model.design import Design

# A smaller factor widens an error by less than 3%.
_LEAST_FACTOR = 1.06


def allow_for_equation_bias(design: Design, estimates: Estimates) -> tuple[Floats, list[int]]:
    """The covariance, and the positions of the coefficients for whose sake it is wider."""
    usual, count = estimates.covariance, estimates.coefficients.size
    if estimates.unbounded or not _may_matter(design, len(estimates.kept)):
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


def _may_matter(design: Design, most: int) -> bool:
    """Judged without a pass over the rows, as if all coefficients stood in one equation."""
    if design.weights:
        return _sandwich_factor(design, most) >= _LEAST_FACTOR
    counts = [grouping.n_codes for grouping in design.groupings]
    fewest = min(count - sum(counts[:level]) for level, count in enumerate(counts))
    return design.spec.family != "gaussian" and fewest >= _LEAST_FACTOR * (fewest - most)


def _sandwich_factor(design: Design, size: int) -> float:
    count, effective = design.groupings[0].n_groups, effective_groups(design)
    return (count - 1) / count * (effective / max(effective - size, 1.0)) ** 2


def _equations(design: Design, estimates: Estimates) -> Iterator[tuple[list[int], float]]:
    """Each one's columns and factor: from the most groups to the fewest, and intercepts last."""
    for level, (equations, units) in reversed([*enumerate(levels_of(design, estimates.kept))]):
        # What the earlier effects leave of each; a multinomial model has them for each category.
        variances = orthonormalise(estimates.random[level].covariance, 1e-8)[1]
        variances = variances.reshape(design.n_predictors, -1)
        for index, values in reversed([*enumerate(design.groupings[level].columns.values)]):
            equation = INTERCEPT_EQUATION if values is None else index
            columns = [column for column, own in equations.items() if own == equation]
            factor = 1.0
            # A mean alone needs no more than its t on J - 1 df.
            if 1 < len(columns) < units:
                if design.weights and level == 0:
                    factor = _sandwich_factor(design, len(columns))
                elif not design.weights and variances[:, index].any():
                    factor = units / (units - len(columns))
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
