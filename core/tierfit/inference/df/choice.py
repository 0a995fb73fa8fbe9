"""Which degrees of freedom each coefficient of a fit is tested on."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from tierfit.arrays import Floats
from tierfit.inference.df.between_within import between_within_df
from tierfit.inference.df.sparse_terms import sparse_df
from tierfit.model.design import Design

if TYPE_CHECKING:  # a study is planned without compiled code
    from tierfit.estimation.estimates import CovarianceSensitivity, Estimates


def degrees_of_freedom(design: Design, estimates: "Estimates") -> Floats:
    """Satterthwaite's for a linear model, otherwise between-within; infinite where z is used."""
    if estimates.uncorrected:
        return limited(degrees_of_freedom(design, estimates.uncorrected), estimates)
    count = estimates.coefficients.size
    if sensitivity := estimates.sensitivity:
        slopes = sensitivity.slopes.diagonal(0, 1, 2)
        return satterthwaite_df(estimates.covariance.diagonal(), slopes, sensitivity)
    df = between_within_df(design, estimates.kept)
    if df is None:
        return np.full(count, np.inf)
    if design.weights:
        # A sandwich rests on the top-level groups alone, whatever the term's level.
        most, limits = design.groupings[0].n_groups - 1.0, sparse_df(design, estimates.kept)
        df = [min(each, most, limit) for each, limit in zip(df, limits, strict=True)]
    if design.spec.family == "ordinal":
        return np.array(df[:1] * (count - len(df)) + df)
    return np.array(df * (count // max(len(df), 1)))


def limited(df: Floats, estimates: "Estimates") -> Floats:
    """Each coefficient's df, within `df_limits`."""
    return np.minimum(df, [estimates.df_limits.get(k, np.inf) for k in range(df.size)])


def combined_df(each: Sequence[float]) -> float:
    """Of an F that is a mean of independent t²: the df that give it the same expectation."""
    if (least := min(each)) <= 2.0:
        return least  # that t² has no expectation, and decides the F's tail
    total = math.fsum(1.0 / (df - 2.0) for df in each)
    return 2.0 + len(each) / total if total else math.inf


def satterthwaite_df(
    variances: Floats, slopes: Floats, sensitivity: "CovarianceSensitivity"
) -> Floats:
    """2v² / Var(v) for estimated variances v, given their slopes in Λ, of shape (k, len(v))."""
    relative = slopes / variances
    spread = np.add.reduce(relative * (sensitivity.covariance @ relative))
    return 2.0 / (spread + 2.0 / sensitivity.residual_df)
