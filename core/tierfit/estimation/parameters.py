"""A model's parameters as one vector of named blocks, and their way to the reported scale.

The search works in well-scaled columns and without bounds, so its parameters are not those that
a result reports. A transform gives the reported figures with their Jacobian in the whole vector,
which is what the delta method and a profile need.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tierfit.arrays import Floats, read_only
from tierfit.estimation.random_part import RandomPart
from tierfit.families.kernels.thresholds import thresholds_from_gaps

# The names of the blocks. A model has only some of them. It has one more for each of its parts and
# for each of its residual structures, under that one's name.
COEFFICIENTS = "coefficients"  # the mean's β of the scaled columns, category by category
THRESHOLDS = "thresholds"  # the logarithms of the gaps between an ordinal model's thresholds
DISPERSION = "dispersion"  # the part that most families with one have
LOG_VARIANCE = "log_variance"  # log σ² of a linear model, in the outcome's units
FACTORS = "factors"  # the free entries of each grouping's Λ, in the order of elimination

_ABSENT = slice(0, 0)


class Immutable:
    """For a frozen dataclass whose `__post_init__` makes its arrays read-only."""

    def __post_init__(self) -> None:
        raise NotImplementedError

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Unpickled arrays can be written to again.
        vars(self).update(state)
        self.__post_init__()


class Blocks:
    """Where each named block lies in a vector. A block that the model lacks is empty."""

    def __init__(self, sizes: Mapping[str, int]) -> None:
        self._slices: dict[str, slice] = {}
        self.size = 0
        for name, size in sizes.items():
            if size:
                self._slices[name] = slice(self.size, self.size + size)
                self.size += size

    def __getitem__(self, name: str) -> slice:
        return self._slices.get(name, _ABSENT)

    def __contains__(self, name: str) -> bool:
        return name in self._slices

    def __repr__(self) -> str:
        sizes = {name: block.stop - block.start for name, block in self._slices.items()}
        return f"Blocks({sizes})"

    def span(self, *names: str) -> slice:
        """Return the positions of several adjacent blocks together."""
        present = [self._slices[name] for name in names if name in self._slices]
        return slice(present[0].start, present[-1].stop) if present else _ABSENT


class CoefficientTransform(NamedTuple):
    """The reported coefficients are origin + matrix · v.

    v holds the vector's entries at `positions`. In an ordinal model the last `n_gaps` of those are
    the logarithms of gaps, and v has the thresholds in their place.
    """

    positions: slice
    origin: Floats
    matrix: Floats
    n_gaps: int = 0

    def scaled(self, x: Floats) -> tuple[Floats, Floats]:
        """Return v, (p,), and its Jacobian in the entries at `positions`, (p, p)."""
        values = x[self.positions].copy()
        jacobian = np.eye(values.size)
        if self.n_gaps:
            gaps = slice(-self.n_gaps, None)
            thresholds, threshold_jacobian = thresholds_from_gaps(values[gaps])
            # The first threshold is fixed at 0: the intercept stands for it.
            values[gaps] = thresholds[1:]
            jacobian[gaps, gaps] = threshold_jacobian[1:]
        return values, jacobian

    def reported(self, x: Floats) -> tuple[Floats, Floats]:
        """Return the coefficients, (p,), and their Jacobian in the whole vector, (p, x.size)."""
        values, inner_jacobian = self.scaled(x)
        jacobian = np.zeros((len(self.matrix), x.size))
        jacobian[:, self.positions] = self.matrix @ inner_jacobian
        return self.origin + self.matrix @ values, jacobian


class FactorTransform(NamedTuple):
    """A grouping's reported covariance matrix is G = s² AΛΛ′A′.

    Λ is its factor in the scaled columns, and A turns their effects into those of the user's
    columns. s is `unit`, times σ if the vector holds log σ² at `log_variance`.
    Groupings go by their `level` in the order of elimination.
    """

    positions: slice
    random_part: RandomPart
    log_variance: slice = _ABSENT
    unit: float = 1.0

    def level_of(self, name: str) -> int:
        """Return the level of the grouping with this name."""
        return [grouping.name for grouping in self.random_part.groupings].index(name)

    def positions_of(self, level: int) -> slice:
        """Return where the free entries of one level's Λ lie in the whole vector."""
        free = self.random_part.free
        start = self.positions.start + sum(entries.size for entries in free[:level])
        return slice(start, start + free[level].size)

    def settled(self, x: Floats) -> list[Floats]:
        """Return each level's Λ, with what the search cannot tell from zero set to zero."""
        return self.random_part.settled(x[self.positions])

    def reported(self, x: Floats, level: int) -> tuple[Floats, Floats]:
        """Return one level's G, (q, q), and its Jacobian in the whole vector, (q, q, x.size).

        With R = AΛ, the derivative of G in Λ's entry (r, c) is s² (uv′ + vu′), where u is
        column r of A and v is column c of R. Its derivative in log σ² is G itself.
        """
        scale = self.unit**2 * float(np.exp(x[self.log_variance].sum()))
        to_original = self.random_part.to_original(level)
        root = to_original @ self.settled(x)[level]
        covariance = scale * (root @ root.T)
        rows, columns = np.divmod(self.random_part.free[level], len(root))
        half = scale * to_original[:, None, rows] * root[:, columns]
        jacobian = np.zeros((*root.shape, x.size))
        jacobian[:, :, self.positions_of(level)] = half + half.swapaxes(0, 1)
        jacobian[:, :, self.log_variance] = covariance[:, :, None]
        return covariance, jacobian


@dataclass(frozen=True)
class ParameterVector(Immutable):
    """All of a model's parameters at a maximum. `vector[name]` gives one block's values.

    covariance    of all the values: the inverse information or, with sampling weights, a sandwich
    coefficients  the transform to the reported thresholds and coefficients
    factors       the transform to the random effects' covariance matrices
    """

    blocks: Blocks
    values: Floats
    covariance: Floats
    coefficients: CoefficientTransform
    factors: FactorTransform

    def __post_init__(self) -> None:
        vars(self).update(values=read_only(self.values), covariance=read_only(self.covariance))

    def __getitem__(self, name: str) -> Floats:
        """Return a copy of a block's values, which a kernel can be given."""
        return self.values[self.blocks[name]].copy()

    def covariance_of(self, name: str) -> Floats:
        """Return the covariance of one block's values."""
        return self.covariance[self.blocks[name], self.blocks[name]]

    def gradient(self, by_block: Mapping[str, Floats | float]) -> Floats:
        """Return a gradient in the whole vector from those of its blocks that are not zero."""
        gradient = np.zeros(self.values.size)
        for name, part in by_block.items():
            gradient[self.blocks[name]] = part
        return gradient
