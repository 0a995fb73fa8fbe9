"""A model's terms in R, so that R builds the columns that tierfit built.

Factors go by name where both programs give them contrasts. Elsewhere the programs' rules differ, as
for `x:z + x:f`, and each column is written out as a product of indicators and contrasts.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import NamedTuple

from tierfit.model.coding_registry import CODINGS
from tierfit.model.design import INTERCEPT
from tierfit.model.design_columns import Columns
from tierfit.model.factor_coding import CodedFactor
from tierfit.model.formula import RandomPart, Terms, read_formula
from tierfit.model.formula.further_inputs import all_predictors
from tierfit.model.formula.one_sided import read_one_sided
from tierfit.model.formula.syntax import Node
from tierfit.model.grouping import Grouping
from tierfit.model.partitions import Factor
from tierfit.model.terms.coding import Coder, Makeup
from tierfit.model.terms.functions import evaluate
from tierfit.report.exports.r.expressions import Variables
from tierfit.report.exports.r.spelling import string
from tierfit.result import FitResult


class Side(NamedTuple):
    """The terms of a formula in R, or of one block of correlated random effects."""

    intercept: bool
    terms: Sequence[str]

    def __str__(self) -> str:
        return " + ".join(["1" if self.intercept else "0", *self.terms])


class Level(NamedTuple):
    """A grouping factor: its column in R, and its blocks of correlated effects."""

    grouping: Grouping
    column: str
    blocks: Sequence[Side]

    def bars(self) -> list[str]:
        """Return a random term for each block, such as `(1 + x | school)`."""
        return [f"({block} | {self.column})" for block in self.blocks]


class ModelTerms:
    """Spells the parts of a fitted model. Each call may add columns to the script's data."""

    def __init__(self, variables: Variables, result: FitResult) -> None:
        self.variables = variables
        self.columns = variables.columns
        self.result = result
        self.design = design = self.columns.samples[0].design
        self.formula = formula = read_formula(design.spec.formula)
        predictors = all_predictors(formula, design.spec)
        self._nodes = {node.text: node for node in predictors}
        self._values = {node.text: evaluate(node, self.columns.frame) for node in predictors}
        self._coder = Coder(self._values, design.factors, design.n_obs)

    def outcome(self) -> str:
        """Return the left side of the formula in R."""
        node = self.formula.outcome
        if self.design.outcome.categories:
            return self.variables.categorical_outcome(node)
        if node.calls("cbind"):
            return f"cbind({', '.join(map(self.variables.numbers, node.operands))})"
        return self.variables.numbers(node)

    def offsets(self) -> list[str]:
        """Return the names of the offsets' columns."""
        return [self.variables.numbers(node) for node in self.formula.offsets]

    def outcome_less_offsets(self) -> str:
        """Return the name of the outcome less its offsets, for packages that ignore `offset()`."""
        outcome = self.outcome()
        if offsets := self.offsets():
            return self.columns.computed(f"{outcome}_less_offset", " - ".join([outcome, *offsets]))
        return outcome

    def fixed(self, *, by_column: bool = False) -> Side:
        """Return the fixed part, without the columns that tierfit left out as aliased."""
        side = self.formula.fixed
        reported = {row.term for row in self.result.fixed}
        if self.design.family.has_thresholds:
            side = replace(side, intercept=True)
            reported.add(INTERCEPT)
        prefix = ""
        if self.design.family.has_predictor_per_category and self.result.categories:
            prefix = f"{self.result.categories[1]}/"
        kept = [name for name in self.design.fixed.names if prefix + name in reported]
        return self._side(side, kept, by_column)

    def part(self, name: str) -> Side:
        """Return the formula of a predictor beside the mean, without its aliased columns."""
        side = read_one_sided(self.design.spec.part_formulas[name], name, self.formula).terms
        return self._side(side, [row.term for row in self.result.parts[name]], by_column=False)

    def levels(self, *, by_column: bool = False) -> list[Level]:
        """Return the grouping factors, from the fewest groups to the most."""
        parts = {part.name: part for part in self.formula.random}
        return [
            self._level(parts[grouping.name], grouping, by_column)
            for grouping in self.design.groupings
        ]

    def slope_columns(self, side: Terms, kept: Collection[str]) -> list[str]:
        """Return the name of a column of numbers for each of these slopes of a side."""
        products = self._side(side, kept, by_column=True).terms
        return [self.as_column(product) for product in products]

    def as_column(self, product: str) -> str:
        """Return the name of a column that holds a term of numbers, such as `x:z`."""
        if ":" not in product:
            return product
        return self.columns.computed(product, product.replace(":", " * "))

    def _level(self, part: RandomPart, grouping: Grouping, by_column: bool) -> Level:
        sides = {name: side for side, _ in part.effects for name in self._coder.makeup(side)}
        blocks = [
            self._side(sides[names[0]], names, by_column)
            for names in _names_by_block(grouping.columns, grouping.blocks)
        ]
        return Level(grouping, self.columns.grouping(part), blocks)

    def _side(self, side: Terms, kept: Collection[str], by_column: bool) -> Side:
        makeup = self._coder.makeup(side)
        if not by_column and len(kept) == len(makeup) and self._has_every_margin(side):
            terms = [":".join(map(self._by_name, term)) for term in side.terms]
            return Side(side.intercept, terms)
        products = [
            self._product(parts) for name, parts in makeup.items() if parts and name in kept
        ]
        return Side(side.intercept and INTERCEPT in kept, products)

    def _has_every_margin(self, side: Terms) -> bool:
        """Whether each term less one of its factors is a term too, so that all have contrasts."""
        terms = {frozenset(node.text for node in term) for term in side.terms}
        margins = {
            term - {text}
            for term in terms
            for text in term
            if isinstance(self._values[text], Factor)
        }
        return margins <= (terms | {frozenset()} if side.intercept else terms)

    def _by_name(self, node: Node) -> str:
        """Return a variable's name, having given a factor its contrasts."""
        name = self.variables.predictor(node)
        factor = self.design.factors.get(node.text)
        if factor and not factor.has_reference:
            columns = ", ".join(string(f"[{column}]") for column in factor.columns)
            self.columns.set_contrasts(name, _contrast_matrix(factor), f"c({columns})")
        return name

    def _product(self, parts: Makeup) -> str:
        names = []
        for part in parts:
            node = self._nodes[part.variable]
            values = self._values[part.variable]
            if isinstance(values, Factor) and part.category is not None:
                names.append(self.variables.indicator(node, values, part.category))
            elif part.contrast is not None:
                matrix = _contrast_matrix(self.design.factors[part.variable])
                rows = f"as.integer({self.variables.predictor(node)})"
                column = f"unname({matrix}[{rows}, {part.contrast + 1}])"
                names.append(self.columns.computed(part.name, column))
            else:
                names.append(self.variables.predictor(node))
        return ":".join(names)


def _contrast_matrix(factor: CodedFactor) -> str:
    """Return R's code for a factor's contrast matrix."""
    if isinstance(factor.coding, str):
        return f"{CODINGS[factor.coding].in_r}({len(factor.categories)})"
    columns = (f"c({', '.join(map(repr, column))})" for column in factor.matrix.T.tolist())
    return f"cbind({', '.join(columns)})"


def _names_by_block(columns: Columns, sizes: Sequence[int]) -> list[Sequence[str]]:
    return [columns.names[start:end] for start, end in pairwise(accumulate(sizes, initial=0))]


def formula_code(outcome: str, fixed: Side, offsets: Sequence[str], levels: Sequence[Level]) -> str:
    """Return a formula in lme4's notation."""
    bars = [bar for level in levels for bar in level.bars()]
    terms = [str(fixed), *(f"offset({name})" for name in offsets), *bars]
    return f"{outcome} ~ {' + '.join(terms)}"
