"""Models that are not gaussian, by restricted likelihood."""

from dataclasses import replace

import numpy as np

from tierfit.arrays import Floats
from tierfit.estimation.covariance_sums import is_within_limits
from tierfit.estimation.estimates import Estimates
from tierfit.estimation.marginal_estimates import marginal_estimates
from tierfit.estimation.marginal_likelihood import MarginalLikelihood
from tierfit.estimation.optimiser import Optimum, invert, maximise_from_near
from tierfit.estimation.parameters import COEFFICIENTS, DISPERSION, FACTORS
from tierfit.estimation.points import more_points
from tierfit.estimation.restricted_likelihood import RestrictedLikelihood
from tierfit.estimation.working_inflation import working_inflation
from tierfit.model.checks.quadrature import asked_points
from tierfit.model.error_keys import FEW_GROUPS
from tierfit.result import Note

# The notes that describe one search's outcome, and not the model.
_OF_THE_SEARCH = ("quadrature_limit", "no_overdispersion")
# On the link's scale, restriction seldom takes a variance v beyond this multiple of v + 1.
_USUAL_RISE = 5.0
# From 0.03 standard errors away, a Newton step leaves less than 0.001 of one.
_NEAR = 1e-3
# No first guess at a parameter's variance is larger, though its likelihood may be flat.
_MOST_VARIANCE = 1.0

_NOT_RESTRICTED = Note(
    code="not_restricted",
    message="The restricted likelihood has no single finite maximum here, so the estimates are "
    "by plain maximum likelihood. With few groups its variances and errors tend to be too small.",
)


def fit_restricted(likelihood: MarginalLikelihood, plain: Estimates) -> Estimates:
    """Return the estimates at the restricted maximum, or else `plain`, the ML ones, with a note."""
    has_limit = any(part.unbounded for part in plain.parts.values())
    if plain.converged and not has_limit:
        restricted = RestrictedLikelihood(likelihood, plain.restart())
        if not restricted.in_theta.size:
            return plain
        optimum, notes = _search(restricted, *start_in_theta(restricted, plain.restart()))
        notes += [note for note in plain.notes if note.code not in _OF_THE_SEARCH]
        if optimum.converged and np.isfinite(optimum.point.value):
            estimates = restricted_estimates(restricted, optimum, notes)
            if estimates.converged:
                return replace(estimates, notes=[*estimates.notes, *_doubts(estimates, plain)])
        likelihood.points = plain.quadrature_points or 1
    return replace(plain, notes=[*plain.notes, _NOT_RESTRICTED])


def _doubts(restricted: Estimates, plain: Estimates) -> list[Note]:
    """Return a note if the adjustment, and not the data, has decided the variances."""
    ours, theirs = (
        sum(group.mean_variance for group in estimates.random) for estimates in (restricted, plain)
    )
    if ours <= _USUAL_RISE * (theirs + 1.0):
        return []
    message = (
        f"The data say very little about the groups' variance, as happens with rare outcomes: it "
        f"is {ours:.1f} by restricted likelihood and {theirs:.1f} without the restriction. The "
        "coefficients depend on it, so report neither fit without the other. Set reml to false "
        "for the second."
    )
    return [Note(code="little_information", message=message)]


def _search(
    restricted: RestrictedLikelihood, theta: Floats, covariance: Floats
) -> tuple[Optimum, list[Note]]:
    """Return the maximum in θ. Its larger variances may need more points than the ML fit did."""
    likelihood = restricted.likelihood
    while True:
        optimum = maximise_from_near(restricted, theta, covariance, _NEAR, hessian=True)
        if not optimum.converged or asked_points(likelihood.design) is not None:
            return optimum, []
        in_all = restricted.in_all_parameters(optimum)
        points, notes = more_points(likelihood, in_all.point.x, in_all.covariance)
        if points is None:
            return optimum, notes
        likelihood.points = points
        theta, covariance = optimum.point.x, optimum.covariance


def start_in_theta(restricted: RestrictedLikelihood, near: Optimum) -> tuple[Floats, Floats]:
    """Return a θ to search from, near a point in all parameters, and a guess at its covariance."""
    x = off_zero(restricted.likelihood, near.point.x)
    in_theta = restricted.in_theta
    information = invert(near.covariance[np.ix_(in_theta, in_theta)])[0]
    return x[in_theta], invert(information + np.eye(in_theta.size) / _MOST_VARIANCE)[0]


def off_zero(likelihood: MarginalLikelihood, x: Floats) -> Floats:
    """Return a start near x in which no root of a variance is zero, since that is stationary."""
    x = x.copy()
    factors = likelihood.blocks[FACTORS]
    x[factors] = likelihood.random.off_zero(x[factors])
    if likelihood.design.dispersion_is_root:
        dispersion = likelihood.blocks[DISPERSION]
        x[dispersion] = np.maximum(np.abs(x[dispersion]), 0.1)
    return x


def restricted_estimates(
    restricted: RestrictedLikelihood, optimum: Optimum, notes: list[Note]
) -> Estimates:
    """Return the estimates at an optimum in θ, with errors that allow for θ being estimated.

    The delta method's term for that vanishes abruptly at a singular fit, which is common with few
    groups. So for a factor with few groups, Kenward and Roger's term takes its place.
    """
    likelihood = restricted.likelihood
    entries = _entries_with_few_groups(likelihood)
    held = [likelihood.blocks[FACTORS].start + entry for entry in entries]
    in_all = restricted.in_all_parameters(optimum, held)
    if entries and likelihood.blocks[COEFFICIENTS].stop:
        inflation = working_inflation(likelihood, in_all.point.x, entries)
        if inflation is None:
            in_all = in_all._replace(converged=False)
        else:
            in_all.covariance[: len(inflation), : len(inflation)] += inflation
    return marginal_estimates(likelihood, in_all, notes, restricted=True)


def _entries_with_few_groups(likelihood: MarginalLikelihood) -> list[int]:
    """Return the positions, among Λ's entries, of the factors that have few groups."""
    random = likelihood.random
    if not is_within_limits(likelihood.design, random, likelihood.fixed.n_parameters):
        return []
    is_few = [grouping.n_groups_with_effects <= FEW_GROUPS for grouping in random.groupings]
    return np.flatnonzero(np.repeat(is_few, [free.size for free in random.free])).tolist()
