"""What a bootstrap needs of its fit. The web process asks too, so no Numba here."""

from tierfit.errors import InputError
from tierfit.model.design import Design
from tierfit.schemas.bootstrap import Kind

OF_WHOLE_GROUPS = ("case", "wild")


def require_convergence(converged: bool) -> None:
    if not converged:
        raise InputError("The fit did not converge, so there are no estimates to bootstrap.")


def check_independence(design: Design, kind: Kind) -> None:
    """Refuse a bootstrap of whole groups where the groups are crossed."""
    if kind in OF_WHOLE_GROUPS and not design.nested:
        names = " and ".join(f"'{grouping.name}'" for grouping in design.groupings)
        raise InputError(
            f"The {kind} bootstrap needs independent top-level groups, but {names} are crossed. "
            "Use the kind 'residual' or 'parametric'."
        )
