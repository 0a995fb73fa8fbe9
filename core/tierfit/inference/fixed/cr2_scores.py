"""The leverage correction of clusters' scores, for outcomes that are not gaussian.

With the coefficients scaled so that their information is I, a cluster's own information H is its
leverage, and its score is multiplied by (I - H)^-½ (Kauermann and Carroll 2001). The scores of
the variances and the dispersion enter the sandwich too, with the usual factor J / (J - 1).
"""

import math
from collections.abc import Iterator

import numpy as np

from tierfit.arrays import Floats
from tierfit.errors import InputError
from tierfit.estimation.objective import MarginalObjective
from tierfit.inference.fitted import Fitted
from tierfit.inference.fixed.clusters import FULL_LEVERAGE, Contributions
from tierfit.model.grouping import Grouping
from tierfit.runtime import checkpoint
from tierfit.wording import quoted

# Clusters times the square of the coefficients.
MAX_INFORMATION_CELLS = 100_000_000
_STEP = 1e-4
_VALUES_AT_ONCE = 2**16


class CorrectedScores:
    """The clusters' contributions to the sandwich, with the interface of `CorrectedResiduals`.

    Ordinal models are taken in their thresholds, in which the log-likelihood is concave.
    """

    def __init__(self, fitted: Fitted, clusters: Grouping) -> None:
        optimum = fitted.estimates.restart()
        self._likelihood = MarginalObjective(fitted.design, fitted.estimates).likelihood
        self._clusters = clusters
        self._coefficients = fitted.estimates.parameters.coefficients
        x = optimum.point.x
        p = len(self._coefficients.matrix)
        count = clusters.n_codes
        _check(fitted, clusters, p)
        jacobian = self._coefficients.scaled(x)[1]
        steps = np.zeros((p, x.size))
        steps[:, :p] = np.linalg.inv(jacobian).T * _STEP
        self._information = np.empty((count, p, p))
        for k, step in enumerate(steps):
            change = self._scores(x - step) - self._scores(x + step)
            self._information[:, k] = change[:, :p] / (2.0 * _STEP)
        total = self._information.sum(axis=0)
        self._lower = np.linalg.cholesky((total + total.T) / 2)
        self._whiten = np.linalg.inv(self._lower)
        self.root = self._coefficients.matrix @ self._whiten.T

        self._at_optimum = self._scores(x)
        self._bread = self._lower.T @ jacobian @ optimum.covariance[:p]
        self._bread[:, :p] = self._bread[:, :p] @ jacobian.T @ self._lower
        self._bread[:, p:] *= math.sqrt(count / (count - 1))
        size = max(1, _VALUES_AT_ONCE // p**2)
        self.parts = [slice(start, start + size) for start in range(0, count, size)]

    def contributions(self, part: slice) -> Iterator[Contributions]:
        """Yield the contributions of the clusters in `part`."""
        checkpoint()
        p = len(self.root)
        scores = self._at_optimum[part]
        leverage = self._whiten @ self._information[part] @ self._whiten.T
        shares, axes = np.linalg.eigh((leverage + leverage.mT) / 2)
        # Rounding, or the approximation of an integral, may step just outside the range.
        shares = np.clip(shares, 0.0, 1.0)[:, None]
        stretch = (shares < 1.0 - FULL_LEVERAGE) / np.sqrt(np.maximum(1.0 - shares, FULL_LEVERAGE))
        corrected = ((scores[:, :p] @ self._whiten.T)[:, None] @ axes * stretch @ axes.mT)[:, 0]
        yield Contributions(
            np.hstack([corrected, scores[:, p:]]) @ self._bread.T,
            axes * (shares * stretch**2) @ axes.mT,
            axes * (shares * stretch) @ axes.mT,
        )

    def _scores(self, x: Floats) -> Floats:
        """Return each cluster's score at x, with shape (n_clusters, x.size).

        The derivatives are in an ordinal model's thresholds, and not in their gaps.
        """
        checkpoint()
        likelihood = self._likelihood
        clusters = self._clusters
        likelihood.evaluate(x)
        scores = np.zeros((x.size, clusters.n_codes))
        for share in likelihood.by_block:
            codes = likelihood.layout.arrange(clusters.group_of_each_row(), share.block.rows)
            codes = codes[share.block.bounds[-1][:-1]] if share.block.bounds else codes
            for total, units in zip(scores, share.unit_scores(), strict=True):
                total += np.bincount(codes, units, clusters.n_codes)
        jacobian = self._coefficients.scaled(x)[1]
        scores[: len(jacobian)] = np.linalg.solve(jacobian.T, scores[: len(jacobian)])
        return scores.T


def _check(fitted: Fitted, clusters: Grouping, p: int) -> None:
    design = fitted.design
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
