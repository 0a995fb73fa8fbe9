"""Well-scaled, uncorrelated columns to estimate with, whatever the units of the user's own.

The columns are centred and then orthonormalised by Gram–Schmidt. The same step finds the aliased
columns, which follow from earlier ones.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tierfit.algebra.columns import CACHE_LINE, IN_ORDER, ColumnReader
from tierfit.algebra.dense import orthonormalise
from tierfit.algebra.products import add_gram
from tierfit.arrays import Codes, Floats
from tierfit.compiled import kernel
from tierfit.runtime import checkpoint, in_parallel

# A column is aliased when this share of its length is left beside the earlier columns, as in R.
_ALIASED = 1e-7
# The share of a column's mean that rounding alone can leave after centring.
_ROUNDING = 1e-14
# Cross-products cannot resolve a column with less than this share of its squared length left.
_RESOLVED = 1e-8
_SAMPLE_ROWS = 1024
_GOLDEN_RATIO = 0.6180339887498949
# So many values stay in the processor's cache while a chunk of rows is worked on.
_VALUES_AT_ONCE = 2**17


class Basis(NamedTuple):
    """(X - centres) · transform has nearly uncorrelated columns with mean squares near 1.

    centres    (p,)            zeros unless the first column is an intercept
    transform  (p, len(kept))  its rows at `kept` form an upper triangle
    kept       the columns of X that are not aliased
    """

    centres: Floats
    transform: Floats
    kept: list[int]

    def to_original(self) -> Floats:
        """Return the matrix, (p, len(kept)), from the new columns' coefficients to those of X."""
        matrix = self.transform.copy()
        matrix[:1] -= self.centres.dot(self.transform)
        return matrix


_INTERCEPT_ONLY = Basis(np.zeros(1), np.ones((1, 1)), [0])


def find_basis(columns: Sequence[Floats | None], n_rows: int) -> Basis:
    """Return a basis for the columns. Of those that are collinear, the earlier ones are kept.

    None stands for an intercept, which must be the first column.
    """
    p = len(columns)
    if p == 0:
        return Basis(np.empty(0), np.empty((0, 0)), [])
    has_intercept = columns[0] is None
    if p == 1 and has_intercept:
        return _INTERCEPT_ONLY
    reader = ColumnReader(columns)
    sample = _sample(n_rows, p)
    rows = reader.read(*_no_transform(p), sample, range(sample.size or n_rows))
    centres, transform, are_distinct = _basis_from_sample(rows, has_intercept)
    # Columns that are clearly distinct in a sample of the rows are distinct in all of them.
    if are_distinct:
        return Basis(centres, transform, list(range(p)))
    return _basis_from_all_rows(reader, centres, n_rows)


def side_by_side(bases: Sequence[Basis]) -> tuple[Floats, Floats]:
    """Return the centres and the block diagonal transform for several sets of columns together."""
    n_columns = sum(len(basis.transform) for basis in bases)
    n_kept = sum(len(basis.kept) for basis in bases)
    transform = np.zeros((n_columns, n_kept))
    row = column = 0
    for basis in bases:
        height, width = basis.transform.shape
        transform[row : row + height, column : column + width] = basis.transform
        row += height
        column += width
    return np.concatenate([basis.centres for basis in bases]), transform


def chunks(rows: range, n_columns: int) -> Iterator[range]:
    """Yield the rows in runs that fit the processor's cache, with a checkpoint before each."""
    n_lines = max(512, _VALUES_AT_ONCE // n_columns) // CACHE_LINE
    # In an odd number of whole lines, the columns do not compete for the same places there.
    size = (n_lines | 1) * CACHE_LINE
    for start in range(0, len(rows), size):
        checkpoint()
        yield rows[start : start + size]


@lru_cache(maxsize=8)
def _no_transform(n_columns: int) -> tuple[Floats, Floats]:
    return np.zeros(n_columns), np.eye(n_columns)


@lru_cache(maxsize=8)
def _sample(n_rows: int, n_columns: int) -> Codes:
    """Return the numbers of some evenly spread rows, or `IN_ORDER` if there are only few."""
    size = max(_SAMPLE_ROWS, 16 * n_columns)
    if n_rows <= size:
        return IN_ORDER
    # Steps of the golden ratio never fall into time with a pattern in the rows.
    return (np.arange(size) * _GOLDEN_RATIO % 1.0 * n_rows).astype(np.uint32)


@kernel
def _basis_from_sample(rows: Floats, has_intercept: bool) -> tuple[Floats, Floats, bool]:
    """Return the centres, the transform, and whether no column is near to being aliased.

    `rows` has the shape (p, n_rows), and is overwritten.
    """
    p, n_rows = rows.shape
    centres = np.zeros(p)
    if has_intercept:
        for c in range(1, p):
            total = 0.0
            for i in range(n_rows):
                total += rows[c, i]
            centres[c] = total / n_rows
            for i in range(n_rows):
                rows[c, i] -= centres[c]
    gram = np.zeros((p, p))
    add_gram(rows.reshape((1, p, n_rows)), 1.0 / n_rows, gram)
    transform, pivots = orthonormalise(gram, _RESOLVED)
    are_distinct = True
    for c in range(p):
        are_distinct &= pivots[c] > (100 * _ROUNDING * centres[c]) ** 2
    return centres, transform, are_distinct


def _basis_from_all_rows(reader: ColumnReader, centres: Floats, n_rows: int) -> Basis:
    """Return the basis from Gram–Schmidt with reorthogonalisation.

    Each pass reads the rows again, so it sees with all its digits what the last one left of a
    column. A column is dropped once that is no more than its floor.
    """
    transform, kept = np.eye(centres.size), np.arange(centres.size)
    gram = _mean_products(reader, centres, transform, n_rows)
    floors = np.maximum(_ALIASED**2 * gram.diagonal(), (_ROUNDING * centres) ** 2)

    def scaled_floors() -> Floats:
        """The transform's diagonal says by how much each column has been stretched so far."""
        return floors[kept] * transform[kept, range(kept.size)] ** 2

    while True:
        above = gram.diagonal() > scaled_floors()
        step, pivots = orthonormalise(np.ascontiguousarray(gram[np.ix_(above, above)]), _RESOLVED)
        transform = transform[:, above] @ step
        kept = kept[above]
        if pivots.all():
            is_real = scaled_floors() < 1.0
            if is_real.all():
                return Basis(centres, transform, kept.tolist())
            # Rounding was stretched to a full column, and later ones have leant on it: start again.
            kept = np.delete(kept, is_real.argmin())
            transform = np.ascontiguousarray(np.eye(centres.size)[:, kept])
        gram = _mean_products(reader, centres, transform, n_rows)


def _mean_products(reader: ColumnReader, centres: Floats, transform: Floats, n_rows: int) -> Floats:
    """Return the transformed columns' cross-products over all rows, divided by their number."""

    def cross_products(rows: range) -> Floats:
        gram = np.zeros((transform.shape[1],) * 2)
        for chunk in chunks(rows, centres.size):
            add_gram(reader.read(centres, transform, IN_ORDER, chunk)[None], 1.0, gram)
        return gram

    # Up to eight parts, whatever the number of threads, so that the rounding is the same.
    size = max(n_rows // 8 + 1, 2**15)
    parts = [range(n_rows)[start : start + size] for start in range(0, n_rows, size)]
    return np.sum(in_parallel(cross_products, parts), axis=0) / n_rows
