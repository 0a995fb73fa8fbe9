"""The random effects' joint mode, and how a function of it responds to the parameters.

With η = base + ZΛu, the mode û maximises h(u) = Σ l(η) - ½|u|². The gradient of h is
Λ′Z′ ∂l/∂η - u, and minus its Hessian is the curvature H = I + Λ′Z′WZΛ.
"""

import math
from typing import NamedTuple

import numpy as np

from tierfit.algebra.groups import Groups, collect, spread
from tierfit.algebra.levels import add_outer, scaled
from tierfit.algebra.scalars import bits_of, from_bits
from tierfit.algebra.stacks import AS_IS, TRANSPOSED, add_multiple, clear, copy_to
from tierfit.algebra.system import System
from tierfit.arrays import Floats
from tierfit.compiled import kernel, python_or_compiled
from tierfit.families.kernels.fields import Fields, Rows, fill_fields, new_fields, through_weights
from tierfit.runtime import checkpoint

# The largest change of any η that may remain.
TOLERANCE = 1e-8
# A step that moves no η further is taken on trust, since rounding may hide what it gains.
TRUSTED = 0.05
_STEPS = 200
_ALL_LEVELS = 0


class Mode(NamedTuple):
    """One set of the family's fields at û, Z′ ∂l/∂η there, and log |H|.

    The last is not finite if no maximum was reached.
    """

    fields: Fields
    score_sums: Floats
    log_determinant: float


@python_or_compiled
def find_mode(
    rows: Rows, groups: Groups, system: System, base: Floats, factors: Floats, effects: Floats
) -> Mode:
    """Move `effects` to û by Newton's method, and leave H there factorised in `system`.

    Three safeguards make each step climb, also where l is not concave. If H is not positive
    definite, W is raised until it is. A long step is shortened. A step after which h is lower
    is halved until h is not.
    """
    shapes, (m, n) = groups.shapes, base.shape
    eta, fields = base.copy(), new_fields(rows, 1)
    scores, weights = fields.score[0, :m], fields.weight[0, :m]
    spread(groups, _ALL_LEVELS, scaled(shapes, factors, effects, AS_IS), eta)
    # The last Newton step in u and in η, its size, the share of it taken, and h before it.
    step, change = np.zeros(effects.size), np.zeros((m, n))
    size = share = height = 0.0
    for count in range(_STEPS):
        if count > 3:
            checkpoint()
        if count == _STEPS // 2 or not size < math.inf:
            # The mode of the last evaluation was a bad start.
            clear(effects)
            copy_to(eta.ravel(), base.ravel())
            size = 0.0
        fill_fields(rows, eta.reshape((1, m, n)), fields)
        if share * size > TRUSTED and not log_integrand(fields.log_density[0], effects) >= height:
            share /= 2.0
            add_multiple(effects, -share, step)
            add_multiple(eta.ravel(), -share, change.ravel())
            continue

        system.set_weights(groups, weights)
        log_determinant = system.eliminate(factors)[0]
        if not log_determinant < math.inf:
            system.set_weights(groups, made_positive(weights))
            system.eliminate(factors)
        step = scaled(shapes, factors, collect(groups, _ALL_LEVELS, scores), TRANSPOSED)
        add_multiple(step, -1.0, effects)
        system.solve(factors, step)
        clear(change.ravel())
        spread(groups, _ALL_LEVELS, scaled(shapes, factors, step, AS_IS), change)
        size = _largest(change)
        if size <= TOLERANCE:
            add_multiple(effects, 1.0, step)
            _extrapolate(fields, change)
            return Mode(fields, collect(groups, _ALL_LEVELS, scores), log_determinant)

        if size > TRUSTED:
            height = log_integrand(fields.log_density[0], effects)
        share = step_share(size)
        add_multiple(effects, share, step)
        add_multiple(eta.ravel(), share, change.ravel())
    clear(effects)
    return Mode(fields, effects, math.nan)


@python_or_compiled
def step_share(size: float) -> float:
    """Return the share to take of a Newton step that moves some η by `size`.

    Under a canonical link, W changes by at most the factor exp(δ) when η moves by δ. A step that is
    cut to log(1 + δ) then needs no halving.
    """
    return max(math.log1p(size), 1.0) / size if size > 1.0 else 1.0


@python_or_compiled
def follow_mode(
    rows: Rows,
    groups: Groups,
    system: System,
    mode: Mode,
    factors: Floats,
    effects: Floats,
    row_gradient: Floats,
    factor_gradient: Floats,
    mode_gradient: Floats,
) -> None:
    """Complete the gradient of a function F with what flows through H and û.

    Call it after `system.factor_gradient`. These hold F's gradients with W and û fixed:

    row_gradient     (K, n_rows)  in each row's arguments a, the fixed part of η and the shapes
    factor_gradient  a stack      in Λ
    mode_gradient    effects      in û; overwritten

    Through W, F has the further gradient g = ⟨∂F/∂W, ∂W/∂a⟩ in a, which adds Λ′Z′g to that in û.
    Call the sum d. Since û keeps the gradient of h at zero, it moves by H⁻¹ times any change of
    that gradient. So with v = H⁻¹d, F changes as v′Λ′Z′ ∂l/∂η does with v fixed:

        in a:  t = g + (∂²l/∂a∂η) ZΛv        in Λ:  (Z′ ∂l/∂η) v′ + (Z′t) û′
    """
    shapes, m, n = groups.shapes, rows.n_predictors, row_gradient.shape[1]
    weight_gradient = np.zeros((m, m, n))
    system.add_weight_gradient(groups, weight_gradient)
    indirect = through_weights(rows, mode.fields, weight_gradient)
    sums = collect(groups, _ALL_LEVELS, indirect)
    add_multiple(mode_gradient, 1.0, scaled(shapes, factors, sums, TRANSPOSED))

    system.solve(factors, mode_gradient)
    shift = np.zeros((m, n))
    spread(groups, _ALL_LEVELS, scaled(shapes, factors, mode_gradient, AS_IS), shift)
    subtract_weighted(mode.fields.weight[0], shift, indirect)
    add_multiple(row_gradient.ravel(), 1.0, indirect.ravel())
    add_outer(shapes, factor_gradient, mode.score_sums, mode_gradient)
    add_outer(shapes, factor_gradient, collect(groups, _ALL_LEVELS, indirect), effects)


@kernel
def log_integrand(log_densities: Floats, effects: Floats) -> float:
    """Return h = Σ l - ½|u|²."""
    total = 0.0
    for i in range(log_densities.size):
        total += log_densities[i]
    for j in range(effects.size):
        total -= 0.5 * effects[j] ** 2
    return total


@kernel
def made_positive(weights: Floats) -> Floats:
    """Return each row's W, (M, M, n_rows), with a diagonal that makes it positive semidefinite.

    By Gershgorin's theorem it is enough that each diagonal entry outweighs the rest of its row.
    """
    raised = weights.copy()
    for m in range(len(weights)):
        for i in range(weights.shape[2]):
            others = 0.0
            for k in range(len(weights)):
                if k != m:
                    others += abs(weights[m, k, i])
            raised[m, m, i] = max(weights[m, m, i], others)
    return raised


@kernel
def _largest(change: Floats) -> float:
    bits = 0
    for m in range(change.shape[0]):
        for i in range(change.shape[1]):
            # As integers, sizes compare in vector registers, and NaN is the largest.
            bits = max(bits, bits_of(abs(change[m, i])))
    return from_bits(bits)


@kernel
def _extrapolate(fields: Fields, change: Floats) -> None:
    """Carry l and its scores over the last, tiny change of η. With huge counts that matters."""
    log_density, score = fields.log_density[0], fields.score[0]
    for m in range(len(change)):
        for i in range(log_density.size):
            log_density[i] += score[m, i] * change[m, i]
    subtract_weighted(fields.weight[0], change, score)


@kernel
def subtract_weighted(weight: Floats, change: Floats, out: Floats) -> None:
    """Add to out, (K, n_rows), what a change of η does to the scores: -weight · change."""
    for k in range(len(out)):
        for m in range(len(change)):
            for i in range(out.shape[1]):
                out[k, i] -= weight[k, m, i] * change[m, i]
