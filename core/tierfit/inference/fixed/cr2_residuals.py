"""Bell and McCaffrey's correction of a linear model's residuals, without n × n matrices.

With the fitted covariance V as the working model, the residuals are multiplied by the positive
definite A that solves A(V - XX′)A = V. Outside the span of a cluster's Z and X, both V and A are
the identity. So all is done in an orthonormal basis of that span, in which V is a diagonal D:

    g = AV⁻¹X = D^½ (D² - D^½XX′D^½)^-½ D^-½ X
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tierfit.arrays import Floats, Ints
from tierfit.errors import InputError
from tierfit.estimation.estimates import Estimates
from tierfit.estimation.layout import Block, Layout
from tierfit.inference.fixed.clusters import (
    FULL_LEVERAGE,
    VALUES_IN_A_BATCH,
    Contributions,
    as_grouping,
)
from tierfit.inference.fixed.whitened import WhitenedModel
from tierfit.model.design import Design
from tierfit.model.grouping import Grouping
from tierfit.model.partitions import combine, constant_within, one_row_each
from tierfit.runtime import checkpoint
from tierfit.wording import quoted

MAX_CLUSTER_EFFECTS = 2000
# Leverages add up to p, so at most 50p clusters lie above this and need a decomposition.
_LOW_LEVERAGE = 0.02
_PRECISION = 1e-10


class CorrectedResiduals:
    """The clusters' contributions to a linear model's CR2 sandwich.

    A cluster is made of cells, each with one group of every factor. `parts` are blocks of whole
    clusters, and `root` turns the scaled coefficients into the reported ones. `signs` are those
    of the rows of `Contributions.cross`.
    """

    def __init__(self, design: Design, estimates: Estimates, clusters: Grouping) -> None:
        self._model = model = WhitenedModel(design, estimates, fold_factors=True)
        self.root = model.root
        self.signs = np.ones(model.n_fixed)
        self._name = clusters.name
        cells = clusters.as_factor()
        for grouping in model.random.groupings:
            codes = grouping.group_of_each_row()
            if codes is not cells.codes and not constant_within(codes, cells.codes, cells.size):
                cells = combine(cells, grouping.as_factor())
        levels = [clusters]
        if cells.size > clusters.n_codes:
            levels.append(as_grouping("", cells))
        self._layout = Layout(replace(design, groupings=levels, nested=True))
        self._cell_rows = one_row_each(cells.codes, cells.size)
        self.parts = self._layout.blocks(model.n_blocks(cells.size))

    def contributions(self, block: Block) -> Iterator[Contributions]:
        """Yield the contributions of a block's clusters, in batches with equally many effects."""
        edges = np.searchsorted(block.bounds[0], block.bounds[-1])
        cluster = np.repeat(np.arange(edges.size - 1), np.diff(edges))
        places, n_effects = self._places(block, cluster)
        most = n_effects.max()
        if most > MAX_CLUSTER_EFFECTS:
            raise InputError(
                f"A cluster of {quoted(self._name)} holds {most:,} random effects. "
                f"The limit for cluster-robust errors is {MAX_CLUSTER_EFFECTS:,}."
            )
        cells = self._model.products(self._layout.order, block)
        for count in np.unique(n_effects).tolist():
            alike = np.flatnonzero(n_effects == count)
            width = count + self._model.n_fixed + 1
            n_batches = min(alike.size, 1 + alike.size * width**2 // VALUES_IN_A_BATCH)
            for chosen in np.array_split(alike, n_batches):
                checkpoint()
                if cluster.size == n_effects.size:
                    products = cells[chosen]
                else:
                    inside = np.flatnonzero(np.isin(cluster, chosen))
                    at = places[inside]
                    start = np.searchsorted(chosen, cluster[inside])[:, None] * width + at
                    flat = (start[:, :, None] * width + at[:, None]).ravel()
                    products = np.zeros(chosen.size * width**2)
                    np.add.at(products, flat, cells[inside].ravel())
                yield _contributions(*_coordinates(products.reshape(-1, width, width), count))

    def _places(self, block: Block, cluster: Ints) -> tuple[Ints, Ints]:
        """Return where each cell's columns stand among its cluster's, and each cluster's effects.

        The shapes are (n_cells, n_columns) and (n_clusters,).
        """
        rows = self._cell_rows[block.groups[0]]
        random = self._model.random
        places = []
        taken = np.zeros(cluster[-1] + 1, np.int64)
        for grouping, q in zip(random.groupings, random.sizes, strict=True):
            keys = cluster * grouping.n_codes + grouping.group_of_each_row()[rows]
            distinct, index = np.unique(keys, return_inverse=True)
            counts = np.bincount(distinct // grouping.n_codes)
            first = (taken - q * (counts.cumsum() - counts))[cluster] + q * index
            places += [first + c for c in range(q)]
            taken += q * counts
        places += [taken[cluster] + c for c in range(self._model.n_fixed + 1)]
        return np.column_stack(places), taken


def _coordinates(products: Floats, n_effects: int) -> tuple[Floats, Floats]:
    """Return D, and [X e] in the orthonormal basis, from each cluster's products of [ZΛ X e]."""
    count, width = products.shape[:2]
    eigenvalues, eigenvectors = np.linalg.eigh(products[:, :n_effects, :n_effects])
    eigenvalues[eigenvalues < 1e-10 + 1e-13 * eigenvalues[:, -1:]] = 0.0
    columns = np.zeros((count, width - 1, width - n_effects))
    columns[:, :n_effects] = eigenvectors.mT @ products[:, :n_effects, n_effects:]
    columns[:, :n_effects] *= _inverse_root(eigenvalues, eigenvalues > 0.0)[:, :, None]
    for k, row in enumerate(range(n_effects, width - 1)):
        # A Cholesky step. A column that is constant in the cluster leaves nothing.
        known = columns[:, :row]
        left = products[:, row, row:] - (known[:, None, :, k] @ known[:, :, k:])[:, 0]
        scale = _inverse_root(left[:, 0], left[:, 0] > 1e-12 * products[:, row, row])
        columns[:, row, k:] = left * scale[:, None]
    variances = np.ones((count, width - 1))
    variances[:, :n_effects] += eigenvalues
    return variances, columns


def _inverse_root(values: Floats, usable: np.ndarray) -> Floats:
    return usable / np.sqrt(np.where(usable, values, 1.0))


def _contributions(variances: Floats, columns: Floats) -> Contributions:
    deviations = np.sqrt(variances)[:, :, None]
    x = columns[:, :, :-1]
    residuals = columns[:, :, -1:]
    standard = x / deviations
    leverages = np.einsum("jrp,jrp->j", standard, standard)
    g = np.empty_like(standard)
    low = leverages < _LOW_LEVERAGE
    if low.any():
        g[low] = _by_series(variances[low], standard[low], float(leverages[low].max()))
    if not low.all():
        g[~low] = _by_decomposition(variances[~low], standard[~low])
    g *= deviations
    variance = g.mT @ (g * variances[:, :, None])
    cross = x.mT @ g
    stacked = cross.reshape(-1, cross.shape[-1])
    seen = np.add.reduce(variance) - stacked.T @ stacked
    return Contributions((g.mT @ residuals)[:, :, 0], variance, cross, seen)


def _by_series(variances: Floats, standard: Floats, leverage: float) -> Floats:
    """Return (D² - DSS′D)^-½ S by iteration, for clusters of low leverage.

    The root is D - Y with DY + YD = DSS′D + Y², and Y is small.
    """
    rounds = math.ceil(math.log(_PRECISION) / math.log(max(leverage / 2, _PRECISION))) - 1
    diagonal = variances[:, :, None]
    sums = diagonal + variances[:, None]
    raised = standard * diagonal
    change = start = raised @ raised.mT.copy() / sums
    for _ in range(rounds - 1):
        change = start + change @ change / sums
    solution = plain = standard / diagonal
    change = change / diagonal
    for _ in range(rounds):
        solution = plain + change @ solution
    return solution


def _by_decomposition(variances: Floats, standard: Floats) -> Floats:
    """Return what `_by_series` does for any leverage, with a pseudo-inverse where that is 1.

    It decomposes D(I - SS′)^½ and not its square, which would lose twice the digits.
    """
    axes, singular, _ = np.linalg.svd(standard, full_matrices=False)
    left = 1.0 - singular**2
    left[left < FULL_LEVERAGE] = 0.0
    size = variances.shape[1]
    half = np.eye(size) - axes * (1.0 - np.sqrt(left))[:, None] @ axes.mT
    vectors, values, _ = np.linalg.svd(variances[:, :, None] * half)
    ranked = np.arange(size) < size - np.count_nonzero(left == 0.0, axis=1)[:, None]
    return vectors * _inverse_root(values**2, ranked)[:, None] @ (vectors.mT @ standard)
