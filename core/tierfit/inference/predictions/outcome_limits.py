"""Prediction intervals for counts and positive amounts."""

from collections.abc import Iterator

import numpy as np

from tierfit.arrays import Floats, Ints
from tierfit.families.kernels import Distribution
from tierfit.inference.predictions.population import normal_nodes
from tierfit.runtime import checkpoint

_ROWS_AT_ONCE = 2048
_LARGEST_COUNT = 2.0**52
# An amount's logarithm is sought within this distance of η, and to this share of its spread.
_LOG_RANGE = 500.0
_PRECISION = 1e-6


def shape_at(shape: Floats, rows: np.ndarray | slice) -> Floats:
    """Return a `Distribution`'s shape for some rows. It is the same if all rows share it."""
    return shape if shape.ndim == 1 else shape[:, rows]


def count_quantiles(
    distribution: Distribution,
    shape: Floats,
    eta: Floats,
    sd: Floats,
    trials: Floats | None,
    share: float,
) -> Floats:
    """Return each row's least y with P(count ≤ y) ≥ share, where η is N(eta, sd²)."""

    def size(rows: np.ndarray | slice) -> Floats:
        return np.ones(1) if trials is None else trials[rows]

    # The count's distribution function turns from 1 to 0 over about `width` units of η.
    top = (eta + 2.0 * sd)[None]
    width = 1.0 / np.sqrt(1.0 + size(slice(None)) * distribution.mean(top, shape)[0])
    quantiles = np.empty(eta.size)
    for rows, points, weights in _quadrature_rules(eta, sd, width):
        # The answer lies in (low, high]. Until one count has been high enough, guesses double.
        low = np.full(rows.size, -1.0)
        high = np.full(rows.size, _LARGEST_COUNT)
        guess = np.floor(size(rows) * distribution.mean(eta[None, rows], shape)[0])
        while (high - low > 1.0).any():
            live = (high - low > 1.0).nonzero()[0]
            checkpoint()
            counts = np.minimum(guess[live], high[live] - 1.0)
            below = distribution.cdf(
                counts[:, None],
                points[None, live],
                shape_at(shape, rows[live, None]),
                size(rows[live])[:, None],
            )
            enough = below @ weights >= share
            high[live[enough]] = counts[enough]
            low[live[~enough]] = counts[~enough]
            guess = np.where(high < _LARGEST_COUNT, np.floor((low + high) / 2), 2.0 * low + 1.0)
        quantiles[rows] = high
    return quantiles


def positive_quantiles(
    distribution: Distribution, shape: Floats, eta: Floats, sd: Floats, share: float
) -> Floats:
    """Return each row's y with P(amount ≤ y) = share, where the log of the mean is N(eta, sd²)."""
    # On the log scale, the distribution is about as wide as its coefficient of variation.
    mean = distribution.mean(eta[None], shape)[0]
    width = np.sqrt(distribution.variance(eta[None], shape)[0]) / mean
    quantiles = np.empty(eta.size)
    for rows, points, weights in _quadrature_rules(eta, sd, np.minimum(width, 1.0)):
        # Bisection in asinh((log y - η) / spread), so that far tails cost few more steps.
        spread = np.hypot(width[rows], sd[rows])
        high = np.arcsinh(_LOG_RANGE / spread)
        low = -high
        while (high - low > _PRECISION).any():
            checkpoint()
            middle = (low + high) / 2
            amounts = np.exp(eta[rows] + spread * np.sinh(middle))
            below = distribution.cdf(
                amounts[:, None], points[None], shape_at(shape, rows[:, None]), None
            )
            enough = below @ weights >= share
            low = np.where(enough, low, middle)
            high = np.where(enough, middle, high)
        quantiles[rows] = np.exp(eta[rows] + spread * np.sinh((low + high) / 2))
    return quantiles


def _quadrature_rules(
    eta: Floats, sd: Floats, width: Floats
) -> Iterator[tuple[Ints, Floats, Floats]]:
    """Yield some rows, their points (n, K) in η, and the K weights of a mean over N(eta, sd²).

    The points lie close enough for a function that changes over `width` units of η.
    """
    steps = np.clip(width / np.maximum(sd, 1e-9), 0.02, 0.9)
    order = steps.argsort()
    for start in range(0, eta.size, _ROWS_AT_ONCE):
        rows = order[start : start + _ROWS_AT_ONCE]
        nodes, weights = normal_nodes(steps[rows[0]], 5.0)
        yield rows, eta[rows, None] + sd[rows, None] * nodes, weights
