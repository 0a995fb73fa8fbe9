"""Positive amounts with mean μ = exp(η) and variance μ² / ν, where ν is the dispersion.

With the ratio r = y / μ and c(ν) = ν log ν - ν - log Γ(ν),

    l = c(ν) - log y - ν (r - 1 - log r)

The kernel's shape is s = log ν. Since ∂r/∂η = -r and ∂ν/∂s = ν,

    ∂l/∂η = ∂²l/∂s∂η = ν (r - 1)        ∂l/∂s = ν c′(ν) - ν (r - 1 - log r)
    W = ∂W/∂s = -∂W/∂η = ν r
"""

import math

import numpy as np
from scipy import special

from tierfit.algebra.scalars import clip, exp
from tierfit.arrays import Bools, Floats
from tierfit.compiled import Addressed
from tierfit.families.kernels.base import FamilyKernel
from tierfit.families.kernels.fields import Fields

# Far beyond any amount that a model accepts, yet a mean's square is finite.
_MAX_LOG_MEAN = 300.0
# A search may try such values of log r and log ν, and the fields must stay finite there.
_MAX_LOG_RATIO = _MAX_LOG_SHAPE = 100.0
# From this ν on, the terms of c(ν) nearly cancel, and Stirling's series is the more exact.
_STIRLING = 100.0


def _normaliser(nu: Floats) -> tuple[Floats, Floats]:
    """Return c(ν), and its derivative in log ν."""
    log_nu = np.log(nu)
    value = nu * log_nu - nu - special.gammaln(nu)
    derivative = nu * (log_nu - special.digamma(nu))
    if (large := nu >= _STIRLING).any():
        t = 1.0 / nu[large]
        value[large] = -0.5 * np.log(math.tau * t) - t / 12 + t**3 / 360 - t**5 / 1260
        derivative[large] = 0.5 + t / 12 - t**3 / 120 + t**5 / 252
    return value, derivative


@Addressed
def _density(data: Floats, eta: Floats, out: Fields) -> None:
    """`data` holds log y, ν, c(ν) and ν c′(ν)."""
    for s in range(eta.shape[0]):
        for i in range(eta.shape[2]):
            nu = data[1, i]
            log_ratio = min(data[0, i] - eta[s, 0, i], _MAX_LOG_RATIO)
            ratio = exp(clip(log_ratio, -600.0, _MAX_LOG_RATIO))
            half_deviance = nu * (ratio - 1.0 - log_ratio)
            out.log_density[s, i] = data[2, i] - data[0, i] - half_deviance
            out.score[s, 0, i] = nu * (ratio - 1.0)
            out.score[s, 1, i] = data[3, i] - half_deviance
            out.weight[s, 0, 0, i] = nu * ratio
            out.weight[s, 1, 0, i] = -nu * (ratio - 1.0)
            out.weight_derivative[s, 0, 0, 0, i] = -nu * ratio
            out.weight_derivative[s, 1, 0, 0, i] = nu * ratio


class Gamma(FamilyKernel):
    density = _density
    n_shapes = 1

    def mean(self, eta: Floats, shape: Floats) -> Floats:
        return np.exp(np.minimum(eta, _MAX_LOG_MEAN))

    def variance(self, eta: Floats, shape: Floats) -> Floats:
        return shape[0] * self.mean(eta, shape) ** 2

    def cdf(self, values: Floats, eta: Floats, shape: Floats, trials: Floats | None) -> Floats:
        scale = shape[0] * self.mean(eta, shape)[0]
        return special.gammainc(1.0 / shape[0], np.maximum(values, 0.0) / scale)

    def draw(
        self, eta: Floats, shape: Floats, trials: Floats | None, generator: np.random.Generator
    ) -> Floats:
        amounts = generator.gamma(1.0 / shape[0], shape[0] * self.mean(eta, shape)[0])
        # With a tiny ν a draw can underflow to 0, which has no density.
        return np.maximum(amounts, np.finfo(float).tiny)

    def encode(self, values: Floats, trials: Floats | None) -> Floats:
        data = np.zeros((4, values.size))
        data[0] = np.log(values)
        return data

    def null_model(self, values: Floats, trials: Floats | None) -> tuple[Floats, Floats]:
        log_mean = math.log(values.mean())
        # The estimate solves log ν - ψ(ν) = gap, whose left side lies between 1 / 2ν and 1 / ν.
        gap = max(log_mean - np.log(values).mean(), 1e-16)
        return np.array([log_mean, math.log(0.5 / gap)]), np.empty(0)

    def limits(self, values: Floats, trials: Floats | None) -> list[tuple[Bools, Floats]]:
        return [(values > 0, np.ones(1)), (values > 0, -np.ones(1))]

    def dispersion(self, shape: float) -> float:
        return math.exp(np.clip(shape, -_MAX_LOG_SHAPE, _MAX_LOG_SHAPE))

    def row_shapes(self, shape: Floats, values: Floats) -> Floats:
        return -np.log(shape).reshape(1, -1)

    def set_shapes(self, shapes: Floats, data: Floats) -> None:
        nu = np.exp(shapes[0].clip(-_MAX_LOG_SHAPE, _MAX_LOG_SHAPE))
        data[1] = nu
        data[2], data[3] = _normaliser(nu)
