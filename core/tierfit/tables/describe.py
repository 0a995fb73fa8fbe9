"""A column's figures, and what in it deserves a second look."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from tierfit.arrays import Floats, Ints
from tierfit.model.columns.column import Column
from tierfit.model.columns.labels import label_of
from tierfit.model.columns.missing_codes import describe_suspects, find_suspects
from tierfit.model.columns.times import (
    TimeKind,
    are_mostly_times,
    in_days,
    kind_of_time,
    time_labels,
    why_not_times,
)
from tierfit.result import Note
from tierfit.tables import numbers
from tierfit.tables.codebook import labels_of
from tierfit.tables.strings import look_alikes, matches
from tierfit.wording import counted, describe_look_alikes, quoted

MAX_TEXT_LEVELS = 50
MAX_NUMBER_LEVELS = 20
_MAX_VALUE_LABELS = 200
_MAX_CATEGORY_CODES = 7
_ABOUT_TEXT = ("stray_text", "unread_times")
_WITH_UNIT = r"^[-+(]?[$€£¥]? ?[-+]?[0-9][0-9., ]*(%|[$€£¥]|\)|-)?$"


def describe_column(name: str, column: Column) -> dict[str, Any]:
    """Return the fields of the column's `ColumnProfile`."""
    values = pd.Series(column.values, copy=False)
    if pd.api.types.is_numeric_dtype(values):
        details = _describe_numbers(name, *_tally(values))
    elif kind := kind_of_time(column.values):
        details = _describe_times(column, kind)
    else:
        labels = pd.Categorical(values)
        details = _describe_labels(name, labels) | {"ordered": bool(labels.ordered)}
        if isinstance(column.values, pd.Categorical) and not column.is_text:
            # Declared categories such as 0, 1, 2, many are no numbers with a fault.
            notes = [note for note in details["notes"] if note.code not in _ABOUT_TEXT]
            details |= {"notes": notes, "categorical": True}
    if len(column.codes) <= _MAX_VALUE_LABELS:
        details["value_labels"] = {label_of(code): label for label, code in column.codes.items()}
    if suspects := [suspect for suspect, _ in find_suspects(column)]:
        details["likely_missing"] = [suspect.code for suspect in suspects]
        details["notes"] = [Note(code="missing_code", message=describe_suspects(name, suspects))]
    return {
        "name": name,
        "label": column.label,
        "missing_codes": list(column.missing_codes),
        "not_missing": list(column.not_missing),
        **details,
    }


def _tally(column: pd.Series) -> tuple[Floats, Ints]:
    """Return the distinct values in order, with NaN last, and how often each occurs."""
    values = column.to_numpy(None if isinstance(column.dtype, np.dtype) else np.float64)
    # Sorting in half precision is slow, and in double precision takes twice the memory.
    exact_type = np.float32 if np.can_cast(values.dtype, np.float32) else np.float64
    distinct, counts = np.unique(values.astype(exact_type, copy=False), return_counts=True)
    return distinct.astype(np.float64, copy=False), counts


def _describe_numbers(name: str, distinct: Floats, counts: Ints) -> dict[str, Any]:
    details = {"kind": "number", "n_missing": int(counts[np.isnan(distinct)].sum())}
    finite = slice(distinct.searchsorted(-np.inf, "right"), distinct.searchsorted(np.inf))
    distinct, counts = distinct[finite], counts[finite]
    if not distinct.size:
        note = Note(code="empty_column", message=f"{quoted(name)} has no values.")
        return details | {"n_distinct": 0, "notes": [note]}
    few = distinct.size <= MAX_NUMBER_LEVELS
    return details | {
        "n_distinct": distinct.size,
        "levels": [label_of(value) for value in distinct] if few else None,
        **_range(distinct, counts),
        "notes": _category_codes(name, distinct, counts.sum()),
    }


def _describe_times(column: Column, kind: TimeKind) -> dict[str, Any]:
    days = in_days(column.values)
    distinct, counts = np.unique(days[~np.isnan(days)], return_counts=True)
    return {
        "kind": kind,
        "n_missing": days.size - int(counts.sum()),
        "n_distinct": distinct.size,
        "levels": time_labels(distinct, kind) if distinct.size <= MAX_NUMBER_LEVELS else None,
        **(_range(distinct, counts) if distinct.size else {}),
    }


def _describe_labels(name: str, column: pd.Categorical) -> dict[str, Any]:
    labels = labels_of(column)
    counts = np.bincount(np.add(column.codes, 1, dtype=np.intp), minlength=len(labels) + 1)[1:]
    details: dict[str, Any] = {
        "kind": "text",
        "n_missing": len(column) - int(counts.sum()),
        "n_distinct": np.count_nonzero(counts),
        "levels": labels.to_pylist() if len(labels) <= MAX_TEXT_LEVELS else None,
    }
    values = numbers.values_or_nan(labels)
    is_word = np.isnan(values)
    if counts.any() and not is_word.any():
        return details | _range(values[counts > 0], counts[counts > 0]) | {"notes": []}
    if 2 * counts[is_word].sum() < counts.sum():
        row = int(np.argmax(is_word[column.codes] & (column.codes >= 0)))
        message = (
            f"{quoted(name)} holds numbers, but text in {counted(counts[is_word].sum(), 'row')}, "
            f"first {quoted(column[row])} in row {row + 1}. If it is meant as numbers, correct "
            "the file or list the text in the option missing."
        )
        return details | {"notes": [Note(code="stray_text", message=message)]}
    if are_mostly_times(column.categories):
        at, fault = why_not_times(column.categories)
        message = (
            f"{quoted(name)} is text, because {quoted(column.categories[at])} in row "
            f"{np.argmax(column.codes == at) + 1} {fault}."
        )
        return details | {"notes": [Note(code="unread_times", message=message)]}
    return details | {"notes": _numbers_with_units(name, labels) or _similar_labels(name, labels)}


def _range(values: Floats, counts: Ints) -> dict[str, float]:
    low, high, total = values.min(), values.max(), counts.sum()
    with np.errstate(over="ignore", invalid="ignore"):
        mean = (values * counts).sum() / total
    if not np.isfinite(mean):
        mean = (values * (counts / (2 * total))).sum().clip(low / 2, high / 2) * 2
    return {"min": low, "mean": mean, "max": high}


def _category_codes(name: str, distinct: Floats, n_values: int) -> list[Note]:
    few = 3 <= distinct.size <= min(_MAX_CATEGORY_CODES, n_values // 2)
    if not (few and distinct[0] in (0, 1) and (np.diff(distinct) == 1).all()):
        return []
    message = (
        f"{quoted(name)} has only the values {label_of(distinct[0])} to {label_of(distinct[-1])}. "
        "If they stand for categories, use factor() or give its levels: otherwise a predictor "
        "counts as a quantity."
    )
    return [Note(code="category_codes", message=message)]


def _numbers_with_units(name: str, labels: pa.Array) -> list[Note]:
    if not len(labels) or not matches(labels, _WITH_UNIT).all():
        return []
    message = (
        f"{quoted(name)} is text, because values such as {quoted(labels[-1].as_py())} are not "
        "plain numbers. To use it as numbers, save it without units or number formats."
    )
    return [Note(code="formatted_numbers", message=message)]


def _similar_labels(name: str, labels: pa.Array) -> list[Note]:
    alike = look_alikes(labels)
    return [Note(code="similar_labels", message=describe_look_alikes(name, alike))] if alike else []
