"""How large crossed factors may be. The web process asks too, so no Numba here."""

from tierfit.errors import InputError
from tierfit.model.design import Design
from tierfit.model.grouping import Grouping

# Four dense matrices of this order take 4.6 GB.
MAX_CROSSED_EFFECTS = 12_000


def elimination_order(design: Design) -> list[Grouping]:
    """Return the groupings in the order of their elimination, or refuse them as too large.

    Nested factors go from the lowest up. Crossed ones go by their effects, the most first, which
    leaves the least to factorise. But quadrature integrates the first, so where it may be used
    that is the factor with the most groups, unless the rest would then be too large.
    """
    groupings = list(design.groupings[::-1])
    if design.nested:
        return groupings
    groupings.sort(key=_n_effects, reverse=True)
    if allows_quadrature(design):
        # Names break a tie, so that models with other terms integrate the same factor.
        by_groups = sorted(groupings, key=lambda grouping: (-grouping.n_groups, grouping.name))
        by_groups.sort(key=lambda grouping: grouping.name != design.quadrature_group)
        if _n_remaining(design, by_groups) <= MAX_CROSSED_EFFECTS:
            return by_groups
    count = _n_remaining(design, groupings)
    if count > MAX_CROSSED_EFFECTS:
        names = ", ".join(f"'{grouping.name}'" for grouping in groupings[1:])
        raise InputError(
            f"Beside the largest grouping factor, the crossed factors ({names}) have {count:,} "
            f"random effects. The limit is {MAX_CROSSED_EFFECTS:,}."
        )
    return groupings


def allows_quadrature(design: Design) -> bool:
    """Return whether the method lets quadrature integrate any of the random effects."""
    spec = design.spec
    if design.family.is_linear or not design.groupings:
        return False
    if spec.method == "ml":
        return design.nested or spec.quadrature_points is not None
    return spec.method in ("auto", "agq")


def _n_remaining(design: Design, order: list[Grouping]) -> int:
    return design.n_mean_predictors * sum(map(_n_effects, order[1:]))


def _n_effects(grouping: Grouping) -> int:
    return grouping.n_codes * len(grouping.columns.names)
