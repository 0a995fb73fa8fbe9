"""A formula as lists that can be edited, and those lists as a formula again."""

from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, field
from functools import lru_cache

from tierfit.errors import InputError
from tierfit.model.formula import Terms, read_formula
from tierfit.model.formula.expressions import columns_of_basis
from tierfit.model.formula.syntax import Node, parse_expression, quote

# The spellings of the variables that a term multiplies.
Term = tuple[str, ...]
# The columns whose combinations are the groups, outermost first.
Group = tuple[str, ...]


@dataclass
class Side:
    """The fixed part, what stands before a random term's bar, or a one-sided formula.

    An `unticked` term stays among the `terms`, so that ticking it again puts it in its old place.
    """

    intercept: bool = True
    terms: list[Term] = field(default_factory=list)
    unticked: set[frozenset[str]] = field(default_factory=set)

    @classmethod
    def of(cls, side: Terms) -> "Side":
        """A curve that has all its columns is one variable."""
        terms = [tuple(node.text for node in term) for term in side.terms]
        picks = (node for term in side.terms for node in term if node.kind == "pick")
        for curve in {whole(node).text: whole(node) for node in picks}.values():
            terms = _with_whole_curve(terms, curve)
        return cls(side.intercept, terms)

    def has(self, term: Term) -> bool:
        return any(set(term) == set(known) for known in self.terms)

    def tick(self, term: Term, on: bool = True) -> None:
        """Tick or untick a term. A new one joins at the end."""
        if on:
            self.unticked.discard(frozenset(term))
            if not self.has(term):
                self.terms.append(term)
        elif self.has(term):
            self.unticked.add(frozenset(term))

    def drop_unticked(self) -> None:
        """Remove the unticked terms for good."""
        self.terms = [term for term in self.terms if frozenset(term) not in self.unticked]
        self.unticked = set()

    def remove_variables(self, is_unwanted: Callable[[str], bool]) -> None:
        """Remove every term that holds an unwanted variable."""
        self.terms = [term for term in self.terms if not any(map(is_unwanted, term))]

    def respell(self, spelling: Callable[[str], str]) -> None:
        """Give each variable its new spelling. Terms that become the same are merged."""
        terms, unticked = self.terms, self.unticked
        self.terms, self.unticked = [], set()
        for term in terms:
            self.tick(tuple(dict.fromkeys(map(spelling, term))))
        self.unticked = {frozenset(map(spelling, term)) for term in unticked}

    def summands(self) -> list[str]:
        return ["1" if self.intercept else "0", *map(":".join, sorted(self.terms, key=len))]


@dataclass
class Bar:
    """One random term."""

    columns: Group
    side: Side = field(default_factory=Side)
    correlated: bool = True
    ticked: bool = True

    @property
    def effects(self) -> str:
        # Even a single term, such as a factor or a curve, may be several effects.
        bar = "||" if self.side.terms and not self.correlated else "|"
        return f"{' + '.join(self.side.summands())} {bar}"


@dataclass
class Sketch:
    """A whole formula. Its outcome is empty until one is chosen."""

    outcome: str = ""
    fixed: Side = field(default_factory=Side)
    offsets: list[str] = field(default_factory=list)
    bars: list[Bar] = field(default_factory=list)

    @classmethod
    def of(cls, text: str) -> "Sketch":
        """Return the sketch of a formula. That of an empty or half-typed one is empty."""
        try:
            formula = read_formula(text)
        except InputError:
            return cls()
        bars = [
            Bar(part.columns, Side.of(terms), correlated)
            for part in formula.random
            for terms, correlated in part.effects
        ]
        offsets = [node.text for node in formula.offsets]
        return cls(formula.outcome.text, Side.of(formula.fixed), offsets, bars)

    @property
    def outcome_name(self) -> str:
        """The outcome without its trials: a column's name, or the spelling of an expression."""
        return successes_of(node_of(self.outcome)).label if self.outcome else ""

    @property
    def outcome_columns(self) -> list[str]:
        return node_of(self.outcome).columns() if self.outcome else []

    @property
    def has_trials(self) -> bool:
        return bool(self.outcome) and node_of(self.outcome).calls("cbind")

    @property
    def sides(self) -> list[Side]:
        return [self.fixed, *(bar.side for bar in self.bars)]

    @property
    def variables(self) -> list[str]:
        return list(dict.fromkeys(x for side in self.sides for term in side.terms for x in term))

    @property
    def predictors(self) -> set[str]:
        """The columns that the variables are made of."""
        return {name for variable in self.variables for name in columns_measured(variable)}

    @property
    def groups(self) -> list[Group]:
        return list(dict.fromkeys(bar.columns for bar in self.bars))

    @property
    def forms_without_square(self) -> list[str]:
        """The variables that are categories or curves."""
        return [x for x in self.variables if node_of(x).calls("factor", "poly", "ns")]

    def is_plain_number(self, column: str) -> bool:
        """Say whether a column stands among the predictors as it is, and nowhere as a factor."""
        variables = self.variables
        return quote(column) in variables and f"factor({quote(column)})" not in variables

    def bars_of(self, columns: Iterable[str]) -> list[Bar]:
        return [bar for bar in self.bars if bar.columns == tuple(columns)]

    def remove_variables(self, is_unwanted: Callable[[str], bool]) -> None:
        """Remove them with every interaction and random slope that holds one."""
        for side in self.sides:
            side.remove_variables(is_unwanted)

    def write(self) -> str:
        fixed = self.fixed.summands()
        if self.fixed.intercept and self.fixed.terms:
            del fixed[0]
        offsets = [f"offset({offset})" for offset in self.offsets]
        return f"{self.outcome} ~ {' + '.join([*fixed, *offsets, *self._random_terms()])}"

    def _random_terms(self) -> list[str]:
        written: list[tuple[Bar, str]] = []
        for bar in self.bars:
            groups = spell_groups(bar.columns)
            if written:
                above, path = written[-1]
                if above.effects == bar.effects and above.columns == bar.columns[:-1]:
                    groups = f"{path}/{quote(bar.columns[-1])}"
                    written.pop()
            written.append((bar, groups))
        return [f"({bar.effects} {groups})" for bar, groups in written]


def _with_whole_curve(terms: list[Term], curve: Node) -> list[Term]:
    """Join the terms that differ only in their column of a curve, if all its columns are there."""
    columns = {column.text for column in columns_of_basis(curve)}
    present = set(map(frozenset, terms))
    joined: dict[frozenset[str], Term] = {}
    for term in terms:
        rest = frozenset(term) - columns
        if len(rest) == len(term) - 1 and all(rest | {column} in present for column in columns):
            term = tuple(curve.text if variable in columns else variable for variable in term)
        joined.setdefault(frozenset(term), term)
    return list(joined.values())


def read_side(one_sided: str | None) -> Side:
    """Return the predictors of a one-sided formula, or none if it cannot be read."""
    terms = "1" if one_sided is None else one_sided.strip().removeprefix("~")
    return Sketch.of(f"`the left side` ~ {terms}").fixed


def spell_side(side: Side) -> str | None:
    """Return these predictors as a one-sided formula, or None if there are none."""
    return f"~ {' + '.join(side.summands()[1:])}" if side.terms else None


@lru_cache(maxsize=4096)
def node_of(variable: str) -> Node:
    """Parse a variable's spelling, which each edit asks about many times."""
    return parse_expression(variable)


def columns_measured(variable: str) -> list[str]:
    """Return the columns that a variable is made of, but not those that say where to centre it."""
    return _measured(node_of(variable))


def _measured(node: Node) -> list[str]:
    operands = node.operands[:1] if node.calls("center", "mean") else node.operands
    return [name for inner in operands for name in _measured(inner)] if operands else node.columns()


def recoded(variable: str, old: str, new: str) -> str:
    """Return a variable's spelling once a predictor has a new form, which its square shares."""
    return {old: new, spell_square(old): spell_square(new)}.get(variable, variable)


def recentred(variable: str, regroup: Callable[[Group], Group]) -> str:
    """Return a variable's spelling once the groups of its centring or mean have changed."""
    node = node_of(variable)
    if node.calls("center", "mean") and len(node.operands) == 2:
        measured, old = recentred(node.operands[0].text, regroup), tuple(node.operands[1].columns())
        new = regroup(old)
        if not new and node.calls("center"):
            return f"center({measured})"
        groups = spell_groups(new) if new and new != old else node.operands[1].text
        return f"{node.symbols[0]}({measured}, {groups})"
    for operand in node.operands:
        variable = variable.replace(operand.text, recentred(operand.text, regroup))
    return variable


def without(group: Group, columns: Container[str]) -> Group:
    """Return what is left of a group once some columns have left it."""
    return tuple(name for name in group if name not in columns)


def whole(node: Node) -> Node:
    """`poly(x, 2)` for `poly(x, 2)[1]`; anything else as it is."""
    return node.operands[0] if node.kind == "pick" else node


def spell_square(variable: str) -> str:
    return f"I({variable}^2)"


def spell_exposure(column: str) -> str:
    return f"log({quote(column)})"


def spell_successes(successes: str, trials: str) -> str:
    return f"cbind({successes}, {quote(trials)} - {successes})"


def successes_of(outcome: Node) -> Node:
    return outcome.operands[0] if outcome.calls("cbind") else outcome


def spell_groups(columns: Iterable[str]) -> str:
    return ":".join(map(quote, columns))
