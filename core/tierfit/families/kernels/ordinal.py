"""Ordered categories: P(y ≤ k) = F(θₖ - η).

Inside, η keeps its intercept and the first threshold is 0. The shape parameters are the logarithms
of the gaps between thresholds, so that any values keep them in order.
"""

from collections.abc import Callable, Sequence

import numpy as np

from tierfit.algebra.scalars import clip, log
from tierfit.arrays import Bools, Codes, Floats
from tierfit.compiled import Addressed, template
from tierfit.families.kernels.base import FamilyKernel
from tierfit.families.kernels.links import CDFS, QUANTILES, Tails, cloglog, logit, probit
from tierfit.families.kernels.thresholds import thresholds_from_gaps


class Ordinal(FamilyKernel):
    n_row_shapes = 2

    def __init__(self, link: str, categories: Sequence[str]) -> None:
        super().__init__(link, categories)
        self.density = {"logit": _logit, "probit": _probit, "cloglog": _cloglog}[link]
        self.n_shapes = len(categories) - 2

    def mean(self, eta: Floats, shape: Floats) -> Floats:
        below = CDFS[self.link](np.subtract.outer(shape, eta[0]))
        return np.diff(below, axis=0, prepend=0.0, append=1.0)

    def encode(self, values: Floats, trials: Floats | None) -> Floats:
        return np.array([values, values, values])

    def null_model(self, values: Floats, trials: Floats | None) -> tuple[Floats, Floats]:
        shares = np.cumsum(np.bincount(values.astype(np.intp)))[:-1] / values.size
        cuts = QUANTILES[self.link](shares)
        return -cuts[:1], np.log(np.diff(cuts))

    def limits(self, values: Floats, trials: Floats | None) -> list[tuple[Bools, Floats]]:
        above = -np.eye(self.n_shapes + 1)
        above[:, 0] = 1.0
        return [
            pair
            for k, weights in enumerate(above)
            for pair in ((values == k, -weights), (values == k + 1, weights))
        ]

    def shapes_at(self, shape: Floats) -> Floats:
        return np.log(np.diff(shape))

    def set_shapes(self, shapes: Floats, data: Floats) -> None:
        cuts = np.concatenate([[-np.inf], thresholds_from_gaps(shapes)[0], [np.inf]])
        category = data[2].astype(np.intp)
        data[0], data[1] = cuts[category], cuts[1:][category]

    def shape_scores(
        self, shapes: Floats, data: Floats, row_scores: Floats, units: Codes, n_units: int
    ) -> Floats:
        count = self.n_shapes + 2
        cell = data[2].astype(np.intp) * n_units + units
        lower, upper = (
            np.bincount(cell, scores, count * n_units).reshape(count, n_units)
            for scores in row_scores
        )
        return thresholds_from_gaps(shapes)[1].T @ (lower[1:] + upper[:-1])


@template
def _rows(link: Callable[[float, float], Tails], data: Floats, eta: Floats, out: Floats) -> None:
    for s in range(eta.shape[0]):
        for i in range(eta.shape[2]):
            low, high = data[0, i] - eta[s, 0, i], data[1, i] - eta[s, 0, i]
            near = clip(0.0, low, high)
            below0, above0, density0, first0, second0, lift = link(low, near)
            below1, above1, density1, first1, second1, _ = link(high, near)
            # The difference of the smaller tails loses no digits.
            chance = (above0 - above1 if below0 > 0.5 else below1 - below0) + 1e-300
            inverse = 1.0 / chance
            lower, upper = -density0 * inverse, density1 * inverse
            shift, bend = lower + upper, lower * first0 + upper * first1
            cross0, cross1 = lower * (shift - first0), upper * (shift - first1)
            weight0 = lower * (bend - second0) - 2.0 * shift * cross0
            weight1 = upper * (bend - second1) - 2.0 * shift * cross1
            out[s, 0, i] = log(chance) - lift
            out[s, 1, i] = -shift
            out[s, 2, i] = lower
            out[s, 3, i] = upper
            out[s, 4, i] = shift * shift - bend
            out[s, 5, i] = -weight0 - weight1
            out[s, 6, i] = cross0
            out[s, 7, i] = cross1
            out[s, 8, i] = weight0
            out[s, 9, i] = weight1


@Addressed
def _logit(data: Floats, eta: Floats, out: Floats) -> None:
    _rows(logit, data, eta, out)


@Addressed
def _probit(data: Floats, eta: Floats, out: Floats) -> None:
    _rows(probit, data, eta, out)


@Addressed
def _cloglog(data: Floats, eta: Floats, out: Floats) -> None:
    _rows(cloglog, data, eta, out)
