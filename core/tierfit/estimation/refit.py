"""Many fits of one design to new outcomes, each started from the fit to the real one."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tierfit.arrays import Bools, Floats
from tierfit.errors import InputError
from tierfit.estimation.choice import estimate
from tierfit.estimation.cross_products import fill_systems, reduce_rows
from tierfit.estimation.effects import linear_predictor
from tierfit.estimation.estimates import Estimates
from tierfit.estimation.linear import first_linear_covariance, maximise_linear
from tierfit.estimation.linear_likelihood import LinearLikelihood
from tierfit.estimation.marginal_estimates import marginal_estimates
from tierfit.estimation.marginal_likelihood import MarginalLikelihood
from tierfit.estimation.marginal_start import first_covariance
from tierfit.estimation.optimiser import (
    NEAR,
    Point,
    maximise_from_near,
)
from tierfit.estimation.quasi_likelihood import WorkingLikelihood
from tierfit.estimation.restricted import off_zero, restricted_estimates, start_in_theta
from tierfit.estimation.restricted_likelihood import RestrictedLikelihood
from tierfit.estimation.scaled_rows import less_offset, rows_of
from tierfit.estimation.second_peaks import for_typical_groups, is_higher, other_starts
from tierfit.model.design import Design
from tierfit.model.partitions import is_constant
from tierfit.runtime import checkpoint, serial_blas

Refitter = Callable[[Floats], Estimates | None]

# The Hessian's own step covers the last 0.02 standard errors well enough for a replicate. With more
# than ten groups the curvature changes more slowly, and it may cover up to 0.1.
_NEAR_WITH_HESSIAN = 4e-4
_NEAR_A_GROUP = 4e-5
_NEAR_WITH_MANY = 1e-2
# Of any η in the last round of quasi-likelihood. That leaves coefficients within about 1e-4.
_REPLICATE_CHANGE = 1e-2


@dataclass(frozen=True)
class Refits:
    """What `Estimates` holds, with a first axis of replicates; NaN where there is no figure.

    `covariances` has an array for each grouping, and `mean_variances` a column.
    `part_coefficients` has those of each part in turn.
    """

    coefficients: Floats
    errors: Floats | None
    covariances: list[Floats]
    mean_variances: Floats
    singular: Bools
    residual_variance: Floats
    mean_inverse_dispersion: Floats
    part_coefficients: Floats
    fixed_variance: Floats
    log_likelihood: Floats
    converged: Bools


def refit(
    design: Design, estimates: Estimates, outcomes: Iterable[Floats], *, errors: bool
) -> Refits:
    """Return the fits of the design to each outcome, by the method and points of `estimates`.

    Each outcome has shape (n_obs,). Standard errors are given only with `errors`. No replicate
    depends on those before it.
    """
    with serial_blas, np.errstate(all="ignore"):
        if estimates.method == "em" or design.spec.extensions:
            refits = _one_by_one(design, estimates, outcomes, partial(_afresh, design, estimates))
        elif estimates.method in ("mql", "pql"):
            refits = _one_by_one(design, estimates, outcomes, _quasi(design, estimates))
        elif estimates.is_restricted:
            refits = _one_by_one(
                design, estimates, outcomes, _restricted(design, estimates, errors)
            )
        elif design.family.is_linear:
            refits = _linear(design, estimates, outcomes)
        elif design.spec.reml:  # The fit had no restricted maximum, but a replicate may.
            refits = _one_by_one(design, estimates, outcomes, partial(_afresh, design, estimates))
        else:
            refits = _one_by_one(design, estimates, outcomes, _marginal(design, estimates, errors))
    return refits if errors else replace(refits, errors=None)


def _one_by_one(
    design: Design, parent: Estimates, outcomes: Iterable[Floats], fit: Refitter
) -> Refits:
    def attempt(values: Floats) -> Estimates | None:
        checkpoint()
        try:
            return fit(values) if _can_be_fitted(design, values) else None
        except InputError:
            return None

    return collect(map(attempt, outcomes), parent)


def collect(estimates: Iterable[Estimates | None], like: Estimates) -> Refits:
    """Return the fits' figures as arrays, with a row for each fit.

    A fit counts as failed if it is None, has not converged, or has other terms than `like`.
    """
    rows = []
    failed = np.full(_figures(like).size, np.nan)
    for fit in estimates:
        if (
            fit is not None
            and fit.converged
            and _has_the_same_terms(fit, like)
            and fit.n_parameters == like.n_parameters
        ):
            rows.append(_figures(fit))
        else:
            rows.append(failed)
    table = np.reshape(rows, (len(rows), failed.size))
    size = like.coefficients.size
    shapes = [group.covariance.shape for group in like.random]
    in_parts = sum(part.coefficients.size for part in like.parts.values())
    ends = np.cumsum([5, len(shapes), size, size, in_parts, *map(math.prod, shapes)])
    pieces = np.split(table, ends[:-1], axis=1)
    scalars, mean_variances, coefficients, variances, part_coefficients, *matrices = pieces
    return Refits(
        coefficients=coefficients,
        errors=np.sqrt(variances),
        covariances=[m.reshape(-1, *shape) for m, shape in zip(matrices, shapes, strict=True)],
        mean_variances=mean_variances,
        singular=scalars[:, 0] == 1.0,
        residual_variance=scalars[:, 1],
        mean_inverse_dispersion=scalars[:, 2],
        part_coefficients=part_coefficients,
        fixed_variance=scalars[:, 3],
        log_likelihood=scalars[:, 4],
        converged=~np.isnan(scalars[:, 0]),
    )


def _has_the_same_terms(one: Estimates, other: Estimates) -> bool:
    def kept(estimates: Estimates) -> list[list[int]]:
        return [list(estimates.kept), *(list(part.kept) for part in estimates.parts.values())]

    return kept(one) == kept(other)


def _figures(estimates: Estimates) -> Floats:
    """Return a fit's figures in one row, in the order in which `collect` splits them."""
    scalars = [
        any(group.singular for group in estimates.random),
        estimates.residual_variance,
        estimates.mean_inverse_dispersion,
        estimates.fixed_variance,
        estimates.log_likelihood,
        *[group.mean_variance for group in estimates.random],
    ]
    parts = [np.array(scalars, np.float64), estimates.coefficients, estimates.covariance.diagonal()]
    parts += [part.coefficients for part in estimates.parts.values()]
    return np.concatenate([*parts, *[group.covariance.ravel() for group in estimates.random]])


def _can_be_fitted(design: Design, values: Floats) -> bool:
    """Say whether an outcome still has every category, or both events and non-events."""
    outcome = design.outcome
    if outcome.categories:
        return bool(np.bincount(values.astype(np.intp), minlength=len(outcome.categories)).all())
    if design.family.is_continuous:
        return True
    return bool(values.any() and (outcome.trials is None or (values < outcome.trials).any()))


def fit_like(design: Design, parent: Estimates) -> Estimates | None:
    """Return a fresh fit by the parent's method and points.

    It is None if the fit fails, or if the parent's coefficients cannot all be estimated.
    """
    checkpoint()
    outcome = design.outcome
    spec = design.spec
    if is_constant(outcome.values if outcome.trials is None else outcome.values / outcome.trials):
        return None
    if not _can_be_fitted(design, outcome.values) or any(
        grouping.n_groups < 2 for grouping in design.groupings
    ):
        return None
    if spec.quadrature_points != parent.quadrature_points:
        spec = spec.model_copy(update={"quadrature_points": parent.quadrature_points})
    try:
        estimates = estimate(replace(design, spec=spec))
    except InputError:
        return None
    return estimates if estimates.converged and _has_the_same_terms(estimates, parent) else None


def _afresh(design: Design, parent: Estimates, values: Floats) -> Estimates | None:
    return fit_like(replace(design, outcome=replace(design.outcome, values=values)), parent)


def _linear(design: Design, parent: Estimates, outcomes: Iterable[Floats]) -> Refits:
    """Return a linear model's refits.

    They are turned into the user's units all at once, since doing so for each would cost as much as
    a small model's search.
    """
    rows = rows_of(design)
    products = reduce_rows(rows)
    likelihood = LinearLikelihood(products, reml=design.spec.is_linear_reml)
    random = likelihood.random
    p = likelihood.n_fixed
    x = random.off_zero(parent.optimum.point.x)
    covariance = first_linear_covariance(likelihood, random.factors(x))
    failed = Point(x * np.nan, math.nan, x, np.full(1 + p + p * p, np.nan))
    points = []
    layout = likelihood.layout
    unequal = for_typical_groups(random, layout, np.zeros(x.size)) is not None
    for values in outcomes:
        rows.set_response(less_offset(design, values))
        fill_systems(rows, products.blocks, products.systems)
        optimum = maximise_from_near(likelihood, x, covariance, NEAR, hessian=False)
        larger = for_typical_groups(random, layout, optimum.point.x) if unequal else None
        if larger is not None:
            other = maximise_linear(likelihood, random.factors(larger))
            optimum = other if other.converged and is_higher(other, optimum) else optimum
        points.append(optimum.point if optimum.converged else failed)

    count = len(points)
    values = np.array([point.value for point in points])
    derived = np.reshape([point.derived for point in points], (count, failed.derived.size))
    variances, coefficients, covariances = likelihood.in_own_units(derived)
    entries = np.reshape([point.x for point in points], (count, x.size))
    by_name = random.variances(entries, likelihood.products.mean_z_products(), variances)
    groups = [by_name[grouping.name] for grouping in design.groupings]
    converged = ~np.isnan(values)
    return Refits(
        coefficients=coefficients,
        errors=np.sqrt(covariances.diagonal(0, 1, 2)),
        covariances=[group[0] for group in groups],
        mean_variances=np.reshape([group[2] for group in groups], (len(groups), count)).T,
        singular=converged & np.any([group[1] for group in groups], axis=0),
        residual_variance=variances,
        mean_inverse_dispersion=np.full(count, np.nan),
        part_coefficients=np.empty((count, 0)),
        fixed_variance=likelihood.products.fixed_variance(coefficients),
        log_likelihood=values,
        converged=converged,
    )


def _marginal(design: Design, parent: Estimates, errors: bool) -> Refitter:
    likelihood = MarginalLikelihood(design)
    likelihood.points = parent.quadrature_points or 1
    optimum = parent.restart()
    x = off_zero(likelihood, optimum.point.x)
    covariance = optimum.covariance
    if not (parent.converged and np.array_equal(x, parent.optimum.point.x)):
        covariance = first_covariance(likelihood, likelihood.evaluate(x))
    groups = min((grouping.n_groups for grouping in design.groupings), default=0)
    near = min(max(_NEAR_A_GROUP * groups, _NEAR_WITH_HESSIAN), _NEAR_WITH_MANY) if errors else NEAR

    def fit(values: Floats) -> Estimates | None:
        likelihood.set_outcome(values)
        optimum = maximise_from_near(likelihood, x, covariance, near, hessian=errors)
        # Where a fresh fit would look for a second peak, so does a replicate.
        if other_starts(likelihood, x, optimum):
            return _afresh(design, parent, values)
        return marginal_estimates(likelihood, optimum, [])

    return fit


def _restricted(design: Design, parent: Estimates, errors: bool) -> Refitter:
    likelihood = MarginalLikelihood(design)
    likelihood.points = parent.quadrature_points or 1
    start = parent.restart()
    theta, covariance = start_in_theta(RestrictedLikelihood(likelihood, start), start)
    near = _NEAR_WITH_HESSIAN if errors else NEAR

    def fit(values: Floats) -> Estimates | None:
        likelihood.set_outcome(values)
        restricted = RestrictedLikelihood(likelihood, start)
        optimum = maximise_from_near(restricted, theta, covariance, near, hessian=errors)
        if optimum.converged and math.isfinite(optimum.point.value):
            estimates = restricted_estimates(restricted, optimum, [])
            if estimates.converged and not other_starts(
                likelihood, start.point.x, estimates.restart()
            ):
                return estimates
        return _afresh(design, parent, values)

    return fit


def _quasi(design: Design, parent: Estimates) -> Refitter:
    likelihood = WorkingLikelihood(design, linear_predictor(design, parent)[0])
    x = likelihood.random.off_zero(parent.optimum.point.x)
    covariance = first_linear_covariance(likelihood, likelihood.random.factors(x))

    def fit(values: Floats) -> Estimates | None:
        likelihood.set_outcome(values)
        estimates = likelihood.solve(x, covariance, _REPLICATE_CHANGE)
        # Only a fresh fit can tell separation from rows that are merely far out.
        sound = estimates.converged and not likelihood.may_be_separated(estimates.optimum.point)
        return estimates if sound else _afresh(design, parent, values)

    return fit
