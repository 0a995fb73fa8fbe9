"""Dates and durations that an expression spells, as in `visit >= "2020-03-01"`."""

from dataclasses import replace

from tierfit.errors import InputError
from tierfit.model.columns.labels import some_of
from tierfit.model.columns.times import TimeKind, in_days, kind_of_time, only_reading, readings_of
from tierfit.model.formula.syntax import COMPARISONS, Node
from tierfit.result import Note
from tierfit.tables.steps.draft import Draft
from tierfit.wording import quoted

_EXAMPLES = {"date": "2020-12-31", "duration": "36:00:00"}


def time_in_days(text: str, kind: TimeKind) -> float:
    """Return a date or a duration in days. One that can be read in two ways is refused."""
    times = only_reading(readings_of([text]))
    if times is None or kind_of_time(times) != kind:
        raise InputError(f"Write {quoted(text)} as a {kind} such as {_EXAMPLES[kind]}.")
    return float(in_days(times)[0])


def with_times_in_days(node: Node, draft: Draft) -> Node:
    """Return an expression in which each text beside a time, as its bound or origin, is days."""
    operands = [with_times_in_days(operand, draft) for operand in node.operands]
    if node.joins_with(*COMPARISONS) or (node.joins_with("-") and len(operands) == 2):
        for place, (side, other) in enumerate((operands, operands[::-1])):
            column = draft.columns.get(other.label) if other.kind == "name" else None
            if side.kind == "text" and column and (kind := kind_of_time(column.values)):
                days = time_in_days(side.symbols[0], kind)
                operands[place] = Node("number", repr(days), side.position)
    return replace(node, operands=tuple(operands))


def time_notes(draft: Draft, root: Node) -> list[Note]:
    """Name the unit of the dates and durations that an expression reads."""
    names = [name for name in dict.fromkeys(root.columns()) if name in draft.columns]
    if not (times := [name for name in names if kind_of_time(draft[name].values)]):
        return []
    message = f"Counted in days, and if dates then since 1 January 1970: {some_of(times)}."
    return [Note(code="time_in_days", message=message)]
