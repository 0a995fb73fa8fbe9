"""The predictors' fixed columns, and where their coefficients stand among the parameters."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from tierfit.algebra.stacks import add_multiple
from tierfit.arrays import Floats, Ints
from tierfit.compiled import kernel
from tierfit.estimation.basis import Basis, find_basis
from tierfit.model.design import Predictor


class FixedPart:
    """The parameters begin with the coefficients of each predictor's scaled columns in turn.

    columns, column_bases  the sets of columns in turn, and a basis for each. The categories of a
                           multinomial outcome share one set
    bases                  by predictor, its basis
    spans                  (n_predictors, 2): where its scaled columns begin and end
    places                 by predictor, the slice of the parameters that holds its coefficients
    """

    def __init__(self, predictors: Sequence[Predictor], n_rows: int) -> None:
        self.columns: list[Floats | None] = []
        self.column_bases: list[Basis] = []
        self.bases: list[Basis] = []
        spans, start, end = [], 0, 0
        for position, predictor in enumerate(predictors):
            if position == 0 or predictor.columns is not predictors[position - 1].columns:
                self.columns += predictor.columns.values
                self.column_bases.append(find_basis(predictor.columns.values, n_rows))
                start, end = end, end + len(self.column_bases[-1].kept)
            self.bases.append(self.column_bases[-1])
            spans.append((start, end))
        self.spans = np.array(spans, np.int64)
        edges = accumulate((len(basis.kept) for basis in self.bases), initial=0)
        self.places = [slice(*pair) for pair in pairwise(edges)]
        self.n_parameters = self.places[-1].stop

    def columns_of(self, position: int, columns: Floats) -> Floats:
        """Return one predictor's scaled columns, (p, n_rows), from all of them."""
        start, end = self.spans[position]
        return columns[start:end]

    def to_original(self, position: int) -> Floats:
        """Return the matrix from a predictor's scaled coefficients to its kept columns'."""
        basis = self.bases[position]
        return basis.to_original().take(basis.kept, axis=0)


@kernel
def add_fixed_parts(coefficients: Floats, columns: Floats, spans: Ints, eta: Floats) -> None:
    """Add Xβ of the first M predictors to eta, which has the shape (M, n_rows)."""
    first = 0
    for m in range(min(len(eta), len(spans))):
        x, target = columns[spans[m, 0] : spans[m, 1]], eta[m]
        for c in range(len(x)):
            add_multiple(target, coefficients[first + c], x[c])
        first += len(x)


@kernel
def fill_fixed_gradient(scores: Floats, columns: Floats, spans: Ints, out: Floats) -> None:
    """Write X′v of each predictor to the start of `out`, for its gradient v in the rows' η."""
    position = 0
    for m in range(len(spans)):
        for c in range(spans[m, 0], spans[m, 1]):
            total = 0.0
            for i in range(columns.shape[1]):
                total += scores[m, i] * columns[c, i]
            out[position] = total
            position += 1
