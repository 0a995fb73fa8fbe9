"""Values of several grouping factors, or levels, in one flat vector.

Levels stand in the order of elimination. A row of `shapes` describes each, and a last row holds
the totals. Flat vectors of three kinds use it: effects, (q, n_groups) a level; stacks,
(q, q, n_groups) a level; and the factors Λ, (q, q) a level.
"""

from collections.abc import Sequence

import numpy as np

from tierfit.arrays import Floats, Ints
from tierfit.compiled import kernel, python_or_compiled

# The columns of `shapes`: q, the number of groups, and where the level begins among the columns
# of Z and in each kind of vector.
SIZE, GROUPS, COLUMN, EFFECTS, STACK, FACTOR = range(6)


def shapes_of(sizes: Sequence[int], counts: Sequence[int]) -> Ints:
    rows, column, effects, stack, factor = [], 0, 0, 0, 0
    for q, count in zip([*sizes, 0], [*counts, 0], strict=True):
        rows.append((q, count, column, effects, stack, factor))
        column, effects = column + q, effects + q * count
        stack, factor = stack + q * q * count, factor + q * q
    return np.array(rows, np.int64)


@python_or_compiled
def effects_of(shapes: Ints, level: int, flat: Floats) -> Floats:
    part = flat[shapes[level, EFFECTS] : shapes[level + 1, EFFECTS]]
    return part.reshape((shapes[level, SIZE], shapes[level, GROUPS]))


@python_or_compiled
def stack_of(shapes: Ints, level: int, flat: Floats) -> Floats:
    part = flat[shapes[level, STACK] : shapes[level + 1, STACK]]
    return part.reshape((shapes[level, SIZE], shapes[level, SIZE], shapes[level, GROUPS]))


@python_or_compiled
def factor_of(shapes: Ints, level: int, flat: Floats) -> Floats:
    part = flat[shapes[level, FACTOR] : shapes[level + 1, FACTOR]]
    return part.reshape((shapes[level, SIZE], shapes[level, SIZE]))


@kernel
def scaled(shapes: Ints, factors: Floats, effects: Floats, transposed: bool) -> Floats:
    """Λu, or Λ′u, in every group."""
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
    """The sum of each level's matrices over its groups, laid out like the factors."""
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
    """The factors, given their free entries, which end `parameters`."""
    out = np.zeros(size)
    for k in range(free.size):
        out[free[k]] = parameters[parameters.size - free.size + k]
    return out


@kernel
def put_free(factors: Floats, free: Ints, out: Floats) -> None:
    """The reverse of `factors_from`: write the free entries to the end of `out`."""
    for k in range(free.size):
        out[out.size - free.size + k] = factors[free[k]]
