"""Generalised variance inflation factors (Fox and Monette 1992)."""

import numpy as np

from tierfit.errors import InputError
from tierfit.inference.fitted import Fitted
from tierfit.inference.predictions.parameters import Parameters
from tierfit.model.columns.labels import some_of
from tierfit.model.derived.recoding import Coding
from tierfit.result import Note
from tierfit.schemas.diagnostics import CollinearityRequest, CollinearityResult, Inflation

_NO_INTERCEPT = Note(
    code="no_intercept",
    message="Without an intercept, the predictors' means count as collinearity.",
)


def collinearity(fitted: Fitted, request: CollinearityRequest) -> CollinearityResult:
    """|R₁₁| |R₂₂| / |R| = |R₁₁| |(R⁻¹)₁₁|, for the correlations R of the coefficients."""
    design, estimates, parameters = fitted.design, fitted.estimates, Parameters(fitted)
    terms = Coding(fitted.table, design).terms
    if not terms:
        raise InputError("The model has no predictors, so none can be collinear.")
    if not estimates.converged:
        raise InputError("The fit did not converge, so its standard errors cannot be judged.")
    owners = np.tile(parameters.columns, parameters.n_predictors)
    slopes = np.isin(owners, np.concatenate(list(terms.values()))).nonzero()[0]
    at = slopes + parameters.n_thresholds
    # A sandwich would mix collinearity with its own noise.
    whole = estimates.usual.covariance if estimates.model_based is None else estimates.model_based
    errors = np.sqrt(whole.diagonal()[at])
    correlation = whole[np.ix_(at, at)] / errors / errors[:, None]
    inverse, found = np.linalg.inv(correlation), []
    for term, columns in terms.items():
        own = np.isin(owners[slopes], columns).nonzero()[0]
        gvif = factor = None
        if own.size == len(columns) * parameters.n_predictors:
            block = np.ix_(own, own)
            logarithm = sum(np.linalg.slogdet(m[block])[1] for m in (correlation, inverse))
            gvif, factor = np.exp(min(logarithm, 700.0)), np.exp(logarithm / (2 * own.size))
        found.append(Inflation(term=term, df=own.size, gvif=gvif, se_factor=factor))
    notes = [_NO_INTERCEPT] * (design.fixed.values[0] is not None)
    if aliased := [each.term for each in found if each.gvif is None]:
        message = f"The inflation of {some_of(aliased)} is infinite: a column follows from others."
        notes.append(Note(code="aliased", message=message))
    return CollinearityResult(terms=found, notes=notes)
