"""A model as one equation for each level's intercepts, and one for each of its slopes.

In y = β₀ⱼ + β₁ⱼx with β₁ⱼ = γ₁₀ + γ₁₁wⱼ + u₁ⱼ, the equation of the slope holds x and x:w. In
general it holds every combination of the fixed columns that is, within each group, a multiple of x
plus a constant. So an equation is a subspace of the coefficients, whatever the columns are called.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tierfit.arrays import Floats
from tierfit.model.design_columns import Columns


class Equation(NamedTuple):
    """One equation, without what the levels above hold. A slope's also leaves out the intercept's.

    directions  (p, m)  orthonormal, in the coordinates of `Equations.basis`
    size        the coefficients that count against the level's groups
    effects     positions among the grouping's random columns of those that it varies by
    """

    level: int
    is_intercept: bool
    directions: Floats
    size: int
    effects: frozenset[int]


class Equations(NamedTuple):
    """The equations of every level, from the level with the fewest groups to that with the most.

    basis     (p, p)  the coefficients of orthonormal columns with the span of the kept ones. None
                      if each direction is a kept column as it stands
    accuracy  a combination with a smaller cosine with an equation is in it only by rounding
    n_placed  the dimension that the equations have between them, out of `n_columns`
    """

    members: Sequence[Equation]
    basis: Floats | None
    accuracy: float
    n_placed: int
    n_columns: int


def parts_of(columns: Columns, index: int) -> Mapping[str, Floats]:
    """Return the variables and indicators whose product a column is. An intercept has none."""
    if columns.parts:
        return columns.parts[index]
    values = columns.values[index]
    return {} if values is None else {columns.names[index]: values}
