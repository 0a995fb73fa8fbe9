"""Counts with mean μ = exp(η) and variance μ + αμ², where α = 1 / dispersion.

    l = Σ_{k<y} log(1 + kα) - log y! + yη - y log(1 + αμ) - μ log(1 + αμ) / (αμ)

The shape parameter is √α, so that Poisson counts (α = 0) are an ordinary point.
"""

import numpy as np
from scipy import special

from tierfit.algebra.scalars import atanh_tail, clip, exp, log
from tierfit.arrays import Codes, Floats
from tierfit.compiled import Addressed, inlined, kernel
from tierfit.families.kernels.poisson import MAX_LOG_MEAN, Poisson

# Up to this count the sum is taken term by term, and beyond it by the Euler–Maclaurin formula.
_SUMMED = 64
# √α below this is no overdispersion at all.
_POISSON = 1e-5


@inlined
def _log_ratio(t: float) -> tuple[float, float]:
    """log(1 + t) / t and its derivative, to full precision down to t = 0."""
    scale = 1.0 / (2.0 + t)
    tail = 2.0 * scale**3 * atanh_tail((t * scale) ** 2)
    ratio = 2.0 * scale + t * t * tail if t < 0.4 else log(1.0 + t) / t
    slope = -scale / (1.0 + t) - t * tail if t < 0.4 else (1.0 / (1.0 + t) - ratio) / t
    return ratio, slope


@inlined
def _antidifference(k: float, alpha: float) -> tuple[float, float]:
    """A function of k whose steps are log(1 + kα), for large k; and its derivative in α."""
    ratio, slope = _log_ratio(k * alpha)
    shrink = 1.0 / (1.0 + k * alpha)
    r = alpha * shrink
    value = k * (ratio - 1.0) + (k - 0.5) * k * alpha * ratio + r / 12 - r**3 / 360
    return value, k * k * (slope + shrink) - 0.5 * k * shrink + (1 / 12 - r * r / 120) * shrink**2


@kernel
def _set_sums(alpha: float, data: Floats) -> None:
    sums = np.zeros((2, _SUMMED + 1))
    for k in range(_SUMMED):
        sums[0, k + 1] = sums[0, k] + np.log1p(k * alpha)
        sums[1, k + 1] = sums[1, k] + k / (1.0 + k * alpha)
    value0, slope0 = _antidifference(float(_SUMMED), alpha)
    for i in range(data.shape[1]):
        k = int(min(data[0, i], _SUMMED))
        data[2, i], data[3, i], data[4, i] = alpha, sums[0, k], sums[1, k]
        if data[0, i] > _SUMMED:
            value, slope = _antidifference(data[0, i], alpha)
            data[3, i] += value - value0
            data[4, i] += slope - slope0


@Addressed
def _rows(data: Floats, eta: Floats, out: Floats) -> None:
    for s in range(eta.shape[0]):
        for i in range(eta.shape[2]):
            y, alpha, x = data[0, i], data[2, i], clip(eta[s, 0, i], -600.0, MAX_LOG_MEAN)
            mean = exp(x)
            ratio, slope = _log_ratio(alpha * mean)
            shrink, excess = 1.0 / (1.0 + alpha * mean), 1.0 + alpha * y
            share = mean * shrink * shrink
            out[s, 0, i] = (
                data[1, i] + data[3, i] + y * min(eta[s, 0, i], x) - excess * mean * ratio
            )
            out[s, 1, i] = (y - mean) * shrink
            out[s, 2, i] = data[4, i] - mean * (y * shrink + mean * slope)
            out[s, 3, i] = excess * share
            out[s, 4, i] = excess * share * (2.0 * shrink - 1.0)
            out[s, 5, i] = (mean - y) * share
            out[s, 6, i] = share * (y - 2.0 * excess * mean * shrink)


class NegativeBinomial(Poisson):
    density = _rows
    is_equidispersed = False
    n_row_shapes = n_shapes = 1

    def variance(self, eta: Floats, shape: Floats) -> Floats:
        mean = self.mean(eta, shape)
        return mean * (1.0 + shape[0] * mean)

    def cdf(self, values: Floats, eta: Floats, shape: Floats, trials: Floats | None) -> Floats:
        if not shape[0]:
            return super().cdf(values, eta, shape, trials)
        chance = 1.0 / (1.0 + shape[0] * self.mean(eta, shape)[0])
        return np.where(values < 0, 0.0, special.betainc(1.0 / shape[0], values + 1.0, chance))

    def draw(
        self, eta: Floats, shape: Floats, trials: Floats | None, generator: np.random.Generator
    ) -> Floats:
        mean = self.mean(eta, shape)[0]
        rates = generator.gamma(1.0 / shape[0], shape[0] * mean) if shape[0] else mean
        return generator.poisson(rates).astype(np.float64)

    def encode(self, values: Floats, trials: Floats | None) -> Floats:
        return np.concatenate([super().encode(values, trials), np.zeros((3, values.size))])

    def null_model(self, values: Floats, trials: Floats | None) -> tuple[Floats, Floats]:
        mean = values.mean()
        return np.log([mean]), np.sqrt([np.clip((values.var() - mean) / mean**2, 0.05, 2.0)])

    def dispersion(self, shapes: Floats) -> float | None:
        return None if abs(shapes[0]) < _POISSON else float(shapes[0] ** -2)

    def shapes_at(self, shape: Floats) -> Floats:
        return np.sqrt(shape)

    def set_shapes(self, shapes: Floats, data: Floats) -> None:
        _set_sums(shapes[0] ** 2, data)

    def shape_scores(
        self, shapes: Floats, data: Floats, row_scores: Floats, units: Codes, n_units: int
    ) -> Floats:
        return 2.0 * shapes[0] * np.bincount(units, row_scores[0], n_units)[None]
