"""Counts with mean μ = exp(η) and variance μ + αμ², where α = 1 / dispersion.

    l = Σ_{k<y} log(1 + kα) - log y! + yη - y log(1 + αμ) - μ log(1 + αμ) / (αμ)
    ∂l/∂η = (y - μ) / (1 + αμ)        W = μ (1 + αy) / (1 + αμ)²

The kernel's shape s is log(1 / α) under a dispersion formula. Otherwise it is √α, so that Poisson
counts (α = 0) are an ordinary point. Derivatives in s are those in α, times ∂α/∂s.
"""

import math

import numpy as np
from scipy import special

from tierfit.algebra.scalars import atanh_tail, clip, exp, log
from tierfit.arrays import Floats
from tierfit.compiled import Addressed, inlined, kernel
from tierfit.families.kernels.fields import Fields
from tierfit.families.kernels.poisson import MAX_LOG_MEAN, Poisson

# Up to this count the sum is taken term by term, and beyond it by the Euler–Maclaurin formula.
_SUMMED = 64
# √α below this is no overdispersion at all.
_POISSON = 1e-5
# A search may try such values of log α, and the fields must stay finite there.
_MAX_LOG_ALPHA = 60.0


@inlined
def _log_ratio(t: float) -> tuple[float, float]:
    """Return log(1 + t) / t and its derivative, to full precision down to t = 0."""
    scale = 1.0 / (2.0 + t)
    tail = 2.0 * scale**3 * atanh_tail((t * scale) ** 2)
    ratio = 2.0 * scale + t * t * tail if t < 0.4 else log(1.0 + t) / t
    derivative = -scale / (1.0 + t) - t * tail if t < 0.4 else (1.0 / (1.0 + t) - ratio) / t
    return ratio, derivative


@inlined
def _antidifference(k: float, alpha: float) -> tuple[float, float]:
    """Return a function of large k whose steps are log(1 + kα), and its derivative in α."""
    ratio, ratio_derivative = _log_ratio(k * alpha)
    shrink = 1.0 / (1.0 + k * alpha)
    r = alpha * shrink
    value = k * (ratio - 1.0) + (k - 0.5) * k * alpha * ratio + r / 12 - r**3 / 360
    leading = k * k * (ratio_derivative + shrink) - 0.5 * k * shrink
    return value, leading + (1 / 12 - r * r / 120) * shrink**2


@kernel
def _fill_sums(counts: Floats, alphas: Floats, sums: Floats, derivatives: Floats) -> None:
    """Fill in each row's Σ_{k<y} log(1 + kα), and the derivative of that sum in α."""
    # The partial sums serve for as long as α stays the same.
    table = np.zeros((2, _SUMMED + 1))
    alpha, n_known = math.nan, 0
    for i in range(counts.size):
        if alphas[i] != alpha:
            alpha, n_known = alphas[i], 0
        n_terms = int(min(counts[i], _SUMMED))
        for k in range(n_known, n_terms):
            table[0, k + 1] = table[0, k] + np.log1p(k * alpha)
            table[1, k + 1] = table[1, k] + k / (1.0 + k * alpha)
        n_known = max(n_known, n_terms)
        sums[i] = table[0, n_terms]
        derivatives[i] = table[1, n_terms]
        if counts[i] > _SUMMED:
            start, start_derivative = _antidifference(float(_SUMMED), alpha)
            end, end_derivative = _antidifference(counts[i], alpha)
            sums[i] += end - start
            derivatives[i] += end_derivative - start_derivative


@Addressed
def _density(data: Floats, eta: Floats, out: Fields) -> None:
    """`data` holds y, -log y!, α, ∂α/∂s, and the two results of `_fill_sums`."""
    for s in range(eta.shape[0]):
        for i in range(eta.shape[2]):
            y, alpha, chain = data[0, i], data[2, i], data[3, i]
            log_mean = clip(eta[s, 0, i], -600.0, MAX_LOG_MEAN)
            mean = exp(log_mean)
            ratio, ratio_derivative = _log_ratio(alpha * mean)
            shrink = 1.0 / (1.0 + alpha * mean)
            excess = 1.0 + alpha * y
            share = mean * shrink * shrink
            constant = data[1, i] + data[4, i]
            out.log_density[s, i] = (
                constant + y * min(eta[s, 0, i], log_mean) - excess * mean * ratio
            )
            out.score[s, 0, i] = (y - mean) * shrink
            out.score[s, 1, i] = chain * (
                data[5, i] - mean * (y * shrink + mean * ratio_derivative)
            )
            out.weight[s, 0, 0, i] = excess * share
            out.weight[s, 1, 0, i] = chain * (y - mean) * share
            out.weight_derivative[s, 0, 0, 0, i] = excess * share * (2.0 * shrink - 1.0)
            out.weight_derivative[s, 1, 0, 0, i] = (
                chain * share * (y - 2.0 * excess * mean * shrink)
            )


class NegativeBinomial(Poisson):
    density = _density
    is_equidispersed = False
    n_shapes = 1

    @property
    def _has_log_link(self) -> bool:
        return self.part_links["dispersion"] == "log"

    def variance(self, eta: Floats, shape: Floats) -> Floats:
        mean = self.mean(eta, shape)
        return mean * (1.0 + shape[0] * mean)

    def cdf(self, values: Floats, eta: Floats, shape: Floats, trials: Floats | None) -> Floats:
        if not shape[0].any():
            return super().cdf(values, eta, shape, trials)
        # From the chance of a failure, which keeps its digits where α is tiny.
        odds = shape[0] * self.mean(eta, shape)[0]
        inside = special.betaincc(values + 1.0, 1.0 / shape[0], odds / (1.0 + odds))
        return np.where(values < 0, 0.0, inside)

    def draw(
        self, eta: Floats, shape: Floats, trials: Floats | None, generator: np.random.Generator
    ) -> Floats:
        rates = self.mean(eta, shape)[0]
        if shape[0].any():
            rates = generator.gamma(1.0 / shape[0], shape[0] * rates)
        return generator.poisson(rates).astype(np.float64)

    def encode(self, values: Floats, trials: Floats | None) -> Floats:
        return np.concatenate([super().encode(values, trials), np.zeros((4, values.size))])

    def null_model(self, values: Floats, trials: Floats | None) -> tuple[Floats, Floats]:
        mean = values.mean()
        alpha = np.clip([(values.var() - mean) / mean**2], 0.05, 2.0)
        return np.append(math.log(mean), self.row_shapes(alpha, values)), np.empty(0)

    def dispersion(self, shape: float) -> float | None:
        alpha = float(self._alpha(np.array(shape))[0])
        return 1.0 / alpha if alpha >= _POISSON**2 else None

    def row_shapes(self, shape: Floats, values: Floats) -> Floats:
        alpha = shape.reshape(1, -1)
        return -np.log(alpha) if self._has_log_link else np.sqrt(alpha)

    def set_shapes(self, shapes: Floats, data: Floats) -> None:
        data[2], data[3] = self._alpha(shapes[0])
        _fill_sums(data[0], data[2], data[4], data[5])

    def _alpha(self, shapes: Floats) -> tuple[Floats, Floats]:
        """Return α and ∂α/∂s."""
        if self._has_log_link:
            alpha = np.exp(-shapes.clip(-_MAX_LOG_ALPHA, _MAX_LOG_ALPHA))
            return alpha, -alpha
        return shapes**2, 2.0 * shapes
