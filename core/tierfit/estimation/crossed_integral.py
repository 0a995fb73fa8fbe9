"""Crossed groups: quadrature over the largest factor, in a Laplace approximation for the others.

Given the other factors' effects v, the largest factor's groups j are independent. So

    h(v) = Σⱼ log ∫ p(yⱼ | u, v) φ(u) du - ½|v|²

is a sum of small integrals. The log-likelihood is h(v̂) - ½ log |K|, where v̂ maximises h and
K = -h″(v̂). Neither is that of the joint mode, which serves only to place the nodes. With one node
they are, and this is the Laplace approximation for all effects.
"""

import math
from functools import cached_property

import numpy as np

from tierfit.algebra.levels import EFFECTS, FACTOR, SIZE, factors_from, over_groups, put_free
from tierfit.algebra.sheared import ShearedSystem
from tierfit.arrays import Floats
from tierfit.estimation.crossed_gradient import differentiate
from tierfit.estimation.crossed_nodes import MovingNodes, Posterior
from tierfit.estimation.fixed_part import add_fixed_parts, fill_fixed_gradient
from tierfit.estimation.integral import Integral
from tierfit.estimation.modes import TOLERANCE, TRUSTED, find_mode, follow_mode, step_share
from tierfit.estimation.nodes import rule
from tierfit.families.kernels.fields import new_fields
from tierfit.runtime import checkpoint

_STEPS = 60


class CrossedIntegral(Integral):
    """An `Integral` whose nodes are those of the largest crossed factor."""

    @cached_property
    def _sheared(self) -> ShearedSystem:
        return ShearedSystem(self.model.groups, self.model.rows.n_predictors)

    @cached_property
    def _departure(self) -> Floats:
        """The last evaluation's v̂ less the joint mode, from which the next search starts."""
        return np.zeros(self.model.effects.size - self.model.groups.shapes[1, EFFECTS])

    def use_points(self, points: int) -> None:
        """From now on, integrate the largest factor with so many nodes in each dimension."""
        nodes = rule(points, int(self.model.groups.shapes[0, SIZE]))
        self.model = self.model._replace(nodes=nodes)
        self.is_fused = False
        self._fields = new_fields(self.model.rows, len(nodes.nodes)) if points > 1 else None

    def forget_modes(self) -> None:
        """Start the next search for the modes from zero."""
        super().forget_modes()
        self._departure.fill(0.0)

    def _integrate(self, x: Floats, out: Floats) -> float:
        if self._fields is None:
            return super()._integrate(x, out)
        model = self.model
        rows, groups, system, effects = model.rows, model.groups, model.system, model.effects
        factors = factors_from(x, model.free, groups.shapes[-1, FACTOR])
        base = model.offset.copy()
        add_fixed_parts(x, model.x, model.spans, base)
        mode = find_mode(rows, groups, system, base, factors, effects)
        if not mode.log_determinant < math.inf:
            return -math.inf

        # Far from the maximum the densities may overflow. The value is then not finite.
        with np.errstate(all="ignore"):
            nodes = MovingNodes(model, self._sheared, self._fields, base, factors)
            posterior, log_determinant = _maximise(nodes, self._departure)
            if not log_determinant < math.inf:
                self._departure.fill(0.0)
                return -math.inf
            multiplier, in_factors, in_mode = differentiate(nodes, posterior)
        follow_mode(rows, groups, system, mode, factors, effects, model.scores, in_factors, in_mode)
        fill_fixed_gradient(model.scores, model.x, model.spans, out)
        put_free(over_groups(groups.shapes, in_factors), model.free, out)
        # The last term is what the remaining Newton step in v would add.
        return posterior.height - log_determinant / 2 + multiplier.dot(nodes.gradient(posterior))


def _maximise(nodes: MovingNodes, departure: Floats) -> tuple[Posterior, float]:
    """Move `departure` to v̂ - v₀ by Newton's method. Return the nodes there, and log |K|.

    That is infinite if no maximum was reached. Steps are shortened and halved as in `find_mode`.
    Where K is not positive definite, they take the joint mode's curvature in its place.
    """
    sheared = nodes.sheared
    # The last step in v, the most that it moved any η, and h before it.
    step, size, height = np.zeros(departure.size), 0.0, -math.inf
    for _ in range(_STEPS):
        checkpoint()
        posterior = nodes.posterior(departure)
        if size > TRUSTED and not posterior.height >= height:
            step /= 2.0
            size /= 2.0
            departure -= step
            continue

        log_determinant = nodes.factorise(posterior)
        system = sheared if log_determinant < math.inf else nodes.model.system
        step = system.solve_remainder(nodes.gradient(posterior))
        size = float(np.abs(sheared.to_rows(sheared.at_entries(step))[1]).max())
        if size <= TOLERANCE:
            return posterior, log_determinant
        if not size < math.inf:
            break
        share = step_share(size)
        step *= share
        size *= share
        departure += step
        height = posterior.height
    return posterior, math.inf
