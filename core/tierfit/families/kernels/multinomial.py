"""Unordered categories: the log odds of category m + 1 against the first are ηₘ."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from tierfit.algebra.scalars import clip, exp, log
from tierfit.arrays import Bools, Floats
from tierfit.compiled import Addressed
from tierfit.families.kernels.base import FamilyKernel


@Addressed
def _rows(data: Floats, eta: Floats, out: Floats) -> None:
    n_sets, count, n_rows = eta.shape
    chances, scratch = np.zeros((count, n_rows)), np.zeros((2, n_rows))
    largest, total = scratch[0], scratch[1]
    for s in range(n_sets):
        for i in range(n_rows):
            largest[i] = out[s, 0, i] = 0.0
        for m in range(count):
            for i in range(n_rows):
                largest[i] = eta[s, m, i] if eta[s, m, i] > largest[i] else largest[i]
                out[s, 0, i] += data[m, i] * eta[s, m, i]
        for i in range(n_rows):
            total[i] = exp(clip(-largest[i], -300.0, 0.0))
        for m in range(count):
            for i in range(n_rows):
                chances[m, i] = exp(clip(eta[s, m, i] - largest[i], -300.0, 0.0))
                total[i] += chances[m, i]
        for i in range(n_rows):
            out[s, 0, i] -= largest[i] + log(total[i])
            total[i] = 1.0 / total[i]
        for m in range(count):
            for i in range(n_rows):
                chances[m, i] *= total[i]
                out[s, 1 + m, i] = data[m, i] - chances[m, i]
        for m in range(count):
            for k in range(count):
                weight, same = out[s, 1 + count + m * count + k], 1.0 if m == k else 0.0
                for i in range(n_rows):
                    weight[i] = chances[m, i] * (same - chances[k, i])


@Addressed
def _through_weights(data: Floats, fields: Floats, slopes: Floats, out: Floats) -> None:
    """With W = diag(p) - pp′ and a symmetric slope Ω, this is W(diag Ω - 2Ωp)."""
    count, n_rows = out.shape
    inner = np.zeros((count, n_rows))
    for m in range(count):
        for i in range(n_rows):
            inner[m, i], out[m, i] = slopes[m, m, i], 0.0
        for k in range(count):
            for i in range(n_rows):
                inner[m, i] -= (slopes[m, k, i] + slopes[k, m, i]) * (data[k, i] - fields[1 + k, i])
    for m in range(count):
        for k in range(count):
            weight = fields[1 + count + m * count + k]
            for i in range(n_rows):
                out[m, i] += weight[i] * inner[k, i]


class Multinomial(FamilyKernel):
    density, through_weights = _rows, _through_weights

    def __init__(self, link: str, categories: Sequence[str]) -> None:
        super().__init__(link, categories)
        self.n_predictors = len(categories) - 1

    def mean(self, eta: Floats, shape: Floats) -> Floats:
        return special.softmax(np.concatenate([np.zeros_like(eta[:1]), eta]), axis=0)

    def encode(self, values: Floats, trials: Floats | None) -> Floats:
        return (values == np.arange(1, self.n_predictors + 1)[:, None]).astype(np.float64)

    def null_model(self, values: Floats, trials: Floats | None) -> tuple[Floats, Floats]:
        counts = np.bincount(values.astype(np.intp))
        return np.log(counts[1:] / counts[0]), np.empty(0)

    def limits(self, values: Floats, trials: Floats | None) -> list[tuple[Bools, Floats]]:
        own = np.eye(self.n_predictors + 1)[:, 1:]
        categories = range(len(own))
        return [(values == k, own[k] - own[m]) for k in categories for m in categories if m != k]
