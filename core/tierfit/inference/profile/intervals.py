"""Profile-likelihood intervals of coefficients, SDs and correlations."""

from functools import cache

import numpy as np
from scipy import special

from tierfit.arrays import Floats
from tierfit.errors import InputError
from tierfit.estimation.objective import objective_of
from tierfit.estimation.parameters import DISPERSION, FACTORS, ParameterVector
from tierfit.inference.fitted import Fitted
from tierfit.inference.full_likelihood import by_maximum_likelihood, require_maximum
from tierfit.inference.profile.parameters import parameters
from tierfit.inference.profile.search import HigherMaximumError, Maximum, find_limit
from tierfit.inference.rounding import without_noise
from tierfit.result import Note
from tierfit.runtime import serial_blas
from tierfit.schemas.likelihood_inference import ProfileInterval, ProfileRequest, ProfileResult
from tierfit.wording import listed, quoted

_BY_ML = Note(
    code="profiled_by_ml",
    message="REML has no profile for the coefficients, so these intervals and estimates come "
    "from a refit by maximum likelihood.",
)


def profile_intervals(fitted: Fitted, request: ProfileRequest) -> ProfileResult:
    """Return a profile-likelihood interval for each parameter. A REML fit is refitted by ML."""
    notes = [_BY_ML] if fitted.result.reml else []
    fitted = by_maximum_likelihood(fitted)
    require_maximum(fitted, "Profile intervals")
    with serial_blas, np.errstate(all="ignore"):
        try:
            intervals = _intervals(fitted, request)
        except HigherMaximumError:
            raise InputError(
                "The profile found a higher likelihood than the fit's, so the likelihood has "
                "several maxima and no interval can be trusted. Try fewer random effects."
            ) from None
    if open_ended := [
        quoted(interval.parameter)
        for interval in intervals
        if None in (interval.lower, interval.upper)
    ]:
        message = f"A limit of {listed(open_ended)} was not found: the likelihood is too flat."
        notes.append(Note(code="no_profile_limit", message=message))
    if undefined := [
        quoted(interval.parameter) for interval in intervals if interval.estimate is None
    ]:
        message = f"There is no estimate of {listed(undefined)}, because a variance is zero."
        notes.append(Note(code="no_correlation", message=message))
    return ProfileResult(level=request.level, intervals=intervals, notes=notes)


def _intervals(fitted: Fitted, request: ProfileRequest) -> list[ProfileInterval]:
    objective = objective_of(fitted.design, fitted.estimates)
    point, vector = objective.maximum()
    maximum = Maximum(objective, point, vector.covariance.copy(), _least_start(fitted, vector))
    critical = float(special.ndtri(0.5 + request.level / 2))
    known = {parameter.name: parameter for parameter in parameters(fitted, vector)}
    if unknown := [quoted(name) for name in request.parameters if name not in known]:
        raise InputError(f"The fit has no parameter {listed(unknown)}. It has: {', '.join(known)}.")

    @cache
    def limit(name: str, side: int) -> float | None:
        parameter = known[name]
        value: float | None = parameter.bounds[side]
        # Where an SD may be zero, every correlation fits as well as any other.
        if all(limit(sd.name, 0) != 0.0 for sd in parameter.sds):
            value = find_limit(maximum, parameter.function, parameter.bounds[side], critical)
        return None if value is None else parameter.report(value)

    def estimate(name: str) -> float | None:
        value = known[name].estimate
        lower = limit(name, 0)
        upper = limit(name, 1)
        if value is None or lower is None or upper is None:
            return value
        return float(without_noise(value, upper - lower))

    return [
        ProfileInterval(
            parameter=name,
            kind=known[name].kind,
            estimate=estimate(name),
            lower=limit(name, 0),
            upper=limit(name, 1),
        )
        for name in request.parameters or known
    ]


def _least_start(fitted: Fitted, vector: ParameterVector) -> Floats:
    """Return how far from zero a search must start in each parameter.

    The likelihood is stationary at zero in a parameter that is the square root of a variance.
    """
    random = vector.factors.random_part
    is_root = np.zeros(vector.values.size)
    is_root[vector.blocks[FACTORS]] = random.parameters([np.eye(q) for q in random.sizes])
    if fitted.design.dispersion_is_root:
        is_root[vector.blocks[DISPERSION]] = 1.0
    return is_root * np.minimum(0.2 * np.sqrt(vector.covariance.diagonal()), 0.05)
