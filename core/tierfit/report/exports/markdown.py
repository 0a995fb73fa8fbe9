"""Tables in GitHub's Markdown."""

import re
from collections.abc import Iterable

from tierfit.report.exports.cells import SYMBOLS, apa_rows, opening
from tierfit.report.exports.document import Document
from tierfit.wording import printable

# With what could start a list, or a link that is made without brackets.
_SPECIAL = re.compile(r"[\\`*_\[\]|~$#^@{}]|:(?=//)|(?<=www)\.|^[-+=](?=[-+= ]|$)|(?<=\d)[.)](?= )")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def as_markdown(document: Document) -> str:
    """Return the document's title, tables and notes as Markdown."""
    blocks = [f"# {_escaped(document.title)}", *map(_escaped, opening(document))]
    for number, table in enumerate(document.tables, 1):
        header = [f"*{name}*" if name in SYMBOLS else _escaped(name) for name in table.header]
        rule = [":--" if k < table.n_labels else "--:" for k in range(len(header))]
        lines = [_row(header), _row(rule), *(_row(map(_escaped, row)) for row in apa_rows(table))]
        blocks += [f"**Table {number}**", f"*{_escaped(table.title)}*", "\n".join(lines)]
        blocks += [f"*Note.* {_escaped(note)}" for note in table.notes]
    if document.notes:
        blocks += ["## Notes", *map(_escaped, document.notes)]
    return "\n\n".join(blocks) + "\n"


def _escaped(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", printable(text).strip()).translate(_ENTITIES)


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"
