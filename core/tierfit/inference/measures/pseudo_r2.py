"""Analogues of R² for discrete outcomes, and the probabilities of an ordinal one."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from tierfit.arrays import Floats
from tierfit.estimation.effects import linear_predictor
from tierfit.estimation.estimates import Estimates
from tierfit.estimation.objective import group_effects
from tierfit.families.kernels.links import CDFS
from tierfit.model.design import Design, Outcome
from tierfit.result import ByPrediction


def likelihood_r2(model: float, null: float, n: float) -> dict[str, float]:
    """Return the pseudo-R²s from two log-likelihoods of n responses, by name in `Measures`."""
    gain = 2.0 * (model - null)
    cox_snell = -math.expm1(-gain / n)
    aldrich_nelson = gain / (gain + n)
    return {
        "r2_mcfadden": 1.0 - model / null,
        "r2_cox_snell": cox_snell,
        "r2_nagelkerke": cox_snell / -math.expm1(2.0 * null / n),
        "r2_aldrich_nelson": aldrich_nelson,
        "r2_veall_zimmermann": aldrich_nelson * (n - 2.0 * null) / (-2.0 * null),
    }


def as_single_responses(outcome: Outcome) -> tuple[float, float]:
    """Return the number of single responses, and the sum of the log binomial coefficients.

    The latter is what counting successes adds to the single responses' log-likelihood.
    """
    successes = outcome.values
    trials = outcome.trials
    if trials is None:
        return successes.size, 0.0
    orders = -np.log1p(trials) - special.betaln(successes + 1, trials - successes + 1)
    return float(trials.sum()), float(orders.sum())


def efron(design: Design, estimates: Estimates) -> ByPrediction:
    """Return Efron's R², 1 − Σ(y − p)² / Σ(y − ȳ)², over a binomial outcome's single responses."""
    successes = design.outcome.values
    trials = design.outcome.trials
    failures = (1.0 if trials is None else trials) - successes
    if design.weights:
        successes = successes * design.weights.rows
        failures = failures * design.weights.rows
    total = 1.0 / (1.0 / successes.sum() + 1.0 / failures.sum())

    def share(eta: Floats) -> float:
        chance = CDFS[design.spec.chosen_link](eta[0])
        return float(1.0 - (successes @ (1.0 - chance) ** 2 + failures @ chance**2) / total)

    effects = group_effects(design, estimates)
    return ByPrediction(
        fixed=share(linear_predictor(design, estimates)),
        fixed_and_random=share(linear_predictor(design, estimates, effects)),
    )


def reference_probabilities(thresholds: Sequence[float] | Floats, link: str) -> list[float]:
    """Return each category's probability where the linear predictor is 0."""
    return np.diff(CDFS[link](np.asarray(thresholds)), prepend=0.0, append=1.0).tolist()
