"""The residuals' covariance σ²R at given parameters: whitening, log |R|, gradient and draws.

`model.residuals.structure` defines the variance ratios d, the coefficients φ on earlier rows and
the innovations' SDs κ. For any column a, the standardised and the whitened rows are

    bᵢ = aᵢ / √dᵢ,   ãᵢ = (bᵢ - Σₖ φₖᵢ b_before(k, i)) / κᵢ.

That is ã = Wa for a triangular W with W R W′ = I, so log |R| = Σ log dᵢ + 2 Σ log κᵢ.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, reduce
from itertools import accumulate, pairwise
from typing import TypeAlias

import numpy as np
from scipy.linalg import solve_banded

from tierfit.arrays import Floats, Ints
from tierfit.model.residuals.series import Series
from tierfit.model.residuals.structure import Correlations, ResidualStructure, Variances

# Some rows of a design: a run of them, or their positions.
Rows: TypeAlias = slice | Ints


def parameter_slices(structures: Sequence[ResidualStructure]) -> list[slice]:
    """Return where each structure's parameters stand in θ, which holds them one after another."""
    ends = accumulate((structure.n_parameters for structure in structures), initial=0)
    return [slice(start, stop) for start, stop in pairwise(ends)]


class ResidualCovariance:
    """R for a design's structures at one θ. Rows are in the design's order, along the last axis.

    variance_ratios  (n,)  each dᵢ, or None if the variances are equal
    n_lags                 K, which is 0 if the rows are independent
    """

    def __init__(self, structures: Sequence[ResidualStructure], parameters: Floats) -> None:
        self.parameters = parameters.copy()
        self.variance_ratios: Floats | None = None
        self.log_determinant, self.n_lags = 0.0, 0
        self._variances: list[tuple[slice, Variances]] = []
        self._correlations: tuple[slice, Correlations, Series] | None = None
        for structure, at in zip(structures, parameter_slices(structures), strict=True):
            if variances := structure.variances(parameters[at]):
                self._variances.append((at, variances))
            if correlations := structure.correlations(parameters[at]):
                assert structure.series and not self._correlations
                self._correlations = at, correlations, structure.series
                self.n_lags = len(correlations.coefficients)
                self.log_determinant += 2.0 * np.log(correlations.innovation_sds).sum()
        if self._variances:
            ratios = [variances.ratios for _, variances in self._variances]
            self.variance_ratios = reduce(np.multiply, ratios)
            self._inverse_sds = 1.0 / np.sqrt(self.variance_ratios)
            self.log_determinant += np.log(self.variance_ratios).sum()

    def whiten(self, values: Floats) -> Floats:
        """Return W times the values, whose last axis runs over all rows."""
        return self.whiten_rows(lambda rows: values[..., rows].copy(), slice(None))[0]

    def whiten_rows(
        self, read: Callable[[Rows], Floats], rows: Rows
    ) -> tuple[Floats, list[Floats]]:
        """Return ã of some rows and, for each lag, b of the rows before them.

        `read` returns a new array with a of the rows that it is given, so that the caller need not
        hold all rows at once.
        """

        def standardised(positions: Rows) -> Floats:
            values = read(positions)
            if self._variances:
                values *= self._inverse_sds[positions]
            return values

        whitened = standardised(rows)
        if not self._correlations:
            return whitened, []
        _, correlations, series = self._correlations
        earlier = []
        for lag, phi in enumerate(correlations.coefficients, 1):
            earlier.append(standardised(series.before(lag)[rows]))
            whitened -= phi[rows] * earlier[-1]
        whitened /= correlations.innovation_sds[rows]
        return whitened, earlier

    def gradient(self, squares: Floats, cross_products: Floats) -> Floats:
        """Return the gradient in θ of F - ½ log |R|, for a function F of the whitened rows.

        With ∂F/∂ãᵢ = 2Sᵢãᵢ, the arguments are

            sᵢ   squares         (n,)    ãᵢ′Sᵢãᵢ
            cₖᵢ  cross_products  (K, n)  ãᵢ′Sᵢ b_before(k, i)

        and differentiating ãᵢ and log |R| gives

            ∂/∂φₖᵢ     = -2cₖᵢ / κᵢ
            ∂/∂κᵢ      = -(2sᵢ + 1) / κᵢ
            ∂/∂log dᵢ  = -sᵢ - ½ - Σₖ φₖᵢcₖᵢ / κᵢ + Σ φₖⱼcₖⱼ / κⱼ,

        where the last sum is over the later rows j that have i as their before(k, j).
        """
        gradient = np.zeros(self.parameters.size)
        in_log_ratios = -squares - 0.5
        if self._correlations:
            at, (phi, kappa, chain_rule), series = self._correlations
            scaled = cross_products / kappa
            gradient[at] += chain_rule(-2.0 * scaled, 2.0 * in_log_ratios / kappa)
            if self._variances:
                for lag, passed_on in enumerate(phi * scaled, 1):
                    in_log_ratios -= passed_on
                    in_log_ratios += np.bincount(series.before(lag), passed_on, passed_on.size)
        for at, variances in self._variances:
            gradient[at] += variances.chain_rule(in_log_ratios)
        return gradient

    def colour(self, innovations: Floats) -> Floats:
        """Return W⁻¹ε, of shape (n,). For independent standard normal ε its covariance is R."""
        values = innovations
        if self._correlations:
            _, correlations, series = self._correlations
            values = correlations.innovation_sds * innovations
            values[series.order] = solve_banded((self.n_lags, 0), self._bands, values[series.order])
        return values / self._inverse_sds if self._variances else values

    @cached_property
    def _bands(self) -> Floats:
        """The diagonals of 1 and each -φₖ, for the rows in the series' order."""
        assert self._correlations
        _, correlations, series = self._correlations
        bands = [np.ones(series.order.size)]
        for lag, phi in enumerate(correlations.coefficients, 1):
            bands.append(-np.roll(phi[series.order], -lag))
        return np.array(bands)
