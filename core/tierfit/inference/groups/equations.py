"""A column's place in the equations of a group's own coefficients.

In y = β₀ⱼ + β₁ⱼx with β₁ⱼ = γ₁₀ + γ₁₁wⱼ + u₁ⱼ, the column x:w adds wⱼ times its coefficient to β₁ⱼ.
"""

from collections.abc import Mapping
from math import prod

import numpy as np

from tierfit.arrays import Floats
from tierfit.inference.comparisons.nesting import same_column
from tierfit.model.grouping import Grouping

# A column follows from others when this share of its sum of squares is left beside them.
_NOTHING_LEFT = 1e-14


class Equations:
    """Writes columns as Z times coefficients that are constant within each group."""

    def __init__(self, grouping: Grouping) -> None:
        self._grouping = grouping
        self.rows = grouping.example_rows
        self.sizes = grouping.sizes()
        self._columns = columns = grouping.columns.values
        self._has_intercept = columns[0] is None
        self._random_parts = {key for parts in grouping.columns.parts for key in parts}
        slopes = [self._split(column) for column in columns if column is not None]
        self._means = np.array([means for means, _ in slopes]).reshape(-1, grouping.n_codes)
        self._z = np.array([rest for _, rest in slopes]).reshape(-1, self._grouping.n_rows)
        gram = self._z @ self._z.T
        scale = 1.0 / np.sqrt(np.where(gram.diagonal() > 0.0, gram.diagonal(), np.inf))
        self._inverse = scale[:, None] * np.linalg.pinv(gram * scale * scale[:, None]) * scale

    def weights(self, parts: Mapping[str, Floats]) -> Floats | None:
        """Return the coefficients on Z that give the product of `parts` in each group.

        The shape is (q, n_codes). It is None if the product is no such combination.
        """
        between = {
            key
            for key, values in parts.items()
            if key not in self._random_parts and self._grouping.has_one_each(values)
        }
        varying = [values for key, values in parts.items() if key not in between]
        weights = self._combination(prod(varying[1:], start=varying[0]) if varying else None)
        if weights is None:
            return None
        return prod((parts[key][self.rows] for key in between), start=weights)

    def _combination(self, column: Floats | None) -> Floats | None:
        weights = np.zeros((len(self._columns), self.rows.size))
        for k, random_column in enumerate(self._columns):
            if same_column(column, random_column):
                weights[k] = 1.0
                return weights
        # Such as center(x) for x, or the intercept for a full set of indicators.
        means, centred = self._split(np.ones(self._grouping.n_rows) if column is None else column)
        slopes = self._inverse @ (self._z @ centred)
        residuals = centred - slopes @ self._z
        if residuals @ residuals > _NOTHING_LEFT * (centred @ centred):
            return None
        weights[int(self._has_intercept) :] = slopes[:, None]
        if self._has_intercept:
            weights[0] = means - slopes @ self._means
        return weights

    def _split(self, column: Floats) -> tuple[Floats, Floats]:
        """Return the groups' means, which only a random intercept can take up, and the rest."""
        if not self._has_intercept:
            return np.zeros(self.rows.size), column
        means = self._grouping.means(column)
        return means, column - self._grouping.spread(means)
