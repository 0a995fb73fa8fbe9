"""`mean(x, g)` is a group's mean, where SPSS and spreadsheets would give the mean of x and g."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from tierfit.model.formula.syntax import Node
from tierfit.result import Note
from tierfit.tables.hierarchy import find_groupings
from tierfit.tables.steps.draft import Draft


def possible_row_means(draft: Draft, root: Node) -> list[Node]:
    """Return the calls `mean(x, g)` in an expression whose `g` could be a measurement like `x`."""
    return [call for call in _two_column_means(root) if _could_be_a_row_mean(draft, call)]


def group_mean_notes(draft: Draft, root: Node) -> list[Note]:
    """Say what was computed wherever the mean of each row may have been meant."""
    messages = [
        f"{call.text} is the mean of {call.operands[0].text} within the groups of "
        f"{call.operands[1].text}. For the mean of the two in each row, write row_{call.text}."
        for call in possible_row_means(draft, root)
    ]
    return [Note(code="group_mean", message=message) for message in dict.fromkeys(messages)]


def as_row_means(expression: str, calls: list[Node]) -> str:
    """Return the expression with these of its calls of `mean` turned into `row_mean`."""
    for start in sorted((call.position - 1 for call in calls), reverse=True):
        expression = f"{expression[:start]}row_{expression[start:]}"
    return expression


def _two_column_means(node: Node) -> Iterator[Node]:
    if node.calls("mean") and len(node.operands) == 2 and node.operands[1].kind == "name":
        yield node
    for operand in node.operands:
        yield from _two_column_means(operand)


def _could_be_a_row_mean(draft: Draft, call: Node) -> bool:
    measured, groups = call.operands
    if groups.label not in draft.columns or not draft.holds_numbers(groups.label):
        return False
    values = pd.Series(draft[groups.label].values, copy=False)
    if not find_groupings({groups.label: values}, None):
        return True
    # Items can pass for groups by a name such as rater2, or because the file is sorted by them.
    if measured.label not in draft.columns or not draft.holds_numbers(measured.label):
        return False
    return _share_a_scale(_range(draft, measured.label), _range(draft, groups.label))


def _range(draft: Draft, name: str) -> tuple[float, float]:
    source = draft.source(name)
    values = source.codes
    if values is None:
        values = source.data if source.missing is None else source.data[~source.missing]
    return (float(np.min(values)), float(np.max(values))) if values.size else (np.nan, np.nan)


def _share_a_scale(one: tuple[float, float], other: tuple[float, float]) -> bool:
    """Whether two ranges have in common at least half of all that they cover."""
    lows, highs = zip(one, other, strict=True)
    return 2 * (min(highs) - max(lows)) >= max(highs) - min(lows)
