"""Numbers as people spell them. Every function takes an Arrow array of trimmed strings."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tierfit.arrays import Floats
from tierfit.tables.options import DECIMAL_MARKS, DecimalMark

_GROUPING = {"point": "[, '’\u00a0\u202f]", "comma": "[. '’\u00a0\u202f]"}
_EXPONENT = "([eE][-+]?[0-9]+)?"
_PLAIN = rf"^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+){_EXPONENT}$"
_PROBE_SIZE = 1000
# Whole numbers from here on have more digits than a float is sure to keep.
LARGEST_EXACT = 1e15


def matches(entries: pa.Array, pattern: str) -> np.ndarray:
    return _flags(pc.match_substring_regex(entries, pattern))


def is_number(entries: pa.Array, decimal: DecimalMark) -> np.ndarray:
    """Which entries are numbers with this decimal mark, their thousands grouped or not."""
    mark = f"[{DECIMAL_MARKS[decimal]}]"
    whole = f"([0-9]+|[1-9][0-9]{{0,2}}({_GROUPING[decimal]}[0-9]{{3}})+)"
    return matches(entries, f"^[-+−]?({whole}({mark}[0-9]*)?|{mark}[0-9]+){_EXPONENT}$")


def probe(entries: pa.Array) -> pa.Array:
    """A few of the entries, evenly spread."""
    return entries.take(np.arange(0, len(entries), len(entries) // _PROBE_SIZE + 1))


def respelt(entries: pa.Array, decimal: DecimalMark) -> pa.Array:
    """The numbers among the entries with a decimal point, a plain minus and no grouping."""
    plain = pc.replace_substring_regex(entries, _GROUPING[decimal], "")
    plain = pc.replace_substring(pc.replace_substring(plain, ",", "."), "−", "-")
    return pc.if_else(is_number(entries, decimal), plain, entries)


def all_values(entries: pa.Array) -> Floats | None:
    """The values, NaN for a null, if every entry is a plain and finite number."""
    try:
        pc.cast(probe(entries), pa.float64())  # A cast is slow to fail on many entries.
        values = pc.cast(entries, pa.float64()).to_numpy(zero_copy_only=False, writable=True)
    except pa.ArrowInvalid:
        return None
    return values if np.isfinite(values).sum() + entries.null_count == len(values) else None


def values_or_nan(entries: pa.Array) -> Floats:
    """The values, NaN for whatever is not a plain and finite number."""
    numbers = pc.if_else(matches(entries, _PLAIN), entries, None)
    values = pc.cast(numbers, pa.float64()).to_numpy(zero_copy_only=False)
    return np.where(np.isfinite(values), values, np.nan)


def spelling_matters(entries: pa.Array, values: Floats) -> bool:
    """Whether these numbers may be ids that their values would change or merge.

    That is so for 007, for more digits than a float keeps, for 1.1 beside 1.10 and for 1E2
    beside 10E1. It is not so for 12 beside 12.0 or 1.2e+01.
    """
    size = np.abs(values)
    is_whole = values == np.floor(values)
    length = pc.binary_length(entries).fill_null(0).to_numpy()
    padded = _flags(pc.starts_with(entries, "0")) & ((size >= 1) | (is_whole & (length > 1)))
    if matches(entries.filter(padded), "^0[0-9]").any():
        return True
    if matches(entries.filter(size >= LARGEST_EXACT), "^[-+]?[0-9]+$").any():
        return True
    lettered = _flags(pc.match_substring(entries, "E")) | _flags(pc.match_substring(entries, "e"))
    if matches(entries.filter(lettered), "^[0-9]+[eE][0-9]+$").any():
        return _some_merge(entries, values)
    fractions = ~is_whole & ~lettered & (length > 0)
    if not (fractions & _flags(pc.ends_with(entries, "0"))).any():
        return False
    decimals = (length - pc.find_substring(entries, ".").fill_null(0).to_numpy())[fractions]
    return bool(np.ptp(decimals)) and _some_merge(entries.filter(fractions), values[fractions])


def _some_merge(entries: pa.Array, values: Floats) -> bool:
    return bool(pc.count_distinct(entries).as_py() > np.unique(values[~np.isnan(values)]).size)


def _flags(answers: pa.Array) -> np.ndarray:
    return np.asarray(answers.fill_null(False).to_numpy(zero_copy_only=False))
