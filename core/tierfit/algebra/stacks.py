"""Stacks of small matrices, one for each group, of shape (rows, columns, n_groups).

Nothing here checks shapes: the callers build every operand from one structure.
"""

import math

import numpy as np

from tierfit.algebra.scalars import log
from tierfit.arrays import Floats
from tierfit.compiled import kernel

# With W ≥ 0 a pivot is at least 1. Only a log-density that is convex in places makes it less.
_LEAST_PIVOT = 1e-8
# Each follows an operand of a product, and says whether to transpose it.
TRANSPOSED, AS_IS = True, False


# Flat vectors. Numba takes seconds to compile NumPy's own spelling of these.


@kernel
def clear(vector: Floats) -> None:
    """Set the vector to zero."""
    for i in range(vector.size):
        vector[i] = 0.0


@kernel
def copy_to(target: Floats, source: Floats) -> None:
    """Fill the target from the start of the source."""
    for i in range(target.size):
        target[i] = source[i]


@kernel
def add_multiple(out: Floats, multiple: float, vector: Floats) -> None:
    """Add multiple · vector to out."""
    for i in range(out.size):
        out[i] += multiple * vector[i]


# Products.


@kernel
def add_times(
    out: Floats, scale: float, a: Floats, transpose_a: bool, b: Floats, transpose_b: bool
) -> None:
    """Add scale · a b to out, in each group."""
    n_terms = a.shape[0] if transpose_a else a.shape[1]
    for r in range(out.shape[0]):
        for c in range(out.shape[1]):
            target = out[r, c]
            for k in range(n_terms):
                left = a[k, r] if transpose_a else a[r, k]
                right = b[c, k] if transpose_b else b[k, c]
                for j in range(target.size):
                    target[j] += scale * left[j] * right[j]


@kernel
def set_times(out: Floats, a: Floats, transpose_a: bool, b: Floats, transpose_b: bool) -> None:
    """Set out to a b, in each group."""
    clear(out.ravel())
    add_times(out, 1.0, a, transpose_a, b, transpose_b)


@kernel
def times(a: Floats, transpose_a: bool, b: Floats, transpose_b: bool) -> Floats:
    """Return the stack of each group's a b."""
    n_rows = a.shape[1] if transpose_a else a.shape[0]
    n_columns = b.shape[0] if transpose_b else b.shape[1]
    out = np.zeros((n_rows, n_columns, a.shape[2]))
    add_times(out, 1.0, a, transpose_a, b, transpose_b)
    return out


@kernel
def shared_times(a: Floats, transpose_a: bool, b: Floats, transpose_b: bool) -> Floats:
    """Return the stack of each group's a b, for one square matrix a that all groups share."""
    out = np.empty((len(a), b.shape[0] if transpose_b else b.shape[1], b.shape[2]))
    set_shared_times(out, a, transpose_a, b, transpose_b)
    return out


@kernel
def set_shared_times(
    out: Floats, a: Floats, transpose_a: bool, b: Floats, transpose_b: bool
) -> None:
    """Set out to what `shared_times` returns."""
    clear(out.ravel())
    for r in range(len(a)):
        for k in range(len(a)):
            left = a[k, r] if transpose_a else a[r, k]
            if left == 0.0:  # a is mostly a triangular Λ.
                continue
            for c in range(out.shape[1]):
                target = out[r, c]
                right = b[c, k] if transpose_b else b[k, c]
                for j in range(target.size):
                    target[j] += left * right[j]


# Block elimination.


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

    A  diagonal      (q, q, n_groups)     Z′WZ
    B  off_diagonal  (q, rest, n_groups)  Z′W times the columns that remain
    Λ  factor        (q, q)

    The curvature in u is M = I + Λ′AΛ. This sets `root` to the lower triangular R with R′R = M⁻¹,
    and `half` to the half product RΛ′B. The remaining columns' cross-products lose half′ half.

    Returns the sum of log |M|, each times its weight if there are any `weights`. That is infinite
    unless every M is positive definite.
    """
    left = shared_times(factor, TRANSPOSED, diagonal, AS_IS)
    both_sides = shared_times(factor, TRANSPOSED, left, TRANSPOSED)
    log_determinant = _inverse_cholesky(both_sides, weights, root)
    if off_diagonal.size:
        factor_times_root = shared_times(factor, AS_IS, root, TRANSPOSED)
        set_times(half, factor_times_root, TRANSPOSED, off_diagonal, AS_IS)
    return log_determinant


@kernel
def _inverse_cholesky(matrix: Floats, weights: Floats, root: Floats) -> float:
    """Set root to L⁻¹, where LL′ = I + matrix, and return the sum as `eliminate` does.

    Gaussian elimination turns [I + matrix, I] into [L′, L⁻¹]. It overwrites `matrix`.
    """
    q, _, n_groups = matrix.shape
    clear(root.ravel())
    log_determinant, n_failed = 0.0, 0
    for k in range(q):
        for j in range(n_groups):
            pivot = 1.0 + matrix[k, k, j]
            n_failed += not pivot > _LEAST_PIVOT
            pivot = pivot if pivot > _LEAST_PIVOT else 1.0
            log_determinant += log(pivot) * (weights[j] if weights.size else 1.0)
            root[k, k, j] = 1.0 / math.sqrt(pivot)
        for c in range(k):
            for j in range(n_groups):
                root[k, c, j] *= root[k, k, j]
        for r in range(k + 1, q):
            for j in range(n_groups):
                matrix[r, k, j] *= root[k, k, j]
            for c in range(r + 1):
                target, source = (root, root[k, c]) if c <= k else (matrix, matrix[c, k])
                for j in range(n_groups):
                    target[r, c, j] -= matrix[r, k, j] * source[j]
    return math.inf if n_failed else log_determinant


@kernel
def eliminate_adjoint(
    diagonal: Floats,
    off_diagonal: Floats,
    factor: Floats,
    root: Floats,
    regression: Floats,
    coupling_gradient: Floats,
    log_weight: float,
    curvature_gradient: Floats,
    factor_gradient: Floats,
    diagonal_gradient: Floats,
) -> None:
    """Carry a function F's gradient back through `eliminate`, whose symbols these are.

    F depends on each group's M, and on the remaining cross-products E = D - (Λ′B)′M⁻¹(Λ′B).

    T  regression          (q, rest, n_groups)  M⁻¹Λ′B
    P  coupling_gradient   (q, rest, n_groups)  -T ∂F/∂E, which is half the gradient in Λ′B
       log_weight          F includes this multiple of each log |M|
       curvature_gradient  (q, q, n_groups)     any other gradient in M with E fixed; overwritten

    Since d log |M| = tr(M⁻¹dM) and dE = T′ dM T - T′d(Λ′B) - d(Λ′B)′T, the whole gradient in M is

        N = curvature_gradient + log_weight · M⁻¹ - PT′,

    and from M = I + Λ′AΛ follow

        ∂F/∂Λ = 2AΛN + 2BP′,        ∂F/∂A = ΛNΛ′,        ∂F/∂B = 2ΛP.

    The first is added to `factor_gradient`. The second is written to `diagonal_gradient`, unless
    that is empty. The third is left to the caller.
    """
    if log_weight:
        add_times(curvature_gradient, log_weight, root, TRANSPOSED, root, AS_IS)
    add_times(curvature_gradient, -1.0, coupling_gradient, AS_IS, regression, TRANSPOSED)
    scaled = shared_times(factor, AS_IS, curvature_gradient, AS_IS)
    add_times(factor_gradient, 2.0, diagonal, AS_IS, scaled, AS_IS)
    add_times(factor_gradient, 2.0, off_diagonal, AS_IS, coupling_gradient, TRANSPOSED)
    if diagonal_gradient.size:
        set_shared_times(diagonal_gradient, factor, AS_IS, scaled, TRANSPOSED)


@kernel
def solve(root: Floats, vectors: Floats) -> None:
    """Replace each group's v by M⁻¹v = R′Rv, for vectors of shape (q, n_groups)."""
    q, n_groups = vectors.shape
    # R is lower triangular, so in these orders no entry is overwritten before its last use.
    for r in range(q - 1, -1, -1):
        for j in range(n_groups):
            vectors[r, j] *= root[r, r, j]
        for c in range(r):
            _add_elementwise(vectors[r], root[r, c], vectors[c])
    for r in range(q):
        for j in range(n_groups):
            vectors[r, j] *= root[r, r, j]
        for c in range(r + 1, q):
            _add_elementwise(vectors[r], root[c, r], vectors[c])


@kernel
def _add_elementwise(out: Floats, left: Floats, right: Floats) -> None:
    for j in range(out.size):
        out[j] += left[j] * right[j]
