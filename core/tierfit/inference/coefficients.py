"""Tests and intervals of single coefficients."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from tierfit.arrays import Floats
from tierfit.inference.rounding import without_noise
from tierfit.model.design import Design
from tierfit.result import Coefficient, Ratio

if TYPE_CHECKING:  # a study is planned without compiled code
    from tierfit.estimation.estimates import Estimates
    from tierfit.schemas.bootstrap import BootstrapEstimate

RATIO_LINKS = ("logit", "log")
_LARGEST_EXPONENT = 700.0


def slope_positions(design: Design, estimates: "Estimates") -> Sequence[int]:
    """Where the coefficients stand that are neither intercepts nor thresholds."""
    count, width = estimates.coefficients.size, len(estimates.kept)
    if design.fixed.values[0] is not None:
        return range(count)
    if design.family.has_predictor_per_category:
        return [k for k in range(count) if k % width]
    return range(count - width + 1, count)


def coefficient_weights(design: Design, weights: Floats) -> Floats:
    """Turn rows of weights on the kept columns into rows of weights on the coefficients.

    Thresholds get none, and each category of a multinomial outcome gets its own rows.
    """
    if design.n_thresholds:
        return np.hstack([np.zeros((len(weights), design.n_thresholds)), weights[:, 1:]])
    return for_each_predictor(design, weights)


def for_each_predictor(design: Design, matrix: Floats) -> Floats:
    """Repeat a matrix along the diagonal, once for each linear predictor."""
    if design.n_mean_predictors == 1:
        return matrix
    return np.kron(np.eye(design.n_mean_predictors), matrix).astype(np.float64)


def t_tests(
    names: Sequence[str], estimates: Floats, errors: Floats, df: Floats, *, least_df: float = 0.0
) -> list[Coefficient]:
    """Two-sided, with 95% intervals. There is no test below `least_df`, and none for NaN."""
    usable = np.where(df >= least_df, df, np.nan)
    estimates = without_noise(estimates, errors)
    statistics = estimates / errors
    p_values = 2.0 * special.stdtr(usable, -np.abs(statistics))
    margins = errors * special.stdtrit(usable, 0.975)
    table = np.array(
        [estimates, errors, df, statistics, p_values, estimates - margins, estimates + margins]
    )
    keys = ("estimate", "se", "df", "statistic", "p_value", "lower", "upper")
    return [
        Coefficient(
            term=name,
            **{k: v if math.isfinite(v) else None for k, v in zip(keys, row, strict=True)},
        )
        for name, row in zip(names, table.T.tolist(), strict=True)
    ]


def ratios(coefficients: Sequence["Coefficient | BootstrapEstimate"]) -> list[Ratio]:
    """Return coefficients of a logit or log link as odds or rate ratios."""
    return [
        Ratio(term=c.term, estimate=ratio(c.estimate), lower=ratio(c.lower), upper=ratio(c.upper))
        for c in coefficients
    ]


def ratio(logarithm: float | None) -> float | None:
    """None where it is too far from 1 to be held."""
    if logarithm is None or abs(logarithm) > _LARGEST_EXPONENT:
        return None
    return math.exp(logarithm)
