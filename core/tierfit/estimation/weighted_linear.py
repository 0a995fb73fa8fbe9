"""The sandwich for the errors of a linear model under sampling weights.

`weighting` shows that the likelihood is the usual one of weighted rows, with Z / √Wⱼ for Z. The
sandwich needs each top-level group's scores. With the residuals e = y - Xβ and the modes b, and
sums weighted by the rows' weights, those are

    in β       (X′e - X′Zb) / σ²
    in log σ²  (e′e - e′Zb - nσ²) / 2σ²
    in Λ       the group's share of the likelihood's gradient.

The terms with b come from the systems, and the others from a second pass over the rows.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tierfit.algebra.products import add_products, add_products_with_vectors
from tierfit.algebra.system import System
from tierfit.arrays import Floats, add_up
from tierfit.estimation.basis import chunks
from tierfit.estimation.cross_products import reduce_rows
from tierfit.estimation.estimates import Estimates
from tierfit.estimation.layout import Block
from tierfit.estimation.linear_likelihood import LinearLikelihood, modes_of
from tierfit.estimation.optimiser import Point
from tierfit.estimation.parameters import COEFFICIENTS, FACTORS, LOG_VARIANCE
from tierfit.estimation.sandwich import sandwich
from tierfit.estimation.scaled_rows import ScaledRows, rows_of
from tierfit.model.design import Design
from tierfit.runtime import in_parallel


def residual_sums(
    rows: ScaledRows, blocks: Sequence[Block], fits: Sequence[Estimates]
) -> list[list[Floats]]:
    """Return X′e and e′e - nσ² for the fit to each of the rows' outcomes, from one pass.

    For each fit and each block, there is an array of shape (p + 1, n_top_groups).
    """
    layout, p = rows.layout, len(rows.scaling.kept)
    to_residuals = np.eye(rows.n_extra)
    for outcome, fit in enumerate(fits):
        to_residuals[:p, p + outcome] = -fit.parameters[COEFFICIENTS]
    residual_rows = rows.combined(to_residuals)
    variances = np.array([fit.optimum.point.derived[0] for fit in fits])

    def block_sums(block: Block) -> Floats:
        bounds = block.top_bounds()
        sums = np.zeros((len(fits), p + 1, bounds.size - 1))
        for chunk in chunks(block.rows, 2 * rows.n_read):
            start = chunk.start - block.rows.start
            add_products_with_vectors(residual_rows.read(chunk), bounds, start, sums)
        sizes = np.add.reduceat(layout.arrange(rows.weights, block.rows), bounds[:-1])
        sums[:, p] -= variances[:, None] * sizes
        return sums

    by_block = in_parallel(block_sums, blocks)
    return [[sums[outcome] for sums in by_block] for outcome in range(len(fits))]


def with_sandwich(
    fit: Estimates, likelihood: LinearLikelihood, sums: Sequence[Floats]
) -> Estimates:
    """Return the fit with the sandwich as its covariance, given its `residual_sums`."""
    point = fit.restart().point

    def score_products(index: int) -> Floats:
        scores = _scores(likelihood, point, index, sums[index])
        return scores.dot(scores.T)

    products = add_up(in_parallel(score_products, range(len(sums))))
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


def top_level_scores(design: Design, fit: Estimates) -> tuple[Floats, Floats, Floats, Floats]:
    """Return what each of J top-level groups, or else each row, says about the scaled β.

    That is the matrix from the scaled β to the reported one (p, p), the groups' weighted X′V⁻¹X
    (J, p, p) and X′V⁻¹e (J, p), and their weights (J,). For any column v, X′V⁻¹v = X′v - X′Zb,
    where b are the modes that v would have as the residual.
    """
    rows = rows_of(design)
    products = reduce_rows(rows)
    p = len(rows.scaling.kept)
    factors = rows.random.flat(fit.restart().point.x)

    def block_products(block: Block, system: System) -> Floats:
        """Return [X y]′V⁻¹[X y], of shape (p + 1, p + 1, n_top_groups)."""
        bounds = block.top_bounds()
        sums = np.zeros((p + 1, p + 1, bounds.size - 1))
        for chunk in chunks(block.rows, 2 * rows.n_read):
            columns = rows.read(chunk)[None, -(p + 1) :]
            start = chunk.start - block.rows.start
            add_products(columns, 0, bounds, start, 1.0, sums, np.empty((p + 1, 0, 0)))
        if block.counts:
            system.eliminate(factors)
            clustered = system.clustered()
            for column, unit in enumerate(np.eye(p + 1)):
                modes = modes_of(clustered, factors, clustered.along_extra(unit))
                clustered.subtract_by_top(modes, sums[column])
        return sums

    by_block = list(map(block_products, products.blocks, products.systems))
    by_group = np.concatenate(by_block, axis=2).transpose(2, 0, 1)[:, :p]
    information = by_group[:, :, :p]
    total = by_group.sum(axis=0)
    scores = by_group[:, :, p] - information @ np.linalg.solve(total[:, :p], total[:, p])
    weights = [
        block.counts[-1] if block.counts else rows.layout.arrange(rows.weights, block.rows)
        for block in products.blocks
    ]
    return rows.scaling.to_coefficients, information, scores, np.concatenate(weights)


def _inverse_information(fit: Estimates, likelihood: LinearLikelihood) -> Floats:
    """Return the inverse of the observed information in β, log σ² and Λ.

    The search gives P, the inverse information in Λ once β and σ² follow it, and the Jacobian J of
    (β, log σ², Λ) along that profile. The inverse is JPJ′, plus the covariance of β and log σ² for
    a given Λ.
    """
    optimum, blocks = fit.optimum, fit.parameters.blocks
    variance, _, coefficient_covariance = likelihood.split(optimum.point.derived)
    variance_gradient, coefficient_jacobian, _ = likelihood.split(optimum.derived_jacobian)
    jacobian = np.empty((blocks.size, optimum.point.x.size))
    jacobian[blocks[COEFFICIENTS]] = coefficient_jacobian.T
    jacobian[blocks[LOG_VARIANCE]] = variance_gradient / variance
    jacobian[blocks[FACTORS]] = np.eye(optimum.point.x.size)
    inverse = jacobian @ optimum.covariance @ jacobian.T
    inverse[blocks[COEFFICIENTS], blocks[COEFFICIENTS]] += coefficient_covariance
    inverse[blocks[LOG_VARIANCE], blocks[LOG_VARIANCE]] += 2.0 / likelihood.df
    return inverse


def _scores(likelihood: LinearLikelihood, point: Point, index: int, sums: Floats) -> Floats:
    """Return the scores in β, log σ² and Λ, with a column for each top-level group of a block."""
    block = likelihood.products.blocks[index]
    system = likelihood.products.systems[index].clustered()
    p = likelihood.n_fixed
    variance, coefficients, _ = likelihood.split(point.derived)
    factors = likelihood.random.flat(point.x)
    residual = np.append(-coefficients, 1.0)  # e = [X y] residual

    modes = modes_of(system, factors, system.along_extra(residual))
    of_effects = np.zeros(sums.shape)
    system.subtract_by_top(modes, of_effects)  # -X′Zb and -y′Zb
    of_effects[p] = residual.dot(of_effects)  # -e′Zb
    scores = (sums + of_effects) / variance
    scores[p] /= 2.0
    by_group = system.rank_one_gradient(factors, residual / np.sqrt(2.0 * variance))
    return np.concatenate([scores, *block.factor_scores(system, likelihood.random.free, by_group)])
