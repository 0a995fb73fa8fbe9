"""How many quadrature points a design may have. The web process asks too, so no Numba here."""

from tierfit.errors import InputError
from tierfit.model.design import Design

# Work is rows times nodes: the row densities that one evaluation computes.
MAX_WORK = 1e10
MAX_NODES = 10**6


def asked_points(design: Design) -> int | None:
    """Return the points to use, or None to find how many are enough. Refuses too much work."""
    spec, points = design.spec, design.spec.quadrature_points
    if not design.nested and (points or (2 if spec.method == "agq" else 1)) > 1:
        names = " and ".join(f"'{grouping.name}'" for grouping in design.groupings)
        raise InputError(
            f"Quadrature needs nested groups, but {names} are crossed. Use the method 'laplace'."
        )
    if spec.method == "laplace" or not design.nested or not design.groupings:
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
    """Return whether one evaluation of a nested design's likelihood stays within `work`."""
    if points == 1:
        return True
    *upper, lowest = n_effects(design)
    # Every node above the lowest level needs its own search for the modes below it.
    searches = points ** sum(upper)
    nodes = searches * points**lowest
    rows = design.n_obs * design.n_mean_predictors
    return nodes <= MAX_NODES and rows * nodes + 3e4 * searches <= work


def n_effects(design: Design) -> list[int]:
    """Return, for each grouping, the number of random effects that one group has."""
    return [len(design.effect_predictors([grouping])) for grouping in design.groupings]
