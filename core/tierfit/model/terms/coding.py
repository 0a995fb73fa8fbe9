"""Terms as the columns of a design matrix, with treatment contrasts for categories."""

import sys
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np

from tierfit.arrays import Floats
from tierfit.errors import InputError
from tierfit.model.columns.ranges import is_bounded
from tierfit.model.design import INTERCEPT
from tierfit.model.design_columns import Columns
from tierfit.model.formula import Term, Terms
from tierfit.model.formula.syntax import Node
from tierfit.model.partitions import Factor
from tierfit.model.threads import for_each

MAX_COMPUTED_CELLS = 250_000_000

# The variables whose product a column is, each with its category if it is categorical.
Makeup = list[tuple[str, int | None]]


class _Part(NamedTuple):
    """A variable, or the indicator of one of its categories, and its key in `Columns.parts`."""

    variable: str
    category: int | None
    name: str
    key: str


class _Plan(NamedTuple):
    """All about a side's columns that does not depend on the rows."""

    names: tuple[str, ...]
    parts: tuple[tuple[_Part, ...], ...]
    n_computed: int


class Coder:
    """Codes the fixed and random terms of one model, which share their indicators."""

    def __init__(self, variables: Mapping[str, Floats | Factor], n_rows: int) -> None:
        self._variables = variables
        self._categories = tuple(
            (text, tuple(value.labels()))
            for text, value in variables.items()
            if isinstance(value, Factor)
        )
        self._n_rows = n_rows
        self._indicators: dict[_Part, Floats] = {}
        self._n_computed = 0

    def columns(self, side: Terms, limit: int, what: str) -> Columns:
        """Return the columns of some terms. More than `limit` are refused, as too many `what`."""
        plan = _plan(side, self._categories, limit, what)
        self._n_computed += plan.n_computed
        if self._n_computed * self._n_rows > MAX_COMPUTED_CELLS:
            raise InputError(
                f"Categories and interactions need {self._n_computed:,} new columns of "
                f"{self._n_rows:,} rows; the limit is {MAX_COMPUTED_CELLS:,} cells. A factor with "
                "many categories can be a random term instead."
            )
        parts = [{part.key: self._values(part) for part in column} for column in plan.parts]
        values = for_each(_product, list(zip(plan.names, parts, strict=True)), self._n_rows)
        return Columns(list(plan.names), values, parts)

    def variables(self, side: Terms, limit: int, what: str) -> list[dict[str, bool]]:
        """Return, for each of `columns`, its variables and whether each is categorical."""
        plan = _plan(side, self._categories, limit, what)
        return [{part.variable: part.category is not None for part in c} for c in plan.parts]

    def makeup(self, side: Terms) -> dict[str, Makeup]:
        """Return, by name, what each column is made of, for a side that is within the limits."""
        plan = _plan(side, self._categories, sys.maxsize, "")
        return {
            name: [(part.variable, part.category) for part in column]
            for name, column in zip(plan.names, plan.parts, strict=True)
        }

    def _values(self, part: _Part) -> Floats:
        value = self._variables[part.variable]
        if not isinstance(value, Factor):
            return value
        if part not in self._indicators:
            self._indicators[part] = (value.codes == part.category).astype(np.float64)
        return self._indicators[part]


def _product(column: tuple[str, dict[str, Floats]]) -> Floats | None:
    name, parts = column
    values = None
    for part in parts.values():
        # Two bounded columns cannot overflow, but their product need not be bounded.
        values = part if values is None else values * part
        if values is not part and not is_bounded(values):
            raise InputError(f"The interaction '{name}' is too large to compute. Use larger units.")
    return values


@lru_cache(maxsize=64)
def _plan(
    side: Terms, categories: tuple[tuple[str, tuple[str, ...]], ...], limit: int, what: str
) -> _Plan:
    labels = dict(categories)
    layouts = _layouts(side, set(labels))
    widths = [
        prod(len(labels[node.text]) - first for node, first in layout if node.text in labels)
        for layout in layouts
    ]
    if sum(widths) + side.intercept > limit:
        widest = ":".join(node.label for node in side.terms[widths.index(max(widths))])
        raise InputError(
            f"There would be more than the limit of {limit:,} {what}. "
            f"The widest term is '{widest}', with {max(widths):,}."
        )
    columns: list[tuple[_Part, ...]] = [()] if side.intercept else []
    for layout in layouts:
        choices = [_choices(node, first, labels.get(node.text)) for node, first in layout]
        # As in R, the first variable's categories change fastest.
        for backwards in product(*reversed(choices)):
            column = backwards[::-1]
            if len({part.key for part in column}) < len(column):  # such as x:center(x)
                column = tuple(part._replace(key=part.variable) for part in column)
            columns.append(column)
    names = tuple(":".join(part.name for part in column) or INTERCEPT for column in columns)
    if len(set(names)) < len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise InputError(f"Two different terms would be called '{repeated}'. Rename a column.")
    computed = (len(c) > 1 or c[0].category is not None for c in columns if c)
    return _Plan(names, tuple(columns), sum(computed))


def _layouts(side: Terms, factors: set[str]) -> list[list[tuple[Node, int]]]:
    """Each term's variables, with the first category that gets a column: 1 for contrasts, or 0.

    A factor gets contrasts where the term without it is already spanned, which it is by an
    earlier term that holds it and adds only factors.
    """
    earlier: list[set[str]] = [set()] if side.intercept else []

    def has_contrasts(node: Node, term: Term) -> bool:
        margin = {other.text for other in term if other is not node}
        return any(margin <= old and old - margin <= factors for old in earlier)

    layouts = []
    for term in side.terms:
        layout = []
        for node in term:
            has_reference = node.text in factors and has_contrasts(node, term)
            layout.append((node, 1 if has_reference else 0))
        layouts.append(layout)
        earlier.append({node.text for node in term})
    return layouts


def _choices(node: Node, first: int, labels: Sequence[str] | None) -> list[_Part]:
    if labels is None:
        plain = node.operands[0] if node.calls("center", "scale") else node
        return [_Part(node.text, None, node.label, plain.text)]
    names = [f"{node.label}[{label}]" for label in labels]
    return [_Part(node.text, code, names[code], names[code]) for code in range(first, len(names))]
