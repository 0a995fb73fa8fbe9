"""Between rows and groups: sums over a group's rows, and a group's values spread over them."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from tierfit.algebra.levels import COLUMN, EFFECTS, GROUPS, SIZE
from tierfit.arrays import Codes, Floats, Ints
from tierfit.compiled import kernel, python_or_compiled

UNSORTED = np.empty(0, np.uint32)


class Groups(NamedTuple):
    """The random effects' columns on some rows, at the levels of `shapes`.

    z           (n_columns, n_rows)
    predictors  (n_columns,)        the linear predictor that a column belongs to; only a
                                    multinomial model has more than one
    codes       (n_levels, n_rows)  each row's group
    edges, edge_starts              see `bounds_of`
    """

    shapes: Ints
    z: Floats
    predictors: Codes
    codes: Codes
    edges: Codes
    edge_starts: Ints


def groups_of(
    shapes: Ints, z: Floats, predictors: Codes, bounds: Sequence[Codes], codes: Sequence[Codes]
) -> Groups:
    """A level's rows are given by its `bounds` or, if those are empty, by its `codes`."""
    by_row = np.empty((len(bounds), z.shape[1]), np.uint32)
    for level, edges in enumerate(bounds):
        by_row[level] = codes_from(edges) if edges.size else codes[level]
    starts = np.array([0, *accumulate(edges.size for edges in bounds)], np.int64)
    return Groups(shapes, z, predictors, by_row, np.concatenate([UNSORTED, *bounds]), starts)


def codes_from(bounds: Codes) -> Codes:
    return np.arange(bounds.size - 1, dtype=np.uint32).repeat(bounds[1:] - bounds[:-1])


@python_or_compiled
def bounds_of(groups: Groups, level: int) -> Codes:
    """Where each group's rows begin, and the last one's end; empty if they are not adjacent."""
    return groups.edges[groups.edge_starts[level] : groups.edge_starts[level + 1]]


@kernel
def collect(groups: Groups, lowest: int, values: Floats) -> Floats:
    """Z′v as effects, zero below the level `lowest`, for v of shape (n_predictors, n_rows)."""
    shapes, z, _, codes, edges, starts = groups
    out = np.zeros(shapes[-1, EFFECTS])
    for level in range(lowest, len(shapes) - 1):
        for k in range(shapes[level, SIZE]):
            c = np.uint64(shapes[level, COLUMN] + k)
            m, at = (
                groups.predictors[c],
                np.uint64(shapes[level, EFFECTS] + k * shapes[level, GROUPS]),
            )
            if starts[level] == starts[level + 1]:
                for i in range(z.shape[1]):
                    out[at + codes[level, i]] += z[c, i] * values[m, i]
            for j in range(starts[level], starts[level + 1] - 1):
                total = 0.0
                for i in range(np.uint64(edges[j]), np.uint64(edges[j + 1])):
                    total += z[c, i] * values[m, i]
                out[at + np.uint64(j - starts[level])] = total
    return out


@kernel
def spread(groups: Groups, lowest: int, effects: Floats, out: Floats) -> None:
    """out += Zb, from the level `lowest` up, for out of shape (n_predictors, n_rows)."""
    shapes, z, _, codes, _, _ = groups
    for level in range(lowest, len(shapes) - 1):
        for k in range(shapes[level, SIZE]):
            c = np.uint64(shapes[level, COLUMN] + k)
            m, at = (
                groups.predictors[c],
                np.uint64(shapes[level, EFFECTS] + k * shapes[level, GROUPS]),
            )
            row_codes, values, column, target = codes[level], effects[at:], z[c], out[m]
            for i in range(column.size):
                target[i] += column[i] * values[row_codes[i]]
