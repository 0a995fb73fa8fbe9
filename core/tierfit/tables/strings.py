"""Quick looks at the bytes of an Arrow array of strings.

Arrow's string kernels cost 10 to 60 ns an entry. These cost one or two, and mostly show that a
kernel has nothing to do.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_BLOCK = 1 << 16
_EMPTY = 0xFF  # No character of UTF-8 has this byte.


class Bytes:
    """Entry i is `data[starts[i]:ends[i]]`. What a null entry holds is not defined."""

    def __init__(self, entries: pa.Array) -> None:
        _, offsets, data = entries.buffers()
        bounds = np.frombuffer(offsets, np.int32, len(entries) + 1, 4 * entries.offset)
        self.starts, self.ends = bounds[:-1], bounds[1:]
        self.data = np.frombuffer(data if data and data.size else b"\0", np.uint8)

    def at(self, positions: np.ndarray) -> np.ndarray:
        """The byte at each position, which means nothing where it lies outside its entry."""
        return self.data.take(positions, mode="clip")


def as_dictionary(cells: pa.Array) -> pa.DictionaryArray:
    """`dictionary_encode` for cells without nulls, with indices of the smallest type."""
    text = Bytes(cells)
    lengths = text.ends - text.starts
    if lengths.max(initial=0) == 1:  # Most of a survey. A byte needs no hash table.
        letters = text.data[text.starts[0] : text.ends[-1]]
        codes = letters.tobytes()
        if len(letters) < len(cells):
            codes = (text.at(text.starts) | (lengths == 0) * np.uint8(_EMPTY)).tobytes()
        possible = (*range(letters.min(), letters.max() + 1), _EMPTY)
        seen = bytes(code for code in possible if code in codes)
        places = codes.translate(bytes.maketrans(seen, bytes(range(len(seen)))))
        indices = np.frombuffer(places, np.uint8)
        dictionary = pa.array(["" if code == _EMPTY else chr(code) for code in seen])
    else:
        encoded = cells.dictionary_encode()
        indices, dictionary = encoded.indices.to_numpy(), encoded.dictionary
    indices = indices.astype(np.min_scalar_type(-1 - len(dictionary)))
    return pa.DictionaryArray.from_arrays(indices, dictionary, safe=False)


def without_unused(cells: pa.DictionaryArray) -> pa.DictionaryArray:
    """The same cells, without nulls, in a dictionary of only the entries that they use."""
    indices = cells.indices.to_numpy()
    is_used = np.zeros(len(cells.dictionary), bool)
    is_used[indices] = True
    places = (np.cumsum(is_used) - 1).astype(indices.dtype)
    return pa.DictionaryArray.from_arrays(places[indices], cells.dictionary.filter(is_used))


def spellings(cells: pa.Array) -> pa.Array:
    """The cells or, if they come as a dictionary, its entries."""
    return cells if cells.type == pa.string() else cells.dictionary


def is_digit(codes: np.ndarray) -> np.ndarray:
    return (codes >= ord("0")) & (codes <= ord("9"))


def may_contain(entries: pa.Array, characters: bytes) -> bool:
    """False only if no entry has any of these ASCII characters."""
    data = Bytes(entries).data
    blocks = (data[i : i + _BLOCK].tobytes() for i in range(0, data.size, _BLOCK))
    return any(character in block for block in blocks for character in characters)


def is_visible_ascii(entries: pa.Array) -> bool:
    data = Bytes(entries).data
    return bool(data.min() > ord(" ") and data.max() < 128)


def trimmed(entries: pa.Array) -> pa.Array:
    return entries if is_visible_ascii(entries) else pc.utf8_trim_whitespace(entries)


def flags(answers: pa.Array) -> np.ndarray:
    answers = answers.fill_null(False) if answers.null_count else answers
    # Arrow is slow to unpack its bits.
    unpacked = np.unpackbits(
        np.frombuffer(answers.buffers()[1] or b"", np.uint8), bitorder="little"
    )
    return unpacked[answers.offset : answers.offset + len(answers)].view(bool)


def matches(entries: pa.Array, pattern: str) -> np.ndarray:
    return flags(pc.match_substring_regex(entries, pattern))


def nulled(entries: pa.Array, is_null: np.ndarray) -> pa.Array:
    """The entries with nulls where asked, sharing their memory."""
    valid = ~is_null & flags(entries.is_valid()) if entries.null_count else ~is_null
    bitmap = np.packbits(np.append(np.zeros(entries.offset, bool), valid), bitorder="little")
    buffers = [pa.py_buffer(bitmap), *entries.buffers()[1:]]
    return pa.Array.from_buffers(entries.type, len(entries), buffers, offset=entries.offset)


def commas_as_points(entries: pa.Array) -> pa.Array:
    data = Bytes(entries).data
    data = data + (data == ord(",")) * np.uint8(ord(".") - ord(","))
    buffers = [*entries.buffers()[:2], pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.string(), len(entries), buffers, offset=entries.offset)


def look_alikes(labels: pa.Array) -> list[str]:
    """The first labels that differ only by case, spaces or a final point, if any do."""
    folded = pc.utf8_lower(pc.utf8_normalize(labels, "NFKC"))
    keys = pc.replace_substring_regex(folded, r"[\s\p{Z}\p{Cc}\p{Cf}]+|\.$", "").dictionary_encode()
    key_of = keys.indices.to_numpy()
    shared = np.flatnonzero(np.bincount(key_of) > 1)
    return list(labels.filter(key_of == shared[0])[:5].to_pylist()) if shared.size else []
