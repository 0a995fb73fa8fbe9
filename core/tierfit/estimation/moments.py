"""Rough covariances of the random effects and their precision, from the groups' cross-products."""

from itertools import pairwise

import numpy as np

from tierfit.algebra.stacks import AS_IS, TRANSPOSED, add_times, eliminate, shared_times
from tierfit.arrays import Floats, Ints
from tierfit.compiled import kernel
from tierfit.estimation.layout import Layout

# The least variance ratio to start from, in units of one over a group's size: Λ = 0 is stationary.
_FLOOR = 0.1


@kernel
def between_groups(z_products: Floats, sums: Floats) -> Floats:
    """Return the sums over groups S, N and W, of shape (3, q, q), with E[S] ≈ σ²N + G ∘ W.

    A  z_products  (q, q, n_groups)  Z′Z
    r  sums        (q, n_groups)     Z′e, for residuals e from the fixed part

    For the effects' covariance G, E[rr′] = σ²A + AGA. In the last term, A is taken for its diagonal
    a, which gives G ∘ aa′. So S, N and W add up rr′, A and aa′, each divided by √(aa′).
    """
    q, n_groups = sums.shape
    out = np.zeros((3, q, q))
    for row in range(q):
        for column in range(q):
            observed = noise = weight = 0.0
            for j in range(n_groups):
                size = np.sqrt(z_products[row, row, j] * z_products[column, column, j]) + 1e-100
                observed += sums[row, j] * sums[column, j] / size
                noise += z_products[row, column, j] / size
                weight += size
            out[0, row, column] = observed
            out[1, row, column] = noise
            out[2, row, column] = weight
    return out


@kernel
def covariance(sums: Floats, total: float) -> Floats:
    """Return G, of shape (q, q), from the sums of `between_groups`.

    `total` is the variance of e, which includes the effect's. With σ² = total - G, the moment
    equation is S = total · N + G ∘ (W - N).
    """
    _, q, _ = sums.shape
    out = np.zeros((q, q))
    for r in range(q):
        for c in range(q):
            observed, noise, weight = sums[0, r, c], sums[1, r, c], sums[2, r, c]
            out[r, c] = (observed - total * noise) / max(weight - noise, 0.1 * weight)
    return out


def separate_levels(covariances: list[Floats], layout: Layout) -> None:
    """Seen alone, a nested group's effect includes those of the groups around it: take them out."""
    if not layout.nested:
        return
    for level, (lower, upper) in enumerate(pairwise(layout.groupings)):
        if lower.columns.names == upper.columns.names:
            covariances[level] -= covariances[level + 1]
        elif lower.columns.names[0] == upper.columns.names[0]:
            covariances[level][0, 0] -= covariances[level + 1][0, 0]


@kernel
def start_factor(ratio: Floats, free: Ints, group_size: float) -> Floats:
    """Return a Λ with ΛΛ′ near `ratio`, that has only `free` entries and is far from singular.

    It is a Cholesky factor whose partial correlations and pivots are bounded.
    """
    q, floor = len(ratio), _FLOOR / group_size
    lower = np.zeros((q, q))
    for entry in free:
        lower[entry // q, entry % q] = ratio[entry // q, entry % q]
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


@kernel
def add_information(
    z_products: Floats,
    factor: Floats,
    free: Ints,
    weight: float,
    start: int,
    information: Floats,
    with_variance: Floats,
) -> None:
    """Add the weighted expected information on one Λ's entries, were there no other effects.

    They are the parameters from `start` on. `with_variance` takes their information with log σ².

    It is the sum of ½ tr(V⁻¹ dV V⁻¹ dV) over the groups, where dV = Z(dΛ Λ′ + Λ dΛ′)Z′.
    With a group's Q = Z′V⁻¹Z, that is (QΛ)[a, d] (QΛ)[c, b] + Q[a, c] (Λ′QΛ)[b, d] for the entries
    (a, b) and (c, d). For an entry and log σ², it is ½ tr(V⁻¹ dV) = (QΛ)[a, b].
    """
    q = factor.shape[0]
    # half′half = Z′ZΛH⁻¹Λ′Z′Z, the part of Z′Z that the effects absorb.
    half = np.empty(z_products.shape)
    eliminate(z_products, z_products, factor, np.empty(0), np.empty(z_products.shape), half)
    precision = z_products.copy()  # Q
    add_times(precision, -1.0, half, TRANSPOSED, half, AS_IS)
    once = shared_times(factor, TRANSPOSED, precision, AS_IS)  # Λ′Q
    twice = shared_times(factor, TRANSPOSED, once, TRANSPOSED)  # Λ′QΛ
    for k in range(free.size):
        a, b = free[k] // q, free[k] % q
        with_variance[start + k] += weight * once[b, a].sum()
        for m in range(free.size):
            c, d = free[m] // q, free[m] % q
            total = 0.0
            for j in range(z_products.shape[2]):
                total += once[d, a, j] * once[b, c, j] + precision[a, c, j] * twice[b, d, j]
            information[start + k, start + m] += weight * total
