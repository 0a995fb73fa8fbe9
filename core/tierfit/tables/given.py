"""A table as the library's callers give it: a DataFrame, an Arrow stream, or the path of a file."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Protocol, TypeAlias, runtime_checkable

import pandas as pd

from tierfit.errors import InputError


@runtime_checkable
class ArrowStream(Protocol):
    """A table with Arrow's stream interface, such as one of polars, pyarrow or DuckDB."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Table: TypeAlias = pd.DataFrame | ArrowStream | str | PathLike[str]


def as_frame(table: Table) -> pd.DataFrame:
    """Return the DataFrame itself, or the table in the stream or the file."""
    if isinstance(table, pd.DataFrame):
        return table
    # The libraries that read files and streams are slow to import.
    if isinstance(table, str | PathLike):
        from tierfit.tables.read import read_table

        return read_table(Path(table)).table
    if isinstance(table, ArrowStream) and not _advice_for(table):
        from tierfit.tables.arrow_streams import frame_from_stream

        return frame_from_stream(table)
    raise InputError(
        "The table must be a DataFrame, a path, or a table of polars, pyarrow or DuckDB, "
        f"not a {type(table).__name__}.{_advice_for(table)}"
    )


def as_upload(frame: pd.DataFrame) -> bytes:
    """Return a Parquet file from which a model reads exactly what it reads from the DataFrame.

    The same frame gives the same bytes. The index is left out, and so are the columns that no model
    could use: those of lists or complex numbers, and those that share a name.
    """
    from tierfit.tables.formats.sent_frames import write_frame

    return write_frame(frame)


def _advice_for(table: object) -> str:
    """Return how to make a table of something that is nearly one."""
    if isinstance(table, Mapping | list):
        return " Make one with pandas.DataFrame(...)."
    return {
        "LazyFrame": " Call its collect() first.",
        "Series": " That is one column: give the whole table, or call its to_frame().",
        "Reading": " Give its `table`.",
    }.get(type(table).__name__, "")
