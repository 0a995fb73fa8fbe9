"""Tables and per-row results as CSV that a spreadsheet opens safely."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import pandas as pd

from tierfit.frames import file_frame_of
from tierfit.frames.columns import cells_in
from tierfit.report.exports.cells import opening, typed_rows
from tierfit.report.exports.document import Document
from tierfit.schemas.bootstrap import BootstrapResult
from tierfit.schemas.groups import GroupsResult
from tierfit.schemas.predictions import PredictionsResult

# As Python objects, cells take four times the memory that they take in a table.
_ROWS_AT_ONCE = 10_000


def tables_csv(document: Document) -> str:
    """Put one table under another, each with its notes. A lone one without any is a plain CSV."""
    document = document.spelt or document
    tables = document.tables
    if len(tables) == 1 and not (tables[0].notes or document.notes or document.warning):
        return _csv(map(guarded, (tables[0].header, *typed_rows(tables[0]))))
    blocks: list[list[Sequence[Any]]] = []
    if lines := opening(document):
        blocks.append([[line] for line in (document.title, *lines)])
    for table in tables:
        notes = [[f"Note. {note}"] for note in table.notes]
        blocks.append([[table.title], table.header, *typed_rows(table), *notes])
    if document.notes:
        blocks.append([["Notes"], *([note] for note in document.notes)])
    rows = [row for block in blocks for row in ((), *block)]
    return _csv(map(guarded, rows[1:]))


def frame_csv(frame: pd.DataFrame) -> str:
    """Return a tidy table with every digit, and with no text that a spreadsheet would run."""
    return _csv(chain([guarded(list(frame.columns))], _guarded_rows(frame)))


def _guarded_rows(frame: pd.DataFrame) -> Iterator[Sequence[Any]]:
    for start in range(0, len(frame), _ROWS_AT_ONCE):
        columns = []
        for _, values in frame.iloc[start : start + _ROWS_AT_ONCE].items():
            cells = cells_in(values)
            columns.append(guarded(cells) if values.dtype == "str" else cells)
        yield from zip(*columns, strict=True)


def predictions_csv(document: Document) -> str:
    """Return a line of predictions for each row of the table, numbered from 1."""
    return frame_csv(file_frame_of(document.result(PredictionsResult), "predictions"))


def groups_csv(document: Document) -> str:
    """Return a line for each group and random term."""
    return frame_csv(file_frame_of(document.result(GroupsResult), "groups"))


def replicates_csv(document: Document) -> str:
    """Return a line for each replicate of the bootstrap, numbered from 1."""
    return frame_csv(file_frame_of(document.result(BootstrapResult), "replicates"))


def guarded(row: Sequence[Any]) -> list[Any]:
    """Return the row with an apostrophe before any text that a spreadsheet would run."""
    return [f"'{cell}" if isinstance(cell, str) and _is_formula(cell) else cell for cell in row]


def _is_formula(text: str) -> bool:
    signed_number = text[1:].replace(".", "", 1).isdecimal() and text[0] in "+-"
    return text.lstrip().startswith(("=", "+", "-", "@")) and not signed_number


def _csv(rows: Iterable[Sequence[Any]]) -> str:
    buffer = io.StringIO()
    buffer.write("\ufeff")  # without it Excel reads UTF-8 as a local code page
    csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return buffer.getvalue()
