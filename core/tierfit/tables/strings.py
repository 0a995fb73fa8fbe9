"""Operations on an Arrow array of strings, some of them on its bytes."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tierfit.arrays import Bools

_BLOCK = 1 << 16
_EMPTY = 0xFF  # No character of UTF-8 has this byte.


class Bytes:
    """Entry i is `data[starts[i]:ends[i]]`. What a null entry holds is not defined."""

    def __init__(self, entries: pa.Array) -> None:
        _, offsets, data = entries.buffers()
        bounds = np.frombuffer(offsets, np.int32, len(entries) + 1, 4 * entries.offset)
        self.starts, self.ends = bounds[:-1], bounds[1:]
        self.data = np.frombuffer(data if data and data.size else b"\0", np.uint8)

    @property
    def lengths(self) -> np.ndarray:
        """The number of bytes in each entry."""
        return self.ends - self.starts

    def at(self, positions: np.ndarray) -> np.ndarray:
        """The byte at each position, which means nothing where it lies outside its entry."""
        return self.data.take(positions, mode="clip")


def as_dictionary(cells: pa.Array) -> pa.DictionaryArray:
    """Return `dictionary_encode` of cells without nulls, with indices of the smallest type."""
    if Bytes(cells).lengths.max(initial=0) == 1:
        indices, dictionary = _encode_single_bytes(cells)
    else:
        encoded = cells.dictionary_encode()
        indices, dictionary = encoded.indices.to_numpy(), encoded.dictionary
    smallest_type = np.min_scalar_type(-1 - len(dictionary))
    return pa.DictionaryArray.from_arrays(indices.astype(smallest_type), dictionary, safe=False)


def _encode_single_bytes(cells: pa.Array) -> tuple[np.ndarray, pa.Array]:
    """Return indices and a dictionary for cells of at most one byte, as most of a survey's are.

    The byte can stand for its cell, so no hash table is needed.
    """
    text = Bytes(cells)
    letters = text.data[text.starts[0] : text.ends[-1]]
    codes = letters.tobytes()
    if len(letters) < len(cells):
        codes = np.where(text.lengths == 0, np.uint8(_EMPTY), text.at(text.starts)).tobytes()
    possible = (*range(letters.min(), letters.max() + 1), _EMPTY)
    in_use = bytes(code for code in possible if code in codes)
    indices = codes.translate(bytes.maketrans(in_use, bytes(range(len(in_use)))))
    dictionary = pa.array(["" if code == _EMPTY else chr(code) for code in in_use])
    return np.frombuffer(indices, np.uint8), dictionary


def without_unused(cells: pa.DictionaryArray) -> pa.DictionaryArray:
    """Return the same cells, which have no nulls, with only the dictionary's entries in use."""
    indices = cells.indices.to_numpy()
    is_used = np.zeros(len(cells.dictionary), bool)
    is_used[indices] = True
    places = (np.cumsum(is_used) - 1).astype(indices.dtype)
    return pa.DictionaryArray.from_arrays(places[indices], cells.dictionary.filter(is_used))


def spellings(cells: pa.Array) -> pa.Array:
    """Return the cells or, if they come as a dictionary, its entries."""
    return cells if cells.type == pa.string() else cells.dictionary


def is_digit(codes: np.ndarray) -> np.ndarray:
    """Return for each byte whether it is a digit."""
    return (codes >= ord("0")) & (codes <= ord("9"))


def may_contain(entries: pa.Array, characters: bytes) -> bool:
    """False only if no entry has any of these ASCII characters."""
    data = Bytes(entries).data
    blocks = (data[i : i + _BLOCK].tobytes() for i in range(0, data.size, _BLOCK))
    return any(character in block for block in blocks for character in characters)


def trimmed(entries: pa.Array) -> pa.Array:
    """Return the entries without white space at either end."""
    return pc.utf8_trim_whitespace(entries)


def flags(answers: pa.Array) -> Bools:
    """Return Arrow's booleans as NumPy's, with False for a null."""
    return answers.fill_null(False).to_numpy(zero_copy_only=False, writable=True)


def matches(entries: pa.Array, pattern: str) -> np.ndarray:
    """Return for each entry whether it holds the regular expression, with False for a null."""
    return flags(pc.match_substring_regex(entries, pattern))


def nulled(entries: pa.Array, is_null: Bools) -> pa.Array:
    """Return the entries with nulls where asked."""
    return pc.if_else(is_null, None, entries)


def look_alikes(labels: pa.Array) -> list[str]:
    """Return the first labels that differ only by case, spaces or a final point, if any do."""
    folded = pc.utf8_lower(pc.utf8_normalize(labels, "NFKC"))
    keys = pc.replace_substring_regex(folded, r"[\s\p{Z}\p{Cc}\p{Cf}]+|\.$", "").dictionary_encode()
    key_of = keys.indices.to_numpy()
    shared = np.flatnonzero(np.bincount(key_of) > 1)
    return list(labels.filter(key_of == shared[0])[:5].to_pylist()) if shared.size else []
