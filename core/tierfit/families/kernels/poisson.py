"""Counts with mean and variance μ = exp(η)."""

import numpy as np
from scipy import special

from tierfit.algebra.scalars import clip, exp
from tierfit.arrays import Bools, Floats
from tierfit.compiled import Addressed
from tierfit.families.kernels.base import FamilyKernel

# Far beyond any count, yet its powers are finite.
MAX_LOG_MEAN = 100.0


@Addressed
def _rows(data: Floats, eta: Floats, out: Floats) -> None:
    for s in range(eta.shape[0]):
        for i in range(eta.shape[2]):
            mean = exp(clip(eta[s, 0, i], -600.0, MAX_LOG_MEAN))
            out[s, 0, i] = data[0, i] * eta[s, 0, i] - mean + data[1, i]
            out[s, 1, i] = data[0, i] - mean
            out[s, 2, i] = mean
            out[s, 3, i] = mean


class Poisson(FamilyKernel):
    density = _rows
    is_equidispersed = True

    def mean(self, eta: Floats, shape: Floats) -> Floats:
        return np.exp(np.minimum(eta, MAX_LOG_MEAN))

    def variance(self, eta: Floats, shape: Floats) -> Floats:
        return self.mean(eta, shape)

    def cdf(self, values: Floats, eta: Floats, shape: Floats, trials: Floats | None) -> Floats:
        return np.where(values < 0, 0.0, special.pdtr(values, self.mean(eta, shape)[0]))

    def draw(
        self, eta: Floats, shape: Floats, trials: Floats | None, generator: np.random.Generator
    ) -> Floats:
        return generator.poisson(self.mean(eta, shape)[0]).astype(np.float64)

    def encode(self, values: Floats, trials: Floats | None) -> Floats:
        return np.array([values, -special.gammaln(values + 1.0)])

    def null_model(self, values: Floats, trials: Floats | None) -> tuple[Floats, Floats]:
        return np.log([values.mean()]), np.empty(0)

    def limits(self, values: Floats, trials: Floats | None) -> list[tuple[Bools, Floats]]:
        return [(values > 0, np.ones(1)), (values >= 0, -np.ones(1))]
