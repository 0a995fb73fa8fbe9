"""What estimators need of the random effects' normal equations, however the groups overlap.

With b = Λu, the effects u have the curvature H = I + Λ′Z′WZΛ. A system may carry m extra columns
X, such as a linear model's fixed terms and outcome. Eliminating u from their cross-products leaves
the Schur complement

    C = X′X - X′ZΛ H⁻¹ Λ′Z′X.

Factors, effects and stacks are the flat vectors of `levels`. Columns stand level by level, with
the extra ones last. The calls come in this order, and each uses what the one before has kept:

    set_rows or set_weights → eliminate → solve, rank_one_gradient, factor_gradient
    factor_gradient → product_gradient, add_weight_gradient
"""

from typing import Protocol

import numpy as np

from tierfit.algebra.groups import Groups
from tierfit.arrays import Floats, Ints

# The usual `top_gradient`.
NO_TOP_GRADIENT = np.zeros((0, 0, 0))


class System(Protocol):
    """The cross-products of [Z X], their factorisation, and its derivatives."""

    @property
    def shapes(self) -> Ints:
        """The table of `levels`."""

    @property
    def gram(self) -> Floats:
        """X′X, of shape (m, m)."""

    @property
    def weights(self) -> Floats:
        """How often each group counts in log |H|, laid out like the effects; empty for once."""

    @property
    def is_compilable(self) -> bool:
        """Whether a kernel can take this system as an argument."""

    def set_rows(self, start: int, rows: Floats) -> None:
        """Take rows of [Z X], of shape (n_columns, any), from `start` on, with W = I.

        Start 0 begins afresh, and the rows must then come in their order.
        """

    def set_weights(self, groups: Groups, weights: Floats) -> None:
        """Take all rows of Z, with W of shape (n_predictors, n_predictors, n_rows) and no X."""

    def products(self, level: int) -> tuple[Floats, Floats]:
        """Return Z′WZ, (q, q, n_groups), and Z′WX, (q, m, n_groups), of one level's groups."""

    def eliminate(self, factors: Floats) -> tuple[float, Floats]:
        """Factorise H, and return log |H| and C."""

    def solve(self, factors: Floats, effects: Floats) -> None:
        """Multiply the effects by H⁻¹, in place."""

    def factor_gradient(
        self, factors: Floats, schur_gradient: Floats, top_gradient: Floats
    ) -> Floats:
        """Return a stack whose sum over the groups is ∂F/∂Λ, in the lower triangles.

        F = -½ log |H| + ⟨schur_gradient, C⟩, for a symmetric `schur_gradient` of shape (m, m).
        `top_gradient` is empty, except as `ClusteredSystem.top_root` describes.
        """

    def rank_one_gradient(self, factors: Floats, vector: Floats) -> Floats:
        """Return `factor_gradient` for the `schur_gradient` -vv′, which may take less work.

        Only a system from `with_weight_gradient` keeps what the next two methods need.
        """

    def product_gradient(self, level: int) -> Floats:
        """Return F's gradient in each group's Z′WZ, of shape (q, q, n_groups)."""

    def add_weight_gradient(self, groups: Groups, out: Floats) -> None:
        """Add F's gradient in each row's W to `out`, but for what flows through X′WX.

        With extra columns, `groups.z` holds them too, and the system must come from
        `with_weight_gradient`.
        """

    def with_weight_gradient(self) -> "System":
        """Return this system, made to keep what `add_weight_gradient` needs of extra columns."""

    def clustered(self) -> "ClusteredSystem":
        """Return this system for work that needs independent clusters, or raise ValueError."""


class ClusteredSystem(System, Protocol):
    """A system whose top-level groups, the clusters, share no effects with one another.

    Quadrature, sampling weights and the division of rows into blocks rest on that.
    """

    def top_root(self) -> Floats:
        """Return each cluster's lower triangular R, where R′R = M⁻¹ is its block of H⁻¹.

        `factor_gradient` takes ∂F/∂M, (q, q, n_clusters), as `top_gradient`. F is then a function
        of these M alone, in place of -½ log |H|.
        """

    def below_top(self) -> "ClusteredSystem":
        """Return a new system of the same rows, without the top level and the extra columns."""

    def shrink(self) -> None:
        """After `set_rows`: act as if each group's Z had been divided by the root of its weight."""

    def with_only(self, extra: Ints) -> "ClusteredSystem":
        """Return a new system of the same products, with these of the extra columns."""

    def along_extra(self, combination: Floats) -> Floats:
        """Return Z′Xv as effects, for a vector v of length m."""

    def subtract_by_top(self, effects: Floats, out: Floats) -> None:
        """Subtract each cluster's X′Zb from the first m rows of out, of shape (any, n_clusters)."""
