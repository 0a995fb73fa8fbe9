"""A column of cells to numbers or labels."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tierfit.arrays import Floats
from tierfit.model.columns.missing_marks import MARKS_AMONG_NUMBERS, USUAL_MARKS
from tierfit.tables import numbers, strings
from tierfit.tables.missing import DeclaredMarks, without_marks
from tierfit.tables.options import DecimalMark

# pandas copies a table's descriptions at every step, so a column with more keeps them as labels.
_MOST_SPELLINGS = 2000


@dataclass
class TypedColumn:
    """A column's values, with what the notes and its description say about how they were read.

    values           one for each row or, where `rows` is given, for each distinct spelling
    marks_found      the number of rows with each missing mark, apart from the empty cell
    keeps_na         NA was kept as a label among two-letter codes
    keeps_spelling   the numbers were kept as labels, because they may be ids such as 007
    looks_rounded    they look like long ids that Excel has rounded
    grouped_example  a number whose thousands are grouped, if there is one
    is_category      the file declares categories, where other categoricals are only text
    codes            the file's code for each value label
    spelling         how its fractions are spelt, as a `Column` records it
    odd_rows         the rows whose number is no date or duration
    declared_found   the number of rows with each code that was declared missing
    rows             each row's place in `values`
    """

    values: np.ndarray | pd.Categorical
    marks_found: dict[str, int] = field(default_factory=dict)
    keeps_na: bool = False
    keeps_spelling: bool = False
    looks_rounded: bool = False
    grouped_example: str | None = None
    is_category: bool = False
    codes: Mapping[str, float | str] = field(default_factory=dict)
    spelling: int | list[str] | None = None
    odd_rows: Sequence[int] = ()
    declared_found: dict[str, int] = field(default_factory=dict)
    rows: np.ndarray | None = None


def type_column(
    cells: pa.Array,
    decimal: DecimalMark,
    declared: DeclaredMarks,
    *,
    na_is_missing: Callable[[], bool],
) -> TypedColumn:
    """Return a column of text as numbers, or else as labels.

    It is numbers if every entry is a number or is missing, and no id would change or merge.
    `na_is_missing` says whether the file shows NA to be no label, whatever the other labels are.
    """
    marks = declared.applied_to(MARKS_AMONG_NUMBERS)
    sample, _ = without_marks(strings.trimmed(numbers.probe(cells)), marks)
    if not _mostly_numbers(sample, decimal):
        return _type_words(cells, declared, na_is_missing)
    rows = None if cells.type == pa.string() else cells.indices.to_numpy()
    present, marks_found = without_marks(strings.trimmed(strings.spellings(cells)), marks, rows)
    if present.null_count == len(present) and marks_found.keys() - declared.applied_to(USUAL_MARKS):
        return _type_words(cells, declared, na_is_missing)

    plain, values = numbers.plain_values(present, decimal)
    grouped = None
    if values is None:
        if not _mostly_numbers(present if rows is None else present.take(rows), decimal):
            return _type_words(cells, declared, na_is_missing)
        plain = numbers.respelt(present, decimal)
        grouped = numbers.grouped_example(present, decimal)
        values = numbers.all_values(plain)
    typed = partial(TypedColumn, marks_found=marks_found, grouped_example=grouped, rows=rows)
    if values is None:
        return typed(_labels(plain))

    # A code is missing by its value, since -99 is often written as -99.00.
    codes = sorted(declared.missing)
    code_values = numbers.values_or_nan(pa.array(codes, pa.string())) if codes else ()
    for code, value in zip(codes, code_values, strict=True):
        if (is_code := values == value).any():
            marks_found[code] = marks_found.get(code, 0) + _count(is_code, rows)
            values[is_code] = np.nan
            plain = strings.nulled(plain, is_code)
    spelling = numbers.spelling_of(plain, values)
    too_many = isinstance(spelling, list) and len(spelling) > _MOST_SPELLINGS
    if too_many or numbers.spelling_matters(plain, values):
        return typed(_labels(plain), keeps_spelling=True)
    looks_rounded = numbers.look_like_rounded_ids(plain)
    return typed(whole_if_possible(values), spelling=spelling, looks_rounded=looks_rounded)


def _count(is_counted: np.ndarray, rows: np.ndarray | None) -> int:
    return int(np.count_nonzero(is_counted if rows is None else is_counted.take(rows)))


def _mostly_numbers(entries: pa.Array, decimal: DecimalMark) -> bool:
    some = numbers.probe(entries.drop_null())
    return bool(2 * numbers.is_number(some, decimal).sum() >= len(some))


def whole_if_possible(values: Floats) -> np.ndarray:
    """Return the values as integers if all are whole and none is missing, or else unchanged."""
    if numbers.has_fractions(values):
        return values
    if not -numbers.LARGEST_EXACT < values.min() <= values.max() < numbers.LARGEST_EXACT:
        return values
    return values.astype(np.int64)


def narrowed(values: np.ndarray | pd.Categorical) -> np.ndarray | pd.Categorical:
    """Return small whole numbers in the smallest type that holds them exactly."""
    if values.dtype.kind not in "if" or not values.size:
        return values
    if values.dtype.kind == "f" and numbers.has_fractions(values):
        return values
    size = max(-np.fmin.reduce(values).item(), np.fmax.reduce(values).item())
    if values.dtype.kind == "i":
        return values.astype(np.min_scalar_type(-size - 1), copy=False) if size < 2**31 else values
    if not size < 2**15:
        return values
    return values.astype(np.float16 if size < 2**11 else np.float32)


def _type_words(
    cells: pa.Array, declared: DeclaredMarks, na_is_missing: Callable[[], bool]
) -> TypedColumn:
    encoded = cells.dictionary_encode()
    spellings = strings.trimmed(encoded.dictionary)
    rows = encoded.indices.to_numpy()
    marks = declared.applied_to(USUAL_MARKS)
    present, marks_found = without_marks(spellings, marks, rows)
    # Among codes such as DE and ZA, NA is as likely Namibia or North America.
    keeps_na = (
        "NA" in marks_found
        and "NA" not in declared.missing
        and bool(strings.matches(present.drop_null(), "^[A-Z]{2}$").all())
        and not na_is_missing()
    )
    if keeps_na:
        present, marks_found = without_marks(spellings, marks - {"NA"}, rows)
    return TypedColumn(_labels(present), marks_found, keeps_na=keeps_na, rows=rows)


def _labels(entries: pa.Array) -> pd.Categorical:
    encoded = entries.dictionary_encode()
    # Spellings that look alike on screen are one label: é as one character or as two, and a space
    # that does or does not break.
    spaced = pc.replace_substring(pc.replace_substring(encoded.dictionary, "\0", ""), "\xa0", " ")
    merged = pc.utf8_normalize(spaced, "NFC").dictionary_encode()
    places = merged.indices.take(encoded.indices)
    return in_sorted_order(pa.DictionaryArray.from_arrays(places, merged.dictionary, safe=False))


def in_sorted_order(entries: pa.DictionaryArray) -> pd.Categorical:
    """Return the entries as categories in order: numbers by value, then words."""
    labels = entries.dictionary
    keys = pa.table(
        {"value": pa.array(numbers.values_or_nan(labels), from_pandas=True), "label": labels}
    )
    order = pc.sort_indices(keys, [("value", "ascending"), ("label", "ascending")]).to_numpy()
    rank = np.empty(len(order), np.int32)
    rank[order] = np.arange(len(order))
    codes = pa.array(rank).take(entries.indices).fill_null(-1)
    # The public way makes an object of every label to check for repeats: 67 MB a million labels.
    kind = pd.CategoricalDtype._from_fastpath(pd.Index(labels.take(order).to_pandas()), False)
    return pd.Categorical.from_codes(np.array(codes), dtype=kind)
