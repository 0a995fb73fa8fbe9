"""What a formula means, before any data: its outcome, terms, offsets and random terms."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, product
from typing import NamedTuple

from tierfit.errors import InputError
from tierfit.model.formula.expressions import (
    check_arithmetic,
    check_groups,
    checked_variable,
    columns_of_basis,
)
from tierfit.model.formula.syntax import Node, parse, refuse

MAX_TERMS = 500
MAX_COEFFICIENTS = 1000
MAX_GROUPINGS = 10

Term = tuple[Node, ...]
_TermSet = dict[frozenset[str], None]


@dataclass(frozen=True, eq=False)
class Terms:
    """One side of a model in R's order: by degree, then as written."""

    intercept: bool
    terms: tuple[Term, ...]


@dataclass(frozen=True)
class RandomPart:
    """The random terms on one grouping factor, each with whether its effects are correlated."""

    columns: tuple[str, ...]
    effects: tuple[tuple[Terms, bool], ...]

    @property
    def name(self) -> str:
        """The grouping factor's name in results, such as `school:class`."""
        return ":".join(self.columns)


@dataclass(frozen=True)
class Formula:
    """An expanded formula.

    predictors  the variables of the fixed and random terms, each once
    columns     every column that the model reads
    optional    grouping columns that a row may lack, since only slopes vary over them
    """

    outcome: Node
    fixed: Terms
    offsets: tuple[Node, ...]
    random: tuple[RandomPart, ...]
    predictors: tuple[Node, ...]
    columns: tuple[str, ...]
    optional: frozenset[str]


class RightSide(NamedTuple):
    """What follows the `~`, as in `Formula`."""

    fixed: Terms
    offsets: tuple[Node, ...]
    random: tuple[RandomPart, ...]
    predictors: tuple[Node, ...]


@lru_cache(maxsize=256)
def read_formula(text: str) -> Formula:
    """Return the expanded formula. Raises `InputError` with the place of any fault."""
    outcome, right = parse(text)
    _check_outcome(outcome)
    fixed, offsets, random, predictors = read_right_side(right)
    for node in predictors:
        if node.text == outcome.text:
            refuse(node.position, f"the outcome '{outcome.label}' is a predictor.")
    needed = [name for node in (outcome, *predictors, *offsets) for name in node.columns()]
    for part in random:
        if outcome.kind == "name" and outcome.label in part.columns:
            raise InputError(f"The outcome '{outcome.label}' cannot also define the groups.")
        if any(terms.intercept for terms, _ in part.effects):
            needed += part.columns
    grouping = [name for part in random for name in part.columns]
    return Formula(
        outcome,
        fixed,
        offsets,
        random,
        predictors,
        tuple(dict.fromkeys(needed + grouping)),
        frozenset(grouping) - frozenset(needed),
    )


def read_right_side(right: Node) -> RightSide:
    """Return the terms, offsets and variables of what follows a formula's `~`."""
    ordinary, offsets, bars = [], {}, []
    for added, node in split_sum(right):
        if node.kind != "random" and not node.calls("offset"):
            ordinary.append((added, node))
        elif not added:
            refuse(node.position, f"{node.text} cannot be subtracted.")
        elif node.kind == "random":
            bars.append(node)
        elif len(node.operands) != 1:
            refuse(node.position, "offset is written offset(x).")
        else:
            offsets[node.text] = checked_variable(node.operands[0])
    fixed, random = _Expansion().terms(ordinary), _random_parts(bars)

    sides = [fixed, *(terms for part in random for terms, _ in part.effects)]
    predictors = {node.text: node for side in sides for term in side.terms for node in term}
    return RightSide(fixed, tuple(offsets.values()), random, tuple(predictors.values()))


def split_sum(node: Node, added: bool = True) -> Iterator[tuple[bool, Node]]:
    """The pieces of a sum, each with whether it is added or taken away."""
    if node.joins_with("+", "-"):
        for symbol, operand in zip(("+", *node.symbols), node.operands, strict=True):
            yield from split_sum(operand, added == (symbol == "+"))
    elif node.kind == "sign" and not node.is_condition:
        yield from split_sum(node.operands[0], added == (node.symbols[0] == "+"))
    elif node.kind == "brackets" and added:
        # A subtraction reaches no further than its brackets.
        inner = list(split_sum(node.operands[0]))
        yield from inner if all(sign for sign, _ in inner) else [(added, node)]
    else:
        yield added, node


class _Expansion:
    """Wilkinson and Rogers's algebra, on terms held as sets of their variables' spellings."""

    def __init__(self) -> None:
        self._variables: dict[str, Node] = {}
        self._intercept = True
        self._work = 0

    def terms(self, summands: Iterable[tuple[bool, Node]]) -> Terms:
        terms = sorted(self._sum(summands, outermost=True), key=len)
        order = {text: index for index, text in enumerate(self._variables)}
        ordered = (sorted(term, key=order.__getitem__) for term in terms)
        return Terms(self._intercept, _by_column([self._variables[v] for v in t] for t in ordered))

    def _sum(self, summands: Iterable[tuple[bool, Node]], outermost: bool) -> _TermSet:
        total: _TermSet = {}
        for added, node in summands:
            if outermost and node.text in ("0", "1"):
                self._intercept = added == (node.text == "1")
                continue
            terms = self._expand(node, outermost and added)
            total = total | terms if added else {term: None for term in total if term not in terms}
            self._limit(total, node)
        return total

    def _expand(self, node: Node, outermost: bool = False) -> _TermSet:
        if node.kind == "brackets":
            return self._sum(split_sum(node.operands[0]), outermost)
        if node.kind == "number":
            refuse(
                node.position,
                f"the number {node.text} is not a term here. Add 0 or 1 for the intercept, "
                "and put arithmetic inside I( ).",
            )
        if node.joins_with("|", "||"):
            refuse(
                node.position,
                "a random term has one bar, as in (1 | school), and a comparison goes inside I( ).",
            )
        if node.is_condition:
            refuse(node.position, f"put a comparison inside I( ), as in I({node.text}).")
        if node.kind == "sign":
            refuse(node.position, f"put arithmetic inside I( ), as in I({node.text}).")
        if node.kind != "chain":
            checked_variable(columns_of_basis(node)[0])
            self._variables.setdefault(node.text, node)
            return {frozenset([node.text]): None}
        terms = self._expand(node.operands[0])
        if node.joins_with("^"):
            return self._power(terms, node)
        for symbol, operand in zip(node.symbols, node.operands[1:], strict=True):
            other = self._expand(operand)
            if symbol == "/":
                terms = terms | self._cross({frozenset().union(*terms): None}, other, node)
            elif symbol == "%in%":
                terms = self._cross(terms, {frozenset().union(*other): None}, node)
            else:
                crossed = self._cross(terms, other, node)
                terms = terms | other | crossed if symbol == "*" else crossed
            self._limit(terms, node)
        return terms

    def _power(self, base: _TermSet, node: Node) -> _TermSet:
        degree = node.operands[1].text
        if len(base) < 2 or not degree.isdecimal() or float(degree) < 1:
            refuse(
                node.position,
                f"for a power, write I({node.text}). Outside I( ), '^' gives the interactions "
                "of a sum up to a whole degree, as in (a + b + c)^2.",
            )
        terms = base
        for _ in range(int(min(float(degree), len(base))) - 1):
            terms = self._cross(base, terms, node)
        return terms

    def _cross(self, left: _TermSet, right: _TermSet, node: Node) -> _TermSet:
        crossed: _TermSet = {}
        for one in left:
            crossed.update(dict.fromkeys(one | other for other in right))
            self._limit(crossed, node)
            self._work += len(right)
        return crossed

    def _limit(self, terms: _TermSet, node: Node) -> None:
        # Terms that cancel or repeat take time without showing in the count.
        if len(terms) > MAX_TERMS or self._work > 100 * MAX_TERMS:
            refuse(node.position, f"this expands to more than the limit of {MAX_TERMS} terms.")


def _by_column(terms: Iterable[list[Node]]) -> tuple[Term, ...]:
    """Each column of a polynomial or a spline is a variable of its own from here on.

    Those columns count towards the limit on coefficients, and not towards that on terms.
    """
    columns: dict[frozenset[str], Term] = {}
    for term in terms:
        combinations = product(*map(columns_of_basis, reversed(term)))
        for backwards in islice(combinations, MAX_COEFFICIENTS + 1):
            columns.setdefault(frozenset(node.text for node in backwards), backwards[::-1])
        if len(columns) > MAX_COEFFICIENTS:
            limit = f"the limit of {MAX_COEFFICIENTS:,} coefficients"
            refuse(term[0].position, f"this expands to more than {limit}.")
    return tuple(columns.values())


def _random_parts(bars: list[Node]) -> tuple[RandomPart, ...]:
    if len(bars) > 10 * MAX_GROUPINGS:
        raise InputError(f"The formula has more than {10 * MAX_GROUPINGS} random terms.")
    parts: dict[frozenset[str], RandomPart] = {}
    for bar in bars:
        terms = _Expansion().terms(split_sum(bar.operands[0]))
        if not terms.intercept and not terms.terms:
            refuse(bar.position, f"{bar.text} has no effect to vary.")
        for columns in _levels(bar.operands[1]):
            part = parts.get(frozenset(columns), RandomPart(columns, ()))
            effects = (*part.effects, (terms, bar.symbols[0] == "|"))
            intercept_first = sorted(effects, key=lambda effect: not effect[0].intercept)
            parts[frozenset(columns)] = RandomPart(part.columns, tuple(intercept_first))
            if len(parts) > MAX_GROUPINGS:
                refuse(bar.position, f"the limit is {MAX_GROUPINGS} grouping factors.")
    return tuple(parts.values())


def _levels(node: Node) -> Iterator[tuple[str, ...]]:
    """The columns of each grouping factor after a bar: `a/b` gives a, then a and b."""
    if node.kind == "brackets":
        yield from _levels(node.operands[0])
    elif node.joins_with("/"):
        above: tuple[str, ...] = ()
        for operand in node.operands:
            for columns in _levels(operand):
                above = tuple(dict.fromkeys(above + columns))
                yield above
    else:
        check_groups(node)
        yield tuple(dict.fromkeys(node.columns()))


def _check_outcome(node: Node) -> None:
    if node.calls("cbind"):
        if len(node.operands) != 2:
            refuse(node.position, "cbind is written cbind(successes, failures).")
        for operand in node.operands:
            check_arithmetic(operand)
        if not node.columns():
            refuse(node.position, f"'{node.text}' uses no column.")
    elif node.kind == "chain":
        refuse(node.position, f"a model has one outcome. For arithmetic, write I({node.text}).")
    else:
        checked_variable(node)
