"""What estimation, prediction and simulation ask of a family."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

import numpy as np

from tierfit.arrays import UNWEIGHTED, Bools, Floats
from tierfit.compiled import Addressed
from tierfit.families.kernels.fields import (
    Fields,
    Rows,
    contract_derivative,
    fill_fields,
    new_fields,
)

# Arguments of the types for which densities are compiled.
_EXAMPLE = Fields(*(np.empty((0,) * dimensions) for dimensions in (2, 3, 4, 5)))
_MATRIX = _EXAMPLE.log_density


class Distribution(ABC):
    """The outcome's distribution in the terms of a result, given η of shape (M, ...).

    `shape` holds the residual variance, an ordinal model's thresholds (its η has no intercept),
    1 / dispersion, or nothing. Where the dispersion has a formula, `shape[0]` has a value for each
    row. Categories go by their index. `trials` is None for single ones.
    """

    # Whether the variance is the mean, which then need not be computed twice.
    is_equidispersed = False

    def __init__(self, link: str, categories: Sequence[str], part_links: Mapping[str, str]) -> None:
        """`link` is that of the mean. `part_links` has those of the other predictors, by name."""
        self.link = link
        self.categories = categories
        self.part_links = part_links

    @abstractmethod
    def mean(self, eta: Floats, shape: Floats) -> Floats:
        """Return one trial's expected value, (1, ...), or each category's probability, (K, ...)."""

    def variance(self, eta: Floats, shape: Floats) -> Floats:
        """Return one trial's variance, shaped like `mean`. The default suits outcomes of 0 or 1."""
        chances = self.mean(eta, shape)
        return chances * (1.0 - chances)

    def cdf(self, values: Floats, eta: Floats, shape: Floats, trials: Floats | None) -> Floats:
        """Return P(y ≤ values), shaped like `eta[0]`. The default suits categories.

        Values may lie below the support, as -1 does for a count.
        """
        chances = self.mean(eta, shape)
        return sum((chance * (values >= k) for k, chance in enumerate(chances)), np.zeros(1))

    def draw(
        self, eta: Floats, shape: Floats, trials: Floats | None, generator: np.random.Generator
    ) -> Floats:
        """Return random outcomes, shaped like `eta[0]`. The default draws categories."""
        below = self.mean(eta, shape)[:-1].cumsum(axis=0)
        return (generator.random(eta.shape[1:]) >= below).sum(axis=0, dtype=np.float64)


class FamilyKernel(Distribution):
    """A distribution with a compiled log-density l, which estimation integrates.

    A row's l has two kinds of argument:

    n_predictors  M linear predictors η, which may hold random effects. They are the first M of
                  `Design.predictors`
    n_shapes      S shapes, which hold none, so that what depends on them alone is computed once
                  for all values of η. They are the design's other predictors, on the scale of
                  their links, or the two thresholds around an ordinal outcome

    So where a `Distribution`'s `shape` is 1 / dispersion, the shape here is log(dispersion), unless
    the family `nests` another: see `Family.part_links`. `row_shapes` converts the first into the
    second.

    `density(data, eta, out)` is a plain function under `@Addressed`. It takes `data` from `encode`
    and `set_shapes`, and eta of shape (n_sets, M, n_rows), and fills the first n_sets of the
    `Fields` out. A search may try any η and any shape, so clip what would overflow.

    The derivative of W has M³ entries a row. A family with many predictors can keep M numbers
    there instead: it sets `has_compact_derivative`, and brings its own `contract`, which does what
    `contract_derivative` does.
    """

    density: Addressed
    contract = contract_derivative
    has_compact_derivative = False
    n_predictors = 1
    n_shapes = 0

    @abstractmethod
    def encode(self, values: Floats, trials: Floats | None) -> Floats:
        """Return the outcome as `density` reads it, of shape (anything, n_rows)."""

    def set_shapes(self, shapes: Floats, data: Floats) -> None:
        """Write the shapes, (S, n_rows) or (S, 1) if all rows share them, into `data`."""

    @abstractmethod
    def null_model(self, values: Floats, trials: Floats | None) -> tuple[Floats, Floats]:
        """Return start values that fit the outcome's overall distribution.

        The first array has an intercept for each of the design's predictors, a dispersion's too,
        on the scale of its link. The second has the logarithms of the gaps between an ordinal
        model's thresholds, and is otherwise empty.
        """

    @abstractmethod
    def limits(self, values: Floats, trials: Floats | None) -> list[tuple[Bools, Floats]]:
        """Return the conditions under which η can move on for ever, and no row's l falls.

        Each is a mask of rows, with weights on the M predictors and the free thresholds. That
        weighted sum of their changes must be at least 0 in those rows. Where l falls in both
        directions, as a density's does, return all rows twice, with the weights 1 and -1.
        """

    def dispersion(self, shape: float) -> float | None:
        """Return the dispersion that a shape stands for, or None if it is infinite."""
        raise NotImplementedError(f"{type(self).__name__} has no dispersion.")

    def row_shapes(self, shape: Floats, values: Floats) -> Floats:
        """Return the shapes, as `set_shapes` takes them, for a `Distribution`'s `shape`."""
        return np.empty((0, 1))

    def rows(self, data: Floats, weights: Floats = UNWEIGHTED) -> Rows:
        """Return these outcomes, with their sampling weights, as kernels take them."""
        return Rows(
            data,
            weights,
            self.n_predictors,
            self.n_shapes,
            self.has_compact_derivative,
            self.density.address(_MATRIX, _EXAMPLE.score, _EXAMPLE),
            self.contract.address(_EXAMPLE.weight, _EXAMPLE.score, _MATRIX),
        )

    def fields_at(
        self, values: Floats, trials: Floats | None, eta: Floats, shape: Floats
    ) -> Fields:
        """Return one set of fields, at eta of shape (M, n_rows) and a `Distribution`'s `shape`."""
        data = self.encode(values, trials)
        self.set_shapes(self.row_shapes(shape, values), data)
        rows = self.rows(data)
        fields = new_fields(rows, 1)
        fill_fields(rows, np.array(eta[None], np.float64, order="C"), fields)
        return fields
