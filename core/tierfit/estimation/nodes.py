"""Gauss–Hermite rules, and sums over their nodes."""

import itertools
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import roots_hermitenorm

from tierfit.algebra.scalars import clip, exp
from tierfit.algebra.stacks import FLIP, KEEP, add_times, shared_times, times
from tierfit.arrays import Codes, Floats
from tierfit.compiled import kernel

# Corners of the grid, beyond the reach of its axes, are left out below this log weight.
_NEGLIGIBLE = -28.0


class Rule(NamedTuple):
    """Nodes z, each written as (1, z), the most central first; and log(weight / φ(z))."""

    nodes: Floats
    log_weights: Floats


@lru_cache(maxsize=32)
def rule(points: int, dimensions: int) -> Rule:
    axis, weights = roots_hermitenorm(points)
    grid = np.array(list(itertools.product(range(points), repeat=dimensions)))
    squares = (axis[grid] ** 2).sum(axis=1)
    log_weights = np.log(weights / weights.sum())[grid].sum(axis=1)
    wanted = (log_weights > _NEGLIGIBLE) | (squares <= axis[0] ** 2 * (1 + 1e-9))
    order = np.flatnonzero(wanted)[np.argsort(squares[wanted], kind="stable")]
    nodes = np.column_stack([np.ones(order.size), axis[grid[order]]])
    return Rule(nodes, (log_weights + squares / 2)[order])


@kernel
def weigh(
    fields: Floats,
    nodes: Floats,
    log_weights: Floats,
    placement: Floats,
    bounds: Codes,
    reference: Floats,
    first: bool,
    moments: Floats,
) -> Floats:
    """Each group's weight π at some nodes, (n_nodes, n_groups), not yet divided by their sum.

    fields     (n_nodes, n_fields, n_rows)  the rows' log-density comes first
    placement  (q + 1, q, n_groups)         U, which puts the node z at u = U′(1, z)
    reference  (n_groups,)                  log π is measured from here; the `first` node sets it
    moments    (q + 1, q + 1, n_groups)     receives Σ π (1, z)(1, z)′
    """
    size, q, n_groups = placement.shape
    weights, effects = np.zeros((nodes.shape[0], n_groups)), np.zeros((q, n_groups))
    for s in range(nodes.shape[0]):
        for j in range(n_groups):
            total = log_weights[s]
            for i in range(np.uint64(bounds[j]), np.uint64(bounds[j + 1])):
                total += fields[s, 0, i]
            weights[s, j] = total
        for c in range(q):
            for j in range(n_groups):
                effects[c, j] = placement[0, c, j]
            for a in range(c + 1, size):
                for j in range(n_groups):
                    effects[c, j] += nodes[s, a] * placement[a, c, j]
            for j in range(n_groups):
                weights[s, j] -= 0.5 * effects[c, j] ** 2
        for j in range(n_groups if first and s == 0 else 0):
            reference[j] = weights[s, j]
        for j in range(n_groups):
            excess = weights[s, j] - reference[j]
            weights[s, j] = exp(clip(excess, -300.0, 300.0)) if excess > -300.0 else 0.0
        for a in range(size):
            for b in range(size):
                for j in range(n_groups):
                    moments[a, b, j] += nodes[s, a] * nodes[s, b] * weights[s, j]
    return weights


@kernel
def add_row_scores(
    fields: Floats, nodes: Floats, weights: Floats, codes: Codes, scores: Floats, tilted: Floats
) -> None:
    """Add Σ π times the rows' slopes to scores, (M + S, n_rows), over these nodes.

    tilted, (q, M, n_rows), receives Σ π z times the slopes in η.
    """
    by_row = np.zeros((1, codes.size))[0]
    for s in range(nodes.shape[0]):
        for i in range(codes.size):
            by_row[i] = weights[s, codes[i]]
        for f in range(scores.shape[0]):
            for i in range(codes.size):
                scores[f, i] += by_row[i] * fields[s, 1 + f, i]
        for a in range(tilted.shape[0]):
            z = nodes[s, 1 + a]
            for m in range(tilted.shape[1]):
                for i in range(codes.size):
                    tilted[a, m, i] += z * by_row[i] * fields[s, 1 + m, i]


@kernel
def placement_slopes(
    sums: Floats, moments: Floats, placement: Floats, factor: Floats, root: Floats
) -> tuple[Floats, Floats, Floats]:
    """Slopes of a group's log-integral in Λ, in the mode û and in the curvature M = (R′R)⁻¹.

    sums  (q + 1, q, n_groups)  the mean over the nodes of (1, z) times Z′ ∂l/∂η

    The nodes are at û + R′z, and the integral has the factor |R|.
    """
    q, _, n_groups = root.shape
    # Column a is the mean of (1, z)ₐ times the integrand's slope in u.
    pull = shared_times(factor, FLIP, sums, FLIP)
    add_times(pull, -1.0, placement, FLIP, moments, KEEP)
    mode_slope, middle = np.zeros((q, n_groups)), np.zeros((q, q, n_groups))
    for a in range(q):
        for b in range(a + 1):
            for j in range(n_groups):
                total = 1.0 if a == b else 0.0
                for c in range(b + 1):
                    total += pull[c, 1 + a, j] * root[b, c, j]
                middle[a, b, j] = middle[b, a, j] = -0.5 * total
                mode_slope[a, j] = pull[a, 0, j]
    tilt = times(root, FLIP, times(middle, KEEP, root, KEEP), KEEP)
    return times(sums, FLIP, placement, KEEP), mode_slope, tilt


@kernel
def place(nodes: Floats, directions: Floats, eta: Floats) -> None:
    """Set eta, (n_nodes, M, n_rows), to each node's (1, z) times directions, (q + 1, M, n_rows)."""
    for s in range(nodes.shape[0]):
        for m in range(eta.shape[1]):
            for i in range(eta.shape[2]):
                eta[s, m, i] = directions[0, m, i] + nodes[s, 1] * directions[1, m, i]
            for a in range(2, nodes.shape[1]):
                for i in range(eta.shape[2]):
                    eta[s, m, i] += nodes[s, a] * directions[a, m, i]
