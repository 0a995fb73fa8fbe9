"""Gauss–Hermite rules, and sums over their nodes."""

import itertools
import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import roots_hermitenorm

from tierfit.algebra.groups import Groups, bounds_of, collect, spread
from tierfit.algebra.levels import EFFECTS, STACK, effects_of, factor_of, scaled, stack_of
from tierfit.algebra.scalars import clip, exp, log
from tierfit.algebra.stacks import (
    AS_IS,
    TRANSPOSED,
    add_multiple,
    add_times,
    clear,
    copy_to,
    shared_times,
    times,
)
from tierfit.arrays import Floats
from tierfit.compiled import kernel

# Corners of the grid, beyond the reach of its axes, are left out below this log weight.
_NEGLIGIBLE = -28.0


class Rule(NamedTuple):
    """Nodes z, each written as (1, z), the most central first; and log(weight / φ(z))."""

    nodes: Floats
    log_weights: Floats


@lru_cache(maxsize=32)
def rule(points: int, dimensions: int) -> Rule:
    """Return the product rule with so many points in each dimension."""
    axis, weights = roots_hermitenorm(points)
    grid = np.array(list(itertools.product(range(points), repeat=dimensions)), np.intp)
    squares = (axis[grid] ** 2).sum(axis=1)
    log_weights = np.log(weights / weights.sum())[grid].sum(axis=1)
    wanted = (log_weights > _NEGLIGIBLE) | (squares <= axis[0] ** 2 * (1 + 1e-9))
    order = np.flatnonzero(wanted)[np.argsort(squares[wanted], kind="stable")]
    nodes = np.column_stack([np.ones(order.size), axis[grid[order]]])
    return Rule(nodes, (log_weights + squares / 2)[order])


class Sums(NamedTuple):
    """Sums over the nodes of each top-level group, weighted by the integrand π there.

    placement      (q + 1, q, n_groups)      U, which puts the node z at u = U′(1, z)
    directions     (q + 1, M, n_rows)        η at the node z is (1, z) times these
    reference      (n_groups,)               log π is measured from its value at the first node
    totals         (n_groups,)               Σ π
    moments        (q + 1, q + 1, n_groups)  Σ π (1, z)(1, z)′
    scores         (K, n_rows)               Σ π times the rows' scores
    first_moments  (q, M, n_rows)            Σ π z times their scores in η
    counts         (n_groups,)               how often each group counts; see `weighting`
    """

    placement: Floats
    directions: Floats
    reference: Floats
    totals: Floats
    moments: Floats
    scores: Floats
    first_moments: Floats
    counts: Floats


@kernel
def start_sums(
    groups: Groups,
    base: Floats,
    factors: Floats,
    mode: Floats,
    root: Floats,
    counts: Floats,
    values: Floats,
    scores: Floats,
) -> Sums:
    """Return empty sums for nodes at û + R′z. The last two arguments become its arrays."""
    shapes, top = groups.shapes, len(groups.shapes) - 2
    (q, _, count), (m, n), at = root.shape, base.shape, groups.shapes[top, EFFECTS]
    placement, directions = np.zeros((q + 1, q, count)), np.zeros((q + 1, m, n))
    copy_to(directions[0].ravel(), base.ravel())
    effects = mode.copy()
    for a in range(q + 1):
        for c in range(q if a else 0):
            for j in range(count):
                effects[at + c * count + j] = root[a - 1, c, j] * math.sqrt(counts[j])
        copy_to(placement[a].ravel(), effects[at:])
        spread(groups, top, scaled(shapes, factors, effects, AS_IS), directions[a])
    moments, totals = np.zeros((q + 1, q + 1, count)), np.zeros(count)
    clear(scores.ravel())
    return Sums(placement, directions, values, totals, moments, scores, np.zeros((q, m, n)), counts)


@kernel
def place(sums: Sums, nodes: Rule, start: int, eta: Floats) -> None:
    """Set eta, of shape (n_nodes, M, n_rows), for the nodes from `start` on."""
    z, directions = nodes.nodes[start:], sums.directions
    for s in range(eta.shape[0]):
        for m in range(eta.shape[1]):
            for i in range(eta.shape[2]):
                eta[s, m, i] = directions[0, m, i] + z[s, 1] * directions[1, m, i]
            for a in range(2, z.shape[1]):
                add_multiple(eta[s, m], z[s, a], directions[a, m])


@kernel
def add_nodes(
    sums: Sums, groups: Groups, nodes: Rule, start: int, log_densities: Floats, row_scores: Floats
) -> Floats:
    """Add the nodes from `start` on, and return π there, (n_nodes, n_groups).

    Takes the rows' l, (n_nodes, n_rows), and scores, (n_nodes, K, n_rows), at those nodes.
    """
    placement, _, reference, _, moments, scores, first_moments, counts = sums
    top, (size, q, n_groups) = len(groups.shapes) - 2, placement.shape
    bounds, codes = bounds_of(groups, top), groups.codes[top]
    weights, by_row = np.zeros((len(log_densities), n_groups)), np.zeros(codes.size)
    effect = np.zeros(n_groups)
    for s in range(len(log_densities)):
        z, weight = nodes.nodes[start + s], weights[s]
        for j in range(n_groups):
            total = 0.0
            for i in range(np.uint64(bounds[j]), np.uint64(bounds[j + 1])):
                total += log_densities[s, i]
            weight[j] = total
        for c in range(q):
            copy_to(effect, placement[0, c])
            for a in range(c + 1, size):
                add_multiple(effect, z[a], placement[a, c])
            for j in range(n_groups):
                weight[j] -= 0.5 * effect[j] ** 2
        for j in range(n_groups):
            weight[j] = weight[j] / counts[j] + nodes.log_weights[start + s]
        if start + s == 0:
            copy_to(reference, weight)
        for j in range(n_groups):
            excess = weight[j] - reference[j]
            weight[j] = 0.0 if excess < -300.0 else exp(clip(excess, -300.0, 300.0))
        for a in range(size):
            for b in range(size):
                add_multiple(moments[a, b], z[a] * z[b], weight)

        for f in range(len(scores)):
            score = row_scores[s, f]
            for i in range(codes.size):
                by_row[i] = weight[codes[i]] * score[i]
            add_multiple(scores[f], 1.0, by_row)
            for a in range(q if f < first_moments.shape[1] else 0):
                add_multiple(first_moments[a, f], z[1 + a], by_row)
    return weights


@kernel
def finish_sums(
    sums: Sums, groups: Groups, factors: Floats, root: Floats
) -> tuple[Floats, Floats, Floats]:
    """Turn the sums into means, and `reference` into the log-integral.

    Returns the log-integral's gradients in Λ (a stack), in û (effects) and in the curvature
    M = (R′R)⁻¹, each with the other two fixed. The log-integral is log |R| + log Σ π(z), where
    log π(z) is h(û + R′z) plus the node's log weight. So its gradient is the mean of h's over the
    nodes, under π. With s = Z′ ∂l/∂η, and r = Λ′s - u for the gradient of h in u, these are

        in Λ:  mean(s u′)        in û:  mean(r)        in R:  R⁻¹′ + mean(z r′)
    """
    placement, _, values, totals, moments, scores, first_moments, counts = sums
    shapes, top, (q, _, count) = groups.shapes, len(groups.shapes) - 2, root.shape
    copy_to(totals, moments[0, 0])
    shares = np.zeros(count)
    for j in range(count):
        shares[j], total = 1.0 / totals[j], math.log(totals[j])
        for c in range(q):
            total += log(root[c, c, j])
        values[j] = counts[j] * (values[j] + total)
        for a in range(q + 1):
            for b in range(q + 1):
                moments[a, b, j] *= shares[j]
    # Row a becomes the mean of (1, z)ₐ times Z′ ∂l/∂η.
    means, codes = np.zeros((q + 1, q, count)), groups.codes[top]
    for a in range(q + 1):
        means_by_row = first_moments[a - 1] if a else scores
        for f in range(len(means_by_row)):
            for i in range(codes.size):
                means_by_row[f, i] *= shares[codes[i]]
        copy_to(means[a].ravel(), collect(groups, top, means_by_row)[shapes[top, EFFECTS] :])

    # Column a is the mean of (1, z)ₐ times r.
    residual_means = shared_times(factor_of(shapes, top, factors), TRANSPOSED, means, TRANSPOSED)
    add_times(residual_means, -1.0, placement, TRANSPOSED, moments, AS_IS)
    direct, mode_gradient = np.zeros(shapes[-1, STACK]), np.zeros(shapes[-1, EFFECTS])
    add_times(stack_of(shapes, top, direct), 1.0, means, TRANSPOSED, placement, AS_IS)
    for a in range(q):
        copy_to(effects_of(shapes, top, mode_gradient)[a], residual_means[a, 0])
    return direct, mode_gradient, through_root(residual_means, root, counts)


@kernel
def through_root(residual_means: Floats, root: Floats, counts: Floats) -> Floats:
    """Return a log-integral's gradient in each group's M, from that in R: G = R⁻¹′ + mean(z r′).

    `residual_means` is mean(r (1, z)′), of shape (q, q + 1, n_groups). R is the inverse of M's
    Cholesky factor, so the gradient in M is -½ R′CR, where C is the symmetric matrix with the lower
    triangle of GR′ (Murray 2016).
    """
    q, _, count = root.shape
    middle = np.zeros((q, q, count))
    for a in range(q):
        for b in range(a + 1):
            for j in range(count):
                total = counts[j] if a == b else 0.0
                for c in range(b + 1):
                    total += residual_means[c, 1 + a, j] * root[b, c, j] * math.sqrt(counts[j])
                middle[a, b, j] = middle[b, a, j] = -0.5 * total
    return times(root, TRANSPOSED, times(middle, AS_IS, root, AS_IS), AS_IS)
