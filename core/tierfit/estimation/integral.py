"""The log-likelihood of a block of rows with the random effects integrated out, and its gradient.

Both rules start from the joint mode û and its curvature H. One point is Laplace's approximation,

    Σ l(û) - ½|û|² - ½ log |H|.

With more points, a top-level group's effects run over the nodes û + R′z, where R′R is their
block of H⁻¹. At each node the levels below are integrated in the same way, around their own
modes. The gradient is that of the approximation itself: it follows û and H as they move.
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
from tierfit.algebra.stacks import add_multiple, copy_to
from tierfit.algebra.system import System
from tierfit.arrays import Floats, Ints
from tierfit.compiled import AddressedKernel
from tierfit.estimation.fixed_part import add_fixed_parts, fill_fixed_gradient
from tierfit.estimation.modes import find_mode, follow_mode, log_integrand
from tierfit.estimation.nodes import Rule, add_nodes, finish_sums, place, rule, start_sums
from tierfit.estimation.optimiser import CompiledObjective, Point
from tierfit.families.kernels.fields import Fields, Rows, fill_fields, new_fields
from tierfit.runtime import checkpoint, may_fuse

# Rows times nodes that one call of the family's kernel takes.
_BATCH = 2**11
# Rows times nodes that compiled code may take on between two checkpoints.
_SHORT_WORK = 2e7
# If an evaluation takes fewer products than this, a whole search may run between two checkpoints.
_SMALL_MODEL = 100_000
_NOTHING_DERIVED = np.empty(0)


class Model(NamedTuple):
    """η = offset + Xβ + ZΛu on some rows, and what the last evaluation found there.

    x, spans         the predictors' scaled columns, as `FixedPart` describes them
    offset           (M, n_rows)
    free             the positions of Λ's free entries
    counts           how often each top-level group counts
    effects          û, from which the next search starts
    values           the log-integral of each top-level group, under quadrature
    scores           (K, n_rows): the gradient in η's fixed part and in the rows' shapes
    gradient_shares  each group's share of the gradient in Λ, as a stack
    """

    rows: Rows
    groups: Groups
    system: Any
    x: Floats
    spans: Ints
    offset: Floats
    free: Ints
    nodes: Rule
    counts: Floats
    effects: Floats
    values: Floats
    scores: Floats
    gradient_shares: Floats


class Integral:
    """A function of a vector that begins with β and ends with Λ's `free` entries.

    `is_fused` says whether an evaluation runs as one kernel, without Python between its steps.
    """

    def __init__(
        self,
        rows: Rows,
        groups: Groups,
        system: System,
        x: Floats,
        spans: Ints,
        offset: Floats,
        free: Ints,
    ) -> None:
        levels = groups.shapes.tolist()
        # Without random effects, the totals' zeros serve for the top level.
        top, totals = levels[max(len(levels) - 2, 0)], levels[-1]
        self._top_size = top[SIZE]
        self._has_lower_levels = top[COLUMN] > 0
        counts = np.ones(top[GROUPS])
        if system.weights.size:
            counts = system.weights[top[EFFECTS] :][: top[GROUPS]]
        self.model = Model(
            rows,
            groups,
            system,
            x,
            spans,
            offset,
            free,
            nodes=rule(1, top[SIZE]),
            counts=counts,
            effects=np.zeros(totals[EFFECTS]),
            values=np.empty(top[GROUPS]),
            scores=np.empty((rows.n_predictors + rows.n_shapes, offset.shape[1])),
            gradient_shares=np.empty(totals[STACK]),
        )
        self._below: _Below | None = None
        self.use_points(1)

    def use_points(self, points: int) -> None:
        """From now on, integrate with so many nodes in each dimension."""
        nodes = rule(points, self._top_size)
        if nodes is not self.model.nodes:
            self.model = self.model._replace(nodes=nodes)
        model = self.model
        self._below = _Below(model, points) if points > 1 and self._has_lower_levels else None
        is_short = model.offset.size * len(nodes.nodes) < _SHORT_WORK
        self.is_fused = model.system.is_compilable and not self._below and is_short and may_fuse()

    def evaluate(self, x: Floats) -> Point:
        """Return the log-integral and its gradient. The shapes must have been set."""
        gradient = np.zeros(x.size)
        # A copy is never read-only or strided, for which all would be compiled a second time.
        value = self._integrate(x.copy(), gradient)
        return Point(x, value if math.isfinite(value) else -math.inf, gradient, _NOTHING_DERIVED)

    def _integrate(self, x: Floats, out: Floats) -> float:
        evaluate = _FUSED.kernel if self.is_fused else _evaluate
        return evaluate(x, out, self.model, self._below)

    def compiled(self) -> CompiledObjective | None:
        """Return `evaluate` for kernels, if it is fused and a whole search is short."""
        model = self.model
        work = model.x.size + model.groups.z.size * len(model.nodes.nodes)
        if self.is_fused and work * model.rows.n_predictors**2 < _SMALL_MODEL:
            return CompiledObjective.of(_FUSED, model, None)
        return None

    def forget_modes(self) -> None:
        """Start the next search for the modes from zero."""
        self.model.effects.fill(0.0)


def _evaluate(x: Floats, out: Floats, model: Model, below: "_Below | None") -> float:
    """Return the log-integral, and write its gradient to `out`."""
    rows, groups, system, effects = model.rows, model.groups, model.system, model.effects
    scores, gradient = model.scores, model.gradient_shares
    shapes, no_columns = groups.shapes, np.zeros((0, 0))
    factors = factors_from(x, model.free, shapes[-1, FACTOR])
    base = model.offset.copy()
    add_fixed_parts(x, model.x, model.spans, base)
    mode = find_mode(rows, groups, system, base, factors, effects)
    if not mode.log_determinant < math.inf:
        return -math.inf

    n_nodes = len(model.nodes.nodes)
    if n_nodes == 1:
        # Laplace's approximation. At the mode, h itself has no gradient in û.
        value = log_integrand(mode.fields.log_density[0], effects) - mode.log_determinant / 2
        copy_to(scores.ravel(), mode.fields.score.ravel())
        copy_to(gradient, system.factor_gradient(factors, no_columns, np.zeros((0, 0, 0))))
        add_outer(shapes, gradient, mode.score_sums, effects)
        mode_gradient = np.zeros(effects.size)
    else:
        root = system.top_root()
        sums = start_sums(groups, base, factors, effects, root, model.counts, model.values, scores)
        m, n = base.shape
        batch = min(max(1, _BATCH // n), n_nodes) if below is None else 1
        all_eta, fields = np.empty((batch, m, n)), new_fields(rows, batch)
        for start in range(0, n_nodes, batch):
            checkpoint()
            eta = all_eta[: n_nodes - start]
            place(sums, model.nodes, start, eta)
            if below is None:
                fill_fields(rows, eta, fields)
            else:
                below.fill(x, eta[0], fields, start == 0)
            log_densities = fields.log_density[: len(eta)]
            integrands = add_nodes(sums, groups, model.nodes, start, log_densities, fields.score)
            if below is not None:
                below.add(integrands[0])
        direct, mode_gradient, top_gradient = finish_sums(sums, groups, factors, root)
        value = model.values.sum()
        copy_to(gradient, system.factor_gradient(factors, no_columns, top_gradient))
        add_multiple(gradient, 1.0, direct)
        if below is not None:
            below.finish(sums.totals, gradient)

    follow_mode(rows, groups, system, mode, factors, effects, scores, gradient, mode_gradient)
    fill_fixed_gradient(scores, model.x, model.spans, out)
    put_free(over_groups(shapes, gradient), model.free, out)
    return value


# Only for a system that is compilable, and with nothing `below`.
_FUSED = AddressedKernel(_evaluate)


class _Below:
    """The integral over all levels but the top one, standing in for the family at its nodes."""

    def __init__(self, outer: Model, points: int) -> None:
        groups, depth = outer.groups, len(outer.groups.shapes) - 2
        shapes = groups.shapes[: depth + 1]
        bounds = [bounds_of(groups, level) for level in range(depth)]
        free = outer.free[outer.free < shapes[-1, FACTOR]]
        # The fixed part and the top level's effects reach it as its offset.
        self._inner = Integral(
            outer.rows,
            groups._replace(shapes=shapes),
            outer.system.clustered().below_top(),
            outer.x[:0],
            outer.spans[:0],
            np.empty(outer.offset.shape),
            free,
        )
        self._inner.use_points(points)
        self._entries = slice(-outer.free.size, free.size - outer.free.size)
        self._outer_effects = outer.effects
        self._first_rows = bounds[-1][:-1]
        # For each entry of the lower levels' stack, its top-level group.
        self._tops: Any = np.empty(shapes[-1, STACK], np.intp)
        for level, edges in enumerate(bounds):
            stack_of(shapes, level, self._tops)[:] = groups.codes[depth, edges[:-1]]

    def fill(self, x: Floats, base: Floats, out: Fields, first: bool) -> None:
        """Fill in l and the scores as a family would, with each group's l in its first row."""
        if first:
            self._sum = np.zeros(self._tops.size)
        inner = self._inner.model
        np.copyto(inner.offset, base)
        copy_to(inner.effects, self._outer_effects)
        is_finite = self._inner.evaluate(x[self._entries]).value > -math.inf
        out.log_density[0] = 0.0
        out.log_density[0, self._first_rows] = inner.values if is_finite else math.nan
        out.score[0] = inner.scores

    def add(self, integrands: Floats) -> None:
        """Add the lower levels' gradient at the last node, weighted by each top group's π."""
        self._sum += self._inner.model.gradient_shares * integrands.take(self._tops)

    def finish(self, totals: Floats, gradient: Floats) -> None:
        """Add the mean of the lower levels' gradient over the nodes to the outer stack."""
        gradient[: self._tops.size] += self._sum / totals.take(self._tops)
