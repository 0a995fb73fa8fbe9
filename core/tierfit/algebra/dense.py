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

_TILE = 32


def factorise(matrix: Floats) -> bool:
    """Overwrite the matrix with its Cholesky factor L. False if it is not positive definite."""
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
    """SciPy's own wrapper holds the GIL, and a worker would miss its heartbeats meanwhile."""
    address = get_cython_function_address("scipy.linalg.cython_lapack", name)
    return ctypes.CFUNCTYPE(None, ctypes.c_char_p, *[ctypes.c_void_p] * 4)(address)


def solve(root: Floats, right: Floats, size: int) -> Floats:
    """Solve with the leading size × size part of LL′; the rest of the solution is zero."""
    half = blas.dtrsv(root.T, right, trans=1)
    half[size:] = 0.0
    return blas.dtrsv(root.T, half, overwrite_x=True)


def add_congruence(matrix: Floats, outer: Floats, middle: Floats) -> None:
    """matrix += outer′ middle outer, for a symmetric middle."""
    blas.dgemm(1.0, outer.T, middle @ outer, 1.0, matrix.T, overwrite_c=True)


@kernel
def mirror(matrix: Floats) -> None:
    """Copy the lower triangle to the upper one."""
    n = matrix.shape[0]
    for top in range(0, n, _TILE):
        for left in range(top, n, _TILE):
            for r in range(top, min(top + _TILE, n)):
                for c in range(max(left, r + 1), min(left + _TILE, n)):
                    matrix[r, c] = matrix[c, r]


@kernel
def orthonormalise(gram: Floats, tolerance: float) -> tuple[Floats, Floats]:
    """Gram–Schmidt from cross-products: an upper triangular T with T′ gram T = I.

    Also returns each column's squared length beside the earlier ones. Where that is at most
    `tolerance` of its own it is given as 0, and that column of T is left at its length and
    not used on later ones. For small matrices, on which a call to LAPACK is mostly overhead.
    """
    n = gram.shape[0]
    rows, lengths = np.zeros((n, n)), np.zeros(n)
    for k in range(n):
        rows[k, k], length = 1.0, gram[k, k]
        for c in range(k):
            overlap = 0.0
            for d in range(c + 1 if lengths[c] > 0.0 else 0):
                overlap += rows[c, d] * gram[k, d]
            length -= overlap * overlap
            for d in range(c + 1):
                rows[k, d] -= overlap * rows[c, d]
        if length > tolerance * abs(gram[k, k]):
            lengths[k] = length
            for d in range(k + 1):
                rows[k, d] *= 1.0 / math.sqrt(length)
    mirror(rows)
    for r in range(n):
        for c in range(r):
            rows[r, c] = 0.0
    return rows, lengths
