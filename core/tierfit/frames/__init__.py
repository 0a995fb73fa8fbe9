"""Results as tidy tables of numbers, for pandas, R and files. Nothing here needs Numba."""

import numpy as np
import pandas as pd

from tierfit.errors import InputError
from tierfit.frames.columns import as_frame
from tierfit.frames.registry import tables_of_type
from tierfit.frames.table import TidyTable
from tierfit.result import Record
from tierfit.wording import quoted


def tables_of(result: Record) -> list[TidyTable]:
    """Return the tables that the result can give, with the main one first."""
    return [table for table in tables_of_type(type(result)) if not table.refusal(result)]


def frame_names(result: Record) -> list[str]:
    """Return the names of the result's tables, with the main one's first."""
    return [table.name for table in tables_of(result)]


def frame_of(
    result: Record, name: str | None = None, index: pd.Index | None = None
) -> pd.DataFrame:
    """Return the table of this name, or the main one. It shares no memory with the result.

    `index` labels a table that has one row for each row of the data, and is otherwise unused.
    """
    table = _find_table(result, name)
    frame = table.build(result)
    if table.index == "row" and index is not None:
        frame.index = index.copy()
    return frame


def file_frame_of(result: Record, name: str | None = None) -> pd.DataFrame:
    """Return the table for a file, which has no index: `row` or `term` is its first column."""
    table = _find_table(result, name)
    frame = table.build(result)
    if table.index is None:
        return frame
    labels = np.arange(1, len(frame) + 1) if table.index == "row" else frame.index.array
    columns = [(str(header), values.array) for header, values in frame.items()]
    return as_frame([(table.index, labels), *columns])


def _find_table(result: Record, name: str | None) -> TidyTable:
    for table in tables_of_type(type(result)):
        if name in (None, table.name):
            if refusal := table.refusal(result):
                raise InputError(refusal)
            return table
    names = ", ".join(frame_names(result))
    raise InputError(f"This result has no table {quoted(str(name))}. It has: {names}.")
