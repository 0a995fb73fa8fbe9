"""The rows of a linear model's [Z X y], in well-scaled columns and in the layout's order."""

import copy
from collections.abc import Sequence
from typing import cast

import numpy as np

from tierfit.algebra.columns import ColumnReader, Reading
from tierfit.arrays import Floats


class ScaledRows:
    """Read chunk by chunk, so that no copy of the columns is kept.

    weights   their roots multiply the rows, if there are any; they may be overwritten between reads
    response  the last y given to `set_response`
    """

    def __init__(
        self,
        columns: Sequence[Floats | None],
        weights: Floats,
        centres: Floats,
        transform: Floats,
        order: np.ndarray,
    ) -> None:
        self._reader = ColumnReader(columns, weights)
        self._centres, self._transform, self._order = centres, transform, order
        self.weights, self.response = self._reader.weights, np.empty(0)

    @property
    def n_read(self) -> int:
        return self._centres.size

    @property
    def n_scaled(self) -> int:
        """Redundant columns are read, but have no scaled column."""
        return self._transform.shape[1]

    @property
    def reading(self) -> Reading:
        return self._reader.reading(self._centres, self._transform, self._order)

    def sums(self, n_read: int, n_scaled: int) -> Floats:
        """Weighted, of the last `n_scaled` columns, made from `n_read` without an intercept."""
        columns = cast(list[Floats], self._reader.columns[-n_read:])
        sums = [own.dot(self.weights) if self.weights.size else own.sum() for own in columns]
        return sums @ self._transform[-n_read:, -n_scaled:]

    def add_outcomes(self, count: int) -> None:
        """Each further outcome is centred, scaled and freed of X just as y is."""
        height, width = self._transform.shape
        self._centres = np.append(self._centres, [self._centres[-1]] * count)
        own, self._transform = self._transform, np.zeros((height + count, width + count))
        self._transform[:height, :width] = own
        self._transform[: height - 1, width:] = self._transform[: height - 1, width - 1, None]
        self._transform[height:, width:] = np.eye(count) * self._transform[height - 1, width - 1]
        for k, column in enumerate(self._reader.columns[:height]):
            if column is None:  # An intercept's share is quicker taken with the centre.
                self._centres[height:] -= self._transform[k, -1] / self._transform[-1, -1]
                self._transform[k, width:] = 0.0

    def mixed(self, matrix: Floats) -> "ScaledRows":
        """The combinations of the last scaled columns that the matrix's columns give."""
        other = copy.copy(self)
        other._transform = self._transform[:, -len(matrix) :] @ matrix
        return other

    def set_response(self, response: Floats) -> None:
        if not self.response.size:
            self.response = np.empty(response.size)
            self._reader = ColumnReader([*self._reader.columns[:-1], self.response], self.weights)
        np.copyto(self.response, response)

    def read(self, chunk: range, order: np.ndarray | None = None) -> Floats:
        order = self._order if order is None else order
        return self._reader.read(self._centres, self._transform, order, chunk)

    def read_unweighted(self, chunk: range) -> Floats:
        reader = ColumnReader(self._reader.columns)
        return reader.read(self._centres, self._transform, self._order, chunk)
