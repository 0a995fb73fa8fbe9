"""Kenward–Roger and CR2 against their textbook formulas in full matrices."""

import numpy as np
import pandas as pd
import pytest
from dense_models import STRUCTURES, balanced, dense, figures, schools, stacked
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import linalg, special, stats

import tierfit
from tierfit.errors import InputError
from tierfit.families import family_names
from tierfit.inference.fixed.cluster_robust import cluster_robust
from tierfit.inference.fixed.contrasts import contrasts
from tierfit.inference.fixed.kenward_roger import kenward_roger
from tierfit.inference.fixed.type3 import type3_tests
from tierfit.schemas.coefficient_tests import (
    ClusterRobustRequest,
    ContrastsRequest,
    KenwardRogerRequest,
    Type3Request,
)


def adjusted(fit):
    return figures(kenward_roger(fit, KenwardRogerRequest()).coefficients, "se", "df")


def robust(fit, cluster=None):
    result = cluster_robust(fit, ClusterRobustRequest(cluster=cluster))
    return figures(result.coefficients, "se", "df")


def dense_kenward_roger(fit):
    x, v, slopes = dense(fit)
    inverse = np.linalg.inv(v)
    t = inverse @ x
    phi = np.linalg.inv(x.T @ t)
    projected = [(inverse - t @ phi @ t.T) @ g for g in slopes]
    w = np.linalg.inv([[np.vdot(a, b.T) / 2 for a in projected] for b in projected])
    first = [t.T @ g @ t for g in slopes]
    u = sum(
        w[i, j] * (t.T @ slopes[i] @ inverse @ slopes[j] @ t - first[i] @ phi @ first[j])
        for i, j in np.ndindex(w.shape)
    )
    change = np.array([np.diag(phi @ each @ phi) for each in first])
    df = 2 * np.diag(phi) ** 2 / np.einsum("ik,ij,jk->k", change, w, change)
    return np.column_stack([np.sqrt(np.diag(phi + 2 * phi @ u @ phi)), df])


def dense_cr2(x, v, y, clusters):
    """The covariance, and the df of any hypothesis."""
    t = np.linalg.solve(v, x)
    phi = np.linalg.inv(x.T @ t)
    maker = np.eye(len(y)) - x @ phi @ t.T
    maps = []
    for label in np.unique(clusters):
        at = np.flatnonzero(clusters == label)
        own = v[np.ix_(at, at)]
        d = linalg.cholesky(own)
        values, axes = np.linalg.eigh(d @ (own - x[at] @ phi @ x[at].T) @ d.T)
        root = axes * np.where(values > 1e-9, np.abs(values) ** -0.5, 0.0) @ axes.T
        maps.append(phi @ t[at].T @ d.T @ root @ d @ maker[at])
    maps = np.array(maps)

    def df(weights):
        scaled = np.linalg.solve(np.linalg.cholesky(weights @ phi @ weights.T), weights) @ maps
        between = np.einsum("isn,jtn->ijst", scaled @ v, scaled)
        total = np.einsum("ijst,ijts->", between, between)
        total += (np.einsum("ijss->ij", between) ** 2).sum()
        return len(weights) * (len(weights) + 1) / total

    return (maps @ y).T @ (maps @ y), df


def errors_and_df(covariance, df):
    each = np.eye(len(covariance))[:, None]
    return np.column_stack([np.sqrt(np.diag(covariance)), [df(row) for row in each]])


def dense_robust(fit, clusters):
    return errors_and_df(*dense_cr2(*dense(fit)[:2], fit.design.outcome.values, clusters))


@pytest.mark.parametrize("random", STRUCTURES)
def test_kenward_roger_equals_the_dense_formulas(random):
    fit = tierfit.fit(schools(), f"y ~ x * w + a + {random}")
    assert adjusted(fit) == pytest.approx(dense_kenward_roger(fit), rel=1e-6)


@pytest.mark.parametrize("sd", [1.0, 1e3, 1e4])
def test_kenward_roger_keeps_its_digits_when_crossed_groups_differ_hugely(sd):
    """In a full two-way table, a predictor of one factor is tested on that factor's means."""
    rng, (person, item) = np.random.default_rng(0), np.indices((20, 8)).reshape(2, -1)
    effects = sd * (rng.normal(size=20)[person] + rng.normal(size=8)[item])
    table = pd.DataFrame({"y": rng.normal(effects), "person": person, "item": item, "w": item % 2})
    row = tierfit.fit(table, "y ~ w + (1 | person) + (1 | item)").result.fixed[1]
    means = table.groupby("item").y.mean()
    exact = stats.ttest_ind(means[1::2], means[::2])
    assert (row.df, row.p_value) == pytest.approx((exact.df, exact.pvalue), rel=2e-3)


def test_kenward_roger_at_a_zero_variance():
    table = schools()
    table["y"] -= table.groupby("school").y.transform("mean")
    fit = tierfit.fit(table, "y ~ x + w + (1 | school)")
    assert fit.result.singular
    assert adjusted(fit) == pytest.approx(dense_kenward_roger(fit), rel=1e-6)


@pytest.mark.parametrize("n_groups", [4, 6, 30_000])
def test_a_balanced_trial_gets_the_t_test_of_its_group_means(n_groups):
    table = balanced(n_groups)
    means = table.groupby("g").y.mean()
    exact = stats.ttest_ind(means[1::2], means[::2])
    fit = tierfit.fit(table, "y ~ treated + (1 | g)")
    expected = [(means[1::2].mean() - means[::2].mean()) / exact.statistic, n_groups - 2]
    assert adjusted(fit)[1] == pytest.approx(expected, rel=1e-4)
    assert robust(fit)[1] == pytest.approx(expected, rel=1e-7)
    for errors in ("model", "kenward_roger", "cr2"):
        (test,) = type3_tests(fit, Type3Request(errors=errors)).tests
        assert (test.f, test.df_den) == pytest.approx((exact.statistic**2, exact.df), rel=1e-3)


def test_kenward_roger_refits_by_reml_and_refuses_other_families():
    table, formula = schools(), "y ~ x + (x | school)"
    result = kenward_roger(tierfit.fit(table, formula, method="ml"), KenwardRogerRequest())
    assert [note.code for note in result.notes] == ["refitted_reml"]
    assert figures(result.coefficients, "se", "df") == pytest.approx(
        adjusted(tierfit.fit(table, formula))
    )
    with pytest.raises(InputError, match=r"only for: gaussian\. .* cluster-robust errors"):
        tierfit.fit(table, "passed ~ x + (1 | school)", family="binomial").kenward_roger()


@pytest.mark.parametrize(
    ("random", "cluster"),
    [
        *((f"+ {random}", "school") for random in STRUCTURES[:4]),
        ("+ (1 | region) + (x | school) + (1 | class)", "region"),
        ("+ (x | class)", "school"),
        ("+ (1 | class) + (1 | school:b)", "school"),
        ("", "rater"),
    ],
)
def test_cr2_equals_the_dense_formulas(random, cluster):
    table = schools()
    fit = tierfit.fit(table, f"y ~ x * w + a {random}")
    assert robust(fit, cluster) == pytest.approx(dense_robust(fit, table[cluster]), rel=1e-5)


def test_cr2_with_many_clusters_of_low_leverage():
    table = schools(n=600).assign(pair=np.arange(600) // 2)
    table["y"] += np.random.default_rng(3).normal(size=300)[table.pair] * 2
    fit = tierfit.fit(table, "y ~ x + w + (1 | pair)")
    assert robust(fit) == pytest.approx(dense_robust(fit, table.pair), rel=1e-6)


def test_cr2_joint_test_is_the_approximate_hotelling_test():
    table = schools()
    fit = tierfit.fit(table, "y ~ x + a + (x | school)")
    covariance, df = dense_cr2(*dense(fit)[:2], table.y.to_numpy(), table.school)
    slopes, eta = fit.estimates.coefficients[1:], df(np.eye(4)[1:])
    wald = slopes @ np.linalg.solve(covariance[1:, 1:], slopes)
    joint = contrasts(fit, ContrastsRequest(errors="cr2")).joint
    assert (joint.f, joint.df_den) == pytest.approx((wald * (eta - 2) / eta / 3, eta - 2), rel=1e-5)


def test_cluster_dummies_get_no_robust_error_but_the_slope_does():
    table = schools()
    fit = tierfit.fit(table, "y ~ x + factor(school)")
    result = cluster_robust(fit, ClusterRobustRequest(cluster="school"))
    assert [c.term for c in result.coefficients if c.se] == ["x"]
    assert "single_cluster" in [note.code for note in result.notes]
    assert robust(fit, "school")[1] == pytest.approx(dense_robust(fit, table.school)[1], rel=1e-5)


def test_controls_without_a_group_are_clusters_of_their_own():
    table = schools()
    table["tutor"] = table.school.where(table.treated == 1)
    fit = tierfit.fit(table, "y ~ treated + x + (0 + treated | tutor)")
    clusters = table.tutor.fillna(pd.Series(100 + np.arange(len(table))))
    assert robust(fit) == pytest.approx(dense_robust(fit, clusters), rel=1e-5)
    assert adjusted(fit) == pytest.approx(dense_kenward_roger(fit), rel=1e-6)


@pytest.mark.parametrize(("family", "outcome"), [("binomial", "passed"), ("poisson", "count")])
def test_single_level_cr2_is_that_of_the_working_linear_model(family, outcome):
    table = schools()
    fit = tierfit.fit(table, f"{outcome} ~ x + w", family=family)
    x = stacked(fit.design.fixed.values, len(table))
    mean = (special.expit if family == "binomial" else np.exp)(x @ fit.estimates.coefficients)
    sd = np.sqrt(mean * (1 - mean) if family == "binomial" else mean)
    pearson = (table[outcome].to_numpy() - mean) / sd
    expected = dense_cr2(x * sd[:, None], np.eye(len(x)), pearson, table.school)
    assert robust(fit, "school") == pytest.approx(errors_and_df(*expected), rel=1e-4)


@pytest.mark.parametrize("random", ["", "+ (1 | g)"])
@pytest.mark.parametrize("family", family_names(lambda family: not family.is_linear))
def test_under_a_true_model_the_sandwich_nears_the_model_based_errors(family, random):
    rng = np.random.default_rng(5)
    g, x = np.repeat(np.arange(1500), 6), rng.normal(size=9000)
    eta = 0.8 + 0.5 * x + bool(random) * 0.8 * rng.normal(size=1500)[g]
    y = {
        "binomial": lambda: (eta + rng.logistic(size=9000) > 0) * 1,
        "ordinal": lambda: np.digitize(eta + rng.logistic(size=9000), [-1, 0, 2]),
        "multinomial": lambda: (np.outer(eta, [0, 1, 0.5]) + rng.gumbel(size=(9000, 3))).argmax(1),
        "poisson": lambda: rng.poisson(np.exp(eta)),
        "gamma": lambda: np.exp(eta) * rng.gamma(2, 0.5, size=9000),
        "negative_binomial": lambda: rng.poisson(np.exp(eta) * rng.gamma(2, 0.5, size=9000)),
    }[family]()
    table = pd.DataFrame({"y": y, "x": x, "g": g})
    fit = tierfit.fit(table, f"y ~ x {random}", family=family)
    assert robust(fit, "g")[:, 0] == pytest.approx(fit.estimates.errors, rel=0.08)


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.integers(0, 99), st.integers(-6, 6), st.integers(-6, 6), st.sampled_from([0.0, 1e6]))
def test_units_and_the_order_of_rows_change_nothing(seed, x_power, y_power, shift):
    table, formula = schools(seed), "y ~ x + w + (x | school)"
    other = table.assign(x=(table.x + shift) * 10.0**x_power, y=(table.y + shift) * 10.0**y_power)
    fits = tierfit.fit(table, formula), tierfit.fit(other.iloc[::-1], formula)
    units = [[10.0 ** (y_power - x_power), 1.0], [10.0**y_power, 1.0]]
    for method in (adjusted, robust):
        assert method(fits[1])[1:] / units == pytest.approx(method(fits[0])[1:], rel=1e-3)


@pytest.mark.parametrize(
    ("formula", "cluster", "message"),
    [
        ("y ~ x", None, "name the column"),
        ("y ~ x", "schol", "Did you mean 'school'"),
        ("y ~ x", "gappy", "missing in row 4"),
        ("y ~ x", "one", "only one cluster"),
        ("y ~ x + (1 | school)", "class", "reach across"),
        ("y ~ x + (1 | school) + (1 | rater)", None, "reach across"),
    ],
)
def test_unusable_clusters_are_refused(formula, cluster, message):
    table = schools().assign(one=1, gappy=lambda t: t.school.where(t.index != 3))
    table.loc[0, "x"] = np.nan
    with pytest.raises(InputError, match=message):
        robust(tierfit.fit(table, formula), cluster)
