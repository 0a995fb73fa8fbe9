"""The CR2 sandwich, with df from its first two moments under the working model.

Single combinations get Satterthwaite's df, and joint hypotheses the approximate Hotelling T² of
Pustejovsky and Tipton (2018). The first is the second with one row.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tierfit.arrays import Floats, add_up
from tierfit.errors import InputError
from tierfit.inference.fitted import Fitted
from tierfit.inference.fixed.clusters import Contributions, find_clusters
from tierfit.inference.fixed.cr2_residuals import CorrectedResiduals
from tierfit.inference.fixed.cr2_scores import CorrectedScores
from tierfit.inference.full_likelihood import require_maximum
from tierfit.inference.linear_tests import Uncertainty, single_tests
from tierfit.model.derived.coefficient_names import coefficient_names
from tierfit.model.grouping import Grouping
from tierfit.result import Note
from tierfit.runtime import in_parallel, serial_blas
from tierfit.schemas.coefficient_tests import ClusterRobustRequest, ClusterRobustResult
from tierfit.wording import listed, quoted

MAX_MOMENT_CELLS = 30_000_000
# Sums are kept apart for this many threads, whatever the number that run.
_LANES = 4
# A sandwich that is expected to show less of the variance than this is of no use.
_LEAST_SHARE = 0.95
_FEW_DF = 4.0


def cluster_robust(fitted: Fitted, request: ClusterRobustRequest) -> ClusterRobustResult:
    """Return each coefficient's test with a CR2 standard error and Satterthwaite df."""
    clusters = find_clusters(fitted, request.cluster)
    names = coefficient_names(fitted.design, fitted.estimates.kept)
    identity = np.eye(len(names))
    uncertainty = robust_uncertainty(fitted, clusters, identity, [])
    return ClusterRobustResult(
        cluster=clusters.name,
        n_clusters=clusters.n_codes,
        correction="cr2" if fitted.design.family.is_linear else "cr2_scores",
        coefficients=single_tests(fitted, names, identity, uncertainty),
        notes=_notes(names, uncertainty.df),
    )


def _notes(names: Sequence[str], df: Floats) -> list[Note]:
    def which(flags: np.ndarray) -> str:
        return listed([quoted(names[k]) for k in np.flatnonzero(flags).tolist()])

    notes = []
    if alone := which(np.isnan(df)):
        message = (
            f"There is no robust error for {alone}: the estimate rests on a single cluster, "
            "whose own variation no residual can show."
        )
        notes.append(Note(code="single_cluster", message=message))
    if few := which(df < _FEW_DF):
        message = f"Few clusters inform {few} (under 4 df), so the p-value is only a rough guide."
        notes.append(Note(code="few_robust_df", message=message))
    return notes


def robust_uncertainty(
    fitted: Fitted, clusters: Grouping, rows: Floats, hypotheses: Sequence[Floats]
) -> Uncertainty:
    """Return the CR2 covariance, the df of each of `rows`, and each hypothesis's F reference.

    `rows` has shape (n_combinations, p), and each hypothesis (q, p), for p coefficients.
    """
    require_maximum(fitted, "Cluster-robust errors")
    p = fitted.estimates.coefficients.size
    n_moments = len(rows) + sum(len(hypothesis) ** 2 for hypothesis in hypotheses)
    if p * p * n_moments > MAX_MOMENT_CELLS:
        raise InputError(
            f"With {p:,} coefficients, these tests are too large for cluster-robust df. "
            "Test a few contrasts at a time."
        )
    with serial_blas:
        correction = CorrectedResiduals if fitted.design.family.is_linear else CorrectedScores
        source = correction(fitted, clusters)
        # The first stack holds a hypothesis for each of `rows`, and the others one joint one each.
        stacks = [rows[:, None], *(hypothesis[None] for hypothesis in hypotheses)]
        axes = [np.linalg.qr((stack @ source.root).mT)[0] for stack in stacks]

        def lane(parts: Sequence[Any]) -> list[Floats]:
            """Sum the sandwich's meat, and each stack's three moment sums, over some clusters."""
            totals: list[Floats] = []
            for part in parts:
                for contributions in source.contributions(part):
                    sums = [contributions.influence.T @ contributions.influence]
                    for stack in axes:
                        sums.extend(_moment_sums(contributions, stack))
                    totals = [a + b for a, b in zip(totals, sums, strict=True)] if totals else sums
            return totals

        lanes = [source.parts[k::_LANES] for k in range(min(_LANES, len(source.parts)))]
        meat, *sums = (add_up(by_lane) for by_lane in zip(*in_parallel(lane, lanes), strict=True))
    df, *joint_dfs = (_wishart_df(*sums[k : k + 3]) for k in range(0, len(sums), 3))
    references = [
        _hotelling(float(joint_df[0]), len(hypothesis))
        for joint_df, hypothesis in zip(joint_dfs, hypotheses, strict=True)
    ]
    return Uncertainty(source.root @ meat @ source.root.T, df, references)


def _moment_sums(contributions: Contributions, axes: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the sums over clusters that give the sandwich's first two moments.

    `axes` has shape (h, p, q), for h hypotheses of q orthonormal combinations. Between clusters
    i and j the influences have covariance δᵢⱼOⱼ - Cᵢ′Cⱼ, where O is `variance` and C is `cross`.
    The sums are the expected trace of the sandwich (h,), the part of its variance with O in it
    (h,), and Σ Cⱼ ⊗ Cⱼ for the rest (h, q, p, q, p).
    """
    h, p, q = axes.shape
    count = len(contributions.variance)
    flat = axes.transpose(0, 2, 1).reshape(h * q, p)

    def applied(matrices: Floats) -> Floats:
        return (flat @ matrices.reshape(-1, p).T).reshape(h, q, count, p)

    cross = applied(contributions.cross)
    variance = np.einsum("hsjp,hpt->hjst", applied(contributions.variance), axes)
    fitted = np.einsum("hsjp,htjp->hjst", cross, cross)
    traces = np.einsum("hjss->hj", variance)
    fitted_traces = np.einsum("hjss->hj", fitted)
    within = np.einsum("hj,hj->h", traces, traces - 2.0 * fitted_traces)
    within += np.einsum("hjst,hjst->h", variance, variance - 2.0 * fitted)
    wide = cross.swapaxes(1, 2).reshape(h, count, q * p)
    between = (wide.mT @ wide).reshape(h, q, p, q, p)
    return (traces - fitted_traces).sum(axis=1), within, between


def _wishart_df(expected: Floats, within: Floats, between: Floats) -> Floats:
    """Return the df of the Wishart matrix whose entries have the sandwich's total variance."""
    q = between.shape[1]
    variance = within + np.einsum("hsatb,hsatb->h", between, between + between.swapaxes(1, 3))
    usable = expected > q - 1 + _LEAST_SHARE
    return (q + 1) / q * expected**2 / np.where(usable, variance, np.nan)


def _hotelling(df: float, q: int) -> tuple[float, float]:
    """Return the factor and denominator df that turn a Wald F into Hotelling's."""
    return ((df - q + 1) / df, df - q + 1) if df > q - 1 else (math.nan, math.nan)
