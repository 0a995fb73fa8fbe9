"""Profile-likelihood intervals of coefficients, SDs and correlations."""

from functools import cache

import numpy as np
from scipy import special

from tierfit.errors import InputError
from tierfit.estimation.linear_likelihood import LinearLikelihood
from tierfit.estimation.optimiser import Objective, examine
from tierfit.inference.fitted import Fitted
from tierfit.inference.full_likelihood import FullLinearLikelihood, refit, require_maximum
from tierfit.inference.profile.parameters import parameters
from tierfit.inference.profile.search import HigherMaximumError, Summit, find_limit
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
    notes = [_BY_ML] if fitted.design.family.is_linear and fitted.result.reml else []
    fitted = refit(fitted, "ml") if notes else fitted
    require_maximum(fitted, "Profile intervals")
    with serial_blas, np.errstate(all="ignore"):
        try:
            intervals = _intervals(fitted, request)
        except HigherMaximumError:
            raise InputError(
                "The profile found a higher likelihood than the fit's, so the likelihood has "
                "several maxima and no interval can be trusted. Try fewer random effects."
            ) from None
    if open_ended := [quoted(i.parameter) for i in intervals if None in (i.lower, i.upper)]:
        message = f"A limit of {listed(open_ended)} was not found: the likelihood is too flat."
        notes.append(Note(code="no_profile_limit", message=message))
    if undefined := [quoted(i.parameter) for i in intervals if i.estimate is None]:
        message = f"There is no estimate of {listed(undefined)}, because a variance is zero."
        notes.append(Note(code="no_correlation", message=message))
    return ProfileResult(level=request.level, intervals=intervals, notes=notes)


def _intervals(fitted: Fitted, request: ProfileRequest) -> list[ProfileInterval]:
    summit, root = _summit(fitted), float(special.ndtri(0.5 + request.level / 2))
    known = {each.name: each for each in parameters(fitted, summit.point.x.size)}
    if unknown := [quoted(name) for name in request.parameters if name not in known]:
        raise InputError(f"The fit has no parameter {listed(unknown)}. It has: {', '.join(known)}.")

    @cache
    def limit(name: str, side: int) -> float | None:
        parameter = known[name]
        found: float | None = parameter.bounds[side]
        # Where an SD may be zero, every correlation fits as well as any other.
        if all(limit(sd.name, 0) != 0.0 for sd in parameter.sds):
            found = find_limit(summit, parameter.function, parameter.bounds[side], root)
        return None if found is None else parameter.report(found)

    def estimate(name: str) -> float | None:
        value, lower, upper = known[name].estimate, limit(name, 0), limit(name, 1)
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


def _summit(fitted: Fitted) -> Summit:
    likelihood, optimum = fitted.estimates.likelihood, fitted.estimates.optimum
    objective: Objective
    if isinstance(likelihood, LinearLikelihood):
        objective = full = FullLinearLikelihood(likelihood)
        point = full.evaluate(full.expand(optimum.point))
        covariance = examine(full, point)[0].covariance
    else:
        objective, covariance = likelihood, optimum.covariance
        point = likelihood.evaluate(optimum.point.x)
    random = likelihood.random
    stationary = np.zeros(point.x.size)
    diagonals = random.parameters([np.eye(q) for q in random.sizes])
    stationary[point.x.size - diagonals.size :] = diagonals
    if fitted.design.family.nests:
        stationary[fitted.estimates.coefficients.size] = 1.0
    least = stationary * np.minimum(0.2 * np.sqrt(covariance.diagonal()), 0.05)
    return Summit(objective, point, covariance, least)
