"""The CR2 sandwich, with df from its first two moments under the working model.

Single combinations get Satterthwaite's df (Bell and McCaffrey 2002), and joint hypotheses the
approximate Hotelling T² of Pustejovsky and Tipton (2018). The first is the second with one row.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from tierfit.arrays import Floats, add_up
from tierfit.errors import InputError
from tierfit.estimation.estimates import Estimates
from tierfit.inference.fixed.clusters import VALUES_IN_A_BATCH, Contributions
from tierfit.inference.fixed.cr2_residuals import CorrectedResiduals
from tierfit.inference.fixed.cr2_scores import CorrectedScores
from tierfit.model.design import Design
from tierfit.model.grouping import Grouping
from tierfit.runtime import checkpoint, in_parallel

MAX_MOMENT_CELLS = 30_000_000
# Up to so many clusters times coefficients², the contributions are kept and not computed again.
_MOST_KEPT_CELLS = 2**22
_VALUES_AT_ONCE = 2**21
# Sums are kept apart for this many threads, whatever the number that run.
_LANES = 4
# A sandwich that sees less of the variance than this is of no use.
_LEAST_SHARE = 0.95


class Sandwich:
    """The `Moments` of the CR2 covariance of a fit that is at its maximum."""

    def __init__(self, design: Design, estimates: Estimates, clusters: Grouping) -> None:
        corrects_residuals = design.family.is_linear and not design.weights
        correction = CorrectedResiduals if corrects_residuals else CorrectedScores
        source = correction(design, estimates, clusters)
        self._root = source.root
        self._signs = source.signs
        self._parts: Sequence[Any] = source.parts
        self._contributions: Callable[[Any], Iterable[Contributions]] = source.contributions
        self._n_clusters = clusters.n_codes
        if clusters.n_codes * source.root.size <= _MOST_KEPT_CELLS:
            self._parts = in_parallel(lambda part: list(self._contributions(part)), self._parts)
            self._contributions = iter
        meat, self._seen = self._summed(
            lambda batch: [batch.influence.T @ batch.influence, batch.seen]
        )
        self.covariance = self._root @ meat @ self._root.T

    def df(self, weights: Floats) -> Floats:
        """Return the df of each row of weights; NaN where it rests on a single cluster."""
        width = self._signs.size
        # A batch has at most VALUES_IN_A_BATCH / p² clusters.
        batch_size = min(self._n_clusters, 1 + VALUES_IN_A_BATCH // self._root.size)
        step = max(1, _VALUES_AT_ONCE // (width * max(width, batch_size)))
        df = np.empty(len(weights))
        for start in range(0, len(weights), step):
            (df[start : start + step],) = self._wishart_df([weights[start : start + step, None]])
        return df

    def f_references(self, hypotheses: Sequence[Floats]) -> list[tuple[float, float]]:
        """Return the factor and denominator df that turn each Wald F into Hotelling's."""
        if not hypotheses:
            return []
        if self._signs.size**2 * sum(len(rows) ** 2 for rows in hypotheses) > MAX_MOMENT_CELLS:
            raise InputError(
                f"With {len(self._root):,} coefficients, these tests are too large for "
                "cluster-robust df. Test a few contrasts at a time."
            )
        references = []
        wishart_df = self._wishart_df([rows[None] for rows in hypotheses])
        for (df,), rows in zip(wishart_df, hypotheses, strict=True):
            left = float(df) - len(rows) + 1
            references.append((left / float(df), left) if left > 0.0 else (math.nan, math.nan))
        return references

    def _wishart_df(self, stacks: Sequence[Floats]) -> list[Floats]:
        """Return the df of the Wishart matrix whose entries have the sandwich's total variance.

        A stack has the shape (h, q, p), for h hypotheses of q rows, and gets h df.
        """
        axes = [np.linalg.qr((stack @ self._root).mT)[0] for stack in stacks]
        signs = self._signs
        sums = self._summed(
            lambda batch: [total for stack in axes for total in _moment_sums(batch, signs, stack)]
        )
        wishart_df = []
        for k, stack in enumerate(axes):
            expected, within, between = sums[3 * k : 3 * k + 3]
            q = between.shape[1]
            squares = np.einsum("hsatb,hsatb->hab", between, between + between.swapaxes(1, 3))
            variance = within + squares @ signs @ signs
            usable = np.einsum("hps,hps->h", stack, self._seen @ stack) > q - 1 + _LEAST_SHARE
            wishart_df.append((q + 1) / q * expected**2 / np.where(usable, variance, np.nan))
        return wishart_df

    def _summed(self, sums_of: Callable[[Contributions], list[Floats]]) -> list[Floats]:
        """Return the totals, over all the clusters, of what `sums_of` gives for a batch of them."""

        def lane(parts: Sequence[Any]) -> list[Floats]:
            totals: list[Floats] = []
            for part in parts:
                for batch in self._contributions(part):
                    checkpoint()
                    sums = sums_of(batch)
                    totals = [a + b for a, b in zip(totals, sums, strict=True)] if totals else sums
            return totals

        lanes = [self._parts[k::_LANES] for k in range(min(_LANES, len(self._parts)))]
        return [add_up(by_lane) for by_lane in zip(*in_parallel(lane, lanes), strict=True)]


def _moment_sums(
    contributions: Contributions, signs: Floats, axes: Floats
) -> tuple[Floats, Floats, Floats]:
    """Return the sums over clusters that give the sandwich's first two moments.

    `axes` has shape (h, p, q), for h hypotheses of q orthonormal combinations. Between clusters
    i and j the influences have covariance δᵢⱼOⱼ - Cᵢ′SCⱼ, where O is `variance`, C is `cross` with
    r rows, and the diagonal S holds `signs`. The sums are the expected trace of the sandwich (h,),
    the part of its variance with O in it (h,), and Σ Cⱼ ⊗ Cⱼ for the rest (h, q, r, q, r).
    """
    h, p, q = axes.shape
    count, r = contributions.cross.shape[:2]
    flat = axes.transpose(0, 2, 1).reshape(h * q, p)

    def applied(matrices: Floats) -> Floats:
        return (flat @ matrices.reshape(-1, p).T).reshape(h, q, count, -1)

    cross = applied(contributions.cross)
    variance = np.einsum("hsjp,hpt->hjst", applied(contributions.variance), axes)
    fitted = np.einsum("hsjr,htjr->hjst", cross * signs, cross)
    traces = np.einsum("hjss->hj", variance)
    fitted_traces = np.einsum("hjss->hj", fitted)
    within = np.einsum("hj,hj->h", traces, traces - 2.0 * fitted_traces)
    within += np.einsum("hjst,hjst->h", variance, variance - 2.0 * fitted)
    wide = cross.swapaxes(1, 2).reshape(h, count, q * r)
    between = (wide.mT @ wide).reshape(h, q, r, q, r)
    return (traces - fitted_traces).sum(axis=1), within, between
