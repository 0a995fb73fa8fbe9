"""A term's effect as weights on the fixed columns, when it interacts with other variables.

In y = β₀ + β₁x + β₂w + β₃xw, the effect of x is β₁ + β₃w, so it needs a place for the moderator w.
"""

import math
from functools import cached_property
from statistics import fmean

import numpy as np
from scipy import linalg

from tierfit.arrays import Floats, Ints
from tierfit.inference.pooling.fitted import AnyFitted
from tierfit.inference.rounding import column_mean, without_noise
from tierfit.model.derived.nested_factors import Cells, NestedFactors, linked_sets
from tierfit.model.derived.recoding import Coding
from tierfit.model.derived.term_columns import TermColumns, term_columns
from tierfit.model.formula import read_formula
from tierfit.schemas.coefficient_tests import ModeratorPlace

_INTERCEPT = TermColumns("", [0], (), frozenset(), [{}])


class TermEffects:
    """The fixed terms of a fit, with its numeric moderators at their means or at zero.

    written  the terms of the formula
    terms    those that have columns, without the intercept
    held     each numeric moderator's place, by the name that the coefficients give it
    """

    def __init__(self, fitted: AnyFitted, place: ModeratorPlace) -> None:
        # Imputations share their terms and categories. `_mean` reads the values of all.
        self._design = design = fitted.single_fits[0].design
        formula = read_formula(design.spec.formula)
        self.written = formula.fixed.terms
        self.terms = term_columns(design.fixed, self.written)
        has_intercept = design.fixed.values[0] is None
        self._with_intercept = [_INTERCEPT, *self.terms] if has_intercept else self.terms
        self._table = fitted.single_fits[0].table
        moderators = _numeric_moderators(self.terms)
        self._places = {
            name: _mean(fitted, self.terms, name) if place == "mean" else 0.0 for name in moderators
        }
        self.held = {
            node.label: self._places[node.text]
            for node in formula.predictors
            if node.text in moderators
        }

    def averaged(self, term: TermColumns) -> Floats:
        """Return the comparisons that a term stands for, averaged equally over the other factors.

        They are differences from the first category, so that no test depends on the coding. The
        shape is (n_comparisons, n_fixed_columns).
        """
        families = [(cells, self._comparisons(term, cells)) for cells in self._families]
        count = math.prod(len(comparisons) for _, comparisons in families)
        weights = np.zeros((count, len(self._design.fixed.names)))
        for other in self._with_intercept:
            if product := self._product_beyond(term, other):
                involved = self._factors_of(term) | self._factors_of(other)
                block = np.full((1, len(other.positions)), product)
                for cells, comparisons in families:
                    if not involved.isdisjoint(cells):
                        values = _product(comparisons, self._in_cells(other, cells))
                        block = linalg.khatri_rao(block, values)
                weights[:, other.positions] = block
        return weights

    def has_nested_factor(self, other: TermColumns, term: TermColumns) -> bool:
        """Return whether `other` adds a factor that is nested in one of the term's."""
        factors = self._factors_of(term)
        added = self._factors_of(other) - factors
        return any(factors.intersection(self._nested.within.get(name, ())) for name in added)

    def at_reference(self, term: TermColumns) -> Floats:
        """Return a row for each of the term's coefficients, as centring the moderators gives it.

        The other factors stay where their contrasts are zero, which under treatment coding is the
        first category.
        """
        weights = np.zeros((len(term.positions), len(self._design.fixed.names)))
        weights[range(len(weights)), term.positions] = 1.0
        for other in self.terms:
            if other.numbers != term.numbers and (product := self._product_beyond(term, other)):
                block = np.full((len(term.positions), len(other.positions)), product)
                for factor in term.categories[0] | other.categories[0]:
                    block *= _product(
                        self._readings(term, factor), self._by_category(other, factor)
                    )
                weights[:, other.positions] = block
        return weights

    def _product_beyond(self, term: TermColumns, other: TermColumns) -> float:
        """Multiply the places of the numbers that `other` adds; 0 if it lacks one of the term's."""
        if not term.numbers <= other.numbers:
            return 0.0
        return math.prod(
            self._places.get(name, 0.0) for name in sorted(other.numbers - term.numbers)
        )

    def _factors_of(self, term: TermColumns) -> set[str]:
        return {self._design.factors[factor].name for factor in term.categories[0]}

    @cached_property
    def _nested(self) -> NestedFactors:
        return NestedFactors(Coding(self._table, self._design))

    @cached_property
    def _families(self) -> list[Cells]:
        """The cells of each set of nested factors, and the categories of each other factor."""
        names = {name for term in self.terms for name in self._factors_of(term)}
        if not names:
            return []
        return list(map(self._nested.cells, linked_sets(names, self._nested.families())))

    def _comparisons(self, term: TermColumns, cells: Cells) -> Floats:
        """Return weights on a family's cells: one row if the term has none of its factors."""
        factors = self._design.factors
        written = {factors[f].name: f for f in term.categories[0] if factors[f].name in cells}
        weights = self._nested.weights(cells, cells)
        if not written:
            return weights[None] / weights.sum()
        # A nested factor's categories are compared within each category of the outer ones.
        names = self._nested.with_outer(written)
        outer = {other for name in written for other in self._nested.within.get(name, ())}
        keys, places = np.unique([cells[name] for name in names], axis=1, return_inverse=True)
        rows = (places == np.arange(keys.shape[1])[:, None]) * weights
        rows /= rows.sum(axis=1, keepdims=True)
        for position, name in enumerate(names):
            if name not in outer and not self._is_complete(term, written[name]):
                first = _first_alike(np.delete(keys, position, axis=0))
                is_later = first != np.arange(first.size)
                rows = (rows - rows[first])[is_later]
                keys = keys[:, is_later]
        return rows

    def _in_cells(self, term: TermColumns, cells: Cells) -> Floats:
        """Return what a family's factors put into the term's columns, (n_cells, n_columns)."""
        values = np.ones((len(next(iter(cells.values()))), len(term.positions)))
        for factor in term.categories[0]:
            if (name := self._design.factors[factor].name) in cells:
                values *= self._by_category(term, factor)[cells[name]]
        return values

    def _by_category(self, term: TermColumns, factor: str) -> Floats:
        """Return what a factor puts into the term's columns, (n_categories, n_columns)."""
        coded = self._design.factors[factor]
        if factor not in term.categories[0]:
            return np.ones((len(coded.categories), len(term.positions)))
        return coded.values_of(_keys(term, factor))

    def _readings(self, term: TermColumns, factor: str) -> Floats:
        """Return each coefficient as weights on a factor's categories, (n_columns, n_categories).

        They are rows of [1 C]⁻¹, the first of which is for a term without the factor.
        """
        coded = self._design.factors[factor]
        if factor in term.categories[0] and self._is_complete(term, factor):
            return self._by_category(term, factor).T
        inverse = np.linalg.inv(np.column_stack([np.ones(len(coded.categories)), coded.matrix]))
        if factor not in term.categories[0]:
            return inverse[[0] * len(term.positions)]
        return inverse[[1 + coded.contrast_keys.index(key) for key in _keys(term, factor)]]

    def _is_complete(self, term: TermColumns, factor: str) -> bool:
        """Whether the term has an indicator for each of the factor's categories."""
        return len(set(_keys(term, factor))) == len(self._design.factors[factor].categories)


def _product(left: Floats, right: Floats) -> Floats:
    """Return the matrix product, with an exact zero where its terms cancel."""
    return without_noise(left @ right, np.abs(left) @ np.abs(right))


def _first_alike(keys: Ints) -> Ints:
    """Return, for each column of `keys`, the position of the first one that equals it."""
    if not len(keys):
        return np.zeros(keys.shape[1], np.int64)
    _, first, places = np.unique(keys, axis=1, return_index=True, return_inverse=True)
    return first[places]


def _mean(fitted: AnyFitted, terms: list[TermColumns], name: str) -> float:
    """Return a number's mean over the rows used, and over any imputations."""
    term = next(term for term in terms if name in term.numbers)
    designs = [fit.design for fit in fitted.single_fits]
    return fmean(column_mean(term.values_of(name, d.fixed), d.population) for d in designs)


def _keys(term: TermColumns, factor: str) -> list[str]:
    return [categories[factor] for categories in term.categories]


def _numeric_moderators(terms: list[TermColumns]) -> set[str]:
    """Return the numbers by which an interaction changes the effect of another term."""
    moderators: set[str] = set()
    for term in terms:
        factors = term.categories[0].keys()
        for other in terms:
            if term.numbers < other.numbers and (
                term.numbers or factors & other.categories[0].keys()
            ):
                moderators |= other.numbers - term.numbers
    return moderators
