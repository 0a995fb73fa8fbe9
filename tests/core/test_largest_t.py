"""The distribution of the largest |t|, against SciPy and against direct integration."""

import numpy as np
import pytest
from scipy import special, stats

from tierfit.inference.largest_t import multivariate_t, studentised_range

STATISTICS = np.array([0.0, 0.3, 1.0, 2.0, 2.7, 3.5, 5.0])


@pytest.mark.parametrize("n_means", [3, 10, 200])
@pytest.mark.parametrize("df", [1.0, 2.5, 14.0, 900.0, np.inf])
def test_tukey_s_distribution_is_the_studentised_range(n_means, df):
    largest = studentised_range(n_means)
    theirs = stats.studentized_range(n_means, df)
    ours = largest.p_values(STATISTICS, np.full(STATISTICS.size, df))
    assert ours == pytest.approx(theirs.sf(np.sqrt(2) * STATISTICS), rel=1e-5)
    (critical,) = largest.critical_values(np.array([df]), 0.9)
    assert theirs.cdf(np.sqrt(2) * critical) == pytest.approx(0.9, abs=1e-6)


def one_factor_tail(loadings, statistic, df):
    """P(max |T| > t) if the correlations are products of loadings, as Dunnett wrote it."""
    z, step = np.linspace(-12, 12, 1201, retstep=True)
    log_s, log_step = np.linspace(-9, 2, 551, retstep=True)
    s = np.exp(log_s)
    density = stats.chi(df, scale=df**-0.5).pdf(s) * s * log_step
    log_inside = 0.0
    for loading in loadings:
        sd = np.sqrt(1 - loading**2)
        outside = sum(
            special.ndtr((c * z - statistic * s[:, None]) / sd) for c in (loading, -loading)
        )
        log_inside += np.log1p(-np.minimum(outside, 1 - 1e-16))
    return density @ -np.expm1(log_inside) @ stats.norm.pdf(z) * step


@pytest.mark.parametrize(
    "loadings",
    [[0.7, 0.7], [0.95, 0.3, -0.6], [0.99] * 4, [0.0] * 5, np.linspace(0.4, 0.9, 20), [0.7] * 100],
)
@pytest.mark.parametrize("df", [3.0, 60.0])
def test_the_multivariate_t_agrees_with_dunnett_s_integral(loadings, df):
    correlation = np.outer(loadings, loadings)
    np.fill_diagonal(correlation, 1.0)
    largest = multivariate_t(correlation)
    statistics = np.append(STATISTICS, 8.0)
    expected = [one_factor_tail(loadings, statistic, df) for statistic in statistics]
    ours = largest.p_values(statistics, np.full(statistics.size, df))
    assert ours == pytest.approx(expected, rel=5e-3, abs=0)
    (critical,) = largest.critical_values(np.array([df]), 0.95)
    assert one_factor_tail(loadings, critical, df) == pytest.approx(0.05, rel=5e-3)


def test_all_pairs_of_equal_means_have_tukey_s_distribution_though_their_matrix_is_singular():
    first, second = np.triu_indices(5, 1)
    weights = np.eye(5)[first] - np.eye(5)[second]
    df = np.full(STATISTICS.size, 12.0)
    ours = multivariate_t(weights @ weights.T / 2).p_values(STATISTICS, df)
    assert ours == pytest.approx(studentised_range(5).p_values(STATISTICS, df), rel=3e-3)
