"""Errors that overlook how closely an equation's m coefficients fit its J groups.

Maximum likelihood divides the groups' squares by J, though they have J - m df. In a balanced linear
model REML's covariance is J / (J - m) times ML's, unless the variance is zero. The other families
have no REML, so they get that factor.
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
        return False
    counts = [grouping.n_codes for grouping in design.groupings]
    fewest = min(count - sum(counts[:level]) for level, count in enumerate(counts))
    return not design.family.is_linear and fewest >= _LEAST_FACTOR * (fewest - most)


def _factor(design: Design, estimates: Estimates, equation: Equation, units: int) -> float:
    """Return the factor on the equation's part of the covariance."""
    factor = 1.0
    # A mean alone needs no more than its t on J - 1 df.
    if (
        equation.effects
        and 1 < equation.size < units
        and _has_variance(design, estimates, equation)
    ):
        factor = units / (units - equation.size)
    return factor if factor >= _LEAST_FACTOR else 1.0


def _has_variance(design: Design, estimates: Estimates, equation: Equation) -> bool:
    # A multinomial model has the columns once for each category.
    variances = estimates.random[equation.level].covariance.diagonal()
    return bool(variances.reshape(design.n_mean_predictors, -1)[:, list(equation.effects)].any())
