"""A row's log-density and its derivatives, as a family's kernel hands them to estimation."""

from typing import NamedTuple

import numpy as np

from tierfit.arrays import Floats
from tierfit.compiled import Addressed, call_at, kernel


class Fields(NamedTuple):
    """The log-density l of each row and its derivatives, for one or more sets of values of η.

    l has K = M + S arguments a: the M linear predictors η, and then the S shapes.

    log_density        (n_sets, n_rows)           l, with every constant
    score              (n_sets, K, n_rows)        ∂l/∂a
    weight             (n_sets, K, M, n_rows)     -∂²l/∂a∂η, whose first M rows are the matrix W
    weight_derivative  (n_sets, K, M, M, n_rows)  ∂W/∂a; if compact, (n_sets, K, 1, 1, n_rows)

    W need not be positive: l may be convex in places, as a mixture's is.
    """

    log_density: Floats
    score: Floats
    weight: Floats
    weight_derivative: Floats


class Rows(NamedTuple):
    """Some rows' outcomes with their family, as kernels see them. `FamilyKernel.rows` makes one.

    `weights` is empty, or holds how often each row counts. The last two fields are addresses.
    """

    data: Floats
    weights: Floats
    n_predictors: int
    n_shapes: int
    has_compact_derivative: bool
    density: int
    contract: int


@kernel
def new_fields(rows: Rows, n_sets: int) -> Fields:
    """Return room for these rows' fields."""
    m, n_rows = rows.n_predictors, rows.data.shape[1]
    k = m + rows.n_shapes
    width = 1 if rows.has_compact_derivative else m
    return Fields(
        np.empty((n_sets, n_rows)),
        np.empty((n_sets, k, n_rows)),
        np.empty((n_sets, k, m, n_rows)),
        np.empty((n_sets, k, width, width, n_rows)),
    )


@kernel
def fill_fields(rows: Rows, eta: Floats, out: Fields) -> None:
    """Fill a set of fields for each set in eta, which has the shape (n_sets, M, n_rows).

    Sampling weights multiply all but the derivative of W, which `through_weights` weights.
    """
    call_at(rows.density, (rows.data, eta, out))
    if rows.weights.size:
        _weigh(out.log_density[: len(eta)].ravel(), rows.weights)
        _weigh(out.score[: len(eta)].ravel(), rows.weights)
        _weigh(out.weight[: len(eta)].ravel(), rows.weights)


@kernel
def through_weights(rows: Rows, fields: Fields, weight_gradient: Floats) -> Floats:
    """Turn a function's gradient in each row's W into its gradient in the row's arguments.

    Takes an array of shape (M, M, n_rows) and the first set of fields. Returns (K, n_rows).
    """
    gradient = np.zeros(fields.score.shape[1:])
    call_at(rows.contract, (fields.weight_derivative[0], weight_gradient, gradient))
    if rows.weights.size:
        _weigh(gradient.ravel(), rows.weights)
    return gradient


@Addressed
def contract_derivative(derivative: Floats, weight_gradient: Floats, out: Floats) -> None:
    """Add Σ Ω[m, c] ∂W[m, c]/∂aₖ to out[k], where Ω is `weight_gradient`."""
    for k in range(len(out)):
        for m in range(len(weight_gradient)):
            for c in range(len(weight_gradient)):
                for i in range(out.shape[1]):
                    out[k, i] += weight_gradient[m, c, i] * derivative[k, m, c, i]


@kernel
def _weigh(values: Floats, weights: Floats) -> None:
    """Multiply each run of n_rows values by the rows' weights."""
    for run in values.reshape((-1, weights.size)):
        for i in range(weights.size):
            run[i] *= weights[i]
