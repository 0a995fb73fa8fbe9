"""How sampling weights enter the likelihood.

A group j that counts Wⱼ times, with the weights of the levels above, adds to the exponent

    Σ Wᵢ l(ηᵢ) - ½ Wⱼ |u|².

In terms of u′ = √Wⱼ u that is the usual exponent of weighted rows, with Z / √Wⱼ in place of Z. So
modes and curvatures need nothing new. Only a group's log |M| counts Wⱼ times, and its quadrature
nodes lie √Wⱼ times as far apart.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from tierfit.algebra.products import multiply_by_group
from tierfit.arrays import Floats
from tierfit.estimation.layout import Block


def shrink_columns(block: Block, rows: range, sizes: Sequence[int], columns: Floats) -> None:
    """Divide each level's Z, which stand first among the `columns` of these rows, by √Wⱼ."""
    _multiply(block, rows.start - block.rows.start, sizes, columns, block.shrinks)


def z_products(block: Block, sizes: Sequence[int], z: Floats, weights: Floats) -> Floats:
    """Return Σ Wᵢ z z′, of shape (q, q), for the columns as they were before `shrink_columns`."""
    weighted = z * weights if weights.size else z
    _multiply(block, 0, sizes, weighted, block.counts)
    return weighted.dot(z.T)


def as_effects(
    counts: Sequence[Floats], modes: list[Floats], covariances: list[Floats]
) -> tuple[list[Floats], list[Floats]]:
    """Return each level's modes and covariances of b, given those of √Wⱼ b from a `System`."""
    if not counts:
        return modes, covariances
    return (
        [mode / np.sqrt(count) for mode, count in zip(modes, counts, strict=True)],
        [matrix / count for matrix, count in zip(covariances, counts, strict=True)],
    )


def _multiply(
    block: Block, start: int, sizes: Sequence[int], columns: Floats, factors: Iterable[Floats]
) -> None:
    """Multiply each level's columns, in place, by a factor for each of its groups."""
    for size, bounds, by_group in zip(sizes, block.bounds, factors, strict=False):
        multiply_by_group(columns[:size], bounds, start, by_group)
        columns = columns[size:]
