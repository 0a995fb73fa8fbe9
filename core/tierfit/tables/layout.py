"""Where the table lies in delimited text: its separator, its header and its first row."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from tierfit.errors import InputError
from tierfit.model.columns.missing_marks import MARKS_AMONG_NUMBERS
from tierfit.tables import limits
from tierfit.tables.missing import bare_marks
from tierfit.tables.options import SEPARATORS, ReadOptions
from tierfit.wording import quoted

_SAMPLE_ROWS = 100
SAMPLE_BYTES = 1 << 22
_SNIFFED_LINES = 30
_SNIFFED_BYTES = 1 << 13
_EXCEL_HINT = re.compile(rb'"?sep=([,;\t|])"?[,;\t]*(\r\n?|\n)')
_LINE_END = re.compile(rb"\r\n?|\n")
_YEAR = re.compile(r"(19|20)\d\d")
_NUMBER = re.compile(r"[-+−]?[.,]?\d[\d.,]*([eE][-+]?\d+)?")


class Row(NamedTuple):
    """A row's cells, and the lines of the file that it spans."""

    first_line: int
    last_line: int
    cells: list[str]

    @property
    def n_filled(self) -> int:
        """The number of cells that are not empty."""
        return sum(map(bool, self.cells))


@dataclass(frozen=True)
class Layout:
    """The separator, the columns' names, and the lines of the header and of the first row."""

    separator: str
    names: list[str]
    header_line: int
    """0 for a file without a header."""
    data_line: int


def find_layout(text: bytes, options: ReadOptions) -> Layout:
    """Return the layout that the first rows show, or refuse one that is in doubt."""
    hint = _EXCEL_HINT.match(text)
    top = options.header_row or (2 if hint else 1)
    if options.header_row == 0:
        top = options.first_data_row or top
    start = line_offset(text, top)
    sample = text[start : start + SAMPLE_BYTES]
    if options.separator:
        separator = SEPARATORS[options.separator]
    else:
        separator = hint[1].decode() if hint else _sniff_separator(sample)

    rows = [
        row._replace(cells=[cell.strip() for cell in row.cells])
        for row in islice(split_rows(sample, separator, top, strict=False), _SAMPLE_ROWS)
    ]
    if not rows:
        raise InputError("The file is empty" + (f" from line {top} on." if top > 1 else "."))
    limits.check_shape(0, max(len(row.cells) for row in rows))
    _check_is_split(rows, separator, is_chosen=options.separator is not None)
    if options.header_row == 0:
        return Layout(separator, [""] * len(rows[0].cells), 0, top)

    header, *body = rows if options.header_row else _without_titles(rows)
    if options.first_data_row and options.first_data_row <= header.last_line:
        raise InputError(
            f"The option first_data_row must lie below the header on line {header.last_line}."
        )
    if body and not options.header_row:
        _check_has_names(header, body)
    if len(body) > 1 and not options.first_data_row:
        _check_is_data(body, options.missing)
    names = header.cells
    if _has_r_row_names(sample, separator, header, body):
        names = ["", *names]
    return Layout(
        separator, names, header.first_line, options.first_data_row or header.last_line + 1
    )


def split_rows(text: bytes, separator: str, first_line: int, *, strict: bool) -> Iterator[Row]:
    """Yield the rows that are not blank, with their lines in the file."""
    lines = _lines(text, first_line)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = first_line
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield Row(line, first_line + reader.line_num - 1, cells)
            line = first_line + reader.line_num
    except csv.Error:
        raise InputError(
            f"Line {line} has a quotation mark that is not closed at the end of its field, or a "
            f"field of more than {csv.field_size_limit():,} characters. Inside quotes, a "
            'quotation mark is written twice ("").'
        ) from None


def _lines(text: bytes, number: int) -> Iterator[str]:
    stream = io.TextIOWrapper(io.BytesIO(text), "utf-8", errors="ignore", newline="")
    while line := stream.readline(limits.MAX_LINE_LENGTH + 1):
        if len(line) > limits.MAX_LINE_LENGTH:
            raise InputError(
                f"Line {number} is longer than the limit of {limits.MAX_LINE_LENGTH:,} characters."
            )
        yield line
        number += 1


def line_offset(text: bytes, line: int) -> int:
    """Return the offset at which a line starts. Lines count from 1."""
    if line == 1:
        return 0
    end = next(islice(_LINE_END.finditer(text), min(line - 2, len(text)), None), None)
    return end.end() if end else len(text)


def _sniff_separator(sample: bytes) -> str:
    lines = sample[:_SNIFFED_BYTES].decode(errors="ignore").replace("\0", "").splitlines()
    if len(sample) > _SNIFFED_BYTES and len(lines) > 1:
        lines.pop()  # It is cut short.
    head = "\n".join(lines[:_SNIFFED_LINES])
    candidates = [character for character in ",;\t|" if character in head]
    if len(candidates) < 2:
        return candidates[0] if candidates else ","

    import clevercsv  # Slow to import, and most files leave nothing to choose.

    dialect = clevercsv.Sniffer().sniff(head, delimiters=candidates)
    if dialect is None or dialect.delimiter not in candidates:
        raise InputError(
            "It is not clear what separates the fields: the file has "
            + " and ".join(f"{name}s" for name, mark in SEPARATORS.items() if mark in candidates)
            + ". Set the option separator."
        )
    return str(dialect.delimiter)


def _without_titles(rows: list[Row]) -> list[Row]:
    """The rows from the header on."""
    body = rows[len(rows) // 2 :]
    used = {j for row in body for j, cell in enumerate(row.cells) if cell}
    width = len(body[len(body) // 2].cells)

    lines = {row.first_line for row in rows}

    def is_title(row: Row) -> bool:
        if len(row.cells) < width - 1 and row.last_line + 1 not in lines:
            return True  # Short, and set off by an empty line, as in the World Bank's files.
        is_comment = row.cells[0].startswith("#") and len(row.cells) != width
        r_header_of_one_column = len(used) == 2 and not row.cells[0]
        return is_comment or (row.n_filled == 1 and len(used) > 1 and not r_header_of_one_column)

    top = next((i for i, row in enumerate(rows) if not is_title(row)), 0)
    # Export details and a row of group names leave columns unnamed that a later row names.
    numeric = _numeric_columns(body)
    for i, row in enumerate(rows[top:], top):
        # A date or a year in a title does not make it a row of data.
        is_full = 2 * row.n_filled > len(used)
        if _numeric_columns([row]) and len(row.cells) >= width and is_full:
            break
        if used - {min(used)} <= {j for j, cell in enumerate(row.cells) if is_word(cell)}:
            return rows[i if numeric else top :]
    return rows[top:]


def is_word(cell: str) -> bool:
    """Whether a cell is neither a number nor a missing mark."""
    return cell not in MARKS_AMONG_NUMBERS and not _NUMBER.fullmatch(cell)


def _numeric_columns(rows: list[Row]) -> set[int]:
    cells = [(j, cell) for row in rows for j, cell in enumerate(row.cells)]
    numbers = {j for j, cell in cells if _NUMBER.fullmatch(cell)}
    return numbers - {j for j, cell in cells if is_word(cell)}


def _check_has_names(header: Row, body: list[Row]) -> None:
    """Refuse a header that is a row like the others, but not one such as `state,2019,2020`."""
    numeric = _numeric_columns(body)
    cells = [cell for j, cell in enumerate(header.cells) if j in numeric and cell]
    are_years = len(set(cells)) > 1 and all(map(_YEAR.fullmatch, cells))
    if any(map(is_word, cells)) or not any(map(_NUMBER.fullmatch, cells)):
        return
    if are_years and any(map(is_word, header.cells)):
        return
    raise InputError(
        f"Line {header.first_line} holds numbers where column names are expected: "
        f"{quoted(', '.join(header.cells))}. Set the option header_row to the line with the "
        "names, or to 0 if there is none. For one column with decimal commas, set the option "
        "separator to semicolon."
    )


def _check_is_data(body: list[Row], missing: str | None) -> None:
    """Refuse a row of units or labels below the header, or two as Qualtrics writes them."""
    declared = set(bare_marks(missing))

    def is_text(row: Row, numeric: set[int]) -> bool:
        cells = [cell for j, cell in enumerate(row.cells) if j in numeric and cell not in declared]
        return sum(map(is_word, cells)) > 1 and not any(map(_NUMBER.fullmatch, cells))

    for n_rows in (2, 1):
        numeric = _numeric_columns(body[n_rows:])
        if all(is_text(row, numeric) for row in body[:n_rows]):
            raise InputError(
                f"Line {body[0].first_line} has text in the columns of numbers, like units or a "
                f"second header: {quoted(', '.join(body[0].cells))}. If it holds the columns' "
                f"names, set the option header_row to {body[0].first_line}. If the line above "
                "does, set first_data_row to the line where the data begin, which seems to be "
                f"{body[n_rows].first_line}."
            )


def _check_is_split(rows: list[Row], separator: str, *, is_chosen: bool) -> None:
    """Refuse a table that would pass for one column of text, whatever the options have settled."""
    if len(rows) < 2 or any(len(row.cells) > 1 for row in rows):
        return
    lines = [row.cells[0] for row in rows]

    def hold_for_most(flags: Iterable[bool]) -> bool:
        """Titles and remarks are not split."""
        return 2 * sum(flags) > len(lines)

    if all(separator in line for line in lines):
        raise InputError(
            "Each line is in quotation marks as a whole, as when a spreadsheet has held the table "
            "in one column. Split it there with Text to Columns, and save it again."
        )
    for name, mark in SEPARATORS.items():
        # A column of numbers with decimal commas has none in its name.
        is_split = any(mark in line and (is_word(line) or line.count(",") > 1) for line in lines)
        if (
            mark not in (" ", separator)
            and is_split
            and hold_for_most(mark in line for line in lines)
        ):
            raise InputError(
                f"The fields seem to be separated by {name}s. Set the option separator to {name}."
            )
    split_lines = [line.split() for line in lines]
    has_numbers = any(
        len(fields) > 1 and any(map(_NUMBER.fullmatch, fields)) for fields in split_lines[1:]
    )
    is_one_column = is_chosen and separator == ","
    if (
        has_numbers
        and hold_for_most(len(fields) > 1 for fields in split_lines)
        and not is_one_column
    ):
        raise InputError(
            "The fields seem to be separated by spaces. Set the option separator to space, "
            "or to comma if the file has one column."
        )


def _has_r_row_names(sample: bytes, separator: str, header: Row, body: list[Row]) -> bool:
    """R's write.table starts each row with a quoted name that has no field in the header."""
    return (
        bool(body)
        and all(len(row.cells) == len(header.cells) + 1 for row in body)
        and any(row.cells[-1] for row in body)
        and sample.startswith(b'"')
        and f'\n"{body[0].cells[0]}"{separator}'.encode() in sample
        and len({row.cells[0] for row in body}) == len(body)
    )
