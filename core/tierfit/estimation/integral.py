"""The log-likelihood of a block of rows with the random effects integrated out, and its slopes.

Both rules start from the joint mode û and its curvature H. One point is Laplace's approximation,

    Σ l(û) - ½|û|² - ½ log |H|.

With more points, a top-level group's effects run over the nodes û + R′z, where R′R is their
block of H⁻¹. At each node the levels below are integrated in the same way, around their own
modes. The slopes are those of the approximation itself: they follow û and H as they move.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from tierfit.algebra.groups import Groups, bounds_of
from tierfit.algebra.levels import (
    COLUMN,
    EFFECTS,
    FACTOR,
    GROUPS,
    SIZE,
    STACK,
    add_outer,
    factors_from,
    over_groups,
    put_free,
    stack_of,
)
from tierfit.algebra.products import add_combination, fill_projections
from tierfit.algebra.stacks import add_multiple, copy_to
from tierfit.algebra.system import System
from tierfit.arrays import Floats, Ints
from tierfit.compiled import Addressed, kernel
from tierfit.estimation.modes import find_mode, follow_mode
from tierfit.estimation.nodes import Rule, add_nodes, finish_sums, place, rule, start_sums
from tierfit.estimation.optimiser import Compiled, Point, point_from
from tierfit.families.kernels.base import Rows, fill_fields
from tierfit.runtime import checkpoint, may_fuse

# Rows times nodes that one call of the family's kernel takes.
_BATCH = 2**11
# Rows times nodes that compiled code may take on between two checkpoints.
_SHORT_WORK = 2e7


class Model(NamedTuple):
    """η = offset + βx + ZΛu on some rows, and what the last evaluation found there.

    counts   how often each top-level group counts
    effects  û, from which the next search starts
    values   the log-integral of each top-level group, under quadrature
    scores   (M + S, n_rows): slopes in η's fixed part and in the rows' shapes
    slopes   each group's share of the slopes in Λ, as a stack
    """

    rows: Rows
    groups: Groups
    system: Any
    x: Floats
    offset: Floats
    free: Ints
    nodes: Rule
    counts: Floats
    effects: Floats
    values: Floats
    scores: Floats
    slopes: Floats


class Integral:
    """A function of a vector that begins with β and ends with Λ's `free` entries.

    `compiled` is the same function without Python, where the rule and the groups allow it.
    """

    def __init__(
        self, rows: Rows, groups: Groups, system: System, x: Floats, offset: Floats, free: Ints
    ) -> None:
        levels = groups.shapes.tolist()
        # Without random effects, the totals' zeros serve for the top level.
        top, totals = levels[max(len(levels) - 2, 0)], levels[-1]
        self._top_size, self._deep = top[SIZE], top[COLUMN] > 0
        weights = system.weights
        found = (
            weights[top[EFFECTS] :][: top[GROUPS]] if weights.size else np.ones(top[GROUPS]),
            np.zeros(totals[EFFECTS]),
            np.empty(top[GROUPS]),
            np.empty((rows.n_predictors + rows.n_shapes, x.shape[1])),
            np.empty(totals[STACK]),
        )
        self.model = Model(rows, groups, system, x, offset, free, rule(1, top[SIZE]), *found)
        self._below: _Below | None = None
        self.use_points(1)

    def use_points(self, points: int) -> None:
        nodes = rule(points, self._top_size)
        model = self.model = (
            self.model if nodes is self.model.nodes else self.model._replace(nodes=nodes)
        )
        self._below = _Below(model, points) if points > 1 and self._deep else None
        self.work = model.offset.size * len(nodes.nodes)
        self.compiled = None
        plain = model.system.is_compilable and not self._below
        if plain and self.work < _SHORT_WORK and may_fuse():
            address = _evaluate.address(model, model.effects, model.effects, None)
            self.compiled = Compiled(address, model, 0)

    def evaluate(self, x: Floats) -> Point:
        if self.compiled:
            return self.compiled.evaluate(x)
        out = np.zeros(1 + x.size)
        _evaluate.function(self.model, x, out, self._below)
        return point_from(x, out)


@Addressed
def _evaluate(model: Model, x: Floats, out: Floats, below: "_Below | None") -> None:
    """Fill `out` with the value and the gradient. Compiled only with nothing `below`."""
    rows, groups, system, columns, offset, free, nodes, counts, effects, values, scores, slopes = (
        model
    )
    shapes, (m, n), no_border = groups.shapes, offset.shape, np.zeros((0, 0))
    factors, base = factors_from(x, free, shapes[-1, FACTOR]), offset.copy()
    add_combination(x, columns, base)
    mode = find_mode(rows, groups, system, base, factors, effects)
    if not mode.log_determinant < math.inf:
        out[0] = -math.inf
        return
    if len(nodes.nodes) == 1:
        out[0] = _total(mode.fields[0], effects) - mode.log_determinant / 2
        copy_to(scores.ravel(), mode.fields[1:].ravel())
        copy_to(slopes, system.factor_gradient(factors, no_border, np.zeros((0, 0, 0))))
        add_outer(shapes, slopes, mode.sums, effects)
        mode_slopes = np.zeros(effects.size)
    else:
        root = system.top_root()
        sums = start_sums(groups, base, factors, effects, root, counts, values, scores)
        size = min(max(1, _BATCH // n), len(nodes.nodes)) if below is None else 1
        all_eta, all_fields = np.empty((size, m, n)), np.empty((size, rows.n_fields, n))
        for start in range(0, len(nodes.nodes), size):
            checkpoint()
            count = min(size, len(nodes.nodes) - start)
            eta, fields = all_eta[:count], all_fields[:count]
            place(sums, nodes, start, eta)
            if below is None:
                fill_fields(rows, eta, fields)
                add_nodes(sums, groups, nodes, start, fields)
            else:
                below.fill(x, eta[0], fields[0], start == 0)
                below.add(add_nodes(sums, groups, nodes, start, fields)[0])
        direct, mode_slopes, top_slope = finish_sums(sums, groups, factors, root)
        out[0] = _total(values, values[:0])
        copy_to(slopes, system.factor_gradient(factors, no_border, top_slope))
        add_multiple(slopes, 1.0, direct)
        if below is not None:
            below.finish(sums.totals, slopes)
    follow_mode(rows, groups, system, mode, factors, effects, scores, slopes, mode_slopes)
    fill_projections(scores[:m], columns, out[1:])
    put_free(over_groups(shapes, slopes), free, out)


@kernel
def _total(densities: Floats, effects: Floats) -> float:
    """Σ densities - ½|effects|²."""
    total = 0.0
    for i in range(densities.size):
        total += densities[i]
    for j in range(effects.size):
        total -= 0.5 * effects[j] ** 2
    return total


class _Below:
    """The integral over all levels but the top one, standing in for the family at its nodes."""

    def __init__(self, outer: Model, points: int) -> None:
        groups, depth = outer.groups, len(outer.groups.shapes) - 2
        shapes = groups.shapes[: depth + 1]
        bounds = [bounds_of(groups, level) for level in range(depth)]
        free = outer.free[outer.free < shapes[-1, FACTOR]]
        self._inner = Integral(
            outer.rows,
            groups._replace(shapes=shapes),
            outer.system.clustered().below_top(),
            outer.x[:0],
            np.empty(outer.offset.shape),
            free,
        )
        self._inner.use_points(points)
        self._entries = slice(-outer.free.size, free.size - outer.free.size)
        self._outer_effects, self._first_rows = outer.effects, bounds[-1][:-1]
        # For each entry of the lower levels' stack, its top-level group.
        self._tops: Any = np.empty(shapes[-1, STACK], np.intp)
        for level, edges in enumerate(bounds):
            stack_of(shapes, level, self._tops)[:] = groups.codes[depth, edges[:-1]]

    def fill(self, x: Floats, base: Floats, out: Floats, first: bool) -> None:
        """Fields as a family would give them, each group's value standing in its first row."""
        if first:
            self._sum = np.zeros(self._tops.size)
        inner = self._inner.model
        np.copyto(inner.offset, base)
        copy_to(inner.effects, self._outer_effects)
        found = self._inner.evaluate(x[self._entries]).value > -math.inf
        out[0] = 0.0
        out[0, self._first_rows] = inner.values if found else math.nan
        out[1 : 1 + len(inner.scores)] = inner.scores

    def add(self, weights: Floats) -> None:
        self._sum += self._inner.model.slopes * weights.take(self._tops)

    def finish(self, totals: Floats, slopes: Floats) -> None:
        """Add the mean of the lower levels' slopes over the nodes to the outer stack."""
        slopes[: self._tops.size] += self._sum / totals.take(self._tops)
