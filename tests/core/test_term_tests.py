"""Contrasts, type III tests, adjusted p-values and effect sizes."""

import numpy as np
import pytest
from dense_models import balanced, dense, figures, mean_squares, schools
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

import tierfit
from tierfit.errors import InputError
from tierfit.inference.fixed.contrasts import contrasts
from tierfit.inference.fixed.hedges import hedges_g
from tierfit.inference.fixed.standardised import standardised_coefficients
from tierfit.inference.fixed.type3 import type3_tests
from tierfit.inference.linear_tests import adjust, combination_df
from tierfit.schemas.coefficient_tests import ContrastsRequest, Type3Request
from tierfit.schemas.effect_sizes import HedgesRequest, StandardisedRequest


def type3(table, formula, **keys):
    result = type3_tests(tierfit.fit(table, formula, **keys), Type3Request())
    return {test.term: test for test in result.tests}


def contrast_tests(fit, *weights, **keys):
    return contrasts(fit, ContrastsRequest(contrasts=[{"weights": w} for w in weights], **keys))


def test_holm_leaves_missing_values_out_of_the_count():
    found = adjust([0.04, None, 0.01, 0.03, 0.5], "holm")
    assert found == pytest.approx([0.09, np.nan, 0.04, 0.09, 0.5], nan_ok=True)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.floats(0, 1), min_size=1, max_size=12))
def test_benjamini_hochberg_agrees_with_scipy_and_is_below_holm(p):
    found = adjust(p, "benjamini_hochberg")
    assert found == pytest.approx(stats.false_discovery_control(p))
    assert (found <= adjust(p, "holm") + 1e-15).all()


def test_a_contrast_equals_the_coefficient_under_another_reference():
    table, formula = schools(), "y ~ a + x + (x | school)"
    result = contrast_tests(tierfit.fit(table, formula), {"a[r]": 1, "a[q]": -1})
    other = tierfit.fit(table, formula, levels={"a": ["q", "r", "p"]}).result.fixed[1]
    keys = ("estimate", "se", "df", "p_value", "lower")
    assert figures(result.contrasts, *keys) == pytest.approx(figures([other], *keys), rel=1e-4)
    assert result.contrasts[0].term == "a[r] - a[q]"
    assert result.joint.p_value == pytest.approx(other.p_value, rel=1e-4)


def test_a_combination_takes_the_least_between_within_df():
    fit = tierfit.fit(schools(), "passed ~ x + w + (1 | school)", family="binomial")
    assert list(combination_df(fit, np.array([[0, 1, 1e-17], [0, 1, 1]]))) == [227, 10]
    fit = tierfit.fit(schools(), "passed ~ x + w", family="binomial")
    assert combination_df(fit, np.ones((1, 3))) == np.inf


def test_dependent_contrasts_count_once_and_must_agree():
    fit = tierfit.fit(schools(), "y ~ a + (1 | school)")
    pairs = [{"a[q]": 1}, {"a[r]": 1}, {"a[r]": 1, "a[q]": -1}]
    joint, (whole,) = contrast_tests(fit, *pairs).joint, type3_tests(fit, Type3Request()).tests
    assert (joint.df_num, joint.f) == (2, pytest.approx(whole.f))
    with pytest.raises(InputError, match="contradict"):
        contrasts(fit, ContrastsRequest(contrasts=[{"weights": w, "value": 1} for w in pairs]))


@pytest.mark.parametrize(
    ("weights", "message"),
    [({"a[Q]": 1}, "Did you mean"), ({"x": 0}, "not zero"), ({"twice": 1}, "follows from")],
)
def test_unusable_contrasts_are_refused(weights, message):
    fit = tierfit.fit(schools().assign(twice=lambda t: 2 * t.x), "y ~ a + x + twice")
    with pytest.raises(InputError, match=message):
        contrast_tests(fit, weights)


@pytest.mark.parametrize("moderators", ["mean", "zero"])
@pytest.mark.parametrize("levels", [["p", "q", "r"], ["r", "p", "q"]])
def test_type3_is_the_wald_test_under_sum_to_zero_coding(levels, moderators):
    table = schools().assign(x=lambda t: t.x + 3)
    origin = table.x.mean() if moderators == "mean" else 0.0
    fit = tierfit.fit(table, "y ~ a * b * x + (1 | school)", levels={"a": levels})
    coded = {
        "a": np.array([(table.a == k) * 1.0 - (table.a == "r") for k in "pq"]),
        "b": np.array([2.0 * (table.b == "u") - 1.0]),
        "x": np.array([table.x - origin]),
    }
    result = type3_tests(fit, Type3Request(moderators=moderators, errors="model"))
    assert result.held == {"x": pytest.approx(origin)}
    tests = result.tests
    blocks = [np.ones((1, len(table)))]
    for test in tests:
        block = blocks[0]
        for name in test.term.split(":"):
            block = (block[:, None] * coded[name]).reshape(-1, len(table))
        blocks.append(block)
    x = np.vstack(blocks).T
    weighted = np.linalg.solve(dense(fit)[1], x)
    covariance = np.linalg.inv(x.T @ weighted)
    beta, ends = covariance @ weighted.T @ table.y, np.cumsum([len(b) for b in blocks])
    assert len(tests) == 7
    for test, at in zip(tests, map(slice, ends, ends[1:]), strict=False):
        wald = beta[at] @ np.linalg.solve(covariance[at, at], beta[at])
        assert test.f * test.df_num == pytest.approx(wald, rel=1e-5)


def test_type3_under_other_codings():
    table = schools()
    crossed = type3(table, "y ~ a * b")
    assert type3(table, "y ~ a + a:b")["a"].f == pytest.approx(crossed["a"].f)
    cells = stats.f_oneway(*(group for _, group in table.groupby(["a", "b"]).y))
    test = type3(table, "y ~ a:b")["a:b"]
    assert (test.df_num, test.f, test.p_value) == pytest.approx((5, *cells))


@pytest.mark.parametrize("right", ["a * b", "a", "x + a", "a * x", "a:b", "a + a:x", "a * b * x"])
@pytest.mark.parametrize(("outcome", "family"), [("y", "gaussian"), ("choice", "multinomial")])
def test_type3_of_cell_means_compares_them_with_one_another(right, outcome, family):
    table, keys = schools().assign(x=lambda t: t.x + 3), ("df_num", "f", "df_den")
    usual, cells = (
        type3(table, f"{outcome} ~ {start} + {right} + (1 | school)", family=family)
        for start in "10"
    )
    assert list(cells) == list(usual)
    assert figures(cells.values(), *keys) == pytest.approx(figures(usual.values(), *keys), rel=1e-3)


@pytest.mark.parametrize(
    ("right", "other", "term", "held"),
    [
        ("a * x * w", "a * I(x - 50) * scale(w)", "a", ["x", "w"]),
        ("a * (x + I(x^2))", "a * poly(x, 2)", "a", ["x", "I(x^2)"]),
        ("a * x", "a + a:x", "a", ["x"]),
        ("a:b + a:x", "a:b + a:I(x - 50)", "a:b", ["x"]),
        ("x + x:w", "x + x:I(w + 9)", "x", ["w"]),
        ("w + x + a:x", "I(w + 9) + x + a:x", "x", []),
    ],
)
def test_type3_does_not_depend_on_a_moderators_origin(right, other, term, held):
    table = schools().assign(x=lambda t: t.x + 3)
    ours, theirs = (type3(table, f"y ~ {each} + (1 | school)")[term] for each in (right, other))
    keys = ("df_num", "f", "df_den")
    assert figures([ours], *keys) == pytest.approx(figures([theirs], *keys), rel=1e-4)
    assert list(tierfit.fit(table, f"y ~ {right}").type3_tests().held) == held


def test_the_tables_name_the_place_of_the_moderators():
    table = schools().assign(x=lambda t: t.x - t.x.mean() + 12.5)
    fit = tierfit.fit(table, "y ~ x * center(w)")
    for analysis in (fit.type3_tests, fit.standardised_coefficients):
        assert "mean: x = 12.50, center(w) = 0." in " ".join(str(analysis()).split())
        assert "at zero: x = 0, center(w) = 0." in " ".join(
            str(analysis(moderators="zero")).split()
        )
    assert "interacts" not in str(tierfit.fit(table, "y ~ x + w").type3_tests())


def test_with_an_empty_cell_only_what_is_estimable_is_tested():
    table = schools().query("a != 'r' or b != 'v'")
    result = type3_tests(tierfit.fit(table, "y ~ a * b"), Type3Request())
    assert [test.df_num for test in result.tests] == [1, 0, 1]
    assert [note.code for note in result.notes] == ["not_estimable"]
    other = type3(table, "y ~ a * b", levels={"a": ["r", "q", "p"], "b": ["v", "u"]})
    assert figures(result.tests, "f") == pytest.approx(figures(other.values(), "f"), nan_ok=True)


@pytest.mark.parametrize(
    ("outcome", "family", "copies"),
    [("passed", "binomial", 1), ("grade", "ordinal", 1), ("choice", "multinomial", 2)],
)
def test_type3_of_other_families_is_a_wald_f_on_between_within_df(outcome, family, copies):
    fit = tierfit.fit(schools(), f"{outcome} ~ w + a + (1 | school)", family=family)
    rows = [*fit.result.thresholds, *fit.result.fixed]
    for test in type3_tests(fit, Type3Request()).tests:
        at = [k for k, row in enumerate(rows) if row.term.split("/")[-1][0] == test.term]
        beta, covariance = fit.estimates.coefficients[at], fit.estimates.covariance[np.ix_(at, at)]
        assert test.df_num == len(at) == copies * {"w": 1, "a": 2}[test.term]
        assert test.f == pytest.approx(beta @ np.linalg.solve(covariance, beta) / len(at))
        assert test.df_den == rows[at[0]].df


def test_a_separated_term_has_no_test():
    table = schools()
    table.loc[table.a == "r", "passed"] = 1
    tests = type3(table, "passed ~ a + x", family="binomial")
    assert tests["a"].f is None
    assert tests["x"].p_value < 0.05


@pytest.mark.parametrize("moderators", ["mean", "zero"])
@pytest.mark.parametrize("right", ["x * w + a", "a * x * w", "a * b * x", "a + a:x"])
def test_standardised_coefficients_equal_a_refit_in_sd_units(right, moderators):
    table = schools().assign(x=lambda t: t.x + 3, w=lambda t: t.w - 2)
    formula, numbers = f"y ~ {right} + (1 | school)", table[["y", "x", "w"]]
    request = StandardisedRequest(moderators=moderators)
    found = standardised_coefficients(tierfit.fit(table, formula), request)
    origins = numbers.mean() if moderators == "mean" else 0.0
    scaled = table.assign(**((numbers - origins) / numbers.std()))
    keys = ("estimate", "se", "lower", "upper")
    expected = figures(tierfit.fit(scaled, formula).result.fixed[1:], *keys)
    assert figures(found.coefficients, *keys) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(("outcome", "family"), [("grade", "ordinal"), ("choice", "multinomial")])
def test_standardised_coefficients_of_categories_are_those_of_z_scores(outcome, family):
    table, keys = schools().assign(x=lambda t: t.x + 3), ("estimate", "se", "lower")
    fit, scaled = (
        tierfit.fit(table, f"{outcome} ~ {right} + (1 | school)", family=family)
        for right in ("x * w", "scale(x) * scale(w)")
    )
    found = fit.standardised_coefficients(outcome=False).coefficients
    slopes = [row for row in scaled.result.fixed if "Intercept" not in row.term]
    assert figures(found, *keys) == pytest.approx(figures(slopes, *keys), abs=1e-4)


def test_an_ordinal_outcome_is_standardised_by_its_latent_sd():
    table = schools()
    fit = tierfit.fit(table, "grade ~ x + (1 | school)", family="ordinal")
    slope, between = fit.result.fixed[0].estimate, fit.result.random[0].covariance[0][0]
    sd = np.sqrt(np.var(slope * table.x) + between + np.pi**2 / 3)
    (found,) = standardised_coefficients(fit, StandardisedRequest()).coefficients
    assert found.estimate == pytest.approx(slope * table.x.std() / sd)


def test_hedges_g_of_a_balanced_trial_has_its_closed_form():
    table = balanced(12)
    between, within = mean_squares(table, 2)
    total = between / 5 + 0.8 * within
    df = total**2 / ((between / 5) ** 2 / 10 + (0.8 * within) ** 2 / 48)
    d = table.groupby("treated").y.mean().diff()[1] / np.sqrt(total)
    factor = special.gamma(df / 2) / special.gamma((df - 1) / 2) / np.sqrt(df / 2)
    se = np.sqrt(4 * between / 60 / total + d**2 / (2 * df))
    (found,) = hedges_g(tierfit.fit(table, "y ~ treated + (1 | g)"), HedgesRequest()).effects
    assert (found.g, found.se, found.sd_df, found.upper) == pytest.approx(
        (factor * d, factor * se, df, d + stats.t.ppf(0.975, 10) * se), rel=1e-3
    )


def test_a_covariate_does_not_shrink_the_sd_behind_hedges_g():
    table = balanced(12)
    table["pretest"] = table.y + np.random.default_rng(0).normal(size=60)
    plain, full = (tierfit.fit(table, f"y ~ treated {c} + (1 | g)") for c in ("", "+ pretest"))
    sd = hedges_g(plain, HedgesRequest()).effects[0].total_sd
    assert hedges_g(full, HedgesRequest()).effects[0].total_sd == pytest.approx(sd)
    assert hedges_g(full, HedgesRequest(variance="fitted")).effects[0].total_sd < 0.9 * sd
    with pytest.raises(InputError, match="compares two arms"):
        hedges_g(full, HedgesRequest(terms=["pretest"]))


@pytest.mark.parametrize("basis", ["poly(x, 3)", "ns(x, 3)"])
def test_the_columns_of_a_basis_are_tested_together(basis):
    table = schools()
    found = type3(table, f"y ~ {basis} * a")
    assert {name: test.df_num for name, test in found.items()} == {
        basis: 3,
        "a": 2,
        f"{basis}:a": 6,
    }

    def residual_squares(formula):
        values = tierfit.fit(table, formula).design.fixed.values
        columns = np.column_stack([np.ones(len(table)) if v is None else v for v in values])
        return np.linalg.lstsq(columns, table["y"].to_numpy(), rcond=None)[1][0]

    full, without = residual_squares(f"y ~ {basis} * a"), residual_squares(f"y ~ {basis} + a")
    df = len(table) - 12
    expected = stats.f.sf((without - full) / 6 / (full / df), 6, df)
    assert found[f"{basis}:a"].p_value == pytest.approx(expected, rel=1e-6)
    assert list(type3(table, f"y ~ {basis}[2] + a")) == [f"{basis}[2]", "a"]
