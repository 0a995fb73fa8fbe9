"""A fitted model's coding, applied to other values of what it reads."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from tierfit.arrays import Floats, Ints
from tierfit.families import FAMILIES
from tierfit.model.columns.inputs import read_sources
from tierfit.model.columns.times import TYPES, TimeKind
from tierfit.model.design import Design
from tierfit.model.design_columns import Columns
from tierfit.model.formula import MAX_COEFFICIENTS, read_formula
from tierfit.model.formula.expressions import factor_name, label_test
from tierfit.model.formula.further_inputs import further_inputs
from tierfit.model.formula.syntax import COMPARISONS, Node
from tierfit.model.partitions import Factor, one_row_each
from tierfit.model.rows.frame import Frame, frame_of
from tierfit.model.terms.coding import Coder
from tierfit.model.terms.functions import evaluate, evaluate_numbers, evaluate_with_gaps
from tierfit.model.terms.random_terms import random_columns

# By name, each input's value in some rows: a number, or the index of a fitted category.
Inputs = Mapping[str, np.ndarray]
# Before an input's name: the values at which comparisons are made while it moves a little.
# A derivative must not be taken across the step of `I(x > 3)`.
UNMOVED = "\0"


class _ChosenValues(Frame):
    def row(self, index: int | np.integer) -> str:
        return "the chosen values" if self.rows is None else super().row(index)


class Coding:
    """The levels, centres and scales of a design, found again from its table.

    A model's inputs are the columns that its terms and offsets read. `mean(x, g)`,
    `center(x, g)` and `factor(expression)` count as inputs of their own, so that one can change
    while the others stay.

    inputs      their values in the fitted rows
    categories  the labels of those that are categorical
    """

    def __init__(self, table: pd.DataFrame, design: Design) -> None:
        self.design, spec = design, design.spec
        self.formula = formula = read_formula(spec.formula)
        self.frame = frame_of(read_sources(table, formula, spec), spec.levels, design.rows)
        self.frame.weights = design.population
        by_name = {part.name: part for part in formula.random}
        self.parts = [by_name[grouping.name] for grouping in design.groupings]
        self._side = formula.fixed
        if FAMILIES[spec.family].has_thresholds:
            self._side = replace(self._side, intercept=True)

        self.inputs: dict[str, np.ndarray] = {}
        self.categories: dict[str, list[str]] = {}
        self.nodes: dict[str, Node] = {}
        self._factors: set[str] = set()
        numeric = [leaf for node in formula.offsets for leaf in _leaves(node)]
        for node in formula.offsets:
            evaluate_numbers(node, self.frame)  # for its `standards`
        for node in formula.predictors:
            if isinstance(value := evaluate(node, self.frame), Factor):
                name = input_name(node)
                self._factors.add(node.text)
                self.nodes[name], self.inputs[name] = node, value.codes
                self.categories[name] = list(value.labels())
            else:
                numeric += _leaves(node)
        for column, _ in filter(None, map(label_test, numeric)):
            if column.label not in self.categories:
                factor = self.frame.categories(name := column.label)
                self.nodes[name], self.inputs[name] = column, factor.codes
                self.categories[name] = list(factor.labels())
        self._numeric = {leaf.text: input_name(leaf) for leaf in numeric}
        # A column may be used both ways, as in factor(time) + (time | id).
        self._category_numbers: dict[str, Floats] = {}
        for leaf in numeric:
            values, name = evaluate_numbers(leaf, self.frame), input_name(leaf)
            if name in self.categories:
                self._category_numbers[leaf.text] = values[self.examples(name)]
            else:
                self.nodes[name], self.inputs[name] = leaf, values

    def kind_of_time(self, name: str) -> TimeKind | None:
        """Say whether an input that counts days is a date or a duration, and None for any other."""
        source = None if name in self.categories else self.frame.sources.get(name)
        return next((kind for kind in TYPES if source and source.kind == kind), None)

    def examples(self, name: str) -> Ints:
        """Return a fitted row for each category of an input."""
        return one_row_each(self.inputs[name], len(self.categories[name]))

    def code(self, inputs: Inputs, n_rows: int, positions: Ints | None = None) -> Floats:
        """Return the fixed columns, each grouping's random columns and the offset, a row each.

        The shape is (columns + 1, n_rows). `positions` are the rows' places in a table, for
        messages.
        """
        frame = _ChosenValues({}, {}, positions)
        coder = self._coder(inputs, n_rows, frame)
        columns = [*coder.columns(self._side, MAX_COEFFICIENTS, "").values]
        for part, grouping in zip(self.parts, self.design.groupings, strict=True):
            columns += _named(random_columns(part, coder).columns, grouping.columns)
        matrix = np.zeros((len(columns) + 1, n_rows))
        for row, values in zip(matrix, columns, strict=False):
            row[:] = 1.0 if values is None else values
        for node in self.formula.offsets:
            matrix[-1] += evaluate_numbers(node, frame)
        return matrix

    def split(self, matrix: Floats) -> tuple[Floats, list[Floats], Floats]:
        """Return X′, each grouping's Z′ and the offset, from the matrix that `code` gives."""
        sides = [self.design.fixed, *(grouping.columns for grouping in self.design.groupings)]
        x, *z, offset = np.split(matrix, np.cumsum([len(side.names) for side in sides]))
        return x, z, offset[0]

    @cached_property
    def terms(self) -> dict[str, list[int]]:
        """The positions in `design.fixed` of each term's columns, apart from the intercept."""
        labels = {node.text: node.label for node in self.formula.predictors}
        first = {name: values[:1] for name, values in self.inputs.items()}
        coder = self._coder(first, 1, Frame({}, {}, None))
        terms: dict[str, list[int]] = {}
        for index, variables in enumerate(coder.variables(self._side, MAX_COEFFICIENTS, "")):
            if variables:
                terms.setdefault(":".join(labels[text] for text in variables), []).append(index)
        return terms

    def _coder(self, inputs: Inputs, n_rows: int, frame: Frame) -> Coder:
        frame.standards = self.frame.standards
        if unmoved := {n: inputs[UNMOVED + n] for n in self.inputs if UNMOVED + n in inputs}:
            self._give({**inputs, **unmoved}, frame)
            variables_and_offsets = (*self.formula.predictors, *self.formula.offsets)
            for node in (c for variable in variables_and_offsets for c in _steps(variable)):
                frame.given[node.text] = evaluate_with_gaps(node, frame)
        self._give(inputs, frame)
        variables: dict[str, Floats | Factor] = {}
        for node in self.formula.predictors:
            if node.text in self._factors:
                labels = self.categories[name := input_name(node)]
                variables[node.text] = Factor(inputs[name], len(labels), labels.copy)
            else:
                variables[node.text] = evaluate_numbers(node, frame)
        return Coder(variables, self.design.factors, n_rows)

    def _give(self, inputs: Inputs, frame: Frame) -> None:
        for text, name in self._numeric.items():
            numbers = self._category_numbers.get(text)
            frame.given[text] = inputs[name] if numbers is None else numbers[inputs[name]]


def input_names(*nodes: Node) -> list[str]:
    """Return the names of the inputs that some variables read, each once."""
    return list(dict.fromkeys(input_name(leaf) for node in nodes for leaf in _leaves(node)))


def input_name(leaf: Node) -> str:
    """Return an input's name: its column's, unless it is an expression that counts as an input."""
    if test := label_test(leaf):
        return test[0].label
    return factor_name(leaf)


def uses_groups(node: Node) -> bool:
    """Return whether this is `mean(x, g)` or `center(x, g)`."""
    return node.calls("mean", "center") and len(node.operands) == 2


def _is_leaf(node: Node) -> bool:
    return bool(
        node.kind == "name" or node.calls("factor") or uses_groups(node) or label_test(node)
    )


def _steps(node: Node) -> Iterator[Node]:
    """The parts of a variable that jump, and are flat between their jumps."""
    if _is_leaf(node):
        return
    if node.joins_with(*COMPARISONS) or node.calls("round"):
        yield node
    for operand in node.operands:
        yield from _steps(operand)


def _leaves(node: Node) -> Iterator[Node]:
    if _is_leaf(node):
        yield node
    else:
        for operand in node.operands:
            yield from _leaves(operand)


def _named(columns: Columns, wanted: Columns) -> list[Floats | None]:
    return [columns.values[columns.names.index(name)] for name in wanted.names]


def predictor_categories(table: pd.DataFrame, design: Design) -> dict[str, list[str]]:
    """Return each categorical predictor's labels, with the reference first."""
    if not any("[" in name for side in design.all_columns for name in side.names):
        return {}
    coding = Coding(table, design)
    categories = dict(coding.categories)
    for node in further_inputs(coding.formula, design.spec).predictors:
        if isinstance(value := evaluate(node, coding.frame), Factor):
            categories[input_name(node)] = list(value.labels())
    return categories
