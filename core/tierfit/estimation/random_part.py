"""The random effects' columns and covariance parameters.

A group's effects are b = Λu with u standard normal, so their covariance is ΛΛ′. Λ is lower
triangular, and its free entries are unconstrained: a zero variance is an ordinary point.
"""

from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from tierfit.algebra.levels import factors_from
from tierfit.arrays import Bools, Floats, Ints
from tierfit.compiled import kernel
from tierfit.errors import InputError
from tierfit.estimation.basis import Basis, find_basis, side_by_side
from tierfit.estimation.optimiser import ZERO
from tierfit.model.design import Design
from tierfit.model.grouping import Grouping


class GroupVariance(NamedTuple):
    """One grouping's covariance matrix G; `mean_variance` is the mean of z′Gz over the rows."""

    covariance: Floats
    singular: bool
    mean_variance: float


class RandomPart:
    """Lists run over `groupings`. With M linear predictors, each column has M effects.

    columns, bases  the columns of every factor in turn, and a basis for each correlated block
    sizes           each factor's q
    free            positions of the free entries in each flattened Λ
    all_free        their positions when all the Λ stand in one flat vector
    diagonal        the parameters that stand on a diagonal
    """

    def __init__(self, groupings: Sequence[Grouping], n_rows: int, n_predictors: int = 1) -> None:
        self.groupings, self.n_predictors = groupings, n_predictors
        self.columns = [column for g in groupings for column in g.columns.values]
        self._bases = [_block_bases(grouping, n_rows) for grouping in groupings]
        self.bases = [basis for bases in self._bases for basis in bases]
        self.sizes = [n_predictors * sum(grouping.blocks) for grouping in groupings]
        self.free = [_free_entries(tuple(g.blocks), n_predictors) for g in groupings]
        self._starts = [0, *accumulate(free.size for free in self.free)]
        self.n_parameters = self._starts[-1]
        self.diagonal = [
            start + k
            for start, free, q in zip(self._starts, self.free, self.sizes, strict=False)
            for k, entry in enumerate(free.tolist())
            if entry % (q + 1) == 0
        ]
        self.all_free = _all_free(tuple(tuple(g.blocks) for g in groupings), n_predictors)

    def factors(self, parameters: Floats) -> list[Floats]:
        factors = []
        for q, free, start in zip(self.sizes, self.free, self._starts, strict=False):
            factor = np.zeros(q * q)
            factor[free] = parameters[start : start + free.size]
            factors.append(factor.reshape(q, q))
        return factors

    def flat(self, parameters: Floats) -> Floats:
        """All the Λ in one vector, as a `System` takes them."""
        return factors_from(parameters, self.all_free, sum(q * q for q in self.sizes))

    def parameters(self, factors: Sequence[Floats]) -> Floats:
        """The free entries of each Λ, or of the slopes in them."""
        if len(factors) == 1:
            return factors[0].take(self.free[0])
        parts = [factor.take(free) for factor, free in zip(factors, self.free, strict=True)]
        return np.concatenate(parts) if parts else np.empty(0)

    def off_zero(self, parameters: Floats) -> Floats:
        """A start near these parameters. A zero on the diagonal would never move."""
        factors = self.factors(parameters)
        for factor, grouping in zip(factors, self.groupings, strict=True):
            least = max(0.3 * (grouping.n_codes / grouping.n_rows) ** 0.5, 0.1 * abs(factor).max())
            diagonal = factor.diagonal()
            np.fill_diagonal(factor, np.copysign(np.maximum(abs(diagonal), least), diagonal))
        return self.parameters(factors)

    def settled(self, parameters: Floats) -> list[Floats]:
        """Each Λ, with standard deviations that the search cannot tell from zero set to zero."""
        factors = self.factors(parameters)
        for factor in factors:
            _settle(factor[None])
        return factors

    def variances(
        self, parameters: Floats, z_products: Sequence[Floats], scales: Floats
    ) -> dict[str, tuple[Floats, Bools, Floats]]:
        """By grouping's name, the parts of `GroupVariance` for scale · ΛΛ′, with a first axis.

        Takes a row of `parameters` for each scale, and each factor's scaled Z′Z / n.
        """
        found = {}
        for level, (q, free) in enumerate(zip(self.sizes, self.free, strict=True)):
            flat = np.zeros((len(parameters), q * q))
            flat[:, free] = parameters[:, self._starts[level] : self._starts[level + 1]]
            factors = flat.reshape(-1, q, q)
            singular = _settle(factors)
            roots = self.to_original(level) @ factors
            means = np.vecdot(flat, (z_products[level] @ factors).reshape(flat.shape))
            covariances = scales[:, None, None] * (roots @ roots.mT)
            found[self.groupings[level].name] = covariances, singular, scales * means
        return found

    def estimates(
        self, parameters: Floats, design: Design, z_products: Sequence[Floats], scale: float = 1.0
    ) -> list[GroupVariance]:
        """Those of one fit, in the design's order."""
        found = self.variances(parameters[None], z_products, np.array([scale]))
        return [
            GroupVariance(covariance[0], bool(singular[0]), float(mean[0]))
            for covariance, singular, mean in (found[g.name] for g in design.groupings)
        ]

    def to_original(self, level: int) -> Floats:
        """The matrix that turns a group's effects into those of the user's columns.

        Inside, a column's M effects are adjacent; outside, a predictor's effects are.
        """
        bases = self._bases[level]
        if len(bases) == 1:
            matrix = bases[0].to_original()
        else:
            matrix = side_by_side([b._replace(transform=b.to_original()) for b in bases])[1]
        if self.n_predictors == 1:
            return matrix
        return np.concatenate([np.kron(matrix, unit) for unit in np.eye(self.n_predictors)])


@kernel
def _settle(factors: Floats) -> Bools:
    """Set what is nearly zero to zero. Returns whether each Λ has a direction of no variance."""
    count, q, _ = factors.shape
    singular, column = np.zeros(count, np.bool_), np.zeros(q)
    for k in range(count):
        for r in range(q):
            largest = 0.0
            for c in range(r + 1):
                largest = max(largest, abs(factors[k, r, c]))
            for c in range(
                0 if largest < ZERO else r, r + 1 if abs(factors[k, r, r]) < ZERO else 0
            ):
                factors[k, r, c] = 0.0
        # The size of Λ⁻¹ is about one over the least standard deviation in any direction.
        size = 0.0
        for c in range(q):
            for r in range(c, q):
                total = 1.0 if r == c else 0.0
                for d in range(c, r):
                    total -= factors[k, r, d] * column[d]
                column[r] = total / factors[k, r, r]
                size += column[r] ** 2
        singular[k] = not size <= ZERO**-2
    return singular


def _block_bases(grouping: Grouping, n_rows: int) -> list[Basis]:
    """Only correlated effects may be mixed: mixing others would change the model."""
    bases, start = [], 0
    for size in grouping.blocks:
        basis = find_basis(grouping.columns.values[start : start + size], n_rows)
        if len(basis.kept) < size:
            name = grouping.columns.names[start + min(set(range(size)) - set(basis.kept))]
            raise InputError(
                f"The random term '{name}' of '{grouping.name}' is zero or follows from the other "
                "random terms, so its variance cannot be estimated. Leave it out."
            )
        bases.append(basis)
        start += size
    return bases


@cache
def _free_entries(blocks: tuple[int, ...], n_predictors: int) -> Ints:
    block_of = np.repeat(np.arange(len(blocks)), np.multiply(blocks, n_predictors))
    return np.flatnonzero(np.tril(block_of[:, None] == block_of))


@cache
def _all_free(blocks: tuple[tuple[int, ...], ...], n_predictors: int) -> Ints:
    starts = accumulate(((n_predictors * sum(sizes)) ** 2 for sizes in blocks), initial=0)
    parts = [
        start + _free_entries(b, n_predictors) for b, start in zip(blocks, starts, strict=False)
    ]
    return np.concatenate([np.empty(0, np.int64), *parts])
