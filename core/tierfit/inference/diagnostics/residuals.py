"""Residuals of the rows and of the groups."""

import numpy as np
from scipy import special

from tierfit.arrays import Floats
from tierfit.estimation.effects import linear_predictor
from tierfit.estimation.estimates import GroupEffects
from tierfit.inference.diagnostics.pearson import moments
from tierfit.inference.fitted import Fitted
from tierfit.inference.predictions.figures import as_column
from tierfit.inference.predictions.parameters import Parameters
from tierfit.inference.predictions.surface import convergence_notes
from tierfit.inference.rounding import without_noise
from tierfit.inference.weighted import effect_notes
from tierfit.model.derived.coefficient_names import by_category
from tierfit.result import Note
from tierfit.runtime import serial_blas
from tierfit.schemas.diagnostics import (
    Column,
    GroupResiduals,
    LevelResiduals,
    ResidualsRequest,
    ResidualsResult,
)

# 1 - this is the last probability below 1; both tails stop at the same ±8.2.
_LEAST_TAIL = 2.0**-53

_CATEGORIES = Note(
    code="no_mean", message="Categories have no mean, so they have only quantile residuals."
)
_NO_VARIANCE = Note(
    code="no_variance",
    message="A group effect has no standardised residual where its variance is zero, or where "
    "the group's rows say nothing about it.",
)


def residuals(fitted: Fitted, request: ResidualsRequest) -> ResidualsResult:
    """Return the rows' raw, Pearson and quantile residuals, and the groups' standardised modes."""
    design = fitted.design
    parameters = Parameters(fitted)
    outcome = design.outcome
    notes = convergence_notes(fitted) + effect_notes(design)

    def placed(values: Floats) -> Column:
        column = np.full(len(fitted.table), np.nan)
        column[slice(None) if design.rows is None else design.rows] = values
        return as_column(column)

    with serial_blas, np.errstate(all="ignore"):
        effects = parameters.effects
        eta = linear_predictor(design, fitted.estimates, effects)
        columns: dict[str, Column | None] = dict.fromkeys(("fitted", "raw", "pearson"))
        if design.family.is_polytomous:
            notes.append(_CATEGORIES)
        else:
            mean, pearson = pearson_residuals(parameters, eta)
            columns = {
                "fitted": placed(mean),
                "raw": placed(np.where(pearson == 0.0, 0.0, outcome.values - mean)),
                "pearson": placed(pearson),
            }
        quantile = quantile_residuals(parameters, eta, request.seed)
        levels = [_level(fitted, level, effects[level]) for level in range(len(effects))]
    if any(None in effect.standardised for level in levels for effect in level.effects):
        notes.append(_NO_VARIANCE)
    return ResidualsResult(
        seed=request.seed, **columns, quantile=placed(quantile), levels=levels, notes=notes
    )


def pearson_residuals(parameters: Parameters, eta: Floats) -> tuple[Floats, Floats]:
    """Return the rows' means and their Pearson residuals, each of shape (n_obs,)."""
    outcome = parameters.fitted.design.outcome
    mean, variance = moments(parameters.distribution, eta, parameters.shape, outcome.trials)
    if parameters.noise:
        variance = parameters.noise.variances
    if parameters.fitted.design.family.is_linear:
        mean = without_noise(mean, parameters.unit)
    return mean, without_noise((outcome.values - mean) / np.sqrt(variance), 1.0)


def quantile_residuals(parameters: Parameters, eta: Floats, seed: int) -> Floats:
    """Return the rows' randomised quantile residuals (Dunn and Smyth 1996), (n_obs,).

    Each is Φ⁻¹ of a uniform draw between P(Y < y) and P(Y ≤ y).
    """
    if parameters.noise:
        return parameters.noise.whiten(parameters.fitted.design.outcome.values - eta[0])
    if parameters.fitted.design.family.is_linear:
        return pearson_residuals(parameters, eta)[1]
    outcome = parameters.fitted.design.outcome
    cdf = parameters.distribution.cdf
    shares = cdf(outcome.values, eta, parameters.shape, outcome.trials)
    if not parameters.fitted.design.family.is_continuous:
        below = cdf(outcome.values - 1, eta, parameters.shape, outcome.trials)
        shares = below + np.random.default_rng(seed).random(below.size) * (shares - below)
    return special.ndtri(shares.clip(_LEAST_TAIL, 1.0 - _LEAST_TAIL))


def standardised_modes(fitted: Fitted, level: int, effects: GroupEffects) -> Floats:
    """Return the modes over their sampling SDs, with shape (M·q, n_codes).

    Over repeated samples, a mode's variance is G less its conditional variance.
    """
    modes = effects.modes
    prior = fitted.estimates.random[level].covariance.diagonal()[:, None]
    variance = prior - np.einsum("aaj->aj", effects.covariances)
    return without_noise(modes / np.sqrt(np.where(variance > 1e-12 * prior, variance, np.nan)), 1.0)


def _level(fitted: Fitted, level: int, effects: GroupEffects) -> LevelResiduals:
    grouping = fitted.design.groupings[level]
    standardised = standardised_modes(fitted, level, effects)
    modes = np.where(standardised == 0.0, 0.0, effects.modes)
    real = slice(grouping.n_groups)
    return LevelResiduals(
        group=grouping.name,
        labels=list(grouping.labels()),
        effects=[
            GroupResiduals(
                term=term,
                mode=as_column(modes[k, real]),
                standardised=as_column(standardised[k, real]),
            )
            for k, term in enumerate(by_category(fitted.design, grouping.columns.names))
        ],
    )
