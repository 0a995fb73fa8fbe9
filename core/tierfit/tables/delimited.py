"""Delimited text to columns of cells, still as text."""

import csv
import io
import re

import numpy as np
import pyarrow as pa
import pyarrow.csv

from tierfit.errors import InputError
from tierfit.result import Note
from tierfit.runtime import in_parallel, thread_count
from tierfit.tables import limits, plain_integers
from tierfit.tables.formats.contents import Contents
from tierfit.tables.layout import LINE_END, Layout, find_layout, line_offset, split_rows
from tierfit.tables.options import SEPARATORS, ReadOptions
from tierfit.tables.row_count import least_rows
from tierfit.tables.strings import matches, may_contain
from tierfit.tables.wording import counted, quoted

_SUMMARY_LABEL = re.compile(
    rb'[\s,;|"]*((grand )?totals?|sum|summe|gesamt|totaal|mean|average):?"?\s*[,;\t|]', re.I
)
_BLOCK = 1 << 17
_PIECE = 1 << 21
_PIECE_PER_COLUMN = 1 << 15
_BLANK = b' \t\r\n,;|"\x1a'


def read_delimited(
    text: bytes, options: ReadOptions, notes: list[Note], *, with_integers: bool = False
) -> Contents:
    """`with_integers` lets a large file's plain whole numbers come as such, to save memory."""
    # These options speak of the cells' text.
    with_integers = with_integers and not (options.missing or options.decimal == "comma")
    layout = find_layout(text, options)
    # R quotes its names and labels, and leaves only a missing NA bare.
    quotes_labels = (
        text.startswith(b'"') and text.find(b'"', line_offset(text, layout.data_line)) > 0
    )
    separator = next(name for name, mark in SEPARATORS.items() if mark == layout.separator)
    return Contents(
        f"as {separator}-separated",
        layout.names,
        _read_cells(text, layout, options, notes, with_integers),
        separator=layout.separator,
        header_line=layout.header_line,
        na_is_missing=quotes_labels and b'"NA"' not in text,
    )


def _read_cells(
    text: bytes, layout: Layout, options: ReadOptions, notes: list[Note], with_integers: bool
) -> list[pa.ChunkedArray]:
    """One column for each name in the layout."""
    start = line_offset(text, layout.data_line)
    end = _end_of_data(text, start, options.footer_rows, notes)
    if start >= end:
        raise InputError("The file has no rows of data below its header.")
    n_lines = _count_lines(text, start, end)
    few_lines = limits.allows(n_lines, len(layout.names))
    if not few_lines:
        blocks = (text[i : min(i + _BLOCK, end)] for i in range(start, end, _BLOCK))
        for n_rows in least_rows(blocks, layout.separator):
            limits.check_shape(n_rows, len(layout.names), "The file has at least")

    # Arrow takes only even rows, and lets an unclosed quote swallow the lines after it.
    # Whatever is not plainly one row a line is first checked and rewritten, row by row.
    has_quotes = text.find(b'"', start, end) >= 0
    last_line = text[_start_of_line(text, start, end) : end]
    columns = []
    if few_lines and layout.separator != " " and last_line.count(b'"') % 2 == 0:
        try:
            if with_integers and not has_quotes and end - start > _PIECE:
                return _parse_in_pieces(text, start, end, layout)
            table = _parse(memoryview(text)[start:end], layout, has_quotes)
            if not has_quotes or (table.num_rows == n_lines and not _has_late_quotes(table)):
                columns = table.columns
            del table
        except pa.ArrowInvalid:
            pass
    if not columns:
        even = memoryview(_even_rows(text[start:end], layout, options, notes))
        columns = _parse(even, layout, True, block_size=len(even) + 1).columns
    return columns


def _parse_in_pieces(text: bytes, start: int, end: int, layout: Layout) -> list[pa.ChunkedArray]:
    """Rows without quotes. As text, a one-digit answer takes five times its value's memory."""
    size, pieces = max(_PIECE, _PIECE_PER_COLUMN * len(layout.names)), []
    while start < end:
        line_end = LINE_END.search(text, start + size, end)
        # Arrow drops a byte-order mark at a piece's start, so each starts with a line end.
        stop = line_end.start() if line_end else end
        pieces.append(memoryview(text)[start:stop])
        start = stop

    def parse(piece: memoryview) -> list[pa.Array]:
        columns = _parse(piece, layout, False, block_size=len(piece) + 1).columns
        return [
            plain_integers.as_integers(c.chunk(0) if c.num_chunks == 1 else c.combine_chunks())
            for c in columns
        ]

    by_column = zip(*in_parallel(parse, pieces), strict=True)
    return [plain_integers.joined([c for c in chunks if len(c)]) for chunks in by_column]


def _has_late_quotes(table: pa.Table) -> bool:
    """Arrow keeps the quotes of a field that starts with a space."""
    return any(
        may_contain(chunk, b'"') and matches(chunk, '^ +"').any()
        for column in table.columns
        for chunk in column.chunks
    )


def _count_lines(text: bytes, start: int, end: int) -> int:
    codes = np.frombuffer(text, np.uint8)
    has_returns = b"\r" in text
    n_lines = 1
    for i in range(start, end - 1, _BLOCK):
        block = codes[i : min(i + _BLOCK + 1, end)]
        is_newline = block == ord("\n")
        n_lines += int(np.count_nonzero(is_newline[:-1]))
        if has_returns:
            n_lines += int(np.count_nonzero((block[:-1] == ord("\r")) & ~is_newline[1:]))
    return n_lines


def _parse(
    rows: memoryview, layout: Layout, has_quotes: bool, block_size: int = _PIECE
) -> pa.Table:
    keys = [str(j) for j in range(len(layout.names))]
    return pyarrow.csv.read_csv(
        pa.BufferReader(pa.py_buffer(rows)),
        pyarrow.csv.ReadOptions(
            column_names=keys,
            use_threads=len(rows) > block_size and thread_count() > 1,
            block_size=block_size,
        ),
        pyarrow.csv.ParseOptions(delimiter=layout.separator, newlines_in_values=has_quotes),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string()), check_utf8=False),
    )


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


def _end_of_data(text: bytes, start: int, footer_rows: int | None, notes: list[Note]) -> int:
    """The offset after the last row: before blank lines, a footer or a row of totals."""
    end = _before_blank_lines(text, start, len(text))
    for _ in range(footer_rows or 0):
        end = _before_blank_lines(text, start, _start_of_line(text, start, end))
    while footer_rows is None:
        last = _start_of_line(text, start, end)
        label = _SUMMARY_LABEL.match(text, last, end)
        # A label that other rows have too is a category.
        if not label or last == start or _is_a_cell(label[1], text, start, last):
            break
        notes.append(
            Note(
                code="summary_row",
                message=f"The row {quoted(text[last:end].decode())} at the end is left out as a "
                "summary. To keep it, set the option footer_rows to 0.",
            )
        )
        end = _before_blank_lines(text, start, last)
    return end


def _is_a_cell(label: bytes, text: bytes, start: int, end: int) -> bool:
    return bool(re.compile(re.escape(label) + rb':?"? *[,;\t|]').search(text, start, end))


def _start_of_line(text: bytes, start: int, end: int) -> int:
    after_newline = max(start, text.rfind(b"\n", start, end) + 1)
    return max(after_newline, text.rfind(b"\r", after_newline, end) + 1)


def _before_blank_lines(text: bytes, start: int, end: int) -> int:
    """The end of the last line that holds more than spaces and separators."""
    filled = end
    while filled > start:
        block = max(start, filled - _BLOCK)
        filled = block + len(text[block:filled].rstrip(_BLANK))
        if filled > block:
            # A closing quote on a line of its own belongs to the row.
            closing = re.compile(rb'([\r\n]+"(?!"))?[^\r\n]*').match(text, filled, end)
            return closing.end() if closing else filled
    return start
