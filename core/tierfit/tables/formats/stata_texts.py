"""The size of Stata's long texts (strL), each of which is stored once however many rows hold it."""

from itertools import accumulate
from typing import Literal

import numpy as np

_LONG_TEXT = 32768
_WIDTHS = {_LONG_TEXT: 8, 65526: 8, 65527: 4, 65528: 4, 65529: 2, 65530: 1}
# By release, the bytes that the variable and the row take in a text's key, and the row in its head.
_KEYS = {b"117": (4, 4, 4), b"118": (2, 6, 8), b"119": (3, 5, 8)}


def long_text_size(content: bytes, n_rows: int, n_columns: int) -> int:
    """Return the long texts' bytes once every row has its own copy, as the library gives them."""
    if not content.startswith(b"<stata_dta>") or b"<strls>GSO" not in content:
        return 0
    order: Literal["little", "big"] = "little" if content[52:55] == b"LSF" else "big"

    def number(start: int, size: int) -> int:
        return int.from_bytes(content[start : start + size], order)

    def section(position: int) -> int:
        return content.index(b">", number(content.index(b"<map>") + 5 + 8 * position, 8)) + 1

    key_variable, key_row, head_row = _KEYS[content[28:31]]
    lengths, at = {}, section(10)
    while content.startswith(b"GSO", at):
        key = number(at + 3, 4).to_bytes(key_variable, order)
        key += number(at + 7, head_row).to_bytes(key_row, order)
        lengths[key] = number(at + 8 + head_row, 4)
        at += 12 + head_row + lengths[key]
    types = [number(at, 2) for at in range(section(2), section(2) + 2 * n_columns, 2)]
    # The type of a short text is its width.
    *starts, row_size = accumulate((_WIDTHS.get(kind, kind) for kind in types), initial=0)
    size = 0
    for start, kind in zip(starts, types, strict=True):
        if kind == _LONG_TEXT:
            keys = np.ndarray(n_rows, np.uint64, content, section(9) + start, (row_size,))
            for used_key, count in zip(*np.unique(keys, return_counts=True), strict=True):
                size += lengths.get(used_key.tobytes(), 0) * int(count)
    return size
