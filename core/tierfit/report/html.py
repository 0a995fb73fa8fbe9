"""A result for a notebook."""

from collections.abc import Sequence
from html import escape

from tierfit.report.fit import result_tables
from tierfit.report.heading import Heading, heading
from tierfit.report.notes import with_notes
from tierfit.report.tables import Table
from tierfit.result import FitResult, Note


def as_html(result: FitResult) -> str:
    """Return a fit's heading and tables."""
    return tables_as_html(result_tables(result), result.notes, heading(result))


def tables_as_html(
    tables: Sequence[Table], notes: Sequence[Note], head: Heading | None = None
) -> str:
    """Return a result's tables under its heading, each followed by its notes."""
    parts = []
    if head:
        facts = "".join(f"<br>{escape(label)}: {escape(value)}" for label, value in head.facts)
        parts.append(f"<p><strong>{escape(head.title)}</strong>{facts}</p>")
    if head and head.warning:
        parts.append(f'<p role="alert"><strong>{escape(head.warning)}</strong></p>')
    parts += map(table_as_html, with_notes(tables, notes))
    if not tables:
        parts += [_note(note.message) for note in notes]
    # The classes keep a notebook from reading a label between dollar signs as LaTeX.
    return '<div class="tex2jax_ignore mathjax_ignore">\n' + "\n".join(parts) + "\n</div>"


def table_as_html(table: Table) -> str:
    """Return the table, followed by its notes."""
    body = "".join(_row(row, table.n_labels, "row") for row in table.rows)
    return (
        f'<table><caption style="text-align:left"><strong>{escape(table.title)}</strong></caption>'
        f"<thead>{_row(table.header, table.n_labels, 'col')}</thead><tbody>{body}</tbody></table>"
        + "".join(map(_note, table.notes))
    )


def _note(message: str) -> str:
    return f'<p class="note"><i>Note.</i> {escape(message)}</p>'


def _row(cells: Sequence[str], n_labels: int, scope: str) -> str:
    parts = []
    for index, cell in enumerate(cells):
        style = f'style="text-align:{"left" if index < n_labels else "right"}"'
        if cell and (index < n_labels or scope == "col"):
            parts.append(f'<th scope="{scope}" {style}>{escape(cell)}</th>')
        else:
            parts.append(f"<td {style}>{escape(cell)}</td>")
    return f"<tr>{''.join(parts)}</tr>"
