"""How much of some columns lies, group by group, in the span of a constant and the slopes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tierfit.algebra.columns import IN_ORDER, ColumnReader
from tierfit.arrays import Codes, Floats
from tierfit.compiled import kernel
from tierfit.estimation.basis import chunks
from tierfit.model.grouping import Grouping
from tierfit.model.partitions import renumber

# In a group, a slope follows from the earlier ones when this share of its squares is left.
_DEPENDENT = 1e-11


class GroupSpans(NamedTuple):
    """Each of J groups has q orthonormal axes that span its constant and slopes.

    The first axis is the constant. An axis that a group has no room for is zero.

    coordinates  (J, q, p)  of each column on those axes
    gram         (p, p)     the columns' cross-products over all groups
    """

    coordinates: Floats
    gram: Floats

    def left_beside(self, n_axes: int | None = None) -> Floats:
        """Return the cross-products of what the first axes, or all, leave of the columns."""
        explained = self.coordinates[:, :n_axes].reshape(-1, len(self.gram))
        return self.gram - explained.T.dot(explained)


def group_spans(
    grouping: Grouping,
    reader: ColumnReader,
    centres: Floats,
    transform: Floats,
    n_axes: int,
    sample: Codes = IN_ORDER,
) -> GroupSpans:
    """Read all rows, or a `sample`, in one pass. The first `n_axes` columns read give the axes."""
    codes, n_codes, width = grouping.group_of_each_row(), grouping.n_codes, transform.shape[1]
    if sample.size:
        codes, used = renumber(codes[sample], n_codes)
        n_codes = used.size
    products, gram = np.zeros((n_codes, n_axes, width)), np.zeros((width, width))
    for chunk in chunks(range(codes.size), width):
        rows = reader.read(centres, transform, sample, chunk)
        gram += rows.dot(rows.T)
        # A copy has the same type for the compiler, whether or not the codes are read-only.
        _add_products(rows, codes[chunk.start : chunk.stop].copy(), products)
    _to_coordinates(products)
    return GroupSpans(products, gram)


def shifted_spans(
    grouping: Grouping,
    slopes: Sequence[Floats | None],
    columns: Sequence[Floats | None],
    sample: Codes = IN_ORDER,
) -> GroupSpans:
    """Return the spans of a constant, `slopes` and `columns`, each less its first value.

    That shift keeps the digits of a column that is far from zero, and changes nothing beside the
    constant.
    """
    read = [None, *slopes, *columns]
    centres = np.array([0.0 if values is None else values[0] for values in read])
    reader = ColumnReader(read)
    return group_spans(grouping, reader, centres, np.eye(len(read)), 1 + len(slopes), sample)


@kernel
def _add_products(rows: Floats, codes: Codes, products: Floats) -> None:
    _, n_axes, width = products.shape
    for i in range(codes.size):
        for axis in range(n_axes):
            for column in range(width):
                products[codes[i], axis, column] += rows[axis, i] * rows[column, i]


@kernel
def _to_coordinates(products: Floats) -> None:
    """Turn each group's products into the first rows of their Cholesky factor."""
    n_groups, n_axes, width = products.shape
    for j in range(n_groups):
        for axis in range(n_axes):
            squares = products[j, axis, axis]
            for earlier in range(axis):
                overlap = products[j, earlier, axis]
                for column in range(width):
                    products[j, axis, column] -= overlap * products[j, earlier, column]
            left = products[j, axis, axis]
            scale = left**-0.5 if left > _DEPENDENT * squares else 0.0
            for column in range(width):
                products[j, axis, column] *= scale
