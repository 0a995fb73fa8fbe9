"""Linear models by REML and ML."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TypeVar

import numpy as np

from tierfit.arrays import Floats, add_up
from tierfit.estimation import moments
from tierfit.estimation.estimates import CovarianceSensitivity, Estimates
from tierfit.estimation.layout import Layout
from tierfit.estimation.linear_likelihood import LinearLikelihood
from tierfit.estimation.optimiser import Optimum, invert, maximise
from tierfit.estimation.parameters import (
    COEFFICIENTS,
    FACTORS,
    LOG_VARIANCE,
    Blocks,
    CoefficientTransform,
    FactorTransform,
    ParameterVector,
)
from tierfit.estimation.random_part import RandomPart
from tierfit.estimation.sandwich import residual_sums, with_linear_sandwich
from tierfit.estimation.second_peaks import for_typical_groups, is_higher
from tierfit.families.description import MethodName
from tierfit.model.design import Design
from tierfit.result import Note
from tierfit.runtime import in_parallel

Kind = TypeVar("Kind", bound=LinearLikelihood)

# The others start where the first has ended. Meanwhile a second thread need not be idle.
_FROM_SCRATCH = 2
_LOST_DIGITS = Note(
    code="lost_digits",
    message="The groups differ so much more than the rows within them that rounding hides the "
    "maximum. Check that the outcome varies within groups; if it hardly does, analyse the groups' "
    "means without random terms.",
)


def fit_linear(design: Design) -> Estimates:
    likelihood = linear_likelihood(design)
    found = _fit(design, likelihood)
    if not design.weights:
        return found
    sums = None if likelihood.top_sums else residual_sums(likelihood, [found])
    return with_linear_sandwich(found, likelihood, sums)


def fit_linear_together(design: Design, outcomes: Sequence[Floats]) -> list[Estimates] | None:
    """Nested rows' fits to outcomes that share the passes over the rows, if they are so alike."""
    source = likelihood_of(LinearLikelihood, design, outcomes)
    if not source.outcomes_are_alike():
        return None

    def fit(index: int, near: Optimum | None = None) -> Estimates:
        own = source.of_outcome(index)
        start = near and maximise(own, own.evaluate(near.point.x), near.covariance)
        found = _fit(design, own, start)
        return with_linear_sandwich(found, own) if source.top_sums else found

    fits = in_parallel(fit, range(_FROM_SCRATCH))
    first = fits[0].restart()
    x = first.point.x
    usable = first.converged and np.array_equal(x, source.random.off_zero(x))
    rest = range(_FROM_SCRATCH, len(outcomes))
    fits += in_parallel(partial(fit, near=first if usable else None), rest)
    if source.top_sums or not design.weights:
        return fits
    sums = residual_sums(source, fits)
    return in_parallel(
        lambda k: with_linear_sandwich(fits[k], source.of_outcome(k), sums), range(len(fits))
    )


def _fit(design: Design, likelihood: LinearLikelihood, optimum: Optimum | None = None) -> Estimates:
    random = likelihood.random
    if not (optimum and optimum.converged):
        optimum = maximise_linear(likelihood, start_factors(likelihood))
    if (entries := for_typical_groups(random, likelihood.layout, optimum.point.x)) is not None:
        other = maximise_linear(likelihood, random.factors(entries))
        optimum = other if other.converged and is_higher(other, optimum) else optimum
    return linear_estimates(design, likelihood, optimum, "reml" if likelihood.reml else "ml")


def linear_likelihood(design: Design) -> LinearLikelihood:
    return likelihood_of(LinearLikelihood, design, [design.outcome.values])


def likelihood_of(kind: type[Kind], design: Design, outcomes: Sequence[Floats]) -> Kind:
    layout = Layout(design)
    response, *others = (y if design.offset is None else y - design.offset for y in outcomes)
    random = RandomPart(layout.groupings, design.n_obs)
    reml = design.spec.method != "ml" and not design.weights
    return kind(design, layout, random, response, reml=reml, others=others)


def maximise_linear(likelihood: LinearLikelihood, factors: list[Floats]) -> Optimum:
    point = likelihood.evaluate(likelihood.random.parameters(factors))
    return maximise(likelihood, point, first_linear_covariance(likelihood, factors))


def first_linear_covariance(likelihood: LinearLikelihood, factors: list[Floats]) -> Floats:
    """A guess at the inverse information on Λ, from each factor's expected information."""
    random = likelihood.random
    information = np.zeros((random.n_parameters, random.n_parameters))
    with_variance, start = np.zeros(random.n_parameters), 0
    for level, (factor, free) in enumerate(zip(factors, random.free, strict=True)):
        at = slice(start, start := start + free.size)
        for block, system in zip(likelihood.blocks, likelihood.systems, strict=True):
            own, shared = moments.information(system.products(level)[0], factor, free)
            count = block.counts[level].mean() if block.counts else 1.0
            information[at, at] += count * own
            with_variance[at] += count * shared
    if not likelihood.variance:
        information -= with_variance * with_variance[:, None] * (2.0 / likelihood.layout.size)
    return invert(information)[0]


def start_factors(likelihood: LinearLikelihood) -> list[Floats]:
    """Each Λ by the method of moments, as in a one-way analysis of variance for each factor."""
    layout, random = likelihood.layout, likelihood.random
    total = likelihood.variance or likelihood.mean_products[-1, -1]
    covariances = []
    for level in range(len(layout.groupings)):
        sums = []
        for block, system in zip(likelihood.blocks, likelihood.systems, strict=True):
            own, extra = system.products(level)
            scale = block.counts[level] ** -0.5 if block.counts else 1.0
            sums.append(moments.between_groups(own, extra[:, -1] * scale))
        covariances.append(moments.covariance(add_up(sums), total))
    moments.separate_levels(covariances, layout)
    between = sum(max(covariance.trace(), 0.0) for covariance in covariances)
    variance = likelihood.variance or max(total - between, 0.05 * total)
    return [
        moments.start_factor(covariance / variance, free, layout.n_rows / grouping.n_codes)
        for covariance, free, grouping in zip(
            covariances, random.free, layout.groupings, strict=True
        )
    ]


def linear_estimates(
    design: Design,
    likelihood: LinearLikelihood,
    optimum: Optimum,
    method: MethodName,
    notes: Sequence[Note] = (),
    residual_blocks: Mapping[str, int] | None = None,
) -> Estimates:
    """`residual_blocks` has the sizes of the blocks that the search has before Λ's entries."""
    point, convert = optimum.point, likelihood.to_coefficients
    variance, coefficients, covariance = likelihood.in_own_units(point.derived)
    slopes = convert @ likelihood.split(optimum.derived_slopes)[2] @ convert.T
    parameters = _parameter_vector(likelihood, optimum, float(variance), residual_blocks or {})
    z_products = likelihood.mean_z_products()
    random = likelihood.random.estimates(parameters[FACTORS], design, z_products, float(variance))
    accurate = likelihood.keeps_its_digits(point)
    return Estimates(
        method=method,
        kept=likelihood.kept,
        coefficients=coefficients,
        covariance=covariance,
        random=random,
        log_likelihood=likelihood.layout.in_own_weights(point.value),
        n_parameters=likelihood.n_fixed + point.x.size + 1,
        converged=optimum.converged and accurate,
        residual_variance=float(variance),
        fixed_variance=float(likelihood.fixed_variance(coefficients)),
        sensitivity=CovarianceSensitivity(slopes, optimum.covariance, likelihood.df),
        notes=notes if accurate else [*notes, _LOST_DIGITS],
        parameters=parameters,
        z_products=z_products,
        optimum=optimum,
    )


def coefficient_transform(likelihood: LinearLikelihood, blocks: Blocks) -> CoefficientTransform:
    """Return the transform from β of the scaled columns, whose y is a residual."""
    return CoefficientTransform(
        blocks[COEFFICIENTS], likelihood.least_squares, likelihood.to_coefficients
    )


def _parameter_vector(
    likelihood: LinearLikelihood,
    optimum: Optimum,
    variance: float,
    residual_blocks: Mapping[str, int],
) -> ParameterVector:
    """β, log σ² unless it is fixed, and then the search's own parameters θ.

    β is independent of the others. log σ² follows θ with the gradient g, and for a given θ has the
    variance 2 / df. So its variance is g′ Cov(θ) g + 2 / df, and its covariance with θ Cov(θ) g.
    """
    point = optimum.point
    sizes = {COEFFICIENTS: likelihood.n_fixed, LOG_VARIANCE: 0 if likelihood.variance else 1}
    blocks = Blocks({**sizes, **residual_blocks, FACTORS: likelihood.random.n_parameters})
    fixed, scale = blocks[COEFFICIENTS], blocks[LOG_VARIANCE]
    searched = blocks.span(*residual_blocks, FACTORS)

    values = np.empty(blocks.size)
    covariance = np.zeros((blocks.size, blocks.size))
    scaled_variance, values[fixed], covariance[fixed, fixed] = likelihood.split(point.derived)
    values[searched] = point.x
    covariance[searched, searched] = optimum.covariance
    if LOG_VARIANCE in blocks:
        gradient = optimum.derived_slopes[:, 0] / scaled_variance
        cross = optimum.covariance.dot(gradient)
        values[scale] = math.log(variance) if variance > 0.0 else math.nan
        covariance[scale.start, searched] = covariance[searched, scale.start] = cross
        covariance[scale, scale] = gradient.dot(cross) + 2.0 / likelihood.df
    factors = FactorTransform(blocks[FACTORS], likelihood.random, scale)
    return ParameterVector(
        blocks, values, covariance, coefficient_transform(likelihood, blocks), factors
    )
