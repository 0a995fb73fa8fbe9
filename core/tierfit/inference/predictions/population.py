"""Averages over normally distributed group effects."""

from functools import cache

import numpy as np
from scipy import special

from tierfit.arrays import Floats

_MOST_NODES = 2048


def normal_nodes(step: float, reach: float) -> tuple[Floats, Floats]:
    """Return the trapezoid rule's nodes and weights for a standard normal, out to ±reach."""
    count = int(reach / step)
    nodes: Floats = step * np.arange(-count, count + 1.0)
    weights = np.exp(-0.5 * nodes**2)
    return nodes, weights / weights.sum()


def population_nodes(covariances: Floats) -> tuple[Floats, Floats]:
    """Return standard normal nodes, (M, n_nodes), and weights that suit covariances (n, M, M).

    The links are smooth over about one unit of η, so steps of 0.6 units err by under 1e-7.
    Gauss–Hermite rules would need far more nodes for a large variance.
    """
    m = covariances.shape[1]
    sd = np.clip(np.sqrt(np.einsum("naa->n", covariances).max()), 1e-3, 30.0)
    # A mean that grows like exp(η) has its weight one SD further out.
    nodes, weights = normal_nodes(min(0.9, 0.6 / sd), 6.5 + sd if m == 1 else 6.0)
    if m == 1:
        return nodes[None], weights
    if nodes.size**m > 2 * _MOST_NODES:
        return _scattered(m), np.full(_MOST_NODES, 1.0 / _MOST_NODES)
    places = np.indices((nodes.size,) * m).reshape(m, -1)
    places = places[:, (nodes[places] ** 2).sum(axis=0) < 6.0**2]
    products = weights[places].prod(axis=0)
    return nodes[places], products / products.sum()


@cache
def _scattered(dimensions: int) -> Floats:
    """Return fixed Sobol points, in opposite pairs and with exactly the identity as covariance."""
    from scipy.stats import qmc  # slow to import

    half = special.ndtri(qmc.Sobol(dimensions, seed=1).random(_MOST_NODES // 2)).T
    half = np.linalg.solve(square_roots((half @ half.T / half.shape[1])[None])[0], half)
    return np.concatenate([half, -half], axis=1)


def square_roots(covariances: Floats) -> Floats:
    """Return the symmetric square roots of matrices of shape (n, M, M).

    Unlike Cholesky factors, they exist for singular matrices too and change continuously.
    """
    if covariances.shape[1] == 1:
        return np.sqrt(covariances)
    if len(covariances) > 1 and (covariances == covariances[0]).all():  # random intercepts
        return square_roots(covariances[:1]).repeat(len(covariances), axis=0)
    values, vectors = np.linalg.eigh(covariances)
    return (vectors * np.sqrt(np.maximum(values, 0.0))[:, None]) @ vectors.swapaxes(1, 2)
