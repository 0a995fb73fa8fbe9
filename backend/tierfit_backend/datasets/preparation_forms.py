"""The forms that prepare a data set, and the step that each one's fields describe."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from tierfit.errors import InputError
from tierfit.model.syntax import COMPARISONS, parse_expression, quote
from tierfit.tables.profile import ColumnProfile
from tierfit.tables.steps.compute import in_an_expression
from tierfit.tables.steps.draft import Draft
from tierfit.tables.steps.row_means import as_row_means, possible_row_means
from tierfit.wording import quoted
from tierfit_backend.datasets.submission import Question, Submission
from tierfit_backend.datasets.wave_grid import read_wide_to_long

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)


@dataclass(frozen=True)
class Tool:
    """A page under “Prepare”. `read` gives the keys of the step that its form describes."""

    title: str
    purpose: str
    read: Callable[[Submission], dict[str, Any]]


def _listed(sent: Submission, name: str) -> list[str]:
    """Semicolons, because a comma may be a decimal mark or part of a label."""
    return [item.strip() for item in str(sent.fields.get(name, "")).split(";") if item.strip()]


def _number(text: str) -> str:
    if not _NUMBER.fullmatch(text):
        raise InputError(
            f"{quoted(text)} is not a number. Write decimals with a point, "
            "and put a semicolon between several values."
        )
    return text


def _edit(sent: Submission) -> dict[str, Any]:
    column, kind, codes = sent.column(), sent.text("type"), _listed(sent, "codes")
    order = sent.fields.getlist("order") if kind == "ordered" else None
    if order == []:
        raise InputError(f"{quoted(column.name)} has too many values to order here.")
    return {
        "column": column.name,
        "missing": [
            *sent.fields.getlist("missing"),
            *(map(_number, codes) if column.kind == "number" else codes),
        ],
        "type": "category" if kind == "ordered" else kind,
        "order": order,
        "reference": (sent.fields.get("reference") or None) if kind == "category" else None,
        "label": label if (label := sent.text("label") or "") != (column.label or "") else None,
        "rename": name if (name := sent.text("rename")) != column.name else None,
    }


def _filter(sent: Submission) -> dict[str, Any]:
    if sent.text("condition"):
        return {"condition": _expression(sent, "condition")}
    column, comparison = sent.column(), sent.fields.get("comparison")
    name, value = quote(column.name), sent.text("value")
    if kept := sent.fields.getlist("keep"):
        return {"condition": " | ".join(f"{name} == {_literal(column, each)}" for each in kept)}
    if comparison == "present":
        return {"condition": f"!is.na({name})"}
    if comparison not in COMPARISONS or value is None:
        raise InputError("Say which rows to keep.")
    other = _literal(column, value) if comparison in ("==", "!=") else _number(value)
    return {"condition": f"{name} {comparison} {other}"}


def _literal(column: ColumnProfile, value: str) -> str:
    return _number(value) if column.kind == "number" else '"' + value.replace('"', '""') + '"'


def _join(sent: Submission) -> dict[str, Any]:
    ids = {key: [name for name in sent.fields.getlist(key) if name] for key in ("on", "other_on")}
    columns = [name for name in sent.fields.getlist("columns") if name not in ids["other_on"]]
    if not columns:
        raise InputError("Tick at least one column to add, other than the ids.")
    if len(ids["on"]) != len(ids["other_on"]):
        raise InputError("Choose a second id in both data sets, or in neither.")
    return {"table": sent.fields.get("table"), **ids, "columns": columns}


def _recode(sent: Submission) -> dict[str, Any]:
    column, missing = sent.column(), sent.fields.getlist("missing")
    values = {
        old: None if old in missing else sent.text(f"new-{index}") or old
        for index, old in enumerate(column.levels or ())
    }
    return {"name": sent.text("name"), "column": column.name, "values": values}


def _cut(sent: Submission) -> dict[str, Any]:
    return {
        **{key: sent.fields.get(key) for key in ("column", "at_threshold")},
        "name": sent.text("name"),
        "thresholds": [_number(text) for text in _listed(sent, "thresholds")],
        "labels": _listed(sent, "labels") or None,
    }


def _average(sent: Submission) -> dict[str, Any]:
    if len(items := sent.fields.getlist("columns")) < 2:
        raise InputError("Tick at least two items.")
    return {"columns": items, **{key: sent.text(key) for key in ("name", "min_answered")}}


def _compute(sent: Submission) -> dict[str, Any]:
    return {"name": sent.text("name"), "expression": _expression(sent, "expression")}


def _expression(sent: Submission, name: str) -> str:
    """A field's expression, in which each doubtful `mean(a, b)` is what the user says it is."""
    text = sent.text(name) or ""
    with in_an_expression():
        root = parse_expression(text)
    row_means = []
    for call in possible_row_means(Draft(sent.load_table()), root):
        first, second = (operand.label for operand in call.operands)
        answers = {
            "rows": f"The mean of {first} and {second} in each row",
            "groups": f"The mean of {first} over all rows that have the same {second}",
        }
        if sent.ask(Question(f"What should {call.text} give?", answers)) == "rows":
            row_means.append(call)
    return as_row_means(text, row_means)


TOOLS = {
    "edit": Tool("Edit a column", "Its type, missing codes, order, reference or name.", _edit),
    "wide_to_long": Tool(
        "Wide to long", "From one column for each wave to one row for each.", read_wide_to_long
    ),
    "filter": Tool("Filter rows", "Keep the rows that meet a condition.", _filter),
    "join": Tool("Join group-level data", "Add columns from a file with one row a group.", _join),
    "recode": Tool("Recode values", "Merge, rename or reverse a column's values.", _recode),
    "cut": Tool("Cut at thresholds", "Turn numbers into ordered categories.", _cut),
    "average": Tool("Average items", "A scale score from several columns.", _average),
    "compute": Tool("Compute a column", "From an expression such as log(pay).", _compute),
}

_LAST_STEP = re.compile(rf" \(({'|'.join(tool.title.lower() for tool in TOOLS.values())}).*\)$")


def name_after(source: str, step: Mapping[str, Any]) -> str:
    """A name that tells the new data set from its source and its siblings."""
    column = step.get("name") or step.get("column")
    done = TOOLS[step["op"]].title.lower() + (f", {column[:40]}" if column else "")
    return f"{_LAST_STEP.sub('', source)[:120]} ({done})"
