"""McKelvey and Zavoina's R²: the share of a latent outcome's variance that is predicted."""

import numpy as np

from tierfit.arrays import Floats
from tierfit.estimation.estimates import Estimates
from tierfit.estimation.marginal_likelihood import MarginalLikelihood, Part
from tierfit.model.design import Design
from tierfit.result import ByPrediction
from tierfit.runtime import in_parallel

# A root mean square change in η that moves R² by less than 1e-4.
_NEAR = 1e-4


def mckelvey_zavoina(design: Design, estimates: Estimates, within: float) -> ByPrediction | None:
    """v / (v + `within`), where v is the variance of Xβ, or of Xβ + Zb, over rows or trials."""
    likelihood, trials = estimates.likelihood, design.outcome.trials
    assert isinstance(likelihood, MarginalLikelihood) and estimates.fixed_variance is not None
    coefficients, shapes, factors = likelihood.split(estimates.optimum.point.x)

    def with_modes(part: Part) -> Floats:
        mode, eta = part.integral.mode, part.fixed_part(coefficients)
        for level, factor, effects in zip(part.levels, factors, mode.effects, strict=True):
            level.spread(factor, effects, eta)
        eta -= mode.eta
        # The search's last modes nearly always belong to the estimates, which saves finding them.
        if not np.vdot(eta, eta) < eta.size * _NEAR**2:
            likelihood.family.set_shapes(shapes, part.data)
            if not mode.find(part.fixed_part(coefficients), factors):
                return np.full(eta.size, np.nan)
        return mode.eta[0] if part.offset is None else mode.eta[0] - part.offset

    fixed = estimates.fixed_variance
    if trials is not None:
        trials = likelihood.layout.arrange(trials, range(design.n_obs))
        fixed = _variance([coefficients[0] @ part.x for part in likelihood.parts], trials)
    full = _variance(in_parallel(with_modes, likelihood.parts), trials) if factors else fixed
    if not full < np.inf:
        return None
    return ByPrediction(fixed=fixed / (fixed + within), fixed_and_random=full / (full + within))


def _variance(pieces: list[Floats], weights: Floats | None) -> float:
    values = np.concatenate(pieces)
    if weights is not None:
        return float(np.cov(values, aweights=weights, ddof=0))
    values -= np.add.reduce(values) / values.size
    return float(values.dot(values)) / values.size
