"""Data frames in the format of R's `saveRDS`, which leaves R nothing to parse or to guess.

The format is version 2 in XDR: each object is a word of flags, its content, and its attributes.
"""

import gzip
import struct
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tierfit.arrays import Floats, Ints
from tierfit.model.partitions import Factor
from tierfit.report.exports.r.spelling import storable

_SYMBOL = 1
_PAIR = 2
_TEXT = 9
_INTEGERS = 13
_DOUBLES = 14
_STRINGS = 16
_LIST = 19
_NULL = 254
_HAS_CLASS = 1 << 8
_HAS_ATTRIBUTES = 1 << 9
_HAS_TAG = 1 << 10
_IS_UTF8 = 1 << 15
# The format's version, then the versions of R that wrote the file and that can read it.
_HEADER = b"X\n" + struct.pack(">3i", 2, 0x040000, 0x020300)


class DataFrame(NamedTuple):
    """Columns of numbers or categories, and the number that names each row."""

    columns: Mapping[str, Floats | Factor]
    row_numbers: Ints


def rds_file(content: DataFrame | list[DataFrame]) -> bytes:
    """Return the file of a data frame, or of a list of them."""
    if isinstance(content, DataFrame):
        stored = _data_frame(content)
    else:
        stored = _vector(_LIST, [_data_frame(frame) for frame in content])
    return gzip.compress(_HEADER + stored, compresslevel=1, mtime=0)


def levels_of(factor: Factor) -> list[str]:
    """Return the labels as R's levels, which must differ. Two combinations can both be `1:2:3`."""
    levels: dict[str, None] = {}
    for code, label in enumerate(map(storable, factor.labels())):
        while label in levels:
            label += f" ({code + 1})"
        levels[label] = None
    return list(levels)


def _data_frame(frame: DataFrame) -> bytes:
    attributes = {
        "names": _strings(list(frame.columns)),
        "row.names": _numbers(_INTEGERS, frame.row_numbers),
        "class": _strings(["data.frame"]),
    }
    columns = [_column(values) for values in frame.columns.values()]
    return _with_class(_vector(_LIST, columns), attributes)


def _column(values: Floats | Factor) -> bytes:
    if not isinstance(values, Factor):
        return _numbers(_DOUBLES, values)
    attributes = {"levels": _strings(levels_of(values)), "class": _strings(["factor"])}
    return _with_class(_numbers(_INTEGERS, values.codes.astype(np.int64) + 1), attributes)


def _with_class(vector: bytes, attributes: Mapping[str, bytes]) -> bytes:
    (kind,) = struct.unpack_from(">i", vector)
    pairs = [
        _words(_PAIR | _HAS_TAG, _SYMBOL) + _text(name) + value
        for name, value in attributes.items()
    ]
    flags = _words(kind | _HAS_CLASS | _HAS_ATTRIBUTES)
    return b"".join([flags, vector[len(flags) :], *pairs, _words(_NULL)])


def _numbers(kind: int, values: ArrayLike) -> bytes:
    array = np.asarray(values, ">f8" if kind == _DOUBLES else ">i4")
    return _words(kind, array.size) + array.tobytes()


def _strings(texts: Sequence[str]) -> bytes:
    return _vector(_STRINGS, [_text(text) for text in texts])


def _vector(kind: int, items: Sequence[bytes]) -> bytes:
    return b"".join([_words(kind, len(items)), *items])


def _text(text: str) -> bytes:
    encoded = text.encode()
    return _words(_TEXT | _IS_UTF8, len(encoded)) + encoded


def _words(*values: int) -> bytes:
    return struct.pack(f">{len(values)}i", *values)
