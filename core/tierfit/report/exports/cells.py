"""A table's cells as each kind of file needs them."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from tierfit.report.exports.document import Document
from tierfit.report.numbers import UNDEFINED
from tierfit.report.tables import Table
from tierfit.wording import printable

# APA sets Latin statistical symbols in italics.
SYMBOLS = frozenset(("p", "t", "z", "F", "g", "df", "SE", "SD", "MSE"))

_NUMBER = re.compile(r"-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?:e[+-]\d+)?", re.A)
_P_HEADING = re.compile(r"p(?: \(.*\))?|.* p")
_MINUS = re.compile(r"(?<![\w)])-(?=\d)")
_WIDEST_LABEL = 34


def apa_rows(table: Table) -> Iterator[list[str]]:
    """Yield the rows in APA style: true minus signs, and p-values as in `.0312` and `< .001`."""
    is_p = [bool(_P_HEADING.fullmatch(name)) for name in table.header]
    for row in table.rows:
        yield [
            printable(cell) if k < table.n_labels else _figure(printable(cell), is_p[k])
            for k, cell in enumerate(row)
        ]


def _figure(cell: str, is_p: bool) -> str:
    if is_p and cell.removeprefix("<").startswith("0."):
        return "< .001" if cell.startswith(("<", "0.000")) else cell[1:]
    return _MINUS.sub("−", cell)


def typed_rows(table: Table) -> Iterator[list[str | Decimal | None]]:
    """Yield the rows with figures as numbers of the digits shown. A label, even `007`, is text."""
    for row in table.rows:
        yield [cell if k < table.n_labels else _typed(cell) for k, cell in enumerate(row)]


def _typed(cell: str) -> str | Decimal | None:
    if cell in ("", UNDEFINED):
        return None
    # A spreadsheet would round a longer one, such as a seed.
    if _NUMBER.fullmatch(cell) and sum(map(str.isdecimal, cell)) <= 15:
        return Decimal(cell.replace(",", ""))
    return cell


def column_widths(table: Table) -> list[int]:
    """Return each column's width in characters, with headings and long labels wrapped."""
    widths = []
    for k, name in enumerate(table.header):
        texts = [*name.split(), *(row[k] for row in table.rows)]
        longest = max([3, *map(len, texts)])
        widths.append(min(longest, _WIDEST_LABEL) + 2)
    return widths


def opening(document: Document) -> Sequence[str]:
    """Return the lines between the title and the first table."""
    lines = [f"Warning: {document.warning}"] if document.warning else []
    return [printable(x) for x in (*lines, *(f"{key}: {value}" for key, value in document.facts))]
