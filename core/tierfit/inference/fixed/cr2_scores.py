"""The leverage correction of clusters' scores, under weights or for outcomes that are not gaussian.

With the coefficients scaled so that their information is I, a cluster's own information Hⱼ is its
leverage, and its score is multiplied by Aⱼ = (I - Hⱼ)^-½ (Kauermann and Carroll 2001).

The df need a working model (Bell and McCaffrey 2002). In it, a cluster with the sampling weight wⱼ
has a score sⱼ with the variance wⱼHⱼ, so that the coefficients have the covariance B = Σ wⱼHⱼ. At
the estimates that score has shrunk to sⱼ - Hⱼ Σ sᵢ.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tierfit.arrays import Floats
from tierfit.errors import InputError
from tierfit.estimation.estimates import Estimates
from tierfit.estimation.objective import MarginalObjective
from tierfit.estimation.weighted_linear import top_level_scores
from tierfit.inference.fixed.clusters import FULL_LEVERAGE, VALUES_IN_A_BATCH, Contributions
from tierfit.model.design import Design
from tierfit.model.grouping import Grouping
from tierfit.runtime import checkpoint
from tierfit.wording import quoted

# Clusters times the square of the coefficients.
MAX_INFORMATION_CELLS = 100_000_000
_STEP = 1e-4


class _ClusterScores(NamedTuple):
    """What J clusters say about p scaled coefficients.

    to_reported  (p, p)     turns the scaled coefficients into the reported ones
    information  (J, p, p)
    scores       (J, p)
    weights      (J,)       the sampling weights, or ones
    bread        (p, p)     the coefficients' block of the inverse information in all parameters
    indirect     (J, p)     how far the scores in the other parameters move the coefficients
    """

    to_reported: Floats
    information: Floats
    scores: Floats
    weights: Floats
    bread: Floats
    indirect: Floats


class CorrectedScores:
    """The clusters' contributions to the sandwich, with the interface of `CorrectedResiduals`."""

    def __init__(self, design: Design, estimates: Estimates, clusters: Grouping) -> None:
        p = estimates.coefficients.size
        _check(design, clusters, p)
        if design.family.is_linear:
            self._clusters = _linear_scores(design, estimates)
        else:
            self._clusters = _marginal_scores(design, estimates, clusters)
        to_reported, information, _, weights, _, _ = self._clusters
        total = information.sum(axis=0)
        lower = np.linalg.cholesky((total + total.T) / 2)
        self._whiten = np.linalg.inv(lower)
        working = np.eye(p)
        self.signs = np.ones(p)
        if design.weights:
            weighted = self._whiten @ np.tensordot(weights, information, 1) @ self._whiten.T
            working = (weighted + weighted.T) / 2
            self.signs = np.repeat([1.0, -1.0], p)
        # The contributions are in units in which B = FF′ is I.
        self._factor = np.linalg.cholesky(working)
        self._to_units = np.linalg.inv(self._factor)
        self._from_scaled = self._to_units @ lower.T
        self._bread = self._from_scaled @ self._clusters.bread @ lower
        self.root = to_reported @ self._whiten.T @ self._factor
        size = max(1, VALUES_IN_A_BATCH // p**2)
        self.parts = [slice(start, start + size) for start in range(0, len(weights), size)]

    def contributions(self, part: slice) -> Iterator[Contributions]:
        """Yield the contributions of the clusters in `part`.

        The corrected scores of clusters i and j have the covariance

            δᵢⱼ wⱼAⱼHⱼAⱼ - AᵢHᵢ ((wᵢ + wⱼ) I - B) HⱼAⱼ,

        and for B = FF′ the bracket is wᵢwⱼ F⁻ᵀF⁻¹ - (F - wᵢF⁻ᵀ)(F′ - wⱼF⁻¹). These two terms give
        the rows of `cross` with the signs +1 and -1. Without weights the second is zero.
        """
        clusters = self._clusters
        weights = clusters.weights[part, None, None]
        leverage = self._whiten @ clusters.information[part] @ self._whiten.T
        shares, axes = np.linalg.eigh((leverage + leverage.mT) / 2)
        # Rounding, or the approximation of an integral, may step just outside the range.
        shares = np.clip(shares, 0.0, 1.0)[:, None]
        # Of what a cluster determines by itself, its score shows nothing.
        is_seen = shares < 1.0 - FULL_LEVERAGE
        stretch = is_seen / np.sqrt(np.maximum(1.0 - shares, FULL_LEVERAGE))
        scores = clusters.scores[part] @ self._whiten.T
        influence = (scores[:, None] @ axes * stretch @ axes.mT)[:, 0] @ self._bread.T
        influence += clusters.indirect[part] @ self._from_scaled.T

        in_units = self._to_units @ axes
        shrunk = axes * (shares * stretch) @ in_units.mT  # HA
        cross = weights * (self._to_units @ shrunk)
        if self.signs.size > len(self.root):
            cross = np.concatenate([cross, self._factor.T @ shrunk - cross], axis=1)
        yield Contributions(
            influence=influence,
            variance=in_units * (weights * shares * stretch**2) @ in_units.mT,
            cross=cross,
            seen=np.add.reduce(in_units * (weights * shares * is_seen) @ in_units.mT),
        )


def _linear_scores(design: Design, estimates: Estimates) -> _ClusterScores:
    """As in any CR2 of a linear model, the fitted variances count as known."""
    to_reported, information, scores, weights = top_level_scores(design, estimates)
    bread = np.linalg.inv(information.sum(axis=0)).astype(np.float64)
    return _ClusterScores(to_reported, information, scores, weights, bread, np.zeros(scores.shape))


def _marginal_scores(design: Design, estimates: Estimates, clusters: Grouping) -> _ClusterScores:
    """The information comes from differences of the scores.

    Ordinal models are taken in their thresholds, in which the log-likelihood is concave. The scores
    of the variances and the dispersion enter too, with the usual factor J / (J - 1).
    """
    optimum = estimates.restart()
    likelihood = MarginalObjective(design, estimates).likelihood
    coefficients = estimates.parameters.coefficients
    x = optimum.point.x
    p = len(coefficients.matrix)
    count = clusters.n_codes

    def scores_at(x: Floats) -> Floats:
        """Return each cluster's score in all parameters, with shape (count, x.size)."""
        checkpoint()
        likelihood.evaluate(x)
        scores = np.zeros((x.size, count))
        for share in likelihood.by_block:
            codes = likelihood.layout.arrange(clusters.group_of_each_row(), share.block.rows)
            codes = codes[share.block.bounds[-1][:-1]] if share.block.bounds else codes
            for total, units in zip(scores, share.unit_scores(), strict=True):
                total += np.bincount(codes, units, count)
        scores[:p] = np.linalg.solve(coefficients.scaled(x)[1].T, scores[:p])
        return scores.T

    jacobian = coefficients.scaled(x)[1]
    steps = np.zeros((p, x.size))
    steps[:, :p] = np.linalg.inv(jacobian).T * _STEP
    information = np.empty((count, p, p))
    for k, step in enumerate(steps):
        information[:, k] = (scores_at(x - step) - scores_at(x + step))[:, :p] / (2.0 * _STEP)
    scores = scores_at(x)
    bread = jacobian @ optimum.covariance[:p]
    weights = np.ones(count)
    if design.weights:
        weights = design.weights.groups[clusters.name] if design.groupings else design.weights.rows
    return _ClusterScores(
        to_reported=coefficients.matrix,
        information=information,
        scores=scores[:, :p],
        weights=weights,
        bread=bread[:, :p] @ jacobian.T,
        indirect=scores[:, p:] @ bread[:, p:].T * math.sqrt(count / (count - 1)),
    )


def _check(design: Design, clusters: Grouping, p: int) -> None:
    if not design.nested:
        raise InputError(
            "With crossed groups, cluster-robust errors are given only for linear models."
        )
    if design.groupings and not design.groupings[0].lies_within(clusters):
        top = design.groupings[0]
        raise InputError(
            f"Some rows have no group in {quoted(top.name)}. Cluster-robust errors for such a "
            "design are given only for linear models; or give each of those rows its own label."
        )
    if clusters.n_codes * p * p > MAX_INFORMATION_CELLS:
        raise InputError(
            f"{clusters.n_codes:,} clusters with {p:,} coefficients are too many for "
            f"cluster-robust errors: clusters × coefficients² may be {MAX_INFORMATION_CELLS:,}."
        )
