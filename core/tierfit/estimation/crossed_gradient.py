"""The gradient of F = h(v̂) - ½ log |K|, with the symbols of `crossed_nodes`.

`ShearedSystem` differentiates -½ log |K| with π, the rows' mean W and each d fixed. Write Ω for
its gradient in a row's mean W, and G for the covariance of b. With those two fixed, the rest of
-½ log |K| changes as each group's

    Σ π c,      where at each node  c = Σ ⟨Ω, W⟩ + ½ (d - d̄)′G(d - d̄).

That gives ∂F/∂v. The mode v̂ is then followed as û is in `follow_mode`: with λ = K⁻¹ ∂F/∂v fixed,
F changes further as λ′h′(v) does, which adds μ′d to c, where μ = Λᵣλ. In all, at each node,

    ∂F/∂g = π (1 + c - c̄),      ∂F/∂W = πΩ,      ∂F/∂d = πy,  where  y = G(d - d̄) + μ.

Take y as a move of b, which moves u by x = -Ty and η by Δη. Then y′d = Σ Δη′ ∂l/∂η - x′u, and the
rest is the chain rule: to the rows' arguments, to the nodes, and to the joint mode that placed
them.
"""

from typing import NamedTuple

import numpy as np

from tierfit.algebra.groups import collect
from tierfit.algebra.levels import add_outer, stack_of
from tierfit.algebra.stacks import AS_IS, TRANSPOSED, add_times, copy_to
from tierfit.arrays import Floats
from tierfit.compiled import kernel
from tierfit.estimation.crossed_nodes import (
    MovingNodes,
    Posterior,
    combine,
    sum_by_group,
    sum_over_nodes,
)
from tierfit.estimation.modes import subtract_weighted
from tierfit.estimation.nodes import through_root
from tierfit.families.kernels.fields import Fields, Rows, through_weights


class _AtNodes(NamedTuple):
    """F's gradients at each node.

    multiplier  (n_positions,)          λ
    in_g        (n_nodes, n_groups)     ∂F/∂g
    moves       (n_nodes, n_entries)    y
    followers   (n_nodes, q, n_groups)  x
    indirect    (n_nodes, K, n_rows)    ⟨Ω, ∂W/∂a⟩ + (∂²l/∂a∂η) Δη, for the rows' arguments a
    """

    multiplier: Floats
    in_g: Floats
    moves: Floats
    followers: Floats
    indirect: Floats


def differentiate(nodes: MovingNodes, posterior: Posterior) -> tuple[Floats, Floats, Floats]:
    """Prepare F's gradient for `follow_mode`. K must have been factorised at this posterior.

    Fills the model's `scores`. Returns λ, the gradient in Λ as a stack, and that in the joint mode.
    """
    model, sheared, pattern = nodes.model, nodes.sheared, nodes.sheared.pattern
    shapes, root = model.groups.shapes, model.system.group_roots
    in_factors, in_regression = sheared.determinant_gradient()
    at_nodes = _at_nodes(nodes, posterior)
    shares = posterior.shares[:, None]
    followers = shares * at_nodes.followers

    # A node's u is (1, z) times its group's placement, and so the gradients in that are sums over
    # the nodes with the weights (1, z).
    placement = np.concatenate([posterior.centre[None], root])
    weights = model.nodes.nodes.T
    in_rows = np.array(
        [
            sum_over_nodes(nodes.fields.score, z * at_nodes.in_g, pattern.row_groups)
            + sum_over_nodes(at_nodes.indirect, z * posterior.shares, pattern.row_groups)
            for z in weights[:, :, None]
        ]
    )
    in_effects = -combine(weights, at_nodes.in_g[:, None] * posterior.effects + followers)
    score_sums, in_placement, _ = sheared.from_rows(in_rows, in_effects)
    np.copyto(model.scores, in_rows[0])

    # The largest factor's Λ stands in η and in Δη.
    in_largest = stack_of(shapes, 0, in_factors)
    add_times(in_largest, 1.0, score_sums, TRANSPOSED, placement, AS_IS)
    add_times(in_largest, 1.0, posterior.score_sums, TRANSPOSED, followers, AS_IS)

    # T stands in x = -Ty, and with b and b₀ in the centre û - T(b - b₀).
    in_centre = in_placement[0].take(pattern.entry_groups, axis=1)
    in_followers = shares * posterior.effect_score
    in_regression -= sheared.by_entry(in_followers, at_nodes.moves)
    in_regression -= in_centre * sheared.at_entries(posterior.v - nodes.joint_v)
    in_joint_b = sheared.by_position((sheared.regression * in_centre).sum(axis=0))
    n_largest = posterior.centre.size
    in_b = collect(model.groups, 1, model.scores)[n_largest:] - in_joint_b

    # Λᵣ stands in b = Λᵣv, in b₀ = Λᵣv₀ and in μ = Λᵣλ.
    left, right = np.zeros((2, 3, model.effects.size))
    left[:, n_largest:] = in_b, in_joint_b, posterior.mean_score
    right[:, n_largest:] = posterior.v, nodes.joint_v, at_nodes.multiplier
    for in_product, vector in zip(left, right, strict=True):
        add_outer(shapes, in_factors, in_product, vector)

    # R and T come from the joint mode's system.
    in_curvature = through_root(in_placement.swapaxes(0, 1).copy(), root, np.ones(root.shape[2]))
    in_factors += model.system.conditional_gradient(in_curvature, in_regression)
    in_mode = np.concatenate([in_placement[0].ravel(), sheared.in_v(in_joint_b)])
    return at_nodes.multiplier, in_factors, in_mode


def _at_nodes(nodes: MovingNodes, posterior: Posterior) -> _AtNodes:
    model, sheared, fields = nodes.model, nodes.sheared, nodes.fields
    row_groups, entry_groups = sheared.pattern.row_groups, sheared.pattern.entry_groups
    shares, deviations = posterior.shares, posterior.deviations
    weight_gradient = np.zeros((model.rows.n_predictors, *model.offset.shape))
    sheared.add_weight_gradient(model.groups, weight_gradient)

    # First without μ.
    moves = sheared.times_covariance(deviations)
    followers, changes = sheared.to_rows(moves)
    products, indirect = _through_fields(model.rows, fields, weight_gradient, changes)
    c = sum_by_group(products, row_groups) + 0.5 * sum_by_group(deviations * moves, entry_groups)

    # The mean of x is zero, so b reaches the mean of c through π and the rows alone.
    mean_indirect = sum_over_nodes(indirect, shares, row_groups)
    in_entries = sheared.from_rows(mean_indirect[None], np.zeros(followers[:1].shape))[2][0]
    in_entries += sum_over_nodes(deviations, shares * c, entry_groups)
    in_v = nodes.gradient(posterior) + sheared.in_v(sheared.by_position(in_entries))
    multiplier = sheared.solve_remainder(in_v)

    move = sheared.at_entries(multiplier)
    follower, change = sheared.to_rows(move)
    for weight, at_node in zip(fields.weight, indirect, strict=True):
        subtract_weighted(weight, change[0], at_node)
    c += sum_by_group(deviations * move, entry_groups)
    in_g = shares * (1.0 + c - (shares * c).sum(axis=0))
    return _AtNodes(multiplier, in_g, moves + move, followers + follower, indirect)


@kernel
def _through_fields(
    rows: Rows, fields: Fields, weight_gradient: Floats, changes: Floats
) -> tuple[Floats, Floats]:
    """Return each row's ⟨Ω, W⟩, (n_nodes, n_rows), and `_AtNodes.indirect` for these Δη."""
    log_density, score, weight, derivative = fields
    products, indirect = np.zeros(log_density.shape), np.empty(score.shape)
    for s in range(len(products)):
        at_node = Fields(log_density[s:], score[s:], weight[s:], derivative[s:])
        copy_to(indirect[s].ravel(), through_weights(rows, at_node, weight_gradient).ravel())
        subtract_weighted(weight[s], changes[s], indirect[s])
        for m in range(len(weight_gradient)):
            for k in range(len(weight_gradient)):
                for i in range(log_density.shape[1]):
                    products[s, i] += weight_gradient[m, k, i] * weight[s, m, k, i]
    return products, indirect
