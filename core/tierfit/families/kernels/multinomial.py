"""Unordered categories: the log odds of category m + 1 against the first are ηₘ.

With the indicators y and the probabilities p of all categories but the first,

    l = y′η - log(1 + Σ exp η)        ∂l/∂η = y - p        W = diag(p) - pp′

The derivative of W follows from p, so the fields keep p in its place.
"""

from collections.abc import Mapping, Sequence
from itertools import permutations

import numpy as np
from scipy import special

from tierfit.algebra.scalars import clip, exp, log
from tierfit.arrays import Bools, Floats
from tierfit.compiled import Addressed
from tierfit.families.kernels.base import FamilyKernel
from tierfit.families.kernels.fields import Fields


@Addressed
def _density(data: Floats, eta: Floats, out: Fields) -> None:
    n_sets, count, n_rows = eta.shape
    largest, total = np.zeros(n_rows), np.zeros(n_rows)
    for s in range(n_sets):
        log_density = out.log_density[s]
        chances = out.weight_derivative[s].reshape((count, n_rows))
        # Each exponent is taken relative to the row's largest, so that none overflows.
        for i in range(n_rows):
            largest[i] = log_density[i] = 0.0
        for m in range(count):
            for i in range(n_rows):
                largest[i] = eta[s, m, i] if eta[s, m, i] > largest[i] else largest[i]
                log_density[i] += data[m, i] * eta[s, m, i]
        for i in range(n_rows):
            total[i] = exp(clip(-largest[i], -300.0, 0.0))
        for m in range(count):
            for i in range(n_rows):
                chances[m, i] = exp(clip(eta[s, m, i] - largest[i], -300.0, 0.0))
                total[i] += chances[m, i]
        for i in range(n_rows):
            log_density[i] -= largest[i] + log(total[i])
            total[i] = 1.0 / total[i]
        for m in range(count):
            for i in range(n_rows):
                chances[m, i] *= total[i]
                out.score[s, m, i] = data[m, i] - chances[m, i]
        for m in range(count):
            for k in range(count):
                identity = 1.0 if m == k else 0.0
                for i in range(n_rows):
                    out.weight[s, m, k, i] = chances[m, i] * (identity - chances[k, i])


@Addressed
def _contract(derivative: Floats, weight_gradient: Floats, out: Floats) -> None:
    """Since ∂p/∂η = W, the gradient of ⟨Ω, W⟩ in η is Wv, for v = diag Ω - (Ω + Ω′)p.

    And Wv has the entries pₘ (vₘ - p′v).
    """
    count, n_rows = out.shape
    chances = derivative.reshape((count, n_rows))
    v, mean_v = np.zeros((count, n_rows)), np.zeros(n_rows)
    for m in range(count):
        for i in range(n_rows):
            v[m, i] = weight_gradient[m, m, i]
        for k in range(count):
            for i in range(n_rows):
                v[m, i] -= (weight_gradient[m, k, i] + weight_gradient[k, m, i]) * chances[k, i]
        for i in range(n_rows):
            mean_v[i] += chances[m, i] * v[m, i]
    for m in range(count):
        for i in range(n_rows):
            out[m, i] += chances[m, i] * (v[m, i] - mean_v[i])


class Multinomial(FamilyKernel):
    density = _density
    contract = _contract
    has_compact_derivative = True

    def __init__(self, link: str, categories: Sequence[str], part_links: Mapping[str, str]) -> None:
        super().__init__(link, categories, part_links)
        self.n_predictors = len(categories) - 1

    def mean(self, eta: Floats, shape: Floats) -> Floats:
        return special.softmax(np.concatenate([np.zeros_like(eta[:1]), eta]), axis=0)

    def encode(self, values: Floats, trials: Floats | None) -> Floats:
        return (values == np.arange(1, self.n_predictors + 1)[:, None]).astype(np.float64)

    def null_model(self, values: Floats, trials: Floats | None) -> tuple[Floats, Floats]:
        counts = np.bincount(values.astype(np.intp))
        return np.log(counts[1:] / counts[0]), np.empty(0)

    def limits(self, values: Floats, trials: Floats | None) -> list[tuple[Bools, Floats]]:
        # Row k picks the predictor of category k. A row's own must gain on every other.
        picks = np.eye(self.n_predictors + 1)[:, 1:]
        pairs = permutations(range(len(picks)), 2)
        return [(values == k, picks[k] - picks[other]) for k, other in pairs]
