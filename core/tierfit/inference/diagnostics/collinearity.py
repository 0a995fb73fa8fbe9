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
    """Return each term's generalised variance inflation factor.

    It is |R₁₁| |R₂₂| / |R| = |R₁₁| |(R⁻¹)₁₁|, where R holds the coefficients' correlations and the
    first block is the term's.
    """
    design = fitted.design
    estimates = fitted.estimates
    parameters = Parameters(fitted)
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
    inverse = np.linalg.inv(correlation)
    inflations = []
    for term, columns in terms.items():
        positions = np.isin(owners[slopes], columns).nonzero()[0]
        gvif = factor = None
        if positions.size == len(columns) * parameters.n_predictors:
            block = np.ix_(positions, positions)
            logarithm = sum(np.linalg.slogdet(m[block])[1] for m in (correlation, inverse))
            gvif = np.exp(min(logarithm, 700.0))
            factor = np.exp(logarithm / (2 * positions.size))
        inflations.append(Inflation(term=term, df=positions.size, gvif=gvif, se_factor=factor))
    notes = []
    if design.fixed.values[0] is not None:
        notes.append(_NO_INTERCEPT)
    if aliased := [inflation.term for inflation in inflations if inflation.gvif is None]:
        message = f"The inflation of {some_of(aliased)} is infinite: a column follows from others."
        notes.append(Note(code="aliased", message=message))
    return CollinearityResult(terms=inflations, notes=notes)
