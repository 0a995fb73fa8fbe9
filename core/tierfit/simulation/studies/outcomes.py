"""Drawing group effects and an outcome from true values."""

from dataclasses import replace

import numpy as np

from tierfit.arrays import Floats
from tierfit.errors import InputError
from tierfit.families.kernels import distribution_of
from tierfit.model.derived.coefficient_names import by_category
from tierfit.model.design import Design, Outcome
from tierfit.model.design_columns import Columns
from tierfit.schemas.generators import FittedGenerator, FormulaGenerator
from tierfit.simulation.studies.truth import Truth

# The log of the largest mean that a count may have.
_LARGEST_LOG = 30.0


def draw_outcome(
    design: Design,
    truth: Truth,
    model: FormulaGenerator | FittedGenerator,
    random: np.random.Generator,
) -> Outcome:
    """Return the design's outcome with new values, drawn given new random effects."""
    # Neither an aliased column nor an ordinal model's intercept has a coefficient.
    fixed = np.array(
        [truth.coefficients.get(term, 0.0) for term in by_category(design, design.fixed.names)]
    )
    eta = _weighted(design, design.fixed, fixed[:, None])
    if design.offset is not None:
        eta += design.offset
    for grouping in design.groupings:
        values, vectors = np.linalg.eigh(truth.covariances[grouping.name])
        root = vectors * np.sqrt(values.clip(min=0.0)) @ vectors.T
        effects = root @ _standard_effects(model, (len(root), grouping.n_codes), random)
        eta += _weighted(design, grouping.columns, grouping.spread(effects))
    if design.spec.chosen_link == "log" and eta.max() > _LARGEST_LOG:
        raise InputError("The outcome's mean is too large to draw from.")
    outcome = design.outcome
    drawn = distribution_of(design).draw(eta, _shape(design, truth), outcome.trials, random)
    return replace(outcome, values=drawn)


def _weighted(design: Design, columns: Columns, weights: Floats) -> Floats:
    """Return Σ column × weight for each of the M linear predictors, with shape (M, n_obs).

    `weights` has shape (M · n_columns, n_obs), or (M · n_columns, 1) if all rows share them.
    """
    by_column = weights.reshape(-1, len(columns.names), weights.shape[1]).swapaxes(0, 1)
    total = np.zeros((by_column.shape[1], design.n_obs))
    for weight, column in zip(by_column, columns.values, strict=True):
        total += weight if column is None else weight * column
    return total


def _standard_effects(
    model: FormulaGenerator | FittedGenerator, shape: tuple[int, int], random: np.random.Generator
) -> Floats:
    """Draw independent effects with mean 0 and variance 1, from the generator's distribution."""
    df = model.effects_df
    if model.effects == "t":
        return random.standard_t(df, shape) * np.sqrt((df - 2) / df)
    if model.effects == "skewed":
        return (random.chisquare(df, shape) - df) / np.sqrt(2 * df)
    return random.standard_normal(shape)


def _shape(design: Design, truth: Truth) -> Floats:
    """Return the family's own parameters: thresholds, residual variance or 1 / dispersion."""
    if design.family.has_thresholds:
        return np.array(list(truth.coefficients.values())[: design.n_thresholds])
    return np.array([truth.residual_variance or 1 / (truth.dispersion or np.inf)])
