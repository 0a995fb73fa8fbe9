"""What estimators need of the random effects' normal equations, however the groups overlap."""

from collections.abc import Sequence
from typing import Protocol

from tierfit.arrays import Codes, Floats


class System(Protocol):
    """H = I + Λ′Z′WZΛ, bordered by m extra columns X.

    Lists run over the grouping factors in the order of elimination, most effects first. Effects
    have shape (q, n_groups). Columns are stacked in that order too, with the extra ones last.
    """

    @property
    def gram(self) -> Floats:
        """X′X."""

    def set_rows(self, start: int, rows: Floats) -> None:
        """Take rows of [Z X] from `start` on, with W = I. Start 0 begins afresh."""

    def set_weights(self, z: Floats, predictors: Codes, weights: Floats) -> None:
        """Take all rows of Z, with W of shape (n_predictors, n_predictors, n_rows) and no X."""

    def products(self, level: int) -> tuple[Floats, Floats]:
        """Z′WZ, (q, q, n_groups), and Z′WX, (q, m, n_groups), of one factor's groups."""

    def eliminate(self, factors: Sequence[Floats]) -> tuple[float, Floats]:
        """Factorise H. Returns log |H| and C = X′X - X′ZΛH⁻¹Λ′Z′X."""

    def solve(self, right: Sequence[Floats]) -> list[Floats]:
        """H⁻¹ times a vector of effects."""

    def reverse(self, border_slope: Floats) -> list[Floats]:
        """The slope of -½ log |H| + ⟨border_slope, C⟩ in each Λ, (q, q, n_groups)."""

    def group_slopes(self, level: int) -> Floats:
        """After `reverse`: the same function's slope in each group's Z′WZ, (q, q, n_groups)."""

    def weight_slopes(self, z: Floats, predictors: Codes, out: Floats) -> None:
        """After `reverse`: add the same function's slope in each row's W to `out`."""
