"""The traces and products that Kenward and Roger's adjustment needs, without forming V.

V is linear in the free entries of the groups' covariance matrices, with slopes Gᵢ = Z Eᵢ Z′.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from tierfit.algebra.columns import IN_ORDER
from tierfit.arrays import Floats, Ints, add_up
from tierfit.errors import InputError
from tierfit.estimation.layout import Block
from tierfit.inference.fixed.whitened import WhitenedModel
from tierfit.runtime import checkpoint, in_parallel

# All the effects, times those beside the largest factor: the size of the dense matrices.
MAX_CROSSED_CELLS = 25_000_000


class Sums(NamedTuple):
    """For k parameters and some columns W. While groups remain, a first axis runs over them.

    first   (k, w, w)     W′V⁻¹GᵢV⁻¹W
    second  (k, k, w, w)  W′V⁻¹GᵢV⁻¹GⱼV⁻¹W
    traces  (k,)          tr V⁻¹Gᵢ
    pairs   (k, k)        tr V⁻¹GᵢV⁻¹Gⱼ
    """

    first: Floats
    second: Floats
    traces: Floats
    pairs: Floats


def covariance_sums(model: WhitenedModel) -> Sums:
    """The sums for W = X."""
    directions = [
        _directions(q, free) for q, free in zip(model.random.sizes, model.random.free, strict=True)
    ]
    if not model.layout.nested:
        return _crossed_sums(model, directions)
    blocks = model.layout.blocks(model.n_blocks(model.layout.groupings[0].n_codes))
    parts = in_parallel(lambda block: _nested_sums(model, directions, block), blocks)
    return Sums(*(add_up(each) for each in zip(*parts, strict=True)))


def _directions(q: int, free: Ints) -> Floats:
    """One level's Eᵢ, (k, q, q)."""
    lower = np.eye(q * q)[free].reshape(-1, q, q)
    return np.maximum(lower, lower.mT)


def _absorbed(own: Floats, factor: Floats) -> Floats:
    """The A of (V + ZΛΛ′Z′)⁻¹ = V⁻¹ - V⁻¹ZAZ′V⁻¹, from each group's Z′V⁻¹Z."""
    return factor @ np.linalg.inv(np.eye(len(factor)) + factor.T @ own @ factor) @ factor.T


def _nested_sums(model: WhitenedModel, directions: list[Floats], block: Block) -> Sums:
    """Add the levels to V from the lowest up. W is X with the Z of the levels not yet added."""
    products = model.products(model.layout.order, block)[:, :-1, :-1]
    count, width = products.shape[:2]
    shapes = ((0, width, width), (0, 0, width, width), (0,), (0, 0))
    sums = Sums(*(np.empty((count, *shape)) for shape in shapes))
    uppers = [*block.bounds[1:], block.bounds[-1][[0, -1]]]
    for level, (bounds, upper) in enumerate(zip(block.bounds, uppers, strict=True)):
        checkpoint()
        edges = np.searchsorted(bounds, upper)
        products, sums = _add_level(products, sums, model.factors[level], directions[level], edges)
    return Sums(*(each[0] for each in sums))


def _add_level(
    products: Floats, lower: Sums, factor: Floats, directions: Floats, edges: Ints
) -> tuple[Floats, Sums]:
    """W′V⁻¹W and the sums with one more level in V, added up in the groups between `edges`."""
    q, (count, width) = len(factor), products.shape[:2]
    absorbed = _absorbed(products[:, :q, :q], factor)
    regression = absorbed @ products[:, :q]
    products = products - products[:, :, :q] @ regression
    own, beside = products[:, :q, :q], products[:, :q, q:]

    def by_parent(values: Floats) -> Floats:
        return np.add.reduceat(values, edges[:-1])

    k, old, rest, parents = len(directions), lower.traces.shape[1], width - q, edges.size - 1
    total = old + k
    shapes = ((total, rest, rest), (total, total, rest, rest), (total,), (total, total))
    sums = Sums(*(np.empty((parents, *shape)) for shape in shapes))
    turned = np.einsum("iab,jbr->jair", directions, beside, optimize=True).reshape(count, q, -1)
    weighted = own @ turned
    for parent in range(parents):
        # One product over a parent's groups, so that no group has k² matrices of its own.
        plain, left, right = (
            each[edges[parent] : edges[parent + 1]].reshape(-1, each.shape[2])
            for each in (beside, turned, weighted)
        )
        sums.first[parent, old:] = (left.T @ plain).reshape(k, rest, rest)
        sums.second[parent, old:, old:] = (left.T @ right).reshape(k, rest, k, rest).swapaxes(1, 2)
    spread = own[:, None] @ directions
    sums.traces[:, old:] = by_parent(np.einsum("jiaa->ji", spread))
    sums.pairs[:, old:, old:] = by_parent(_pair_traces(spread))

    if old:
        # The new V⁻¹W is the old one times this matrix.
        change = np.tile(np.eye(width), (count, 1, 1))
        change[:, :q] -= regression
        first = change.mT[:, None] @ lower.first @ change[:, None]
        reach = absorbed[:, None] @ lower.first[:, :, :q]
        second = lower.second - lower.first[:, :, None, :, :q] @ reach[:, None]
        kept = change[:, None, None, :, q:]
        sums.first[:, :old] = by_parent(first[:, :, q:, q:])
        sums.second[:, :old, :old] = by_parent(kept.mT @ second @ kept)
        across = by_parent(first[:, :, q:, :q] @ turned[:, None])
        across = across.reshape(parents, old, rest, k, rest).swapaxes(2, 3)
        sums.second[:, :old, old:], sums.second[:, old:, :old] = across, across.swapaxes(1, 2).mT
        sums.traces[:, :old] = by_parent(lower.traces - np.einsum("jiaa->ji", reach[..., :q]))
        shared = np.einsum("jab,jikba->jik", absorbed, lower.second[..., :q, :q])
        sums.pairs[:, :old, :old] = by_parent(
            lower.pairs - 2.0 * shared + _pair_traces(reach[..., :q])
        )
        mixed = by_parent(np.einsum("jiab,kab->jik", first[:, :, :q, :q], directions))
        sums.pairs[:, :old, old:], sums.pairs[:, old:, :old] = mixed, mixed.mT
    return by_parent(products[:, q:, q:]), sums


def _pair_traces(matrices: Floats) -> Floats:
    """tr AᵢAⱼ for matrices of shape (n_groups, k, q, q)."""
    shape = (*matrices.shape[:2], -1)
    return matrices.reshape(shape) @ matrices.mT.reshape(shape).mT


def _crossed_sums(model: WhitenedModel, directions: list[Floats]) -> Sums:
    """With the largest factor in V alone, [Z X]′V⁻¹[Z X] is a sparse S; with all it is S - FF′."""
    counts = [grouping.n_codes for grouping in model.layout.groupings]
    ends = np.cumsum(np.multiply(counts, model.random.sizes))
    largest, n_effects = int(ends[0]), int(ends[-1])
    if n_effects * (n_effects - largest) > MAX_CROSSED_CELLS:
        raise InputError(
            f"These crossed factors are too large for Kenward–Roger: their {n_effects:,} effects, "
            f"times the {n_effects - largest:,} beside the largest factor, exceed "
            f"{MAX_CROSSED_CELLS:,}. With so many groups, use the fit's own Satterthwaite df."
        )
    products = _sparse_products(model)
    own = sparse.bsr_array(products[:largest, :largest], blocksize=model.factors[0].shape)
    own.data = _absorbed(own.data, model.factors[0])
    products = products - products[:, :largest] @ (own.tocsr() @ products[:largest])
    others = zip(counts[1:], model.factors[1:], strict=True)
    factor = sparse.block_diag([sparse.kron(sparse.eye_array(n), f) for n, f in others], "csr")
    tall = (products[:, largest:n_effects] @ factor).toarray()
    root = np.linalg.cholesky(np.eye(tall.shape[1]) + factor.T @ tall[largest:n_effects])
    tall = linalg.solve_triangular(root, tall.T, lower=True).T
    beside = products[:n_effects, n_effects:].toarray() - tall[:n_effects] @ tall[n_effects:].T
    products, tall = products[:n_effects, :n_effects], tall[:n_effects]

    def widen(level: int, direction: Floats) -> sparse.csr_array:
        blocks = [
            sparse.kron(sparse.eye_array(n), direction if k == level else np.zeros((q, q)))
            for k, (n, q) in enumerate(zip(counts, model.random.sizes, strict=True))
        ]
        matrix = sparse.csr_array(sparse.block_diag(blocks))
        matrix.eliminate_zeros()
        return matrix

    slopes = [widen(level, one) for level, each in enumerate(directions) for one in each]
    turned = np.array([slope @ beside for slope in slopes])
    weighted = np.array([products @ each - tall @ (tall.T @ each) for each in turned])
    near = [slope @ products for slope in slopes]
    far, pairs = [], np.empty((len(slopes), len(slopes)))
    for j, slope in enumerate(slopes):
        checkpoint()
        far.append(tall.T @ (slope @ tall))
        through = near[j].T @ tall
        for i in range(j + 1):
            pairs[i, j] = pairs[j, i] = (
                near[i].multiply(near[j].T).sum()
                - 2.0 * np.vdot(slopes[i] @ tall, through)
                + np.vdot(far[i], far[j])
            )
    traces = np.array([a.trace() - b.trace() for a, b in zip(near, far, strict=True)])
    return Sums(beside.T @ turned, turned.mT[:, None] @ weighted, traces, pairs)


def _sparse_products(model: WhitenedModel) -> sparse.csr_array:
    """[Z X]′[Z X], with a column of Z for each effect of each group."""
    n_rows = model.layout.n_rows
    places, start = [], 0
    for grouping, q in zip(model.layout.groupings, model.random.sizes, strict=True):
        places += [start + q * grouping.group_of_each_row().astype(np.int64) + c for c in range(q)]
        start += q * grouping.n_codes
    places += [np.full(n_rows, start + c) for c in range(model.n_fixed)]
    values = model.rows(IN_ORDER, range(n_rows))[:-1].T.ravel()
    matrix = sparse.csr_array(
        (values, np.column_stack(places).ravel(), np.arange(n_rows + 1) * len(places)),
        shape=(n_rows, start + model.n_fixed),
    )
    return sparse.csr_array(matrix.T @ matrix)
