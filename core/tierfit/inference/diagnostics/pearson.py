"""The moments behind Pearson residuals, and the note on counts that vary far more than those."""

import math

import numpy as np

from tierfit.arrays import Floats, add_up, blocks
from tierfit.estimation.estimates import Estimates
from tierfit.estimation.objective import FittedObjective, objective_of
from tierfit.families import Family, wider_family
from tierfit.families.kernels import Distribution, distribution_of
from tierfit.model.design import Design
from tierfit.result import Note

# A smaller excess widens the errors by less than a tenth.
_LEAST_RATIO = 1.2
_LEAST_Z = 3.0
_NO_SHAPE = np.empty(0)


def moments(
    distribution: Distribution, eta: Floats, shape: Floats, trials: Floats | None
) -> tuple[Floats, Floats]:
    """Return each row's mean and variance. The variance is above zero, so that it can divide."""
    mean = distribution.mean(eta, shape)[0]
    # Every Poisson fit comes here, and a second exponential would show in its time.
    variance = mean if distribution.is_equidispersed else distribution.variance(eta, shape)[0]
    if trials is not None:
        mean = trials * mean
        variance = trials * variance
    return mean, np.maximum(variance, 1e-300)


def is_single_response(design: Design) -> bool:
    """Say whether the outcome has one trial a row, and so cannot be overdispersed."""
    trials = design.outcome.trials
    return design.family.takes_trials and (trials is None or trials.max() == 1)


def overdispersion_note(
    design: Design, estimates: Estimates, objective: FittedObjective | None = None
) -> Note | None:
    """Return a note if counts vary clearly more than the model allows.

    A fit that is just being made passes its `objective`, so that none has to be built.
    """
    ratio = overdispersion_ratio(design, estimates, objective)
    return describe_overdispersion(design.family, ratio) if ratio else None


def overdispersion_ratio(
    design: Design, estimates: Estimates, objective: FittedObjective | None
) -> float | None:
    """Return Pearson's ratio, if it is clearly above 1."""
    if not _has_fixed_variance(design.family) or design.weights or is_single_response(design):
        return None
    if not estimates.converged or estimates.log_likelihood is None:
        return None
    objective = objective or objective_of(design, estimates)
    n_coefficients = estimates.coefficients.size
    # The last search was beside the optimum, or at a lower peak. Its modes overstate the ratio,
    # the more the larger the counts are, so they serve only to spare most fits another search.
    if not _clear_ratio(design, objective.linear_predictor(roughly=True), n_coefficients):
        return None
    return _clear_ratio(design, objective.linear_predictor(), n_coefficients)


def describe_overdispersion(family: Family, ratio: float) -> Note:
    """Return the note on counts with this Pearson ratio."""
    return Note(
        code="overdispersion",
        message=f"The counts vary at least {math.floor(10 * ratio) / 10:,} times as much as this "
        "model allows (Pearson's ratio), so its standard errors and p-values are too small. "
        f"{_remedy(family)}, or look for a missing predictor or level.",
    )


def _has_fixed_variance(family: Family) -> bool:
    """Whether the outcome is a count whose variance follows from its mean alone."""
    return (family.is_count or family.takes_trials) and not family.has_dispersion


def _remedy(family: Family) -> str:
    if wider := wider_family(family):
        return f"Fit the family {wider.name}"
    return "Add a random intercept for a column that numbers the rows"


def _clear_ratio(design: Design, eta: Floats, n_coefficients: int) -> float | None:
    """Return Σe² / (n - p) of the Pearson residuals e, if it is clearly above 1.

    The random effects use up rows too, so this is a lower bound of the analysis's ratio.
    A count where next to none was expected can make Σe² huge by chance. The verdict therefore
    weights each row by u = v / (1 + v), for its variance v. Then u(e² - 1) has mean 0 and a
    variance of at most u(1 + u).
    """
    distribution = distribution_of(design)
    outcome = design.outcome
    if design.offset is not None:
        eta = eta + design.offset

    def sums(rows: slice) -> Floats:
        trials = None if outcome.trials is None else outcome.trials[rows]
        mean, variance = moments(distribution, eta[:, rows], _NO_SHAPE, trials)
        squares = np.square(outcome.values[rows] - mean)
        u_over_v = np.reciprocal(1.0 + variance)
        u = variance * u_over_v
        pearson = np.add.reduce(squares / variance)
        return np.array([pearson, squares.dot(u_over_v), variance.dot(u_over_v), u.dot(u)])

    pearson, observed, expected, sum_u_squared = add_up(map(sums, blocks(design.n_obs))).tolist()
    ratio = pearson / max(design.n_obs - n_coefficients, 1)
    sd = math.sqrt(expected + sum_u_squared)
    least = max(_LEAST_RATIO * expected, expected + _LEAST_Z * sd)
    return ratio if observed > least and _LEAST_RATIO < ratio < math.inf else None
