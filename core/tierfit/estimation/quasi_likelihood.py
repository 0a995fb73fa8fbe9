"""First-order marginal and penalised quasi-likelihood, as repeated weighted linear fits.

Each round expands the outcome around η, to z = η + (y - μ) / μ′ with weights μ′² / Var(y), and
fits z with the scale fixed at 1. MQL takes η from the fixed part alone; PQL adds the modes.
"""

from dataclasses import replace

import numpy as np

from tierfit.arrays import Floats
from tierfit.errors import InputError
from tierfit.estimation.effects import group_effects, linear_predictor
from tierfit.estimation.estimates import Estimates
from tierfit.estimation.layout import Layout
from tierfit.estimation.linear import linear_estimates, maximise_linear, start_factors
from tierfit.estimation.linear_likelihood import LinearLikelihood
from tierfit.estimation.marginal import fit_marginal
from tierfit.estimation.random_part import RandomPart
from tierfit.families import Family, family_of
from tierfit.model.design import Design
from tierfit.result import Note

_ROUNDS = 200
_CHANGE = 1e-6
# Keeps the working response finite in rows that are predicted with near certainty.
_LEAST_WEIGHT = 1e-10

_BIASED = Note(
    code="quasi_likelihood",
    message="Quasi-likelihood pulls coefficients and variances towards zero, and has no "
    "log-likelihood, AIC or BIC. It is here for comparison; the method 'auto' is more accurate.",
)


def fit_quasi_likelihood(design: Design) -> Estimates:
    spec, family = design.spec, family_of(design)
    single_level = fit_marginal(replace(design, groupings=(), nested=True))
    if not design.groupings:
        return single_level
    if single_level.unbounded:
        names = ", ".join(
            f"'{design.fixed.names[single_level.kept[k]]}'" for k in single_level.unbounded
        )
        raise InputError(
            f"No finite estimate exists for {names}: some rows' outcome is predicted perfectly "
            "(separation), so quasi-likelihood has nothing to expand around. Merge sparse "
            "categories or leave out the term."
        )
    layout = Layout(design)
    random = RandomPart(layout.groupings, design.n_obs)
    offset = 0.0 if design.offset is None else design.offset
    eta = linear_predictor(design, single_level)[0]
    factors, change, length = None, np.inf, 1.0
    for _ in range(_ROUNDS):
        score, weights = _working_terms(design, family, eta)
        likelihood = LinearLikelihood(
            design,
            layout,
            random,
            eta - offset + score / weights,
            reml=spec.reml,
            weights=weights,
            variance=1.0,
        )
        optimum = maximise_linear(likelihood, factors or start_factors(likelihood))
        estimates = linear_estimates(design, likelihood, optimum, spec.method, [_BIASED])
        factors = random.factors(optimum.point.x)
        effects = group_effects(design, estimates) if spec.method == "pql" else None
        step = linear_predictor(design, estimates, effects)[0] - eta
        previous, change = change, float(np.abs(step[weights > 1e-6]).max(initial=0.0))
        if change < _CHANGE:
            break
        # Shorter steps end a swing between two states without changing the solution.
        length = max(length / 2, 0.1) if change > previous else min(length * 1.2, 1.0)
        eta += step * min(length, np.log1p(change) / change if change > 1.0 else 1.0)
    return replace(
        estimates,
        log_likelihood=None,
        n_parameters=estimates.n_parameters - 1,
        residual_variance=None,
        sensitivity=None,
        fixed_variance=None,
        converged=estimates.converged and change < _CHANGE,
    )


def _working_terms(design: Design, family: Family, eta: Floats) -> tuple[Floats, Floats]:
    """Each row's score, and its expected weight."""

    def fields(values: Floats, trials: Floats | None) -> Floats:
        return family.fields(family.encode(values, trials), eta[None])

    outcome = design.outcome
    _, score, weight, _ = fields(outcome.values, outcome.trials)
    if family.link in ("probit", "cloglog"):
        # f² / (F (1 - F)) is minus the product of the scores of a success and of a failure.
        weight = -fields(np.ones(eta.size), None)[1] * fields(np.zeros(eta.size), None)[1]
        weight *= 1.0 if outcome.trials is None else outcome.trials
    return score, np.maximum(weight, _LEAST_WEIGHT)
