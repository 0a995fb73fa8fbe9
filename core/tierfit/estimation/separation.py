"""Separation: a direction in which the coefficients can move for ever and only fit better."""

import numpy as np

from tierfit.arrays import Bools, Floats
from tierfit.estimation.marginal_likelihood import MarginalLikelihood

_ROWS_AT_ONCE = 2000
_SLACK = 1e-7


def separating_directions(likelihood: MarginalLikelihood) -> Floats:
    """A basis, as rows, of the directions in β and the free thresholds that the data leave open.

    Each row of the data limits a direction d by some inequalities a′d ≥ 0. Linear programs find
    those that can hold strictly. What the others do not pin down has no finite estimate.
    """
    limits = _limits(likelihood)
    loose = np.zeros(len(limits), np.bool_)
    while (found := _strictly_met(limits[~loose])).any():
        loose[np.flatnonzero(~loose)[found]] = True
    if not loose.any():
        return np.empty((0, limits.shape[1]))
    values, vectors = np.linalg.eigh(limits[~loose].T @ limits[~loose])
    return vectors[:, values < 1e-11 * max(values[-1], 1.0)].T


def _limits(likelihood: MarginalLikelihood) -> Floats:
    """Return a row a′ for each inequality, over the coefficients of η and the free thresholds."""
    outcome, family = likelihood.design.outcome, likelihood.family
    m, rows = family.n_predictors, range(likelihood.layout.n_rows)
    columns = np.concatenate([share.x for share in likelihood.by_block], axis=1)
    blocks = []
    for mask, weights in family.limits(outcome.values, outcome.trials):
        chosen = columns[:, likelihood.layout.arrange(mask, rows)]
        in_eta = [weights[k] * likelihood.fixed.columns_of(k, chosen).T for k in range(m)]
        in_thresholds = np.broadcast_to(weights[m:], (chosen.shape[1], weights.size - m))
        blocks.append(np.hstack([*in_eta, in_thresholds]))
    return np.concatenate(blocks)


def _strictly_met(limits: Floats) -> Bools:
    """The inequalities that the direction with the largest total margin meets strictly."""
    from scipy.optimize import linprog  # slow to import, and rarely needed

    if not len(limits):
        return np.zeros(0, np.bool_)
    # A few rows usually decide, so others join the program only once they are violated.
    active = np.arange(0, len(limits), len(limits) // _ROWS_AT_ONCE + 1)
    gain = limits.sum(axis=0)
    while True:
        solution = linprog(-gain, -limits[active], np.zeros(active.size), bounds=(-1, 1))
        if solution.x is None:
            return np.zeros(len(limits), np.bool_)
        margins = limits @ solution.x
        violated = np.setdiff1d(np.flatnonzero(margins < -_SLACK), active)
        if not violated.size:
            return margins > 100 * _SLACK
        worst = violated[np.argsort(margins[violated])[:_ROWS_AT_ONCE]]
        active = np.concatenate([active, worst])
