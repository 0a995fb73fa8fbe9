"""Ordered categories: P(y ≤ k) = F(θₖ - η).

A row's shapes are the thresholds below and above its category. With a = θₖ₋₁ - η, b = θₖ - η and
P = F(b) - F(a), the derivatives of l = log P in them are

    lower = -f(a) / P        upper = f(b) / P

Raising η lowers both alike, so ∂l/∂η = -(lower + upper), and any derivative in η is minus the sum
of those in the thresholds. With both = lower + upper and curvature = P″/P, W = both² - curvature.
"""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from tierfit.algebra.scalars import clip, log
from tierfit.arrays import Bools, Floats
from tierfit.compiled import Addressed, template
from tierfit.families.kernels.base import FamilyKernel
from tierfit.families.kernels.fields import Fields
from tierfit.families.kernels.links import CDFS, QUANTILES, Tails, cloglog, logit, probit
from tierfit.families.kernels.thresholds import thresholds_around


class Ordinal(FamilyKernel):
    n_shapes = 2

    def __init__(self, link: str, categories: Sequence[str], part_links: Mapping[str, str]) -> None:
        super().__init__(link, categories, part_links)
        self.density = {"logit": _logit, "probit": _probit, "cloglog": _cloglog}[link]

    def mean(self, eta: Floats, shape: Floats) -> Floats:
        below = CDFS[self.link](np.subtract.outer(shape, eta[0]))
        return np.diff(below, axis=0, prepend=0.0, append=1.0)

    def encode(self, values: Floats, trials: Floats | None) -> Floats:
        return np.zeros((2, values.size))  # the thresholds around a row say all about its outcome

    def null_model(self, values: Floats, trials: Floats | None) -> tuple[Floats, Floats]:
        shares = np.cumsum(np.bincount(values.astype(np.intp)))[:-1] / values.size
        cuts = QUANTILES[self.link](shares)
        return -cuts[:1], np.log(np.diff(cuts))

    def limits(self, values: Floats, trials: Floats | None) -> list[tuple[Bools, Floats]]:
        # Row k gives the change of η - θₖ. The first threshold stays at 0.
        above = -np.eye(len(self.categories) - 1)
        above[:, 0] = 1.0
        return [
            pair
            for k, weights in enumerate(above)
            for pair in ((values == k, -weights), (values == k + 1, weights))
        ]

    def row_shapes(self, shape: Floats, values: Floats) -> Floats:
        return thresholds_around(shape, values.astype(np.intp))

    def set_shapes(self, shapes: Floats, data: Floats) -> None:
        np.copyto(data, shapes)


@template
def _density(link: Callable[[float, float], Tails], data: Floats, eta: Floats, out: Fields) -> None:
    for s in range(eta.shape[0]):
        for i in range(eta.shape[2]):
            a = data[0, i] - eta[s, 0, i]
            b = data[1, i] - eta[s, 0, i]
            near = clip(0.0, a, b)
            below_a, above_a, density_a, first_a, second_a, lift = link(a, near)
            below_b, above_b, density_b, first_b, second_b, _ = link(b, near)
            # The difference of the smaller tails loses no digits.
            chance = (above_a - above_b if below_a > 0.5 else below_b - below_a) + 1e-300
            inverse = 1.0 / chance
            lower = -density_a * inverse
            upper = density_b * inverse
            both = lower + upper
            curvature = lower * first_a + upper * first_b
            both_in_a = lower * (first_a - both)
            both_in_b = upper * (first_b - both)
            weight_in_a = lower * (curvature - second_a) + 2.0 * both * both_in_a
            weight_in_b = upper * (curvature - second_b) + 2.0 * both * both_in_b
            out.log_density[s, i] = log(chance) - lift
            out.score[s, 0, i] = -both
            out.score[s, 1, i] = lower
            out.score[s, 2, i] = upper
            out.weight[s, 0, 0, i] = both * both - curvature
            out.weight[s, 1, 0, i] = both_in_a
            out.weight[s, 2, 0, i] = both_in_b
            out.weight_derivative[s, 0, 0, 0, i] = -weight_in_a - weight_in_b
            out.weight_derivative[s, 1, 0, 0, i] = weight_in_a
            out.weight_derivative[s, 2, 0, 0, i] = weight_in_b


@Addressed
def _logit(data: Floats, eta: Floats, out: Fields) -> None:
    _density(logit, data, eta, out)


@Addressed
def _probit(data: Floats, eta: Floats, out: Fields) -> None:
    _density(probit, data, eta, out)


@Addressed
def _cloglog(data: Floats, eta: Floats, out: Fields) -> None:
    _density(cloglog, data, eta, out)
