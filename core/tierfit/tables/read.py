"""Read a data file into a typed table, and say how it was read."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tierfit.errors import InputError
from tierfit.model.columns.column import Column
from tierfit.model.columns.missing_marks import MARKS_AMONG_NUMBERS
from tierfit.result import Note
from tierfit.runtime import in_parallel
from tierfit.tables import labelled
from tierfit.tables.codebook import table_of
from tierfit.tables.columns import TypedColumn, narrowed, type_column
from tierfit.tables.compressed import unpacked
from tierfit.tables.dates import with_written_times, without_times
from tierfit.tables.decimal_marks import choose_decimal_marks
from tierfit.tables.delimited import read_delimited
from tierfit.tables.formats.contents import Contents, Declarations, plain_name
from tierfit.tables.missing import DeclaredMarks, declared_marks
from tierfit.tables.options import ReadOptions
from tierfit.tables.reading_notes import describe_columns, describe_reading
from tierfit.tables.source import JSON, PARQUET, R_DATA, WORKBOOK, as_utf8, format_of, load
from tierfit.tables.strings import spellings, trimmed, without_unused
from tierfit.wording import listed, quoted

_SINGLE_PRECISION_LIMIT = 2**24


@dataclass(frozen=True)
class Reading:
    """A table, and the notes on how it came about."""

    table: pd.DataFrame
    """Numbers, dates, durations and categoricals, as a `Column` describes them."""
    notes: list[Note]
    """How the file was read, and what to look at."""


def read_table(
    source: Path | str | bytes,
    *,
    name: str | None = None,
    options: ReadOptions | None = None,
    compact: bool = False,
) -> Reading:
    """Return the table at a path, or in the content of a file called `name`, with its notes.

    A file that cannot be read without a guess raises an `InputError` that names the option to set.
    `compact` keeps small whole numbers in small types. That suits storing, but not arithmetic,
    in which they would overflow unnoticed.
    """
    options = options or ReadOptions()
    notes: list[Note] = []
    found = _read_contents(source, name, options, notes, compact=compact)
    if isinstance(found, pd.DataFrame):
        summary = describe_reading(found, Contents("from a DataFrame", [], []), {})
        return Reading(found, [*summary, *notes])
    contents = found
    positions = _name_columns(contents.names, contents.columns, notes)
    columns = {column: contents.columns[position] for column, position in positions.items()}
    contents.columns.clear()
    in_file = {
        column: contents.declarations.get(position, Declarations())
        for column, position in positions.items()
    }
    text_columns = {
        column: cells
        for column, cells in columns.items()
        if _is_text(cells, in_file[column]) and not in_file[column].holds_numbers
    }
    decimals = choose_decimal_marks(text_columns, contents.separator, options.decimal)
    del text_columns
    decimal_commas = "comma" in (options.decimal, *decimals.values())
    marks = declared_marks(options, list(columns), decimal_commas=decimal_commas)

    def convert(column: str) -> TypedColumn:
        # Each column's text is let go as its values are made, which bounds the peak memory.
        cells = _in_one_piece(columns.pop(column))
        pa.default_memory_pool().release_unused()  # or Arrow would keep the earlier columns' text
        if in_file[column].is_category:
            return labelled.type_categories(cells, marks[column])
        if _is_text(cells, in_file[column]):
            cells, codes = labelled.with_labels(cells, in_file[column])
            decimal = decimals.get(column, "point")
            typed = type_column(cells, decimal, marks[column], na_is_missing=contents.na_is_missing)
            typed.codes = codes if isinstance(typed.values, pd.Categorical) else {}
        else:
            typed = labelled.type_numbers(cells, in_file[column], marks[column])
        values = narrowed(typed.values) if compact else typed.values
        return replace(typed, values=values if typed.rows is None else values[typed.rows])

    typed = dict(zip(marks, in_parallel(convert, list(marks)), strict=True))
    pa.default_memory_pool().release_unused()
    described = {name: _described(typed[name], in_file[name], marks[name]) for name in typed}
    described = with_written_times(described, options.date_order)
    for name, column in described.items():
        described[name], n_missing = without_times(column, marks[name].missing)
        typed[name].declared_found |= n_missing
    table = table_of(described)
    summary = describe_reading(table, contents, decimals)
    return Reading(table, [*summary, *notes, *describe_columns(typed)])


def _read_contents(
    source: Path | str | bytes,
    name: str | None,
    options: ReadOptions,
    notes: list[Note],
    *,
    compact: bool,
) -> Contents | pd.DataFrame:
    """Return the file's cells or, if it is a DataFrame sent without options, the finished table."""
    content = unpacked(load(source), options)
    kind = format_of(content, name or ("" if isinstance(source, bytes) else str(source)))
    if options.sheet and kind not in (WORKBOOK, R_DATA):
        raise InputError(
            f"The option sheet is for workbooks and R data files, but the file is {kind or 'text'}."
        )
    # Each format's library is imported when a file needs it.
    if kind is None:
        content, encoding = as_utf8(content, options.encoding)
        contents = read_delimited(content, options, notes)
        contents.form += f" {encoding.upper()} text"
    elif kind == WORKBOOK:
        from tierfit.tables.formats.workbook import read_workbook

        contents = read_workbook(content, options, notes)
    elif kind == PARQUET:
        from tierfit.tables.formats.arrow import read_parquet
        from tierfit.tables.formats.sent_frames import is_sent_frame, read_frame

        if options == ReadOptions() and is_sent_frame(content):
            return read_frame(content, notes, compact=compact)
        contents = read_parquet(content, notes)
    elif kind == JSON:
        from tierfit.tables.formats.json_rows import read_json

        contents = read_json(content)
    elif kind == R_DATA:
        from tierfit.tables.formats.r_frames import read_r_file

        contents = read_r_file(content, options, notes)
    else:
        from tierfit.tables.formats.packages import read_package_file

        contents = read_package_file(content, kind, options.encoding, notes)
    if not contents.columns or not len(contents.columns[0]):
        raise InputError("The file has no rows of data.")
    if kind in (None, WORKBOOK):
        contents.columns = _without_blank_rows(contents.columns)
    return contents


def _described(typed: TypedColumn, in_file: Declarations, marks: DeclaredMarks) -> Column:
    codes_in_use = marks.missing & {*typed.marks_found, *typed.declared_found}
    is_rounded = (
        in_file.is_single_precision
        and typed.values.dtype.kind in "if"
        and bool((np.abs(typed.values.astype(np.float64)) >= _SINGLE_PRECISION_LIMIT).any())
    )
    column = Column(
        typed.values,
        is_text=isinstance(typed.values, pd.Categorical) and not typed.is_category,
        label=in_file.label,
        codes=typed.codes,
        spelling=None if in_file.holds_numbers else typed.spelling,
        exact_below=_SINGLE_PRECISION_LIMIT if is_rounded else None,
    )
    column = replace(column, **in_file.description)
    missing = [*column.missing_codes, *labelled.declared_missing(in_file), *sorted(codes_in_use)]
    return replace(
        column,
        missing_codes=tuple(dict.fromkeys(missing)),
        not_missing=(*column.not_missing, *sorted(marks.kept - MARKS_AMONG_NUMBERS)),
    )


def _is_text(cells: pa.Array | pa.ChunkedArray, in_file: Declarations) -> bool:
    return not (in_file.is_category or pa.types.is_floating(cells.type))


def _in_one_piece(cells: pa.ChunkedArray) -> pa.Array:
    try:
        return cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()
    except pa.ArrowInvalid:  # Together, the dictionaries need longer indices.
        return cells.cast(pa.dictionary(pa.int32(), pa.string())).combine_chunks()


def _is_blank(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_floating(cells.type):
        return cells.is_null()
    parts = []
    for chunk in cells.chunks:
        is_blank = pc.equal(trimmed(spellings(chunk)), "")
        parts.append(is_blank if chunk.type == pa.string() else is_blank.take(chunk.indices))
    return pa.chunked_array(parts, pa.bool_())


def _without_blank_rows(columns: list[pa.ChunkedArray]) -> list[pa.ChunkedArray]:
    blank = _is_blank(columns[0])
    for cells in columns[1:]:
        if not pc.any(blank).as_py():
            return columns
        blank = pc.and_(blank, _is_blank(cells))
    if pc.all(blank).as_py():
        raise InputError("The file has no rows of data below its header.")
    for j, cells in enumerate(columns if pc.any(blank).as_py() else ()):
        kept = cells.filter(pc.invert(blank))
        if pa.types.is_dictionary(kept.type):  # A blank that no row has would count as missing.
            kept = pa.chunked_array([without_unused(_in_one_piece(kept))])
        columns[j] = kept
    return columns


def _name_columns(
    names: list[str], columns: list[pa.ChunkedArray], notes: list[Note]
) -> dict[str, int]:
    """Return each column's position by a unique name. One without name or values is left out."""
    names = list(map(plain_name, names))
    taken = set(names)
    first: dict[str, pa.ChunkedArray] = {}
    # Where a name has different contents, none keeps it, so that no formula picks the wrong one.
    clashing = {
        name
        for name, cells in zip(names, columns, strict=True)
        if name and (other := first.setdefault(name, cells)) is not cells and other != cells
    }
    named: dict[str, int] = {}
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
        named[own_name] = position - 1
    for name, own_names in renamed.items():
        code, which = (
            ("duplicate_names", f"that share the name {quoted(name)}")
            if name
            else ("unnamed_columns", "without a name")
        )
        message = f"Columns {which} are called by their position: {listed(own_names)}."
        notes.append(Note(code=code, message=message))
    return named
