"""Read a data file into a typed table, and say how it was read."""

import unicodedata
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tierfit.errors import InputError
from tierfit.result import Note
from tierfit.runtime import in_parallel
from tierfit.tables.columns import TypedColumn, type_column
from tierfit.tables.decimal_marks import choose_decimal_marks
from tierfit.tables.delimited import read_cells
from tierfit.tables.layout import Layout, find_layout, line_offset
from tierfit.tables.missing import declared_marks
from tierfit.tables.options import SEPARATORS, DecimalMark, ReadOptions
from tierfit.tables.source import as_utf8, load, refuse_other_formats
from tierfit.tables.strings import trimmed
from tierfit.tables.wording import counted, listed, quoted

_MANY_ROWS = 50_000


@dataclass(frozen=True)
class Reading:
    table: pd.DataFrame
    """Numbers as int64 or float64, and text as the categoricals in `attrs["text_columns"]`."""
    notes: list[Note]
    """How the file was read, and what to look at."""


def read_table(
    source: Path | bytes, *, name: str | None = None, options: ReadOptions | None = None
) -> Reading:
    """Read a path, or the content of a file called `name`; an `InputError` says why not."""
    options = options or ReadOptions()
    notes: list[Note] = []
    content = load(source)
    refuse_other_formats(content, name or ("" if isinstance(source, bytes) else str(source)))
    content, encoding = as_utf8(content, options.encoding)
    layout = find_layout(content, options)
    # R quotes its names and labels, and leaves only a missing NA bare.
    na_is_missing = _quotes_labels(content, layout) and b'"NA"' not in content
    cells = read_cells(content, layout, options, notes)
    del content
    columns = _name_columns(layout.names, _without_blank_rows(cells), notes)
    del cells

    decimals = choose_decimal_marks(columns, layout.separator, options.decimal)
    declared = declared_marks(options, list(columns))

    def convert(column: str) -> TypedColumn:
        # Each column's text is let go as its values are made, which bounds the peak memory.
        cells = columns.pop(column).combine_chunks()
        if len(cells) > _MANY_ROWS:
            pa.default_memory_pool().release_unused()
        return type_column(cells, decimals[column], declared[column], na_is_missing=na_is_missing)

    typed = dict(zip(declared, in_parallel(convert, list(declared)), strict=True))
    table = pd.DataFrame({column: typed[column].values for column in typed}, copy=False)
    table.attrs["text_columns"] = tuple(
        column for column in typed if isinstance(typed[column].values, pd.Categorical)
    )
    summary = _describe_reading(table, layout, encoding, decimals)
    return Reading(table, [*summary, *notes, *_describe_columns(typed)])


def _quotes_labels(content: bytes, layout: Layout) -> bool:
    return (
        content.startswith(b'"') and content.find(b'"', line_offset(content, layout.data_line)) > 0
    )


def _is_blank(cells: pa.ChunkedArray) -> pa.Array:
    return pc.equal(trimmed(cells.combine_chunks()), "")


def _without_blank_rows(columns: list[pa.ChunkedArray]) -> list[pa.ChunkedArray]:
    blank = _is_blank(columns[0])
    for cells in columns[1:]:
        if not pc.any(blank).as_py():
            return columns
        blank = pc.and_(blank, _is_blank(cells))
    if pc.all(blank).as_py():
        raise InputError("The file has no rows of data below its header.")
    for j, cells in enumerate(columns if pc.any(blank).as_py() else ()):
        columns[j] = cells.filter(pc.invert(blank))
    return columns


def _name_columns(
    names: list[str], columns: list[pa.ChunkedArray], notes: list[Note]
) -> dict[str, pa.ChunkedArray]:
    """Give each column a name of its own, and drop those with neither a name nor a value."""
    names = [unicodedata.normalize("NFC", " ".join(name.splitlines())) for name in names]
    taken = set(names)
    first: dict[str, pa.ChunkedArray] = {}
    # Where a name has different contents, none keeps it, so that no formula picks the wrong one.
    clashing = {
        name
        for name, cells in zip(names, columns, strict=True)
        if name and (other := first.setdefault(name, cells)) is not cells and other != cells
    }
    named: dict[str, pa.ChunkedArray] = {}
    renamed: dict[str, list[str]] = {}
    for position, (name, cells) in enumerate(zip(names, columns, strict=True), 1):
        if not name and pc.all(_is_blank(cells)).as_py():
            continue
        own_name = name
        if not name or name in clashing:
            own_name = f"{name or 'column'}_{position}"
            while own_name in taken:
                own_name += "_"
            taken.add(own_name)
            renamed.setdefault(name, []).append(quoted(own_name))
        elif name in named:
            message = f"Column {position} repeats {quoted(name)} exactly and is left out."
            notes.append(Note(code="duplicate_names", message=message))
        named[own_name] = cells
    for name, own_names in renamed.items():
        code, which = (
            ("duplicate_names", f"that share the name {quoted(name)}")
            if name
            else ("unnamed_columns", "without a name")
        )
        message = f"Columns {which} are called by their position: {listed(own_names)}."
        notes.append(Note(code=code, message=message))
    return named


def _describe_reading(
    table: pd.DataFrame, layout: Layout, encoding: str, decimals: dict[str, DecimalMark]
) -> list[Note]:
    separator = next(name for name, mark in SEPARATORS.items() if mark == layout.separator)
    with_comma = [quoted(name) for name, mark in decimals.items() if mark == "comma"]
    message = (
        f"Read {counted(len(table), 'row')} and {counted(table.shape[1], 'column')} as "
        f"{separator}-separated {encoding.upper()} text with "
        + (f"decimal commas in {listed(with_comma)}" if with_comma else "decimal points")
        + (f"; the names are on line {layout.header_line}." if layout.header_line else ".")
    )
    notes = [Note(code="file_format", message=message)]
    if layout.header_line > 1:
        message = (
            f"What stands above line {layout.header_line} is left out. "
            "The option header_row chooses another line."
        )
        notes.append(Note(code="lines_above_header", message=message))
    return notes


def _describe_columns(typed: dict[str, TypedColumn]) -> list[Note]:
    marks = [
        f"{quoted(mark)} in {quoted(name)} ({counted(count, 'row')})"
        # Among labels a mark is likeliest to be a label itself, so those come first.
        for name in sorted(typed, key=lambda n: not isinstance(typed[n].values, pd.Categorical))
        for mark, count in typed[name].marks_found.items()
    ]
    findings = (
        ("missing_marks", marks, "Read as missing: {}. The option not_missing keeps a mark."),
        (
            "grouped_thousands",
            [
                f"{column.grouped_example} in {quoted(name)}"
                for name, column in typed.items()
                if column.grouped_example
            ],
            "The mark in numbers such as {} is read as grouping thousands. The option decimal "
            "says otherwise.",
        ),
        (
            "na_kept",
            [quoted(name) for name, column in typed.items() if column.keeps_na],
            "NA is kept as a label among the two-letter codes of {}. If it marks a missing "
            "value, set the option missing to NA.",
        ),
        (
            "spelling_kept",
            [quoted(name) for name, column in typed.items() if column.keeps_spelling],
            "The numbers in {} keep their spelling, as ids such as 007 or 1.10 need. They still "
            "serve as numbers in a model.",
        ),
    )
    return [
        Note(code=code, message=message.format(listed(items)))
        for code, items, message in findings
        if items
    ]
