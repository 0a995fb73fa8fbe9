"""Rough covariances of the random effects and their precision, from the groups' cross-products."""

from itertools import pairwise

import numpy as np

from tierfit.algebra.stacks import AS_IS, TRANSPOSED, add_times, eliminate, shared_times
from tierfit.arrays import UNWEIGHTED, Floats, Ints
from tierfit.compiled import kernel
from tierfit.estimation.layout import Layout

# The least variance ratio to start from, in units of one over a group's size: Λ = 0 is stationary.
_FLOOR = 0.1


@kernel
def between_groups(own: Floats, sums: Floats) -> Floats:
    """Three q × q sums over groups, S, N and W, with E[S] ≈ σ²N + G ∘ W for the covariance G.

    A  own   (q, q, n_groups)  Z′Z
    r  sums  (q, n_groups)     Z′e, for residuals e from the fixed part

    They add up r r′, A and a a′, each divided by √(a a′), where a is the diagonal of A.
    """
    q, n_groups = sums.shape
    out = np.zeros((3, q, q))
    for r in range(q):
        for c in range(q):
            seen = noise = weight = 0.0
            for j in range(n_groups):
                size = np.sqrt(own[r, r, j] * own[c, c, j]) + 1e-100
                seen += sums[r, j] * sums[c, j] / size
                noise += own[r, c, j] / size
                weight += size
            out[0, r, c], out[1, r, c], out[2, r, c] = seen, noise, weight
    return out


def covariance(sums: Floats, total: float) -> Floats:
    """G from the sums of `between_groups`, where an effect's own variance is part of `total`."""
    seen, noise, weight = sums
    return (seen - total * noise) / np.maximum(weight - noise, 0.1 * weight)


def separate_levels(covariances: list[Floats], layout: Layout) -> None:
    """Seen alone, a nested group's effect includes those of the groups around it: take them out."""
    for level, (lower, upper) in enumerate(pairwise(layout.groupings if layout.nested else ())):
        if lower.columns.names == upper.columns.names:
            covariances[level] -= covariances[level + 1]
        elif lower.columns.names[0] == upper.columns.names[0]:
            covariances[level][0, 0] -= covariances[level + 1][0, 0]


def start_factor(ratio: Floats, free: Ints, group_size: float) -> Floats:
    """A Λ with ΛΛ′ near `ratio`, that has only `free` entries and is clearly not singular."""
    q = ratio.shape[0]
    lower = np.zeros(q * q)
    lower[free] = ratio.take(free)
    return _raised_cholesky(lower.reshape(q, q), _FLOOR / group_size)


@kernel
def _raised_cholesky(lower: Floats, floor: float) -> Floats:
    q = lower.shape[0]
    for r in range(q):
        variance = left = max(lower[r, r], floor)
        for c in range(r):
            for k in range(c):
                lower[r, c] -= lower[r, k] * lower[c, k]
            bound = 0.95 * np.sqrt(left)
            lower[r, c] = min(max(lower[r, c] / lower[c, c], -bound), bound)
            left -= lower[r, c] ** 2
        lower[r, r] = np.sqrt(max(left, floor, 0.05 * variance))
    return lower


def information(own: Floats, factor: Floats, free: Ints) -> tuple[Floats, Floats]:
    """The expected information on one Λ's free entries, were there no other effects.

    Also returns each entry's information with log σ².
    """
    # With B = A, the half product's square is the part of A that the effects absorb.
    half = np.empty(own.shape)
    eliminate(own, own, factor, UNWEIGHTED, np.empty(own.shape), half)
    return _information(own, half, factor, free)


@kernel
def _information(own: Floats, half: Floats, factor: Floats, free: Ints) -> tuple[Floats, Floats]:
    """For entries (a, b) and (c, d): Σ (QΛ)[a, d] (QΛ)[c, b] + Q[a, c] (Λ′QΛ)[b, d].

    Q is a group's Z′V⁻¹Z.
    """
    q, plain = factor.shape[0], own.copy()
    add_times(plain, -1.0, half, TRANSPOSED, half, AS_IS)
    once = shared_times(factor, TRANSPOSED, plain, AS_IS)
    twice = shared_times(factor, TRANSPOSED, once, TRANSPOSED)
    out = np.zeros((free.size + 1, free.size))
    for k in range(free.size):
        a, b = free[k] // q, free[k] % q
        out[free.size, k] = once[b, a].sum()
        for m in range(free.size):
            c, d = free[m] // q, free[m] % q
            total = 0.0
            for j in range(own.shape[2]):
                total += once[d, a, j] * once[b, c, j] + plain[a, c, j] * twice[b, d, j]
            out[k, m] = total
    return out[: free.size], out[free.size]
