"""The random effects' joint mode, and how a function of it responds to the parameters."""

import math
from typing import NamedTuple

import numpy as np

from tierfit.algebra.groups import Groups, collect, spread
from tierfit.algebra.levels import add_outer, scaled
from tierfit.algebra.scalars import bits_of, from_bits
from tierfit.algebra.stacks import AS_IS, TRANSPOSED, add_multiple, clear, copy_to
from tierfit.algebra.system import System
from tierfit.arrays import Floats
from tierfit.compiled import call_at, kernel, non_literal, python_or_compiled
from tierfit.families.kernels.base import DO, UNDO, Rows, fill_fields, weigh
from tierfit.runtime import checkpoint

# The largest change of any η that may remain.
_TOLERANCE = 1e-8
_STEPS = 120
_ALL_LEVELS = non_literal(0)


class Mode(NamedTuple):
    """At û: the family's fields, Z′ ∂l/∂η, and log |H|, which is NaN if no mode was reached."""

    fields: Floats
    sums: Floats
    log_determinant: float


@python_or_compiled
def find_mode(
    rows: Rows, groups: Groups, system: System, base: Floats, factors: Floats, effects: Floats
) -> Mode:
    """Move `effects` to the û that maximises Σ l(η) - ½|u|², for η = base + ZΛu.

    Leaves the curvature H factorised in `system`.
    """
    shapes, (m, n) = groups.shapes, base.shape
    eta, change = base.copy(), np.zeros((m, n))
    sets, all_fields = eta.reshape((1, m, n)), np.empty((1, rows.n_fields, n))
    fields, first = all_fields[0], 1 + m + rows.n_shapes
    slopes, weights = fields[1 : 1 + m], fields[first : first + m * m].reshape((m, m, n))
    spread(groups, _ALL_LEVELS, scaled(shapes, factors, effects, AS_IS), eta)
    for count in range(_STEPS):
        fill_fields(rows, sets, all_fields)
        system.set_weights(groups, weights)
        log_determinant = system.eliminate(factors)[0]
        step = scaled(shapes, factors, collect(groups, _ALL_LEVELS, slopes), TRANSPOSED)
        add_multiple(step, -1.0, effects)
        system.solve(factors, step)
        spread(groups, _ALL_LEVELS, scaled(shapes, factors, step, AS_IS), change)
        size = _largest(change)
        if size <= _TOLERANCE:
            add_multiple(effects, 1.0, step)
            _extrapolate(fields, change, rows.n_shapes)
            return Mode(fields, collect(groups, _ALL_LEVELS, slopes), log_determinant)
        # A weight changes by at most the factor exp(δ) when η moves by δ, exactly so for the
        # canonical links. Then a step cut to log(1 + δ) always climbs, with no line search.
        length = max(math.log1p(size), 1.0) / size if size > 1.0 else 1.0
        add_multiple(effects, length, step)
        add_multiple(eta.ravel(), length, change.ravel())
        clear(change.ravel())
        if count == _STEPS // 2 or not size < math.inf:
            # The last mode was a bad start.
            clear(effects)
            copy_to(eta.ravel(), base.ravel())
        if count > 2:
            checkpoint()
    clear(effects)
    return Mode(fields, effects, math.nan)


@python_or_compiled
def follow_mode(
    rows: Rows,
    groups: Groups,
    system: System,
    mode: Mode,
    factors: Floats,
    effects: Floats,
    scores: Floats,
    factor_slopes: Floats,
    mode_slopes: Floats,
) -> None:
    """Complete a function's slopes with what flows through H and û. After `system.factor_gradient`.

    scores         (M + S, n_rows)  its slopes in the fixed part of η and in the rows' shapes
    factor_slopes  a stack          its slopes in Λ
    mode_slopes    effects          its direct slopes in û; overwritten
    """
    shapes, m, n = groups.shapes, rows.n_predictors, scores.shape[1]
    weight_slopes, shift = np.zeros((m, m, n)), np.zeros((m, n))
    system.add_weight_gradient(groups, weight_slopes)
    eta_slope = _through_weights(rows, mode.fields, weight_slopes)
    sums = collect(groups, _ALL_LEVELS, eta_slope)
    add_multiple(mode_slopes, 1.0, scaled(shapes, factors, sums, TRANSPOSED))
    # û keeps Λ′Z′ ∂l/∂η - u at zero, so it moves by H⁻¹ times any change of that.
    system.solve(factors, mode_slopes)
    spread(groups, _ALL_LEVELS, scaled(shapes, factors, mode_slopes, AS_IS), shift)
    _add_mode_terms(mode.fields, weight_slopes, shift, eta_slope, scores)
    add_outer(shapes, factor_slopes, mode.sums, mode_slopes)
    add_outer(shapes, factor_slopes, collect(groups, _ALL_LEVELS, eta_slope), effects)


@kernel
def _through_weights(rows: Rows, fields: Floats, weight_slopes: Floats) -> Floats:
    out = np.empty((rows.n_predictors, fields.shape[1]))
    if rows.weights.size:
        fields = fields.copy()
        weigh(fields, rows.weights, UNDO)
    call_at(rows.through_weights, (rows.data, fields, weight_slopes, out))
    weigh(out, rows.weights, DO)
    return out


@kernel
def _largest(change: Floats) -> float:
    bits = 0
    for m in range(change.shape[0]):
        for i in range(change.shape[1]):
            # As integers, sizes compare in vector registers, and NaN is the largest.
            bits = max(bits, bits_of(abs(change[m, i])))
    return from_bits(bits)


@kernel
def _extrapolate(fields: Floats, change: Floats, n_shapes: int) -> None:
    """Carry l and its slopes over the last, tiny change of η. With huge counts that matters."""
    count = len(change)
    for k in range(count):
        for f in range(1 + count + n_shapes):
            if f == 0:
                slope, sign = 1 + k, 1.0
            elif f <= count:
                slope, sign = 1 + count + n_shapes + (f - 1) * count + k, -1.0
            else:
                slope, sign = len(fields) - 2 * n_shapes + f - 1 - count, 1.0
            target, source = fields[f], fields[slope]
            for i in range(target.size):
                target[i] += sign * source[i] * change[k, i]


@kernel
def _add_mode_terms(
    fields: Floats, weight_slopes: Floats, shift: Floats, eta_slope: Floats, scores: Floats
) -> None:
    """eta_slope -= W shift; then add it, and the like terms for the rows' shapes, to scores."""
    n_predictors = len(shift)
    n_shapes = len(scores) - n_predictors
    weights, shapes = 1 + len(scores), len(fields) - 2 * n_shapes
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
