"""A column's figures, and what in it deserves a second look."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from tierfit.arrays import Floats, Ints
from tierfit.result import Note
from tierfit.tables import numbers
from tierfit.tables.codebook import Column, labels_of
from tierfit.tables.scaling import scaled, unscaled
from tierfit.tables.strings import look_alikes, matches
from tierfit.wording import counted, describe_look_alikes, listed, quoted

MAX_TEXT_LEVELS = 50
MAX_NUMBER_LEVELS = 20
_HEAD, _FEW, _MANY_ROWS = 2000, 12, 50_000
_MAX_VALUE_LABELS = 200
_MAX_CATEGORY_CODES = 7
_MISSING_CODE = re.compile(r"-?(9+[6-9]|99+\.9+|77+|88+)|-[1789]|9")
_WITH_UNIT = r"^[-+(]?[$€£¥]? ?[-+]?[0-9][0-9., ]*(%|[$€£¥]|\)|-)?$"
_DATE = r"^[0-9]{1,2}\.[0-9]{1,2}\.[0-9]{2,4}$"


def describe_column(name: str, column: Column) -> dict[str, Any]:
    """The fields of a `ColumnProfile`."""
    values = pd.Series(column.values, copy=False)
    if pd.api.types.is_numeric_dtype(values):
        details = _describe_numbers(name, *_tally(values))
    else:
        labels = pd.Categorical(values)
        details = _describe_labels(name, labels) | {"ordered": bool(labels.ordered)}
        if isinstance(column.values, pd.Categorical) and not column.is_text:
            # Declared categories such as 0, 1, 2, many are no numbers with a fault.
            notes = [note for note in details["notes"] if note.code != "stray_text"]
            details |= {"notes": notes, "categorical": True}
    if len(column.codes) <= _MAX_VALUE_LABELS:
        details["value_labels"] = {_spelt(code): label for label, code in column.codes.items()}
    return {
        "name": name,
        "label": column.label,
        "missing_codes": list(column.missing_codes),
        **details,
    }


def _tally(column: pd.Series) -> tuple[Floats, Ints]:
    """The distinct values in order, with NaN last, and how often each occurs."""
    values = column.to_numpy(None if isinstance(column.dtype, np.dtype) else np.float64)
    # A few answers are counted in less time than they are sorted. As bits, NaN equals itself.
    bits = values.view(f"u{values.itemsize}")
    few = np.unique(bits[:_HEAD])
    counts = [np.count_nonzero(bits == each) for each in few] if len(few) <= _FEW else []
    if sum(counts) == len(values):
        distinct, places = np.unique(unscaled(few.view(values.dtype), 1), return_inverse=True)
        return distinct, np.bincount(places, counts).astype(np.int64)
    whole, scale = scaled(values) if len(values) > _MANY_ROWS else (values, None)
    kind = np.float32 if np.can_cast(whole.dtype, np.float32) else np.float64
    ordered = whole.astype(kind, copy=scale is None)
    ordered.sort()
    n_present = ordered.searchsorted(kind(np.nan))
    present = ordered[:n_present]
    starts = np.flatnonzero(np.append(n_present > 0, present[1:] != present[:-1]))
    distinct = np.append(unscaled(present[starts], scale or 1), np.nan)
    return distinct, np.diff(np.append(starts, [n_present, len(values)]))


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
        "levels": [_spelt(value) for value in distinct] if few else None,
        **_range(distinct, counts),
        "notes": _missing_codes(name, distinct) or _category_codes(name, distinct, counts.sum()),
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
        notes = _missing_codes(name, np.unique(values))
        return details | _range(values[counts > 0], counts[counts > 0]) | {"notes": notes}
    if 2 * counts[is_word].sum() < counts.sum():
        row = int(np.argmax(is_word[column.codes] & (column.codes >= 0)))
        message = (
            f"{quoted(name)} holds numbers, but text in {counted(counts[is_word].sum(), 'row')}, "
            f"first {quoted(column[row])} in row {row + 1}. If it is meant as numbers, correct "
            "the file or list the text in the option missing."
        )
        return details | {"notes": [Note(code="stray_text", message=message)]}
    return details | {"notes": _numbers_with_units(name, labels) or _similar_labels(name, labels)}


def _range(values: Floats, counts: Ints) -> dict[str, float]:
    low, high, total = values.min(), values.max(), counts.sum()
    with np.errstate(over="ignore", invalid="ignore"):
        mean = (values * counts).sum() / total
    if not np.isfinite(mean):
        mean = (values * (counts / (2 * total))).sum().clip(low / 2, high / 2) * 2
    return {"min": low, "mean": mean, "max": high}


def _spelt(value: float) -> str:
    return repr(float(value) + 0.0).removesuffix(".0")


def _missing_codes(name: str, distinct: Floats) -> list[Note]:
    """Values such as -99 or 999 at either end, set apart from all the others."""
    ends = {*distinct[:3].tolist(), *distinct[-3:].tolist()}
    suspects = sorted(value for value in ends if _MISSING_CODE.fullmatch(_spelt(value)))
    if not suspects:
        return []
    rest = distinct[~np.isin(distinct, suspects)]
    if not rest.size:
        return []
    low, high = float(rest[0]), float(rest[-1])
    gap = (high - low) / 2
    codes = [
        _spelt(value)
        for value in suspects
        if value > high + max(gap, 1, abs(high) / 4)
        or value < low - max(gap, 1)
        or (value < -1 and low >= 0)
    ]
    if not codes:
        return []
    message = (
        f"{quoted(name)} has {listed(codes)}, apart from its other values ({_spelt(low)} to "
        f"{_spelt(high)}). If that marks a missing value, set the option missing to "
        f"{', '.join(f'{name}={code}' for code in codes)}."
    )
    return [Note(code="missing_code", message=message)]


def _category_codes(name: str, distinct: Floats, n_values: int) -> list[Note]:
    few = 3 <= distinct.size <= min(_MAX_CATEGORY_CODES, n_values // 2)
    if not (few and distinct[0] in (0, 1) and (np.diff(distinct) == 1).all()):
        return []
    message = (
        f"{quoted(name)} has only the values {_spelt(distinct[0])} to {_spelt(distinct[-1])}. "
        "If they stand for categories, use factor() or give its levels: otherwise a predictor "
        "counts as a quantity."
    )
    return [Note(code="category_codes", message=message)]


def _numbers_with_units(name: str, labels: pa.Array) -> list[Note]:
    if not len(labels) or not matches(labels, _WITH_UNIT).all() or matches(labels, _DATE).all():
        return []
    message = (
        f"{quoted(name)} is text, because values such as {quoted(labels[-1].as_py())} are not "
        "plain numbers. To use it as numbers, save it without units or number formats."
    )
    return [Note(code="formatted_numbers", message=message)]


def _similar_labels(name: str, labels: pa.Array) -> list[Note]:
    alike = look_alikes(labels)
    return [Note(code="similar_labels", message=describe_look_alikes(name, alike))] if alike else []
