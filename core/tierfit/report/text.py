"""A result for the terminal."""

import textwrap
from collections.abc import Sequence

from rich.cells import cell_len

from tierfit.report.fit import result_tables
from tierfit.report.heading import Heading, heading
from tierfit.report.notes import with_notes
from tierfit.report.tables import Table
from tierfit.result import FitResult, Note
from tierfit.wording import printable

_NOTE_WIDTH = 100


def as_text(result: FitResult) -> str:
    """Return a fit's heading and tables."""
    return tables_as_text(result_tables(result), result.notes, heading(result))


def tables_as_text(
    tables: Sequence[Table], notes: Sequence[Note], head: Heading | None = None
) -> str:
    """Return a result's tables under its heading, each followed by its notes."""
    sections = []
    if head:
        width = max([10, *(len(label) + 1 for label, _ in head.facts)])
        facts = [f"{label + ':':<{width}} {printable(value)}" for label, value in head.facts]
        sections.append([printable(head.title), *facts])
    if head and head.warning:
        sections.append([f"WARNING: {head.warning}"])
    for table in with_notes(tables, notes):
        sections.append([*_lines(table), *map(_note, table.notes)])
    if not tables:
        sections.append([_note(note.message) for note in notes])
    return "\n\n".join("\n".join(lines) for lines in sections)


def _note(message: str) -> str:
    return textwrap.fill(f"Note. {printable(message)}", _NOTE_WIDTH, subsequent_indent="  ")


def _lines(table: Table) -> list[str]:
    rows = [[printable(cell) for cell in row] for row in (table.header, *table.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def padded(index: int, cell: str) -> str:
        space = " " * (widths[index] - cell_len(cell))
        return cell + space if index < table.n_labels else space + cell

    lines = ["  ".join(padded(*cell) for cell in enumerate(row)) for row in rows]
    return [printable(table.title), lines[0], "-" * cell_len(lines[0]), *lines[1:]]
