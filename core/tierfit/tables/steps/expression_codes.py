"""A likely missing code stops an expression wherever it would change the result."""

from collections.abc import Callable, Iterator
from copy import copy

import numpy as np

from tierfit.arrays import Bools, Floats
from tierfit.errors import InputError
from tierfit.model.columns.labels import label_of, numbers_in
from tierfit.model.columns.missing_codes import Suspect, find_suspects, refuse_suspects
from tierfit.model.formula.expressions import label_test
from tierfit.model.formula.syntax import Node, quote
from tierfit.tables.steps.draft import Draft


def refuse_codes_that_count(draft: Draft, root: Node, result: Callable[[Draft], Floats]) -> None:
    """Raise `UnconfirmedCodes` unless `result` would be the same if the codes were missing.

    So `ifelse(age < 0, NA, age)` may meet a -99. So may an expression that tests for it by `==`.
    """
    names = [name for name in dict.fromkeys(root.columns()) if name in draft.columns]
    suspects = {name: _untested_suspects(draft, name, root) for name in names}
    if not any(suspects.values()):
        return
    as_given = result(draft)
    every_row = np.arange(draft.n_rows)
    without_codes = copy(draft)
    without_codes.columns = dict(draft.columns)
    # The codes go column by column, since two in one row could otherwise cover for each other.
    for name in filter(suspects.get, names):
        has_code = np.any([rows for _, rows in suspects[name]], axis=0)
        without_codes.columns[name] = draft[name].take(np.where(has_code, -1, every_row))
        if not _gives(as_given, result, without_codes):
            refuse_suspects(name, suspects[name], has_code)


def _gives(expected: Floats, result: Callable[[Draft], Floats], draft: Draft) -> bool:
    try:
        return np.array_equal(expected, result(draft), equal_nan=True)
    except InputError:  # such as a spline that has too few values without the codes
        return False


def _untested_suspects(draft: Draft, name: str, root: Node) -> list[tuple[Suspect, Bools]]:
    tests = list(_tests_of(name, root))
    values = [_tested_value(test, name) for test in tests]
    tested = {*values, *map(label_of, numbers_in(values))}
    n_label_tests = sum(label_test(test) is not None for test in tests)
    as_categories = n_label_tests == root.columns().count(name)
    return [
        (suspect, rows)
        for suspect, rows in find_suspects(draft[name], as_categories=as_categories)
        if tested.isdisjoint((suspect.code, suspect.label))
    ]


def _tests_of(name: str, node: Node) -> Iterator[Node]:
    """The comparisons by `==` or `!=` that have this column as a side."""
    if node.joins_with("==", "!=") and quote(name) in (side.text for side in node.operands):
        yield node
    for operand in node.operands:
        yield from _tests_of(name, operand)


def _tested_value(test: Node, name: str) -> str:
    left, right = test.operands
    other = right if left.text == quote(name) else left
    return other.symbols[0] if other.kind == "text" else other.text
