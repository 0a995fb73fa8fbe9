"""Dense symmetric matrices, held in the lower triangle of a C-ordered array.

LAPACK sees the transpose of such an array, and so an upper triangle.
"""

import ctypes
import math
from collections.abc import Callable
from functools import cache

import numpy as np
from numba.extending import get_cython_function_address
from scipy.linalg import blas

from tierfit.arrays import Floats
from tierfit.compiled import kernel


def factorise(matrix: Floats) -> bool:
    """Overwrite the matrix with its Cholesky factor L. Return whether it is positive definite."""
    return _in_place("dpotrf", matrix) == 0


def invert(root: Floats) -> None:
    """Overwrite L with the inverse of LL′."""
    _in_place("dpotri", root)


def _in_place(name: str, matrix: Floats) -> int:
    order, status = ctypes.byref(ctypes.c_int(len(matrix))), ctypes.c_int()
    _routine(name)(b"U", order, matrix.ctypes.data, order, ctypes.byref(status))
    return status.value


@cache
def _routine(name: str) -> Callable[..., None]:
    """Return a LAPACK routine. SciPy's wrapper holds the GIL, so a worker would miss heartbeats."""
    address = get_cython_function_address("scipy.linalg.cython_lapack", name)
    return ctypes.CFUNCTYPE(None, ctypes.c_char_p, *[ctypes.c_void_p] * 4)(address)


def solve(root: Floats, right: Floats, size: int) -> Floats:
    """Return the solution with the leading size × size part of LL′, followed by zeros."""
    half = blas.dtrsv(root.T, right, trans=1)
    half[size:] = 0.0
    return blas.dtrsv(root.T, half, overwrite_x=True)


def add_congruence(matrix: Floats, outer: Floats, middle: Floats) -> None:
    """Add outer′ middle outer to the matrix, for a symmetric middle."""
    blas.dgemm(1.0, outer.T, middle @ outer, 1.0, matrix.T, overwrite_c=True)


@kernel
def mirror(matrix: Floats) -> None:
    """Copy the lower triangle to the upper one."""
    for r in range(len(matrix)):
        for c in range(r + 1, len(matrix)):
            matrix[r, c] = matrix[c, r]


@kernel
def orthonormalise(gram: Floats, tolerance: float) -> tuple[Floats, Floats]:
    """Return an upper triangular T with T′ gram T = I, and the pivots, by Gram–Schmidt.

    A column's pivot is the squared length that it has left beside the earlier columns. If that is
    at most `tolerance` of its squared length, the pivot is given as 0. That column of T is then
    not rescaled, and not used on later ones.

    This is for small matrices, on which a call to LAPACK is mostly overhead.
    """
    n = len(gram)
    transposed, pivots = np.zeros((n, n)), np.zeros(n)
    for k in range(n):
        transposed[k, k] = 1.0
        pivot = gram[k, k]
        for c in range(k):
            if pivots[c] > 0.0:
                overlap = 0.0
                for d in range(c + 1):
                    overlap += transposed[c, d] * gram[k, d]
                pivot -= overlap * overlap
                for d in range(c + 1):
                    transposed[k, d] -= overlap * transposed[c, d]
        if pivot > tolerance * abs(gram[k, k]):
            pivots[k] = pivot
            for d in range(k + 1):
                transposed[k, d] *= 1.0 / math.sqrt(pivot)
    transform = np.zeros((n, n))
    for r in range(n):
        for c in range(r, n):
            transform[r, c] = transposed[c, r]
    return transform, pivots
