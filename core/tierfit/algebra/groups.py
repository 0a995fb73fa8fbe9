"""Between rows and groups: sums over a group's rows, and a group's values spread over them."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from tierfit.algebra.levels import COLUMN, EFFECTS, effects_of
from tierfit.arrays import Codes, Floats, Ints
from tierfit.compiled import kernel, python_or_compiled

# The bounds of groups whose rows are not adjacent.
UNSORTED = np.empty(0, np.uint32)


class Groups(NamedTuple):
    """The random effects' columns on some rows, at the levels of `shapes`.

    z           (n_columns, n_rows)
    predictors  (n_columns,)        the linear predictor that a column belongs to
    codes       (n_levels, n_rows)  each row's group
    edges, edge_starts              all levels' bounds in one vector; see `bounds_of`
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
    """Return `Groups`. A level has either `bounds` or, if those are `UNSORTED`, each row's code."""
    by_row = np.empty((len(bounds), z.shape[1]), np.uint32)
    for level, edges in enumerate(bounds):
        by_row[level] = codes_from(edges) if edges.size else codes[level]
    starts = np.array([0, *accumulate(edges.size for edges in bounds)], np.int64)
    return Groups(shapes, z, predictors, by_row, np.concatenate([UNSORTED, *bounds]), starts)


def codes_from(bounds: Codes) -> Codes:
    """Return each row's group, given where the groups begin."""
    return np.arange(bounds.size - 1, dtype=np.uint32).repeat(bounds[1:] - bounds[:-1])


@python_or_compiled
def bounds_of(groups: Groups, level: int) -> Codes:
    """Return where each group's rows begin, and the last one's end. Empty if they are unsorted."""
    return groups.edges[groups.edge_starts[level] : groups.edge_starts[level + 1]]


@kernel
def collect(groups: Groups, lowest: int, values: Floats) -> Floats:
    """Return Z′v as effects, for v of shape (n_predictors, n_rows). Levels below `lowest` get 0."""
    shapes, z = groups.shapes, groups.z
    out = np.zeros(shapes[-1, EFFECTS])
    for level in range(lowest, len(shapes) - 1):
        bounds, codes = bounds_of(groups, level), groups.codes[level]
        sums = effects_of(shapes, level, out)
        for k in range(len(sums)):
            c = shapes[level, COLUMN] + k
            column, v, target = z[c], values[groups.predictors[c]], sums[k]
            if bounds.size:
                for j in range(target.size):
                    total = 0.0
                    for i in range(np.uint64(bounds[j]), np.uint64(bounds[j + 1])):
                        total += column[i] * v[i]
                    target[j] = total
            else:
                for i in range(column.size):
                    target[codes[i]] += column[i] * v[i]
    return out


@kernel
def spread(groups: Groups, lowest: int, effects: Floats, out: Floats) -> None:
    """Add Zb to out, of shape (n_predictors, n_rows), for the levels from `lowest` up."""
    shapes, z = groups.shapes, groups.z
    for level in range(lowest, len(shapes) - 1):
        codes, b = groups.codes[level], effects_of(shapes, level, effects)
        for k in range(len(b)):
            c = shapes[level, COLUMN] + k
            column, by_group, target = z[c], b[k], out[groups.predictors[c]]
            for i in range(column.size):
                target[i] += column[i] * by_group[codes[i]]
