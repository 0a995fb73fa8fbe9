"""A workbook with a sheet for each table."""

import io
import re
from decimal import Decimal
from functools import cache
from typing import Any

from xlsxwriter import Workbook

from tierfit.report.exports.cells import SYMBOLS, column_widths, opening, typed_rows
from tierfit.report.exports.document import Document
from tierfit.wording import printable

_LINE_HEIGHT = 15


def as_excel(document: Document) -> bytes:
    """Return an .xlsx file with a sheet for each table, and one for the notes."""
    buffer = io.BytesIO()
    book = Workbook(buffer, {"in_memory": True})

    @cache
    def style(**properties: Any) -> Any:
        return book.add_format(properties)

    def write_text(sheet: Any, row: int, column: int, text: str, **properties: Any) -> None:
        text = printable(text)
        # xlsxwriter copies text of this shape into the file as markup; in pieces it is escaped.
        if text.startswith("<r>") and text.endswith("</r>"):
            sheet.write_rich_string(row, column, *text.partition("r"), style(**properties))
        else:
            sheet.write_string(row, column, text, style(**properties))

    def add_note(sheet: Any, row: int, text: str, widths: list[int]) -> None:
        if len(widths) > 1:
            sheet.merge_range(row, 0, row, len(widths) - 1, "", style())
        write_text(sheet, row, 0, text, text_wrap=True, valign="top")
        # A spreadsheet does not fit a row's height to merged cells.
        sheet.set_row(row, _LINE_HEIGHT * (len(text) // sum(widths) + 1))

    def add_remarks() -> None:
        sheet = book.add_worksheet("Notes")
        sheet.set_column(0, 0, 100)
        for row, line in enumerate((document.title, *opening(document), *document.notes)):
            write_text(sheet, row, 0, line, bold=row == 0, text_wrap=True)

    if document.warning:
        add_remarks()
    for number, table in enumerate(document.tables, 1):
        name = re.sub(r"[\[\]:*?/\\']", " ", printable(f"{number} {table.title}"))
        sheet = book.add_worksheet(name[:31].strip())
        sheet.hide_gridlines(2)
        sheet.freeze_panes(3, 0)
        write_text(sheet, 0, 0, f"Table {number}", bold=True)
        write_text(sheet, 1, 0, table.title, italic=True)
        sides = ["left" if k < table.n_labels else "right" for k in range(len(table.header))]
        widths = [
            max(width, len(text[:24])) + 2
            for text, width in zip(table.header, column_widths(table), strict=True)
        ]
        for k, text in enumerate(table.header):
            sheet.set_column(k, k, widths[k])
            write_text(sheet, 2, k, text, top=1, bottom=1, italic=text in SYMBOLS, align=sides[k])
        for row, cells in enumerate(typed_rows(table), 3):
            rule = int(row == len(table.rows) + 2)
            for k, cell in enumerate(cells):
                if isinstance(cell, Decimal):
                    shape = style(num_format=_number_format(cell), bottom=rule)
                    sheet.write_number(row, k, float(cell), shape)
                elif cell:
                    write_text(sheet, row, k, cell, align=sides[k], bottom=rule, text_wrap=True)
                else:
                    sheet.write_blank(row, k, None, style(bottom=rule))
        for row, note in enumerate(table.notes, len(table.rows) + 3):
            add_note(sheet, row, f"Note. {note}", widths)
    if not document.warning:
        add_remarks()
    book.close()
    return buffer.getvalue()


def _number_format(number: Decimal) -> str:
    places = -int(number.as_tuple().exponent)
    return f"0.{'0' * places}".rstrip(".") if 0 <= places <= 9 else "0.000E+00"
