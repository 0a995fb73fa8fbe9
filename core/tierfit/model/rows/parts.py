"""Some of a table's rows as a table of their own: an imputation, or a subgroup."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd

from tierfit.arrays import Ints
from tierfit.errors import InputError
from tierfit.model.columns.source import Source, locate, read_source
from tierfit.model.rows.frame import Frame


def column_named(table: pd.DataFrame, name: str, levels: list[str] | None = None) -> Source:
    """Return one column of a table, on all its rows."""
    (position,) = locate(table, [name])
    if not len(table):
        raise InputError("The table has no rows.")
    return read_source(table, position, name, levels or ())


def rows_by_value(source: Source, levels: list[str] | None, most: int) -> dict[str, Ints]:
    """Return the rows of each value that occurs, in the column's order. A gap is no value."""
    rows = None if source.missing is None else np.flatnonzero(~source.missing)
    if rows is not None and not rows.size:
        raise InputError(f"'{source.name}' is missing in every row.")
    known = source if rows is None else source.take(rows)
    frame = Frame({source.name: known}, {source.name: levels} if levels else {}, rows)
    factor = frame.categories(source.name)
    if factor.size > most:
        raise InputError(f"'{source.name}' has {factor.size:,} values; the limit is {most:,}.")
    order = np.argsort(factor.codes.astype(np.uint16), kind="stable")
    ends = np.cumsum(np.bincount(factor.codes))[:-1]
    return dict(
        zip(factor.labels(), np.split(order if rows is None else rows[order], ends), strict=True)
    )


def part_of(
    table: pd.DataFrame, rows: Ints | None = None, columns: list[int] | None = None
) -> pd.DataFrame:
    """Return some rows, given in rising order, and some columns. Adjacent rows share memory."""
    # Without `attrs`, which pandas would copy in depth at every step.
    part = pd.DataFrame(table)
    if columns is not None:
        part = part.iloc[:, columns]
    if rows is not None:
        adjacent = rows[-1] - rows[0] + 1 == rows.size
        part = part.iloc[rows[0] : rows[-1] + 1] if adjacent else part.take(rows)
    part.attrs = table.attrs
    return part


@contextmanager
def blaming(part: str, rows: Ints | None = None) -> Iterator[None]:
    """Start a refusal with the part's name, and count its rows as in the whole table."""

    def in_whole(match: re.Match[str]) -> str:
        row = int(match[1])
        return f"row {rows[row - 1] + 1}" if rows is not None and row <= rows.size else match[0]

    try:
        yield
    except InputError as error:
        raise InputError(part + re.sub(r"(?<= )row ([1-9]\d*)\b", in_whole, str(error))) from None
