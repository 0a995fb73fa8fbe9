"""Reading rows from separate column vectors, without ever holding the whole matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numba import types
from numba.extending import intrinsic

from tierfit.arrays import UNWEIGHTED, Codes, Floats, Ints
from tierfit.compiled import kernel

# Stands for the rows in their own order.
IN_ORDER = np.empty(0, np.uint32)
# The number of values in a line of the processor's cache.
CACHE_LINE = 8
# So many rows stay in the fastest cache between being centred and being transformed.
_TILE = 256
# The address of a column of ones.
_ONES = 0


class ColumnReader:
    """Gives rows of (X - centres) T, for the columns of X. None stands for a column of ones.

    With `weights`, each row is multiplied by the square root of its weight.

    Numba has no quick way to take any number of arrays, so the kernel takes their addresses. This
    class keeps the columns alive, and checks that no read goes beyond them.
    """

    def __init__(self, columns: Sequence[Floats | None], weights: Floats = UNWEIGHTED) -> None:
        self.columns = tuple(columns)
        self.weights = weights
        addresses, lengths = [], {weights.size} - {0}
        for column in self.columns:
            if column is None:
                addresses.append(_ONES)
                continue
            if column.dtype != np.float64 or column.ndim != 1 or not column.flags.c_contiguous:
                raise TypeError("A column must be a contiguous vector of float64.")
            addresses.append(pa.py_buffer(column).address)  # `column.ctypes` is far slower
            lengths.add(column.size)
        if len(lengths) > 1:
            raise ValueError(f"The columns and weights differ in length: {sorted(lengths)}.")
        self._addresses = np.array(addresses, np.int64)
        # Columns of ones alone have any length.
        self._n_rows = lengths.pop() if lengths else 2**32

    def read(self, centres: Floats, transform: Floats, order: Codes, rows: range) -> Floats:
        """Return a run of rows, in the shape (columns of the transform, len(rows)).

        Row i is the columns' row order[i], or their row i if `order` is `IN_ORDER`.
        """
        if not centres.size == len(transform) == len(self.columns):
            raise ValueError("Each column needs a centre and a row of the transform.")
        if rows.start < 0 or rows.stop > (order.size or self._n_rows):
            raise IndexError(f"There are no such rows as {rows}.")
        return _read_rows(
            self._addresses,
            self._n_rows,
            self.weights,
            centres,
            transform,
            order,
            rows.start,
            len(rows),
        )


def _as_pointer(_: Any, address: Any) -> Any:
    """In a kernel, return the float64 values that begin at an address."""
    pointer = types.CPointer(types.float64)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(pointer))

    return pointer(types.int64), generate


_values_at: Any = intrinsic(_as_pointer)


@kernel
def _read_rows(
    addresses: Ints,
    n_rows: int,
    weights: Floats,
    centres: Floats,
    transform: Floats,
    order: Codes,
    start: int,
    count: int,
) -> Floats:
    for row in order[start : start + count]:
        if row >= n_rows:
            raise IndexError("The order names a row that the columns do not have.")
    out = _aligned(transform.shape[1], count)
    # A tile of the centred columns, and below them the rows' scales.
    centred = _aligned(addresses.size + 1, _TILE)
    scales = centred[addresses.size]
    for i in range(_TILE):
        scales[i] = 1.0
    terms, multiples = np.zeros(addresses.size + 4, np.uint64), np.zeros(addresses.size + 4)
    for tile in range(0, count, _TILE):
        size = np.uint64(min(_TILE, count - tile))
        source, target = np.uint64(start + tile), np.uint64(tile)
        if weights.size:
            for i in range(size):
                position = np.uint64(order[source + i]) if order.size else source + i
                scales[i] = np.sqrt(weights[position])

        for c in range(addresses.size):
            column, centre = _values_at(addresses[c]), centres[c]
            if addresses[c] == _ONES:
                for i in range(size):
                    centred[c, i] = scales[i]
            elif order.size:
                for i in range(size):
                    centred[c, i] = (column[order[source + i]] - centre) * scales[i]
            else:
                for i in range(size):
                    centred[c, i] = (column[source + i] - centre) * scales[i]

        for k in range(len(out)):
            # Most of the transform is zero. The other terms are listed, and padded with zeros.
            n_terms = 0
            for c in range(addresses.size):
                if transform[c, k] != 0.0:
                    terms[n_terms], multiples[n_terms] = c, transform[c, k]
                    n_terms += 1
            for t in range(n_terms, n_terms + 4):
                terms[t], multiples[t] = addresses.size, 0.0
            # Four terms at once quarter the passes over the target.
            for t in range(0, max(n_terms, 1), 4):
                c0, c1, c2, c3 = terms[t], terms[t + 1], terms[t + 2], terms[t + 3]
                m0, m1, m2, m3 = multiples[t], multiples[t + 1], multiples[t + 2], multiples[t + 3]
                for i in range(size):
                    total = m0 * centred[c0, i] + m1 * centred[c1, i]
                    total += m2 * centred[c2, i] + m3 * centred[c3, i]
                    out[k, target + i] = out[k, target + i] + total if t else total
    return out


@kernel
def _aligned(height: int, width: int) -> Floats:
    """Return an empty array that starts on a cache line. A load across two takes twice as long."""
    room = np.empty(height * width + CACHE_LINE)
    skip = -np.int64(room.ctypes.data) // room.itemsize % CACHE_LINE
    return room[skip : skip + height * width].reshape((height, width))
