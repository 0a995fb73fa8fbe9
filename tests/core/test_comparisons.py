"""Comparisons and the build-up, against fits made by hand."""

import pytest
from multilevel_tables import OUTCOMES, schools
from pytest import approx
from scipy import stats

import tierfit
from tierfit.errors import InputError
from tierfit.inference.comparisons.build_up import build_up
from tierfit.inference.comparisons.compare import compare
from tierfit.report.comparisons import comparison_tables
from tierfit.schemas.comparisons import BuildUpRequest

TABLE = schools()
GAPPY = TABLE.assign(x=TABLE.x.where(TABLE.index % 7 > 0), z=TABLE.z.where(TABLE.index % 5 > 0))


def compared(*formulas, table=TABLE, **keys):
    return compare([tierfit.fit(table, formula, **keys) for formula in formulas])


def codes(result):
    return [note.code for note in result.notes]


def log_likelihoods(result):
    return [model.result.log_likelihood for model in result.models]


def by_hand(table, formulas, **keys):
    return approx([tierfit.fit(table, f, **keys).result.log_likelihood for f in formulas])


def test_reml_fits_with_different_fixed_parts_and_rows_are_refitted():
    formulas = ("y ~ center(x) + z + (1 | school)", "y ~ x + (1 | school)")
    result = compared(*formulas, table=GAPPY)
    assert log_likelihoods(result) == by_hand(GAPPY.dropna(), formulas, method="ml")
    assert codes(result) == ["refitted_rows", "refitted_method"]
    assert result.n_obs == len(GAPPY.dropna()) and all(m.refitted for m in result.models)
    (test,), (large, small) = result.tests, log_likelihoods(result)
    assert (test.smaller, test.larger, test.df, test.chi_bar) == (1, 0, 1, False)
    assert test.p_value == approx(stats.chi2.sf(2 * (large - small), 1))


def test_a_random_slope_is_tested_by_reml_with_the_mixture():
    result = compared("y ~ x + w + (1 | school)", "y ~ w + x + (z | school)")
    (test,) = result.tests
    assert not result.notes and all(m.result.reml and not m.refitted for m in result.models)
    assert test.p_value == approx(stats.chi2.sf(test.statistic, [1, 2]).mean())


def test_other_units_change_a_reml_likelihood():
    result = compared("y ~ x + (1 | school)", "y ~ I(1000 * x) + (1 | school)")
    assert [model.delta_aic for model in result.models] == approx([0, 0], abs=1e-6)
    assert codes(result) == ["refitted_method", "no_test"]


@pytest.mark.parametrize(
    ("small", "large", "expected"),
    [
        ("x + (x || school)", "x + (x | school)", (1, False)),
        ("x + (1 | school)", "x + (x || school)", (1, True)),
        ("x + (1 | class)", "x + (1 | school/class)", (1, True)),
        ("x", "x + w + (1 | school)", (2, True)),
        ("offset(x)", "x", (1, False)),
        ("x + (1 | school)", "center(x, school) + mean(x, school) + (1 | school)", (1, False)),
        ("x + (1 | school)", "z + w + (1 | school)", None),
        ("x + (1 | school)", "x + (x | class)", None),
        ("x + (1 | school)", "x + (0 + f || school)", None),
        ("x + (x || school)", "x + w + (I(x + 1) || school)", None),
        ("x + (x | school)", "x + w + (x + z || school)", None),
        ("x + offset(z)", "x + w", None),
    ],
)
def test_only_nested_models_are_tested(small, large, expected):
    result = compared(f"y ~ {small}", f"y ~ {large}")
    assert [(t.df, t.chi_bar) for t in result.tests] == ([expected] if expected else [])
    assert ("not_nested" in codes(result)) == (expected is None)


def test_families_and_links():
    def pair(formula, first, second):
        return compare([tierfit.fit(TABLE, formula, **keys) for keys in (first, second)])

    (test,) = pair("count ~ x", {"family": "poisson"}, {"family": "negative_binomial"}).tests
    assert (test.df, test.chi_bar) == (1, True)
    logit = {"family": "binomial"}
    assert codes(pair("passed ~ x", logit, logit | {"link": "probit"})) == ["not_nested"]
    with pytest.raises(InputError, match="density"):
        pair("count ~ x", {}, {"family": "poisson"})


@pytest.mark.parametrize(
    ("method", "more", "common"),
    [("pql", "", "ml"), ("laplace", "", "ml"), ("laplace", "+ (1 | rater)", "laplace")],
)
def test_likelihoods_are_computed_alike(method, more, common):
    formulas = ("passed ~ x + (1 | school)", f"passed ~ x + w + (1 | school) {more}")
    methods = zip(formulas, ("auto", method), strict=True)
    result = compare([tierfit.fit(TABLE, f, family="binomial", method=m) for f, m in methods])
    assert log_likelihoods(result) == by_hand(TABLE, formulas, family="binomial", method=common)
    assert "refitted_method" in codes(result)


def test_different_tables_are_matched_by_index_or_refused():
    formulas, part = ("y ~ x", "y ~ x + (1 | school)"), TABLE.sample(500, random_state=1)
    small = tierfit.fit(TABLE, formulas[0])
    result = compare([small, tierfit.fit(part, formulas[1])])
    assert log_likelihoods(result) == by_hand(part, formulas) and len(result.tests) == 1
    for other in (tierfit.fit(part.reset_index(), "y ~ x"), tierfit.fit(TABLE, "z ~ x")):
        with pytest.raises(InputError, match="differ in the same rows"):
            compare([small, other])
    with pytest.raises(InputError, match="no row in common"):
        compare([tierfit.fit(half, "y ~ x") for half in (TABLE[:300], TABLE[300:])])
    with pytest.raises(InputError, match="from 2"):
        compare([small])


def test_the_build_up_has_formulas_that_give_its_steps():
    table = GAPPY.rename(columns={"school": "the school"})
    result = build_up(tierfit.fit(table, "y ~ x * w + f + (x | `the school`)"))
    steps = {model.name: model.result.formula for model in result.models}
    assert steps == {
        "Single-level": "y ~ 1",
        "Null": "y ~ 1 + (1 | `the school`)",
        "Fixed predictors": "y ~ 1 + x + w + f + (1 | `the school`)",
        "Random slopes": "y ~ 1 + x + w + f + (1 + x | `the school`)",
        "Cross-level interactions": "y ~ x * w + f + (x | `the school`)",
    }
    kept = table.dropna(subset="x")
    assert log_likelihoods(result) == by_hand(kept, steps.values(), method="ml")
    assert [(t.smaller, t.df, t.chi_bar) for t in result.tests] == [
        (0, 1, True),
        (1, 4, False),
        (2, 2, True),
        (3, 1, False),
    ]
    tables = {table.title: table for table in comparison_tables(result)}
    assert tables["Coefficients (SE)"].rows[-1][:5] == ["x:w", "", "", "", ""]


@pytest.mark.parametrize("family", OUTCOMES)
def test_the_build_up_leaves_out_empty_steps(family):
    fit = tierfit.fit(TABLE, f"{OUTCOMES[family]} ~ x * z + w + (1 | school)", family=family)
    result = build_up(fit, BuildUpRequest(predictors_by_level=True))
    names = ["Single-level", "Null", "Row predictors", "Fixed predictors"]
    assert [model.name for model in result.models] == names
    assert result.models[2].result.formula.endswith("~ 1 + x + z + x:z + (1 | school)")
    assert [test.larger for test in result.tests] == [1, 2, 3]
