"""Values of several grouping factors, or levels, in one flat vector.

Levels stand in the order of elimination. A row of `shapes` describes each, and a last row holds
the totals. With q effects in each of a level's groups, there are three kinds of flat vector:

    effects  a (q, n_groups) array for each level
    a stack  a (q, q, n_groups) array for each level: a matrix for each group
    factors  each level's Λ, of shape (q, q)
"""

from collections.abc import Sequence

import numpy as np

from tierfit.arrays import Floats, Ints
from tierfit.compiled import kernel, python_or_compiled

# The columns of `shapes`: q, the number of groups, and where the level begins among the columns
# of Z and in each kind of vector.
SIZE, GROUPS, COLUMN, EFFECTS, STACK, FACTOR = range(6)


def shapes_of(sizes: Sequence[int], counts: Sequence[int]) -> Ints:
    """Return the table `shapes`, for each level's q and number of groups."""
    rows = []
    column = effects = stack = factor = 0
    for q, n_groups in zip([*sizes, 0], [*counts, 0], strict=True):
        rows.append((q, n_groups, column, effects, stack, factor))
        column += q
        effects += q * n_groups
        stack += q * q * n_groups
        factor += q * q
    return np.array(rows, np.int64)


@python_or_compiled
def effects_of(shapes: Ints, level: int, flat: Floats) -> Floats:
    """Return a view of one level's effects, of shape (q, n_groups)."""
    part = flat[shapes[level, EFFECTS] : shapes[level + 1, EFFECTS]]
    return part.reshape((shapes[level, SIZE], shapes[level, GROUPS]))


@python_or_compiled
def stack_of(shapes: Ints, level: int, flat: Floats) -> Floats:
    """Return a view of one level's stack, of shape (q, q, n_groups)."""
    part = flat[shapes[level, STACK] : shapes[level + 1, STACK]]
    return part.reshape((shapes[level, SIZE], shapes[level, SIZE], shapes[level, GROUPS]))


@python_or_compiled
def factor_of(shapes: Ints, level: int, flat: Floats) -> Floats:
    """Return a view of one level's Λ, of shape (q, q)."""
    part = flat[shapes[level, FACTOR] : shapes[level + 1, FACTOR]]
    return part.reshape((shapes[level, SIZE], shapes[level, SIZE]))


@kernel
def scaled(shapes: Ints, factors: Floats, effects: Floats, transposed: bool) -> Floats:
    """Return the effects Λu, or Λ′u, of every group."""
    out = np.zeros(effects.size)
    for level in range(len(shapes) - 1):
        q, count, start = shapes[level, SIZE], shapes[level, GROUPS], shapes[level, EFFECTS]
        for c in range(q):
            for k in range(c + 1):
                weight = factors[shapes[level, FACTOR] + c * q + k]
                target = np.uint64(start + count * (k if transposed else c))
                source = np.uint64(start + count * (c if transposed else k))
                for j in range(np.uint64(count)):
                    out[target + j] += weight * effects[source + j]
    return out


@kernel
def add_outer(shapes: Ints, out: Floats, left: Floats, right: Floats) -> None:
    """Add left right′ to each group's matrix in the stack `out`."""
    for level in range(len(shapes) - 1):
        q, count, start = shapes[level, SIZE], shapes[level, GROUPS], shapes[level, EFFECTS]
        for r in range(q):
            for c in range(q):
                target = np.uint64(shapes[level, STACK] + count * (r * q + c))
                a, b = np.uint64(start + count * r), np.uint64(start + count * c)
                for j in range(np.uint64(count)):
                    out[target + j] += left[a + j] * right[b + j]


@kernel
def over_groups(shapes: Ints, stack: Floats) -> Floats:
    """Return the sum of each level's matrices over its groups, laid out like the factors."""
    out = np.zeros(shapes[-1, FACTOR])
    for level in range(len(shapes) - 1):
        count = shapes[level, GROUPS]
        for entry in range(shapes[level, SIZE] ** 2):
            source, total = np.uint64(shapes[level, STACK] + count * entry), 0.0
            for j in range(np.uint64(count)):
                total += stack[source + j]
            out[shapes[level, FACTOR] + entry] = total
    return out


@kernel
def factors_from(parameters: Floats, free: Ints, size: int) -> Floats:
    """Return the flat factors, whose `free` entries are the last of the parameters."""
    out = np.zeros(size)
    for k in range(free.size):
        out[free[k]] = parameters[parameters.size - free.size + k]
    return out


@kernel
def put_free(factors: Floats, free: Ints, out: Floats) -> None:
    """Write the `free` entries of the flat factors to the end of `out`."""
    for k in range(free.size):
        out[out.size - free.size + k] = factors[free[k]]
