"""Group variances raised by their own uncertainty, for the intervals of a group's prediction.

An estimate that is too low costs an interval more than one too high gains it, and zero costs it
all. So intervals take the τ that maximises τ·L(τ), as in adjusted density maximisation. With the
likelihood L taken as normal around the estimate t, with variance v, that is

    τ = t/2 + √(t²/4 + v):  one standard error at t = 0, and t + v/t far from there.

In units of the sampling variance of one group's effect, J groups give v = 2(t + 1)²/J. Unlike the
fit's own curvature, that holds at a singular fit too. A matrix is raised along each of its axes.
"""

from collections.abc import Sequence

import numpy as np

from tierfit.arrays import Floats
from tierfit.inference.predictions.parameters import Parameters

# Variances that grow by a smaller share move no limit by more than about half of that.
_NEGLIGIBLE = 0.01


def raised_entries(parameters: Parameters, z: Sequence[Floats], weights: Floats) -> Floats | None:
    """Return the free entries of every raised Λ, or None if all are about as fitted.

    `z` and `weights` are those of a `Posterior`.
    """
    fitted = parameters.fitted
    raised = {}
    matters = False
    for g, factor in enumerate(parameters.factors()):
        unit = _power(_sampling_covariance(parameters, g, z[g], weights), 0.5)
        axes, sds, _ = np.linalg.svd(np.linalg.solve(unit, factor))
        t = sds**2
        count = fitted.design.groupings[g].n_groups_with_effects
        tau = t / 2 + np.sqrt(t**2 / 4 + 2.0 * (t + 1.0) ** 2 / count)
        matters |= bool((tau > (1.0 + _NEGLIGIBLE) * t).any())
        raised[parameters.levels[g]] = np.linalg.qr((unit @ axes * np.sqrt(tau)).T).R.T
    entries = parameters.random.parameters([raised[level] for level in sorted(raised)])
    return entries / np.sqrt(fitted.estimates.residual_variance or 1.0) if matters else None


def _sampling_covariance(parameters: Parameters, g: int, z: Floats, weights: Floats) -> Floats:
    """Return the sampling covariance of an average group's effects, from its own rows alone.

    It is for the scaled columns of the grouping `g`.
    """
    design = parameters.fitted.design
    random = parameters.random
    level = parameters.levels[g]
    grouping = design.groupings[g]
    convert = random.to_original(level)
    m = len(weights)
    columns = convert[: len(z), ::m].T @ z
    sums = np.array([[(columns * w) @ columns.T for w in row] for row in weights])
    information = sums.transpose(2, 0, 3, 1).reshape(convert.shape) / grouping.n_groups_with_effects
    if design.weights:
        information /= design.weights.groups[grouping.name].mean()
    # Effects that the model keeps uncorrelated must stay so.
    block = np.repeat(np.arange(len(grouping.blocks)), np.multiply(grouping.blocks, m))
    covariance = _power(information * (block[:, None] == block), -1.0)
    # The mean effect of the groups within it blurs a group's own.
    below = zip(design.groupings[g + 1 :], parameters.fitted.estimates.random[g + 1 :], strict=True)
    for inner, variance in below:
        if inner.lies_within(grouping):
            same = np.equal.outer(grouping.columns.names, inner.columns.names)
            shared = np.linalg.solve(convert, np.kron(np.eye(m), same))
            share = grouping.n_groups_with_effects / inner.n_groups_with_effects
            covariance += share * shared @ variance.covariance @ shared.T
    return np.where(block[:, None] == block, covariance, 0.0)


def _power(matrix: Floats, exponent: float) -> Floats:
    """Return a power of a symmetric matrix, with its eigenvalues kept above zero.

    Separation can leave an axis with no information but rounding.
    """
    values, axes = np.linalg.eigh(matrix)
    power: Floats = (axes * np.maximum(values, 1e-12 * values[-1]) ** exponent) @ axes.T
    return power
