"""A file's own types, value labels and declared missing values, applied to a column."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tierfit.model.labels import label_of, numbers_in
from tierfit.tables.columns import TypedColumn, whole_if_possible
from tierfit.tables.formats.contents import Declarations
from tierfit.tables.missing import DeclaredMarks


def type_numbers(cells: pa.Array, file: Declarations, marks: DeclaredMarks) -> TypedColumn:
    """Categories in the order of their codes if every value has a label; otherwise numbers."""
    values = cells.to_numpy(zero_copy_only=False, writable=True)
    codes = numbers_in(sorted(marks.missing)).tolist()
    ranges = [(float(low), float(high)) for low, high in file.missing]
    ranges += [(code, code) for code in codes]
    found: dict[str, int] = {}
    for low, high in ranges:
        if (is_code := (values >= low) & (values <= high)).any():
            found[_spelt(low, high)] = int(is_code.sum())
            values[is_code] = np.nan
    by_label = _codes_by_label(
        {
            float(code): label
            for code, label in file.value_labels.items()
            if not isinstance(code, str) and not any(low <= code <= high for low, high in ranges)
        }
    )
    column = TypedColumn(values, declared_found=found, codes=by_label)
    labels, numbers = list(by_label), np.array(list(by_label.values()))
    # A scale whose middle points are labelled 2, 3, 4 is a quantity.
    if by_label and not (numbers_in(labels) == numbers).any():
        places = pd.Index(numbers).get_indexer(values)
        if (places >= 0).any() and np.array_equal(places < 0, np.isnan(values)):
            column.values = pd.Categorical.from_codes(places, labels)
            # Where the labels are numbers, such as years, they are the values and not the codes.
            if np.isnan(numbers_in(labels)).any():
                return replace(column, is_category=True)
            return replace(column, codes={})
    return replace(column, values=whole_if_possible(values))


def type_categories(cells: pa.DictionaryArray, marks: DeclaredMarks) -> TypedColumn:
    labels = pd.Index(cells.dictionary.to_pylist())
    kept = labels[labels.notna() & ~labels.isin([*marks.missing, ""])].unique()
    codes = np.append(kept.get_indexer(labels), -1)[cells.indices.fill_null(-1).to_numpy()]
    values = pd.Categorical.from_codes(codes, kept, ordered=cells.type.ordered)
    return TypedColumn(values, is_category=True)


def with_labels(cells: pa.Array, file: Declarations) -> pa.Array:
    """Text with its labels in place of its codes, and blank where it is declared missing."""
    if not file.value_labels and not file.missing:
        return cells
    encoded = cells.dictionary_encode()
    spellings = encoded.dictionary.to_pylist()
    named = {text: file.value_labels.get(text) or text for text in spellings}
    shared = Counter(named.values())
    missing = {low for low, _ in file.missing}
    labels = [
        "" if text in missing else f"{label} ({text})" if shared[label] > 1 else label
        for text, label in named.items()
    ]
    return pc.take(pa.array(labels, pa.string()), encoded.indices)


def declared_missing(file: Declarations) -> list[str]:
    return [_spelt(low, high) for low, high in file.missing]


def _spelt(low: float | str, high: float | str) -> str:
    return label_of(low) if low == high else f"{label_of(low)} to {label_of(high)}"


def _codes_by_label(labels: Mapping[float, str]) -> dict[str, float]:
    """In the order of the codes. Codes that share a label stay apart."""
    named = {code: labels[code].strip() or label_of(code) for code in sorted(labels)}
    shared = Counter(named.values())
    return {
        f"{label} ({label_of(code)})" if shared[label] > 1 else label: code
        for code, label in named.items()
        if np.isfinite(code)
    }
