"""The default's wider errors, and the test of all slopes, where groups are few."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from simulated_models import simulate

import tierfit
from core.designs import note_codes
from tierfit.families import family_names
from tierfit.report.exports.methods import methods_paragraph


def both(table, right, family, **keys):
    """The default's result, and that of the same method by its name."""
    keys["family"] = family
    if family != "gaussian" and "+ (1 | c)" not in right:
        keys["quadrature_points"] = 3 if "sampling_weights" in keys else 1
    default = tierfit.fit(table, f"y ~ {right}", **keys).result
    usual = tierfit.fit(table, f"y ~ {right}", method=default.method, **keys)
    assert [c.estimate for c in default.fixed] == [c.estimate for c in usual.result.fixed]
    assert "few_groups" not in note_codes(usual.result)
    return default, usual.result


def stretches(default, usual):
    pairs = zip(default.thresholds + default.fixed, usual.thresholds + usual.fixed, strict=True)
    return {ours.term.split("/")[-1]: ours.se / plain.se for ours, plain in pairs}


@pytest.mark.parametrize(
    ("family", "right", "n_groups"),
    [
        ("gaussian", "x + w + (1 + x | g)", 54),
        ("ordinal", "x + (1 + x | g)", 10),
        ("binomial", "x + w + (1 | g)", 36),
    ],
)
def test_other_errors_are_the_usual_ones(family, right, n_groups):
    default, usual = both(simulate(family, n_groups=n_groups), right, family)
    assert (default.fixed, default.thresholds) == (usual.fixed, usual.thresholds)
    assert "few_groups" not in note_codes(default)
    assert "few groups" not in methods_paragraph(default)


@pytest.mark.parametrize("family", family_names(lambda family: not family.is_linear))
def test_a_group_level_predictor_gets_the_factor_of_reml(family):
    default, usual = both(simulate(family, n_groups=10, size=60), "x + w + (1 | g)", family)
    found = stretches(default, usual)
    assert found["w"] == pytest.approx((10 / 8) ** 0.5, abs=0.003)
    assert found["x"] == pytest.approx(1.0)
    assert "few groups" in methods_paragraph(default)


def test_that_factor_is_remls_in_a_balanced_linear_model():
    table = simulate("gaussian", n_groups=10, size=60).groupby("g").head(30)
    reml, ml = (tierfit.fit(table, "y ~ w + (1 | g)", method=m).result for m in ("reml", "ml"))
    assert stretches(reml, ml)["w"] == pytest.approx((10 / 8) ** 0.5, 1e-5)


@pytest.mark.parametrize(
    ("right", "expected"),
    [
        ("x * w + (1 + x | g)", {"x": 10 / 8, "w": 10 / 8, "x:w": 10 / 8}),
        ("x + v + (1 | g) + (1 | c)", {"x": 1.0, "v": 7 / 5}),
        ("x + w + (1 | d/g)", {"x": 1.0, "w": 1.0}),
    ],
)
def test_each_equation_has_its_own_factor(right, expected):
    table = simulate("poisson", n_groups=10, size=200).assign(v=lambda rows: np.sin(rows.c))
    found = stretches(*both(table, right, "poisson"))
    assert {term: found[term] ** 2 for term in expected} == pytest.approx(expected, abs=0.01)


def test_a_variance_of_zero_is_not_understated():
    g = np.arange(10).repeat(20)
    table = pd.DataFrame({"y": np.arange(200) % 20 < 8 + g // 5, "w": g, "g": g})
    default, usual = both(table, "w + (1 | g)", "binomial")
    assert default.singular and default.fixed == usual.fixed


@pytest.mark.parametrize("family", ["binomial", "ordinal"])
@pytest.mark.parametrize("right", ["x + w + (1 | g)", "x * w + (1 + x | g)"])
def test_the_widening_does_not_depend_on_where_a_predictor_is_zero(family, right):
    table = simulate(family, n_groups=10, size=60)
    near, far = (
        tierfit.fit(
            table.assign(x=table.x + shift, w=table.w - shift), f"y ~ {right}", family=family
        )
        for shift in (0, 200)
    )
    assert far.result.fixed[-1].se == pytest.approx(near.result.fixed[-1].se, 1e-3)
    assert far.result.measures.wald.statistic == pytest.approx(
        near.result.measures.wald.statistic, 1e-3
    )
    found, expected = (fit.predict(groups="typical").predicted[0].se for fit in (far, near))
    assert found == pytest.approx(expected, 1e-3)


def test_thresholds_widen_together_and_cell_means_as_the_intercept_does():
    table = simulate("ordinal", n_groups=10, size=60)
    estimates = tierfit.fit(table, "y ~ x + w + (1 | g)", family="ordinal").estimates
    added = (estimates.covariance - estimates.uncorrected.covariance)[:3, :3]
    assert added == pytest.approx(np.full((3, 3), added[0, 0])) and added[0, 0] > 0.001

    table = simulate("binomial", n_groups=10, size=60).assign(f=lambda rows: rows.c % 3 == 0)
    usual, cells = (
        {c.term: c.se for c in both(table, f"{right} + (1 | g)", "binomial")[0].fixed}
        for right in ("w + f", "0 + w + f")
    )
    assert [cells["w"], cells["f[FALSE]"]] == pytest.approx(
        [usual["w"], usual["(Intercept)"]], 1e-3
    )


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
@pytest.mark.parametrize("random", ["(1 | g)", "(1 + x | g)"])
def test_further_analyses_use_the_widened_errors(family, random):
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


def poisson_table():
    table = simulate("poisson", n_groups=12, size=80)
    extra = {
        "f": table.c % 2 == 0,
        "sector": table.g % 3,
        "v": np.sin(table.g),
        "z": np.cos(table.c),
    }
    return table.assign(**extra)


@pytest.mark.parametrize(
    ("right", "other", "weights"),
    [
        ("factor(sector) + (1 | g)", "0 + factor(sector) + (1 | g)", {}),
        ("f + w + v + (f || g)", "f + v + w + (f || g)", {}),
        ("x * (w + v) + z * w + (x + z | g)", "x * (w + v) + z * w + (z + x | g)", {}),
    ],
)
def test_the_widening_does_not_depend_on_how_a_model_is_written(right, other, weights):
    table = poisson_table().assign(weight=lambda rows: 1.0 + rows.g % 4)
    keys = {"family": "poisson", "sampling_weights": weights}
    one, two = (tierfit.fit(table, f"y ~ {each}", **keys) for each in (right, other))
    assert "few_groups" in note_codes(one.result)
    found, expected = (fit.predict(groups="typical").predicted[0].se for fit in (one, two))
    assert found == pytest.approx(expected, 2e-3)


def test_random_cell_means_hold_an_intercept():
    found = stretches(*both(poisson_table(), "f + w + v + (0 + f | g)", "poisson"))
    assert found["v"] ** 2 >= 12 / 9 - 0.02


def test_a_slope_that_follows_the_intercept_is_widened_too():
    table = poisson_table()
    effects = np.random.default_rng(1).normal(0, 0.4, 12)[table.g]
    table["y"] = np.rint(20 * np.exp(effects * (1 + table.x)))
    default, usual = both(table, "x * w + (x | g)", "poisson")
    assert default.singular
    assert stretches(default, usual)["x:w"] ** 2 == pytest.approx(12 / 10, abs=0.01)


def test_separation_in_one_term_leaves_the_others_widened():
    table = simulate("binomial", n_groups=10, size=60)
    table["rare"] = (table.y == 1) & (table.index % 40 == 0)
    default, usual = both(table, "rare + w + (1 | g)", "binomial")
    assert "separation" in note_codes(default)
    assert default.fixed[-1].se / usual.fixed[-1].se == pytest.approx((10 / 8) ** 0.5, abs=0.003)


def test_diagnostics_rest_on_the_usual_covariance():
    keys = {"family": "poisson", "quadrature_points": 1}
    default, usual = (
        tierfit.fit(poisson_table(), "y ~ x + w + v + (1 | g)", method=method, **keys)
        for method in ("auto", "agq")
    )
    assert "few_groups" in note_codes(default.result)
    for name in ("influence", "collinearity", "overdispersion"):
        assert getattr(default, name)() == getattr(usual, name)(), name


def test_the_r_script_says_that_r_does_not_widen(tmp_path):
    for method in ("auto", "agq"):
        fit = tierfit.fit(poisson_table(), "y ~ w + (1 | g)", family="poisson", method=method)
        fit.export(path := tmp_path / "model.R")
        assert ("widens" in path.read_text()) == (method == "auto")


def test_a_slope_on_one_df_decides_the_df_of_all():
    table = simulate("gaussian", n_groups=3)
    result = tierfit.fit(table, "y ~ center(x, g) + w + (1 | g)", errors="model").result
    assert result.fixed[-1].df < 1.1
    assert result.measures.wald.df_den == pytest.approx(result.fixed[-1].df, rel=1e-9)
