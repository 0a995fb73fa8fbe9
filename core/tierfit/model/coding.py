"""Terms as the columns of a design matrix, with treatment contrasts for categories."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from math import prod
from typing import TypeVar

import numpy as np

from tierfit.arrays import Floats
from tierfit.errors import InputError
from tierfit.model.design import INTERCEPT, Columns
from tierfit.model.formula import Term, Terms
from tierfit.model.partitions import Factor
from tierfit.model.source import is_bounded
from tierfit.model.syntax import Node
from tierfit.runtime import in_parallel

MAX_COMPUTED_CELLS = 250_000_000
_PARALLEL_ROWS = 100_000

Item = TypeVar("Item")
Value = TypeVar("Value")
# A term's variables, each with its first coded category: 0 for all of them, 1 for contrasts.
_Layout = list[tuple[Node, int]]


def for_each(work: Callable[[Item], Value], items: Sequence[Item], n_rows: int) -> list[Value]:
    """`work` applied to each item, on several threads where the rows repay starting them."""
    if n_rows >= _PARALLEL_ROWS:
        return in_parallel(work, items)
    return [work(item) for item in items]


class Coder:
    """Codes the fixed and random terms of one model, which share their columns."""

    def __init__(self, variables: Mapping[str, Floats | Factor], n_rows: int) -> None:
        self._variables = variables
        self._sizes = {
            text: value.size for text, value in variables.items() if isinstance(value, Factor)
        }
        self._n_rows = n_rows
        self._indicators: dict[tuple[str, int], Floats] = {}
        self._computed = 0

    def columns(self, side: Terms, limit: int, what: str) -> Columns:
        layouts = self._layouts(side)
        self._check_size(layouts, limit - side.intercept, limit, what)
        names, parts = ([INTERCEPT], [{}]) if side.intercept else ([], list[dict[str, Floats]]())
        for layout in layouts:
            # As in R, the first variable's categories change fastest.
            for choice in product(*(self._coded(node, first) for node, first in layout[::-1])):
                names.append(":".join([name for name, _, _ in choice[::-1]]))
                keyed = {key: values for _, key, values in choice[::-1]}
                if len(keyed) < len(choice):  # such as x:center(x)
                    keyed = {name: values for name, _, values in choice[::-1]}
                parts.append(keyed)
        if len(set(names)) < len(names):
            repeated = next(name for name in names if names.count(name) > 1)
            raise InputError(f"Two different terms would be called '{repeated}'. Rename a column.")
        values = [next(iter(part.values()), None) for part in parts]
        products = [index for index, part in enumerate(parts) if len(part) > 1]
        computed = for_each(lambda i: _product(names[i], parts[i]), products, self._n_rows)
        for index, column in zip(products, computed, strict=True):
            values[index] = column
        return Columns(names, values, parts)

    def _layouts(self, side: Terms) -> list[_Layout]:
        """A factor gets contrasts where the term without it is already spanned, else all dummies.

        An earlier term spans that margin if it holds it and adds only factors.
        """
        if not self._sizes:
            return [[(node, 0) for node in term] for term in side.terms]
        earlier: list[set[str]] = [set()] if side.intercept else []

        def spanned(term: Term, left_out: Node) -> bool:
            margin = {node.text for node in term if node is not left_out}
            return any(margin <= old and old - margin <= self._sizes.keys() for old in earlier)

        layouts = []
        for term in side.terms:
            layouts.append(
                [(node, int(node.text in self._sizes and spanned(term, node))) for node in term]
            )
            earlier.append({node.text for node in term})
        return layouts

    def _check_size(self, layouts: list[_Layout], room: int, limit: int, what: str) -> None:
        widths = [
            prod([self._sizes.get(node.text, 1) - first for node, first in layout])
            for layout in layouts
        ]
        for layout, width in zip(layouts, widths, strict=True):
            if len(layout) > 1 or layout[0][0].text in self._sizes:
                self._computed += width
        if sum(widths) <= room and self._computed * self._n_rows <= MAX_COMPUTED_CELLS:
            return
        widest = ":".join(node.label for node, _ in layouts[widths.index(max(widths))])
        fault = (
            f"There would be more than the limit of {limit:,} {what}"
            if sum(widths) > room
            else f"Categories and interactions would fill more than {MAX_COMPUTED_CELLS:,} cells"
        )
        raise InputError(f"{fault}. The widest term is '{widest}', with {max(widths):,}.")

    def _coded(self, node: Node, first: int) -> list[tuple[str, str, Floats]]:
        """A variable's columns: name, key in `Columns.parts`, and values."""
        value = self._variables[node.text]
        if not isinstance(value, Factor):
            plain = node.operands[0] if node.calls("center", "scale") else node
            return [(node.label, plain.text, value)]
        coded = []
        for code, label in list(enumerate(value.labels()))[first:]:
            if (node.text, code) not in self._indicators:
                self._indicators[node.text, code] = (value.codes == code).astype(np.float64)
            name = f"{node.label}[{label}]"
            coded.append((name, name, self._indicators[node.text, code]))
        return coded


def _product(name: str, parts: Mapping[str, Floats]) -> Floats:
    first, second, *others = parts.values()
    with np.errstate(all="ignore"):
        values = first * second
        for other in others:
            values *= other
    if not is_bounded(values):
        raise InputError(f"The interaction '{name}' is too large to compute. Use larger units.")
    return values
