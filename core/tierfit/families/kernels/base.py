"""What estimation, prediction and simulation ask of a family."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tierfit.arrays import UNWEIGHTED, Bools, Codes, Floats
from tierfit.compiled import Addressed, call_at, kernel, non_literal

_MATRIX, _STACK = np.empty((0, 0)), np.empty((0, 0, 0))
DO, UNDO = non_literal(False), non_literal(True)


class Rows(NamedTuple):
    """Some rows' outcomes with their family, as kernels see them: M, S, and two addresses.

    `weights` is empty, or holds how often each row counts.
    """

    data: Floats
    weights: Floats
    n_predictors: int
    n_shapes: int
    n_fields: int
    density: int
    through_weights: int


@kernel
def fill_fields(rows: Rows, eta: Floats, out: Floats) -> None:
    call_at(rows.density, (rows.data, eta, out))
    for s in range(len(out) if rows.weights.size else 0):
        weigh(out[s], rows.weights, DO)


@kernel
def weigh(fields: Floats, weights: Floats, undo: bool) -> None:
    for f in range(len(fields)):
        for i in range(weights.size):
            fields[f, i] = fields[f, i] / weights[i] if undo else fields[f, i] * weights[i]


@Addressed
def _through_one_weight(data: Floats, fields: Floats, slopes: Floats, out: Floats) -> None:
    bend = fields[3 + (len(fields) - 4) // 3]
    for i in range(bend.size):
        out[0, i] = slopes[0, 0, i] * bend[i]


class Distribution(ABC):
    """The outcome's distribution in the terms of a result, given η of shape (M, ...).

    `shape` holds the residual variance, an ordinal model's thresholds (its η has no intercept),
    1 / dispersion, or nothing. Categories go by their index. `trials` is None for single ones.
    """

    # Whether the variance is the mean, which then need not be computed twice.
    is_equidispersed = False

    def __init__(self, link: str, categories: Sequence[str]) -> None:
        self.link, self.categories = link, categories

    @abstractmethod
    def mean(self, eta: Floats, shape: Floats) -> Floats:
        """The expected value of one trial, (1, ...), or each category's probability, (K, ...)."""

    def variance(self, eta: Floats, shape: Floats) -> Floats:
        """Of one trial, in the shape of `mean`. As given here, of an outcome that is 0 or 1."""
        chances = self.mean(eta, shape)
        return chances * (1.0 - chances)

    def cdf(self, values: Floats, eta: Floats, shape: Floats, trials: Floats | None) -> Floats:
        """P(y ≤ values), for values from -1 up. As given here, of categories."""
        chances = self.mean(eta, shape)
        return sum((chance * (values >= k) for k, chance in enumerate(chances)), np.zeros(1))

    def draw(
        self, eta: Floats, shape: Floats, trials: Floats | None, generator: np.random.Generator
    ) -> Floats:
        """Outcomes as `Outcome.values` holds them. As given here, of categories."""
        below = self.mean(eta, shape)[:-1].cumsum(axis=0)
        return (generator.random(eta.shape[1:]) >= below).sum(axis=0, dtype=np.float64)


class FamilyKernel(Distribution):
    """A row's log-density l, given M linear predictors η and the family's shape parameters.

    A row sees the shape parameters through S numbers s of its own, such as its two thresholds.
    `density(data, eta, out)` takes `data` from `encode` and eta of shape (n_sets, M, n_rows), and
    fills out, of shape (n_sets, n_fields, n_rows), with these fields in turn:

    1   l, with every constant          M²  the weight W = -∂²l/∂η²
    M   the score ∂l/∂η                 1   ∂W/∂η, if M = 1
    S   ∂l/∂s                           2S  ∂²l/∂η∂s, then ∂W/∂s

    `through_weights(data, fields, slopes, out)` turns a function's slopes in each row's W into its
    slopes in η. Only a family with several predictors needs its own.
    """

    density: Addressed
    through_weights = _through_one_weight
    n_predictors = 1
    n_row_shapes = 0
    n_shapes = 0

    @property
    def n_fields(self) -> int:
        m = self.n_predictors
        return 1 + m + m * m + (m == 1) + 3 * self.n_row_shapes

    @abstractmethod
    def encode(self, values: Floats, trials: Floats | None) -> Floats:
        """The outcome as the kernel reads it, of shape (anything, n_rows)."""

    @abstractmethod
    def null_model(self, values: Floats, trials: Floats | None) -> tuple[Floats, Floats]:
        """Intercepts and shape parameters that fit the outcome's overall distribution."""

    @abstractmethod
    def limits(self, values: Floats, trials: Floats | None) -> list[tuple[Bools, Floats]]:
        """When no row's likelihood falls as η and the thresholds move on for ever.

        Each pair holds rows, as a mask, and weights on η's M parts and the free thresholds:
        that weighted sum of the changes must be at least 0 in those rows.
        """

    def dispersion(self, shapes: Floats) -> float | None:
        """The dispersion at these shape parameters. None if there is none, or it is infinite."""
        return None

    def shapes_at(self, shape: Floats) -> Floats:
        """The shape parameters of the search that stand for a `Distribution`'s `shape`."""
        return np.empty(0)

    def set_shapes(self, shapes: Floats, data: Floats) -> None:
        """Write the rows' s into `data`."""

    def shape_scores(
        self, shapes: Floats, data: Floats, row_scores: Floats, units: Codes, n_units: int
    ) -> Floats:
        """From slopes in the rows' s to slopes in the shape parameters, summed by unit."""
        return np.empty((0, n_units))

    def rows(self, data: Floats, weights: Floats = UNWEIGHTED) -> Rows:
        return Rows(
            data,
            weights,
            self.n_predictors,
            self.n_row_shapes,
            self.n_fields,
            self.density.address(_MATRIX, _STACK, _STACK),
            self.through_weights.address(_MATRIX, _MATRIX, _STACK, _MATRIX),
        )

    def fields(self, data: Floats, eta: Floats) -> Floats:
        """The fields, (n_fields, n_rows), at eta of shape (M, n_rows)."""
        out = np.empty((1, self.n_fields, eta.shape[1]))
        fill_fields(self.rows(data), np.array(eta[None], np.float64, order="C"), out)
        return out[0]
