"""A table as the library's callers give it: a DataFrame, or the path of a file."""

from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from tierfit.errors import InputError

Table: TypeAlias = pd.DataFrame | str | PathLike[str]


def as_frame(table: Table) -> pd.DataFrame:
    """Return the DataFrame itself, or the table in the file."""
    if isinstance(table, str | PathLike):
        from tierfit.tables.read import read_table  # its libraries are slow to import

        return read_table(Path(table)).table
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"The table must be a DataFrame or a path, not a {type(table).__name__}.")
    return table
