"""The distribution of the largest |t| in a family of tests, for simultaneous inference.

The statistics are Tᵢ = Zᵢ / s, where Z is normal with unit variances, and ν s² is χ² on ν df.
The family enters only through its multiplicity, which rises from 1 to the number of tests:

    m(w) = P(max |Zᵢ| > w) / P(|Z₁| > w)

Then P(max |Tᵢ| > t) = E[m(ts) P(|Z₁| > ts)], an integral over s alone. As m is tabulated once,
each test can have its own df, and a small p-value keeps its relative accuracy.
"""

import math
from functools import lru_cache

import numpy as np
from scipy import special
from scipy.interpolate import CubicSpline
from scipy.optimize.elementwise import find_root

from tierfit.arrays import Floats
from tierfit.runtime import checkpoint

_SCALE_NODES = 400
_TESTS_AT_ONCE = 1000
_N_POINTS = 2**16
# Beyond the last of these bounds, m is taken as constant.
_RANGE_BOUNDS = np.linspace(0.0, 12.0, 241)
_SAMPLED_BOUNDS = np.array([0.0, 0.25, *np.arange(0.5, 5.1, 0.5), 6.0, 8.0, 12.0])
_AS_NORMAL = 1e10


class LargestT:
    """The largest |t| of `n_tests` tests, given their multiplicity m at some bounds w."""

    def __init__(self, n_tests: int, bounds: Floats, multiplicity: Floats) -> None:
        self._n_tests = n_tests
        self._last_bound = bounds[-1]
        self._log_multiplicity = CubicSpline(bounds, np.log(multiplicity))

    def p_values(self, statistics: Floats, df: Floats) -> Floats:
        """Return P(max |T| > |statistic|) for each statistic and its df, both of shape (n,)."""
        sizes = np.abs(statistics)
        factors = np.empty_like(sizes)
        for start in range(0, sizes.size, _TESTS_AT_ONCE):
            checkpoint()
            run = slice(start, start + _TESTS_AT_ONCE)
            factors[run] = self._mean_multiplicity(sizes[run, None], df[run, None])
        unadjusted = 2.0 * special.stdtr(df, -sizes)
        return np.minimum(unadjusted * factors.clip(1.0, self._n_tests), 1.0)

    def critical_values(self, df: Floats, confidence: float) -> Floats:
        """Return, for each df, the bound that all |T| stay below with the chance `confidence`."""
        distinct, places = np.unique(df, return_inverse=True)
        alpha = 1.0 - confidence
        unadjusted = -special.stdtrit(distinct, alpha / 2)
        bonferroni = -special.stdtrit(distinct, alpha / (2 * self._n_tests))
        root = find_root(
            lambda bounds, own_df: np.log(self.p_values(bounds, own_df) / alpha),
            (0.99 * unadjusted, 1.01 * bonferroni),
            args=(distinct,),
            tolerances={"xrtol": 1e-9},
        )
        return np.asarray(root.x)[places]

    def _mean_multiplicity(self, sizes: Floats, df: Floats) -> Floats:
        """Return E[m(ts) | |T₁| > t] by the trapezoid rule in log s. The arguments are columns."""
        df = np.minimum(df, _AS_NORMAL)
        # The integrand peaks near s² = ν / (ν + t²), and has fallen by e²⁵ at these distances.
        peak = -0.5 * np.log1p(sizes**2 / df)
        reach = 5.0 / np.sqrt(df) + 25.0 / df
        below = peak - reach
        above = peak + 0.5 * np.log1p(2.0 * reach)
        log_s = below + (above - below) * np.linspace(0.0, 1.0, _SCALE_NODES)
        bounds = sizes * np.exp(log_s)
        log_weights = df * (log_s - 0.5 * np.expm1(2.0 * log_s)) + special.log_ndtr(-bounds)
        multiplicity = np.exp(self._log_multiplicity(np.minimum(bounds, self._last_bound)))
        return np.vecdot(special.softmax(log_weights, axis=1), multiplicity)


@lru_cache(maxsize=16)
def studentised_range(n_means: int) -> LargestT:
    """Return Tukey's distribution: that of all pairs of k independent, equally precise means.

    Their range exceeds r = w√2 with the chance k ∫ φ(z) [Φ(z)ᵏ⁻¹ − (Φ(z) − Φ(z − r))ᵏ⁻¹] dz.
    """
    z, step = np.linspace(-8.0, 16.0, 481, retstep=True)
    below = special.ndtr(z)
    far_below = special.ndtr(z - math.sqrt(2.0) * _RANGE_BOUNDS[:, None])
    with np.errstate(divide="ignore"):
        any_far_below = -np.expm1((n_means - 1) * np.log1p(-far_below / below))
    density_of_largest = n_means * below ** (n_means - 1) * np.exp(-0.5 * z**2)
    tails = any_far_below @ density_of_largest * step / math.sqrt(2.0 * math.pi)
    multiplicity = tails / (2.0 * special.ndtr(-_RANGE_BOUNDS))
    return LargestT(math.comb(n_means, 2), _RANGE_BOUNDS, multiplicity)


def multivariate_t(correlation: Floats) -> LargestT:
    """Return the distribution for q tests with any correlation matrix, (q, q), singular or not.

    Given that a test chosen at random has |Z| > w, let S count all that do. Then m(w) = q E[1 / S].
    The mean is taken over fixed Sobol points, so the result is the same each time.
    """
    n_tests = len(correlation)
    chosen, positions, normals = _points(n_tests)
    eigenvalues, eigenvectors = np.linalg.eigh(correlation)
    # Unlike the eigenvectors, the symmetric root changes smoothly with the correlations.
    z = (eigenvectors * np.sqrt(eigenvalues.clip(0.0))) @ eigenvectors.T @ normals
    slopes = correlation[:, chosen]
    residuals = z - slopes * z[chosen, np.arange(_N_POINTS)]
    multiplicity = []
    for bound in _SAMPLED_BOUNDS:
        checkpoint()
        beyond = -special.ndtri(positions * special.ndtr(-bound))
        counts = np.count_nonzero(np.abs(residuals + slopes * beyond) > bound, axis=0)
        multiplicity.append(n_tests * np.mean(1.0 / np.maximum(counts, 1)))
    return LargestT(n_tests, _SAMPLED_BOUNDS, np.array(multiplicity))


def _points(n_tests: int) -> tuple[np.ndarray, Floats, Floats]:
    """Return for each point a test, a position in its tail in (0, 1), and q standard normals."""
    from scipy.stats import qmc  # slow to import, and only this adjustment needs it

    # Half a step keeps the points away from zero.
    uniform = qmc.Sobol(n_tests + 1, bits=30, seed=1).random(_N_POINTS).T + 2.0**-31
    positions, chosen = np.modf(n_tests * uniform[0])
    return chosen.astype(np.intp), positions, special.ndtri(uniform[1:])
