"""Reading rows from separate column vectors, without ever holding the whole matrix."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types

from tierfit.arrays import UNWEIGHTED, Codes, Floats, Ints
from tierfit.compiled import inlined, intrinsic, kernel, python_or_compiled

IN_ORDER = np.empty(0, np.uint32)
_TILE = 256
# The numbers in a line of the cache.
LINE = 8


class Reading(NamedTuple):
    """What `read_rows` needs of a `ColumnReader`. It is valid while that lives."""

    addresses: Ints
    weights: Floats
    centres: Floats
    transform: Floats
    order: Codes


class ColumnReader:
    """Gives rows of (X - centres) T, for contiguous float64 columns X; None is a column of ones.

    With `weights`, each row is multiplied by the root of its own.
    """

    def __init__(self, columns: Sequence[Floats | None], weights: Floats = UNWEIGHTED) -> None:
        self.columns, self.weights = columns, weights  # keeps the addresses valid
        self._addresses = np.array(
            [0 if column is None else column.ctypes.data for column in columns], np.int64
        )

    def read(self, centres: Floats, transform: Floats, order: Codes, rows: range) -> Floats:
        """Shape (transform's columns, len(rows)). Row i is order[i], or i if order is empty."""
        out = on_a_line(transform.shape[1], len(rows))
        read_rows(self.reading(centres, transform, order), rows.start, out)
        return out

    def reading(self, centres: Floats, transform: Floats, order: Codes) -> Reading:
        return Reading(self._addresses, self.weights, centres, transform, order)


@python_or_compiled
def on_a_line(height: int, width: int) -> Floats:
    """An array that starts on a line of the cache. Vectors that span two take twice as long."""
    if width < _TILE:
        return np.empty((height, width))
    room = np.empty(height * width + LINE)
    start = -int(np.int64(room.ctypes.data)) // room.itemsize % LINE
    return room[start : start + height * width].reshape((height, width))


@intrinsic
def _pointer(_: Any, address: Any) -> Any:
    pointer = types.CPointer(types.float64)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(pointer))

    return pointer(types.int64), generate


@intrinsic
def _prefetch(_: Any, address: Any) -> Any:
    """Start to load a line of memory into the cache. An address that is not ours does no harm."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, flag = context.get_value_type(types.voidptr), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        # For reading, into the second cache, as data.
        builder.call(function, [builder.inttoptr(arguments[0], pointer), flag(0), flag(2), flag(1)])
        return context.get_dummy_value()

    return types.void(types.int64), generate


@inlined
def _prefetch_half(address: int, first: int) -> None:
    """The processor does not foresee so many columns' next tiles. In halves they arrive evenly."""
    for ahead in range(first, first + _TILE // 2 if address else 0, LINE):
        _prefetch(address + 8 * ahead)


@kernel
def read_rows(reading: Reading, start: int, out: Floats) -> None:
    addresses, row_weights, centres, transform, order = reading
    # A tile of the centred columns, and below them of the rows' scales.
    work, last = on_a_line(addresses.size + 1, _TILE), np.uint64(addresses.size)
    sources, weights = np.zeros(addresses.size + 4, np.uint64), np.zeros(addresses.size + 4)
    for tile in range(0, out.shape[1], _TILE):
        size = np.uint64(min(_TILE, out.shape[1] - tile))
        source, target = np.uint64(start + tile), np.uint64(tile)
        for i in range(size if row_weights.size or not tile else np.uint64(0)):
            row = np.uint64(order[source + i]) if order.size else source + i
            work[last, i] = np.sqrt(row_weights[row]) if row_weights.size else 1.0
        for c in range(addresses.size):
            column, centre = _pointer(addresses[c]), centres[c]
            if addresses[c] == 0:
                for i in range(size):
                    work[c, i] = work[last, i]
            elif order.size == 0:
                _prefetch_half(addresses[c], start + tile + _TILE)
                for i in range(size):
                    work[c, i] = (column[source + i] - centre) * work[last, i]
            else:
                for i in range(size):
                    work[c, i] = (column[order[source + i]] - centre) * work[last, i]
        for k in range(len(out)):
            for c in range(k, 0 if order.size else addresses.size, len(out)):
                _prefetch_half(addresses[c], start + tile + _TILE + _TILE // 2)
            count = 0
            for c in range(addresses.size):
                sources[count], weights[count] = c, transform[c, k]
                count += transform[c, k] != 0.0
            for c in range(count, count + 4):
                sources[c], weights[c] = last, 0.0
            # Four columns at once quarter the passes over the target.
            for c in range(0, max(count, 1), 4):
                c0, c1, c2, c3 = sources[c], sources[c + 1], sources[c + 2], sources[c + 3]
                w0, w1, w2, w3 = weights[c], weights[c + 1], weights[c + 2], weights[c + 3]
                for i in range(size):
                    total = w0 * work[c0, i] + w1 * work[c1, i]
                    total += w2 * work[c2, i] + w3 * work[c3, i]
                    out[k, target + i] = out[k, target + i] + total if c else total
