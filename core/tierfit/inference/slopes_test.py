"""The hypothesis that no predictor matters, however a model holds its intercept."""

import math

import numpy as np

from tierfit.arrays import Floats
from tierfit.errors import InputError
from tierfit.estimation.estimates import Estimates
from tierfit.inference.coefficients import coefficient_weights
from tierfit.inference.df.choice import combined_df, hypothesis_df, least_df, matched_moments
from tierfit.inference.kept_columns import constant_weights
from tierfit.inference.weighted import hotelling
from tierfit.model.design import Design


def slopes_hypothesis(design: Design, estimates: Estimates) -> Floats:
    """Return rows of weights that are all zero just when the fixed part is a constant.

    Under an intercept these are the other coefficients, and under cell means their differences.
    """
    rows = np.eye(len(estimates.kept))
    if design.fixed.values[0] is None:
        rows = rows[1:]
    else:
        constant = constant_weights(design, estimates.kept)
        if constant is not None:
            first = np.flatnonzero(constant)[0]
            rows[:, first] -= constant / constant[first]
            rows = np.delete(rows, first, axis=0)
    return coefficient_weights(design, rows)


def slopes_reference(
    design: Design, estimates: Estimates, hypothesis: Floats
) -> tuple[float, float]:
    """Return the factor on that Wald F, and its denominator df. Both are NaN without a test."""
    if moments := matched_moments(design, estimates):
        try:
            ((factor, matched_df),) = moments.f_references([hypothesis])
        except InputError:  # too many coefficients for CR2's df
            return math.nan, math.nan
        # Below 1 df the approximation has broken down: the slopes are about as many as the groups.
        is_usable = len(hypothesis) == 1 or matched_df > 1.0 - 1e-6
        return (factor, matched_df) if is_usable else (math.nan, math.nan)
    df = hypothesis_df(design, estimates, hypothesis).tolist()
    if design.weights and design.groupings:
        return hotelling(design, len(df), min(df))
    if not (min(df) > 0.0 and min(df) >= least_df(design, estimates)):
        return math.nan, math.nan
    return 1.0, combined_df(df)
