"""Binary outcomes, and successes out of trials: P(success) = F(η).

    l = log(number of orders) + successes · log F(η) + failures · log(1 - F(η))

The kernels' `data` holds the successes, the failures and that first term.
"""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy import special

from tierfit.algebra.scalars import clip, exp, log
from tierfit.arrays import Bools, Floats
from tierfit.compiled import Addressed, inlined, template
from tierfit.families.kernels.base import FamilyKernel
from tierfit.families.kernels.fields import Fields
from tierfit.families.kernels.links import CDFS, QUANTILES, Tails, cloglog, probit


class Binomial(FamilyKernel):
    def __init__(self, link: str, categories: Sequence[str], part_links: Mapping[str, str]) -> None:
        super().__init__(link, categories, part_links)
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
        data[0] = values
        data[1] = (1.0 if trials is None else trials) - values
        if trials is not None:
            data[2] = -np.log1p(trials) - special.betaln(data[0] + 1, data[1] + 1)
        return data

    def null_model(self, values: Floats, trials: Floats | None) -> tuple[Floats, Floats]:
        share = (values.sum() + 0.5) / ((values.size if trials is None else trials.sum()) + 1.0)
        return np.array([QUANTILES[self.link](share)]), np.empty(0)

    def limits(self, values: Floats, trials: Floats | None) -> list[tuple[Bools, Floats]]:
        return [(values > 0, np.ones(1)), (values < (1 if trials is None else trials), -np.ones(1))]


@Addressed
def _logit(data: Floats, eta: Floats, out: Fields) -> None:
    """The canonical link needs one logarithm and one division where the others need two.

    With n trials and p = F(η): ∂l/∂η = successes - np, W = np(1 - p) and ∂W/∂η = W(1 - 2p).
    """
    for s in range(eta.shape[0]):
        # Two short loops overlap their iterations better than one long one.
        for i in range(eta.shape[2]):
            out.log_density[s, i] = exp(-clip(abs(eta[s, 0, i]), 0.0, 600.0))
        for i in range(eta.shape[2]):
            x = eta[s, 0, i]
            successes, failures = data[0, i], data[1, i]
            trials = successes + failures
            odds = out.log_density[s, i]  # of the less likely outcome
            likely = 1.0 / (1.0 + odds)
            p, not_p = (likely, odds * likely) if x > 0.0 else (odds * likely, likely)
            n_unlikely = failures if x > 0.0 else successes
            weight = trials * p * not_p
            out.log_density[s, i] = data[2, i] - n_unlikely * abs(x) - trials * log(1.0 + odds)
            out.score[s, 0, i] = successes * not_p - failures * p
            out.weight[s, 0, 0, i] = weight
            out.weight_derivative[s, 0, 0, 0, i] = weight * (not_p - p)


@inlined
def _tail_weight(hazard: float, first: float, second: float) -> tuple[float, float]:
    """Return -(log P)″ and -(log P)‴ of a tail P, from h = P′/P, f′/f and f″/f.

    Since P′ = ±f, h′ = h (f′/f - h). The derivative of f′/f is f″/f - (f′/f)².
    """
    return hazard * (hazard - first), hazard * (hazard * (3.0 * first - 2.0 * hazard) - second)


@template
def _density(link: Callable[[float, float], Tails], data: Floats, eta: Floats, out: Fields) -> None:
    for s in range(eta.shape[0]):
        for i in range(eta.shape[2]):
            x = eta[s, 0, i]
            yes, no = data[0, i], data[1, i]
            below, above, density, first, second, lift = link(x, x)
            hazard_yes = density / below
            hazard_no = -density / above
            weight_yes, derivative_yes = _tail_weight(hazard_yes, first, second)
            weight_no, derivative_no = _tail_weight(hazard_no, first, second)
            lifted = lift * (no if x > 0.0 else yes)
            out.log_density[s, i] = data[2, i] + yes * log(below) + no * log(above) - lifted
            out.score[s, 0, i] = yes * hazard_yes + no * hazard_no
            out.weight[s, 0, 0, i] = yes * weight_yes + no * weight_no
            out.weight_derivative[s, 0, 0, 0, i] = yes * derivative_yes + no * derivative_no


@Addressed
def _probit(data: Floats, eta: Floats, out: Fields) -> None:
    _density(probit, data, eta, out)


@Addressed
def _cloglog(data: Floats, eta: Floats, out: Fields) -> None:
    _density(cloglog, data, eta, out)
