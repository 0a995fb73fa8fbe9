"""A sheet of an Excel workbook. It is read as text, so titles and totals are found as in CSV."""

import csv
import io
import re
import zipfile
from dataclasses import replace
from typing import IO, Any

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from tierfit.errors import InputError
from tierfit.model.columns.labels import numbers_in
from tierfit.result import Note
from tierfit.tables import limits
from tierfit.tables.delimited import read_delimited
from tierfit.tables.formats.contents import Contents, Declarations, refusing_damage
from tierfit.tables.formats.sheet_cells import settle_decimal_marks, settle_times, spelt
from tierfit.tables.missing import bare_marks
from tierfit.tables.options import ReadOptions
from tierfit.wording import listed, quoted

_CELL = re.compile(rb"""[<:]c\s[^<>]{0,200}?\br=["']([A-Z]{1,7})([0-9]{1,10})["'][^<>/]{0,200}>""")
_BLOCK = 1 << 22
_LONGEST_TAG = 500


def read_workbook(content: bytes, options: ReadOptions, notes: list[Note]) -> Contents:
    """Return the names and cells of the chosen sheet, or of the first that holds a table."""
    with refusing_damage("an Excel workbook"):
        if content.startswith(b"PK"):
            content = _unpacked(content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheet = _choose_sheet(book, options.sheet, notes)
        rows = sheet.to_python(skip_empty_area=False)
        _fill_merged_cells(rows, sheet.merged_cell_ranges, notes)
    del book, content
    settle_times(rows, set(numbers_in(bare_marks(options.missing)).tolist()))
    with_fractions = settle_decimal_marks(rows, options.decimal)
    text = io.BytesIO()
    out = io.TextIOWrapper(text, "utf-8", newline="", write_through=True)
    writer = csv.writer(out)
    for row in rows:
        writer.writerow(map(spelt, row))
        limits.check_size(text.tell())
    del rows
    as_text = options.model_copy(update={"separator": "comma"})
    return replace(
        read_delimited(text.getvalue(), as_text, notes),
        form=f"from the sheet {quoted(sheet.name)} of an Excel workbook",
        declarations=dict.fromkeys(with_fractions, Declarations(holds_numbers=True)),
        separator=None,
        na_is_missing=lambda: False,
    )


def sheet_names(content: bytes) -> list[str]:
    """Return the names of the worksheets, in a workbook that has been read before."""
    content = _unpacked(content) if content.startswith(b"PK") else content
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    return [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]


def _fill_merged_cells(rows: list[list], ranges: list, notes: list[Note]) -> None:
    """A cell that is merged downwards, such as a school beside its pupils, holds for each row."""
    filled = []
    for (top, left), (bottom, right) in ranges:
        if left == right and top < len(rows) and left < len(rows[top]) and rows[top][left] != "":
            for i in range(top + 1, min(bottom + 1, len(rows))):
                if rows[i][left] != "":
                    break
                rows[i][left] = rows[top][left]
                filled.append(i + 1)
    if filled:
        message = (
            f"Merged cells give their value to each of their rows, first in row {min(filled)}."
        )
        notes.append(Note(code="merged_cells", message=message))


def _choose_sheet(book: CalamineWorkbook, wanted: str | None, notes: list[Note]) -> Any:
    sheets = [about for about in book.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
    names = [about.name for about in sheets]
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    if wanted is None:
        choices = [about.name for about in sheets if about.visible == SheetVisibleEnum.Visible]
    elif wanted in names or wanted in by_number:
        choices = [wanted if wanted in names else by_number[wanted]]
    else:
        raise InputError(
            f"The workbook has no sheet {quoted(wanted)}. It has: {listed([*map(quoted, names)])}."
        )
    loaded = (book.get_sheet_by_name(name, load_merged_cells=True) for name in choices)
    sheet = None
    for candidate in loaded:
        if candidate.height > 2 and candidate.width > 1:  # more than a cover
            sheet = candidate
            break
        sheet = sheet or (candidate if candidate.height else None)
    if sheet is None:
        raise InputError(f"The {f'sheet {quoted(wanted)}' if wanted else 'workbook'} is empty.")
    if others := [quoted(name) for name in names if name != sheet.name]:
        message = f"The workbook also has {listed(others)}. The option sheet chooses another."
        notes.append(Note(code="other_sheets", message=message))
    return sheet


def _unpacked(content: bytes) -> bytes:
    """The archive without compression, once its sheets have been measured.

    The library lays a sheet out as a full rectangle, so one far cell can fill the memory. It also
    refuses an archive whose two headers for a part disagree on a timestamp; this one's agree.
    """
    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as archive, zipfile.ZipFile(copy, "w") as plain:
        if not any(name.lower().endswith("workbook.xml") for name in archive.namelist()):
            raise InputError(
                "The file is a zip archive or a workbook of a kind that tierfit does not read. "
                "Save the table as .xlsx or CSV."
            )
        limits.check_size(sum(part.file_size for part in archive.infolist()))
        for name in dict.fromkeys(archive.namelist()):
            with archive.open(name) as stream, plain.open(name, "w") as out:
                _copy_measuring(stream, out)
    return copy.getvalue()


def _copy_measuring(stream: IO[bytes], out: IO[bytes]) -> None:
    n_rows, n_columns, tail = 0, 0, b""
    while block := stream.read(_BLOCK):
        if cells := _CELL.findall(tail + block):
            columns, rows = map(set, zip(*cells, strict=True))
            n_rows = max(n_rows, *map(int, rows))
            n_columns = max(n_columns, *map(_column_number, columns))
            limits.check_sheet(n_rows, n_columns)
        tail = block[-_LONGEST_TAG:]
        out.write(block)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1]))
