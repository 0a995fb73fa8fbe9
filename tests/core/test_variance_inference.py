"""Variance components' errors and tests, and profile intervals."""

import numpy as np
import pytest
from dense_models import balanced, dense, figures, mean_squares, schools
from scipy import optimize, stats

import tierfit
from tierfit.errors import InputError
from tierfit.inference.profile.intervals import profile_intervals
from tierfit.inference.variances.components import variance_components
from tierfit.inference.variances.random_tests import random_term_tests
from tierfit.schemas.likelihood_inference import ProfileRequest, RandomTestsRequest

CRITICAL = stats.chi2.ppf(0.95, 1)


def profile(fit, **keys):
    return {i.parameter: i for i in profile_intervals(fit, ProfileRequest(**keys)).intervals}


def test_one_way_variances_have_the_anova_errors():
    table = balanced()
    between, within = mean_squares(table)
    found = variance_components(tierfit.fit(table, "y ~ 1 + (1 | g)")).variances
    errors = np.sqrt([2 * (between**2 / 7 + within**2 / 32) / 25, 2 * within**2 / 32])
    assert figures(found, "se") == pytest.approx(errors, rel=1e-3)
    assert found[1].upper == pytest.approx(within * np.exp(1.959964 / 4), rel=1e-3)


@pytest.mark.parametrize("random", ["(x | school)", "(x | school) + (1 | rater)"])
def test_variance_errors_invert_the_observed_information(random):
    table = schools()
    fit = tierfit.fit(table, f"y ~ x + {random}")
    x, v, slopes = dense(fit)
    t = np.linalg.solve(v, x)
    p = np.linalg.inv(v) - t @ np.linalg.solve(x.T @ t, t.T)
    r = p @ table.y.to_numpy()
    spread = np.linalg.inv(
        [[r @ a @ p @ b @ r - np.vdot(p @ a, b @ p) / 2 for a in slopes] for b in slopes]
    )
    result = variance_components(fit)
    (pair,) = result.correlations
    found = [*figures(result.variances, "se"), pair.covariance_se]
    assert sorted(found) == pytest.approx(sorted(np.sqrt(np.diag(spread))), rel=2e-3)
    (first, both), (_, second) = fit.result.random[-1].covariance
    slope = pair.correlation * np.array([-0.5 / first, 1 / both, -0.5 / second])
    assert pair.se == pytest.approx(np.sqrt(slope @ spread[-3:, -3:] @ slope), rel=2e-3)


def test_a_zero_variance_has_no_wald_interval_but_a_profile_and_a_test():
    table = balanced()
    table["y"] -= table.groupby("g").y.transform("mean")
    fit = tierfit.fit(table, "y ~ 1 + (1 | g)")
    result = variance_components(fit)
    assert (result.variances[0].variance, result.variances[0].se) == (0.0, None)
    assert [note.code for note in result.notes] == ["variance_on_boundary"]
    assert random_term_tests(fit, RandomTestsRequest()).tests[0].p_value == 1.0
    found = profile(fit)["sd((Intercept) | g)"]
    assert found.lower == 0.0 < found.upper


def test_the_one_way_test_halves_the_p_value_of_its_closed_form():
    table = balanced(between=0.6)
    between, within = mean_squares(table)
    statistic = 39 * np.log(table.y.var()) - 7 * np.log(between) - 32 * np.log(within)
    (test,) = random_term_tests(tierfit.fit(table, "y ~ 1 + (1 | g)"), RandomTestsRequest()).tests
    assert (test.statistic, test.p_value) == pytest.approx(
        (statistic, stats.chi2.sf(statistic, 1) / 2), rel=1e-5
    )


@pytest.mark.parametrize(
    ("outcome", "family", "random", "simpler"),
    [
        ("y", "gaussian", "(x | school)", ["(1 | school)", "(x || school)", "1"]),
        ("y", "gaussian", "(x || school)", ["(0 + x | school)", "(1 | school)", "1"]),
        ("y", "gaussian", "(a | school)", ["(1 | school)", "(a || school)", "1"]),
        ("y", "gaussian", "(1 | school) + (1 | rater)", ["(1 | school)", "(1 | rater)"]),
        ("passed", "binomial", "(x | school)", ["(1 | school)", "(x || school)", "1"]),
        ("choice", "multinomial", "(1 | school)", ["1"]),
    ],
)
def test_random_terms_are_tested_against_the_models_without_them(outcome, family, random, simpler):
    keys = {"family": family, "method": "reml" if family == "gaussian" else "ml"}
    full, *others = (
        tierfit.fit(schools(), f"{outcome} ~ x + {terms}", **keys) for terms in (random, *simpler)
    )
    tests = random_term_tests(full, RandomTestsRequest()).tests
    for test, other in zip(tests, others, strict=True):
        statistic = 2 * (full.result.log_likelihood - other.result.log_likelihood)
        df = full.result.n_parameters - other.result.n_parameters
        tails = np.nan_to_num(stats.chi2.sf(statistic, [df - test.chi_bar, df]))
        assert test.chi_bar == (test.dropped != "correlations")
        assert (test.df, test.statistic) == pytest.approx((df, statistic), abs=1e-4)
        assert test.p_value == pytest.approx(tails.mean(), rel=1e-3)


def test_a_regression_has_closed_form_profiles():
    table = schools(n=30)
    fit = tierfit.fit(table, "y ~ x")
    slope, found = fit.result.fixed[1], profile(fit, level=0.9)
    critical = stats.chi2.ppf(0.9, 1)
    margin = slope.se * np.sqrt(28 * np.expm1(critical / 30))
    assert figures([found["x"]], "lower", "upper") - slope.estimate == pytest.approx(
        [-margin, margin], rel=1e-4
    )
    sd = found["sd(residual)"]
    ratios = (sd.estimate / np.array([sd.lower, sd.upper])) ** 2
    assert 30 * (ratios - 1 - np.log(ratios)) == pytest.approx([critical] * 2, rel=1e-3)


@pytest.mark.parametrize(("seed", "n"), [(0, 120), (2, 48), (3, 48), (16, 48), (19, 48), (46, 48)])
def test_every_limit_is_a_root_of_the_brute_force_profile(seed, n):
    table = schools(seed, n)
    fit = tierfit.fit(table, "y ~ x + (x | school)", method="ml")
    z = np.column_stack([np.ones(n), table.x])
    same, y = table.school.to_numpy()[:, None] == table.school.to_numpy(), table.y.to_numpy()

    def deviance(free, k, value):
        b0, b1, s0, s1, r, sigma = np.insert(free, k, value)
        v = same * (z @ [[s0**2, r * s0 * s1], [r * s0 * s1, s1**2]] @ z.T) + sigma**2 * np.eye(n)
        e = y - z @ [b0, b1]
        return np.linalg.slogdet(2 * np.pi * v)[1] + e @ np.linalg.solve(v, e)

    found = list(profile(fit).values())
    bounds = [(None, None)] * 2 + [(0, None)] * 2 + [(-1, 1), (0.05, None)]
    for k, interval in enumerate(found):
        others = bounds[:k] + bounds[k + 1 :]
        for limit, bound in zip((interval.lower, interval.upper), bounds[k], strict=True):
            spreads = [(1, 0.5, -0.8), (1, 0.5, 0.8), (0.1, 1, 0), (1.5, 1.5, 0)]
            starts = [np.delete([0, 0, *spread, 1.5], k) for spread in spreads]
            best = min(
                optimize.minimize(deviance, s, (k, limit), bounds=others).fun for s in starts
            )
            excess = best + 2 * fit.result.log_likelihood - CRITICAL
            assert excess < 2e-3 if limit == bound else abs(excess) < 2e-3, (interval, limit)


@pytest.mark.parametrize(
    ("outcome", "family", "random"),
    [
        ("passed", "binomial", "(x | school)"),
        ("grade", "ordinal", "(1 | school)"),
        ("count", "poisson", "(1 | school) + (1 | rater)"),
        ("count", "negative_binomial", "(1 | school/class)"),
        ("y", "gaussian", "(1 | school) + (1 | rater)"),
    ],
)
def test_a_slope_held_at_its_limit_costs_the_critical_deviance(outcome, family, random):
    keys = {"family": family, "method": "ml" if family == "gaussian" else "laplace"}
    table = schools()
    fit = tierfit.fit(table, f"{outcome} ~ x + w + {random}", **keys)
    found = profile(fit)
    assert all(i.lower <= i.estimate <= i.upper for i in found.values())
    for limit in (found["w"].lower, found["w"].upper):
        formula = f"{outcome} ~ x + offset(held) + {random}"
        held = tierfit.fit(table.assign(held=limit * table.w), formula, **keys)
        lost = 2 * (fit.result.log_likelihood - held.result.log_likelihood)
        assert lost == pytest.approx(CRITICAL, abs=2e-3)


@pytest.mark.parametrize("family", ["ordinal", "multinomial"])
def test_thresholds_and_log_odds_have_binomial_profiles(family):
    table = schools()
    counts = np.bincount(table.grade)
    found = profile(tierfit.fit(table, "grade ~ 1", family=family))
    name, events, rest = {
        "ordinal": ("1|2", counts[:2].sum(), counts[2:].sum()),
        "multinomial": ("2/(Intercept)", counts[2], counts[0]),
    }[family]
    logits = figures([found[name]], "estimate", "lower", "upper")
    values = events * logits - (events + rest) * np.logaddexp(0, logits)
    assert 2 * (values[0] - values[1:]) == pytest.approx([CRITICAL] * 2, abs=1e-3)


def test_profiles_follow_units_and_say_that_reml_was_refitted():
    table, formula = schools(), "y ~ x + (x | school)"
    other = table.assign(y=table.y * 1e6, x=(table.x + 1e6) * 1e-4)
    names = ["x", "sd(x | school)", "sd(residual)"]
    result = profile_intervals(tierfit.fit(other, formula), ProfileRequest(parameters=names))
    assert [note.code for note in result.notes] == ["profiled_by_ml"]
    plain = profile(tierfit.fit(table, formula, method="ml"), parameters=names).values()
    assert figures(result.intervals, "lower", "upper") / [[1e10], [1e10], [1e6]] == pytest.approx(
        figures(plain, "lower", "upper"), rel=1e-3
    )


def test_what_cannot_be_profiled_or_tested_is_refused():
    table = schools()
    quasi = tierfit.fit(table, "passed ~ x + (1 | school)", family="binomial", method="pql")
    with pytest.raises(InputError, match="'pql' has none"):
        profile(quasi)
    with pytest.raises(InputError, match="'pql' has none"):
        random_term_tests(quasi, RandomTestsRequest())
    with pytest.raises(InputError, match="separation"):
        profile(tierfit.fit(table.assign(passed=table.x > 0), "passed ~ x", family="binomial"))
    with pytest.raises(InputError, match="no parameter 'z'"):
        profile(tierfit.fit(table, "y ~ x"), parameters=["z"])
    with pytest.raises(InputError, match="no random term"):
        tierfit.fit(table, "y ~ x").random_term_tests()
    with pytest.raises(InputError, match="no grouping factor 'town'"):
        tierfit.fit(table, "y ~ (1 | school)").random_term_tests(groups=["school", "town"])
