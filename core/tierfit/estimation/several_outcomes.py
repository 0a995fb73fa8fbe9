"""Fitting one linear model to several outcomes, such as plausible values, in one pass.

The outcomes share Z and X, so most of their cross-products. This halves a pooled fit's time, and
gives what separate fits would.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from tierfit.arrays import Floats, add_up
from tierfit.estimation.cross_products import CrossProducts, reduce_rows
from tierfit.estimation.estimates import Estimates
from tierfit.estimation.linear import fit_likelihood, is_reml
from tierfit.estimation.linear_likelihood import LinearLikelihood
from tierfit.estimation.optimiser import Optimum, maximise
from tierfit.estimation.scaled_rows import less_offset, rows_of
from tierfit.estimation.weighted_linear import (
    reduce_weighted_rows,
    residual_sums,
    with_sandwich,
)
from tierfit.model.design import Design
from tierfit.runtime import in_parallel

# The others start where the first has ended. Meanwhile a second thread need not be idle.
_FROM_SCRATCH = 2
# The least share of its squares that an outcome must keep beside X, in the scaling of the first.
_LEAST_LEFT = 1e-2


def fit_linear_together(design: Design, outcomes: Sequence[Floats]) -> list[Estimates] | None:
    """Return each outcome's fit of a nested model, or None if they differ too much to share."""
    rows = rows_of(design, outcomes[0])
    rows.add_outcomes([less_offset(design, outcome) for outcome in outcomes[1:]])
    products, top_sums = reduce_weighted_rows(rows) if design.weights else (reduce_rows(rows), None)
    if not _are_alike(products):
        return None
    joined = _as_one_block(products)

    def likelihood_of(outcome: int) -> LinearLikelihood:
        return LinearLikelihood(_of_outcome(joined, outcome), reml=is_reml(design))

    def fit(outcome: int, near: Optimum | None = None) -> Estimates:
        # Made here and dropped, so that the next outcome finds the same memory still in the cache.
        likelihood = likelihood_of(outcome)
        optimum = None
        if near:
            optimum = maximise(likelihood, likelihood.evaluate(near.point.x), near.covariance)
        estimates = fit_likelihood(design, likelihood, optimum)
        if top_sums:
            return with_sandwich(estimates, likelihood, top_sums, outcome)
        return estimates

    fits = in_parallel(fit, range(_FROM_SCRATCH))
    first = fits[0].restart()
    is_clear_of_zero = np.array_equal(first.point.x, rows.random.off_zero(first.point.x))
    near = first if first.converged and is_clear_of_zero else None
    fits += in_parallel(partial(fit, near=near), range(_FROM_SCRATCH, len(outcomes)))
    if top_sums or not design.weights:
        return fits
    sums = residual_sums(rows, products.blocks, fits)
    return in_parallel(
        lambda k: with_sandwich(fits[k], likelihood_of(k), sums, k), range(len(fits))
    )


def _are_alike(products: CrossProducts) -> bool:
    """Return whether each further outcome is so near the first that its sums keep their digits."""
    p, gram = len(products.scaling.kept), products.mean_products
    with_x = gram[:p, p + 1 :]
    squares = gram.diagonal()[p + 1 :]
    explained = np.vecdot(with_x.T, np.linalg.lstsq(gram[:p, :p], with_x)[0].T)
    return bool((squares - explained > _LEAST_LEFT * (squares + gram[p, p])).all())


def _as_one_block(products: CrossProducts) -> CrossProducts:
    """Return the same products in one system, which a search can use without Python.

    The threads then take an outcome each, and need not wait for one another.
    """
    (block,) = products.layout.blocks(1)
    whole = block.system(products.random.sizes, products.means.size).clustered()

    def put(index: int) -> None:
        whole.put(products.blocks[index].rows.start, products.systems[index].clustered())

    in_parallel(put, range(len(products.blocks)))
    whole.gram[:] = add_up([system.gram for system in products.systems])
    return replace(products, blocks=[block], systems=[whole])


def _of_outcome(joined: CrossProducts, outcome: int) -> CrossProducts:
    """Return a copy of the products of Z, X and one outcome."""
    p = len(joined.scaling.kept)
    columns = np.array([*range(p), p + outcome], np.int64)
    return replace(
        joined,
        systems=[joined.systems[0].clustered().with_only(columns)],
        means=joined.means[columns],
        mean_products=joined.mean_products[columns[:, None], columns],
    )
