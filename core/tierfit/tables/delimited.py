"""Delimited text to columns of cells."""

import csv
import io
import re
from functools import cache
from itertools import pairwise

import numpy as np
import pyarrow as pa

from tierfit.errors import InputError
from tierfit.result import Note
from tierfit.tables import limits
from tierfit.tables.footer import end_of_data, start_of_line
from tierfit.tables.formats.contents import Contents
from tierfit.tables.layout import Layout, find_layout, line_offset, split_rows
from tierfit.tables.options import SEPARATORS, ReadOptions
from tierfit.tables.pieces import parse
from tierfit.tables.row_count import least_rows
from tierfit.tables.strings import matches, may_contain, spellings
from tierfit.wording import counted, quoted

_BLOCK = 1 << 17
# Each piece costs some time for each column, and several times its size in memory.
_PIECE = 1 << 21
_PIECE_PER_COLUMN = 1 << 15
_END_OF_ROW = re.compile(rb"(?<=[^\r\n])[\r\n]")


def read_delimited(text: bytes, options: ReadOptions, notes: list[Note]) -> Contents:
    """Return the names and cells of UTF-8 text, and add to `notes` what was left out or filled."""
    layout = find_layout(text, options)
    # R quotes its names and labels, and leaves only a missing NA bare.
    quotes_labels = (
        text.startswith(b'"') and text.find(b'"', line_offset(text, layout.data_line)) > 0
    )
    separator = next(name for name, mark in SEPARATORS.items() if mark == layout.separator)
    return Contents(
        f"as {separator}-separated",
        layout.names,
        _read_cells(text, layout, options, notes),
        separator=layout.separator,
        header_line=layout.header_line,
        na_is_missing=cache(lambda: quotes_labels and b'"NA"' not in text),
    )


def _read_cells(
    text: bytes, layout: Layout, options: ReadOptions, notes: list[Note]
) -> list[pa.ChunkedArray]:
    start = line_offset(text, layout.data_line)
    end = end_of_data(text, start, layout, options, notes)
    if start >= end:
        raise InputError("The file has no rows of data below its header.")
    n_columns = len(layout.names)
    pieces = _pieces(text, start, end, max(_PIECE, _PIECE_PER_COLUMN * n_columns))
    n_lines = 1 + sum(_count_line_ends(text, first, last) for first, last in pieces)
    if not limits.allows(n_lines, n_columns):
        # Some of the lines may be blank, or lie inside quotes.
        blocks = (text[i : min(i + _BLOCK, end)] for i in range(start, end, _BLOCK))
        for n_rows in least_rows(blocks, layout.separator):
            limits.check_shape(n_rows, n_columns, "The file has at least")
    elif columns := _parse_plain_rows(text, pieces, n_lines, layout):
        return columns
    return parse([memoryview(_even_rows(text[start:end], layout, options, notes))], layout)


def _parse_plain_rows(
    text: bytes, pieces: list[tuple[int, int]], n_lines: int, layout: Layout
) -> list[pa.ChunkedArray] | None:
    """Return the columns if the text is plainly one row a line, and None if it must be rewritten.

    Arrow takes only even rows, and lets an unclosed quote swallow the lines after it.
    """
    if layout.separator == " ":
        return None
    has_quotes = text.find(b'"', pieces[0][0], pieces[-1][1]) >= 0
    try:
        if has_quotes:
            for first, last in pieces:  # A quote left open in a last line swallows no other.
                last_line = text[start_of_line(text, first, last) : last]
                list(split_rows(last_line, layout.separator, 1, strict=True))
        columns = parse([memoryview(text)[first:last] for first, last in pieces], layout)
    except (pa.ArrowInvalid, InputError):
        return None
    if has_quotes and (len(columns[0]) != n_lines or any(map(_has_late_quotes, columns))):
        return None
    return columns


def _pieces(text: bytes, start: int, end: int, size: int) -> list[tuple[int, int]]:
    """Return the start and end of pieces of about `size` bytes.

    Each but the first starts with a line end, since Arrow would drop a byte-order mark there.
    """
    cuts = [start]
    while cut := _END_OF_ROW.search(text, cuts[-1] + size, end):
        cuts.append(cut.start())
    return list(pairwise([*cuts, end]))


def _has_late_quotes(cells: pa.ChunkedArray) -> bool:
    """Arrow keeps the quotes of a field that starts with a space."""
    chunks = map(spellings, cells.chunks)
    return any(may_contain(chunk, b'"') and matches(chunk, '^ +"').any() for chunk in chunks)


def _count_line_ends(text: bytes, start: int, end: int) -> int:
    codes = np.frombuffer(text, np.uint8, end - start, start)
    ends_line = codes == ord("\n")
    if text.find(b"\r", start, end) >= 0:
        ends_line[:-1] |= (codes[:-1] == ord("\r")) & ~ends_line[1:]
    return int(np.count_nonzero(ends_line))


def _even_rows(rows: bytes, layout: Layout, options: ReadOptions, notes: list[Note]) -> bytes:
    """Return the rows with one field for each column, or refuse the first that cannot have it."""
    width = len(layout.names)
    n_named = max((j + 1 for j, name in enumerate(layout.names) if name), default=width)
    even = io.BytesIO()
    out = io.TextIOWrapper(even, "utf-8", newline="", write_through=True)
    writer = csv.writer(out, delimiter=layout.separator)
    spanning, short = [], []
    split = split_rows(rows, layout.separator, layout.data_line, strict=True)
    for n_rows, (line, last_line, cells) in enumerate(split, 1):
        if not limits.allows(n_rows, width):
            limits.check_shape(n_rows, width, "The file has at least")
        too_short = len(cells) < n_named
        if (too_short and options.short_rows != "fill") or "".join(cells[width:]).strip():
            raise InputError(_describe_ragged(line, cells, n_named, layout.separator))
        if too_short:
            short.append(line)
        if last_line > line:
            spanning.append(line)
        writer.writerow(cells[:width] + [""] * (width - len(cells)))
    for code, lines, what in (
        ("short_rows", short, "Filled up with missing values"),
        ("quoted_line_breaks", spanning, "With a line break inside quotes"),
    ):
        if lines:
            message = f"{what}: {counted(len(lines), 'row')}, the first on line {lines[0]}."
            notes.append(Note(code=code, message=message))
    if not even.tell():
        raise InputError("The file has no rows of data below its header.")
    return even.getvalue()


def _describe_ragged(line: int, cells: list[str], width: int, separator: str) -> str:
    advice = (
        "If the row only lacks its last values, set the option short_rows to fill. If it is a "
        "remark below the table, set footer_rows."
        if len(cells) < width
        else "A value that contains the separator needs quotes around it. Otherwise check the "
        "options separator and header_row."
    )
    return (
        f"Line {line} has {counted(len(cells), 'field')}, but the table has "
        f"{counted(width, 'column')}: {quoted(separator.join(cells))}. {advice}"
    )
