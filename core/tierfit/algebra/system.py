"""What estimators need of the random effects' normal equations, however the groups overlap."""

from typing import Protocol

from tierfit.algebra.groups import Groups
from tierfit.arrays import Floats, Ints


class System(Protocol):
    """H = I + Λ′Z′WZΛ, bordered by m extra columns X.

    Factors, effects and stacks are the flat vectors of `levels`. Columns stand level by level,
    with the extra ones last.
    """

    @property
    def shapes(self) -> Ints: ...

    @property
    def gram(self) -> Floats:
        """X′X."""

    def set_rows(self, start: int, rows: Floats) -> None:
        """Take rows of [Z X] from `start` on, with W = I. Start 0 begins afresh."""

    def set_weights(self, groups: Groups, weights: Floats) -> None:
        """Take all rows of Z, with W of shape (n_predictors, n_predictors, n_rows) and no X."""

    def products(self, level: int) -> tuple[Floats, Floats]:
        """Z′WZ, (q, q, n_groups), and Z′WX, (q, m, n_groups), of one level's groups."""

    def eliminate(self, factors: Floats) -> tuple[float, Floats]:
        """Factorise H. Returns log |H| and C = X′X - X′ZΛH⁻¹Λ′Z′X."""

    def solve(self, factors: Floats, effects: Floats) -> None:
        """After `eliminate`: multiply the effects by H⁻¹, in place."""

    def reverse(self, factors: Floats, border_slope: Floats, top_slope: Floats) -> Floats:
        """After `eliminate`: each group's share of a function's slope in Λ, as a stack.

        The function is -½ log |H| + ⟨border_slope, C⟩. With nested groups it may instead be one of
        the top level's curvature alone, with the slope `top_slope`; otherwise that is empty.
        """

    def group_slopes(self, level: int) -> Floats:
        """After `reverse`: the same function's slope in each group's Z′WZ, (q, q, n_groups)."""

    def weight_slopes(self, groups: Groups, out: Floats) -> None:
        """After `reverse`: add the same function's slope in each row's W to `out`."""
