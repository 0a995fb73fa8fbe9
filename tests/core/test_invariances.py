"""What must not change a fit, in every family."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from simulated_models import simulate

import tierfit
from tierfit.families import FAMILIES

every_family = pytest.mark.parametrize("family", FAMILIES)
quickly = settings(max_examples=8, deadline=None, derandomize=True, database=None)
seeds = st.integers(0, 10_000)
structures = st.sampled_from(["(1 | g)", "(1 + x | g)", "(1 | g/h)", "(1 | g) + (1 | c)"])
units = st.sampled_from([1e-6, 1e-3, -7.0, 1e6])


def fit(table, formula, family, **options):
    options.setdefault("method", "reml" if family == "gaussian" else "laplace")
    return tierfit.fit(table, formula, family=family, **options).result


def by_term(result):
    return {c.term: c for c in (*result.fixed, *result.thresholds)}


def assert_same(one, other, *, gap=0.0, scales=None, terms=None):
    assert one.converged and other.converged
    assert other.log_likelihood == pytest.approx(one.log_likelihood + gap, abs=1e-5)
    assert other.singular == one.singular
    for term, a in by_term(one).items():
        plain = term.split("/")[-1]
        if terms is None or plain in terms:
            b, scale = by_term(other)[term], (scales or {}).get(plain, 1.0)
            assert b.estimate / scale == pytest.approx(a.estimate, abs=1e-3 * a.se)
            assert b.se / abs(scale) == pytest.approx(a.se, rel=2e-3)
            assert b.df == pytest.approx(a.df, rel=2e-3)


@every_family
@quickly
@given(seeds, structures)
def test_the_order_of_rows_terms_and_labels(family, seed, random):
    table, rng = simulate(family, seed), np.random.default_rng(seed)
    labels = np.array([f"school {k}" for k in rng.permutation(table.g.max() + 1)])
    shuffled = table.assign(g=labels[table.g]).sample(frac=1, random_state=seed)
    assert_same(
        fit(table, f"y ~ x + w + {random}", family), fit(shuffled, f"y ~ {random} + w + x", family)
    )


@every_family
@quickly
@given(seeds, structures | st.just("(1 + x || g)"), units)
def test_a_predictor_in_other_units(family, seed, random, unit):
    table, formula = simulate(family, seed), f"y ~ x + w + {random}"
    one, other = fit(table, formula, family), fit(table.assign(x=table.x * unit), formula, family)
    gap = -math.log(abs(unit)) if family == "gaussian" else 0.0
    assert_same(one, other, gap=gap, scales={"x": 1 / unit})


@every_family
@quickly
@given(seeds, structures)
def test_a_shifted_predictor_with_its_interaction(family, seed, random):
    table, formula = simulate(family, seed), f"y ~ x * w + {random}"
    one, other = fit(table, formula, family), fit(table.assign(x=table.x + 1e6), formula, family)
    assert_same(one, other, terms={"x", "x:w"})


@pytest.mark.parametrize("method", ["ml", "reml"])
@quickly
@given(seeds, structures, units)
def test_a_gaussian_outcome_in_other_units(method, seed, random, unit):
    table, formula = simulate("gaussian", seed), f"y ~ x + w + {random}"
    one = fit(table, formula, "gaussian", method=method)
    other = fit(table.assign(y=(table.y + 1e6) * unit), formula, "gaussian", method=method)
    gap = -(len(table) - 3 * (method == "reml")) * math.log(abs(unit))
    assert_same(one, other, gap=gap, scales={"x": unit, "w": unit}, terms={"x", "w"})
    assert other.residual_variance == pytest.approx(one.residual_variance * unit**2, rel=1e-5)


@every_family
@quickly
@given(seeds, structures)
def test_rows_with_missing_values(family, seed, random):
    table = simulate(family, seed)
    gaps = table.head(9).assign(x=[np.nan, 50.0, 50.0] * 3)
    gaps = gaps.assign(y=gaps.y.where(gaps.index % 3 != 1), g=gaps.g.where(gaps.index % 3 != 2))
    holed = pd.concat([gaps, table]).assign(unused=np.nan)
    formula = f"y ~ center(x, g) + scale(w) + {random}"
    one, other = fit(table, formula, family), fit(holed, formula, family)
    assert (other.n_obs, other.n_dropped) == (len(table), 9)
    assert_same(one, other)


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
@pytest.mark.parametrize("method", ["auto", "laplace", "pql"])
def test_counts_and_their_single_trials(link, method):
    table = simulate("binomial", size=30).assign(x=lambda t: np.sign(t.x))
    counts = table.groupby(["g", "x"]).y.agg(yes="sum", n="size").reset_index()
    one = fit(table, "y ~ x + (1 | g)", "binomial", link=link, method=method)
    other = fit(
        counts.assign(no=counts.n - counts.yes),
        "cbind(yes, no) ~ x + (1 | g)",
        "binomial",
        link=link,
        method=method,
    )
    for a, b in zip(one.fixed, other.fixed, strict=True):
        assert (b.estimate, b.se, b.df) == pytest.approx((a.estimate, a.se, a.df), rel=1e-4)
    np.testing.assert_allclose(other.random[0].covariance, one.random[0].covariance, rtol=1e-4)


@every_family
@quickly
@given(seeds, structures)
def test_random_terms_never_lower_the_likelihood(family, seed, random):
    table = simulate(family, seed)
    table["y"] = np.random.default_rng(seed).permutation(table.y)  # so that variances are near 0
    method = "ml" if family == "gaussian" or random == "(1 | g)" else "laplace"
    with_groups = fit(table, f"y ~ x + {random}", family, method=method)
    assert with_groups.converged
    assert (
        with_groups.log_likelihood >= fit(table, "y ~ x", family, method="ml").log_likelihood - 1e-7
    )


@pytest.mark.parametrize(("family", "n_groups"), [("gaussian", 9000), ("binomial", 1200)])
def test_the_number_of_threads(family, n_groups, monkeypatch):
    table, results = simulate(family, n_groups=n_groups), []
    for threads in ("1", "2", "3"):
        monkeypatch.setenv("TIERFIT_THREADS", threads)
        results.append(fit(table, "y ~ x + w + (1 + x | g)", family))
    assert results[0] == results[1] == results[2]
