"""Columns and conditions from expressions."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pandas as pd

from tierfit.arrays import Floats
from tierfit.errors import InputError
from tierfit.model.columns.column import Column
from tierfit.model.formula.expressions import check_arithmetic, columns_of_basis
from tierfit.model.formula.syntax import TRUTH_VALUES, Node, parse_expression, quote
from tierfit.model.rows.frame import Frame
from tierfit.model.terms.functions import describe_undefined, evaluate_with_gaps
from tierfit.result import Note
from tierfit.schemas.preparation import Compute
from tierfit.tables.steps.draft import Draft, number_column
from tierfit.tables.steps.expression_codes import refuse_codes_that_count
from tierfit.tables.steps.expression_times import time_notes, with_times_in_days
from tierfit.tables.steps.row_means import group_mean_notes

# Each stands for its value only in a table without a column of that name.
_CONSTANTS = {"NA": np.nan, **TRUTH_VALUES}


def compute(draft: Draft, step: Compute) -> list[Note]:
    """Add the column that an expression gives, or the columns of a polynomial or spline."""
    with in_an_expression():
        root = parse_expression(step.expression)
        if root.calls("factor"):
            raise InputError("To make categories of a column, change its type, or cut it.")
        if labels := list(dict.fromkeys(n.symbols[0] for n in _results(root) if n.kind == "text")):
            numbered = [_numbered(root, labels, draft)]
            _, (values,) = evaluated(draft, numbered, root, is_condition=False)
            places = np.nan_to_num(values, nan=-1).astype(np.intp)
            columns = [Column(pd.Categorical.from_codes(places, labels))]
        else:
            nodes = columns_of_basis(root)
            draft.check_room(draft.n_rows, len(draft.columns) + len(nodes) - 1)
            _, results = evaluated(draft, nodes, root, is_condition=False)
            columns = [number_column(values) for values in results]
    # These come before the new column can replace one that it reads.
    remarks = [*group_mean_notes(draft, root), *time_notes(draft, root)]
    names = [f"{step.name}_{k}" for k in range(1, len(columns) + 1)] if columns[1:] else [step.name]
    return [*map(draft.add, names, columns), *remarks]


@contextmanager
def in_an_expression() -> Iterator[None]:
    """The grammar's messages speak of a formula."""
    try:
        yield
    except InputError as error:
        error.args = (str(error).replace("he formula", "he expression"),)
        raise


def evaluated(
    draft: Draft, nodes: list[Node], root: Node, *, is_condition: bool = True
) -> tuple[Frame, list[Floats]]:
    """Return the values of an expression's columns. Only a missing input, or NA, may leave a gap.

    A condition keeps the same rows whether it is false or unknown in the others.
    """
    nodes = [with_times_in_days(node, draft) for node in nodes]
    check_arithmetic(nodes[0], with_gaps=True)
    if says_na := "NA" in root.columns() and "NA" not in draft.columns:
        _check_na_is_a_result(root)

    def result(table: Draft) -> Floats:
        values = evaluate_with_gaps(nodes[0], _frame_for(table, root))
        return np.nan_to_num(values) if is_condition else values

    refuse_codes_that_count(draft, root, result)
    frame = _frame_for(draft, root)
    columns = [np.broadcast_to(evaluate_with_gaps(n, frame), draft.n_rows) for n in nodes]
    if not says_na:
        excused = frame.lacks(list(frame.sources)) if frame.sources else False
        if (undefined := np.isnan(columns[0]) & ~np.asarray(excused)).any():
            for name in frame.sources:
                draft.refuse_codes(name, undefined)
            faulty = with_times_in_days(root, draft)
            cause = describe_undefined(faulty, np.where(undefined, np.nan, 0), frame)
            raise InputError(f"{cause} To leave such rows missing, use ifelse(condition, x, NA).")
    return frame, columns


def _frame_for(draft: Draft, root: Node) -> Frame:
    names = list(dict.fromkeys(root.columns()))
    constants = [name for name in names if name in _CONSTANTS and name not in draft.columns]
    frame = draft.frame([name for name in names if name not in constants])
    for name in constants:
        frame.given[quote(name)] = np.full(draft.n_rows, _CONSTANTS[name])
    return frame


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
