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
    clusters = find_clusters(fitted, request.cluster)
    names = coefficient_names(fitted.design, fitted.estimates.kept)
    each = np.eye(len(names))
    uncertainty = robust_uncertainty(fitted, clusters, each, [])
    return ClusterRobustResult(
        cluster=clusters.name,
        n_clusters=clusters.n_codes,
        correction="cr2" if fitted.design.family.is_linear else "cr2_scores",
        coefficients=single_tests(fitted, names, each, uncertainty),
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
    require_maximum(fitted, "Cluster-robust errors")
    p = fitted.estimates.coefficients.size
    if p * p * (len(rows) + sum(len(each) ** 2 for each in hypotheses)) > MAX_MOMENT_CELLS:
        raise InputError(
            f"With {p:,} coefficients, these tests are too large for cluster-robust df. "
            "Test a few contrasts at a time."
        )
    with serial_blas:
        linear = fitted.design.family.is_linear
        source = (CorrectedResiduals if linear else CorrectedScores)(fitted, clusters)
        stacks = [rows[:, None], *(each[None] for each in hypotheses)]
        axes = [np.linalg.qr((stack @ source.root).mT)[0] for stack in stacks]

        def lane(parts: Sequence[Any]) -> list[Floats]:
            totals: list[Floats] = []
            for part in parts:
                for found in source.contributions(part):
                    sums = [found.influence.T @ found.influence]
                    sums += [each for stack in axes for each in _moment_sums(found, stack)]
                    totals = [a + b for a, b in zip(totals, sums, strict=True)] if totals else sums
            return totals

        lanes = [source.parts[k::_LANES] for k in range(min(_LANES, len(source.parts)))]
        meat, *sums = (add_up(each) for each in zip(*in_parallel(lane, lanes), strict=True))
    df, *joint = (_wishart_df(*sums[k : k + 3]) for k in range(0, len(sums), 3))
    return Uncertainty(
        source.root @ meat @ source.root.T,
        df,
        [_hotelling(float(one[0]), len(each)) for one, each in zip(joint, hypotheses, strict=True)],
    )


def _moment_sums(found: Contributions, axes: Floats) -> tuple[Floats, Floats, Floats]:
    """For h hypotheses of q orthonormal combinations, given as (h, p, q).

    Between clusters i and j the influences have covariance δᵢⱼOⱼ - Cᵢ′Cⱼ. Returns the expected
    trace of the sandwich, the part of its variance with O in it, and Σ Cⱼ ⊗ Cⱼ for the rest.
    """
    (h, p, q), count = axes.shape, len(found.own)
    flat = axes.transpose(0, 2, 1).reshape(h * q, p)

    def applied(matrices: Floats) -> Floats:
        return (flat @ matrices.reshape(-1, p).T).reshape(h, q, count, p)

    cross = applied(found.cross)
    own = np.einsum("hsjp,hpt->hjst", applied(found.own), axes)
    fitted = np.einsum("hsjp,htjp->hjst", cross, cross)
    traces, fitted_traces = np.einsum("hjss->hj", own), np.einsum("hjss->hj", fitted)
    near = np.einsum("hj,hj->h", traces, traces - 2.0 * fitted_traces)
    near += np.einsum("hjst,hjst->h", own, own - 2.0 * fitted)
    wide = cross.swapaxes(1, 2).reshape(h, count, q * p)
    return (traces - fitted_traces).sum(axis=1), near, (wide.mT @ wide).reshape(h, q, p, q, p)


def _wishart_df(expected: Floats, near: Floats, far: Floats) -> Floats:
    """The df of the Wishart matrix whose entries have the sandwich's total variance."""
    q = far.shape[1]
    variance = near + np.einsum("hsatb,hsatb->h", far, far + far.swapaxes(1, 3))
    usable = expected > q - 1 + _LEAST_SHARE
    return (q + 1) / q * expected**2 / np.where(usable, variance, np.nan)


def _hotelling(df: float, q: int) -> tuple[float, float]:
    return ((df - q + 1) / df, df - q + 1) if df > q - 1 else (math.nan, math.nan)
