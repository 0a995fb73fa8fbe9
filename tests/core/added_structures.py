"""Two residual structures that only the tests know. `added_structures_run` registers them.

Between them they have what the built-in ones lack: many lags, and no parameter at all.
"""

import math

import numpy as np

from tierfit.errors import InputError
from tierfit.model.residuals.structure import (
    Correlations,
    Inputs,
    Reported,
    ResidualStructure,
    Start,
    Variances,
)
from tierfit.report.fit import coefficient_table
from tierfit.report.notation import Token, equation
from tierfit.report.residuals import NlmeArgument, StructureReport


class MovingAverage(ResidualStructure):
    """MA(1): rows one unit of time apart have the correlation ρ = tanh(a) / 2, and others none."""

    key = "ma1"
    quantity = "correlation"
    n_parameters = 1
    terms = ("ma1",)

    @classmethod
    def inputs(cls, setting):
        return Inputs(time=setting)

    def starts(self):
        return [Start(np.zeros(1))]

    def correlations(self, parameters):
        """A row with the correlations c to its earlier rows, which have P, has φ = P⁻¹c.

        Then κ² = 1 - c′φ, dφ = P⁻¹(dc - dP φ), and 2κ dκ = -(dc′φ + c′dφ).
        """
        series, rho = self.series, math.tanh(parameters[0]) / 2
        n_lags = np.bincount(series.grouping.group_of_each_row()).max() - 1
        rows = np.arange(series.times.size)
        earlier = np.column_stack([series.before(lag) for lag in range(1, n_lags + 1)])
        # A lag that a row lacks has no time, and so no neighbour.
        times = np.where(earlier == rows[:, None], np.nan, series.times[earlier])
        d_c = 1.0 * (series.times[:, None] - times == 1.0)
        d_p = 1.0 * (np.abs(times[:, None] - times[:, :, None]) == 1.0)
        inverse = np.linalg.inv(np.eye(n_lags) + rho * d_p)
        phi = np.vecdot(inverse, rho * d_c[:, None])
        kappa = np.sqrt(1.0 - np.vecdot(rho * d_c, phi))
        d_phi = np.vecdot(inverse, (d_c - np.vecdot(d_p, phi[:, None]))[:, None])
        d_kappa = -np.vecdot(d_c, phi + rho * d_phi) / (2.0 * kappa)

        def chain_rule(in_phi, in_kappa):
            in_rho = (in_phi * d_phi.T).sum() + in_kappa.dot(d_kappa)
            return np.array([in_rho * (0.5 - 2.0 * rho**2)])

        return Correlations(phi.T, kappa, chain_rule)

    def reported(self, parameters, variance, like):
        rho = math.tanh(parameters[0]) / 2
        return Reported(np.array([rho]), np.array([[0.0, 0.5 - 2.0 * rho**2]]))


class MovingAverageReport(StructureReport):
    @staticmethod
    def trait(setting):
        return f"MA(1) over {setting}"

    @staticmethod
    def equations(structure, notation):
        yield equation(notation.correlation, " = ", Token("symbol", "ρ"))

    def summary(self):
        return "a moving average"

    def methods_sentence(self):
        return "The residuals were a first-order moving average."

    def tables(self):
        yield coefficient_table("Moving average", "Term", self.figures)

    def compared(self):
        return {"Correlation of neighbours": self.figures[0]}

    def nlme_argument(self, imputations, terms, levels):
        time = terms.columns.numbers(imputations[0].setting)
        groups = "/".join(level.column for level in levels)
        return NlmeArgument(f"correlation = corARMA(0.2, form = ~ {time} | {groups}, q = 1)")


class Precisions(ResidualStructure):
    """A row's variance is inversely proportional to a column, whose name is its only figure."""

    key = "precisions"
    quantity = "variance"
    n_parameters = 0
    has_unequal_variances = True
    terms = ()

    @classmethod
    def inputs(cls, setting):
        return Inputs(formula=setting)

    def check(self):
        if self.columns.values[1].min() <= 0.0:
            raise InputError("Precisions must be positive.")

    def starts(self):
        return [Start(np.empty(0))]

    def variances(self, parameters):
        ratios = 1.0 / self.columns.values[1]
        return Variances(ratios / ratios.mean(), lambda in_log_ratios: np.empty(0))

    def reported(self, parameters, variance, like):
        return Reported(np.empty(0), np.empty((0, 1)))

    def figures(self, tests, parameters, covariance):
        return self.setting

    @classmethod
    def pooled_figures(cls, tests, imputations):
        return imputations[0].setting


class PrecisionsReport(StructureReport):
    has_unequal_variances = True

    @staticmethod
    def trait(setting):
        return f"precisions in {setting}"

    @staticmethod
    def equations(structure, notation):
        yield equation(notation.variance, " ∝ ", "1 / ", Token("name", structure.setting))

    def summary(self):
        return self.trait(self.figures)

    def methods_sentence(self):
        return f"The rows' precisions were proportional to {self.figures}."

    def tables(self):
        yield from ()

    def compared(self):
        return {}

    def nlme_argument(self, imputations, terms, levels):
        column = terms.columns.numbers(self.figures)
        return NlmeArgument(f"weights = varFixed(~ I(1 / {column}))")
