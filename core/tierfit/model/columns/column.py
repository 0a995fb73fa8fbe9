"""A column with all that is known about it. Reading, steps, models and downloads share this.

A DataFrame carries the descriptions of its columns in `attrs`, and only this module knows how.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from tierfit.model.columns.labels import label_of, numbers_in
from tierfit.model.columns.times import in_days, kind_of_time, time_labels

# The fields that `attrs` holds by column, each with its key there. Stored tables use these keys.
_KEYS = {
    "label": "variable_labels",
    "codes": "value_labels",
    "missing_codes": "missing_codes",
    "not_missing": "not_missing",
    "spelling": "spellings",
    "exact_below": "exact_below",
    "look_alikes": "look_alikes",
    "is_verbatim": "verbatim",
}
MADE_BY_HAND = {"made_by_hand": True}
"""The `attrs` of a table that describes its columns, although no file was read for it."""


@dataclass(slots=True)
class Column:
    """The values' type gives the kind: numbers, dates, durations or categories in their order.

    values         a NumPy or pandas array, which is never written to
    is_text        a categorical that is only text: nobody declared it, or its order
    label          what it measures
    codes          each value label's code. A categorical holds the labels; numbers, the codes
    missing_codes  the values that were declared missing
    not_missing    values that look like missing codes, and were confirmed to be real
    spelling       how a text file wrote its fractions, since the id 1.10 is not 1.1: their common
                   number of decimals, or else those that end in a zero. None if that is not known
    exact_below    whole numbers from here up were rounded in the file, as in single precision
    look_alikes    labels such as `boy` and `Boy`, so that a fit need not search for them
    is_verbatim    text that stands for a DataFrame's plain strings, and is read as those would be
    """

    values: Any
    is_text: bool = False
    label: str | None = None
    codes: Mapping[str, float | str] = field(default_factory=dict)
    missing_codes: Sequence[str] = ()
    not_missing: Sequence[str] = ()
    spelling: int | Sequence[str] | None = None
    exact_below: int | None = None
    look_alikes: Sequence[str] = ()
    is_verbatim: bool = False

    def take(self, rows: np.ndarray) -> "Column":
        """Return the column on these rows. A row of -1 gives a missing value."""
        values, with_gaps = self.values, bool((rows < 0).any())
        if with_gaps and isinstance(values, np.ndarray) and values.dtype.kind in "iub":
            # As floats, long ids would lose their last digits.
            fits = values.dtype.kind != "b" and np.abs(values).max() < 2**53
            values = values if fits else pd.array(values)
        if isinstance(values, np.ndarray):
            values = pd.api.extensions.take(values, rows, allow_fill=with_gaps)
        else:
            values = values.take(rows, allow_fill=with_gaps)
        if self.is_text and isinstance(values, pd.Categorical):
            values = values.remove_unused_categories()
        return replace(self, values=values)

    def as_spelt(self, labels: Sequence[str]) -> Sequence[str]:
        """Return some of its numbers, given in their shortest form, as its file wrote them."""
        if not self.spelling:
            return labels
        if not isinstance(self.spelling, int):
            spelt = dict(zip(map(label_of, numbers_in(self.spelling)), self.spelling, strict=True))
            return [spelt.get(label, label) for label in labels]
        return [
            f"{number:.{self.spelling}f}" if number % 1 > 0 else label
            for label, number in zip(labels, numbers_in(labels).tolist(), strict=True)
        ]

    def texts(self) -> list[str | None]:
        """Return each row's value as pages and text files show it, or None where it is missing."""
        places, distinct = pd.factorize(self.values)
        if kind := kind_of_time(self.values):
            labels: Sequence[str] = time_labels(in_days(distinct), kind)
        else:
            labels = self.as_spelt([label_of(value) for value in distinct.tolist()])
        return np.array([*labels, None], object)[places].tolist()

    def description(self) -> dict[str, Any]:
        """Return the fields that say something, apart from the values, in JSON's types."""
        described: dict[str, Any] = {"is_text": True} if self.is_text else {}
        for name in _KEYS:
            value = getattr(self, name)
            if value or (name == "spelling" and value is not None):
                described[name] = list(value) if isinstance(value, tuple) else value
        return described


def column_at(table: pd.DataFrame, position: int, name: str) -> Column:
    """Return the column at a position, as the table describes the one of that name."""
    # The public ways build a Series and deep-copy `attrs`, which outweighs a small fit.
    values = table._get_column_array(position)
    if not (attrs := table.attrs):
        return Column(values)
    known = {field: attrs[key][name] for field, key in _KEYS.items() if name in attrs.get(key, ())}
    return Column(values, name in attrs.get("text_columns", ()), **known)


def is_from_file(table: pd.DataFrame) -> bool:
    """Return whether the table was read or prepared, where others are made by hand."""
    return bool(table.attrs) and MADE_BY_HAND.keys().isdisjoint(table.attrs)


def attrs_with(attrs: Mapping[Any, Any], columns: Mapping[str, Column]) -> dict[Any, Any]:
    """Return a table's `attrs` with these columns' descriptions in place of any that it had."""
    described = {name: column.description() for name, column in columns.items()}
    text = [name for name in attrs.get("text_columns", ()) if name not in columns]
    text += [name for name, column in columns.items() if column.is_text]
    merged = {key: value for key, value in attrs.items() if key not in _KEYS.values()}
    merged["text_columns"] = tuple(text)
    for field_name, key in _KEYS.items():
        by_column = {name: v for name, v in attrs.get(key, {}).items() if name not in columns}
        by_column |= {name: d[field_name] for name, d in described.items() if field_name in d}
        if by_column:
            merged[key] = by_column
    return merged
