"""Which columns of a design matrix each term of the formula gave."""

from collections.abc import Iterable, Sequence
from math import prod
from typing import NamedTuple

from tierfit.arrays import Floats
from tierfit.model.design_columns import Columns
from tierfit.model.formula import Term
from tierfit.model.formula.expressions import columns_of_basis
from tierfit.model.formula.syntax import Node


class TermColumns(NamedTuple):
    """One term. Variables go by their spelling.

    variables   in the order of each column's `Columns.parts`
    numbers     those that are numeric
    categories  for each column, each factor's indicator or contrast as a key of `Columns.parts`
    """

    name: str
    positions: Sequence[int]
    variables: Sequence[str]
    numbers: frozenset[str]
    categories: Sequence[dict[str, str]]

    def values_of(self, number: str, columns: Columns) -> Floats:
        """Return the values of one of the term's numeric variables."""
        return list(columns.parts[self.positions[0]].values())[self.variables.index(number)]


def term_columns(columns: Columns, terms: Iterable[Term]) -> list[TermColumns]:
    """Return the terms that have columns here, in their order. The intercept is not among them."""
    places, coded = {name: k for k, name in enumerate(columns.names)}, []
    for term in terms:
        name = ":".join(node.label for node in term)
        # A term without factors has one column, of its own name.
        candidates = [places[name]] if name in places else range(len(places))
        matches = {k: _categories(columns, k, term) for k in candidates}
        if members := {k: match for k, match in matches.items() if match is not None}:
            categories = list(members.values())
            variables = [node.text for node in term]
            numbers = frozenset(variables).difference(categories[0])
            coded.append(TermColumns(name, list(members), variables, numbers, categories))
    return coded


def names_as_written(terms: Sequence[Term]) -> dict[str, str]:
    """Map names such as `poly(x, 2)[1]:a` to `poly(x, 2):a`, if the model has the whole basis."""
    members: dict[frozenset[str], list[Term]] = {}
    for term in terms:
        members.setdefault(frozenset(node.text for node in _with_bases(term)), []).append(term)
    names: dict[str, str] = {}
    for group in members.values():
        whole = _with_bases(group[0])
        if len(group) == prod(len(columns_of_basis(node)) for node in whole):
            name = ":".join(node.label for node in whole)
            names |= {":".join(node.label for node in term): name for term in group}
    return names


def _with_bases(term: Term) -> Term:
    return tuple(node.operands[0] if node.kind == "pick" else node for node in term)


def _categories(columns: Columns, index: int, term: Term) -> dict[str, str] | None:
    """None if the column is not of this term."""
    keys = list(columns.parts[index])
    if len(keys) != len(term):
        return None
    indicators = {n.text: key for n, key in zip(term, keys, strict=True) if _is_category(key, n)}
    name = ":".join(indicators.get(node.text, node.label) for node in term)
    return indicators if name == columns.names[index] else None


def _is_category(key: str, variable: Node) -> bool:
    return key.startswith(f"{variable.label}[")


def is_part_of(key: str, variable: Node) -> bool:
    """Return whether a key of `Columns.parts` is the variable, or one of its categories."""
    plain = variable.operands[0] if variable.calls("center", "scale") else variable
    return key in (variable.text, plain.text) or _is_category(key, variable)
