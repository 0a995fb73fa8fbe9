"""A likely missing code stops a model or a step until it is declared missing or confirmed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from tierfit.arrays import Bools, Floats
from tierfit.errors import ColumnError
from tierfit.model.columns.column import Column
from tierfit.model.columns.labels import label_of, numbers_in
from tierfit.model.columns.likely_codes import (
    SERIES_OF_CODES,
    Tally,
    is_customary,
    likely_codes,
    likely_date_codes,
    says_no_answer,
)
from tierfit.model.columns.ranges import Range
from tierfit.model.columns.times import SECONDS_A_DAY, in_days, kind_of_time, time_labels
from tierfit.wording import listed, quoted

# Text is searched for codes only if one of its first entries is a number.
_FIRST_ROWS = 20


class UnconfirmedCodes(ColumnError):
    """A column holds `codes` that may mean missing, spelt as the options take them."""

    def __init__(self, message: str, column: str = "", codes: Sequence[str] = ()) -> None:
        super().__init__(message, column)
        self.codes = list(codes)


class Suspect(NamedTuple):
    """A likely missing code: its number in `scale_of`, its spelling, and its value label."""

    number: float
    code: str
    label: str | None

    def __str__(self) -> str:
        return self.code if self.label is None else f"{self.code} ({quoted(self.label)})"


def scale_of(column: Column) -> Floats | None:
    """Return each row's number, code, day or second, with NaN if missing; None for words."""
    values = column.values
    if kind := kind_of_time(values):
        days = in_days(values)
        return days if kind == "date" else (days * SECONDS_A_DAY).round(3)
    if values.dtype.kind in "iuf":
        return pd.array(values, copy=False).to_numpy(np.float64, na_value=np.nan)
    places, distinct = pd.factorize(values)
    if column.codes:
        distinct = [column.codes.get(label, label) for label in distinct.tolist()]
    numbers = pd.to_numeric(np.asarray(distinct, object), errors="coerce").astype(np.float64)
    return None if np.isnan(numbers).any() else np.append(numbers, np.nan)[places]


def suspects_in(column: Column, tally: Tally, confirmed: Sequence[str] = ()) -> list[Suspect]:
    """Return the likely codes in a tally of `scale_of(column)` that nobody has confirmed."""
    # A label that only repeats its number says nothing.
    words = {
        code: label
        for label, code in column.codes.items()
        if not isinstance(code, str) and label not in (label_of(code), f"code {label_of(code)}")
    }
    kind = kind_of_time(column.values)
    numbers = likely_date_codes(tally.values) if kind == "date" else likely_codes(tally, words)
    if kind:
        codes = time_labels(np.array(numbers) / (1 if kind == "date" else SECONDS_A_DAY), kind)
    else:
        codes = [label_of(number) for number in numbers]
    confirmed = [*confirmed, *column.not_missing]
    real = {*confirmed, *map(label_of, numbers_in(confirmed))}
    suspects = map(Suspect, numbers, codes, map(words.get, numbers))
    return [suspect for suspect in suspects if real.isdisjoint((suspect.code, suspect.label))]


def find_suspects(
    column: Column,
    confirmed: Sequence[str] = (),
    *,
    as_categories: bool = False,
    known_range: Range | None = None,
) -> list[tuple[Suspect, Bools]]:
    """Return a column's unconfirmed codes, each with the rows that hold it.

    Among labelled categories, 9 "other" is a category like the rest: only its label counts there.
    """
    if not _may_hold_codes(column, known_range) or (scale := scale_of(column)) is None:
        return []
    tally = Tally(*np.unique(scale[np.isfinite(scale)], return_counts=True))
    return [
        (suspect, scale == suspect.number)
        for suspect in suspects_in(column, tally, confirmed)
        if not (as_categories and suspect.label and not says_no_answer(suspect.label))
    ]


def refuse_suspects(name: str, suspects: Sequence[tuple[Suspect, Bools]], used: Bools) -> None:
    """Raise `UnconfirmedCodes` if one of the rows that are `used` holds a suspect."""
    met = [(suspect, rows & used) for suspect, rows in suspects if (rows & used).any()]
    if met:
        first_row = min(int(rows.argmax()) for _, rows in met) + 1
        met_suspects = [suspect for suspect, _ in met]
        message = describe_suspects(name, met_suspects, f" (first in row {first_row})")
        raise UnconfirmedCodes(message, name, [suspect.code for suspect in met_suspects])


def describe_suspects(name: str, suspects: Sequence[Suspect], where: str = "") -> str:
    """Return the sentences that name the codes and both ways to settle them."""
    option = ", ".join(f"{name}={suspect.code}" for suspect in suspects)
    return (
        f"{quoted(name)} has {listed([*map(str, suspects)])}, apart from its other values{where}. "
        f"If that marks a missing value, declare it: edit the column, or read the file with the "
        f"option missing set to {option}. If it is a real value, confirm it with not_missing."
    )


def _may_hold_codes(column: Column, known_range: Range | None) -> bool:
    """Take a quick look, which spares most columns the tally: a code lies at an end of a scale."""
    values = column.values
    if column.codes or kind_of_time(values):
        return True
    if isinstance(values, np.ndarray) and values.dtype.kind in "iuf":
        low, high = known_range or (np.fmin.reduce(values).item(), np.fmax.reduce(values).item())
        return low in SERIES_OF_CODES or is_customary(low) or is_customary(high)
    if values.dtype.kind == "b":
        return False
    first = [label_of(value) for value in values[:_FIRST_ROWS].tolist()]
    return values.dtype.kind in "iuf" or not np.isnan(numbers_in(first)).all()
