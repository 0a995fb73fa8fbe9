"""Columns and conditions from expressions."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pandas as pd

from tierfit.arrays import Bools, Floats
from tierfit.errors import InputError
from tierfit.model.column import Column
from tierfit.model.expressions import check_arithmetic, columns_as_numbers, columns_of_basis
from tierfit.model.frame import Frame
from tierfit.model.functions import describe_undefined, evaluate_with_gaps
from tierfit.model.syntax import TRUTH_VALUES, Node, parse_expression, quote
from tierfit.model.times import in_days, only_reading, readings_of
from tierfit.result import Note
from tierfit.schemas.preparation import Compute
from tierfit.tables.steps.draft import Draft, number_column
from tierfit.tables.steps.row_means import group_mean_notes

# Each stands for its value only in a table without a column of that name.
_CONSTANTS = {"NA": np.nan, **TRUTH_VALUES}


def compute(draft: Draft, step: Compute) -> list[Note]:
    """Add the column that an expression gives, or the columns of a polynomial or spline."""
    with in_an_expression():
        root = read_expression(step.expression)
        if root.calls("factor"):
            raise InputError("To make categories of a column, change its type, or cut it.")
        if labels := list(dict.fromkeys(n.symbols[0] for n in _results(root) if n.kind == "text")):
            values = evaluated(draft, [_numbered(root, labels, draft)], root)[1][0]
            places = np.nan_to_num(values, nan=-1).astype(np.intp)
            columns = [Column(pd.Categorical.from_codes(places, labels))]
        else:
            nodes = columns_of_basis(root)
            draft.check_room(draft.n_rows, len(draft.columns) + len(nodes) - 1)
            columns = [number_column(values) for values in evaluated(draft, nodes, root)[1]]
    refuse_codes_used(draft, root, ~pd.isna(columns[0].values))
    doubts = group_mean_notes(draft, root)  # before the new column can replace one that it reads
    names = [f"{step.name}_{k}" for k in range(1, len(columns) + 1)] if columns[1:] else [step.name]
    return [*map(draft.add, names, columns), *doubts]


def read_expression(text: str) -> Node:
    """Parse an expression, in which a quoted date or duration may stand for its number of days."""
    return _with_days(parse_expression(text))


def refuse_codes_used(draft: Draft, root: Node, used: Bools) -> None:
    """Refuse a likely missing code in the rows that are `used`, unless it is singled out by ==."""
    for name in dict.fromkeys(columns_as_numbers(root)):
        if name in draft.columns:
            draft.refuse_codes(name, used, list(_singled_out(root, name)))


def _singled_out(node: Node, name: str) -> Iterator[str]:
    if node.joins_with("==", "!=") and name in (operand.label for operand in node.operands):
        yield from (operand.label.strip("'\"") for operand in node.operands)
    for operand in node.operands:
        yield from _singled_out(operand, name)


def _with_days(node: Node) -> Node:
    operands = [_with_days(operand) for operand in node.operands]
    for at, operand in enumerate(
        operands if node.joins_with("<", "<=", ">", ">=", "+", "-") else ()
    ):
        times = only_reading(readings_of(operand.symbols)) if operand.kind == "text" else None
        if times is not None:
            operands[at] = Node("number", repr(in_days(times).item()), operand.position)
    return replace(node, operands=tuple(operands))


@contextmanager
def in_an_expression() -> Iterator[None]:
    """The grammar's messages speak of a formula."""
    try:
        yield
    except InputError as error:
        raise InputError(str(error).replace("he formula", "he expression")) from None


def evaluated(draft: Draft, nodes: list[Node], root: Node) -> tuple[Frame, list[Floats]]:
    """The values of an expression's columns. Only a missing input, or NA, may leave a gap."""
    check_arithmetic(nodes[0], with_gaps=True)
    names = list(dict.fromkeys(root.columns()))
    constants = [name for name in names if name in _CONSTANTS and name not in draft.columns]
    names = [name for name in names if name not in constants]
    frame = draft.frame(names)
    if says_na := "NA" in constants:
        _check_na_is_a_result(root)
    for name in constants:
        frame.given[quote(name)] = np.full(draft.n_rows, _CONSTANTS[name])
    columns = [np.broadcast_to(evaluate_with_gaps(n, frame), draft.n_rows) for n in nodes]
    if not says_na:
        excused = frame.lacks(names) if names else False
        if (undefined := np.isnan(columns[0]) & ~np.asarray(excused)).any():
            cause = describe_undefined(root, np.where(undefined, np.nan, 0), frame)
            raise InputError(f"{cause} To leave such rows missing, use ifelse(condition, x, NA).")
    return frame, columns


def _check_na_is_a_result(root: Node) -> None:
    if sum(node.text == "NA" for node in _results(root)) < root.columns().count("NA"):
        raise InputError("NA can only be a result of ifelse. To test for it, write is.na(column).")


def _results(node: Node) -> Iterator[Node]:
    """What an expression can give: the ends of its `ifelse` branches."""
    if node.calls("ifelse") and len(node.operands) == 3:
        for branch in node.operands[1:]:
            yield from _results(branch)
    else:
        yield node


def _numbered(node: Node, labels: list[str], draft: Draft) -> Node:
    """With each text that it can give replaced by its position among the labels."""
    if node.kind == "text":
        return Node("number", str(labels.index(node.symbols[0])), node.position)
    if node.calls("ifelse") and len(node.operands) == 3:
        branches = (_numbered(branch, labels, draft) for branch in node.operands[1:])
        return replace(node, operands=(node.operands[0], *branches))
    if node.text != "NA" or "NA" in draft.columns:
        raise InputError(f"ifelse gives text, so it cannot also give {node.text}.")
    return node
