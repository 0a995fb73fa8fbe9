"""Group-level coefficients that borrow from another equation through an estimated correlation.

If w predicts a slope but not the intercept, or the reverse, its coefficient is in effect adjusted
for the other effect, as for a covariate. With ν df and k such effects, that costs k df
and multiplies the standard error by ν / (ν - k). The usual errors leave this out.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from tierfit.arrays import Floats
from tierfit.estimation.estimates import Estimates
from tierfit.inference.coefficients import positions_of
from tierfit.inference.df.between_within import INTERCEPT_EQUATION, equations_of, parts_of
from tierfit.model.design import Design, Grouping

# With more groups the correction is below 3%.
_FEW_GROUPS = 35


def allow_for_borrowing(
    design: Design, estimates: Estimates, usual: Floats
) -> tuple[Floats, dict[int, int]]:
    """The covariance in place of `usual`, and by position the most df of those that borrow."""
    limits, stretch = {}, {}
    for place, (df, borrowed) in _borrowed_effects(design, estimates.kept).items():
        for k in positions_of(design, estimates, place):
            if k not in estimates.unbounded:
                limits[k], stretch[k] = df - borrowed, df / (df - borrowed)
    if not limits:
        return usual, {}
    # What depends on these coefficients, such as an intercept at w = 0, widens with them.
    at, factors = list(stretch), np.array(list(stretch.values()))
    own = usual[np.ix_(at, at)]
    # Where `usual` is widened already, the larger of the two allowances covers both.
    factors = np.maximum(factors * estimates.errors[at] / np.sqrt(own.diagonal()), 1.0)
    regression = np.linalg.solve(own, usual[at])
    extra = regression.T @ (own * (np.outer(factors, factors) - 1.0)) @ regression
    return usual + extra, limits


def _borrowed_effects(design: Design, kept: Sequence[int]) -> dict[int, tuple[int, int]]:
    """ν and k for the fixed columns that need the correction, by position among `kept`."""
    top = design.groupings[0]
    if not design.nested or top.n_groups > _FEW_GROUPS or max(top.blocks) == 1:
        return {}
    equations, found = equations_of(design.fixed, list(kept), top), {}
    for block in _correlated_equations(top):
        predictors = {
            column: _predictor(design, top, column, equation)
            for column, equation in equations.items()
            if equation in block
        }
        for column, predictor in predictors.items():
            having = {equations[other] for other, same in predictors.items() if same == predictor}
            df = top.n_groups - list(equations.values()).count(equations[column])
            if predictor and 0 < (lacking := len(block) - len(having)) < df:
                found[kept.index(column)] = df, lacking
    return found


def _correlated_equations(grouping: Grouping) -> Iterator[set[int]]:
    start = 0
    for size in grouping.blocks:
        columns = range(start, start := start + size)
        yield {INTERCEPT_EQUATION if grouping.columns.values[c] is None else c for c in columns}


def _predictor(design: Design, grouping: Grouping, column: int, equation: int) -> set[str]:
    """What the column is made of, apart from the slope that it predicts."""
    if design.fixed.values[column] is None:
        return set()
    slope = {} if equation == INTERCEPT_EQUATION else parts_of(grouping.columns, equation)
    return parts_of(design.fixed, column).keys() - slope.keys()
