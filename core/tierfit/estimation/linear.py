"""Fitting a linear model by REML or ML: starting values, the search, and the estimates."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from tierfit.arrays import Floats, add_up
from tierfit.estimation import moments
from tierfit.estimation.cross_products import reduce_rows
from tierfit.estimation.estimates import CovarianceSensitivity, Estimates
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
from tierfit.estimation.scaled_rows import rows_of
from tierfit.estimation.second_peaks import for_typical_groups, is_higher
from tierfit.estimation.weighted_linear import residual_sums, with_sandwich
from tierfit.families.description import MethodName
from tierfit.model.design import Design
from tierfit.result import Note

_LOST_DIGITS = Note(
    code="lost_digits",
    message="The groups differ so much more than the rows within them that rounding hides the "
    "maximum. Check that the outcome varies within groups; if it hardly does, analyse the groups' "
    "means without random terms.",
)


def fit_linear(design: Design) -> Estimates:
    """Return the estimates of a linear model with independent residuals of one variance."""
    rows = rows_of(design)
    likelihood = LinearLikelihood(reduce_rows(rows), reml=design.spec.is_linear_reml)
    fit = fit_likelihood(design, likelihood)
    if not design.weights:
        return fit
    (sums,) = residual_sums(rows, likelihood.products.blocks, [fit])
    return with_sandwich(fit, likelihood, sums)


def linear_likelihood(design: Design) -> LinearLikelihood:
    """Return the likelihood of a design without residual structures, having read its rows."""
    return LinearLikelihood(reduce_rows(rows_of(design)), reml=design.spec.is_linear_reml)


def fit_likelihood(
    design: Design, likelihood: LinearLikelihood, optimum: Optimum | None = None
) -> Estimates:
    """Return the estimates at the likelihood's maximum. An `optimum` spares the first search."""
    random = likelihood.random
    if not (optimum and optimum.converged):
        optimum = maximise_linear(likelihood, start_factors(likelihood))
    # Groups of very unequal size can give the likelihood a second peak.
    entries = for_typical_groups(random, likelihood.layout, optimum.point.x)
    if entries is not None:
        other = maximise_linear(likelihood, random.factors(entries))
        if other.converged and is_higher(other, optimum):
            optimum = other
    return linear_estimates(design, likelihood, optimum, "reml" if likelihood.reml else "ml")


def maximise_linear(likelihood: LinearLikelihood, factors: list[Floats]) -> Optimum:
    """Return the maximum that a search from these factors, one Λ for each level, arrives at."""
    point = likelihood.evaluate(likelihood.random.parameters(factors))
    return maximise(likelihood, point, first_linear_covariance(likelihood, factors))


def first_linear_covariance(likelihood: LinearLikelihood, factors: list[Floats]) -> Floats:
    """Return a guess at the inverse information on Λ's k free entries, of shape (k, k).

    It takes each level's expected information as if there were no other. Profiling log σ², whose
    own information is n / 2, takes away a Schur complement.
    """
    random, products = likelihood.random, likelihood.products
    information = np.zeros((random.n_parameters, random.n_parameters))
    with_variance = np.zeros(random.n_parameters)
    start = 0
    for level, (factor, free) in enumerate(zip(factors, random.free, strict=True)):
        for block, system in zip(products.blocks, products.systems, strict=True):
            weight = block.counts[level].mean() if block.counts else 1.0
            z_products = system.products(level)[0]
            moments.add_information(
                z_products, factor, free, weight, start, information, with_variance
            )
        start += free.size
    if not likelihood.variance:
        information -= with_variance * with_variance[:, None] * (2.0 / likelihood.layout.size)
    return invert(information)[0]


def start_factors(likelihood: LinearLikelihood) -> list[Floats]:
    """Return each level's Λ by the method of moments, as in a one-way analysis of variance."""
    layout, random, products = likelihood.layout, likelihood.random, likelihood.products
    total = likelihood.variance or products.mean_products[-1, -1]
    covariances = []
    for level in range(len(layout.groupings)):
        sums = []
        for block, system in zip(products.blocks, products.systems, strict=True):
            z_products, with_extra = system.products(level)
            scale = block.shrinks[level] if block.counts else 1.0
            sums.append(moments.between_groups(z_products, with_extra[:, -1] * scale))
        covariances.append(moments.covariance(add_up(sums), total))
    moments.separate_levels(covariances, layout)
    between = sum(max(sum(covariance.diagonal().tolist()), 0.0) for covariance in covariances)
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
) -> Estimates:
    """Return the estimates at an optimum of the likelihood, in the user's units."""
    point, convert = optimum.point, likelihood.scaling.to_coefficients
    variance, coefficients, covariance = likelihood.in_own_units(point.derived)
    covariance_gradient = convert @ likelihood.split(optimum.derived_jacobian)[2] @ convert.T
    residual_blocks = {structure.key: structure.n_parameters for structure in design.residuals}
    parameters = _parameter_vector(likelihood, optimum, float(variance), residual_blocks)
    z_products = likelihood.products.mean_z_products()
    random = likelihood.random.estimates(parameters[FACTORS], design, z_products, float(variance))
    accurate = likelihood.keeps_its_digits(point)
    return Estimates(
        method=method,
        kept=likelihood.scaling.kept,
        coefficients=coefficients,
        covariance=covariance,
        random=random,
        log_likelihood=likelihood.layout.in_own_weights(point.value),
        n_parameters=likelihood.n_fixed + point.x.size + 1,
        converged=optimum.converged and accurate,
        residual_variance=float(variance),
        fixed_variance=float(likelihood.products.fixed_variance(coefficients)),
        sensitivity=CovarianceSensitivity(covariance_gradient, optimum.covariance, likelihood.df),
        notes=notes if accurate else [*notes, _LOST_DIGITS],
        parameters=parameters,
        z_products=z_products,
        optimum=optimum,
    )


def coefficient_transform(likelihood: LinearLikelihood, blocks: Blocks) -> CoefficientTransform:
    """Return the transform from β of the scaled columns, whose y is a residual."""
    return CoefficientTransform(
        blocks[COEFFICIENTS], likelihood.scaling.least_squares, likelihood.scaling.to_coefficients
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
        gradient = optimum.derived_jacobian[:, 0] / scaled_variance
        cross = optimum.covariance.dot(gradient)
        values[scale] = math.log(variance) if variance > 0.0 else math.nan
        covariance[scale.start, searched] = covariance[searched, scale.start] = cross
        covariance[scale, scale] = gradient.dot(cross) + 2.0 / likelihood.df
    factors = FactorTransform(blocks[FACTORS], likelihood.random, scale)
    return ParameterVector(
        blocks, values, covariance, coefficient_transform(likelihood, blocks), factors
    )
