"""Prediction intervals for counts."""

import numpy as np

from tierfit.arrays import Floats
from tierfit.inference.predictions.parameters import Parameters
from tierfit.inference.predictions.population import normal_nodes
from tierfit.runtime import checkpoint

_ROWS_AT_ONCE = 2048
_LARGEST_COUNT = 2.0**52


def count_quantiles(
    parameters: Parameters, eta: Floats, sd: Floats, trials: Floats | None, share: float
) -> Floats:
    """The least y with P(count ≤ y) ≥ share, where the linear predictor is N(eta, sd²)."""
    distribution, shape = parameters.distribution, parameters.shape

    def size(rows: np.ndarray | slice) -> Floats:
        return np.ones(1) if trials is None else trials[rows]

    # The count's distribution function turns from 1 to 0 over about `width` units of η.
    top = (eta + 2.0 * sd)[None]
    width = 1.0 / np.sqrt(1.0 + size(slice(None)) * distribution.mean(top, shape)[0])
    steps = np.clip(width / np.maximum(sd, 1e-9), 0.02, 0.9)
    found, order = np.empty(eta.size), steps.argsort()
    for start in range(0, eta.size, _ROWS_AT_ONCE):
        rows = order[start : start + _ROWS_AT_ONCE]
        nodes, weights = normal_nodes(steps[rows[0]], 5.0)
        points = eta[rows, None] + sd[rows, None] * nodes
        # The answer lies in (low, high]. Until one count has been high enough, guesses double.
        low, high = np.full(rows.size, -1.0), np.full(rows.size, _LARGEST_COUNT)
        guess = np.floor(size(rows) * distribution.mean(eta[None, rows], shape)[0])
        while (live := (high - low > 1.0).nonzero()[0]).size:
            checkpoint()
            counts = np.minimum(guess[live], high[live] - 1.0)
            below = distribution.cdf(
                counts[:, None], points[None, live], shape, size(rows[live])[:, None]
            )
            enough = below @ weights >= share
            high[live[enough]], low[live[~enough]] = counts[enough], counts[~enough]
            guess = np.where(high < _LARGEST_COUNT, np.floor((low + high) / 2), 2.0 * low + 1.0)
        found[rows] = high
    return found
