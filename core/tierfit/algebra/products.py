"""Cross-products of columns within groups whose rows are adjacent.

z           (n_columns, n_rows)
predictors  (n_columns,)         the linear predictor that each column belongs to
bounds      (n_groups + 1,)      where each group's rows begin
codes       (n_rows,)            each row's group
"""

import numpy as np

from tierfit.arrays import Codes, Floats
from tierfit.compiled import inlined, kernel, non_literal, python_or_compiled

# Rows whose columns stay in the fastest caches while all their products are formed.
_TILE = 512
FROM_START = non_literal(0)


@kernel
def fill_weighted_products(
    z: Floats,
    predictors: Codes,
    bounds: Codes,
    weights: Floats,
    diagonal: Floats,
    off_diagonal: Floats,
) -> None:
    """Z′WZ by group: diagonal (q, q, n_groups) for z's first q columns, off_diagonal for those
    by the rest.

    weights has shape (n_predictors, n_predictors, n_rows).
    """
    q = diagonal.shape[0]
    for c in range(q):
        for d in range(c, q + off_diagonal.shape[1]):
            m, k = predictors[c], predictors[d]
            out = diagonal[c, d] if d < q else off_diagonal[c, d - q]
            for j in range(bounds.size - 1):
                total = 0.0
                for i in range(np.uint64(bounds[j]), np.uint64(bounds[j + 1])):
                    total += weights[m, k, i] * z[c, i] * z[d, i]
                out[j] = total
            for j in range(out.size if c < d < q else 0):
                diagonal[d, c, j] = out[j]


@kernel
def add_weight_gradient(
    z: Floats, predictors: Codes, codes: Codes, diagonal: Floats, off_diagonal: Floats, out: Floats
) -> None:
    """The reverse of `fill_weighted_products`: from gradients in the products to gradients in W.

    Of W's two equal entries for a pair of predictors, either may receive the gradient of both.
    """
    q = diagonal.shape[0]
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
    """Add cross-products by group: q columns from `first` with themselves and with all later ones.

    layers  (n_layers, n_columns, n_rows), holding the rows from `start` on; layers are summed
    diagonal     (q, q, n_groups)
    off_diagonal  (q, n_columns - first - q, n_groups)
    """
    n_layers, n_columns, n_rows = layers.shape
    q, last = diagonal.shape[0], n_columns - 1
    j, begin = 0, 0
    while begin < n_rows:
        while bounds[j + 1] <= start + begin:
            j += 1
        end = min(bounds[j + 1] - start, begin + _TILE, n_rows)
        for layer in range(n_layers):
            for c in range(q):
                left = np.uint64(first + c)
                # Four products at once share the loads of the left column.
                for d in range(first + c, n_columns, 4):
                    d0, d1 = np.uint64(d), np.uint64(min(d + 1, last))
                    d2, d3 = np.uint64(min(d + 2, last)), np.uint64(min(d + 3, last))
                    s0 = s1 = s2 = s3 = 0.0
                    for i in range(np.uint64(begin), np.uint64(end)):
                        value = layers[layer, left, i]
                        s0 += value * layers[layer, d0, i]
                        s1 += value * layers[layer, d1, i]
                        s2 += value * layers[layer, d2, i]
                        s3 += value * layers[layer, d3, i]
                    sums = (s0, s1, s2, s3)
                    for k in range(min(4, n_columns - d)):
                        column = d + k - first
                        if column < q:
                            diagonal[c, column, j] += sign * sums[k]
                            diagonal[column, c, j] = diagonal[c, column, j]
                        else:
                            off_diagonal[c, column - q, j] += sign * sums[k]
        begin = end


@kernel
def fill_cross_products(
    columns: Floats, p: int, bounds: Codes, start: int, first: int, out: Floats
) -> None:
    """X′v and then v′v by group in out, of shape (m, p + 1, n_groups), after the earlier rows'.

    `columns` holds the rows from `start` on. X is its first p columns, and the vectors v are its
    last m. `bounds` are those of the groups from `first` on.
    """
    n_rows, n_before = columns.shape[1], len(columns) - len(out)
    j, begin, last = 0, 0, max(p - 1, 0)
    while begin < n_rows:
        while bounds[j + 1] <= start + begin:
            j += 1
        end = min(bounds[j + 1] - start, begin + _TILE, n_rows)
        adding = bounds[j] < start + begin
        # Two vectors at once share the loads of X.
        for k in range(0, len(out), 2):
            m = min(k + 1, len(out) - 1)
            one, other = np.uint64(n_before + k), np.uint64(n_before + m)
            for d in range(0, last + 1, 4):
                d0, d1 = np.uint64(d), np.uint64(min(d + 1, last))
                d2, d3 = np.uint64(min(d + 2, last)), np.uint64(min(d + 3, last))
                vv = v0 = v1 = v2 = v3 = ww = w0 = w1 = w2 = w3 = 0.0
                for i in range(np.uint64(begin), np.uint64(end)):
                    v, w = columns[one, i], columns[other, i]
                    x0, x1, x2, x3 = columns[d0, i], columns[d1, i], columns[d2, i], columns[d3, i]
                    vv, ww = vv + v * v, ww + w * w
                    v0, v1, v2, v3 = v0 + v * x0, v1 + v * x1, v2 + v * x2, v3 + v * x3
                    w0, w1, w2, w3 = w0 + w * x0, w1 + w * x1, w2 + w * x2, w3 + w * x3
                _put_strip(out, k, p, d, first + j, adding, vv, (v0, v1, v2, v3))
                if m > k:
                    _put_strip(out, m, p, d, first + j, adding, ww, (w0, w1, w2, w3))
        begin = end


@inlined
def _put_strip(
    out: Floats, k: int, p: int, d: int, j: int, adding: bool, square: float, sums: tuple
) -> None:
    if not d:
        out[k, p, j] = out[k, p, j] + square if adding else square
    for c in range(min(4, p - d)):
        out[k, d + c, j] = out[k, d + c, j] + sums[c] if adding else sums[c]


@kernel
def multiply_by_group(columns: Floats, bounds: Codes, start: int, factors: Floats) -> None:
    """Multiply the rows from `start` on, which `columns` holds, by their groups' factors."""
    for j in range(factors.size):
        begin, end = max(bounds[j] - start, 0), min(bounds[j + 1] - start, columns.shape[1])
        for c in range(len(columns) if begin < end else 0):
            for i in range(np.uint64(begin), np.uint64(end)):
                columns[c, i] *= factors[j]


@python_or_compiled
def add_gram(layers: Floats, sign: float, out: Floats) -> None:
    """Add the cross-products of the last m columns over all rows to out, of shape (m, m)."""
    m, bounds = len(out), np.zeros(2, np.uint32)
    bounds[1] = layers.shape[2]
    diagonal, off_diagonal = out.reshape((m, m, 1)), np.zeros((m, 0, 1))
    add_products(layers, layers.shape[1] - m, bounds, FROM_START, sign, diagonal, off_diagonal)
