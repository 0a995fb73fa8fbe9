"""The rows of a linear model's [Z X y], in well-scaled columns and in the layout's order."""

import copy
import math
from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np

from tierfit.algebra.columns import IN_ORDER, ColumnReader
from tierfit.arrays import UNWEIGHTED, Floats, Ints
from tierfit.errors import InputError
from tierfit.estimation.basis import Basis, find_basis, side_by_side
from tierfit.estimation.layout import Layout
from tierfit.estimation.random_part import RandomPart
from tierfit.model.design import Design


class Scaling(NamedTuple):
    """The way back from the scaled [X y] to the user's units.

    The scaled X is nearly orthonormal, and the scaled y is the residual from least squares over
    `unit`. Coefficients β of the scaled columns stand for least_squares + to_coefficients · β.

    kept             the p columns of the design that are not aliased
    to_coefficients  (p, p)  upper triangular
    least_squares    (p,)
    log_determinant  of the matrix that turns the kept columns of X into the scaled ones
    """

    kept: list[int]
    unit: float
    to_coefficients: Floats
    least_squares: Floats
    log_determinant: float

    @classmethod
    def of(cls, basis: Basis) -> "Scaling":
        """Return the scaling that a basis of [X y] applies."""
        kept = basis.kept[:-1]
        p = len(kept)
        matrix = basis.to_original()
        unit = 1.0 / matrix[-1, -1]
        of_kept = matrix.take(kept, axis=0) * unit
        log_determinant = math.fsum([math.log(basis.transform[k, c]) for c, k in enumerate(kept)])
        return cls(kept, unit, of_kept[:, :p].copy(), -of_kept[:, p], log_determinant)


class ScaledRows:
    """The rows are read chunk by chunk, so that no copy of the columns is kept.

    weights   their roots multiply the rows, if there are any; they may be overwritten between reads
    response  the last y given to `set_response`
    n_extra   how many scaled columns follow those of Z: X, y and any further outcomes
    """

    def __init__(self, design: Design, response: Floats, weights: Floats = UNWEIGHTED) -> None:
        """`response` is y, less any offset."""
        self.layout = Layout(design)
        self.random = RandomPart(self.layout.groupings, design.n_obs)
        extra = [*design.fixed.values, response]
        basis = find_basis(extra, design.n_obs)
        if basis.kept[-1:] != [len(extra) - 1]:
            raise InputError(
                f"The fixed terms predict '{design.outcome.name}' exactly, "
                "so there is no variance left to model."
            )
        self.scaling = Scaling.of(basis)
        self.n_extra = len(basis.kept)
        self.has_intercept = extra[0] is None
        self.weights = weights
        self.response = np.empty(0)
        self._reader = ColumnReader([*self.random.columns, *extra], weights)
        self._centres, self._transform = side_by_side([*self.random.bases, basis])

    @property
    def n_read(self) -> int:
        """How many of the user's columns are read."""
        return self._centres.size

    @property
    def n_scaled(self) -> int:
        """How many scaled columns they give. An aliased column is read, but gives none."""
        return self._transform.shape[1]

    def read(self, run: range) -> Floats:
        """Return a run of the sorted rows, of shape (n_scaled, count)."""
        return self._reader.read(self._centres, self._transform, self.layout.order, run)

    def read_at(self, positions: slice | Ints) -> Floats:
        """Return the rows at these positions in the design, of shape (n_scaled, count)."""
        if isinstance(positions, slice):
            order, run = IN_ORDER, range(positions.start, positions.stop)
        else:
            order, run = positions.astype(np.uint32), range(positions.size)
        return self._reader.read(self._centres, self._transform, order, run)

    def read_unweighted(self, run: range) -> Floats:
        """Return a run of the sorted rows without their weights, of shape (n_scaled, count)."""
        reader = ColumnReader(self._reader.columns)
        return reader.read(self._centres, self._transform, self.layout.order, run)

    def extra_sums(self) -> Floats:
        """Return the weighted sum of each extra column, for a model without an intercept."""
        first = len(self.random.columns)
        columns = cast(list[Floats], self._reader.columns[first:])
        if self.weights.size:
            sums = [column.dot(self.weights) for column in columns]
        else:
            sums = [column.sum() for column in columns]
        return sums @ self._transform[first:, -self.n_extra :]

    def set_response(self, response: Floats) -> None:
        """Take another y, in the scaling of the first."""
        if not self.response.size:
            self.response = np.empty(response.size)
            self._reader = ColumnReader([*self._reader.columns[:-1], self.response], self.weights)
        np.copyto(self.response, response)

    def add_outcomes(self, outcomes: Sequence[Floats]) -> None:
        """Append further outcomes, each centred, scaled and freed of X just as y is."""
        count = len(outcomes)
        height, width = self._transform.shape
        of_y = self._transform[:, -1]
        transform = np.zeros((height + count, width + count))
        transform[:height, :width] = self._transform
        transform[: height - 1, width:] = of_y[:-1, None]
        transform[height:, width:] = np.eye(count) * of_y[-1]
        centres = np.append(self._centres, [self._centres[-1]] * count)
        if self.has_intercept:
            # The intercept's share is quicker taken with the centre.
            intercept = len(self.random.columns)
            centres[height:] -= of_y[intercept] / of_y[-1]
            transform[intercept, width:] = 0.0
        self._centres, self._transform = centres, transform
        self._reader = ColumnReader([*self._reader.columns, *outcomes], self.weights)
        self.n_extra += count

    def combined(self, matrix: Floats) -> "ScaledRows":
        """Return rows whose only columns are the extra ones times a square matrix."""
        other = copy.copy(self)
        other._transform = self._transform[:, -self.n_extra :] @ matrix
        return other


def less_offset(design: Design, outcome: Floats) -> Floats:
    """Return an outcome less the design's offset, which is what a linear model fits."""
    return outcome if design.offset is None else outcome - design.offset


def rows_of(design: Design, outcome: Floats | None = None) -> ScaledRows:
    """Return a linear model's rows with any sampling weights, for its own or another outcome."""
    response = less_offset(design, design.outcome.values if outcome is None else outcome)
    return ScaledRows(design, response, design.weights.rows if design.weights else UNWEIGHTED)
