"""The registry of families. It and their descriptions need no Numba; `kernels/` does."""

from collections.abc import Callable

from tierfit.families.binomial import BINOMIAL
from tierfit.families.description import Family, Support
from tierfit.families.gamma import GAMMA
from tierfit.families.gaussian import GAUSSIAN
from tierfit.families.multinomial import MULTINOMIAL
from tierfit.families.negative_binomial import NEGATIVE_BINOMIAL
from tierfit.families.ordinal import ORDINAL
from tierfit.families.poisson import POISSON

__all__ = ["DEFAULT_FAMILY", "FAMILIES", "Family", "Support", "family_names", "wider_family"]

# By name, in the order of menus and messages.
FAMILIES: dict[str, Family] = {
    family.name: family
    for family in (
        GAUSSIAN,
        BINOMIAL,
        ORDINAL,
        MULTINOMIAL,
        POISSON,
        NEGATIVE_BINOMIAL,
        GAMMA,
    )
}
DEFAULT_FAMILY = GAUSSIAN.name


def family_names(condition: Callable[[Family], bool]) -> tuple[str, ...]:
    """Return the names of the families that meet a condition."""
    return tuple(name for name, family in FAMILIES.items() if condition(family))


def wider_family(family: Family) -> Family | None:
    """Return the first family that adds overdispersion to this one, if any does."""
    return next((other for other in FAMILIES.values() if other.nests is family), None)
