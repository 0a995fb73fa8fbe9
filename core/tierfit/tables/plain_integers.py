"""Whole numbers whose values give back their spelling, so that their text need not be kept."""

import numpy as np
import pyarrow as pa

from tierfit.tables.strings import Bytes

_MAX_DIGITS = 9


def as_integers(cells: pa.Array) -> pa.Array:
    """Numbers if each cell has only digits and no leading zero; otherwise the cells."""
    if not len(cells) or not cells[0].as_buffer().to_pybytes().isdigit():
        return cells
    text = Bytes(cells)
    digits = text.data[text.starts[0] : text.ends[-1]] - np.uint8(ord("0"))
    lengths = text.ends - text.starts
    if digits.max() > 9 or not lengths.min() or (longest := lengths.max()) > _MAX_DIGITS:
        return cells
    if longest == 1:
        return pa.array(digits.view(np.int8))
    if ((text.at(text.starts) == ord("0")) & (lengths > 1)).any():
        return cells
    return cells.cast(pa.int32())


def joined(chunks: list[pa.Array]) -> pa.ChunkedArray:
    """One column in the widest of its chunks' types."""
    kind = max({chunk.type for chunk in chunks}, key=[pa.int8(), pa.int32(), pa.string()].index)
    return pa.chunked_array([c if c.type == kind else c.cast(kind) for c in chunks])
