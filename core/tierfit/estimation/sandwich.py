"""Errors under sampling weights: from how much each top-level group moves the estimates.

With the J groups' scores s and the information H, the covariance of all parameters is

    H⁻¹ (Σ s s′) H⁻¹ · J / (J - 1).

`weighted_linear` finds H and the scores of a linear model.
"""

from tierfit.arrays import Floats
from tierfit.estimation.layout import Layout
from tierfit.estimation.marginal_likelihood import MarginalLikelihood
from tierfit.estimation.optimiser import Optimum


def sandwich(inverse_information: Floats, score_products: Floats, layout: Layout) -> Floats:
    """Return that covariance. Without groups, each row counts as one."""
    count = layout.groupings[-1].n_groups if layout.groupings else layout.n_rows
    return inverse_information @ score_products @ inverse_information.T * (count / (count - 1))


def marginal_sandwich(likelihood: MarginalLikelihood, optimum: Optimum) -> Floats:
    """Return the covariance of all the parameters of a model that is not linear."""
    likelihood.evaluate(optimum.point.x)
    return sandwich(optimum.covariance, likelihood.score_products(), likelihood.layout)
