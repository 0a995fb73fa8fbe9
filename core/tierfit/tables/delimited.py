"""Delimited text to columns of cells."""

import csv
import io
import re
from contextlib import suppress
from functools import cache
from itertools import pairwise

import numpy as np
import pyarrow as pa

from tierfit.errors import InputError
from tierfit.result import Note
from tierfit.runtime import in_parallel
from tierfit.tables import limits
from tierfit.tables.footer import end_of_data, start_of_line
from tierfit.tables.formats.contents import Contents
from tierfit.tables.layout import Layout, find_layout, line_offset, split_rows
from tierfit.tables.options import SEPARATORS, ReadOptions
from tierfit.tables.pieces import Parsed, Piece, parse
from tierfit.tables.row_count import least_rows
from tierfit.tables.strings import matches, may_contain, spellings
from tierfit.wording import counted, quoted

_BLOCK = 1 << 17
_PIECE = 1 << 21
_PIECE_PER_COLUMN = 1 << 15
_END_OF_ROW = re.compile(rb"(?<=[^\r\n])[\r\n]")


def read_delimited(text: bytes, options: ReadOptions, notes: list[Note]) -> Contents:
    layout = find_layout(text, options)
    # R quotes its names and labels, and leaves only a missing NA bare.
    quotes_labels = (
        text.startswith(b'"') and text.find(b'"', line_offset(text, layout.data_line)) > 0
    )
    separator = next(name for name, mark in SEPARATORS.items() if mark == layout.separator)
    columns, converted = _read_cells(text, layout, options, notes)
    return Contents(
        f"as {separator}-separated",
        layout.names,
        columns,
        converted=converted,
        separator=layout.separator,
        header_line=layout.header_line,
        na_is_missing=cache(lambda: quotes_labels and b'"NA"' not in text),
    )


def _read_cells(text: bytes, layout: Layout, options: ReadOptions, notes: list[Note]) -> Parsed:
    start = line_offset(text, layout.data_line)
    end = end_of_data(text, start, layout, options, notes)
    if start >= end:
        raise InputError("The file has no rows of data below its header.")
    # Each piece costs some time for each column, and several times its size in memory.
    size = max(_PIECE, _PIECE_PER_COLUMN * len(layout.names))
    pieces = _pieces(text, start, end, max(size, min(4 * _PIECE, (end - start) // 16 + 1)))
    lines = in_parallel(lambda piece: _count_line_ends(text, *piece), pieces)
    lines[0] += 1  # The other pieces start with a line end.
    n_lines = sum(lines)
    few_lines = limits.allows(n_lines, len(layout.names))
    if not few_lines:
        blocks = (text[i : min(i + _BLOCK, end)] for i in range(start, end, _BLOCK))
        for n_rows in least_rows(blocks, layout.separator):
            limits.check_shape(n_rows, len(layout.names), "The file has at least")

    # Arrow takes only even rows, and lets an unclosed quote swallow the lines after it.
    # Whatever is not plainly one row a line is first checked and rewritten, row by row.
    has_quotes = text.find(b'"', start, end) >= 0
    if few_lines and layout.separator != " ":
        with suppress(pa.ArrowInvalid, InputError):
            for first, last in pieces if has_quotes else ():
                last_line = text[start_of_line(text, first, last) : last]
                list(split_rows(last_line, layout.separator, 1, strict=True))
            views = (memoryview(text)[first:last] for first, last in pieces)
            parsed = parse(list(map(Piece, views, lines)), layout, options)
            if not has_quotes or (
                len(parsed.columns[0]) == n_lines
                and not any(in_parallel(_has_late_quotes, parsed.columns))
            ):
                return parsed
            del parsed
    even = _even_rows(text[start:end], layout, options, notes)
    return parse([Piece(memoryview(even), n_lines)], layout, options)


def _pieces(text: bytes, start: int, end: int, size: int) -> list[tuple[int, int]]:
    """Each starts with a line end, since Arrow would drop a byte-order mark at its start.

    The first is short, because it is also parsed ahead as a sample. The last is never a scrap.
    """
    cuts, step = [start], size // 8 + 1 if end - start > size else size
    while cut := _END_OF_ROW.search(text, cuts[-1] + step, max(end - size // 8, 0)):
        cuts.append(cut.start())
        step = size
    return list(pairwise([*cuts, end]))


def _has_late_quotes(cells: pa.ChunkedArray) -> bool:
    """Arrow keeps the quotes of a field that starts with a space."""
    chunks = () if pa.types.is_floating(cells.type) else map(spellings, cells.chunks)
    return any(may_contain(chunk, b'"') and matches(chunk, '^ +"').any() for chunk in chunks)


def _count_line_ends(text: bytes, start: int, end: int) -> int:
    codes = np.frombuffer(text, np.uint8, end - start, start)
    ends_line = codes == ord("\n")
    if text.find(b"\r", start, end) >= 0:
        ends_line[:-1] |= (codes[:-1] == ord("\r")) & ~ends_line[1:]
    return int(np.count_nonzero(ends_line))


def _even_rows(rows: bytes, layout: Layout, options: ReadOptions, notes: list[Note]) -> bytes:
    """The rows rewritten with one field for each column, or the line that cannot be."""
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
