"""The description of a tidy table, and the tables that follow from a result's schema alone."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from inspect import cleandoc
from typing import Any, Literal, TypeAlias

import pandas as pd

from tierfit.frames.columns import Kind, as_columns, as_frame
from tierfit.frames.fields import cells_of, is_flat, kinds_of, record_in, records_in
from tierfit.result import Record

Block: TypeAlias = Mapping[str, Any]


@dataclass(frozen=True)
class TidyTable:
    """One table of a type of result.

    build    makes it from a result
    index    what its index holds, if anything: the rows of the data, or terms
    field    the field of the result that it shows, which then gets no table of its own
    refusal  why a given result cannot give it, or None
    """

    name: str
    description: str
    build: Callable[[Any], pd.DataFrame]
    index: Literal["row", "term"] | None = None
    field: str | None = None
    refusal: Callable[[Any], str | None] = lambda result: None


@dataclass(frozen=True)
class Rows:
    """Builds a table with these columns, from the blocks that a function finds in a result.

    A block maps columns to values, and is one row. If some of its values are lists it has a row
    for each entry, and its other values are repeated. A column that it lacks is missing.
    """

    kinds: Mapping[str, Kind]
    blocks: Callable[[Any], Iterable[Block]]

    def __call__(self, result: Any) -> pd.DataFrame:
        """Return the result's table."""
        values: dict[str, list[Any]] = {name: [] for name in self.kinds}
        for block in self.blocks(result):
            cells = [block.get(name) for name in values]
            length = max((len(cell) for cell in cells if isinstance(cell, list)), default=1)
            for column, cell in zip(values.values(), cells, strict=True):
                column += cell if isinstance(cell, list) else [cell] * length
        taken = [name for name, kind in self.kinds.items() if kind is not Kind.SETTINGS]
        return as_frame(
            column
            for name, kind in self.kinds.items()
            for column in as_columns(name, values[name], kind, taken)
        )


def texts(*names: str) -> dict[str, Kind]:
    """Return the kinds of columns that hold text."""
    return dict.fromkeys(names, Kind.TEXT)


def numbers(*names: str) -> dict[str, Kind]:
    """Return the kinds of columns that hold floating-point numbers."""
    return dict.fromkeys(names, Kind.NUMBER)


def rows_at(result_type: type[Record], path: str) -> Rows:
    """Return the rows of the record or records at a path such as `measures.levels`."""
    record = result_type
    for name in path.split("."):
        record = _record_of(record, name)

    def blocks(result: Record) -> Iterable[Block]:
        value: Any = result
        for name in path.split("."):
            value = value and getattr(value, name)
        return map(cells_of, [value] if isinstance(value, Record) else value or [])

    return Rows(kinds_of(record), blocks)


def table_at(result_type: type[Record], path: str, name: str, description: str) -> TidyTable:
    """Return the table of the records at a path, under a name of its own."""
    return TidyTable(name, description, rows_at(result_type, path), field=path)


def derived_tables(result_type: type[Record]) -> list[TidyTable]:
    """Return a table for each list of flat records and each single record, then the summary.

    The notes come last, so they are never the main table.
    """
    lists = []
    singles = []
    for name, field in result_type.model_fields.items():
        if (record := records_in(field.annotation)) and is_flat(record):
            lists.append(_field_table(result_type, name))
        elif (record := record_in(field.annotation)) and kinds_of(record):
            singles.append(_field_table(result_type, name))
    if kinds := kinds_of(result_type, nested=False):
        rows = Rows(kinds, lambda result: [dict(result)])
        singles.append(TidyTable("summary", "One row with its single figures and settings.", rows))
    return sorted([*lists, *singles], key=lambda table: table.name == "notes")


def _field_table(result_type: type[Record], name: str) -> TidyTable:
    docstring = cleandoc(_record_of(result_type, name).__doc__ or f"The result's `{name}`.")
    description = result_type.model_fields[name].description or docstring.partition("\n")[0]
    return table_at(result_type, name, name, description)


def _record_of(owner: type[Record], name: str) -> type[Record]:
    annotation = owner.model_fields[name].annotation
    record = records_in(annotation) or record_in(annotation)
    if record is None:
        raise TypeError(f"The field {name} of {owner.__name__} holds no records.")
    return record
