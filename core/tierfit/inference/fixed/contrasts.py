"""Linear contrasts of the coefficients, one by one and together."""

import math
from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np

from tierfit.algebra.dense import orthonormalise
from tierfit.arrays import Floats, Ints
from tierfit.errors import InputError
from tierfit.inference.coefficients import slope_positions
from tierfit.inference.fitted import Fitted
from tierfit.inference.fixed.error_choice import chosen_uncertainty, untested_notes
from tierfit.inference.linear_tests import adjust, joint_test, single_tests
from tierfit.inference.pooling.fitted import AnyFitted
from tierfit.model.derived.coefficient_names import by_category, coefficient_names
from tierfit.schemas.coefficient_tests import (
    Contrast,
    ContrastsRequest,
    ContrastsResult,
    ContrastTest,
)
from tierfit.wording import listed, quoted


def contrasts(fitted: AnyFitted, request: ContrastsRequest) -> ContrastsResult:
    """Return each contrast's t test, and the F test that all of them hold."""
    named = fitted.single_fits[0]  # only for the coefficients' names, which imputations share
    terms = coefficient_names(named.design, named.estimates.kept)
    slopes = slope_positions(named.design, named.estimates)
    asked = request.contrasts or [Contrast(weights={terms[k]: 1.0}) for k in slopes]
    if not asked:
        raise InputError("The model has no predictor. Give the weights of a contrast.")
    names = [contrast.name or _written_out(contrast) for contrast in asked]
    weights = np.array([_weights(named, terms, contrast) for contrast in asked])
    values = np.array([contrast.value for contrast in asked])
    independent = _independent(weights * np.nan_to_num(fitted.estimates.errors, nan=1.0), values)

    fitted, uncertainty, notes = chosen_uncertainty(
        fitted, request, weights, [weights[independent]]
    )
    tests = single_tests(fitted, names, weights, uncertainty, values)
    adjusted = adjust([test.p_value for test in tests], request.adjustment).tolist()
    joint = joint_test(
        fitted,
        "All contrasts",
        weights[independent],
        uncertainty.joint_covariance,
        uncertainty.joint[0],
        values[independent],
    )
    untested = [test.term for test in tests if test.p_value is None]
    if joint.p_value is None:
        untested.append(joint.term)
    return ContrastsResult(
        errors=fitted.result.errors or "model",
        df=fitted.result.df,
        adjustment=request.adjustment,
        contrasts=[
            ContrastTest(**test.model_dump(), p_adjusted=None if math.isnan(p) else p)
            for test, p in zip(tests, adjusted, strict=True)
        ],
        joint=joint,
        notes=notes + untested_notes(untested),
    )


def _written_out(contrast: Contrast) -> str:
    pieces = []
    for term, weight in contrast.weights.items():
        if weight:
            sign = "-" if weight < 0 else "+"
            multiple = "" if abs(weight) == 1 else f"{abs(weight):g} × "
            pieces.append(f"{sign} {multiple}{term}")
    if value := contrast.value:
        pieces.append(f"{'+' if value < 0 else '-'} {abs(value):g}")
    return " ".join(pieces).removeprefix("+ ")


def _weights(fitted: Fitted, terms: Sequence[str], contrast: Contrast) -> Floats:
    row = np.zeros(len(terms))
    for term, weight in contrast.weights.items():
        row[position_of(fitted, terms, term)] = weight
    if not row.any():
        raise InputError("A contrast needs at least one weight that is not zero.")
    return row


def position_of(fitted: Fitted, terms: Sequence[str], term: str) -> int:
    """Return a coefficient's position among the fit's `terms`, or raise `InputError`."""
    if term in terms:
        return terms.index(term)
    kept = fitted.estimates.kept
    aliased = [name for k, name in enumerate(fitted.design.fixed.names) if k not in kept]
    if term in by_category(fitted.design, aliased):
        raise InputError(f"{quoted(term)} follows from other terms, so it has no coefficient.")
    nearest = get_close_matches(term[:100], terms, n=1)
    advice = f"Did you mean {quoted(nearest[0])}?" if nearest else f"It has: {listed(terms)}."
    raise InputError(f"The fit has no coefficient {quoted(term)}. {advice}")


def _independent(weights: Floats, values: Floats) -> Ints:
    """Return the positions of the contrasts that do not follow from earlier ones."""
    largest = np.abs(weights).max(axis=1)
    weights = weights / largest[:, None]
    values = values / largest
    free = np.flatnonzero(orthonormalise(weights @ weights.T, 1e-13)[1])
    implied = weights @ np.linalg.lstsq(weights[free], values[free])[0]
    if np.abs(implied - values).max() > 1e-6 * np.abs(values).max():
        raise InputError(
            "The contrasts contradict one another: the weights of one follow from the others, "
            "but its value does not. Test them in separate requests."
        )
    return free
