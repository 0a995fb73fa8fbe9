"""A file's own types, value labels and declared missing values, applied to a column."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tierfit.arrays import Floats
from tierfit.model.columns.column import Column
from tierfit.model.columns.labels import label_of, numbers_in
from tierfit.tables.columns import TypedColumn, type_column, whole_if_possible
from tierfit.tables.formats.contents import Declarations
from tierfit.tables.missing import NO_MARKS, DeclaredMarks


def type_numbers(cells: pa.Array, file: Declarations, marks: DeclaredMarks) -> TypedColumn:
    """Return a file's numbers as what they stand for: themselves, times, or their labels."""
    values = cells.to_numpy(zero_copy_only=False, writable=True)
    labels = {
        float(code): text for code, text in file.value_labels.items() if not isinstance(code, str)
    }
    ranges = [(float(low), float(high)) for low, high in file.missing]
    ranges += [(code, code) for code in _codes_meant(marks, labels) if file.takes_codes]
    n_missing: dict[str, int] = {}
    for low, high in ranges:
        if (is_code := (values >= low) & (values <= high)).any():
            n_missing[_spelt(low, high)] = int(is_code.sum())
            values[is_code] = np.nan
    if file.time:
        times = file.time.times(values)
        odd_rows = np.flatnonzero(np.isnat(times) & ~np.isnan(values))
        return TypedColumn(times, declared_found=n_missing, odd_rows=odd_rows.tolist())
    labels = {
        code: labels[code].strip() or label_of(code)
        for code in sorted(filter(np.isfinite, labels))
        if not any(low <= code <= high for low, high in ranges)
    }
    return replace(_by_labels(values, labels), declared_found=n_missing)


def numbers_behind(column: Column) -> Column:
    """Return categories as numbers, once the labels that are left are numbers and not codes."""
    if not (isinstance(column.values, pd.Categorical) and column.codes):
        return column
    values = column.values.remove_unused_categories()
    labels = {column.codes.get(label): label for label in values.categories}
    if np.isnan(numbers_in(list(labels.values()))).any() or not _renumbered(labels):
        return column
    numbers = _as_shown(values.codes, list(labels.values()))
    is_text = isinstance(numbers.values, pd.Categorical)
    return replace(column, values=numbers.values, is_text=is_text, codes={})


def _codes_meant(marks: DeclaredMarks, labels: Mapping[float, str]) -> list[float]:
    """Where a label is another number than its code, an option's number means the label."""
    shown, numbers = _renumbered(labels), numbers_in(sorted(marks.missing)).tolist()
    by_label = [code for code, number in shown.items() if number in numbers]
    return [*(number for number in numbers if number not in shown), *by_label]


def _renumbered(labels: Mapping[Any, str]) -> dict[float, float]:
    """The labels that are other numbers than their codes, as when R has saved factor(week)."""
    pairs = zip(labels, numbers_in(list(labels.values())).tolist(), strict=True)
    return {code: number for code, number in pairs if np.isfinite(number) and number != code}


def _by_labels(values: Floats, labels: dict[float, str]) -> TypedColumn:
    if not labels:
        return TypedColumn(whole_if_possible(values))
    used = pd.unique(values[~np.isnan(values)]).tolist()
    in_use = {code: labels[code] for code in used if code in labels}
    is_number = ~np.isnan(numbers_in(list(in_use.values())))
    renumbered = _renumbered(in_use)
    if renumbered and 2 * is_number.sum() >= len(used):
        if is_number.sum() == len(used):
            return _as_shown(pd.Index(list(in_use)).get_indexer(values), list(in_use.values()))
        # Among such labels a bare code must not pass for one of the numbers.
        bare = {code: f"code {label_of(code)}" for code in used if code not in labels}
        labels = dict(sorted((labels | bare).items()))
    # A scale whose middle points are labelled 2, 3, 4 is a quantity.
    elif not used or len(in_use) < len(used) or _is_anchored_scale(labels):
        return TypedColumn(whole_if_possible(values), codes=_codes_by_label(labels))
    codes = _codes_by_label(labels)
    categories = pd.Categorical.from_codes(pd.Index(list(labels)).get_indexer(values), list(codes))
    return TypedColumn(categories, is_category=True, codes=codes)


def _is_anchored_scale(labels: Mapping[float, str]) -> bool:
    return bool((numbers_in(list(labels.values())) == list(labels)).any())


def _as_shown(places: np.ndarray, labels: list[str]) -> TypedColumn:
    """Labels that are numbers, read as a text file's would be."""
    cells = pa.array([*labels, ""], pa.string())
    shown = type_column(cells, "point", NO_MARKS, na_is_missing=lambda: True)
    values = shown.values if shown.rows is None else shown.values[shown.rows]
    column = Column(values).take(places)
    if not isinstance(column.values, pd.Categorical):
        column.values = whole_if_possible(column.values)
    return replace(shown, values=column.values, rows=None)


def type_categories(cells: pa.DictionaryArray, marks: DeclaredMarks) -> TypedColumn:
    """Return a file's declared categories in their order, without those that are missing marks."""
    labels = pd.Index(cells.dictionary.to_pylist())
    kept = labels[labels.notna() & ~labels.isin([*marks.missing, ""])].unique()
    codes = np.append(kept.get_indexer(labels), -1)[cells.indices.fill_null(-1).to_numpy()]
    values = pd.Categorical.from_codes(codes, kept, ordered=cells.type.ordered)
    return TypedColumn(values, is_category=True)


def with_labels(cells: pa.Array, file: Declarations) -> tuple[pa.Array, dict[str, str]]:
    """Return text with its labels in place of its codes, and the code behind each label.

    It is blank where it is declared missing.
    """
    if not file.value_labels and not file.missing:
        return cells, {}
    encoded = cells.dictionary_encode()
    spellings = encoded.dictionary.to_pylist()
    named = {text: (file.value_labels.get(text) or text).strip() for text in spellings}
    shared = Counter(named.values())
    missing = {low for low, _ in file.missing}
    labels = {
        text: "" if text in missing else f"{label} ({text})" if shared[label] > 1 else label
        for text, label in named.items()
    }
    codes = {label: text for text, label in labels.items() if label and text in file.value_labels}
    return pc.take(pa.array(labels.values(), pa.string()), encoded.indices), codes


def declared_missing(file: Declarations) -> list[str]:
    """Return the missing codes and ranges that the file declares, as text."""
    return [_spelt(low, high) for low, high in file.missing]


def _spelt(low: float | str, high: float | str) -> str:
    return label_of(low) if low == high else f"{label_of(low)} to {label_of(high)}"


def _codes_by_label(labels: Mapping[float, str]) -> dict[str, float]:
    """Codes that share a label stay apart."""
    shared = Counter(labels.values())
    return {
        f"{label} ({label_of(code)})" if shared[label] > 1 else label: code
        for code, label in labels.items()
    }
