"""How large crossed factors may be. The web process asks too, so no Numba here."""

from tierfit.errors import InputError
from tierfit.model.design import Design
from tierfit.model.grouping import Grouping

# Four dense matrices of this order take 4.6 GB.
MAX_CROSSED_EFFECTS = 12_000


def elimination_order(design: Design) -> list[Grouping]:
    """Return the groupings in the order of their elimination, or refuse them as too large.

    Nested factors go from the lowest up, and crossed ones by their effects, the most first.
    """
    groupings = list(design.groupings[::-1])
    if design.nested:
        return groupings
    groupings.sort(key=_n_effects, reverse=True)
    count = design.n_mean_predictors * sum(map(_n_effects, groupings[1:]))
    if count > MAX_CROSSED_EFFECTS:
        names = ", ".join(f"'{grouping.name}'" for grouping in groupings[1:])
        raise InputError(
            f"Beside the largest grouping factor, the crossed factors ({names}) have {count:,} "
            f"random effects. The limit is {MAX_CROSSED_EFFECTS:,}."
        )
    return groupings


def _n_effects(grouping: Grouping) -> int:
    return grouping.n_codes * len(grouping.columns.names)
