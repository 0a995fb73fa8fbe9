"""Binary outcomes, and successes out of trials: P(success) = F(η)."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import special

from tierfit.algebra.scalars import clip, exp, log
from tierfit.arrays import Bools, Floats
from tierfit.compiled import Addressed, inlined, template
from tierfit.families.kernels.base import FamilyKernel
from tierfit.families.kernels.links import CDFS, QUANTILES, Tails, cloglog, probit


class Binomial(FamilyKernel):
    def __init__(self, link: str, categories: Sequence[str]) -> None:
        super().__init__(link, categories)
        self.density = {"logit": _logit, "probit": _probit, "cloglog": _cloglog}[link]

    def mean(self, eta: Floats, shape: Floats) -> Floats:
        return CDFS[self.link](eta)

    def cdf(self, values: Floats, eta: Floats, shape: Floats, trials: Floats | None) -> Floats:
        failures = (1.0 if trials is None else trials) - values
        inside = special.betainc(failures, values + 1.0, 1.0 - self.mean(eta, shape)[0])
        return np.where(values < 0, 0.0, np.where(failures > 0, inside, 1.0))

    def draw(
        self, eta: Floats, shape: Floats, trials: Floats | None, generator: np.random.Generator
    ) -> Floats:
        chances = self.mean(eta, shape)[0]
        if trials is not None:
            return np.asarray(generator.binomial(trials.astype(np.int64), chances), np.float64)
        # The draws of `binomial(1, chances)`, which costs several times more.
        drawn = generator.random(chances.shape)
        return np.where(chances > 0.5, drawn <= chances, drawn > 1.0 - chances).astype(np.float64)

    def encode(self, values: Floats, trials: Floats | None) -> Floats:
        data = np.zeros((3, values.size))
        data[0], data[1] = values, (1.0 if trials is None else trials) - values
        if trials is not None:
            data[2] = -np.log1p(trials) - special.betaln(data[0] + 1, data[1] + 1)
        return data

    def null_model(self, values: Floats, trials: Floats | None) -> tuple[Floats, Floats]:
        share = (values.sum() + 0.5) / ((values.size if trials is None else trials.sum()) + 1.0)
        return np.array([QUANTILES[self.link](share)]), np.empty(0)

    def limits(self, values: Floats, trials: Floats | None) -> list[tuple[Bools, Floats]]:
        return [(values > 0, np.ones(1)), (values < (1 if trials is None else trials), -np.ones(1))]


@Addressed
def _logit(data: Floats, eta: Floats, out: Floats) -> None:
    """The canonical link needs one logarithm and one division where the others need two."""
    for s in range(eta.shape[0]):
        # Two short loops overlap their iterations better than one long one.
        for i in range(eta.shape[2]):
            out[s, 0, i] = exp(-clip(abs(eta[s, 0, i]), 0.0, 600.0))
        for i in range(eta.shape[2]):
            x, odds, trials = eta[s, 0, i], out[s, 0, i], data[0, i] + data[1, i]
            large = 1.0 / (1.0 + odds)
            small = odds * large
            p, not_p = (large, small) if x > 0.0 else (small, large)
            unlikely = data[1, i] if x > 0.0 else data[0, i]
            out[s, 0, i] = data[2, i] - unlikely * abs(x) - trials * log(1.0 + odds)
            out[s, 1, i] = data[0, i] * not_p - data[1, i] * p
            out[s, 2, i] = trials * p * not_p
            out[s, 3, i] = trials * p * not_p * (not_p - p)


@inlined
def _side(hazard: float, first: float, second: float) -> tuple[float, float]:
    """Minus the second and third derivatives of log P, from P′/P, f′/f and f″/f."""
    return hazard * (hazard - first), hazard * (hazard * (3.0 * first - 2.0 * hazard) - second)


@template
def _rows(link: Callable[[float, float], Tails], data: Floats, eta: Floats, out: Floats) -> None:
    for s in range(eta.shape[0]):
        for i in range(eta.shape[2]):
            x = eta[s, 0, i]
            below, above, density, first, second, lift = link(x, x)
            yes, no, up, down = data[0, i], data[1, i], density / below, -density / above
            lifted = lift * (no if x > 0.0 else yes)
            weight_yes, bend_yes = _side(up, first, second)
            weight_no, bend_no = _side(down, first, second)
            out[s, 0, i] = data[2, i] + yes * log(below) + no * log(above) - lifted
            out[s, 1, i] = yes * up + no * down
            out[s, 2, i] = yes * weight_yes + no * weight_no
            out[s, 3, i] = yes * bend_yes + no * bend_no


@Addressed
def _probit(data: Floats, eta: Floats, out: Floats) -> None:
    _rows(probit, data, eta, out)


@Addressed
def _cloglog(data: Floats, eta: Floats, out: Floats) -> None:
    _rows(cloglog, data, eta, out)
