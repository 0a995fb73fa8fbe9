"""Errors under sampling weights: from how much each top-level group moves the estimates.

With the groups' scores s and the information H, the covariance is H⁻¹ (Σ s s′) H⁻¹ · J / (J - 1),
over all parameters.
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
from tierfit.estimation.estimates import Estimates
from tierfit.estimation.layout import Layout
from tierfit.estimation.linear_likelihood import LinearLikelihood, modes_of
from tierfit.estimation.marginal_likelihood import MarginalLikelihood
from tierfit.estimation.optimiser import Optimum, Point
from tierfit.estimation.parameters import COEFFICIENTS, FACTORS, LOG_VARIANCE
from tierfit.estimation.row_pass import read_block
from tierfit.estimation.top_sums import TopSums
from tierfit.runtime import in_parallel


def marginal_sandwich(likelihood: MarginalLikelihood, optimum: Optimum) -> Floats:
    """The covariance of all the likelihood's parameters."""
    likelihood.evaluate(optimum.point.x)
    return _sandwich(optimum.covariance, likelihood.score_products(), likelihood.layout)


def with_linear_sandwich(
    fit: Estimates, likelihood: LinearLikelihood, second_pass: TopSums | None = None
) -> Estimates:
    """`second_pass` holds the `residual_sums`, where the likelihood has kept no sums of its own."""
    point = fit.restart().point
    variance, coefficients, _ = likelihood.split(point.derived)
    p, tops = likelihood.n_fixed, second_pass or likelihood.top_sums
    assert tops
    if second_pass:
        own = tops.values[likelihood.outcome]
    else:
        own = tops.of_residuals(likelihood.outcome, coefficients)
    parts = in_parallel(
        partial(_scores_of_effects, likelihood, point), range(len(likelihood.blocks))
    )
    scores = parts[0] if len(parts) == 1 else np.hstack(parts)
    units = np.ones(len(scores))
    units[:p], units[p] = 1.0 / variance, 0.5 / variance
    return _robust(
        fit,
        likelihood,
        _products(scores, own, tops.sizes, float(variance)) * units * units[:, None],
    )


def residual_sums(source: LinearLikelihood, fits: Sequence[Estimates]) -> TopSums:
    """For the fits to each of `source`'s outcomes, in one more pass over the rows."""
    p, count = source.n_fixed, len(fits)
    matrix = np.eye(p + count)
    matrix[:p, p:] = -source.split(np.array([fit.optimum.point.derived for fit in fits]))[1].T
    rows, sums = source.rows.mixed(matrix), TopSums(source.layout, source.blocks, p, count)

    def read(index: int) -> None:
        read_block(rows, source.blocks[index].rows, None, sums.begin(index, p + count))

    in_parallel(read, range(len(source.blocks)))
    return sums


def _robust(fit: Estimates, likelihood: LinearLikelihood, products: Floats) -> Estimates:
    """From the products of the scores in β, log σ² and Λ.

    The search knows the information in Λ once β and σ² follow it, and how they follow it.
    """
    optimum, blocks = fit.optimum, fit.parameters.blocks
    k = optimum.point.x.size
    variance, _, given = likelihood.split(optimum.point.derived)
    variance_slopes, slopes, _ = likelihood.split(optimum.derived_slopes)
    # How a group's scores move Λ, and then log σ² and β, which also follow Λ.
    gradient = variance_slopes / variance
    in_factors = optimum.covariance @ np.column_stack([slopes, gradient, np.eye(k)])
    moves = np.empty((blocks.size, blocks.size))
    moves[blocks[FACTORS]] = in_factors
    moves[blocks[LOG_VARIANCE]] = gradient @ in_factors
    moves[blocks[LOG_VARIANCE], blocks[LOG_VARIANCE]] += 2.0 / likelihood.df
    moves[blocks[COEFFICIENTS]] = slopes.T @ in_factors
    moves[blocks[COEFFICIENTS], blocks[COEFFICIENTS]] += given
    parameters = replace(fit.parameters, covariance=_sandwich(moves, products, likelihood.layout))
    convert = likelihood.to_coefficients
    return replace(
        fit,
        covariance=convert @ parameters.covariance_of(COEFFICIENTS) @ convert.T,
        parameters=parameters,
        model_based=fit.covariance,
        sensitivity=None,
    )


def _sandwich(moves: Floats, products: Floats, layout: Layout) -> Floats:
    count = layout.groupings[-1].n_groups if layout.groupings else layout.n_rows
    return moves @ products @ moves.T * (count / (count - 1))


def _scores_of_effects(likelihood: LinearLikelihood, point: Point, index: int) -> Floats:
    """By a block's top-level group, what its effects add to the slopes of ML's criterion.

    Those are in β, times σ²; in log σ², times 2σ²; and in Λ.
    """
    block, system, p = likelihood.blocks[index], likelihood.systems[index], likelihood.n_fixed
    variance, coefficients, _ = likelihood.split(point.derived)
    factors, residual = likelihood.random.flat(point.x), np.append(-coefficients, 1.0)[None]
    scores = np.empty((p + 1 + point.x.size, block.top_bounds().size - 1))
    slope = residual * (0.5 / variance) ** 0.5
    slope = slope if likelihood.has_one_row_slope else -slope.T * slope
    slopes = _explain(system.clustered(), factors, residual, slope, scores[: p + 1])
    if parts := block.factor_scores(system, likelihood.random.free, slopes):
        np.concatenate(parts, out=scores[p + 1 :])
    return scores


@kernel
def _products(scores: Floats, own: Floats, sizes: Floats, variance: float) -> Floats:
    """Of the scores, once the rows have added X′r to those in β and r′r - nσ² to that in σ²."""
    add_multiple(scores[: len(own)].ravel(), 1.0, own.ravel())
    add_multiple(scores[len(own) - 1], -variance, sizes)
    out = np.zeros((len(scores), len(scores)))
    add_gram(scores.reshape((1, *scores.shape)), 1.0, out)
    return out


@kernel
def _explain(
    system: ClusteredSystem, factors: Floats, residual: Floats, slope: Floats, out: Floats
) -> Floats:
    """Set out to -X′Zb and -r′Zb, and return the stack of slopes in Λ.

    As one kernel, it does not wait between its steps for other threads to leave Python.
    """
    clear(out.ravel())
    system.subtract_by_top(modes_of(system, factors, system.along_extra(residual)), out)
    for c in range(len(out) - 1):
        add_multiple(out[-1], residual[0, c], out[c])
    return system.factor_gradient(factors, slope, np.zeros((0, 0, 0)))
