"""Whether one model is a special case of another on the same rows, and the test between them.

The columns' values decide, not their names: x lies within center(x) + 1, and within factor(x).
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np
from scipy import special

from tierfit.arrays import Floats
from tierfit.estimation.basis import find_basis
from tierfit.inference.comparisons.chi_bar import chi_bar_p_value
from tierfit.inference.fitted import Fitted
from tierfit.inference.rounding import without_noise
from tierfit.model.design import Design
from tierfit.model.grouping import Grouping
from tierfit.model.residuals.structure import ResidualStructure
from tierfit.result import ChiSquareTest

Column = Floats | None

NOT_NESTED = "it is not a special case of the larger model"
# Errors of integration and of the search stay below this, in a statistic.
_SHORTFALL = 0.02


def likelihood_ratio(small: Fitted, large: Fitted) -> ChiSquareTest | str:
    """Return the likelihood-ratio test, or the reason why there is none.

    Both models must have been fitted to the same rows by the same estimator.
    """
    low = small.result.log_likelihood
    high = large.result.log_likelihood
    if large.design.weights or small.design.weights:
        return "sampling weights give no likelihood to compare"
    df = large.result.n_parameters - small.result.n_parameters
    if df < 0 or not is_nested(small.design, large.design):
        return NOT_NESTED
    if small.design.family is not large.design.family and large.design.parts:
        # Its slopes are not identified under the null hypothesis (Davies 1977).
        return "without overdispersion a dispersion formula has no meaning, so no χ² holds"
    if not df:
        return "the two are the same model"
    if low is None or high is None or not (small.result.converged and large.result.converged):
        return "a fit did not converge"
    if 2.0 * (high - low) < -_SHORTFALL:
        return "the larger model's likelihood is the lower, so it is not at its highest maximum"
    # Noise above zero would halve the p-value of a variance that is estimated as zero.
    statistic = max(2.0 * float(without_noise(high - low, abs(high))), 0.0)
    chi_bar = count_variances(large) > count_variances(small)
    p_value = chi_bar_p_value(statistic, df) if chi_bar else special.chdtrc(df, statistic)
    return ChiSquareTest(statistic=statistic, df=df, p_value=float(p_value), chi_bar=chi_bar)


def count_variances(fitted: Fitted) -> int:
    """Return the number of parameters that cannot be negative.

    A negative binomial's overdispersion is one, and so is an autocorrelation over irregular times.
    """
    design = fitted.design
    effects = sum(len(grouping.columns.names) for grouping in design.groupings)
    dispersed = 0 if design.family.nests is None else 1
    of_residuals = sum(structure.n_on_boundary for structure in design.residuals)
    return design.n_mean_predictors * effects + dispersed + of_residuals


def is_nested(small: Design, large: Design) -> bool:
    """Say whether `small` is a special case of `large`. They must share outcome and rows."""
    if small.family not in (large.family, large.family.nests):
        return False
    if small.spec.chosen_link != large.spec.chosen_link:
        return False
    if small.outcome.categories != large.outcome.categories:
        return False
    for structure in small.residuals:
        if not any(_is_special_case(structure, other, large.n_obs) for other in large.residuals):
            return False
    for part in small.parts:
        if not spans(large.predictor(part.name).columns.values, part.columns.values, large.n_obs):
            return False
    needed = list(small.fixed.values)
    if not same_column(small.offset, large.offset):
        ours = np.zeros(small.n_obs) if small.offset is None else small.offset
        theirs = np.zeros(large.n_obs) if large.offset is None else large.offset
        needed.append(ours - theirs)
    for inner in small.groupings:
        if not any(_is_within(inner, outer) for outer in large.groupings):
            return False
    return spans(large.fixed.values, needed, large.n_obs)


def same_column(one: Column, other: Column) -> bool:
    """Say whether two columns have the same values. None equals only None."""
    if one is None or other is None:
        return one is other
    return one is other or (one[0] == other[0] and np.array_equal(one, other))


def spans(columns: Sequence[Column], others: Sequence[Column], n_rows: int) -> bool:
    """Whether each of `others` is a weighted sum of `columns`. None is the intercept."""
    new = [
        np.ones(n_rows) if other is None else other
        for other in others
        if not any(same_column(other, column) for column in columns)
    ]
    return not new or max(find_basis([*columns, *new], n_rows).kept, default=0) < len(columns)


def _is_special_case(small: ResidualStructure, large: ResidualStructure, n_rows: int) -> bool:
    """They are of one kind, over the same series, and the larger has the other's predictors."""
    if small.key != large.key:
        return False
    if small.series and not (
        large.series
        and same_column(small.series.times, large.series.times)
        and _is_same_groups(small.series.grouping, large.series.grouping)
    ):
        return False
    if not small.columns:
        return True
    return bool(large.columns and spans(large.columns.values, small.columns.values, n_rows))


def _is_within(small: Grouping, large: Grouping) -> bool:
    """The groups are the same, and each set of correlated effects is part of one such set."""
    return _is_same_groups(small, large) and all(
        any(spans(theirs, ours, small.n_rows) for theirs in _blocks(large))
        for ours in _blocks(small)
    )


def _is_same_groups(one: Grouping, other: Grouping) -> bool:
    return one.n_codes == other.n_codes and one.lies_within(other)


def _blocks(grouping: Grouping) -> list[Sequence[Column]]:
    ends = [0, *accumulate(grouping.blocks)]
    return [grouping.columns.values[start:end] for start, end in pairwise(ends)]
