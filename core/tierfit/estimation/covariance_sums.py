"""The traces and products that Kenward and Roger's adjustment needs, without forming V.

V is linear in the free entries of the groups' covariance matrices, with derivatives Gᵢ = Z Eᵢ Z′.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from scipy import linalg, sparse

from tierfit.arrays import Floats, Ints, add_up
from tierfit.errors import InputError
from tierfit.estimation.layout import Block, Layout
from tierfit.estimation.random_part import RandomPart
from tierfit.model.design import Design
from tierfit.runtime import checkpoint, in_parallel

# All the effects, times those beside the largest factor: the size of the dense matrices.
MAX_CROSSED_CELLS = 25_000_000
# The same for a default, which must not take many times as long as the fit.
MAX_DEFAULT_CELLS = 5_000_000


class LinearModel(Protocol):
    """The columns [Z X] of rows that have the covariance V = I + ZΛΛ′Z′, with each level's Λ."""

    random: RandomPart
    layout: Layout
    factors: list[Floats]
    n_fixed: int

    def blocks(self) -> Sequence[Block]:
        """Return blocks that cover all rows. Crossed groups have only one."""

    def layers(self, block: Block) -> Floats:
        """Return [Z X] as (M, width, n_rows), where each row stands for M independent ones."""

    def group_products(self, block: Block) -> Floats:
        """Return [Z X]′[Z X] in a block's lowest groups, as (n_groups, width, width)."""


class Sums(NamedTuple):
    """The sums for k parameters and w columns W. A further first axis may run over groups.

    first   (k, w, w)     W′V⁻¹GᵢV⁻¹W
    second  (k, k, w, w)  W′V⁻¹GᵢV⁻¹GⱼV⁻¹W
    traces  (k,)          tr V⁻¹Gᵢ
    pairs   (k, k)        tr V⁻¹GᵢV⁻¹Gⱼ
    """

    first: Floats
    second: Floats
    traces: Floats
    pairs: Floats

    def information(self) -> Floats:
        """Return REML's expected information on the parameters, if W = X and X′V⁻¹X = I."""
        products = self.first[:, None] @ self.first
        twice = self.pairs + np.einsum("ijaa->ij", products - 2.0 * self.second)
        return (twice + twice.T) / 4

    def inflation(self, covariance: Floats) -> Floats:
        """Return what parameters with this covariance add to that of β, in the same units.

        Half is the variance that their errors cause (Kackar and Harville 1984). The other half
        makes up for the bias of (X′V⁻¹X)⁻¹ at the estimates.
        """
        products = self.first[:, None] @ self.first
        return 2.0 * np.einsum("ij,ijab->ab", covariance, self.second - products)


def is_within_limits(design: Design, random: RandomPart, n_fixed: int) -> bool:
    """Return whether the sums, and the dense matrices of crossed factors, stay small."""
    if (random.n_parameters * n_fixed) ** 2 > MAX_DEFAULT_CELLS:
        return False
    effects = [g.n_codes * q for g, q in zip(random.groupings, random.sizes, strict=True)]
    return design.nested or sum(effects) * (sum(effects) - max(effects)) <= MAX_DEFAULT_CELLS


def covariance_sums(model: LinearModel) -> tuple[Floats, Sums]:
    """Return X′V⁻¹X and the sums for W = X, over all the rows."""
    directions = [
        _directions(q, free) for q, free in zip(model.random.sizes, model.random.free, strict=True)
    ]
    if not model.layout.nested:
        return _crossed_sums(model, directions)
    parts = in_parallel(lambda block: _nested_sums(model, directions, block), model.blocks())
    products, sums = zip(*parts, strict=True)
    return add_up(products), Sums(*(add_up(by_block) for by_block in zip(*sums, strict=True)))


def _directions(q: int, free: Ints) -> Floats:
    """Return one level's Eᵢ, the derivatives of its covariance matrix, with shape (k, q, q)."""
    lower = np.eye(q * q)[free].reshape(-1, q, q)
    return np.maximum(lower, lower.mT)


def _absorbed(z_products: Floats, factor: Floats) -> Floats:
    """Return the A of Woodbury's (V + ZΛΛ′Z′)⁻¹ = V⁻¹ - V⁻¹ZAZ′V⁻¹, from each group's Z′V⁻¹Z."""
    return factor @ np.linalg.inv(np.eye(len(factor)) + factor.T @ z_products @ factor) @ factor.T


def _nested_sums(model: LinearModel, directions: list[Floats], block: Block) -> tuple[Floats, Sums]:
    """Add the levels to V from the lowest up. W is X with the Z of the levels not yet added."""
    products = model.group_products(block)
    count, width = products.shape[:2]
    shapes = ((0, width, width), (0, 0, width, width), (0,), (0, 0))
    sums = Sums(*(np.empty((count, *shape)) for shape in shapes))
    uppers = [*block.bounds[1:], block.bounds[-1][[0, -1]]]
    for level, (bounds, upper) in enumerate(zip(block.bounds, uppers, strict=True)):
        checkpoint()
        edges = np.searchsorted(bounds, upper)
        products, sums = _add_level(products, sums, model.factors[level], directions[level], edges)
    return products[0], Sums(*(total[0] for total in sums))


def _add_level(
    products: Floats, lower: Sums, factor: Floats, directions: Floats, edges: Ints
) -> tuple[Floats, Sums]:
    """Return W′V⁻¹W and the sums with one more level in V, by the groups of the level above.

    Those groups lie between `edges`. The level's q columns of Z come first in `products`, and are
    not in what is returned.
    """
    q = len(factor)
    count, width = products.shape[:2]
    absorbed = _absorbed(products[:, :q, :q], factor)
    regression = absorbed @ products[:, :q]
    products = products - products[:, :, :q] @ regression
    z_products = products[:, :q, :q]
    cross_products = products[:, :q, q:]

    def by_parent(values: Floats) -> Floats:
        return np.add.reduceat(values, edges[:-1])

    k = len(directions)
    n_lower = lower.traces.shape[1]
    rest = width - q
    parents = edges.size - 1
    total = n_lower + k
    shapes = ((total, rest, rest), (total, total, rest, rest), (total,), (total, total))
    sums = Sums(*(np.empty((parents, *shape)) for shape in shapes))
    e_cross = np.einsum("iab,jbr->jair", directions, cross_products, optimize=True).reshape(
        count, q, -1
    )
    z_e_cross = z_products @ e_cross
    for parent in range(parents):
        # One product over a parent's groups, so that no group has k² matrices of its own.
        members = slice(edges[parent], edges[parent + 1])
        plain = cross_products[members].reshape(-1, rest)
        left = e_cross[members].reshape(-1, k * rest)
        right = z_e_cross[members].reshape(-1, k * rest)
        sums.first[parent, n_lower:] = (left.T @ plain).reshape(k, rest, rest)
        sums.second[parent, n_lower:, n_lower:] = (
            (left.T @ right).reshape(k, rest, k, rest).swapaxes(1, 2)
        )
    z_e = z_products[:, None] @ directions
    sums.traces[:, n_lower:] = by_parent(np.einsum("jiaa->ji", z_e))
    sums.pairs[:, n_lower:, n_lower:] = by_parent(_pair_traces(z_e))

    if n_lower:
        # The new V⁻¹W is the old one times this matrix.
        change = np.tile(np.eye(width), (count, 1, 1))
        change[:, :q] -= regression
        first = change.mT[:, None] @ lower.first @ change[:, None]
        reach = absorbed[:, None] @ lower.first[:, :, :q]
        second = lower.second - lower.first[:, :, None, :, :q] @ reach[:, None]
        kept = change[:, None, None, :, q:]
        sums.first[:, :n_lower] = by_parent(first[:, :, q:, q:])
        sums.second[:, :n_lower, :n_lower] = by_parent(kept.mT @ second @ kept)
        across = by_parent(first[:, :, q:, :q] @ e_cross[:, None])
        across = across.reshape(parents, n_lower, rest, k, rest).swapaxes(2, 3)
        sums.second[:, :n_lower, n_lower:] = across
        sums.second[:, n_lower:, :n_lower] = across.swapaxes(1, 2).mT
        sums.traces[:, :n_lower] = by_parent(lower.traces - np.einsum("jiaa->ji", reach[..., :q]))
        shared = np.einsum("jab,jikba->jik", absorbed, lower.second[..., :q, :q])
        sums.pairs[:, :n_lower, :n_lower] = by_parent(
            lower.pairs - 2.0 * shared + _pair_traces(reach[..., :q])
        )
        mixed = by_parent(np.einsum("jiab,kab->jik", first[:, :, :q, :q], directions))
        sums.pairs[:, :n_lower, n_lower:] = mixed
        sums.pairs[:, n_lower:, :n_lower] = mixed.mT
    return by_parent(products[:, q:, q:]), sums


def _pair_traces(matrices: Floats) -> Floats:
    """Return tr AᵢAⱼ as (n_groups, k, k), for matrices of shape (n_groups, k, q, q)."""
    shape = (*matrices.shape[:2], -1)
    return matrices.reshape(shape) @ matrices.mT.reshape(shape).mT


def _crossed_sums(model: LinearModel, directions: list[Floats]) -> tuple[Floats, Sums]:
    """Return X′V⁻¹X and the sums for crossed groups.

    With only the largest factor in V, [Z X]′V⁻¹[Z X] is a sparse matrix S. With all the factors it
    is S - FF′, where F is `low_rank`.
    """
    counts = [grouping.n_codes for grouping in model.layout.groupings]
    ends = np.cumsum(np.multiply(counts, model.random.sizes))
    largest = int(ends[0])
    n_effects = int(ends[-1])
    if n_effects * (n_effects - largest) > MAX_CROSSED_CELLS:
        raise InputError(
            f"These crossed factors are too large for Kenward–Roger: their {n_effects:,} effects, "
            f"times the {n_effects - largest:,} beside the largest factor, exceed "
            f"{MAX_CROSSED_CELLS:,}. With so many groups, use the errors 'model'."
        )
    products = _sparse_products(model)
    absorbed = sparse.bsr_array(products[:largest, :largest], blocksize=model.factors[0].shape)
    absorbed.data = _absorbed(absorbed.data, model.factors[0])
    products = products - products[:, :largest] @ (absorbed.tocsr() @ products[:largest])
    others = zip(counts[1:], model.factors[1:], strict=True)
    factor = sparse.block_diag([sparse.kron(sparse.eye_array(n), f) for n, f in others], "csr")
    low_rank = (products[:, largest:n_effects] @ factor).toarray()
    root = np.linalg.cholesky(np.eye(low_rank.shape[1]) + factor.T @ low_rank[largest:n_effects])
    low_rank = linalg.solve_triangular(root, low_rank.T, lower=True).T
    with_fixed = products[:, n_effects:].toarray() - low_rank @ low_rank[n_effects:].T
    cross_products, fixed_products = with_fixed[:n_effects], with_fixed[n_effects:]
    products = products[:n_effects, :n_effects]
    low_rank = low_rank[:n_effects]

    def widen(level: int, direction: Floats) -> sparse.csr_array:
        blocks = [
            sparse.kron(sparse.eye_array(n), direction if k == level else np.zeros((q, q)))
            for k, (n, q) in enumerate(zip(counts, model.random.sizes, strict=True))
        ]
        matrix = sparse.csr_array(sparse.block_diag(blocks))
        matrix.eliminate_zeros()
        return matrix

    derivatives = []
    for level, level_directions in enumerate(directions):
        derivatives += [widen(level, direction) for direction in level_directions]
    e_cross = np.array([derivative @ cross_products for derivative in derivatives])
    z_e_cross = np.array([products @ part - low_rank @ (low_rank.T @ part) for part in e_cross])
    traces, pairs = _crossed_traces(products, low_rank, derivatives, largest, len(directions[0]))
    first, second = cross_products.T @ e_cross, e_cross.mT[:, None] @ z_e_cross
    return fixed_products, Sums(first, second, traces, pairs)


def _crossed_traces(
    products: sparse.csr_array,
    low_rank: Floats,
    derivatives: list[sparse.csr_array],
    largest: int,
    n_first: int,
) -> tuple[Floats, Floats]:
    """Return tr EᵢM and tr EᵢMEⱼM, for M = S - FF′.

    The largest factor has the first `largest` effects and the first `n_first` of the Eᵢ. Its block
    of M is too large to form, so there the trace is expanded:

        tr EᵢSEⱼS - 2 tr F′EᵢSEⱼF + tr (F′EᵢF)(F′EⱼF)

    In the other columns S and FF′ can be huge and nearly equal, and that sum would lose all digits.
    """
    others = products[:, largest:].toarray() - low_rank @ low_rank[largest:].T
    traces, pairs = np.empty(len(derivatives)), np.empty((len(derivatives), len(derivatives)))
    sparse_parts = [derivative @ products for derivative in derivatives[:n_first]]
    dense_parts = [low_rank.T @ (derivative @ low_rank) for derivative in derivatives[:n_first]]
    for j in range(n_first):
        checkpoint()
        traces[j] = sparse_parts[j].trace() - dense_parts[j].trace()
        mixed = sparse_parts[j].T @ low_rank
        for i in range(j + 1):
            pairs[i, j] = pairs[j, i] = (
                sparse_parts[i].multiply(sparse_parts[j].T).sum()
                - 2.0 * np.vdot(derivatives[i] @ low_rank, mixed)
                + np.vdot(dense_parts[i], dense_parts[j])
            )
    for j in range(n_first, len(derivatives)):
        checkpoint()
        moved = others @ derivatives[j][largest:, largest:]
        traces[j] = moved[largest:].trace()
        for i in range(j + 1):
            pairs[i, j] = pairs[j, i] = np.vdot(derivatives[i] @ others, moved)
    return traces, pairs


def _sparse_products(model: LinearModel) -> sparse.csr_array:
    """Return [Z X]′[Z X], with a column of Z for each effect of each group."""
    layout = model.layout
    (block,) = model.blocks()
    places = []
    start = 0
    for grouping, q in zip(layout.groupings, model.random.sizes, strict=True):
        codes = layout.arrange(grouping.group_of_each_row(), block.rows).astype(np.int64)
        places += [start + q * codes + c for c in range(q)]
        start += q * grouping.n_codes
    places += [np.full(layout.n_rows, start + c) for c in range(model.n_fixed)]
    layers = model.layers(block)
    n_rows = len(layers) * layout.n_rows
    columns = np.tile(np.column_stack(places).ravel(), len(layers))
    matrix = sparse.csr_array(
        (layers.mT.ravel(), columns, np.arange(n_rows + 1) * len(places)),
        shape=(n_rows, start + model.n_fixed),
    )
    return sparse.csr_array(matrix.T @ matrix)
