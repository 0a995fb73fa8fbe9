"""Coefficients for one SD of each numeric predictor, in SDs of the outcome where it has one."""

import math
from itertools import cycle
from typing import Literal

import numpy as np

from tierfit.errors import InputError
from tierfit.families.links import LATENT_VARIANCES
from tierfit.inference.coefficients import coefficient_weights, slope_positions
from tierfit.inference.fitted import Fitted
from tierfit.inference.fixed.error_choice import failure_notes, untested_notes
from tierfit.inference.fixed.term_effects import TermEffects
from tierfit.inference.linear_tests import fit_uncertainty, single_tests
from tierfit.inference.weighted import standard_deviation
from tierfit.model.derived.coefficient_names import coefficient_names
from tierfit.model.derived.term_columns import TermColumns
from tierfit.model.design import Design
from tierfit.result import Note
from tierfit.schemas.effect_sizes import (
    StandardisedCoefficient,
    StandardisedRequest,
    StandardisedResult,
)

_NO_OUTCOME_SD = Note(
    code="no_outcome_sd",
    message="This fit gives the outcome no single latent SD, so only the predictors are "
    "standardised and the coefficients stay on the scale of the link.",
)


def standardised_coefficients(fitted: Fitted, request: StandardisedRequest) -> StandardisedResult:
    """Return each coefficient but the intercepts in standard units, with its 95% interval."""
    design = fitted.design
    estimates = fitted.estimates
    positions = slope_positions(design, estimates)
    if not positions:
        raise InputError("The model has no predictor to standardise.")
    effects = TermEffects(fitted, request.moderators)
    n_columns = len(design.fixed.names)
    centred = np.zeros((n_columns, n_columns))
    sizes = np.ones(n_columns)
    for term in effects.terms:
        centred[term.positions] = effects.at_reference(term)
        sizes[term.positions] = _predictor_sd(design, term)
    columns = [k for k in estimates.kept if design.fixed.values[k] is not None]
    scale, sd = _outcome_sd(fitted) if request.outcome else ("link", None)
    weights = (centred * sizes[:, None] / (sd or 1.0))[np.ix_(columns, estimates.kept)]
    weights = coefficient_weights(design, weights)
    names = coefficient_names(design, estimates.kept)
    tests = single_tests(
        fitted, [names[k] for k in positions], weights, fit_uncertainty(fitted, weights, [])
    )
    rows = [
        StandardisedCoefficient(
            predictor_sd=size,
            **test.model_dump(include={"term", "estimate", "se", "lower", "upper"}),
        )
        for test, size in zip(tests, cycle(sizes[columns].tolist()))
    ]
    notes = failure_notes(fitted)
    if request.outcome and sd is None:
        notes.append(_NO_OUTCOME_SD)
    notes += untested_notes([row.term for row in rows if row.lower is None])
    return StandardisedResult(
        outcome_scale=scale,
        outcome_sd=sd,
        coefficients=rows,
        moderators=request.moderators,
        held=effects.held,
        notes=notes,
    )


def _predictor_sd(design: Design, term: TermColumns) -> float:
    """Multiply the numbers' SDs. A category keeps its unit, so that it stays a difference."""
    numbers = (term.values_of(name, design.fixed) for name in sorted(term.numbers))
    return math.prod(standard_deviation(values, design.population) for values in numbers)


def _outcome_sd(fitted: Fitted) -> tuple[Literal["observed", "latent", "link"], float | None]:
    design = fitted.design
    estimates = fitted.estimates
    if design.family.is_linear:
        return "observed", standard_deviation(design.outcome.values, design.population)
    fixed = estimates.fixed_variance
    if not design.family.has_latent_response or fixed is None or estimates.unbounded:
        return "link", None
    between = sum(group.mean_variance for group in estimates.random)
    return "latent", math.sqrt(fixed + between + LATENT_VARIANCES[design.spec.chosen_link])
