"""Reading rows from separate column vectors, without ever holding the whole matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import types

from tierfit.arrays import Codes, Floats, Ints
from tierfit.compiled import intrinsic, kernel

IN_ORDER = np.empty(0, np.uint32)
_TILE = 256


class ColumnReader:
    """Gives rows of (X - centres) T, for contiguous float64 columns X; None is a column of ones."""

    def __init__(self, columns: Sequence[Floats | None]) -> None:
        self.columns = columns  # keeps the addresses valid
        self._addresses = np.array(
            [0 if column is None else column.ctypes.data for column in columns], np.int64
        )

    def read(self, centres: Floats, transform: Floats, order: Codes, rows: range) -> Floats:
        """Shape (transform's columns, len(rows)). Row i is order[i], or i if order is empty."""
        out = np.empty((transform.shape[1], len(rows)))
        _read(self._addresses, centres, transform, order, rows.start, out)
        return out


@intrinsic
def _pointer(_: Any, address: Any) -> Any:
    pointer = types.CPointer(types.float64)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(pointer))

    return pointer(types.int64), generate


@kernel
def _read(
    addresses: Ints, centres: Floats, transform: Floats, order: Codes, start: int, out: Floats
) -> None:
    centred = np.zeros((1, _TILE))
    for tile in range(0, out.shape[1], _TILE):
        size = np.uint64(min(_TILE, out.shape[1] - tile))
        source, target = np.uint64(start + tile), np.uint64(tile)
        for k in range(out.shape[0]):
            for i in range(size):
                out[k, target + i] = 0.0
        for c in range(addresses.size):
            column, centre = _pointer(addresses[c]), centres[c]
            if addresses[c] == 0:
                for i in range(size):
                    centred[0, i] = 1.0
            elif order.size == 0:
                for i in range(size):
                    centred[0, i] = column[source + i] - centre
            else:
                for i in range(size):
                    centred[0, i] = column[order[source + i]] - centre
            for k in range(out.shape[0]):
                weight = transform[c, k]
                for i in range(size if weight != 0.0 else np.uint64(0)):
                    out[k, target + i] += weight * centred[0, i]
