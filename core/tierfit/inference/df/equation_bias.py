"""Errors that overlook how closely an equation's m coefficients fit its J groups.

Maximum likelihood divides the groups' squares by J, though they have J - m df. In a balanced linear
model REML's covariance is J / (J - m) times ML's, unless the variance is zero. The other families
have no REML, so they get that factor.

A sandwich sees scores that the fit has shrunk by the groups' leverage. HC3 undoes that, and is
taken here with the leverage that each group's weight alone would give it.
"""

import numpy as np

from tierfit.arrays import Floats
from tierfit.estimation.estimates import Estimates
from tierfit.inference.df.between_within import all_levels
from tierfit.inference.df.equations import Equation
from tierfit.inference.df.strata import strata_of
from tierfit.model.design import Design

# A smaller factor widens an error by less than 3%.
_LEAST_FACTOR = 1.06
_LEAST_LEVERAGE = 0.025  # of the heaviest group, for that factor
_MOST_STEPS = 200


def allow_for_equation_bias(design: Design, estimates: Estimates) -> tuple[Floats, list[int]]:
    """Return the covariance, and the positions of the coefficients for whose sake it is wider."""
    covariance, groupings = estimates.covariance, design.groupings
    if not _may_matter(design, len(estimates.kept)):
        return covariance, []
    levels = all_levels(design, estimates.kept)
    pairs = [
        (equation, _factor(design, estimates, equation, levels.units[equation.level]))
        for equation in levels.equations.members
    ]
    if all(factor == 1.0 for _, factor in pairs):
        return covariance, []
    # In this order, each equation's part is what the later ones leave of the covariance. So the
    # parts do not depend on where a predictor is zero.
    pairs.sort(key=lambda p: (groupings[p[0].level].n_codes, not p[0].is_intercept, -p[1]))
    factors = [factor for _, factor in pairs]
    directions = [equation.directions for equation, _ in pairs]
    strata = strata_of(design, levels.equations, directions, [*factors, 1.0], estimates.errors)
    finite = estimates.finite_covariance
    for contrasts, factor in zip(strata.contrasts(finite), factors, strict=True):
        part = finite @ contrasts
        covariance = covariance + (factor - 1.0) * (part @ part.T)
    return covariance, np.flatnonzero(strata.values_of(np.eye(len(finite))) > 1.0).tolist()


def _may_matter(design: Design, most: int) -> bool:
    """Judged without a pass over the rows, as if all coefficients stood in one equation."""
    if design.weights:
        weights = design.weights.groups[design.groupings[0].name]
        return most * weights.max() > _LEAST_LEVERAGE * weights.sum()
    counts = [grouping.n_codes for grouping in design.groupings]
    fewest = min(count - sum(counts[:level]) for level, count in enumerate(counts))
    return not design.family.is_linear and fewest >= _LEAST_FACTOR * (fewest - most)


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


def _factor(design: Design, estimates: Estimates, equation: Equation, units: int) -> float:
    """Return the factor on the equation's part of the covariance."""
    factor = 1.0
    # A mean alone needs no more than its t on J - 1 df.
    if equation.effects and 1 < equation.size < units:
        if design.weights and equation.level == 0:
            factor = _sandwich_factor(design, equation.size)
        elif not design.weights and _has_variance(design, estimates, equation):
            factor = units / (units - equation.size)
    return factor if factor >= _LEAST_FACTOR else 1.0


def _has_variance(design: Design, estimates: Estimates, equation: Equation) -> bool:
    # A multinomial model has the columns once for each category.
    variances = estimates.random[equation.level].covariance.diagonal()
    return bool(variances.reshape(design.n_mean_predictors, -1)[:, list(equation.effects)].any())
