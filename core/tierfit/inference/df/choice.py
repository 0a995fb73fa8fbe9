"""Which degrees of freedom a fit's coefficients, and their combinations, are tested on."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.linalg import lapack

from tierfit.arrays import Floats
from tierfit.estimation.estimates import CovarianceSensitivity, Estimates, Moments
from tierfit.inference.df.between_within import (
    between_within,
    between_within_df,
    joint_between_within_df,
    residual_df,
)
from tierfit.inference.df.sparse_terms import least_sparse_df, sparse_df
from tierfit.model.design import Design
from tierfit.model.error_keys import DfKind

# A coefficient with a smaller share of a combination's error is in it only by rounding.
_NEGLIGIBLE = 1e-9


def df_kind(design: Design, estimates: Estimates) -> DfKind:
    """Return which df the tests use: those that were named, or else those of the errors."""
    if estimates.named_df:
        return estimates.named_df
    if estimates.moments or estimates.sensitivity:
        return "satterthwaite"
    return "between_within" if design.groupings else "none"


def least_df(design: Design, estimates: Estimates) -> float:
    """Return the df below which there is no test. Only df that are counted have such a bound."""
    return 0.0 if df_kind(design, estimates) == "satterthwaite" else 1.0


def matched_moments(design: Design, estimates: Estimates) -> Moments | None:
    """Return the moments of a corrected covariance, if its tests take their df from them."""
    is_matched = df_kind(design, estimates) == "satterthwaite" and not estimates.stated_df
    return estimates.moments if is_matched else None


def degrees_of_freedom(design: Design, estimates: Estimates) -> Floats:
    """Return each coefficient's df, as `combination_df` would."""
    if estimates.stated_df:
        return estimates.stated_df.values.copy()
    kind = df_kind(design, estimates)
    if kind == "satterthwaite" and not estimates.moments and (sensitivity := estimates.sensitivity):
        slopes = sensitivity.slopes.diagonal(0, 1, 2)
        return satterthwaite_df(estimates.usual.covariance.diagonal(), slopes, sensitivity)
    count = estimates.coefficients.size
    if kind == "between_within" and (by_level := between_within_df(design, estimates.kept)):
        df = np.array(by_level)
        return _within_limits(design, estimates, np.eye(count), df) if design.weights else df
    return combination_df(design, estimates, np.eye(count))


def combination_df(design: Design, estimates: Estimates, weights: Floats) -> Floats:
    """Return a df of the fit's kind for each row of weights.

    They are infinite where z is used. NaN, or less than `least_df`, allow no test.
    """
    kind = df_kind(design, estimates)
    if kind == "none":
        df = np.full(len(weights), np.inf)
    elif kind == "between_within" and not design.groupings:
        df = np.full(len(weights), residual_df(design, estimates.kept))
    elif kind == "between_within":
        df = between_within(design, estimates.kept, estimates.errors).values_of(weights)
        df = _within_limits(design, estimates, weights, df)
    elif estimates.moments:
        df = estimates.moments.df(weights)
    else:
        assert estimates.sensitivity
        df = _satterthwaite_of(weights, estimates.usual.covariance, estimates.sensitivity)
    if estimates.stated_df:
        stated = _stated_df(estimates, weights)
        return np.where(np.isnan(stated), df, stated)
    return df


def hypothesis_df(design: Design, estimates: Estimates, hypothesis: Floats) -> Floats:
    """Return a df for each dimension of a joint hypothesis, given by independent rows of weights.

    They depend only on what the rows span. A fit with `matched_moments` needs none.
    """
    kind = df_kind(design, estimates)
    if len(hypothesis) == 1 or kind == "none":
        return combination_df(design, estimates, hypothesis)
    if estimates.stated_df and not np.isnan(_stated_df(estimates, hypothesis)).all():
        return combination_df(design, estimates, hypothesis)
    if kind == "satterthwaite" and (sensitivity := estimates.sensitivity):
        axes = _uncorrelated_rows(hypothesis, estimates, sensitivity)
        return np.sort(_satterthwaite_of(axes, estimates.usual.covariance, sensitivity))
    if kind == "satterthwaite" or not design.groupings:
        return combination_df(design, estimates, hypothesis)
    df = joint_between_within_df(design, estimates.kept, estimates.errors, hypothesis)
    if design.weights:
        most = design.groupings[0].n_groups - 1.0
        df = np.minimum(df, min(most, least_sparse_df(design, estimates.kept, hypothesis)))
    return df


def _within_limits(design: Design, estimates: Estimates, weights: Floats, df: Floats) -> Floats:
    if design.weights:
        # A sandwich rests on the top-level groups alone, whatever the term's level.
        df = np.minimum(df, design.groupings[0].n_groups - 1.0)
        df = np.minimum(df, sparse_df(design, estimates.kept, weights))
    return df


def _stated_df(estimates: Estimates, weights: Floats) -> Floats:
    """Return the least stated df of each row's coefficients; NaN if today's rules give them all."""
    assert estimates.stated_df
    values, differs = estimates.stated_df
    shares = np.abs(weights) * np.nan_to_num(estimates.errors, nan=1.0)
    involved = shares > _NEGLIGIBLE * shares.max(axis=1, keepdims=True)
    least = np.where(involved, values, np.inf).min(axis=1)
    return np.where((involved & differs).any(axis=1), least, np.nan)


def _uncorrelated_rows(
    hypothesis: Floats, estimates: Estimates, sensitivity: CovarianceSensitivity
) -> Floats:
    """Return rows with the same span whose estimates are uncorrelated, as Fai and Cornelius need.

    Of the many such sets, this one also separates the combinations by how much of their variance
    comes from the random effects. Unlike the covariance's eigenvectors, it ignores the coding.
    """
    x = estimates.optimum.point.x
    if not x.size:
        return hypothesis
    # The covariance's slope when all of Λ grows in proportion.
    growth = x.dot(sensitivity.slopes.reshape(x.size, -1)).reshape(estimates.covariance.shape)
    covariance = hypothesis.dot(estimates.usual.covariance).dot(hypothesis.T)
    _, axes, failed = lapack.dsygv(hypothesis.dot(growth).dot(hypothesis.T), covariance)
    return hypothesis if failed else axes.T.dot(hypothesis)


def combined_df(each: Sequence[float]) -> float:
    """Of an F that is a mean of independent t²: the df that give it the same expectation."""
    if (least := min(each)) <= 2.0:
        return least  # that t² has no expectation, and decides the F's tail
    total = math.fsum(1.0 / (df - 2.0) for df in each)
    return 2.0 + len(each) / total if total else math.inf


def row_variances(weights: Floats, covariance: Floats) -> Floats:
    """Return the diagonal of L C L′, for one matrix C or a stack of them."""
    return np.add.reduce(weights @ covariance * weights, axis=-1)


def _satterthwaite_of(
    weights: Floats, covariance: Floats, sensitivity: CovarianceSensitivity
) -> Floats:
    variances = row_variances(weights, covariance)
    slopes = row_variances(weights, sensitivity.slopes)
    return satterthwaite_df(np.where(variances > 0.0, variances, 1.0), slopes, sensitivity)


def satterthwaite_df(
    variances: Floats, slopes: Floats, sensitivity: CovarianceSensitivity
) -> Floats:
    """2v² / Var(v) for estimated variances v, given their slopes in Λ, of shape (k, len(v))."""
    relative = slopes / variances
    spread = np.add.reduce(relative * sensitivity.covariance.dot(relative))
    return 2.0 / (spread + 2.0 / sensitivity.residual_df)
