"""The random effects' joint mode, and how a function of it responds to the parameters."""

import math
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from tierfit.algebra.rows import Level
from tierfit.algebra.scalars import bits_of, from_bits
from tierfit.algebra.stacks import add_outer
from tierfit.algebra.system import System
from tierfit.arrays import Codes, Floats
from tierfit.compiled import kernel
from tierfit.families import Family
from tierfit.runtime import checkpoint

# The largest change of any η that may remain.
_TOLERANCE = 1e-8
_STEPS = 100


class ModeFinder:
    """Maximises Σ l(η) - ½|u|² over u, for η = base + ZΛu. Each search starts from the last mode.

    After `find`, `effects` holds û, `fields` the family's fields there, `sums` Z′ ∂l/∂η, and
    `system` the factorised curvature H.
    """

    def __init__(
        self,
        family: Family,
        data: Floats,
        levels: Sequence[Level],
        z: Floats,
        predictors: Codes,
        system: System,
    ) -> None:
        self.family, self.data, self.levels, self.system = family, data, levels, system
        self._z, self._predictors = z, predictors
        m, s, n = family.n_predictors, family.n_row_shapes, data.shape[1]
        ends = [0, *accumulate(len(level.z) * level.n_groups for level in levels)]
        self.flat_effects = np.zeros(ends[-1])
        self.effects = [
            self.flat_effects[ends[k] : ends[k + 1]].reshape(-1, level.n_groups)
            for k, level in enumerate(levels)
        ]
        self._eta, self._change = np.empty((1, m, n)), np.zeros((m, n))
        self._fields = np.empty((1, family.n_fields, n))
        self.fields = self._fields[0]
        self.scores = self.fields[1 : 1 + m + s]
        self._slopes = self.scores[:m]
        self._weights = self.fields[1 + m + s : 1 + m + s + m * m].reshape(m, m, n)
        self.sums: list[Floats] = []
        self.log_determinant = 0.0

    @property
    def eta(self) -> Floats:
        return self._eta[0]

    def find(self, base: Floats, factors: Sequence[Floats]) -> bool:
        """False if no mode was reached."""
        for _ in range(2):
            if self._climb(base, factors):
                return True
            self.flat_effects.fill(0.0)  # the last mode may have been a bad start
        return False

    def _climb(self, base: Floats, factors: Sequence[Floats]) -> bool:
        eta, change, system = self.eta, self._change, self.system
        parts = list(zip(self.levels, factors, self.effects, strict=True))
        np.copyto(eta, base)
        for level, factor, effects in parts:
            level.spread(factor, effects, eta)
        for count in range(_STEPS):
            self.family.kernel(self.data, self._eta, self._fields)
            if not parts:
                return True
            system.set_weights(self._z, self._predictors, self._weights)
            self.log_determinant = system.eliminate(factors)[0]
            self.sums, gradient = [], []
            for level, factor, effects in parts:
                self.sums.append(level.collect(self._slopes))
                gradient.append(_ascent(factor, self.sums[-1], effects))
            steps = system.solve(gradient)
            for (level, factor, _), step in zip(parts, steps, strict=True):
                level.spread(factor, step, change)
            size, length = _advance(change, eta)
            for effects, step in zip(self.effects, steps, strict=True):
                effects += step if length == 1.0 else length * step
            if not size > _TOLERANCE:
                return size >= 0.0 and math.isfinite(self.log_determinant)
            if count > 2:
                checkpoint()
        return False

    def reverse(
        self,
        factors: Sequence[Floats],
        scores: Floats,
        factor_slopes: Sequence[Floats],
        top_slope: Floats | None,
    ) -> None:
        """Complete a function's slopes with what flows through H and û. After `system.reverse`.

        scores         (M + S, n_rows)   its slopes in `base` and the rows' shapes
        factor_slopes  (q, q, n_groups)  its slopes in each Λ
        top_slope      (q, n_groups)     its direct slope in the top level's û, if it has one
        """
        m, s = self.family.n_predictors, self.family.n_row_shapes
        weight_slopes = np.zeros(self._weights.shape)
        self.system.weight_slopes(self._z, self._predictors, weight_slopes)
        eta_slope = self.family.through_weights(self.data, self.fields, weight_slopes)
        parts = list(zip(self.levels, factors, strict=True))
        mode_slopes = [factor.T @ level.collect(eta_slope) for level, factor in parts]
        if top_slope is not None:
            mode_slopes[-1] += top_slope
        # û keeps Λ′Z′ ∂l/∂η - u at zero, so it moves by H⁻¹ times any change of that.
        multipliers = self.system.solve(mode_slopes)
        shift = np.zeros(eta_slope.shape)
        for (level, factor), multiplier in zip(parts, multipliers, strict=True):
            level.spread(factor, multiplier, shift)
        _add_mode_terms(self.fields, weight_slopes, shift, eta_slope, scores, m, s)
        for k, level in enumerate(self.levels):
            add_outer(factor_slopes[k], self.sums[k], multipliers[k])
            add_outer(factor_slopes[k], level.collect(eta_slope), self.effects[k])


@kernel
def _ascent(factor: Floats, sums: Floats, effects: Floats) -> Floats:
    """Λ′ sums - u."""
    q, n_groups = effects.shape
    out = np.zeros((q, n_groups))
    for k in range(q):
        for c in range(k, q):
            prior = 1.0 if c == k else 0.0
            for j in range(n_groups):
                out[k, j] += factor[c, k] * sums[c, j] - prior * effects[k, j]
    return out


@kernel
def _advance(change: Floats, eta: Floats) -> tuple[float, float]:
    """Add a safe multiple of `change` to η and clear it. Returns its largest size and the multiple.

    A weight changes by at most the factor exp(δ) when η moves by δ, exactly so for the canonical
    links. Then a step shortened to log(1 + δ) always climbs, and no line search is needed.
    """
    bits = 0
    for m in range(eta.shape[0]):
        for i in range(eta.shape[1]):
            # As integers, sizes compare in vector registers, and NaN is the largest.
            bits = max(bits, bits_of(abs(change[m, i])))
    size = from_bits(bits)
    length = math.log1p(size) / size if size > 1.0 else 1.0
    for m in range(eta.shape[0]):
        for i in range(eta.shape[1]):
            eta[m, i] += length * change[m, i]
            change[m, i] = 0.0
    return size, length


@kernel
def _add_mode_terms(
    fields: Floats,
    weight_slopes: Floats,
    shift: Floats,
    eta_slope: Floats,
    scores: Floats,
    n_predictors: int,
    n_shapes: int,
) -> None:
    """eta_slope -= W shift; then add it, and the like terms for the rows' shapes, to scores."""
    weights, shapes = 1 + n_predictors + n_shapes, fields.shape[0] - 2 * n_shapes
    for m in range(n_predictors):
        for k in range(n_predictors):
            weight = fields[weights + m * n_predictors + k]
            for i in range(weight.size):
                eta_slope[m, i] -= weight[i] * shift[k, i]
        for i in range(shift.shape[1]):
            scores[m, i] += eta_slope[m, i]
    for s in range(n_shapes):
        in_score, in_weight, out = fields[shapes + s], fields[shapes + n_shapes + s], scores[1 + s]
        for i in range(out.size):
            out[i] += in_score[i] * shift[0, i] + in_weight[i] * weight_slopes[0, 0, i]
