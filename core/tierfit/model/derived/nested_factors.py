"""Fixed factors that are nested in others, such as therapies within kinds of therapy.

As in emmeans, b is nested in a if the formula says so, as `a/b` does, or if each category of b
occurs with only one of a. A mean for a category of a then averages over those of b that it has.
"""

from collections.abc import Collection, Iterable, Mapping
from itertools import permutations

import numpy as np
import pandas as pd

from tierfit.arrays import Floats, Ints
from tierfit.model.derived.recoding import Coding
from tierfit.model.partitions import Factor, combine, constant_within, one_row_each

# By the name of a factor, its category in each of some cells.
Cells = Mapping[str, Ints]


class NestedFactors:
    """The nesting among the factors of a model's fixed part.

    within  for each nested factor, all those that it is nested in, the outermost first
    """

    def __init__(self, coding: Coding) -> None:
        self._coding = coding
        coded = coding.design.factors
        terms = [
            [coded[node.text].name for node in term if node.text in coded]
            for term in coding.formula.fixed.terms
        ]
        factors = list(dict.fromkeys(name for term in terms for name in term))
        outer: dict[str, set[str]] = {name: set() for name in factors}
        for a, b in permutations(factors, 2):
            if b not in outer[a] and self._is_nested(b, a, terms):
                for name in factors:
                    if name == b or b in outer[name]:
                        outer[name] |= {a, *outer[a]}
        self._order = sorted(factors, key=lambda name: len(outer[name]))
        self.within = {b: self._in_order(outer[b]) for b in self._order if outer[b]}
        self._shares = {name: self._shares_of(name) for name in self.within}

    def _is_nested(self, inner: str, outer: str, terms: list[list[str]]) -> bool:
        kinds = {(outer in term, inner in term) for term in terms}
        if (False, True) not in kinds:
            return (True, False) in kinds
        if (True, True) in kinds:  # The formula crosses them, or nests them the other way.
            return False
        inner_factor = self._factor(inner)
        outer_factor = self._factor(outer)
        return inner_factor.size > outer_factor.size and constant_within(
            outer_factor.codes, inner_factor.codes, inner_factor.size
        )

    def _factor(self, name: str) -> Factor:
        labels = self._coding.categories[name]
        return Factor(self._coding.inputs[name], len(labels), labels.copy)

    def _in_order(self, names: Collection[str]) -> list[str]:
        return [name for name in self._order if name in names]

    def _shares_of(self, name: str) -> pd.Series:
        """Return 1 / n for each combination that occurs, where its outer cell has n categories."""
        names = [*self.within[name], name]
        combined = self._factor(names[0])
        for other in names[1:]:
            combined = combine(combined, self._factor(other))
        rows = one_row_each(combined.codes, combined.size)
        ones = pd.Series(1.0, _index({n: self._coding.inputs[n][rows] for n in names}, names))
        return 1.0 / ones.groupby(level=list(range(len(names) - 1))).transform("sum")

    def with_outer(self, names: Iterable[str]) -> list[str]:
        """Return the names, each once, and each after the factors that it is nested in."""
        return list(dict.fromkeys(n for name in names for n in (*self.within.get(name, ()), name)))

    def families(self) -> list[set[str]]:
        """Return each nested factor together with those that it is nested in."""
        return [{name, *outer} for name, outer in self.within.items()]

    def weights(self, cells: Cells, nested: Iterable[str]) -> Floats:
        """Return each cell's weight in a mean over some nested factors; 0 if it does not occur.

        `cells` must hold those factors and the ones that they are nested in. Names that are not of
        nested factors are passed over.
        """
        weights = np.ones(len(next(iter(cells.values()))))
        for name in self._in_order(self.within.keys() & nested):
            index = _index(cells, [*self.within[name], name])
            weights *= self._shares[name].reindex(index, fill_value=0.0).to_numpy()
        return weights

    def cells(self, names: Collection[str]) -> Cells:
        """Return the combinations of some factors that the nesting allows.

        The factors must include all those that any of them is nested in.
        """
        cells: dict[str, Ints] = {}
        count = 1
        for name in self._in_order(names):
            size = len(self._coding.categories[name])
            cells = {other: codes.repeat(size) for other, codes in cells.items()}
            cells[name] = np.tile(np.arange(size), count)
            occurs = self.weights(cells, [name]) > 0.0
            cells = {other: codes[occurs] for other, codes in cells.items()}
            count = int(occurs.sum())
        return cells


def _index(cells: Cells, names: list[str]) -> pd.MultiIndex:
    return pd.MultiIndex.from_arrays([cells[name].astype(np.int64) for name in names])


def linked_sets(names: Iterable[str], links: Iterable[set[str]]) -> list[set[str]]:
    """Divide the names into sets, so that those which share a link are in the same set."""
    sets = [{name} for name in sorted(names)]
    for link in links:
        joined = [linked for linked in sets if linked & link]
        if len(joined) > 1:
            sets = [linked for linked in sets if not linked & link]
            sets.append(set().union(*joined))
    return sets
