"""Errors that overlook how closely an equation's m coefficients fit its J groups.

Maximum likelihood divides the groups' squares by J, though they have J - m df. In a balanced linear
model REML's covariance is J / (J - m) times ML's, unless the variance is zero. The other families
have no REML, so they get that factor.

A sandwich sees scores that the fit has shrunk by the groups' leverage. HC3 undoes that, and is
taken here with the leverage that each group's weight alone would give it.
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
_LEAST_LEVERAGE = 0.025  # of the heaviest group, for that factor
_MOST_STEPS = 200


def allow_for_equation_bias(design: Design, estimates: Estimates) -> tuple[Floats, list[int]]:
    """The covariance, and the positions of the coefficients for whose sake it is wider."""
    count = estimates.coefficients.size
    if not _may_matter(design, len(estimates.kept)):
        return estimates.covariance, []
    ranks, factors = np.zeros(count), np.ones(count)
    for rank, (columns, factor) in enumerate(_equations(design, estimates)):
        at = [k for column in columns for k in _positions(design, estimates, column)]
        ranks[at], factors[at] = rank + 1, factor
    widened = [k for k in np.flatnonzero(factors > 1.0).tolist() if k not in estimates.unbounded]
    if not widened:
        return estimates.covariance, []
    # Thresholds and cell means stand for an intercept, and for their differences from it.
    combinations = np.eye(count)
    for first, *others in _sharing_an_intercept(design, estimates):
        combinations[others, first] = -1.0
    ranks[1 : design.n_thresholds], factors[1 : design.n_thresholds] = 0, 1.0
    # In this order, each equation's part is what the ones before leave of its covariance. So the
    # parts do not depend on where a predictor is zero.
    order = ranks.argsort(kind="stable")
    root = _root(combinations[order] @ estimates.finite_covariance @ combinations[order].T)
    parts = np.linalg.solve(combinations[order], root)
    return estimates.covariance + (parts * (factors[order] - 1.0)) @ parts.T, widened


def _may_matter(design: Design, most: int) -> bool:
    """Judged without a pass over the rows, as if all coefficients stood in one equation."""
    if design.weights:
        weights = design.weights.groups[design.groupings[0].name]
        return most * weights.max() > _LEAST_LEVERAGE * weights.sum()
    counts = [grouping.n_codes for grouping in design.groupings]
    fewest = min(count - sum(counts[:level]) for level, count in enumerate(counts))
    return design.spec.family != "gaussian" and fewest >= _LEAST_FACTOR * (fewest - most)


def _sandwich_factor(design: Design, size: int) -> float:
    """Each group's odds of leverage are taken to follow its weight, and the leverages sum to m."""
    assert design.weights
    weights, scale = design.weights.groups[design.groupings[0].name], 0.0
    for _ in range(_MOST_STEPS):  # Newton's, which approach from below
        left = 1.0 / (1.0 + scale * weights)
        if (short := size - scale * weights.dot(left)) < 1e-9:
            break
        scale += short / weights.dot(left * left)
    squares = (1.0 - left) ** 2
    return (1.0 - 1.0 / weights.size) * squares.sum() / squares.dot(left * left)


def _equations(design: Design, estimates: Estimates) -> Iterator[tuple[list[int], float]]:
    """Each one's columns and factor: from the most groups to the fewest, and intercepts last."""
    for level, (equations, units) in reversed([*enumerate(levels_of(design, estimates.kept))]):
        found = []
        for equation, varies in _varying(design, estimates, level).items():
            columns = [column for column, own in equations.items() if own == equation]
            factor = 1.0
            # A mean alone needs no more than its t on J - 1 df.
            if 1 < len(columns) < units:
                if design.weights and level == 0:
                    factor = _sandwich_factor(design, len(columns))
                elif not design.weights and varies:
                    factor = units / (units - len(columns))
            factor = factor if factor >= _LEAST_FACTOR else 1.0
            found.append((equation == INTERCEPT_EQUATION, factor, columns))
        yield from ((columns, factor) for _, factor, columns in sorted(found))


def _varying(design: Design, estimates: Estimates, level: int) -> dict[int, bool]:
    """For each of a level's equations that has a random effect, whether that has any variance."""
    columns = design.groupings[level].columns
    # A multinomial model has the columns once for each category.
    variances = estimates.random[level].covariance.diagonal().reshape(design.n_predictors, -1)
    found = {k: bool(own.any()) for k, own in enumerate(variances.T)}
    if columns.values[0] is None:
        found[INTERCEPT_EQUATION] = found.pop(0)
    elif cells := cell_means(columns, range(len(found))):
        found[INTERCEPT_EQUATION] = any(found[k] for k in cells)
    return found


def _positions(design: Design, estimates: Estimates, column: int) -> Sequence[int]:
    if design.n_thresholds and column == 0:
        return range(design.n_thresholds)
    return positions_of(design, estimates, estimates.kept.index(column))


def _sharing_an_intercept(design: Design, estimates: Estimates) -> list[Sequence[int]]:
    if design.n_thresholds:
        return [range(design.n_thresholds)]
    cells = cell_means(design.fixed, estimates.kept)
    return list(zip(*(_positions(design, estimates, column) for column in cells), strict=True))


def _root(covariance: Floats) -> Floats:
    """Cholesky's factor, with a column of zeros where rounding leaves a variable nothing."""
    inverse, lengths = orthonormalise(covariance, 1e-14)
    return covariance @ (inverse * (lengths > 0.0))
