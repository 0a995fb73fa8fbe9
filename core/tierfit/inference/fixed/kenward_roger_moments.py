"""Kenward and Roger's (1997) covariance and df, with the expected information, as in pbkrtest.

The adjustment is the same for any linear change of the covariance parameters. Here the residual
variance gives way to a multiple of all of V, whose sums are known without any work.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tierfit.arrays import Floats
from tierfit.estimation.covariance_sums import covariance_sums
from tierfit.estimation.estimates import Estimates
from tierfit.estimation.optimiser import invert
from tierfit.inference.df.choice import row_variances
from tierfit.inference.fixed.whitened import WhitenedModel
from tierfit.model.design import Design


class KenwardRoger(NamedTuple):
    """The `Moments` of the adjusted covariance, for p coefficients and k covariance parameters.

    covariance           (p, p)     the adjusted one
    root                 (p, p)     its product with its transpose is the model-based covariance Φ
    derivatives          (k, p, p)  of Φ in each parameter, in the units in which Φ = I
    inverse_information  (k, k)     of the parameters
    """

    covariance: Floats
    root: Floats
    derivatives: Floats
    inverse_information: Floats

    def df(self, weights: Floats) -> Floats:
        """Return the df of each row of weights: Satterthwaite's, from the expected information."""
        whitened = weights @ self.root
        relative = row_variances(whitened, self.derivatives) / np.vecdot(whitened, whitened)
        return 2.0 / np.add.reduce(relative * (self.inverse_information @ relative))

    def f_references(self, hypotheses: Sequence[Floats]) -> list[tuple[float, float]]:
        """Return the factor on each hypothesis's Wald F, and its denominator df."""
        return [self._matched_f(hypothesis) for hypothesis in hypotheses]

    def _matched_f(self, hypothesis: Floats) -> tuple[float, float]:
        """Return the factor and df that match the statistic's first two moments to those of an F.

        A₁, A₂, B, g and c₁ to c₃ are Kenward and Roger's.
        """
        q = len(hypothesis)
        axes = np.linalg.qr((hypothesis @ self.root).T)[0]
        projected = (axes.T @ self.derivatives @ axes).reshape(-1, q * q)
        traces = np.add.reduce(projected[:, :: q + 1], axis=1)
        a1 = float(traces @ self.inverse_information @ traces)
        a2 = float(np.vdot(projected, self.inverse_information @ projected))
        if abs(a1 - q * a2) <= 1e-9 * a1:
            # All the combinations share one variance estimate; the formulas can then be 0 / 0.
            return 1.0, 2.0 * q / a2
        b = (a1 + 6.0 * a2) / (2 * q)
        g = ((q + 1) * a1 - (q + 4) * a2) / ((q + 2) * a2)
        c1, c2, c3 = (c / (3 * q + 2.0 * (1.0 - g)) for c in (g, q - g, q + 2 - g))
        ratio = ((1.0 - a2 / q) / (1.0 - c2 * b)) ** 2 * (1.0 + c1 * b) / (1.0 - c3 * b)
        df = 4.0 + (q + 2) / (ratio - 1.0)
        factor = df * (1.0 - a2 / q) / (df - 2.0)
        return (factor, df) if df > 0.0 and factor > 0.0 else (math.nan, math.nan)


def kenward_roger_moments(design: Design, estimates: Estimates) -> KenwardRoger:
    """Return the adjustment of a linear model that has groups and was fitted by REML."""
    model = WhitenedModel(design, estimates)
    _, sums = covariance_sums(model)
    p = model.n_fixed
    information = np.empty((len(sums.first) + 1,) * 2)
    information[0, 0] = (design.n_obs - p) / 2
    information[0, 1:] = information[1:, 0] = (sums.traces - np.einsum("iaa->i", sums.first)) / 2
    information[1:, 1:] = sums.information()
    inverse_information = invert(information)[0]
    identity = np.eye(p)
    inflation = sums.inflation(inverse_information[1:, 1:])
    return KenwardRoger(
        covariance=model.root @ (identity + inflation) @ model.root.T,
        root=model.root,
        derivatives=np.concatenate([identity[None], sums.first]),
        inverse_information=inverse_information,
    )
