"""The form that edits a column."""

from typing import Any

from tierfit.errors import InputError
from tierfit.model.columns.missing_codes import find_suspects
from tierfit.tables.codebook import columns_of
from tierfit.tables.missing import split_marks
from tierfit.tables.profile import ColumnProfile
from tierfit.wording import quoted
from tierfit_backend.datasets.shown_values import ShownValues
from tierfit_backend.datasets.submission import Submission
from tierfit_backend.datasets.typed_values import days_in, number_in

_TYPES = {
    "text": "Text",
    "number": "Number",
    "category": "Categories",
    "ordered": "Ordered categories",
    "date": "Date",
    "duration": "Duration",
}
# Only text can become a time, and nothing becomes plain text again.
_CANNOT_BECOME = {
    "text": (),
    "number": ("text", "date", "duration"),
    "category": ("text",),
    "ordered": ("text",),
    "date": ("text", "duration"),
    "duration": ("text", "date"),
}


def editor_for_page(sent: Submission) -> dict[str, Any]:
    """Return the chosen column's type, those that it can take, and its likely missing codes."""
    if (column := sent.columns.get(sent.fields.get("column", ""))) is None:
        return {}
    current, shown = _type_of(column), ShownValues(column)
    barred = [*_CANNOT_BECOME[current], *([] if column.levels else ["ordered"])]
    # From the table, since the profile of an earlier upload does not list them.
    suspects = find_suspects(columns_of(sent.load_table())[column.name])
    return {
        "current_type": current,
        "types": {
            key: label for key, label in _TYPES.items() if key == current or key not in barred
        },
        "suspects": {suspect.code: shown.code(suspect.code) for suspect, _ in suspects},
    }


def read_edit(sent: Submission) -> dict[str, Any]:
    """Return the step for the editor's fields. It names only what the user has changed."""
    column = sent.column()
    current = _type_of(column)
    chosen = sent.text("type") or current
    order = sent.fields.getlist("order") if chosen == "ordered" else None
    if order == []:
        raise InputError(f"{quoted(column.name)} has too many values to order here.")
    missing, real = (
        [*sent.fields.getlist("missing"), *_typed_codes(sent)],
        sent.fields.getlist("real"),
    )
    for code in real:
        if code in missing or column.value_labels.get(code) in missing:
            raise InputError(f"{ShownValues(column).code(code)} cannot be both missing and real.")
    label, name = sent.text("label") or "", sent.text("rename")
    has_reference = chosen in ("category", "text")
    return {
        "column": column.name,
        "missing": missing,
        "not_missing": real,
        # A column may become numbers or dates once a code is gone, which its old type would undo.
        "type": None if chosen in (current, "ordered") else chosen,
        "date_order": sent.text("date_order") if chosen == "date" else None,
        "order": None if current == "ordered" and order == column.levels else order,
        "reference": (sent.fields.get("reference") or None) if has_reference else None,
        "label": None if label == (column.label or "") else label,
        "rename": None if name == column.name else name,
    }


def _type_of(column: ColumnProfile) -> str:
    if column.ordered:
        return "ordered"
    return "category" if column.categorical else column.kind


def _typed_codes(sent: Submission) -> list[str]:
    """A list as the reading options take it, so it may name this column."""
    column = sent.column()
    codes = [mark.removeprefix(f"{column.name}=") for mark in split_marks(sent.text("codes"))]
    for code in codes:
        if column.kind == "number" and code not in column.value_labels.values():
            number_in(code)
        elif column.kind in ("date", "duration"):
            days_in(code, column)
    return codes
