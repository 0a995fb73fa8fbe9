"""Columns of dates and durations, from a file's numbers or from its text."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from tierfit.arrays import Floats
from tierfit.model.columns.column import Column
from tierfit.model.columns.missing_marks import MARKS_AMONG_NUMBERS
from tierfit.model.columns.times import (
    SECONDS_A_DAY,
    TYPES,
    DateOrder,
    TimeKind,
    are_mostly_times,
    in_days,
    kind_of_time,
    only_reading,
    read_times,
    readings_of,
)

# In days since 1970, the years 1 to 9999. No duration is longer than that either.
_RANGES: dict[TimeKind, tuple[int, int]] = {
    "date": (-719_162, 2_932_897),
    "duration": (-3_652_059, 3_652_059),
}


class TimeScale(NamedTuple):
    """How a file counts time: in units of which a day has `a_day`, from a day since 1970."""

    kind: TimeKind
    a_day: float
    origin: int = 0

    def times(self, counts: Floats) -> np.ndarray:
        """Return the counts as times, with NaT for those that no calendar holds."""
        since_1970 = counts + self.origin * self.a_day
        first, end = _RANGES[self.kind]
        is_time = (since_1970 >= first * self.a_day) & (since_1970 < end * self.a_day)
        microseconds = np.where(is_time, since_1970, 0) * (1e6 * SECONDS_A_DAY / self.a_day)
        times = np.rint(microseconds).astype(np.int64).view(TYPES[self.kind])
        times[~is_time] = "NaT"
        return times


def with_written_times(
    columns: Mapping[str, Column], order: DateOrder | None = None
) -> dict[str, Column]:
    """Return the columns, with dates or durations in place of text that holds nothing else.

    Whether 01/02/2020 is in January is decided by the column's other dates, then by `order`, then
    by the other columns. Failing those, the column stays text, and a model that uses it says why.
    """
    written = {name: _written(column) for name, column in columns.items()}
    readings = {
        name: readings_of(text.categories) for name, text in written.items() if text is not None
    }
    shown = {next(iter(possible)) for possible in readings.values() if len(possible) == 1}
    if order is None and len(shown) == 1:
        (order,) = shown
    settled = dict(columns)
    for name, possible in readings.items():
        times = only_reading(possible, order)
        if times is not None and (text := written[name]) is not None:
            values = Column(times).take(text.codes).values
            settled[name] = replace(columns[name], values=values, is_text=False)
    return settled


def without_times(column: Column, marks: Collection[str]) -> tuple[Column, dict[str, int]]:
    """Return dates or durations without those that the marks spell, and each mark's rows."""
    n_rows: dict[str, int] = {}
    for mark in sorted(marks) if kind_of_time(column.values) else ():
        time = read_times([mark], "day_first")
        is_mark = in_days(column.values) == in_days(time)[0]
        if kind_of_time(time) == kind_of_time(column.values) and is_mark.any():
            n_rows[mark] = int(is_mark.sum())
            column = column.take(np.where(is_mark, -1, np.arange(is_mark.size)))
            column.missing_codes = (*column.missing_codes, mark)
    return column, n_rows


def _written(column: Column) -> pd.Categorical | None:
    """The column without its missing marks, if it is text that looks like times."""
    values = column.values
    if not (column.is_text and isinstance(values, pd.Categorical)):
        return None
    if not are_mostly_times(labels := values.categories):
        return None
    return values.remove_categories(labels[labels.isin(MARKS_AMONG_NUMBERS)])
