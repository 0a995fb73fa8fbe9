"""McKelvey and Zavoina's R²: the share of a latent outcome's variance that is predicted."""

from dataclasses import replace

import numpy as np

from tierfit.arrays import Floats
from tierfit.estimation.effects import linear_predictor
from tierfit.estimation.objective import FittedObjective
from tierfit.result import ByPrediction


def mckelvey_zavoina(objective: FittedObjective, within: float) -> ByPrediction | None:
    """Return v / (v + `within`), for the variance v of Xβ and of Xβ + Zb over rows or trials."""
    design = objective.design
    estimates = objective.estimates
    weights = design.outcome.trials
    if design.weights:
        weights = design.weights.rows if weights is None else design.weights.rows * weights
    fixed = estimates.fixed_variance
    assert fixed is not None
    if weights is not None:
        fixed = _variance(linear_predictor(replace(design, offset=None), estimates)[0], weights)
    full = _variance(objective.linear_predictor()[0], weights) if design.groupings else fixed
    if not full < np.inf:
        return None
    return ByPrediction(fixed=fixed / (fixed + within), fixed_and_random=full / (full + within))


def _variance(values: Floats, weights: Floats | None) -> float:
    if weights is not None:
        return float(np.cov(values, aweights=weights, ddof=0))
    deviations = values - np.add.reduce(values) / values.size
    return float(deviations.dot(deviations)) / values.size
