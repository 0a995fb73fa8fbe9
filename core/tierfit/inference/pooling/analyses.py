"""The rules of the analyses that run on each imputation, and whose results are then pooled.

Each public function bears its analysis's name, and takes the pooled fit and the results.
"""

from collections.abc import Sequence
from typing import Any

from tierfit.inference.fixed.error_choice import failure_notes
from tierfit.inference.pooling import figures
from tierfit.inference.pooling.components import pool_components
from tierfit.inference.pooling.field_rules import (
    RecordRule,
    Rule,
    coefficients,
    recomputed,
    same,
    union,
)
from tierfit.inference.pooling.fitted import PooledFitted
from tierfit.result import Note
from tierfit.schemas.coefficient_tests import ClusterRobustResult, KenwardRogerResult
from tierfit.schemas.predictions import (
    MarginalEffectsResult,
    MarginalMeansResult,
    SimpleSlopesResult,
)
from tierfit.schemas.variance_components import VarianceComponentsResult

_NO_REGIONS = Note(
    code="no_johnson_neyman",
    message="Johnson–Neyman regions are not pooled. Give values of the moderator in `at`.",
)

_KENWARD_ROGER = RecordRule(
    KenwardRogerResult, coefficients=coefficients, notes=recomputed, how_tested=same
)
_CLUSTER_ROBUST = RecordRule(
    ClusterRobustResult,
    cluster=same,
    n_clusters=same,
    correction=same,
    how_tested=same,
    coefficients=coefficients,
    notes=recomputed,
)
_ON_A_GRID: dict[str, Rule] = {
    "confidence": same,
    "scale": same,
    "outcome": same,
    "how_tested": same,
    "held": figures.mean_setting,
    "averaged_over": same,
    "notes": recomputed,
}
_MARGINAL_MEANS = RecordRule(
    MarginalMeansResult,
    **_ON_A_GRID,
    groups=same,
    errors=same,
    df=same,
    adjustment=same,
    interaction=same,
    ratio_kind=same,
    means=recomputed,
    contrasts=recomputed,
    ratios=recomputed,
)
_SIMPLE_SLOPES = RecordRule(
    SimpleSlopesResult,
    **_ON_A_GRID,
    slopes=recomputed,
    ratios=recomputed,
    johnson_neyman=lambda regions: [],  # withheld, with a note
)
_MARGINAL_EFFECTS = RecordRule(
    MarginalEffectsResult,
    **_ON_A_GRID,
    groups=same,
    others=same,
    baseline=recomputed,
    effects=recomputed,
)


def kenward_roger(
    pooled: PooledFitted, results: Sequence[KenwardRogerResult]
) -> KenwardRogerResult:
    """Return the coefficients by Rubin's rules, from Kenward and Roger's errors and df."""
    return _KENWARD_ROGER(results, notes=_notes(pooled, results))


def cluster_robust(
    pooled: PooledFitted, results: Sequence[ClusterRobustResult]
) -> ClusterRobustResult:
    """Return the coefficients by Rubin's rules, from the CR2 errors and df."""
    return _CLUSTER_ROBUST(results, notes=_notes(pooled, results))


def variance_components(
    pooled: PooledFitted, results: Sequence[VarianceComponentsResult]
) -> VarianceComponentsResult:
    """Return the mean variances and their correlations, with errors by Rubin's rules."""
    return pool_components(results)


def marginal_means(
    pooled: PooledFitted, results: Sequence[MarginalMeansResult]
) -> MarginalMeansResult:
    """Return the pooled means and contrasts, whose p-values are adjusted after pooling."""
    confidence = same([result.confidence for result in results])
    adjustment = same([result.adjustment for result in results])
    contrasts = [result.contrasts for result in results]
    ratios = [result.ratios for result in results]
    return _MARGINAL_MEANS(
        results,
        means=figures.pool_levels(pooled, results, [result.means for result in results]),
        contrasts=figures.pool_contrasts(contrasts, confidence, adjustment),
        ratios=figures.pool_contrasts(ratios, confidence, adjustment, as_ratios=True),
        notes=_notes(pooled, results),
    )


def simple_slopes(
    pooled: PooledFitted, results: Sequence[SimpleSlopesResult]
) -> SimpleSlopesResult:
    """Return the pooled slopes, without Johnson–Neyman regions."""
    confidence = same([result.confidence for result in results])
    ratios = [result.ratios for result in results]
    notes = _notes(pooled, results)
    if any(result.johnson_neyman for result in results):
        notes.append(_NO_REGIONS)
    return _SIMPLE_SLOPES(
        results,
        slopes=figures.pool_effects([result.slopes for result in results], confidence),
        ratios=figures.pool_effects(ratios, confidence, as_ratios=True),
        notes=notes,
    )


def marginal_effects(
    pooled: PooledFitted, results: Sequence[MarginalEffectsResult]
) -> MarginalEffectsResult:
    """Return the pooled effects, and the pooled prediction from which they start."""
    confidence = same([result.confidence for result in results])
    return _MARGINAL_EFFECTS(
        results,
        baseline=figures.pool_levels(pooled, results, [result.baseline for result in results]),
        effects=figures.pool_effects([result.effects for result in results], confidence),
        notes=_notes(pooled, results),
    )


def _notes(pooled: PooledFitted, results: Sequence[Any]) -> list[Note]:
    """Return what the pooled fit says against its estimates, and then the results' notes."""
    notes = [*failure_notes(pooled), *union([result.notes for result in results])]
    return list(dict.fromkeys(notes))
