"""Fitting one linear model to several outcomes, such as plausible values, in one pass.

The outcomes share Z and X, so most of their cross-products. This halves a pooled fit's time, and
gives what separate fits would.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tierfit.arrays import Floats
from tierfit.estimation.cross_products import CrossProducts, reduce_rows
from tierfit.estimation.estimates import Estimates
from tierfit.estimation.linear import fit_likelihood
from tierfit.estimation.linear_likelihood import LinearLikelihood
from tierfit.estimation.optimiser import maximise
from tierfit.estimation.scaled_rows import less_offset, rows_of
from tierfit.estimation.weighted_linear import residual_sums, with_sandwich
from tierfit.model.design import Design
from tierfit.runtime import in_parallel

# The least share of its squares that an outcome must keep beside X, in the scaling of the first.
_LEAST_LEFT = 1e-2


def fit_linear_together(design: Design, outcomes: Sequence[Floats]) -> list[Estimates] | None:
    """Return each outcome's fit of a nested model, or None if they differ too much to share."""
    rows = rows_of(design, outcomes[0])
    rows.add_outcomes([less_offset(design, outcome) for outcome in outcomes[1:]])
    products = reduce_rows(rows)
    if not _are_alike(products):
        return None

    def likelihood_of(outcome: int) -> LinearLikelihood:
        # Made when needed and then dropped, because each holds a copy of the products.
        return LinearLikelihood(_of_outcome(products, outcome), reml=design.spec.is_linear_reml)

    first = fit_likelihood(design, likelihood_of(0))
    near = first.restart()
    is_clear_of_zero = np.array_equal(near.point.x, rows.random.off_zero(near.point.x))

    def fit_further(outcome: int) -> Estimates:
        likelihood, optimum = likelihood_of(outcome), None
        if near.converged and is_clear_of_zero:
            optimum = maximise(likelihood, likelihood.evaluate(near.point.x), near.covariance)
        return fit_likelihood(design, likelihood, optimum)

    fits = [first, *in_parallel(fit_further, range(1, len(outcomes)))]
    if not design.weights:
        return fits
    sums = residual_sums(rows, products.blocks, fits)
    return in_parallel(
        lambda k: with_sandwich(fits[k], likelihood_of(k), sums[k]), range(len(fits))
    )


def _are_alike(products: CrossProducts) -> bool:
    """Return whether each further outcome is so near the first that its sums keep their digits."""
    p, gram = len(products.scaling.kept), products.mean_products
    with_x = gram[:p, p + 1 :]
    squares = gram.diagonal()[p + 1 :]
    explained = np.vecdot(with_x.T, np.linalg.lstsq(gram[:p, :p], with_x)[0].T)
    return bool((squares - explained > _LEAST_LEFT * (squares + gram[p, p])).all())


def _of_outcome(products: CrossProducts, outcome: int) -> CrossProducts:
    """Return a copy of the products of Z, X and one outcome."""
    p = len(products.scaling.kept)
    columns = np.array([*range(p), p + outcome], np.int64)
    return replace(
        products,
        systems=[system.clustered().with_only(columns) for system in products.systems],
        means=products.means[columns],
        mean_products=products.mean_products[columns[:, None], columns],
    )
