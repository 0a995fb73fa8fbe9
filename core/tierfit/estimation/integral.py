"""The log-likelihood of a block of rows with the random effects integrated out, and its slopes.

Both rules start from the joint mode û and its curvature H. One point is Laplace's approximation,

    Σ l(û) - ½|û|² - ½ log |H|.

With more points, a top-level group's effects run over the nodes û + R′z, where R′R is their
block of H⁻¹. At each node the levels below are integrated in the same way, around their own
modes. The slopes are those of the approximation itself: they follow û and H as they move.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tierfit.algebra.nested import NestedSystem
from tierfit.algebra.rows import Level
from tierfit.algebra.stacks import add_outer
from tierfit.algebra.system import System
from tierfit.arrays import Codes, Floats
from tierfit.estimation import nodes
from tierfit.estimation.modes import ModeFinder
from tierfit.families import Family
from tierfit.runtime import checkpoint

_NO_BORDER = np.empty((0, 0))
# Rows times nodes that one call of the family's kernel takes.
_BATCH = 2**13


class NoModeError(ArithmeticError):
    """The parameters are so far off that the random effects' mode could not be found."""


class Terms(NamedTuple):
    """A log-integral and its slopes.

    values         by top-level group under quadrature; otherwise the sum alone
    scores         (M + S, n_rows): slopes in the fixed part of η and in the rows' shapes
    factor_slopes  (q, q, n_groups) for each level
    """

    values: Floats
    scores: Floats
    factor_slopes: list[Floats]


class Integral:
    """Over the effects of `levels`, lowest first, whose columns are stacked in `z`."""

    def __init__(
        self,
        family: Family,
        data: Floats,
        levels: Sequence[Level],
        z: Floats,
        predictors: Codes,
        system: System,
    ) -> None:
        self.mode = ModeFinder(family, data, levels, z, predictors, system)
        self._z, self._predictors = z, predictors

    @cached_property
    def _below(self) -> "Integral | None":
        mode, levels = self.mode, self.mode.levels[:-1]
        if not levels:
            return None
        sizes = [len(level.z) for level in levels]
        system = NestedSystem(sizes, [level.bounds for level in levels], 0)
        z, predictors = self._z[: sum(sizes)], self._predictors[: sum(sizes)]
        return Integral(mode.family, mode.data, levels, z, predictors, system)

    def evaluate(self, base: Floats, factors: Sequence[Floats], points: int) -> Terms:
        """For η = base + ZΛu, with `points` nodes a dimension."""
        mode = self.mode
        if not mode.find(base, factors):
            raise NoModeError
        if points > 1 and factors:
            return self._quadrature(base, factors, points)
        prior = mode.flat_effects @ mode.flat_effects
        value = np.add.reduce(mode.fields[:1], axis=1) - (prior + mode.log_determinant) / 2
        if not factors:
            return Terms(value, mode.scores, [])
        scores, factor_slopes = mode.scores.copy(), mode.system.reverse(_NO_BORDER)
        for slope, sums, effects in zip(factor_slopes, mode.sums, mode.effects, strict=True):
            add_outer(slope, sums, effects)
        mode.reverse(factors, scores, factor_slopes, None)
        return Terms(value, scores, factor_slopes)

    def _quadrature(self, base: Floats, factors: Sequence[Floats], points: int) -> Terms:
        mode, system = self.mode, self.mode.system
        assert isinstance(system, NestedSystem)
        top, root = mode.levels[-1], system.top_root
        placement = np.concatenate([mode.effects[-1][None], root])
        values, moments, scores, tilted, lower_slopes = self._sum_nodes(
            base, factors, points, placement
        )
        sums = np.array([top.collect(part) for part in (scores, *tilted)])
        direct, mode_slope, tilt = nodes.placement_slopes(
            sums, moments, placement, factors[-1], root
        )
        factor_slopes = system.reverse(_NO_BORDER, tilt)
        for slope, more in zip(factor_slopes, (*lower_slopes, direct), strict=True):
            slope += more
        mode.reverse(factors, scores, factor_slopes, mode_slope)
        return Terms(values + np.log(root.diagonal().prod(axis=1)), scores, factor_slopes)

    def _sum_nodes(
        self, base: Floats, factors: Sequence[Floats], points: int, placement: Floats
    ) -> tuple[Floats, Floats, Floats, Floats, list[Floats]]:
        """The log of each group's sum over the nodes, and the means that its slopes need."""
        mode, below = self.mode, self._below
        top, q, n_rows = mode.levels[-1], len(factors[-1]), base.shape[1]
        # η at the node z is (1, z) times these.
        directions = np.zeros((q + 1, *base.shape))
        directions[0] = base
        for direction, effects in zip(directions, placement, strict=True):
            top.spread(factors[-1], effects, direction)

        rule = nodes.rule(points, q)
        size = 1 if below else min(max(1, _BATCH // n_rows), len(rule.nodes))
        eta, fields = np.empty((size, *base.shape)), np.empty((size, *mode.fields.shape))
        reference, moments = np.empty(top.n_groups), np.zeros((q + 1, q + 1, top.n_groups))
        scores, tilted = np.zeros(mode.scores.shape), np.zeros((q, *base.shape))
        lower = [(top.codes[level.bounds[:-1]], len(level.z)) for level in mode.levels[:-1]]
        lower_slopes = [np.zeros((height, height, tops.size)) for tops, height in lower]
        for start in range(0, len(rule.nodes), size):
            checkpoint()
            batch, log_weights = (part[start : start + size] for part in rule)
            eta, fields = eta[: len(batch)], fields[: len(batch)]
            nodes.place(batch, directions, eta)
            inner_slopes = []
            if below:
                inner_slopes = below._as_rows(mode, eta[0], factors[:-1], points, fields[0])
            else:
                mode.family.kernel(mode.data, eta, fields)
            weights = nodes.weigh(
                fields, batch, log_weights, placement, top.bounds, reference, start == 0, moments
            )
            nodes.add_row_scores(fields, batch, weights, top.codes, scores, tilted)
            for total, slope, (tops, _) in zip(lower_slopes, inner_slopes, lower, strict=True):
                total += slope * weights[0, tops]

        totals = moments[0, 0].copy()
        moments /= totals
        by_row = (1.0 / totals).take(top.codes)
        scores *= by_row
        tilted *= by_row
        for slope, (tops, _) in zip(lower_slopes, lower, strict=True):
            slope /= totals[tops]
        return reference + np.log(totals), moments, scores, tilted, lower_slopes

    def _as_rows(
        self, outer: ModeFinder, base: Floats, factors: Sequence[Floats], points: int, out: Floats
    ) -> list[Floats]:
        """Evaluate into `out` as a family would, each group's value standing in its first row."""
        np.copyto(self.mode.flat_effects, outer.flat_effects[: self.mode.flat_effects.size])
        values, scores, factor_slopes = self.evaluate(base, factors, points)
        out[0] = 0.0
        out[0, self.mode.levels[-1].bounds[:-1]] = values
        out[1 : 1 + len(scores)] = scores
        return factor_slopes
