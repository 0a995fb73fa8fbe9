"""The short help beside each analysis and each figure. Its text is in frontend/help.toml."""

import re
import tomllib

from tierfit.report.tables import Table
from tierfit_worker.resources import shipped_folder

_HELP = tomllib.loads(
    (shipped_folder("tierfit_backend", "frontend") / "help.toml").read_text("utf-8")
)
GUIDES: dict[str, str] = _HELP["guides"]
# A key is a pattern for a heading, after one for the table's title and ` / ` where that matters.
_FIGURES = [
    (re.compile(title), re.compile(label), text)
    for key, text in _HELP["figures"].items()
    for title, _, label in [key.rpartition(" / ")]
]
# Only these tables name their rows; in the others, a row's label is the user's own text.
_OWN_ROWS = ("Measure", "Figure", "Against")


def figure_help(table: Table) -> list[tuple[str, str]]:
    """The labels of a table's figures with their meaning. Labels that share one are joined."""
    labels = list(table.header[table.n_labels :])
    if table.header[0] in _OWN_ROWS:
        labels += [row[0] for row in table.rows]
    found: dict[str, list[str]] = {}
    for label in labels:
        for title, pattern, text in _FIGURES:
            if title.match(table.title) and pattern.fullmatch(label):
                found.setdefault(text, []).append(label)
                break
    return [(", ".join(labels), text) for text, labels in found.items()]
