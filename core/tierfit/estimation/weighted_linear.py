"""A linear model under sampling weights: its cross-products, and the sandwich for its errors.

`weighting` shows that the likelihood is the usual one of weighted rows, with Z / √Wⱼ for Z. The
sandwich needs each top-level group's scores. With the residuals e = y - Xβ and the modes b, and
sums weighted by the rows' weights, those are

    in β       (X′e - X′Zb) / σ²
    in log σ²  (e′e - e′Zb - nσ²) / 2σ²
    in Λ       the group's share of the likelihood's gradient.

The terms with b come from the systems. X′e and e′e are the `TopSums`.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from tierfit.algebra.products import add_gram
from tierfit.algebra.stacks import add_multiple, clear
from tierfit.algebra.system import ClusteredSystem
from tierfit.arrays import Floats
from tierfit.compiled import kernel
from tierfit.estimation.cross_products import CrossProducts, empty_systems
from tierfit.estimation.estimates import Estimates
from tierfit.estimation.layout import Block
from tierfit.estimation.linear_likelihood import LinearLikelihood, modes_of
from tierfit.estimation.optimiser import Point
from tierfit.estimation.parameters import COEFFICIENTS, FACTORS, LOG_VARIANCE
from tierfit.estimation.row_pass import read_block
from tierfit.estimation.sandwich import sandwich
from tierfit.estimation.scaled_rows import ScaledRows
from tierfit.estimation.top_sums import TopSums
from tierfit.runtime import in_parallel


def reduce_weighted_rows(rows: ScaledRows) -> tuple[CrossProducts, TopSums | None]:
    """Return the cross-products and, unless they would be large, the sums for the sandwich.

    Without those sums, the sandwich needs a second pass over the rows: `residual_sums`.
    """
    blocks, systems = empty_systems(rows)
    top_sums = TopSums.if_small(rows.layout, blocks, len(rows.scaling.kept), rows.n_extra)

    def fill(index: int) -> None:
        block, system = blocks[index], systems[index].clustered()
        if top_sums:
            # The groups' sums hold all that is needed of the extra columns' cross-products.
            share = top_sums.begin(index, rows.n_extra)
            read_block(rows, block.rows, system.without_gram(), share)
            system.gram[:] = top_sums.gram(index)
        else:
            read_block(rows, block.rows, system)
        if block.counts:
            system.shrink()

    in_parallel(fill, range(len(blocks)))
    return CrossProducts.of(rows, blocks, systems), top_sums


def residual_sums(rows: ScaledRows, blocks: Sequence[Block], fits: Sequence[Estimates]) -> TopSums:
    """Return X′e and e′e for the fit to each of the rows' outcomes, from a pass over the rows."""
    p = len(rows.scaling.kept)
    to_residuals = np.eye(rows.n_extra)
    for outcome, fit in enumerate(fits):
        to_residuals[:p, p + outcome] = -fit.parameters[COEFFICIENTS]
    residual_rows = rows.combined(to_residuals)
    sums = TopSums(rows.layout, blocks, p, len(fits), of_residuals=True)

    def fill(index: int) -> None:
        read_block(residual_rows, blocks[index].rows, None, sums.begin(index, rows.n_extra))

    in_parallel(fill, range(len(blocks)))
    return sums


def with_sandwich(
    fit: Estimates, likelihood: LinearLikelihood, sums: TopSums, outcome: int = 0
) -> Estimates:
    """Return the fit to one of the outcomes in `sums`, with the sandwich as its covariance."""
    products = _score_products(likelihood, fit.restart().point, sums, outcome)
    covariance = sandwich(_inverse_information(fit, likelihood), products, likelihood.layout)
    parameters = replace(fit.parameters, covariance=covariance)
    convert = likelihood.scaling.to_coefficients
    return replace(
        fit,
        covariance=convert @ parameters.covariance_of(COEFFICIENTS) @ convert.T,
        parameters=parameters,
        model_based=fit.covariance,
        sensitivity=None,
    )


def _inverse_information(fit: Estimates, likelihood: LinearLikelihood) -> Floats:
    """Return the inverse of the observed information in β, log σ² and Λ.

    The search gives P, the inverse information in Λ once β and σ² follow it, and the Jacobian J of
    (β, log σ², Λ) along that profile. The inverse is JPJ′, plus the covariance of β and log σ² for
    a given Λ.
    """
    optimum, blocks = fit.optimum, fit.parameters.blocks
    variance, _, coefficient_covariance = likelihood.split(optimum.point.derived)
    variance_gradient, coefficient_jacobian, _ = likelihood.split(optimum.derived_slopes)
    jacobian = np.empty((blocks.size, optimum.point.x.size))
    jacobian[blocks[COEFFICIENTS]] = coefficient_jacobian.T
    jacobian[blocks[LOG_VARIANCE]] = variance_gradient / variance
    jacobian[blocks[FACTORS]] = np.eye(optimum.point.x.size)
    inverse = jacobian @ optimum.covariance @ jacobian.T
    inverse[blocks[COEFFICIENTS], blocks[COEFFICIENTS]] += coefficient_covariance
    inverse[blocks[LOG_VARIANCE], blocks[LOG_VARIANCE]] += 2.0 / likelihood.df
    return inverse


def _score_products(
    likelihood: LinearLikelihood, point: Point, sums: TopSums, outcome: int
) -> Floats:
    """Return Σ ss′ over the top-level groups' scores s in β, log σ² and Λ."""
    variance, coefficients, _ = likelihood.split(point.derived)
    n_blocks = len(likelihood.products.blocks)
    by_block = in_parallel(partial(_scores_of_effects, likelihood, point), range(n_blocks))
    scores = by_block[0] if n_blocks == 1 else np.hstack(by_block)
    of_rows = sums.residual_products(outcome, coefficients)
    products = _add_rows_and_multiply(scores, of_rows, sums.sizes, float(variance))
    divisors = np.ones(len(scores))
    divisors[: likelihood.n_fixed] = variance
    divisors[likelihood.n_fixed] = 2.0 * variance
    return products / divisors / divisors[:, None]


def _scores_of_effects(likelihood: LinearLikelihood, point: Point, index: int) -> Floats:
    """Return -X′Zb, -e′Zb and the scores in Λ, a column for each top-level group of a block."""
    block, system = likelihood.products.blocks[index], likelihood.products.systems[index]
    p = likelihood.n_fixed
    variance, coefficients, _ = likelihood.split(point.derived)
    factors = likelihood.random.flat(point.x)
    residual = np.append(-coefficients, 1.0)[None]
    # G of `linear_likelihood`, as one row if the system takes that.
    products_gradient = residual * (0.5 / variance) ** 0.5
    if not likelihood.has_one_row_gradient:
        products_gradient = -products_gradient.T * products_gradient
    scores = np.empty((p + 1 + point.x.size, block.top_bounds().size - 1))
    by_group = _explain(system.clustered(), factors, residual, products_gradient, scores[: p + 1])
    if by_level := block.factor_scores(system, likelihood.random.free, by_group):
        np.concatenate(by_level, out=scores[p + 1 :])
    return scores


@kernel
def _explain(
    system: ClusteredSystem,
    factors: Floats,
    residual: Floats,
    products_gradient: Floats,
    out: Floats,
) -> Floats:
    """Set `out` to -X′Zb and -e′Zb, and return the stack of gradients in Λ.

    As one kernel, it does not wait between its steps for other threads to leave Python.
    """
    clear(out.ravel())
    system.subtract_by_top(modes_of(system, factors, system.along_extra(residual)), out)
    for column in range(len(out) - 1):
        add_multiple(out[-1], residual[0, column], out[column])
    return system.factor_gradient(factors, products_gradient, np.zeros((0, 0, 0)))


@kernel
def _add_rows_and_multiply(
    scores: Floats, of_rows: Floats, sizes: Floats, variance: float
) -> Floats:
    """Add X′e and e′e - nσ² to the first rows of `scores`, and return their cross-products."""
    add_multiple(scores[: len(of_rows)].ravel(), 1.0, of_rows.ravel())
    add_multiple(scores[len(of_rows) - 1], -variance, sizes)
    out = np.zeros((len(scores), len(scores)))
    add_gram(scores.reshape((1, *scores.shape)), 1.0, out)
    return out
