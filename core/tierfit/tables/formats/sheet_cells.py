"""A sheet's typed cells, made ready to be read as text without a change of meaning."""

import datetime
import re
from collections.abc import Collection
from typing import Any

import pyarrow as pa
from xlsxwriter.utility import xl_col_to_name

from tierfit.model.columns.labels import label_of
from tierfit.tables import numbers
from tierfit.tables.decimal_marks import choose_decimal_marks
from tierfit.tables.options import DecimalMark

Rows = list[list[Any]]

_WITH_MARK = re.compile(r"\s*[-+−]?[\d.,]*[.,][\d.,]*\s*")
_DAY = datetime.timedelta(days=1)
# Excel counts days from here. It has a 29 February 1900, so from March on they are one more.
_DAY_ZERO = datetime.datetime(1899, 12, 31)
_MARCH_1900 = 60 * _DAY


def spelt(cell: Any) -> str:
    """Return a cell as text. Without line breaks, a message's line is the sheet's row."""
    return " ".join(cell.splitlines()) if type(cell) is str else label_of(cell)


def settle_decimal_marks(rows: Rows, chosen: DecimalMark | None) -> set[int]:
    """Return the columns with fractions in number cells, which are spelt with a point.

    Numbers that were typed into such a column as text, such as 5,125, are given a point too.
    """
    with_fractions, texts = set(), {}
    for j, cells in enumerate(zip(*rows, strict=True)):
        if any(type(cell) is float and cell % 1 for cell in cells):
            with_fractions.add(j)
        if typed := {c.strip() for c in cells if type(c) is str and _WITH_MARK.fullmatch(c)}:
            texts[j] = sorted(typed)
    if not with_fractions & texts.keys():
        return with_fractions
    columns = {xl_col_to_name(j): pa.chunked_array([typed]) for j, typed in texts.items()}
    marks = choose_decimal_marks(columns, None, chosen)
    for j in with_fractions & texts.keys():
        plain = numbers.respelt(pa.array(texts[j]), marks[xl_col_to_name(j)])
        with_points = dict(zip(texts[j], plain.to_pylist(), strict=True))
        for row in rows:
            if type(row[j]) is str:
                row[j] = with_points.get(row[j].strip(), row[j])
    return with_fractions


def settle_times(rows: Rows, missing_codes: Collection[float]) -> None:
    """Undo what a cell's format made of a missing code, or of a time of 24 hours or more."""
    for j, cells in enumerate(zip(*rows, strict=True)):
        if not _TIMES.intersection(map(type, cells)):
            continue
        spans = {cell: _span(cell) for cell in set(cells) if type(cell) in _TIMES}
        dates = [span for cell, span in spans.items() if isinstance(cell, datetime.date)]
        holds_dates = max(dates, default=_DAY) >= _MARCH_1900
        for row in rows:
            if (span := spans.get(row[j])) is None:
                continue
            is_late = isinstance(row[j], datetime.date) and span >= _MARCH_1900
            if (number := span / _DAY + is_late) in missing_codes:
                row[j] = number
            elif not holds_dates:
                row[j] = span
            elif not span:  # The library gives every number from 0 down as midnight.
                row[j] = ""


_TIMES = {datetime.date, datetime.datetime, datetime.time, datetime.timedelta}


def _span(cell: datetime.date | datetime.time | datetime.timedelta) -> datetime.timedelta:
    """The time from Excel's first day to a cell's value."""
    if isinstance(cell, datetime.timedelta):
        return cell
    if isinstance(cell, datetime.time):
        cell = datetime.datetime.combine(_DAY_ZERO, cell)
    elif not isinstance(cell, datetime.datetime):
        cell = datetime.datetime.combine(cell, datetime.time())
    return cell - _DAY_ZERO
