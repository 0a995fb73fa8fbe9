"""The coefficients divided into strata, as an analysis of variance divides its terms.

A stratum is a subspace of the coefficients. A combination Lβ belongs to the first stratum in whose
directions it changes. That depends on what Lβ means, and not on how the columns are coded.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tierfit.arrays import Floats
from tierfit.inference.coefficients import for_each_predictor
from tierfit.inference.df.equations import Equations
from tierfit.model.design import Design

_INDEPENDENT = 1e-10
_ROUNDING = 1e-14


class Strata(NamedTuple):
    """Strata of the coefficients, which are in the order of `Estimates.coefficients`.

    axes        (n, n)  each column is a change of the coefficients, all of a similar size
    directions          for each stratum, independent directions of length 1 on those axes
    values              a figure for each stratum, such as its df, and one for what is in none
    accuracy            as in `Equations`
    """

    axes: Floats
    directions: Sequence[Floats]
    values: Sequence[float]
    accuracy: float

    def values_of(self, weights: Floats) -> Floats:
        """Return, for each row of weights, the value of the stratum that it belongs to."""
        rows = weights @ self.axes
        least = self.accuracy**2 * np.vecdot(rows, rows)
        values = np.full(len(rows), self.values[-1])
        for k in reversed(range(len(self.directions))):
            changes = rows @ self.directions[k]
            values[np.vecdot(changes, changes) > least] = self.values[k]
        return values

    def values_within(self, hypothesis: Floats) -> Floats:
        """Return, in rising order, a value for each dimension that these independent rows span."""
        left, values = np.linalg.qr((hypothesis @ self.axes).T)[0].T, list[float]()
        for directions, value in zip(self.directions, self.values, strict=False):
            if (changes := left @ directions).any():
                combinations, cosines, _ = np.linalg.svd(changes)
                count = np.count_nonzero(cosines > self.accuracy)
                values += [value] * count
                left = combinations[:, count:].T @ left
        return np.sort(values + [self.values[-1]] * len(left))


def strata_of(
    design: Design,
    equations: Equations,
    directions: Sequence[Floats],
    values: Sequence[float],
    errors: Floats,
) -> Strata:
    """Make strata from directions of the fixed columns, on the basis of `equations`.

    Columns that stand as they were written get their scale from the coefficients' `errors`.
    """
    basis = np.eye(equations.n_columns) if equations.basis is None else equations.basis
    axes, n_further = of_coefficients(design, basis), max(design.n_thresholds - 1, 0)
    directions = [for_each_predictor(design, d) for d in directions]
    if n_further:
        # The last axes move one threshold each, which no column does.
        axes = np.hstack([axes, np.eye(len(axes), n_further, -1)])
        directions = [np.vstack([d, np.zeros((n_further, d.shape[1]))]) for d in directions]
    if equations.basis is None:
        usable = np.where((errors > 0.0) & (errors < np.inf), errors, 1.0)
        scales = usable[np.abs(axes).argmax(axis=0)]
        axes *= scales
        directions = [d / scales[:, None] for d in directions]
    directions = [d / np.sqrt(np.vecdot(d.T, d.T)) for d in directions]
    return Strata(axes, directions, values, equations.accuracy)


def of_coefficients(design: Design, changes: Floats) -> Floats:
    """Turn changes of the kept columns' coefficients, a column each, into those of the model's.

    Raising an ordinal model's intercept lowers all its thresholds.
    """
    if design.n_thresholds:
        return np.vstack([-changes[:1].repeat(design.n_thresholds, axis=0), changes[1:]])
    return for_each_predictor(design, changes)
