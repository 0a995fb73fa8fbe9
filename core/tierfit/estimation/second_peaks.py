"""Likelihoods with two peaks in Λ: when to suspect one, and where else to start from."""

import numpy as np

from tierfit.arrays import Floats
from tierfit.estimation.layout import Layout
from tierfit.estimation.marginal_likelihood import MarginalLikelihood
from tierfit.estimation.optimiser import Optimum
from tierfit.estimation.parameters import COEFFICIENTS, FACTORS
from tierfit.estimation.random_part import RandomPart
from tierfit.model.design import Design, Outcome

_UNEQUAL = 10
# Of an entry of Λ, on the scale of a link.
_DOUBTFUL_VARIANCE = 0.25
_FEW_EVENTS = 12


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


def other_starts(likelihood: MarginalLikelihood, first: Floats, optimum: Optimum) -> list[Floats]:
    """The first start of a model that is not gaussian, with each other Λ that is worth a search."""
    design, random = likelihood.design, likelihood.random
    larger = for_typical_groups(
        random, likelihood.layout, optimum.point.x[likelihood.blocks[FACTORS]]
    )
    found, starts = [] if larger is None else [larger], []
    # Second peaks are mostly Laplace's, and quadrature in many dimensions is slow to repeat.
    if likelihood.points == 1 or sum(random.sizes) <= 2:
        found += _if_vague(design, random, optimum)
    for entries in found:
        starts.append(np.concatenate([first[: -entries.size], entries]))
        if design.outcome.categories:
            # Larger random effects need larger coefficients to give the same probabilities.
            starts[-1][likelihood.blocks[COEFFICIENTS]] *= max(1.0, entries.max() / 2.5)
    return starts


def _if_vague(design: Design, random: RandomPart, optimum: Optimum) -> list[Floats]:
    """Small, middling and large variances, if very few events say next to nothing about them."""
    if not (optimum.converged and random.sizes):
        return []
    variances = optimum.covariance.diagonal()[-random.n_parameters :].tolist()
    if max(variances) < _DOUBTFUL_VARIANCE or _events(design.outcome) > _FEW_EVENTS:
        return []
    alternating = [np.tri(q) * (-1.0) ** np.add.outer(range(q), range(q)) for q in random.sizes]
    return [
        *(random.parameters([size * np.eye(q) for q in random.sizes]) for size in (0.05, 2.0, 8.0)),
        *(size * random.parameters(alternating) for size in (0.8, 4.0)),
    ]


def _events(outcome: Outcome) -> float:
    """In the rarest category; or the counts that are not zero."""
    if outcome.categories:
        return float(np.bincount(outcome.values.astype(np.intp)).min())
    if outcome.trials is None:
        return float(np.count_nonzero(outcome.values))
    return min(outcome.values.sum(), (outcome.trials - outcome.values).sum())


def is_higher(other: Optimum, first: Optimum) -> bool:
    return other.point.value > first.point.value + 1e-6
