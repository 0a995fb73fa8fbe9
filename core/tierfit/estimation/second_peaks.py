"""Likelihoods with two peaks in Λ: when to suspect one, and where else to start from."""

import numpy as np

from tierfit.arrays import Floats
from tierfit.estimation.layout import Layout
from tierfit.estimation.optimiser import Optimum
from tierfit.estimation.random_part import RandomPart

_UNEQUAL = 10
# On the scale of a link, a standard error of 2 for a standard deviation.
_VAGUE_VARIANCE = 4.0


def for_typical_groups(random: RandomPart, layout: Layout, parameters: Floats) -> Floats | None:
    """Larger variances, if a few huge groups may have decided on ones too small for the rest.

    Huge groups that happen to be alike make a narrow peak near zero.
    """
    factors, raised = random.factors(parameters), False
    for level, factor in enumerate(factors):
        sizes = layout.group_sizes(level)
        if np.maximum.reduce(sizes) > _UNEQUAL * int(np.minimum.reduce(sizes)):
            typical = float(np.median(sizes))
            if sizes.max() > _UNEQUAL * typical and (factor.diagonal() ** 2 * typical < 0.2).any():
                factors[level], raised = np.eye(len(factor)) * min(2.0 / typical**0.5, 1.0), True
    return random.parameters(factors) if raised else None


def if_vague(random: RandomPart, optimum: Optimum) -> Floats | None:
    """Variances near zero, if the data say next to nothing about them, as with very few events."""
    variances = optimum.covariance.diagonal()[optimum.point.x.size - random.n_parameters :]
    if not max(variances.tolist(), default=0.0) > _VAGUE_VARIANCE:
        return None
    return random.parameters([0.1 * np.eye(q) for q in random.sizes])


def is_higher(other: Optimum, first: Optimum) -> bool:
    return other.converged and other.point.value > first.point.value + 1e-6
