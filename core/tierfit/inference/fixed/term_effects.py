"""A term's effect as weights on the fixed columns, when it interacts with other variables.

In y = β₀ + β₁x + β₂w + β₃xw, the effect of x is β₁ + β₃w, so it needs a place for the moderator w.
"""

import math
from statistics import fmean

import numpy as np

from tierfit.arrays import Floats
from tierfit.inference.pooling.fitted import AnyFitted
from tierfit.inference.rounding import column_mean
from tierfit.model.derived.term_columns import TermColumns, term_columns
from tierfit.model.design import Design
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
        self._counts = _category_counts(design, self.terms)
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
        """Return a row for each of the term's columns, averaged equally over the other factors.

        A row compares the column's categories with the reference.
        """
        weights = np.zeros((len(term.positions), len(self._design.fixed.names)))
        for other in self._with_intercept:
            if product := self._product_beyond(term, other):
                factors = other.categories[0].keys() - term.categories[0].keys()
                n_cells = math.prod(map(self._n_levels, factors))
                weights[:, other.positions] = self._comparisons(term, other) * product / n_cells
        return weights

    def at_reference(self, term: TermColumns) -> Floats:
        """Return a row for each of the term's coefficients, as centring the moderators gives it.

        The other factors stay at their reference categories.
        """
        weights = np.zeros((len(term.positions), len(self._design.fixed.names)))
        weights[range(len(weights)), term.positions] = 1.0
        for other in self.terms:
            if other.numbers != term.numbers and (product := self._product_beyond(term, other)):
                is_reference = np.ones(len(other.positions), bool)
                for factor in other.categories[0].keys() - term.categories[0].keys():
                    keys = _keys(other, factor)
                    # The reference has a column only where every category has one.
                    is_reference &= (keys == keys[0]) & self._is_complete(other, factor)
                weights[:, other.positions] = (
                    self._comparisons(term, other) * product * is_reference
                )
        return weights

    def _product_beyond(self, term: TermColumns, other: TermColumns) -> float:
        """Multiply the places of the numbers that `other` adds; 0 if it lacks one of the term's."""
        if not term.numbers <= other.numbers:
            return 0.0
        return math.prod(
            self._places.get(name, 0.0) for name in sorted(other.numbers - term.numbers)
        )

    def _comparisons(self, term: TermColumns, other: TermColumns) -> Floats:
        """Return how each column of `other` enters the comparison that each of the term's makes."""
        signs = np.ones((len(term.positions), len(other.positions)))
        for factor in term.categories[0]:
            if factor in other.categories[0]:
                ours = _keys(term, factor)
                theirs = _keys(other, factor)
                # A category that has no column in the term is its reference.
                signs *= np.where(np.isin(theirs, ours), ours[:, None] == theirs, -1.0)
            else:
                signs *= self._is_complete(term, factor)
        return signs

    def _is_complete(self, term: TermColumns, factor: str) -> bool:
        """Whether the term has columns for all of the factor's categories."""
        keys = {categories[factor] for categories in term.categories}
        return sum(self._counts[factor][key] for key in keys) == self._design.n_obs

    def _n_levels(self, factor: str) -> int:
        counts = self._counts[factor]
        reference_has_no_column = sum(counts.values()) < self._design.n_obs
        return len(counts) + 1 if reference_has_no_column else len(counts)


def _mean(fitted: AnyFitted, terms: list[TermColumns], name: str) -> float:
    """Return a number's mean over the rows used, and over any imputations."""
    term = next(term for term in terms if name in term.numbers)
    designs = [fit.design for fit in fitted.single_fits]
    return fmean(column_mean(term.values_of(name, d.fixed), d.population) for d in designs)


def _keys(term: TermColumns, factor: str) -> np.ndarray:
    return np.array([categories[factor] for categories in term.categories])


def _category_counts(design: Design, terms: list[TermColumns]) -> dict[str, dict[str, int]]:
    """Count, by factor, the rows of each category that has a column. A reference may have none."""
    by_factor: dict[str, dict[str, int]] = {}
    for term in terms:
        for position, categories in zip(term.positions, term.categories, strict=True):
            for factor, key in categories.items():
                counts = by_factor.setdefault(factor, {})
                if key not in counts:
                    counts[key] = int(design.fixed.parts[position][key].sum())
    return by_factor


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
