"""Cross-products of columns within groups whose rows are adjacent.

z           (n_columns, n_rows)
predictors  (n_columns,)         the linear predictor that each column belongs to
bounds      (n_groups + 1,)      where each group's rows begin, and where the last one's end
codes       (n_rows,)            each row's group
"""

import numpy as np

from tierfit.arrays import Codes, Floats
from tierfit.compiled import inlined, kernel, python_or_compiled


@kernel
def fill_weighted_products(
    z: Floats,
    predictors: Codes,
    bounds: Codes,
    weights: Floats,
    diagonal: Floats,
    off_diagonal: Floats,
) -> None:
    """Write each group's Z′WZ, for weights W of shape (n_predictors, n_predictors, n_rows).

    diagonal      (q, q, n_groups)     gets the products among the first q columns
    off_diagonal  (q, rest, n_groups)  gets their products with the next `rest`
    """
    q, n_groups = len(diagonal), bounds.size - 1
    for c in range(q):
        for d in range(c, q + off_diagonal.shape[1]):
            m, k = predictors[c], predictors[d]
            out = diagonal[c, d] if d < q else off_diagonal[c, d - q]
            for j in range(n_groups):
                total = 0.0
                for i in range(np.uint64(bounds[j]), np.uint64(bounds[j + 1])):
                    total += weights[m, k, i] * z[c, i] * z[d, i]
                out[j] = total
            if c < d < q:
                for j in range(n_groups):
                    diagonal[d, c, j] = out[j]


@kernel
def add_weight_gradient(
    z: Floats, predictors: Codes, codes: Codes, diagonal: Floats, off_diagonal: Floats, out: Floats
) -> None:
    """Add a function's gradient in W to `out`, given that in what `fill_weighted_products` wrote.

    The product of the columns c and d is Σ W z_c z_d, and stands twice in a symmetric matrix unless
    c = d. Of W's two equal entries for a pair of predictors, either may get the gradient of both.
    """
    q = len(diagonal)
    for c in range(q):
        for d in range(c, q + off_diagonal.shape[1]):
            m, k = predictors[c], predictors[d]
            gradient = diagonal[c, d] if d < q else off_diagonal[c, d - q]
            copies = 1.0 if c == d else 2.0
            for i in range(codes.size):
                out[m, k, i] += copies * gradient[codes[i]] * z[c, i] * z[d, i]


@kernel
def add_products(
    layers: Floats,
    first: int,
    bounds: Codes,
    start: int,
    sign: float,
    diagonal: Floats,
    off_diagonal: Floats,
) -> None:
    """Add sign times each group's cross-products of the q columns from `first` on.

    layers        (n_layers, n_columns, n_rows)  the rows from `start` on; the layers are summed
    diagonal      (q, q, n_groups)               gets the products among those q columns
    off_diagonal  (q, rest, n_groups)            gets their products with all later columns
    """
    n_layers, n_columns, n_rows = layers.shape
    q, last = len(diagonal), n_columns - 1
    for j in range(bounds.size - 1):
        begin, end = _rows_of(bounds, j, start, n_rows)
        if begin >= end:
            continue
        for layer in range(n_layers):
            for c in range(q):
                left = np.uint64(first + c)
                # Four products at once share the loads of the left column.
                for d in range(first + c, n_columns, 4):
                    d0, d1 = np.uint64(d), np.uint64(min(d + 1, last))
                    d2, d3 = np.uint64(min(d + 2, last)), np.uint64(min(d + 3, last))
                    sum0 = sum1 = sum2 = sum3 = 0.0
                    for i in range(begin, end):
                        value = layers[layer, left, i]
                        sum0 += value * layers[layer, d0, i]
                        sum1 += value * layers[layer, d1, i]
                        sum2 += value * layers[layer, d2, i]
                        sum3 += value * layers[layer, d3, i]
                    sums = (sum0, sum1, sum2, sum3)
                    for k in range(min(4, n_columns - d)):
                        column = d + k - first
                        if column < q:
                            diagonal[c, column, j] += sign * sums[k]
                            diagonal[column, c, j] = diagonal[c, column, j]
                        else:
                            off_diagonal[c, column - q, j] += sign * sums[k]


@python_or_compiled
def add_gram(layers: Floats, sign: float, out: Floats) -> None:
    """Add sign times the cross-products of the last m columns to out, of shape (m, m)."""
    m = len(out)
    one_group = np.zeros(2, np.uint32)
    one_group[1] = layers.shape[2]
    diagonal, off_diagonal = out.reshape((m, m, 1)), np.zeros((m, 0, 1))
    add_products(layers, layers.shape[1] - m, one_group, 0, sign, diagonal, off_diagonal)


@kernel
def add_products_with_vectors(columns: Floats, bounds: Codes, start: int, out: Floats) -> None:
    """Add each group's X′v and then v′v to out, of shape (n_vectors, p + 1, n_groups).

    `columns` holds the rows from `start` on: the p columns of X, and then the vectors v.
    """
    p = len(columns) - len(out)
    for j in range(bounds.size - 1):
        begin, end = _rows_of(bounds, j, start, columns.shape[1])
        if begin >= end:
            continue
        for k in range(len(out)):
            vector = np.uint64(p + k)
            for d in range(p + 1):
                other = np.uint64(d) if d < p else vector
                total = 0.0
                for i in range(begin, end):
                    total += columns[vector, i] * columns[other, i]
                out[k, d, j] += total


@kernel
def multiply_by_group(columns: Floats, bounds: Codes, start: int, factors: Floats) -> None:
    """Multiply the rows from `start` on, which `columns` holds, by their groups' factors."""
    for j in range(factors.size):
        begin, end = _rows_of(bounds, j, start, columns.shape[1])
        if begin >= end:
            continue
        for c in range(len(columns)):
            for i in range(begin, end):
                columns[c, i] *= factors[j]


@inlined
def _rows_of(bounds: Codes, group: int, start: int, n_rows: int) -> tuple[np.uint64, np.uint64]:
    """Return where a group begins and ends among the n_rows rows from `start` on."""
    begin = max(bounds[group] - start, 0)
    end = min(max(bounds[group + 1] - start, 0), n_rows)
    return np.uint64(begin), np.uint64(end)
