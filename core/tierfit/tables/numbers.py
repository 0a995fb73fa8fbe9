"""Numbers as people spell them. Every function takes an Arrow array of trimmed strings."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tierfit.arrays import Floats
from tierfit.tables.options import DECIMAL_MARKS, DecimalMark
from tierfit.tables.strings import Bytes, is_digit, matches, may_contain

_GROUPING = {"point": "[, '’\u00a0\u202f]", "comma": "[. '’\u00a0\u202f]"}
_EXPONENT = "([eE][-+]?[0-9]+)?"
_PLAIN = rf"^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+){_EXPONENT}$"
_PROBE_SIZE = 1000
# Whole numbers from here on have more digits than a float is sure to keep.
LARGEST_EXACT = 1e15


def is_number(entries: pa.Array, decimal: DecimalMark) -> np.ndarray:
    """Return for each entry whether it is a number with this decimal mark, grouped or not."""
    mark = f"[{DECIMAL_MARKS[decimal]}]"
    whole = f"([0-9]+|[1-9][0-9]{{0,2}}({_GROUPING[decimal]}[0-9]{{3}})+)"
    return matches(entries, f"^[-+−]?({whole}({mark}[0-9]*)?|{mark}[0-9]+){_EXPONENT}$")


def probe(*chunks: pa.Array) -> pa.Array:
    """Return about a thousand of a column's entries as strings, evenly spread over its chunks."""
    step = max(1, sum(map(len, chunks)) // _PROBE_SIZE)
    start, parts = 0, []
    for chunk in chunks:  # Arrow's own `take` would first join them.
        parts.append(chunk.take(np.arange(-start % step, len(chunk), step)).cast(pa.string()))
        start += len(chunk)
    return pa.concat_arrays(parts)


def grouped_example(entries: pa.Array, decimal: DecimalMark) -> str | None:
    """Return a number whose thousands are grouped, if there is one."""
    grouped = entries.filter(matches(entries, _GROUPING[decimal]))
    grouped = grouped.filter(is_number(grouped, decimal))
    return grouped[0].as_py() if len(grouped) else None


def respelt(entries: pa.Array, decimal: DecimalMark) -> pa.Array:
    """Return the entries, the numbers with a decimal point, a plain minus and no grouping."""
    plain = pc.replace_substring_regex(entries, _GROUPING[decimal], "")
    plain = pc.replace_substring(pc.replace_substring(plain, ",", "."), "−", "-")
    return pc.if_else(is_number(entries, decimal), plain, entries)


def all_values(entries: pa.Array) -> Floats | None:
    """Return the values, with NaN for a null, or None unless all are plain and finite numbers."""
    try:
        cast = pc.cast(entries, pa.float64())
    except pa.ArrowInvalid:
        return None
    values = cast.to_numpy(zero_copy_only=False, writable=True)
    n_finite = np.count_nonzero(np.isfinite(values))
    return values if n_finite + cast.null_count == len(values) else None


def plain_values(entries: pa.Array, decimal: DecimalMark) -> tuple[pa.Array, Floats | None]:
    """Return the entries with a point for this decimal mark, and their `all_values`."""
    if decimal == "comma":
        if may_contain(entries.drop_null(), b"."):
            return entries, None
        entries = pc.replace_substring(entries, ",", ".")
    return entries, all_values(entries)


def values_or_nan(entries: pa.Array) -> Floats:
    """Return the values, with NaN for whatever is not a plain and finite number."""
    numbers = pc.if_else(matches(entries, _PLAIN), entries, None)
    values = pc.cast(numbers, pa.float64()).to_numpy(zero_copy_only=False)
    return np.where(np.isfinite(values), values, np.nan)


def spelling_matters(entries: pa.Array, values: Floats) -> bool:
    """Whether these numbers may be ids that their values would change or merge.

    That is so for 007, for more digits than a float keeps, for 1.1 beside 1.10 and for 1E2
    beside 10E1. It is not so for 12 beside 12.0 or 1.2e+01.
    """
    if _lose_digits(entries, values):
        return True
    if _have_codes_like_exponents(entries, values):
        return _some_merge(entries, values)
    if _padded_decimals(entries, values) is not None:
        return False
    fractions = (np.floor(values) < values) & ~matches(entries, "[eE]")
    return _some_merge(entries.filter(fractions), values[fractions])


def may_be_ids_with_fractions(values: Floats) -> bool:
    """Whether these may be ids such as 1.10, which are never negative."""
    return bool(np.fmin.reduce(values, initial=0) >= 0) and has_fractions(values)


def has_fractions(values: Floats) -> bool:
    """Whether any value is not whole. NaN does not count."""
    return bool((np.floor(values) < values).any())


def spelling_of(entries: pa.Array, values: Floats) -> int | list[str] | None:
    """Return how the fractions are spelt, as a `Column` records it. None if they are no ids."""
    if not may_be_ids_with_fractions(values):
        return None
    if (decimals := _padded_decimals(entries, values)) is not None:
        return decimals or []
    spelt = entries.filter(np.floor(values) < values)
    return list(spelt.filter(matches(spelt, r"^[^eE]*0$")).unique().to_pylist())


def _lose_digits(entries: pa.Array, values: Floats) -> bool:
    text = Bytes(entries)
    lengths = text.lengths
    zero_first = np.flatnonzero((text.at(text.starts) == ord("0")) & (lengths > 1))
    padded = zero_first[is_digit(text.at(text.starts.take(zero_first) + 1))]
    if not np.isnan(values[padded]).all():
        return True
    if lengths.max() <= 15:
        return False
    return bool(matches(entries.filter(np.abs(values) >= LARGEST_EXACT), "^[-+]?[0-9]+$").any())


def _have_codes_like_exponents(entries: pa.Array, values: Floats) -> bool:
    return may_contain(entries, b"eE") and bool(
        matches(entries.filter(values == np.floor(values)), "^[0-9]+[eE][0-9]+$").any()
    )


def _padded_decimals(entries: pa.Array, values: Floats) -> int | None:
    """0 if no fraction ends in a zero, and otherwise their number of decimals, if they share it.

    Two fractions merge only if one ends in a zero, and they differ in their number of decimals.
    """
    text = Bytes(entries)
    fractions = np.floor(values) < values
    ends_in_zero = fractions & (text.at(text.ends - 1) == ord("0"))
    if ends_in_zero.any() and may_contain(entries, b"eE"):
        ends_in_zero[ends_in_zero] = ~matches(entries.filter(ends_in_zero), "[eE]")
    if not ends_in_zero.any():
        return 0
    decimals = len(entries[int(ends_in_zero.argmax())].as_py().partition(".")[2])
    alike = (text.at(text.ends - decimals - 1) == ord(".")) & (text.lengths > decimals)
    return None if (fractions & ~alike).any() else decimals


def look_like_rounded_ids(entries: pa.Array) -> bool:
    """Whether most entries are like 1.23457E+11, as Excel saves twelve digits or more."""
    some = probe(entries).drop_null()
    return bool(2 * matches(some, r"^[1-9](\.[0-9]{1,5})?E\+(1[1-9]|2[0-9])$").sum() > len(some))


def _some_merge(entries: pa.Array, values: Floats) -> bool:
    return bool(pc.count_distinct(entries).as_py() > np.unique(values[~np.isnan(values)]).size)
