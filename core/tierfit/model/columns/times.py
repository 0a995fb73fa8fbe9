"""Dates and durations: read from text, written as text, and counted in days."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from tierfit.arrays import Bools, Floats
from tierfit.model.columns.labels import numbers_in

DateOrder = Literal["day_first", "month_first"]
TimeKind = Literal["date", "duration"]

SECONDS_A_DAY = 86_400
TYPES: dict[TimeKind, np.dtype] = {"date": np.dtype("M8[us]"), "duration": np.dtype("m8[us]")}

_KINDS = {dtype.kind: kind for kind, dtype in TYPES.items()}
_MOST_DAYS = 10**7
_CLOCK = r"\d+:[0-5]\d:[0-5]\d(\.\d+)?"
_DURATION = rf"-?({_CLOCK}|\d+ days?,? \+?{_CLOCK})"
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_YEAR_FIRST = r"\d{4}(-\d\d?-|/\d\d?/|\.\d\d?\.)\d\d?"
_DAYS = (
    _YEAR_FIRST,
    r"\d\d?(-\d\d?-|/\d\d?/|\.\d\d?\.)\d{4}",
    r"(\d\d?/\d\d?/|\d\d\.\d\d\.)\d\d",  # never read, for want of its century
    rf"\d\d?[- ]?{_MONTH}[- ]?\d\d(\d\d)?",
    rf"{_MONTH} \d\d?, \d{{4}}",
)
_DATE = rf"({'|'.join(_DAYS)})([ T:]\d\d?:\d\d.*)?"
_TIME = re.compile(f"{_DATE}|{_DURATION}", re.I)

_CLOCK_FORMATS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
_CLEAR_FORMATS = (
    "%d.%m.%Y",
    "%d%b%Y",
    "%d-%b-%Y",
    "%d %b %Y",
    "%d %B %Y",
    "%b %d, %Y",
    "%B %d, %Y",
)
_DAY_FORMATS: dict[DateOrder, tuple[str, ...]] = {
    "day_first": (*_CLEAR_FORMATS, "%d/%m/%Y", "%d-%m-%Y"),
    "month_first": (*_CLEAR_FORMATS, "%m/%d/%Y", "%m-%d-%Y"),
}


def kind_of_time(values: Any) -> TimeKind | None:
    """Return the kind of an array of dates or durations, and None for any other."""
    return _KINDS.get(values.dtype.kind)


def in_days(values: Any) -> Floats:
    """Return durations in days, or dates in days since 1 January 1970, with NaN where missing."""
    times = pd.array(values, copy=False)
    days = times.asi8 / (np.timedelta64(1, "D") / np.timedelta64(1, times.unit))
    days[times.isna()] = np.nan
    return days


def time_labels(days: Floats, kind: TimeKind) -> list[str]:
    """Return dates as 2020-02-29 or 2020-02-29T08:30, and durations as 36:00:00."""
    milliseconds = np.rint(days * (1000.0 * SECONDS_A_DAY)).astype(np.int64)
    if kind == "date":
        return np.datetime_as_string(milliseconds.astype("M8[ms]"), unit="auto").tolist()
    return [_as_clock(count) for count in milliseconds.tolist()]


def date_label(days: float) -> str:
    """Return a date to the nearest minute, since a mean of dates is seldom a whole day."""
    minutes_a_day = SECONDS_A_DAY // 60
    return time_labels(np.rint([days * minutes_a_day]) / minutes_a_day, "date")[0]


def days_in(label: str, kind: TimeKind) -> float:
    """Return the days that a label counts, or NaN unless it is clearly a time of this kind."""
    times = only_reading(readings_of([label]))
    return in_days(times)[0] if times is not None and kind_of_time(times) == kind else np.nan


def respelt(texts: Sequence[str], kind: TimeKind) -> list[str]:
    """Return the texts with each time spelt as by `time_labels`. A duration may be in days."""
    labels = list(texts)
    for place, number in enumerate(numbers_in(labels).tolist()):
        is_in_days = kind == "duration" and abs(number) < _MOST_DAYS
        days = number if is_in_days else days_in(labels[place], kind)
        if not np.isnan(days):
            (labels[place],) = time_labels(np.array([days]), kind)
    return labels


def _as_clock(milliseconds: int) -> str:
    minutes, rest = divmod(abs(milliseconds), 60_000)
    seconds = f"{rest / 1000:06.3f}".removesuffix(".000")
    return f"{'-' if milliseconds < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds}"


def are_mostly_times(labels: Sequence[str]) -> bool:
    """Return whether at least half of the labels, judged by a sample, are written as times are."""
    sample = list(labels[:: max(1, len(labels) // 100)])
    return 0 < len(sample) <= 2 * sum(_TIME.fullmatch(str(label)) is not None for label in sample)


def read_times(labels: Sequence[str], order: DateOrder) -> np.ndarray:
    """Return the labels as durations or as dates, with NaT for those that are none.

    `order` says how to read 01/02/2020. A time in a zone becomes UTC, as in a DataFrame.
    """
    texts = pd.Index(labels, dtype="str")
    is_duration = _match(texts, _DURATION)
    if 2 * is_duration.sum() > len(texts):
        durations = pd.to_timedelta(texts.where(is_duration), errors="coerce")
        return durations.to_numpy(TYPES["duration"])
    dates = _as_dates(texts.where(_match(texts, f"{_YEAR_FIRST}([ T].*)?")), "ISO8601")
    unread = _match(texts, _DATE) & np.isnat(dates)
    formats = [day + clock for clock in _CLOCK_FORMATS for day in _DAY_FORMATS[order]]
    # A column has few formats, so each is found from one label and then applied to the rest.
    while unread.any():
        first = texts[[unread.argmax()]]
        suited = next((f for f in formats if not np.isnat(_as_dates(first, f)[0])), None)
        if suited is None:
            break
        dates[unread] = _as_dates(texts[unread], suited)
        unread &= np.isnat(dates)
    return dates


def readings_of(labels: Sequence[str]) -> dict[DateOrder, np.ndarray]:
    """Return the labels as times under each order that can read them all."""
    day_first = read_times(labels, "day_first")
    has_order = _match(pd.Index(labels, dtype="str"), r"\d\d?[-/]\d\d?[-/]\d{4}.*").any()
    readings: dict[DateOrder, np.ndarray] = {
        "day_first": day_first,
        "month_first": read_times(labels, "month_first") if has_order else day_first,
    }
    return {order: times for order, times in readings.items() if not np.isnat(times).any()}


def only_reading(
    readings: Mapping[DateOrder, np.ndarray], order: DateOrder | None = None
) -> np.ndarray | None:
    """Return the reading in this `order`, or else the times on which all agree, or None."""
    if order is not None and order in readings:
        return readings[order]
    times = list(readings.values())
    return times[0] if times and np.array_equal(times[0], times[-1]) else None


def why_not_times(labels: Sequence[str]) -> tuple[int, str]:
    """For labels that are mostly times, return one that keeps them text, and what is wrong."""
    readings = [read_times(labels, order) for order in _DAY_FORMATS]
    unread = min((np.isnat(times) for times in readings), key=np.count_nonzero)
    if unread.any():
        return int(unread.argmax()), (
            "is not a date such as 2020-12-31, nor a duration such as 36:00:00. Correct it, or "
            "declare it missing"
        )
    if (differs := readings[0] != readings[1]).any():
        return int(differs.argmax()), (
            "can begin with the day or with the month. Say which with the option date_order, when "
            "you read the file or change the column's type to date"
        )
    return 0, "is held as text. Change the column's type to date or duration"


def _match(texts: pd.Index, pattern: str) -> Bools:
    return np.array(texts.str.fullmatch(f"(?:{pattern})", case=False), np.bool_)


def _as_dates(texts: pd.Index, format: str) -> np.ndarray:
    dates = pd.to_datetime(texts, format=format, utc=True, errors="coerce")
    return dates.tz_localize(None).to_numpy(TYPES["date"], copy=True)
