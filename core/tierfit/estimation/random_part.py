"""The random effects' columns and covariance parameters.

A group's effects are b = Λu with u standard normal, so their covariance is ΛΛ′, or σ²ΛΛ′ in a
linear model. Λ is lower triangular: lme4 calls it the relative covariance factor. Its free
entries are the parameters. They are unconstrained, so a variance of zero is an ordinary point.
"""

from collections.abc import Sequence
from functools import cache
from itertools import accumulate, pairwise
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
    """Where each grouping's Λ stands among the parameters, and what it means in the user's units.

    A level is a position in `groupings`. With M linear predictors, each column has M effects.

    columns   the columns of Z, level by level
    bases     a basis for each block of correlated columns, in the same order
    sizes     by level, the number q of a group's effects
    free      by level, the positions of the free entries in the flattened Λ
    all_free  those positions when all the Λ stand in one flat vector
    diagonal  the positions, among the parameters, of the entries on a diagonal
    """

    def __init__(self, groupings: Sequence[Grouping], n_rows: int, n_predictors: int = 1) -> None:
        self.groupings = groupings
        self.n_predictors = n_predictors
        self.columns = [column for grouping in groupings for column in grouping.columns.values]
        self._bases_by_level = [_block_bases(grouping, n_rows) for grouping in groupings]
        self.bases = [basis for bases in self._bases_by_level for basis in bases]
        self.sizes = [n_predictors * sum(grouping.blocks) for grouping in groupings]

        blocks = tuple(tuple(grouping.blocks) for grouping in groupings)
        self.free = [_free_entries(block_sizes, n_predictors) for block_sizes in blocks]
        self.all_free = _all_free_entries(blocks, n_predictors)
        self.n_parameters = self.all_free.size
        self._n_entries = sum(q * q for q in self.sizes)
        edges = accumulate((free.size for free in self.free), initial=0)
        self._places = [slice(start, stop) for start, stop in pairwise(edges)]
        self.diagonal = [
            place.start + k
            for place, free, q in zip(self._places, self.free, self.sizes, strict=True)
            for k, entry in enumerate(free.tolist())
            if entry // q == entry % q
        ]

    def factors(self, parameters: Floats) -> list[Floats]:
        """Return each level's Λ, of shape (q, q)."""
        factors = []
        for q, free, place in zip(self.sizes, self.free, self._places, strict=True):
            factor = np.zeros(q * q)
            factor[free] = parameters[place]
            factors.append(factor.reshape(q, q))
        return factors

    def flat(self, parameters: Floats) -> Floats:
        """Return all the Λ in one vector, as a `System` takes them."""
        return factors_from(parameters, self.all_free, self._n_entries)

    def parameters(self, factors: Sequence[Floats]) -> Floats:
        """Return the free entries of each level's Λ, or of a gradient in it, as one vector."""
        parts = [factor.take(free) for factor, free in zip(factors, self.free, strict=True)]
        return np.concatenate(parts) if parts else np.empty(0)

    def off_zero(self, parameters: Floats) -> Floats:
        """Return start values near these parameters, with no diagonal entry near zero.

        The likelihood is stationary at such a zero, so a search would never leave it.
        """
        factors = self.factors(parameters)
        for factor, grouping in zip(factors, self.groupings, strict=True):
            error_of_a_mean = (grouping.n_codes / grouping.n_rows) ** 0.5
            least = max(0.3 * error_of_a_mean, 0.1 * abs(factor).max())
            diagonal = factor.diagonal()
            np.fill_diagonal(factor, np.copysign(np.maximum(abs(diagonal), least), diagonal))
        return self.parameters(factors)

    def settled(self, parameters: Floats) -> list[Floats]:
        """Return each Λ, with zeros for the standard deviations that cannot be told from zero."""
        factors = self.factors(parameters)
        for factor in factors:
            _settle(factor[None])
        return factors

    def variances(
        self, parameters: Floats, z_products: Sequence[Floats], scales: Floats
    ) -> dict[str, tuple[Floats, Bools, Floats]]:
        """Return the fields of `GroupVariance` for many fits at once, by the grouping's name.

        parameters  (n_fits, n_parameters)
        z_products  by level, Z′Z / n of the scaled columns
        scales      (n_fits,)  the covariance is scale · ΛΛ′

        Each field has a first axis of length n_fits.
        """
        by_name = {}
        for level, (q, free) in enumerate(zip(self.sizes, self.free, strict=True)):
            factors = _stacked_factors(parameters[:, self._places[level]].copy(), free, q)
            singular = _settle(factors)
            covariances, means = _covariances(
                factors, self.to_original(level), z_products[level].copy(), scales.copy()
            )
            by_name[self.groupings[level].name] = covariances, singular, means
        return by_name

    def estimates(
        self, parameters: Floats, design: Design, z_products: Sequence[Floats], scale: float = 1.0
    ) -> list[GroupVariance]:
        """Return one fit's `variances`, in the order of the design's groupings."""
        by_name = self.variances(parameters[None], z_products, np.array([scale]))
        estimates = []
        for grouping in design.groupings:
            covariances, singular, means = by_name[grouping.name]
            estimates.append(GroupVariance(covariances[0], bool(singular[0]), float(means[0])))
        return estimates

    def to_original(self, level: int) -> Floats:
        """Return the q × q matrix that turns a group's effects into those of the user's columns.

        It takes effects that are sorted by column, and gives effects that are sorted by predictor.
        """
        bases = self._bases_by_level[level]
        if len(bases) == 1:
            matrix = bases[0].to_original()
        else:
            blocks = [basis._replace(transform=basis.to_original()) for basis in bases]
            _, matrix = side_by_side(blocks)
        if self.n_predictors == 1:
            return matrix
        return np.concatenate([np.kron(matrix, unit) for unit in np.eye(self.n_predictors)])


@kernel
def _stacked_factors(entries: Floats, free: Ints, q: int) -> Floats:
    """Return a Λ for each row of free entries, in the shape (n_fits, q, q)."""
    factors = np.zeros((len(entries), q, q))
    for k in range(len(entries)):
        for position in range(free.size):
            factors[k, free[position] // q, free[position] % q] = entries[k, position]
    return factors


@kernel
def _covariances(
    factors: Floats, to_original: Floats, z_products: Floats, scales: Floats
) -> tuple[Floats, Floats]:
    """Return each fit's scale · RR′ for R = to_original · Λ, and the mean of scale · z′ΛΛ′z.

    That mean is the trace of scale · Λ′(Z′Z / n)Λ.
    """
    n_fits, q, _ = factors.shape
    covariances, means = np.zeros((n_fits, q, q)), np.zeros(n_fits)
    for k in range(n_fits):
        factor, root = factors[k], np.zeros((q, q))
        for r in range(q):
            for c in range(q):
                for d in range(q):
                    root[r, c] += to_original[r, d] * factor[d, c]
                    means[k] += scales[k] * factor[r, c] * z_products[r, d] * factor[d, c]
        for r in range(q):
            for c in range(r + 1):
                total = 0.0
                for d in range(q):
                    total += root[r, d] * root[c, d]
                covariances[k, r, c] = covariances[k, c, r] = scales[k] * total
    return covariances, means


@kernel
def _settle(factors: Floats) -> Bools:
    """Set what is nearly zero to zero in each Λ of (n_fits, q, q). Return which are singular."""
    n_fits, q, _ = factors.shape
    singular = np.zeros(n_fits, np.bool_)
    inverse_column = np.zeros(q)
    for k in range(n_fits):
        factor = factors[k]
        for r in range(q):
            largest = 0.0
            for c in range(r + 1):
                largest = max(largest, abs(factor[r, c]))
            # A tiny diagonal entry is a perfect correlation, and a tiny row no variance at all.
            if abs(factor[r, r]) < ZERO:
                for c in range(0 if largest < ZERO else r, r + 1):
                    factor[r, c] = 0.0
        # The norm of Λ⁻¹ is about one over the least standard deviation in any direction.
        squared_norm = 0.0
        for c in range(q):
            for r in range(c, q):
                total = 1.0 if r == c else 0.0
                for d in range(c, r):
                    total -= factor[r, d] * inverse_column[d]
                inverse_column[r] = total / factor[r, r]
                squared_norm += inverse_column[r] ** 2
        singular[k] = not squared_norm <= ZERO**-2
    return singular


def _block_bases(grouping: Grouping, n_rows: int) -> list[Basis]:
    """Return a basis for each block. Mixing columns of different blocks would change the model."""
    bases, start = [], 0
    for size in grouping.blocks:
        basis = find_basis(grouping.columns.values[start : start + size], n_rows)
        if len(basis.kept) < size:
            first_aliased = min(set(range(size)) - set(basis.kept))
            name = grouping.columns.names[start + first_aliased]
            raise InputError(
                f"The random term '{name}' of '{grouping.name}' is zero or follows from the other "
                "random terms, so its variance cannot be estimated. Leave it out."
            )
        bases.append(basis)
        start += size
    return bases


@cache
def _free_entries(block_sizes: tuple[int, ...], n_predictors: int) -> Ints:
    """Return the flat positions of the lower triangles of one Λ's diagonal blocks."""
    block_of_effect = np.repeat(np.arange(len(block_sizes)), np.multiply(block_sizes, n_predictors))
    return np.flatnonzero(np.tril(block_of_effect[:, None] == block_of_effect))


@cache
def _all_free_entries(blocks: tuple[tuple[int, ...], ...], n_predictors: int) -> Ints:
    """Return `_free_entries` for all the Λ in one flat vector."""
    parts, start = [np.empty(0, np.int64)], 0
    for block_sizes in blocks:
        parts.append(start + _free_entries(block_sizes, n_predictors))
        start += (n_predictors * sum(block_sizes)) ** 2
    return np.concatenate(parts)
