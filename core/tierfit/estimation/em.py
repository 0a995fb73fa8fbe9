"""Linear models by EM with a flat prior on the fixed effects (Bassiri 1988), which ends at REML."""

import math

import numpy as np

from tierfit.estimation.estimates import Estimates
from tierfit.estimation.linear import linear_estimates, linear_likelihood, start_factors
from tierfit.estimation.optimiser import judge, maximise
from tierfit.model.design import Design
from tierfit.result import Note
from tierfit.runtime import checkpoint

_ITERATIONS = 500
_RELATIVE_CHANGE = 1e-7


def fit_em(design: Design) -> Estimates:
    """Each step sets the variances to their expectations given the data.

    Those follow from the slope D of the log-likelihood in Λ. Over J groups, the mean of
    E[uu′] is I + Λ′D / J; and E|e|² / σ² is n + (rss / σ² - df) - Σ tr Λ′D.
    """
    likelihood = linear_likelihood(design)
    random, factors = likelihood.random, start_factors(likelihood)
    variance = likelihood.evaluate(random.parameters(factors)).derived[0]
    change, count = math.inf, 0
    while change > _RELATIVE_CHANGE and count < _ITERATIONS:
        checkpoint()
        _, _, gradient, derived = likelihood.evaluate(random.parameters(factors), variance)
        slopes = random.factors(gradient)
        moves = [factor.T @ slope for factor, slope in zip(factors, slopes, strict=True)]
        excess = likelihood.df * (derived[0] / variance - 1.0) - sum(map(np.trace, moves))
        growth = 1.0 + excess / design.n_obs
        change, count, variance = abs(growth - 1.0), count + 1, variance * growth
        for level, (move, grouping) in enumerate(zip(moves, random.groupings, strict=True)):
            # Only the free entries change, so that uncorrelated effects stay so.
            lower = np.zeros_like(move)
            lower.flat[random.free[level]] = move.take(random.free[level]) / grouping.n_codes
            root = np.linalg.cholesky(np.eye(len(move)) + lower)
            factors[level] = factors[level] @ root / math.sqrt(growth)
            change = max(change, np.abs(lower).max())

    optimum = judge(likelihood, likelihood.evaluate(random.parameters(factors)))
    message = f"EM ended at the REML estimates after {count:,} iterations."
    if change > _RELATIVE_CHANGE or not optimum.converged:
        optimum = maximise(likelihood, optimum.point, optimum.covariance)
        message = (
            f"EM was still creeping after {count:,} iterations, as it does when a variance is near "
            "zero, so Newton steps took it the rest of the way to the REML estimates."
        )
    note = Note(code="em_iterations", message=message)
    return linear_estimates(design, likelihood, optimum, "em", [note])
