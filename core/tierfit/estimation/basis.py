"""Well-scaled, uncorrelated columns to estimate with, whatever the units of the user's own."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tierfit.algebra.columns import IN_ORDER, LINE, ColumnReader
from tierfit.algebra.dense import orthonormalise
from tierfit.algebra.products import add_gram
from tierfit.arrays import Codes, Floats
from tierfit.compiled import kernel
from tierfit.runtime import checkpoint, in_parallel

# A column is aliased when this little of its length is left beside the earlier columns.
_ALIASED = 1e-7
# What rounding alone can leave of a column whose values are far from zero.
_ROUNDING = 1e-14
# Cross-products lose as many digits as this share has zeros; below it, look again.
_RESOLVED = 1e-8
_SAMPLE_ROWS = 1024
_VALUES_AT_ONCE = 2**17


class Basis(NamedTuple):
    """(X - centres) · transform has nearly uncorrelated columns with mean squares near 1.

    `kept` lists the columns of X that are not aliased. The transform has a column for each,
    and its rows at `kept` form an upper triangle.
    """

    centres: Floats
    transform: Floats
    kept: list[int]

    def to_original(self) -> Floats:
        """The matrix that turns coefficients of the new columns into those of X's."""
        matrix = self.transform.copy()
        matrix[:1] -= self.centres @ self.transform  # centres are zero without an intercept
        return matrix


_INTERCEPT_ONLY = Basis(np.zeros(1), np.ones((1, 1)), [0])


def find_basis(columns: Sequence[Floats | None], n_rows: int) -> Basis:
    """Later columns give way to earlier ones. An intercept, if any, is first."""
    count = len(columns)
    if count == 0:
        return Basis(np.empty(0), np.empty((0, 0)), [])
    if count == 1 and columns[0] is None:
        return _INTERCEPT_ONLY
    reader, sample = ColumnReader(columns), _sample(n_rows, count)
    centres, identity = _untransformed(count)
    rows = reader.read(centres, identity, sample, range(sample.size or n_rows))
    # Columns that are clearly distinct in a sample of the rows are distinct in all of them.
    centres, transform, distinct = _sample_basis(rows, columns[0] is None)
    if distinct:
        return Basis(centres, transform, list(range(count)))
    return _basis_from_all_rows(reader, centres, n_rows)


@lru_cache(maxsize=8)
def _untransformed(count: int) -> tuple[Floats, Floats]:
    return np.zeros(count), np.eye(count)


@kernel
def _sample_basis(rows: Floats, has_intercept: bool) -> tuple[Floats, Floats, bool]:
    count, n_rows = rows.shape
    centres, gram = np.zeros(count), np.zeros((count, count))
    for c in range(1, count if has_intercept else 0):
        total = 0.0
        for i in range(n_rows):
            total += rows[c, i]
        centres[c] = total / n_rows
        for i in range(n_rows):
            rows[c, i] -= centres[c]
    add_gram(rows.reshape((1, count, n_rows)), 1.0 / n_rows, gram)
    transform, lengths = orthonormalise(gram, _RESOLVED)
    distinct = True
    for c in range(count):
        distinct &= lengths[c] > (100 * _ROUNDING * centres[c]) ** 2
    return centres, transform, distinct


@lru_cache(maxsize=8)
def _sample(n_rows: int, n_columns: int) -> Codes:
    size = max(_SAMPLE_ROWS, 16 * n_columns)
    if n_rows <= size:
        return IN_ORDER
    # Steps of the golden ratio never fall into time with a pattern in the rows.
    return (np.arange(size) * 0.6180339887498949 % 1.0 * n_rows).astype(np.uint32)


def _basis_from_all_rows(reader: ColumnReader, centres: Floats, n_rows: int) -> Basis:
    """Gram–Schmidt, repeated on what is left of the columns that one pass cannot resolve."""
    transform, kept = np.eye(centres.size), np.arange(centres.size)
    floor = None
    while True:
        gram = _gram_of_all(reader, centres, transform, n_rows)
        if floor is None:
            floor = np.maximum(_ALIASED**2 * gram.diagonal(), (_ROUNDING * centres) ** 2)
        # A column's entry on the diagonal says by how much it has been stretched so far.
        alive = gram.diagonal() > floor[kept] * transform[kept, range(kept.size)] ** 2
        step, lengths = orthonormalise(np.ascontiguousarray(gram[np.ix_(alive, alive)]), _RESOLVED)
        transform, kept = transform[:, alive] @ step, kept[alive]
        if lengths.all() and (floor[kept] * transform[kept, range(kept.size)] ** 2 < 1.0).all():
            return Basis(centres, transform, kept.tolist())
        if lengths.all():
            # Only rounding was stretched to full length here, and later columns have leant on it.
            noise = floor[kept] * transform[kept, range(kept.size)] ** 2 >= 1.0
            kept = np.delete(kept, noise.argmax())
            transform = np.ascontiguousarray(np.eye(centres.size)[:, kept])


def _gram_of_all(reader: ColumnReader, centres: Floats, transform: Floats, n_rows: int) -> Floats:
    def part(rows: range) -> Floats:
        gram = np.zeros((transform.shape[1],) * 2)
        for chunk in chunks(rows, centres.size):
            add_gram(reader.read(centres, transform, IN_ORDER, chunk)[None], 1.0, gram)
        return gram

    size = max(n_rows // 8 + 1, 2**15)
    parts = [range(n_rows)[start : start + size] for start in range(0, n_rows, size)]
    return np.sum(in_parallel(part, parts), axis=0) / n_rows


def chunk_size(n_columns: int) -> int:
    """Rows that are few enough to stay in the processor's cache."""
    # In an odd number of lines, the columns do not compete for the same places there.
    return (max(512, _VALUES_AT_ONCE // n_columns) // LINE | 1) * LINE


def chunks(rows: range, n_columns: int) -> Iterator[range]:
    size = chunk_size(n_columns)
    for start in range(0, len(rows), size):
        checkpoint()
        yield rows[start : start + size]


def side_by_side(bases: Sequence[Basis]) -> tuple[Floats, Floats]:
    """Centres and transform for several sets of columns that are read together."""
    shape = sum(len(b.transform) for b in bases), sum(len(b.kept) for b in bases)
    transform, row, column = np.zeros(shape), 0, 0
    for basis in bases:
        height, width = basis.transform.shape
        transform[row : row + height, column : column + width] = basis.transform
        row, column = row + height, column + width
    return np.concatenate([basis.centres for basis in bases]), transform
