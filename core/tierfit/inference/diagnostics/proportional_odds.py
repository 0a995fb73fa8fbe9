"""A score test of whether each predictor has the same effect at every threshold.

The wider model moves each threshold but the first by x′γₖ and keeps the random effects. Its score
in γ at zero needs no second fit, nor thresholds that stay in order in every row.
"""

from typing import Literal

import numpy as np
from scipy import special

from tierfit.arrays import Floats
from tierfit.errors import InputError
from tierfit.estimation.block_likelihood import BlockLikelihood
from tierfit.estimation.marginal_likelihood import MarginalLikelihood
from tierfit.inference.fitted import Fitted
from tierfit.inference.full_likelihood import by_maximum_likelihood
from tierfit.inference.predictions.estimability import dense
from tierfit.model.derived.recoding import Coding
from tierfit.result import Note
from tierfit.runtime import checkpoint, serial_blas
from tierfit.schemas.diagnostics import ProportionalOddsRequest, ProportionalOddsResult, ScoreTest

MAX_DF = 500
_STEP = 1e-5

_MODEL_BASED = Note(
    code="model_based",
    message="Crossed groups leave no independent units for a cluster-robust test. This one trusts "
    "the random effects, and rejects too often if groups differ in how they space the categories.",
)
_UNDEFINED = Note(
    code="no_test",
    message="Some tests are undefined: they have as many degrees of freedom as there are groups, "
    "or the rows say too little about separate effects at each threshold. Merging rare categories "
    "may help.",
)


def proportional_odds(fitted: Fitted, request: ProportionalOddsRequest) -> ProportionalOddsResult:
    """Return the score test of proportional odds, for all terms together and for each."""
    fitted = by_maximum_likelihood(fitted)  # A score test needs the other scores to be zero.
    design = fitted.design
    estimates = fitted.estimates
    n_free = design.n_thresholds - 1
    columns = estimates.kept[1:]
    if n_free < 1:
        raise InputError("Proportional odds concern an ordinal model of three or more categories.")
    if not columns:
        raise InputError("The model has no predictor whose effect could differ by threshold.")
    if not estimates.converged:
        raise InputError("The fit did not converge, so its assumptions cannot be tested.")
    size = n_free * len(columns)
    if size > MAX_DF:
        raise InputError(f"The test would have {size:,} degrees of freedom; the limit is {MAX_DF}.")
    n_units = design.groupings[0].n_codes if design.groupings and design.nested else 0
    robust = n_units > 0
    with serial_blas, np.errstate(all="ignore"):
        score, variance = _efficient_score(fitted, robust)

    def test(term: str, chosen: list[int]) -> ScoreTest:
        at = np.isin(np.tile(columns, n_free), chosen).nonzero()[0]
        eigenvalues, eigenvectors = np.linalg.eigh(np.nan_to_num(variance[np.ix_(at, at)]))
        if eigenvalues[0] <= 1e-9 * abs(eigenvalues[-1]) or 0 < n_units <= at.size:
            return ScoreTest(term=term, statistic=None, df=at.size, p_value=None)
        statistic = float(((score[at] @ eigenvectors) ** 2 / eigenvalues).sum())
        if robust:
            # Hotelling's T² in its uncentred form: statistic / J follows a beta distribution.
            p_value = special.betaincc(
                at.size / 2, (n_units - at.size) / 2, min(statistic / n_units, 1.0)
            )
        else:
            p_value = special.chdtrc(at.size, statistic)
        return ScoreTest(term=term, statistic=statistic, df=at.size, p_value=p_value)

    terms = Coding(fitted.table, design).terms
    overall = test("All terms", list(columns))
    by_term = [test(term, chosen) for term, chosen in terms.items() if set(chosen) & set(columns)]
    notes = []
    if design.groupings and not robust:
        notes.append(_MODEL_BASED)
    if any(result.p_value is None for result in (overall, *by_term)):
        notes.append(_UNDEFINED)
    method: Literal["cluster_robust", "model_based"] = "cluster_robust" if robust else "model_based"
    return ProportionalOddsResult(method=method, overall=overall, terms=by_term, notes=notes)


def _efficient_score(fitted: Fitted, robust: bool) -> tuple[Floats, Floats]:
    """Return the score in γ and its covariance, allowing for the model's estimated parameters."""
    wider = _WiderModel(fitted)
    optimum = fitted.estimates.restart()
    x = optimum.point.x
    zero = np.zeros(wider.size)

    def information(step: Floats, shift: Floats) -> Floats:
        lower = wider.scores(x - step, -shift).sum(axis=1)
        upper = wider.scores(x + step, shift).sum(axis=1)
        return (lower - upper) / (2 * _STEP)

    cross = np.array([information(step, zero) for step in _STEP * np.eye(x.size)]).T
    regression = cross @ optimum.covariance
    scores = wider.scores(x, zero, by_unit=robust)
    if robust:
        scores -= regression @ wider.fitted_scores(x)
        return scores.sum(axis=1), scores @ scores.T
    in_gamma = np.array([information(0.0 * x, shift) for shift in _STEP * np.eye(wider.size)])
    return scores.sum(axis=1), (in_gamma + in_gamma.T) / 2 - regression @ cross.T


class _WiderModel:
    def __init__(self, fitted: Fitted) -> None:
        design = fitted.design
        columns = fitted.estimates.kept[1:]
        # Its own likelihood, because the rows' thresholds are written over.
        self._likelihood = likelihood = MarginalLikelihood(design)
        likelihood.points = fitted.estimates.quadrature_points or 1
        self._n_free = design.n_thresholds - 1
        self.size = self._n_free * len(columns)
        x = dense(design.fixed.only(columns), range(design.n_obs))
        x = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)
        order = np.arange(design.n_obs)
        rows = [likelihood.layout.arrange(order, share.block.rows) for share in likelihood.by_block]
        self._rows = [(x[:, run], design.outcome.values[run].astype(np.intp)) for run in rows]

    def scores(self, x: Floats, shifts: Floats, *, by_unit: bool = False) -> Floats:
        """Return the scores in γ, with a column for each block of rows or each top-level group."""
        pairs = zip(self._likelihood.by_block, self._rows, strict=True)
        return np.hstack([self._scores(share, *rows, x, shifts, by_unit) for share, rows in pairs])

    def _scores(
        self,
        share: BlockLikelihood,
        columns: Floats,
        y: np.ndarray,
        x: Floats,
        shifts: Floats,
        by_unit: bool,
    ) -> Floats:
        checkpoint()
        thresholds = share.shapes(x)
        # Category k lies between edges k and k + 1. Edge 1 is the first threshold.
        edges = np.pad(shifts.reshape(self._n_free, -1), ((2, 1), (0, 0)))
        for side in (0, 1):
            thresholds[side] += np.einsum("ip,pi->i", edges[y + side], columns)
        self._likelihood.family.set_shapes(thresholds, share.data)
        share.integral.evaluate(x)
        _, lower, upper = share.integral.model.scores
        starts = share.block.bounds[-1][:-1] if by_unit else [0]
        in_edges = (lower * (y == k) + upper * (y == k - 1) for k in range(2, 2 + self._n_free))
        return np.vstack([np.add.reduceat(columns * score, starts, axis=1) for score in in_edges])

    def fitted_scores(self, x: Floats) -> Floats:
        """Return the scores in the fitted model's parameters, with a column a top-level group."""
        self._likelihood.evaluate(x)
        return np.hstack([share.unit_scores() for share in self._likelihood.by_block])
