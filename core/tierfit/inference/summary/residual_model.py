"""The figures of a model's residual structures, with their tests."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import special

from tierfit.arrays import Floats
from tierfit.estimation.estimates import Estimates
from tierfit.estimation.parameters import LOG_VARIANCE
from tierfit.inference.coefficients import t_tests
from tierfit.inference.comparisons.chi_bar import chi_bar_p_value
from tierfit.model.design import Design
from tierfit.model.residuals.structure import Reported, ResidualStructure
from tierfit.result import ChiSquareTest, Note, ResidualModel

# A statistic below this is that of a parameter which is estimated on its boundary.
_ROUNDING = 1e-6


def residual_model(design: Design, estimates: Estimates) -> ResidualModel | None:
    """Return each structure's figures and test, or None for a model without any."""
    if not design.residuals:
        return None
    fields: dict[str, Any] = {}
    for structure in design.residuals:
        key = structure.key
        parameters = estimates.parameters
        values, covariance = reported_estimates(structure, estimates)
        errors = np.sqrt(covariance.diagonal())
        tests = t_tests(structure.terms, values, errors, np.full(values.size, np.inf))
        fields[key] = structure.figures(tests, parameters[key], parameters.covariance_of(key))
        fields[structure.registration.test_key] = _likelihood_ratio(structure, estimates)
    return ResidualModel(**fields)


def reported_estimates(structure: ResidualStructure, estimates: Estimates) -> tuple[Floats, Floats]:
    """Return a structure's m reported parameters, and their covariance by the delta method.

    The covariance, of shape (m, m), is NaN if it is unknown.
    """
    parameters = estimates.parameters
    key = structure.key
    values, jacobian = _reported(structure, estimates, structure)
    positions = np.r_[parameters.blocks[LOG_VARIANCE], parameters.blocks[key]]
    covariance = jacobian @ parameters.covariance[np.ix_(positions, positions)] @ jacobian.T
    has_errors = structure.has_errors(parameters[key], parameters.covariance_of(key))
    if not (estimates.converged and has_errors):
        covariance *= np.nan
    return values, covariance


def structure_values(design: Design, estimates: Estimates, like: Design) -> Floats:
    """Return all structures' reported parameters in a row, defined as they are for `like`."""
    values = [
        _reported(structure, estimates, original).values
        for structure, original in zip(design.residuals, like.residuals, strict=True)
    ]
    return np.concatenate([np.empty(0), *values])


def _reported(
    structure: ResidualStructure, estimates: Estimates, like: ResidualStructure
) -> Reported:
    assert estimates.residual_variance is not None
    parameters = estimates.parameters[structure.key]
    return structure.reported(parameters, estimates.residual_variance, like)


def _likelihood_ratio(structure: ResidualStructure, estimates: Estimates) -> ChiSquareTest | None:
    """Return the test against the model without this structure, which keeps the others."""
    simpler = estimates.without.get(structure.key)
    value = estimates.log_likelihood
    df = structure.n_parameters
    if simpler is None or value is None or not (df and estimates.converged):
        return None
    statistic = max(2.0 * (value - simpler), 0.0)
    chi_bar = structure.n_on_boundary > 0
    if not chi_bar:
        p_value = float(special.chdtrc(df, statistic))
    elif statistic > _ROUNDING:
        p_value = chi_bar_p_value(statistic, df)
    else:
        p_value = 1.0
    return ChiSquareTest(statistic=statistic, df=df, p_value=p_value, chi_bar=chi_bar)


def residual_notes(design: Design, model: ResidualModel | None, converged: bool) -> Iterator[Note]:
    """Yield what each structure has to say about its figures, if the fit has converged."""
    for structure in design.residuals if converged else ():
        test = getattr(model, structure.registration.test_key)
        yield from structure.notes(getattr(model, structure.key), test)
