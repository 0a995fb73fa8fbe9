"""Pooled residual structures. Wald tests stand in for likelihood ratios."""

from collections.abc import Sequence

import numpy as np

from tierfit.inference.coefficients import t_tests
from tierfit.inference.fitted import Fitted
from tierfit.inference.pooling.field_rules import same
from tierfit.inference.pooling.rules import pool, wald_test
from tierfit.inference.summary.residual_model import reported_estimates
from tierfit.result import FTest, ResidualModel


def pool_residual_models(fits: Sequence[Fitted]) -> tuple[ResidualModel | None, dict[str, FTest]]:
    """Return the pooled figures, and the D1 tests that are defined, by their names in `Pooling`."""
    figures = {}
    tests = {}
    for imputations in zip(*(fit.design.residuals for fit in fits), strict=True):
        structure = imputations[0]
        terms = same([list(imputed.terms) for imputed in imputations])
        estimates = [
            reported_estimates(imputed, fit.estimates)
            for imputed, fit in zip(imputations, fits, strict=True)
        ]
        values, covariances = map(np.array, zip(*estimates, strict=True))
        pooled = pool(values, covariances.diagonal(axis1=1, axis2=2))
        pooled_tests = t_tests(terms, pooled.estimate, pooled.se, pooled.df)
        figures[structure.key] = structure.pooled_figures(pooled_tests, imputations)
        tested = structure.tested
        if test := wald_test(values[:, tested], covariances[:, tested, tested]):
            tests[structure.registration.test_key] = test
    return ResidualModel(**figures) if figures else None, tests
