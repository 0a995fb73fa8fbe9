"""Which marginal means each contrast adds and subtracts, and what it is called."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product
from math import comb, prod
from typing import Any, NamedTuple

import numpy as np

from tierfit.arrays import Floats, Ints
from tierfit.errors import InputError
from tierfit.inference.predictions.mean_tables import MeanTable
from tierfit.model.columns.labels import some_of
from tierfit.model.derived.nested_factors import NestedFactors
from tierfit.schemas.predictions import MarginalMeansRequest
from tierfit.wording import quoted

MAX_CONTRASTS = 20_000
_ROUNDING = 1e-14


class _Axis(NamedTuple):
    """Categories that are compared with one another, and the position of the reference."""

    labels: list[str]
    reference: int


class Comparison(NamedTuple):
    """One contrast.

    pairs       the labels of the category that is compared and of its base, for each factor
    added       the rows of the means with the weight 1
    subtracted  those with the weight −1
    """

    pairs: list[tuple[str, str]]
    added: list[int]
    subtracted: list[int]

    def name(self, sign: str) -> str:
        """Return a name such as "b − a", or "(b − a) by (y − x)" for an interaction."""
        names = [f"{compared} {sign} {base}" for compared, base in self.pairs]
        return names[0] if len(names) == 1 else " by ".join(f"({name})" for name in names)


class Comparisons:
    """The contrasts of one table of means, within each setting of the other predictors."""

    def __init__(
        self, table: MeanTable, request: MarginalMeansRequest, nested: NestedFactors
    ) -> None:
        self._table = table
        self._request = request
        self._comparisons: list[Comparison] = []
        if request.contrasts == "none":
            return
        if request.interaction:
            _check_crossed(table.factors, nested)
        axes = [self._axes(rows) for rows in table.families]
        self._check_count(axes)
        for rows, family_axes in zip(table.families, axes, strict=True):
            self._comparisons += self._within(rows, family_axes)

    def __len__(self) -> int:
        return len(self._comparisons)

    def labels(self, sign: str) -> list[dict[str, Any]]:
        """Return the fields that name each `Contrast`."""
        table = self._table
        return [
            {"factor": table.name, "term": contrast.name(sign), "at": table.at[contrast.added[0]]}
            for contrast in self._comparisons
        ]

    def sides(self, by_mean: Floats) -> tuple[Floats, Floats]:
        """Return each contrast's sum of what it adds, and of what it subtracts, along axis 0."""
        added = np.array([contrast.added for contrast in self._comparisons])
        subtracted = np.array([contrast.subtracted for contrast in self._comparisons])
        return by_mean[added].sum(axis=1), by_mean[subtracted].sum(axis=1)

    def of(self, by_mean: Floats, tolerance: float = _ROUNDING) -> Floats:
        """Return the contrasts of an array that has the means along axis 0.

        What cancels to within a relative `tolerance` is zero, so that it neither gets a test nor
        brings a coefficient's df into one.
        """
        added, subtracted = self.sides(by_mean)
        cancels = np.abs(added - subtracted) < tolerance * np.abs(added)
        return np.where(cancels, 0.0, added - subtracted)

    def _axes(self, rows: Ints) -> list[_Axis]:
        """Return a family's factors for interaction contrasts, or else its cells as one factor."""
        table = self._table
        cells = [table.level(row) for row in rows]
        reference = self._reference_among(cells)
        if not self._request.interaction:
            return [_Axis(cells, reference)]
        axes = []
        for k, positions in enumerate(table.positions[rows].T):
            _, firsts, places = np.unique(positions, return_index=True, return_inverse=True)
            axes.append(_Axis([table.levels[row][k] for row in rows[firsts]], places[reference]))
        return axes

    def _reference_among(self, cells: list[str]) -> int:
        reference = self._request.reference
        if reference is None:
            return 0
        if reference not in cells:
            raise InputError(
                f"The reference {quoted(reference)} is not among the compared categories of "
                f"{quoted(self._table.name)}: {some_of(cells)}."
            )
        return cells.index(reference)

    def _check_count(self, axes: Sequence[Sequence[_Axis]]) -> None:
        if self._request.contrasts != "pairwise":
            return
        count = sum(prod(comb(len(axis.labels), 2) for axis in family) for family in axes)
        if count > MAX_CONTRASTS:
            raise InputError(
                f"'{self._table.name}' has {count:,} pairwise contrasts; the limit is "
                f"{MAX_CONTRASTS:,}. Set `contrasts` to 'reference' or 'none'."
            )

    def _pairs(self, axis: _Axis) -> list[tuple[int, int]]:
        """Return the positions of each base and of the category that is compared with it."""
        positions = range(len(axis.labels))
        if self._request.contrasts == "pairwise":
            return list(combinations(positions, 2))
        return [(axis.reference, k) for k in positions if k != axis.reference]

    def _within(self, rows: Ints, axes: Sequence[_Axis]) -> Iterator[Comparison]:
        """Yield the product of one difference along each axis, for every choice of them."""
        cells = rows.reshape([len(axis.labels) for axis in axes])
        for pairs in product(*map(self._pairs, axes)):
            contrast = Comparison([], [], [])
            for axis, (base, compared) in zip(axes, pairs, strict=True):
                contrast.pairs.append((axis.labels[compared], axis.labels[base]))
            for corner in product(*pairs):
                n_bases = sum(k == base for k, (base, _) in zip(corner, pairs, strict=True))
                side = contrast.subtracted if n_bases % 2 else contrast.added
                side.append(int(cells[corner]))
            yield contrast


def _check_crossed(factors: Sequence[str], nested: NestedFactors) -> None:
    for name in factors:
        if outer := [other for other in nested.within.get(name, ()) if other in factors]:
            raise InputError(
                f"Interaction contrasts need crossed factors, but {quoted(name)} is nested in "
                f"{some_of(outer)}. Put {some_of(outer)} in `by`."
            )
