"""A column of cells to numbers or labels."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tierfit.arrays import Floats
from tierfit.tables import numbers
from tierfit.tables.missing import MARKS_AMONG_NUMBERS, USUAL_MARKS, DeclaredMarks
from tierfit.tables.options import DecimalMark


@dataclass
class TypedColumn:
    values: np.ndarray | pd.Categorical
    marks_found: dict[str, int] = field(default_factory=dict)
    """How often each missing mark occurs, apart from the empty cell."""
    keeps_na: bool = False
    keeps_spelling: bool = False


def type_column(
    cells: pa.ChunkedArray, decimal: DecimalMark, declared: DeclaredMarks, *, na_is_missing: bool
) -> TypedColumn:
    """Numbers if every entry is one or is missing, and no id would suffer; otherwise labels.

    `na_is_missing` says that the file shows NA to be no label, whatever the other labels are.
    """
    entries = pc.utf8_trim_whitespace(cells).combine_chunks()
    present, found = _without_marks(entries, declared.applied_to(MARKS_AMONG_NUMBERS))
    plain = _with_decimal_point(present, decimal)
    values = numbers.all_values(plain)
    if values is None and _mostly_numbers(present, decimal):
        plain = numbers.respelt(pc.utf8_normalize(present, "NFKC"), decimal)
        values = numbers.all_values(plain)
        if values is None:
            return TypedColumn(_labels(plain), found)
    if values is None or (present.null_count == len(present) and found.keys() - USUAL_MARKS):
        return _type_words(entries, declared, na_is_missing)

    # A code is missing by its value, since -99 is often written as -99.00.
    codes = sorted(declared.missing)
    for code, value in zip(codes, numbers.values_or_nan(pa.array(codes, pa.string())), strict=True):
        if (is_code := values == value).any():
            found[code] = found.get(code, 0) + int(is_code.sum())
            values[is_code] = np.nan
            plain = pc.if_else(is_code, None, plain)
    if numbers.spelling_matters(plain, values):
        return TypedColumn(_labels(plain), found, keeps_spelling=True)
    return TypedColumn(values.astype(np.int64) if _all_whole(values) else values, found)


def _without_marks(entries: pa.Array, marks: frozenset[str]) -> tuple[pa.Array, dict[str, int]]:
    is_mark = pc.is_in(entries, pa.array(marks, pa.string()))
    if not is_mark.true_count:
        return entries, {}
    counts = entries.filter(is_mark).value_counts().to_pylist()
    found = {count["values"]: count["counts"] for count in counts if count["values"]}
    return pc.if_else(is_mark, None, entries), found


def _with_decimal_point(entries: pa.Array, decimal: DecimalMark) -> pa.Array:
    if decimal == "point":
        return entries
    if pc.match_substring(entries, ".").true_count:
        return numbers.respelt(entries, decimal)
    return pc.replace_substring(entries, ",", ".")


def _mostly_numbers(entries: pa.Array, decimal: DecimalMark) -> bool:
    some = numbers.probe(entries.drop_null())
    return bool(2 * numbers.is_number(some, decimal).sum() >= len(some))


def _all_whole(values: Floats) -> bool:
    return bool(((values == np.floor(values)) & (np.abs(values) < numbers.LARGEST_EXACT)).all())


def _type_words(entries: pa.Array, declared: DeclaredMarks, na_is_missing: bool) -> TypedColumn:
    marks = declared.applied_to(USUAL_MARKS)
    present, found = _without_marks(entries, marks)
    # Among codes such as DE and ZA, NA is as likely Namibia or North America.
    keeps_na = (
        "NA" in found
        and "NA" not in declared.missing
        and not na_is_missing
        and bool(numbers.matches(present.drop_null().unique(), "^[A-Z]{2}$").all())
    )
    if keeps_na:
        present, found = _without_marks(entries, marks - {"NA"})
    return TypedColumn(_labels(present), found, keeps_na=keeps_na)


def _labels(entries: pa.Array) -> pd.Categorical:
    """Categories in order: numbers by value, then words."""
    encoded = entries.dictionary_encode()
    # Spellings that look alike on screen are one label: é as one character or as two.
    merged = pc.utf8_normalize(
        pc.replace_substring(encoded.dictionary, "\0", ""), "NFC"
    ).dictionary_encode()
    labels = merged.dictionary
    keys = pa.table(
        {"value": pa.array(numbers.values_or_nan(labels), from_pandas=True), "label": labels}
    )
    order = pc.sort_indices(keys, [("value", "ascending"), ("label", "ascending")]).to_numpy()
    rank = np.empty(len(order), np.int32)
    rank[order] = np.arange(len(order))
    codes = pa.array(rank).take(merged.indices).take(encoded.indices).fill_null(-1)
    return pd.Categorical.from_codes(np.array(codes), pd.Index(labels.take(order).to_pandas()))
