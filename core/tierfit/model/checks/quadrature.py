"""How many quadrature points a design may have. The web process asks too, so no Numba here."""

import numpy as np

from tierfit.errors import InputError
from tierfit.model.checks.crossed import allows_quadrature, elimination_order
from tierfit.model.design import Design
from tierfit.model.grouping import Grouping

# Work is rows times nodes: the row densities that one evaluation computes.
MAX_WORK = 1e10
MAX_NODES = 10**6
# With crossed groups, the rows' values at all nodes are held at once, beside four more dense
# matrices for the other factors. So many values take 1.6 GB.
MAX_HELD_VALUES = 2e8
# What holding one of them costs, in row densities.
_WORK_A_VALUE = 3


def asked_points(design: Design) -> int | None:
    """Return the points to use, or None to find how many are enough. Refuses too much work."""
    points = design.spec.quadrature_points
    if not allows_quadrature(design):
        return 1
    if points and not affordable(design, points, MAX_WORK):
        most = max(k for k in range(1, points) if affordable(design, k, MAX_WORK))
        raise InputError(
            f"{points} quadrature points for each of {sum(n_effects(design))} random effects "
            f"on {design.n_obs:,} rows are too much work. Use at most {most}, "
            "or leave quadrature_points out."
        )
    return points


def affordable(design: Design, points: int, work: float) -> bool:
    """Return whether one evaluation of the likelihood stays within `work`."""
    if points == 1:
        return True
    if not design.nested:
        return _crossed_is_affordable(design, points, work)
    *upper, lowest = n_effects(design)
    # Every node above the lowest level needs its own search for the modes below it.
    searches = points ** sum(upper)
    nodes = searches * points**lowest
    rows = design.n_obs * design.n_mean_predictors
    return nodes <= MAX_NODES and rows * nodes + 3e4 * searches <= work


def _crossed_is_affordable(design: Design, points: int, work: float) -> bool:
    largest, *others = elimination_order(design)
    nodes = points ** sum(n_effects(design))
    m = design.n_mean_predictors
    width = len(design.effect_predictors(others))
    # At each node a row has its fields and their gradients, and some for each of the other effects.
    n_arguments = len(design.predictors) + (2 if design.n_thresholds else 0)
    held = nodes * design.n_obs * (2 + 3 * m + n_arguments * (3 + m) + 6 * width)
    # A group adds to the curvature for each pair of the other effects that its rows meet.
    n_others = sum(other.n_codes * len(design.effect_predictors([other])) for other in others)
    met = np.minimum(largest.sizes() * float(width), n_others)
    pairs = nodes * float(met.dot(met)) / 2
    has_room = held + 4 * n_others**2 <= MAX_HELD_VALUES
    return nodes <= MAX_NODES and has_room and _WORK_A_VALUE * held + pairs <= work


def quadrature_groupings(design: Design) -> list[Grouping]:
    """Return the groupings that quadrature would integrate: all if nested, and else the largest."""
    return list(design.groupings) if design.nested else elimination_order(design)[:1]


def n_effects(design: Design) -> list[int]:
    """Return, for each of `quadrature_groupings`, the number of random effects of one group."""
    return [len(design.effect_predictors([grouping])) for grouping in quadrature_groupings(design)]
