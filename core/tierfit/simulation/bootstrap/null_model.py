"""The bootstrap likelihood-ratio test: both models refitted to outcomes drawn from the smaller."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from tierfit.arrays import Floats
from tierfit.errors import InputError
from tierfit.estimation.refit import refit
from tierfit.inference.comparisons.estimators import common_estimator
from tierfit.inference.comparisons.nesting import likelihood_ratio
from tierfit.inference.fitted import Fitted, fit_design
from tierfit.model.build import build_design
from tierfit.model.design import Design
from tierfit.model.terms.factors import derived_spec
from tierfit.schemas.bootstrap import BootstrapTest
from tierfit.simulation.bootstrap.outcomes import OutcomeSampler

# Statistics this close are tied, as are the many at zero when a variance is tested.
_TIE = 1e-6


class NullTest:
    """The test against a null formula, which must be a special case of the fit's."""

    def __init__(self, fitted: Fitted, formula: str) -> None:
        designs = [_null_design(fitted, formula), fitted.design]
        specs, _ = common_estimator(designs)
        self.small = fit_design(fitted.table, replace(designs[0], spec=specs[0]))
        self.large = fitted
        if specs[1] != fitted.design.spec:
            self.large = fit_design(fitted.table, replace(fitted.design, spec=specs[1]))
        observed = likelihood_ratio(self.small, self.large)
        if isinstance(observed, str):
            raise InputError(f"There is no test against '{formula}': {observed}.")
        self.observed = observed
        self.sampler = OutcomeSampler(self.small, "parametric")

    def statistics(self, generators: Callable[[], Sequence[Generator]]) -> Floats:
        """Return the likelihood-ratio statistic for each generator, or NaN where either fit fails.

        The outcomes are drawn again for each model, so that they never have to be stored.
        """
        small, large = (
            refit(fit.design, fit.estimates, self.sampler.draw(generators()), errors=False)
            for fit in (self.small, self.large)
        )
        gains = np.maximum(2.0 * (large.log_likelihood - small.log_likelihood), 0.0)
        return np.where(small.converged & large.converged, gains, np.nan)

    def result(self, statistics: Floats) -> BootstrapTest:
        """Return the test. Its p-value is (1 + r) / (1 + R), if r of R statistics are as large."""
        usable = statistics[np.isfinite(statistics)]
        observed = self.observed
        share = (1 + np.count_nonzero(usable >= observed.statistic - _TIE)) / (1 + usable.size)
        return BootstrapTest(
            null_formula=self.small.design.spec.formula,
            statistic=observed.statistic,
            df=observed.df,
            p_value=share if usable.size else None,
            p_value_se=math.sqrt(share * (1.0 - share) / usable.size) if usable.size else None,
            chi_square_p_value=observed.p_value,
            n_failed=statistics.size - usable.size,
        )


def _null_design(fitted: Fitted, formula: str) -> Design:
    """Return the null model's design on the fit's own rows, though it could use more."""
    full = fitted.design
    table = fitted.table if full.rows is None else fitted.table.iloc[full.rows]
    design = build_design(table, derived_spec(full, formula=formula))
    pairs = (
        (design.outcome.values, full.outcome.values),
        (design.outcome.trials, full.outcome.trials),
    )
    if not all(np.array_equal(np.asarray(a), np.asarray(b)) for a, b in pairs):
        raise InputError(
            f"The null formula '{formula}' must have the model's own outcome, "
            f"'{full.outcome.name}', and no missing value in the rows that the model uses."
        )
    return design
