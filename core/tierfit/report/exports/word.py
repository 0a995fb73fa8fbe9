"""Tables in a Word document, ruled and titled in APA style."""

import io
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import docx
from docx.enum.section import WD_ORIENT
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Emu, Inches, Pt

from tierfit.report.exports.cells import SYMBOLS, apa_rows, column_widths, opening
from tierfit.report.exports.document import Document
from tierfit.report.tables import Table
from tierfit.wording import printable

_CHARACTERS_ACROSS = 90
_MARGIN_CHARACTERS = 2
_ROWS_KEPT_TOGETHER = 20
_ALIGNMENTS = {
    "Label": WD_ALIGN_PARAGRAPH.LEFT,
    "Figure": WD_ALIGN_PARAGRAPH.RIGHT,
    "Note": WD_ALIGN_PARAGRAPH.LEFT,
}


def as_word(document: Document) -> bytes:
    """Return a .docx file with the document's title, tables and notes."""
    file = docx.Document()
    about = file.core_properties
    page = file.sections[0]
    about.author = about.comments = ""
    about.title = printable(document.title)[:255]
    about.created = datetime.now(UTC)
    about.modified = about.created
    page.left_margin = page.right_margin = Inches(1)
    wide = any(sum(column_widths(table)) > _CHARACTERS_ACROSS for table in document.tables)
    if wide:
        page.orientation = WD_ORIENT.LANDSCAPE
        page.page_width, page.page_height = page.page_height, page.page_width
    file.styles["Normal"].font.name = "Times New Roman"
    file.styles["Normal"].font.size = Pt(12)
    file.styles["Normal"].paragraph_format.space_after = Pt(6)
    for name, side in _ALIGNMENTS.items():
        style = file.styles.add_style(f"Table{name}", WD_STYLE_TYPE.PARAGRAPH)
        style.base_style = file.styles["Normal"]
        style.font.size = Pt(10)
        style.paragraph_format.alignment = side
        style.paragraph_format.space_before = style.paragraph_format.space_after = Pt(2)

    file.add_paragraph().add_run(printable(document.title)).bold = True
    for line in opening(document):
        file.add_paragraph(line)
    for number, table in enumerate(document.tables, 1):
        label = file.add_paragraph()
        title = file.add_paragraph()
        label.add_run(f"Table {number}").bold = True
        title.add_run(printable(table.title)).italic = True
        label.paragraph_format.space_before = Pt(18)
        label.paragraph_format.keep_with_next = title.paragraph_format.keep_with_next = True
        _add_table(file, table, Inches(9 if wide else 6.5))
        _add_notes(file, table.notes)
    # Word needs a paragraph after a table.
    file.add_paragraph().add_run("Notes" if document.notes else "").bold = True
    for note in document.notes:
        file.add_paragraph(printable(note))
    buffer = io.BytesIO()
    file.save(buffer)
    return buffer.getvalue()


def _add_notes(file: Any, notes: Sequence[str]) -> None:
    for note in notes:
        paragraph = file.add_paragraph(style="TableNote")
        paragraph.add_run("Note. ").italic = True
        paragraph.add_run(printable(note))


def _add_table(file: Any, table: Table, room: int) -> None:
    grid = file.add_table(0, len(table.header))
    # A cell's margins take the same room in every column, or a narrow one would break its figures.
    widths = [width + _MARGIN_CHARACTERS for width in column_widths(table)]
    grid.autofit = False
    for column, width in zip(grid.columns, widths, strict=True):
        column.width = Emu(room * width // sum(widths))
    for index, texts in enumerate([list(map(printable, table.header)), *apa_rows(table)]):
        row = grid.add_row()
        if index == 0:
            row._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))  # repeats on each page
        sides = []  # that have a rule
        if index == 0:
            sides.append("top")
        if index in (0, len(table.rows)):
            sides.append("bottom")
        for k, (cell, text) in enumerate(zip(row.cells, texts, strict=True)):
            paragraph = cell.paragraphs[0]
            # By its id: python-docx would search all styles for each cell.
            paragraph._p.style = "TableLabel" if k < table.n_labels else "TableFigure"
            if k == 0 and _stays_with_next(table, index):
                paragraph.paragraph_format.keep_with_next = True
            run = paragraph.add_run(text)
            if index == 0 and text in SYMBOLS:
                run.italic = True
            if sides:
                borders = OxmlElement("w:tcBorders")
                for side in sides:
                    rule = {qn("w:val"): "single", qn("w:sz"): "6"}
                    borders.append(OxmlElement(f"w:{side}", rule))
                cell._tc.get_or_add_tcPr().append(borders)


def _stays_with_next(table: Table, index: int) -> bool:
    """Whether a page may not end after this row, where the header is row 0."""
    if index == len(table.rows):
        return bool(table.notes)
    return len(table.rows) <= _ROWS_KEPT_TOGETHER
