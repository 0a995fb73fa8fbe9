"""Counts with mean and variance μ = exp(η).

l = yη - μ - log y!        ∂l/∂η = y - μ        W = ∂W/∂η = μ
"""

import numpy as np
from scipy import special

from tierfit.algebra.scalars import clip, exp
from tierfit.arrays import Bools, Floats
from tierfit.compiled import Addressed
from tierfit.families.kernels.base import FamilyKernel
from tierfit.families.kernels.fields import Fields

# Far beyond any count, yet its powers are finite.
MAX_LOG_MEAN = 100.0


@Addressed
def _density(data: Floats, eta: Floats, out: Fields) -> None:
    """`data` holds y and -log y!."""
    for s in range(eta.shape[0]):
        for i in range(eta.shape[2]):
            mean = exp(clip(eta[s, 0, i], -600.0, MAX_LOG_MEAN))
            out.log_density[s, i] = data[0, i] * eta[s, 0, i] - mean + data[1, i]
            out.score[s, 0, i] = data[0, i] - mean
            out.weight[s, 0, 0, i] = mean
            out.weight_derivative[s, 0, 0, 0, i] = mean


class Poisson(FamilyKernel):
    density = _density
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
