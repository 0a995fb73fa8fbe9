"""The default's tests of one slope and of all, where groups are few."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from simulated_models import simulate

import tierfit


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
@pytest.mark.parametrize("random", ["(1 | g)", "(1 + x | g)"])
def test_further_analyses_use_the_summarys_errors(family, random):
    fit = tierfit.fit(simulate(family, n_groups=10), f"y ~ x + w + {random}", family=family)
    row, test = fit.result.fixed[2], fit.type3_tests().tests[-1]
    assert (test.term, test.df_den) == ("w", pytest.approx(row.df))
    assert test.p_value == pytest.approx(row.p_value)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_all_slopes_are_tested_as_the_only_one_is(family):
    result = tierfit.fit(simulate(family, n_groups=8), "y ~ w + (1 | g)", family=family).result
    wald, row = result.measures.wald, result.fixed[1]
    assert (wald.p_value, wald.df_den) == pytest.approx((row.p_value, row.df))


def test_without_groups_that_test_is_the_f_test_of_least_squares():
    table = simulate("gaussian", n_groups=4, size=5)
    columns = np.column_stack([np.ones(len(table)), table.x, table.w])
    rss, df = np.linalg.lstsq(columns, table.y)[1][0], len(table) - 3
    f = (table.y.var() * (df + 2) - rss) / 2 / (rss / df)
    wald = tierfit.fit(table, "y ~ x + w").result.measures.wald
    assert (wald.p_value, wald.df_den) == pytest.approx((stats.f.sf(f, 2, df), df))


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_true_nulls_are_rejected_at_their_level(family):
    random, g, found = np.random.default_rng(0), np.arange(10).repeat(20), []
    for _ in range(600):
        u, *w = random.normal(size=(4, 10))[:, g]
        y = u + random.normal(size=g.size) if family == "gaussian" else random.poisson(np.exp(u))
        table = pd.DataFrame({"y": y, "g": g} | dict(zip("abc", w, strict=True)))
        result = tierfit.fit(table, "y ~ a + b + c + (1 | g)", family=family).result
        found.append([test.p_value < 0.05 for test in (*result.fixed[1:], result.measures.wald)])
    *singles, joint = np.mean(found, axis=0)
    assert 0.035 < np.mean(singles) < 0.065 and 0.03 < joint < 0.07


def test_a_slope_on_one_df_decides_the_df_of_all():
    table = simulate("gaussian", n_groups=3)
    result = tierfit.fit(table, "y ~ center(x, g) + w + (1 | g)", errors="model").result
    assert result.fixed[-1].df < 1.1
    assert result.measures.wald.df_den == pytest.approx(result.fixed[-1].df, rel=1e-9)
