"""Quadrature over the largest of crossed factors, at given effects b = Λᵣv of the others.

The joint mode (û, v₀) places each group's nodes at

    u = û - T(b - b₀) + R′z.

R′R is the inverse of the group's curvature M in u, and -T is how its mode moves with b. So the
nodes follow the integrand as b moves. Nodes that stood still would give the curvature in b as a
small difference of large numbers wherever a group's rows say much.

Let g = Σ l - ½|u|² + (the node's log weight) at each of a group's nodes, and π ∝ exp g. Let d be
the gradient of g in b, with the nodes moving. The group's log-integral is log |R| + log Σ exp g.
Its gradient in b is the mean of d under π, and its curvature is the mean of -g″ less the covariance
of d (Louis 1982). `ShearedSystem` adds those curvatures up.
"""

from typing import NamedTuple

import numpy as np

from tierfit.algebra.groups import spread
from tierfit.algebra.levels import EFFECTS, effects_of, scaled
from tierfit.algebra.sheared import ShearedSystem
from tierfit.algebra.stacks import AS_IS
from tierfit.arrays import Codes, Floats
from tierfit.compiled import kernel
from tierfit.estimation.integral import Model
from tierfit.families.kernels.fields import Fields, fill_fields


class Posterior(NamedTuple):
    """The nodes at one v.

    v             (n_positions,)
    height        h(v): the sum of the groups' log-integrals, less ½|v|²
    centre        (q, n_groups)           û - T(b - b₀)
    effects       (n_nodes, q, n_groups)  u
    shares        (n_nodes, n_groups)     π
    score_sums    (n_nodes, q, n_groups)  Z′ ∂l/∂η
    effect_score  (n_nodes, q, n_groups)  the gradient of g in u
    mean_score    (n_positions,)          the mean of d, summed over the groups
    deviations    (n_nodes, n_entries)    d less its mean
    """

    v: Floats
    height: float
    centre: Floats
    effects: Floats
    shares: Floats
    score_sums: Floats
    effect_score: Floats
    mean_score: Floats
    deviations: Floats


class MovingNodes:
    """The nodes of a `Model` whose `CrossedSystem` has just been factorised at the joint mode.

    joint_v  v₀
    fields   the family's fields at each node, as the last `posterior` left them
    """

    def __init__(
        self, model: Model, sheared: ShearedSystem, fields: Fields, base: Floats, factors: Floats
    ) -> None:
        """`base` is η without the random effects, and `fields` has room for every node."""
        self.model = model
        self.sheared = sheared
        self.fields = fields
        shapes, root = model.groups.shapes, model.system.group_roots
        sheared.set_shear(factors, model.system.regression)
        self.joint_v = model.effects[shapes[1, EFFECTS] :]
        self._log_roots = float(np.log(root.diagonal()).sum())
        self._joint_u = effects_of(shapes, 0, model.effects)
        self._offsets = combine(model.nodes.nodes[:, 1:], root)  # R′z

        # At v₀, η at the node z is (1, z) times these.
        directions = np.zeros((len(root) + 1, *base.shape))
        directions[0] = base
        spread(model.groups, 0, scaled(shapes, factors, model.effects, AS_IS), directions[0])
        for row, direction in zip(root, directions[1:], strict=True):
            effects = scaled(sheared.largest.shapes, factors, row.ravel(), AS_IS)
            spread(sheared.largest, 0, effects, direction)
        self._eta = combine(model.nodes.nodes, directions)

    def posterior(self, departure: Floats) -> Posterior:
        """Return the nodes at v = v₀ + departure."""
        sheared, pattern, fields = self.sheared, self.sheared.pattern, self.fields
        followers, change = sheared.to_rows(sheared.at_entries(departure))
        fill_fields(self.model.rows, self._eta + change, fields)
        centre = self._joint_u + followers[0]
        effects = centre + self._offsets

        logs = sum_by_group(fields.log_density, pattern.row_groups)
        logs += self.model.nodes.log_weights[:, None] - 0.5 * np.square(effects).sum(axis=1)
        largest = logs.max(axis=0)
        shares = np.exp(logs - largest)
        totals = shares.sum(axis=0)
        shares /= totals
        v = self.joint_v + departure
        height = self._log_roots + (largest + np.log(totals)).sum() - 0.5 * v.dot(v)

        score_sums, effect_score, deviations = sheared.from_rows(fields.score, -effects)
        means = sum_over_nodes(deviations, shares, pattern.entry_groups)
        deviations -= means
        mean_score = sheared.by_position(means)
        return Posterior(
            v, height, centre, effects, shares, score_sums, effect_score, mean_score, deviations
        )

    def gradient(self, posterior: Posterior) -> Floats:
        """Return h′(v)."""
        return self.sheared.in_v(posterior.mean_score) - posterior.v

    def factorise(self, posterior: Posterior) -> float:
        """Factorise K = -h″(v) at the last posterior, and return log |K|, or infinity."""
        pattern = self.sheared.pattern
        weights = sum_over_nodes(self.fields.weight, posterior.shares, pattern.row_groups)
        self.sheared.set_weights(self.model.groups, weights[: self.model.rows.n_predictors])
        roots = np.sqrt(posterior.shares).take(pattern.entry_groups, axis=1)
        return self.sheared.factorise(roots * posterior.deviations)


def combine(weights: Floats, arrays: Floats) -> Floats:
    """Return a sum of the arrays, which run along the first axis, for each row of weights."""
    return weights.dot(arrays.reshape(len(arrays), -1)).reshape(-1, *arrays.shape[1:])


def sum_over_nodes(values: Floats, weights: Floats, codes: Codes) -> Floats:
    """Return the weighted sum of values, (n_nodes, ..., n), over their first axis.

    The weights are those of each group, (n_nodes, n_groups). `codes` has the groups of the n.
    """
    flat = values.reshape(len(values), -1, codes.size)
    return _sum_over_nodes(flat, weights, codes).reshape(values.shape[1:])


@kernel
def _sum_over_nodes(values: Floats, weights: Floats, codes: Codes) -> Floats:
    out = np.zeros(values.shape[1:])
    for s in range(len(values)):
        for k in range(len(out)):
            for i in range(codes.size):
                out[k, i] += weights[s, codes[i]] * values[s, k, i]
    return out


@kernel
def sum_by_group(values: Floats, codes: Codes) -> Floats:
    """Return each group's sums, (any, n_groups), of values (any, n) with these ascending codes."""
    out = np.zeros((len(values), codes[-1] + 1))
    for i in range(codes.size):
        for s in range(len(values)):
            out[s, codes[i]] += values[s, i]
    return out
