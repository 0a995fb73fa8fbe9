"""Stacks of small matrices, one a group, of shape (rows, columns, n_groups).

Nothing here checks shapes: the callers build every operand from one structure.
"""

import math
from typing import Any

import numpy as np

from tierfit.algebra.scalars import log
from tierfit.arrays import Floats
from tierfit.compiled import helper, kernel

# Whether to transpose. Not plain literals, for each of which Numba would compile a helper again.
FLIP: Any = np.True_
KEEP: Any = np.False_


@helper
def zeros(rows: int, columns: int, count: int) -> Floats:
    return np.zeros((rows, columns, count))


@helper
def add_times(out: Floats, scale: float, a: Floats, flip_a: bool, b: Floats, flip_b: bool) -> None:
    """out += scale · a b in each group, with either operand transposed on request."""
    for r in range(out.shape[0]):
        for c in range(out.shape[1]):
            for k in range(a.shape[0] if flip_a else a.shape[1]):
                a0, a1 = (k, r) if flip_a else (r, k)
                b0, b1 = (c, k) if flip_b else (k, c)
                for j in range(out.shape[2]):
                    out[r, c, j] += scale * a[a0, a1, j] * b[b0, b1, j]


@helper
def times(a: Floats, flip_a: bool, b: Floats, flip_b: bool) -> Floats:
    """a b in each group, with either operand transposed on request."""
    rows = a.shape[1] if flip_a else a.shape[0]
    out = zeros(rows, b.shape[0] if flip_b else b.shape[1], a.shape[2])
    add_times(out, 1.0, a, flip_a, b, flip_b)
    return out


@helper
def shared_times(a: Floats, flip_a: bool, b: Floats, flip_b: bool) -> Floats:
    """As `times`, for one square matrix `a` that all groups share."""
    out = zeros(a.shape[0], b.shape[0] if flip_b else b.shape[1], b.shape[2])
    for r in range(out.shape[0]):
        for k in range(out.shape[0]):
            weight = a[k, r] if flip_a else a[r, k]
            for c in range(out.shape[1] if weight != 0.0 else 0):
                b0, b1 = (c, k) if flip_b else (k, c)
                for j in range(out.shape[2]):
                    out[r, c, j] += weight * b[b0, b1, j]
    return out


@helper
def inverse_root(matrix: Floats) -> tuple[Floats, float]:
    """R = L⁻¹ for I + matrix = L L′ in each group, and the sum of the log-determinants.

    Eliminates one column at a time from `matrix`, which is overwritten, and from R.
    """
    q, _, count = matrix.shape
    root = zeros(q, q, count)
    log_determinant = 0.0
    for k in range(q):
        for j in range(count):
            # At least 1 but for rounding.
            pivot = 1.0 + (matrix[k, k, j] if matrix[k, k, j] > 0.0 else 0.0)
            log_determinant += log(pivot)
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
    return root, log_determinant


@kernel
def eliminate(own: Floats, beside: Floats, factor: Floats) -> tuple[Floats, Floats, Floats, float]:
    """Eliminate each group's effects u, where b = Λu, from its cross-products.

    A  own     (q, q, n_groups)     Z′WZ
    B  beside  (q, rest, n_groups)  Z′W times the columns that remain
    Λ  factor  (q, q)

    With M = I + Λ′AΛ and R′R = M⁻¹, returns R; the half product RΛ′B, whose square the
    remaining columns lose; the regression T = M⁻¹Λ′B; and the sum of log |M|.
    """
    scaled = shared_times(factor, FLIP, own, KEEP)
    root, log_determinant = inverse_root(shared_times(factor, FLIP, scaled, FLIP))
    half = times(root, KEEP, shared_times(factor, FLIP, beside, KEEP), KEEP)
    return root, half, times(root, FLIP, half, KEEP), log_determinant


@kernel
def reverse(
    own: Floats,
    beside: Floats,
    factor: Floats,
    root: Floats,
    regression: Floats,
    pulled: Floats,
    scale: float,
    tilt: Floats,
) -> tuple[Floats, Floats, Floats]:
    """The reverse of `eliminate`: the slopes of a function F in Λ, A and B, by group.

    F depends on M through ∂F/∂M = scale · R′R + tilt (an empty tilt is zero), and on the
    remaining columns' cross-products C through pulled = -T ∂F/∂C. B stands twice in the
    symmetric whole, and its slope is that of one copy.
    """
    inner = tilt.copy() if tilt.size else zeros(own.shape[0], own.shape[1], own.shape[2])
    add_times(inner, scale, root, FLIP, root, KEEP)
    add_times(inner, -1.0, pulled, KEEP, regression, FLIP)
    scaled = shared_times(factor, KEEP, inner, KEEP)
    factor_slope = zeros(own.shape[0], own.shape[1], own.shape[2])
    add_times(factor_slope, 2.0, own, KEEP, scaled, KEEP)
    add_times(factor_slope, 2.0, beside, KEEP, pulled, FLIP)
    own_slope = shared_times(factor, KEEP, scaled, FLIP)
    return factor_slope, own_slope, shared_times(factor, KEEP, pulled, KEEP)


@kernel
def solve(root: Floats, right: Floats) -> Floats:
    """R′R v in each group, for vectors v of shape (q, n_groups)."""
    q, count = right.shape
    half, out = np.zeros((q, count)), np.zeros((q, count))
    for r in range(q):
        for c in range(r + 1):
            for j in range(count):
                half[r, j] += root[r, c, j] * right[c, j]
        for c in range(r + 1):
            for j in range(count):
                out[c, j] += root[r, c, j] * half[r, j]
    return out


@kernel
def add_outer(out: Floats, left: Floats, right: Floats) -> None:
    """out += left right′ in each group, for vectors of shape (q, n_groups)."""
    for r in range(out.shape[0]):
        for c in range(out.shape[1]):
            for j in range(out.shape[2]):
                out[r, c, j] += left[r, j] * right[c, j]
