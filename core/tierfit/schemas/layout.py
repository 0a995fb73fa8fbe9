"""How the groups of a generator's formula lie within and across one another."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from tierfit.errors import InputError
from tierfit.model.formula import Formula
from tierfit.model.formula.syntax import Node


@dataclass(frozen=True)
class Layout:
    """The columns whose groups a generator makes.

    tops           those that lie within no other. Several are crossed with one another
    variance_keys  by the name of each grouping, its key in the generator's `variances`
    inner, outer   the column of subgroups, if there is one, and the top column that holds it
    """

    tops: tuple[str, ...]
    variance_keys: Mapping[str, str]
    inner: str | None = None
    outer: str | None = None

    @property
    def is_crossed(self) -> bool:
        """Whether every group of one column meets every group of another."""
        return len(self.tops) > 1

    @property
    def columns(self) -> tuple[str, ...]:
        """The top columns, and then that of the subgroups."""
        return self.tops if self.inner is None else (*self.tops, self.inner)

    @property
    def lowest(self) -> tuple[str, ...]:
        """The columns whose every combination has rows of its own."""
        return tuple(self.inner if self.inner and top == self.outer else top for top in self.tops)

    def second_within_first(self) -> "Layout":
        """Return the nested reading of `(1 | a) + (1 | b)`, in which no `b` is in two of `a`."""
        outer, inner = self.tops
        return replace(self, tops=(outer,), inner=inner, outer=outer)


def layout_of(formula: Formula, predictors: Collection[str]) -> Layout:
    """Read the layout from the random terms: `a/b` is nested, and separate terms are crossed.

    One of the `predictors`, as in `(1 | subject:cond)`, divides groups and makes none of its own.
    """
    if not formula.random:
        raise InputError("The generator's formula needs one grouping or more, as in (1 | school).")
    tops: list[str] = []
    inner = outer = None
    variance_keys = {}
    for part in sorted(formula.random, key=lambda part: len(part.columns)):
        above = [name for name in part.columns if name in (*tops, inner)]
        added = [name for name in part.columns if name not in (*above, *predictors)]
        if len(added) > 1:
            raise InputError(
                f"The grouping {part.name} does not say which groups lie within which. Write "
                "(1 | a/b) for b within a, or (1 | a) + (1 | b) for crossed groups."
            )
        if added and above:
            if inner is not None or len(above) > 1:
                raise InputError(
                    "Only one kind of group can be simulated within another, as in "
                    f"(1 | school/class), so the grouping {part.name} is one too many."
                )
            inner = added[0]
            outer = above[0]
        else:
            tops += added
        is_plain = added and not any(name in predictors for name in part.columns)
        variance_keys[part.name] = added[0] if is_plain else part.name
    if not tops:
        raise InputError("A grouping column cannot also be a predictor.")
    return Layout(tuple(tops), variance_keys, inner, outer)


def predictor_columns(formula: Formula) -> list[str]:
    """Return the columns that are neither the outcome nor groups, going by the formula alone."""
    groups = {name for part in formula.random for name in part.columns}
    groups -= {_bare(node).label for node in formula.predictors}
    groups |= {part.columns[0] for part in formula.random if len(part.columns) == 1}
    return [name for name in formula.columns if name not in (*groups, *formula.outcome.columns())]


def categorical_columns(formula: Formula, layout: Layout) -> set[str]:
    """Return the predictors of which the formula makes a category or a group for each value."""
    factors = [_bare(node) for node in formula.predictors if node.calls("factor")]
    names = {node.label for node in factors if node.kind == "name"}
    names |= {name for part in formula.random for name in part.columns}
    return names - set(layout.columns)


def _bare(node: Node) -> Node:
    return node.operands[0] if node.calls("factor") else node
