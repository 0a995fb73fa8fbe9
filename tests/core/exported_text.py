"""The text of an export, as another program reads it."""

import io
from html import unescape

import docx
from docx.table import Table as WordTable
from openpyxl import load_workbook

from tierfit.report.exports.registry import EXPORTS

FORMATS = [name for name, export in EXPORTS.items() if export.needs is None]


def read_back(name, document):
    """Return an export's text in reading order."""
    content = EXPORTS[name].write(document)
    if name == "word":
        blocks = docx.Document(io.BytesIO(content)).iter_inner_content()
        return "\n".join(
            " ".join(cell.text for row in block.rows for cell in row.cells)
            if isinstance(block, WordTable)
            else block.text
            for block in blocks
        )
    if name == "excel":
        sheets = load_workbook(io.BytesIO(content))
        return "\n".join(str(cell) for sheet in sheets for row in sheet.values for cell in row)
    return unescape(content.decode("utf-8-sig"))
