"""Many fits of one design to new outcomes, each started from the fit to the real one."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from tierfit.arrays import Bools, Floats
from tierfit.errors import InputError
from tierfit.estimation.choice import estimate
from tierfit.estimation.estimates import Estimates
from tierfit.estimation.linear import first_linear_covariance, linear_estimates, linear_likelihood
from tierfit.estimation.marginal import marginal_estimates
from tierfit.estimation.marginal_likelihood import MarginalLikelihood
from tierfit.estimation.marginal_start import first_covariance
from tierfit.estimation.optimiser import NEAR, Optimum, climb, has_run_away, maximise
from tierfit.model.design import Design
from tierfit.runtime import checkpoint, serial_blas

Refitter = Callable[[Floats], Estimates]

# A search that ends with every entry of Λ's diagonal above this is clear of the saddle at zero.
_CLEAR_OF_ZERO = 0.03


@dataclass(frozen=True)
class Refits:
    """What `Estimates` holds, with a first axis of replicates; NaN where there is no figure.

    `covariances` has an array for each grouping, and `mean_variances` a column.
    """

    coefficients: Floats
    errors: Floats | None
    covariances: list[Floats]
    mean_variances: Floats
    singular: Bools
    residual_variance: Floats
    dispersion: Floats
    fixed_variance: Floats
    log_likelihood: Floats
    converged: Bools


def refit(
    design: Design, estimates: Estimates, outcomes: Iterable[Floats], *, errors: bool
) -> Refits:
    """By the same method and points. No replicate depends on those before it."""

    def attempt(values: Floats) -> Estimates | None:
        checkpoint()
        try:
            return fit(values) if _can_be_fitted(design, values) else None
        except InputError:
            return None

    with serial_blas, np.errstate(all="ignore"):
        if estimates.method in ("em", "mql", "pql"):
            fit = _afresh(design)
        elif design.spec.family == "gaussian":
            fit = _linear(design, estimates)
        else:
            fit = _marginal(design, estimates, errors)
        refits = collect(map(attempt, outcomes), estimates)
    return refits if errors else replace(refits, errors=None)


def collect(estimates: Iterable[Estimates | None], like: Estimates) -> Refits:
    """A fit counts as failed if it is None, has not converged, or has other terms than `like`."""
    rows = []
    failed = np.full(_figures(like).size, np.nan)
    for found in estimates:
        same = found and found.kept == like.kept and found.n_parameters == like.n_parameters
        rows.append(_figures(found) if found and same and found.converged else failed)
    table = np.reshape(rows, (len(rows), failed.size))
    size, shapes = like.coefficients.size, [group.covariance.shape for group in like.random]
    ends = np.cumsum([5, len(shapes), size, size, *map(math.prod, shapes)])
    scalars, mean_variances, coefficients, variances, *matrices = np.split(table, ends[:-1], axis=1)
    return Refits(
        coefficients=coefficients,
        errors=np.sqrt(variances),
        covariances=[m.reshape(-1, *shape) for m, shape in zip(matrices, shapes, strict=True)],
        mean_variances=mean_variances,
        singular=scalars[:, 0] == 1.0,
        residual_variance=scalars[:, 1],
        dispersion=scalars[:, 2],
        fixed_variance=scalars[:, 3],
        log_likelihood=scalars[:, 4],
        converged=~np.isnan(scalars[:, 0]),
    )


def _figures(found: Estimates) -> Floats:
    scalars = [
        any(group.singular for group in found.random),
        found.residual_variance,
        found.dispersion,
        found.fixed_variance,
        found.log_likelihood,
        *[group.mean_variance for group in found.random],
    ]
    parts = [np.array(scalars, np.float64), found.coefficients, found.covariance.diagonal()]
    return np.concatenate([*parts, *[group.covariance.ravel() for group in found.random]])


def _can_be_fitted(design: Design, values: Floats) -> bool:
    """False for an outcome that has lost a category, or has no events or nothing else."""
    outcome = design.outcome
    if outcome.categories:
        return bool(np.bincount(values.astype(np.intp), minlength=len(outcome.categories)).all())
    if design.spec.family == "gaussian":
        return True
    return bool(values.any() and (outcome.trials is None or (values < outcome.trials).any()))


def _afresh(design: Design) -> Refitter:
    return lambda values: estimate(replace(design, outcome=replace(design.outcome, values=values)))


def _linear(design: Design, parent: Estimates) -> Refitter:
    likelihood = linear_likelihood(design)
    x = likelihood.random.off_zero(parent.optimum.point.x)
    covariance = first_linear_covariance(likelihood, likelihood.random.factors(x))

    def fit(values: Floats) -> Estimates:
        likelihood.set_response(values if design.offset is None else values - design.offset)
        optimum = maximise(likelihood, likelihood.evaluate(x), covariance)
        return linear_estimates(design, likelihood, optimum, parent.method)

    return fit


def _marginal(design: Design, parent: Estimates, errors: bool) -> Refitter:
    likelihood = MarginalLikelihood(design)
    likelihood.points = parent.quadrature_points or 1
    x, random = parent.optimum.point.x.copy(), likelihood.random
    x[likelihood.n_not_random :] = random.off_zero(x[likelihood.n_not_random :])
    if design.spec.family == "negative_binomial":
        x[likelihood.n_fixed] = max(abs(x[likelihood.n_fixed]), 0.1)  # zero is stationary too
    point, covariance = likelihood.evaluate(x), parent.optimum.covariance
    if not (parent.converged and np.array_equal(x, parent.optimum.point.x)):
        covariance = first_covariance(likelihood, point)

    def fit(values: Floats) -> Estimates:
        likelihood.set_outcome(values)
        point, rough = climb(likelihood, likelihood.evaluate(x), covariance, NEAR)
        diagonal = np.abs(point.x[likelihood.n_not_random :].take(random.diagonal))
        arrived = point.gradient.dot(rough).dot(point.gradient) <= NEAR
        arrived &= point.value > -math.inf and not has_run_away(likelihood, point)
        if errors or not arrived or diagonal.min(initial=1.0) < _CLEAR_OF_ZERO:
            optimum = maximise(likelihood, point, rough)
        else:
            optimum = Optimum(point, rough, np.empty((x.size, 0)), True)
        return marginal_estimates(likelihood, optimum, [])

    return fit
