"""Stacks of small matrices, one a group, of shape (rows, columns, n_groups).

Nothing here checks shapes: the callers build every operand from one structure.
"""

import math

import numpy as np

from tierfit.algebra.scalars import log
from tierfit.arrays import Floats
from tierfit.compiled import helper, kernel, non_literal

# Groups whose matrices stay in the fastest cache while all their products are formed.
TILE = 256
# With W ≥ 0 a pivot is at least 1. Only a log-density that is convex in places makes it less.
_LEAST_PIVOT = 1e-8
# Whether to transpose.
TRANSPOSED, AS_IS = non_literal(True), non_literal(False)
_ADD, _SET = non_literal(True), non_literal(False)


@helper
def zeros(rows: int, columns: int, count: int) -> Floats:
    return np.zeros((rows, columns, count))


@kernel
def clear(flat: Floats) -> None:
    for i in range(flat.size):
        flat[i] = 0.0


@helper
def _multiply(
    out: Floats,
    adding: bool,
    scale: float,
    a: Floats,
    transpose_a: bool,
    b: Floats,
    transpose_b: bool,
) -> None:
    inner = a.shape[0] if transpose_a else a.shape[1]
    for start in range(0, out.shape[2], TILE):
        tile = np.uint64(start), np.uint64(min(start + TILE, out.shape[2]))
        for r in range(out.shape[0]):
            for c in range(out.shape[1]):
                # Two terms at once halve the passes over the target.
                for k in range(0, inner, 2):
                    m, target = min(k + 1, inner - 1), out[r, c]
                    a0, a1 = (a[k, r], a[m, r]) if transpose_a else (a[r, k], a[r, m])
                    b0, b1 = (b[c, k], b[c, m]) if transpose_b else (b[k, c], b[m, c])
                    second, keep = scale if m > k else 0.0, adding or k > 0
                    for j in range(*tile):
                        total = scale * a0[j] * b0[j] + second * a1[j] * b1[j]
                        target[j] = target[j] + total if keep else total


@helper
def add_times(
    out: Floats, scale: float, a: Floats, transpose_a: bool, b: Floats, transpose_b: bool
) -> None:
    """out += scale · a b in each group, with either operand transposed on request."""
    _multiply(out, _ADD, scale, a, transpose_a, b, transpose_b)


@helper
def set_times(out: Floats, a: Floats, transpose_a: bool, b: Floats, transpose_b: bool) -> None:
    _multiply(out, _SET, 1.0, a, transpose_a, b, transpose_b)


@helper
def times(a: Floats, transpose_a: bool, b: Floats, transpose_b: bool) -> Floats:
    """a b in each group, with either operand transposed on request."""
    rows = a.shape[1] if transpose_a else a.shape[0]
    out = np.empty((rows, b.shape[0] if transpose_b else b.shape[1], a.shape[2]))
    set_times(out, a, transpose_a, b, transpose_b)
    return out


@helper
def shared_times(a: Floats, transpose_a: bool, b: Floats, transpose_b: bool) -> Floats:
    """As `times`, for one square matrix `a` that all groups share."""
    out = np.empty((len(a), b.shape[0] if transpose_b else b.shape[1], b.shape[2]))
    set_shared_times(out, a, transpose_a, b, transpose_b)
    return out


@helper
def set_shared_times(
    out: Floats, a: Floats, transpose_a: bool, b: Floats, transpose_b: bool
) -> None:
    q = len(a)
    for start in range(0, out.shape[2], TILE):
        tile = np.uint64(start), np.uint64(min(start + TILE, out.shape[2]))
        for r in range(q):
            for k in range(0, q, 2):
                m = min(k + 1, q - 1)
                first, second = (a[k, r], a[m, r]) if transpose_a else (a[r, k], a[r, m])
                second = second if m > k else 0.0
                for c in range(out.shape[1] if k == 0 or first != 0.0 or second != 0.0 else 0):
                    b0, b1 = (b[c, k], b[c, m]) if transpose_b else (b[k, c], b[m, c])
                    target = out[r, c]
                    for j in range(*tile):
                        total = first * b0[j] + second * b1[j]
                        target[j] = target[j] + total if k else total


@helper
def invert_root(matrix: Floats, weights: Floats, root: Floats) -> float:
    """Set root = L⁻¹ for I + matrix = L L′ in each group. Returns the sum of the log-determinants.

    That sum is infinite unless each I + matrix is positive definite.
    Eliminates one column at a time from `matrix`, which is overwritten, and from `root`.
    """
    q, _, count = matrix.shape
    clear(root.ravel())
    log_determinant, n_failed = 0.0, 0
    for k in range(q):
        for j in range(count):
            pivot = 1.0 + matrix[k, k, j]
            n_failed += not pivot > _LEAST_PIVOT
            pivot = pivot if pivot > _LEAST_PIVOT else 1.0
            log_determinant += log(pivot) * (weights[j] if weights.size else 1.0)
            root[k, k, j] = 1.0 / math.sqrt(pivot)
        for c in range(k):
            for j in range(count):
                root[k, c, j] *= root[k, k, j]
        for r in range(k + 1, q):
            for j in range(count):
                matrix[r, k, j] *= root[k, k, j]
            for c in range(r + 1):
                target, source = (root, root[k, c]) if c <= k else (matrix, matrix[c, k])
                for j in range(count):
                    target[r, c, j] -= matrix[r, k, j] * source[j]
    return math.inf if n_failed else log_determinant


@kernel
def eliminate(
    diagonal: Floats,
    off_diagonal: Floats,
    factor: Floats,
    weights: Floats,
    root: Floats,
    half: Floats,
) -> float:
    """Eliminate each group's effects u, where b = Λu, from its cross-products.

    A  diagonal     (q, q, n_groups)     Z′WZ
    B  off_diagonal  (q, rest, n_groups)  Z′W times the columns that remain
    Λ  factor  (q, q)

    With M = I + Λ′AΛ, sets `root` to R with R′R = M⁻¹, and `half` to RΛ′B, whose square the
    remaining columns lose. Returns the sum of log |M|, each times its weight if there are any.
    """
    scaled = shared_times(factor, TRANSPOSED, diagonal, AS_IS)
    log_determinant = invert_root(
        shared_times(factor, TRANSPOSED, scaled, TRANSPOSED), weights, root
    )
    if off_diagonal.size:
        set_times(
            half, shared_times(factor, AS_IS, root, TRANSPOSED), TRANSPOSED, off_diagonal, AS_IS
        )
    return log_determinant


@kernel
def eliminate_adjoint(
    diagonal: Floats,
    off_diagonal: Floats,
    factor: Floats,
    root: Floats,
    regression: Floats,
    pulled: Floats,
    scale: float,
    inner: Floats,
    factor_gradient: Floats,
    diagonal_gradient: Floats,
) -> None:
    """The reverse of `eliminate`: add a function F's gradient in Λ, and set its gradient in A,
    if any.

    F depends on M through ∂F/∂M = scale · R′R + inner, which is overwritten, and on the remaining
    columns' cross-products C through pulled = -T ∂F/∂C, for the regression T = M⁻¹Λ′B. Its gradient
    in B is Λ pulled.
    """
    if scale:
        add_times(inner, scale, root, TRANSPOSED, root, AS_IS)
    add_times(inner, -1.0, pulled, AS_IS, regression, TRANSPOSED)
    scaled = shared_times(factor, AS_IS, inner, AS_IS)
    add_times(factor_gradient, 2.0, diagonal, AS_IS, scaled, AS_IS)
    add_times(factor_gradient, 2.0, off_diagonal, AS_IS, pulled, TRANSPOSED)
    if diagonal_gradient.size:
        set_shared_times(diagonal_gradient, factor, AS_IS, scaled, TRANSPOSED)


@kernel
def solve(root: Floats, vectors: Floats) -> None:
    """Replace each group's v by R′Rv, for vectors of shape (q, n_groups)."""
    q, count = vectors.shape
    # In these orders no entry is overwritten before its last use.
    for step in range(2 * q):
        r = q - 1 - step if step < q else step - q
        for j in range(count):
            vectors[r, j] *= root[r, r, j]
        for c in range(0 if step < q else r + 1, r if step < q else q):
            a, b = np.uint64(max(r, c)), np.uint64(min(r, c))
            target, source = vectors[r], vectors[c]
            for j in range(count):
                target[j] += root[a, b, j] * source[j]


@kernel
def copy_to(target: Floats, source: Floats) -> None:
    """For flat vectors. Numba's diagonal slice assignment takes seconds to compile."""
    for i in range(target.size):
        target[i] = source[i]


@kernel
def add_multiple(out: Floats, multiple: float, vector: Floats) -> None:
    """For flat vectors."""
    for i in range(out.size):
        out[i] += multiple * vector[i]
