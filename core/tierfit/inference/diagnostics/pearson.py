"""The moments behind Pearson residuals, and the note on counts that vary far more than those."""

import math

import numpy as np

from tierfit.arrays import Floats, add_up
from tierfit.estimation.marginal_likelihood import MarginalLikelihood, Part
from tierfit.families import Family, wider_family
from tierfit.families.kernels import Distribution
from tierfit.inference.fitted import Fitted
from tierfit.model.design import Design
from tierfit.result import Note

# A smaller excess widens the errors by less than a tenth.
_LEAST_RATIO = 1.2
_LEAST_Z = 3.0
_NO_SHAPE = np.empty(0)


def moments(
    distribution: Distribution, eta: Floats, shape: Floats, trials: Floats | None
) -> tuple[Floats, Floats]:
    """Each row's mean and variance. The variance is above zero, so that it can divide."""
    mean = distribution.mean(eta, shape)[0]
    # Every Poisson fit comes here, and a second exponential would show in its time.
    variance = mean if distribution.is_equidispersed else distribution.variance(eta, shape)[0]
    if trials is not None:
        mean, variance = trials * mean, trials * variance
    return mean, np.maximum(variance, 1e-300)


def is_single_response(design: Design) -> bool:
    """One trial a row cannot be overdispersed."""
    trials = design.outcome.trials
    return design.family.takes_trials and (trials is None or trials.max() == 1)


def overdispersion_note(fitted: Fitted) -> Note | None:
    """For a fit just made, whose likelihood still holds the modes of its last search."""
    design, estimates, likelihood = fitted.design, fitted.estimates, fitted.estimates.likelihood
    if not _has_fixed_variance(design.family) or design.weights or is_single_response(design):
        return None
    if not (estimates.converged and isinstance(likelihood, MarginalLikelihood)):
        return None
    x = estimates.optimum.point.x
    # The last search was beside the optimum, or at a lower peak. Its modes overstate the ratio,
    # the more the larger the counts are, so they serve only to spare most fits another search.
    if not _clear_ratio(likelihood, x):
        return None
    likelihood.latent(x)
    if not (ratio := _clear_ratio(likelihood, x)):
        return None
    return Note(
        code="overdispersion",
        message=f"The counts vary at least {math.floor(10 * ratio) / 10:,} times as much as this "
        "model allows (Pearson's ratio), so its standard errors and p-values are too small. "
        f"{_remedy(design.family)}, or look for a missing predictor or level.",
    )


def _has_fixed_variance(family: Family) -> bool:
    """Whether the outcome is a count whose variance follows from its mean alone."""
    return (family.is_count or family.takes_trials) and not family.has_dispersion


def _remedy(family: Family) -> str:
    if wider := wider_family(family):
        return f"Fit the family {wider.name}"
    return "Add a random intercept for a column that numbers the rows"


def _clear_ratio(likelihood: MarginalLikelihood, x: Floats) -> float | None:
    """Σe² / (n - p) of the Pearson residuals e, if it is clearly above 1.

    The random effects use up rows too, so this is a lower bound of the analysis's ratio.
    A count where next to none was expected can make Σe² huge by chance. The verdict therefore
    weights each row by u = v / (1 + v), for its variance v. Then u(e² - 1) has mean 0 and a
    variance of at most u(1 + u).
    """

    def sums(part: Part) -> Floats:
        eta = part.latent(x)
        if part.offset is not None:
            eta += part.offset
        mean, variance = moments(likelihood.family, eta, _NO_SHAPE, part.trials)
        squares, rest = np.square(part.data[0] - mean), np.reciprocal(1.0 + variance)
        u = variance * rest
        pearson = np.add.reduce(squares / variance)
        return np.array([pearson, squares.dot(rest), variance.dot(rest), u.dot(u)])

    pearson, found, expected, squares = add_up(map(sums, likelihood.parts)).tolist()
    ratio = pearson / max(likelihood.design.n_obs - likelihood.n_fixed, 1)
    least = max(_LEAST_RATIO * expected, expected + _LEAST_Z * math.sqrt(expected + squares))
    return ratio if found > least and _LEAST_RATIO < ratio < math.inf else None
