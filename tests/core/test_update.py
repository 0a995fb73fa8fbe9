"""`fit.update` gives the fit that the changed call would have given."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tierfit
from tierfit import InputError
from tierfit.model.formula import read_formula
from tierfit.model.formula.editing import edited_formula

OLD = "y ~ a * b + offset(log(n)) + (1 | g)"


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(3)
    group = np.arange(600) // 10
    x = random.normal(size=600)
    y = x + random.normal(size=60)[group] + random.normal(size=600)
    arm = np.array(["a", "b", "c"])[np.arange(600) % 3]
    return pd.DataFrame({"y": y, "x": x, "arm": arm, "g": group, "passed": y > 0})


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (". ~ . + c", f"{OLD} + c"),
        ("~ . + c", f"{OLD} + c"),
        ("~ c", "y ~ c"),
        ("log(.) ~ .", "log(y) ~ a * b + offset(log(n)) + (1 | g)"),
        (". ~ . - (1|g) + (a|g)", "y ~ a * b + offset(log(n)) + (a | g)"),
        (". ~ . - offset(log(n))", "y ~ a * b + (1 | g)"),
        (". ~ . - b:a", f"{OLD} - b:a"),
        (". ~ . - a * b", "y ~ offset(log(n)) + (1 | g)"),
        (". ~ . + a - a", f"{OLD} + a - a"),
        (". ~ . - 1", f"{OLD} - 1"),
        (". ~ . * c", "y ~ (a * b) * c + offset(log(n)) + (1 | g)"),
        (". ~ . + `.` + x.1 + I(.5 * z)", f"{OLD} + `.` + x.1 + I(.5 * z)"),
        (". ~ . + I(z == '.')", f'{OLD} + I(z == ".")'),
        ("z~c+(1|h)", "z~c+(1|h)"),
    ],
)
def test_a_dot_stands_for_its_side(change, expected):
    assert edited_formula(OLD, change) == expected


@pytest.mark.parametrize("term", ["c", "(a | g)", "offset(n)", "a:c"])
def test_a_term_that_is_not_there_cannot_be_taken_out(term):
    with pytest.raises(InputError, match="to take out of y ~ a"):
        edited_formula(OLD, f". ~ . - {term}")


TERMS = st.sampled_from(["a", "b", "c", "a:b", "a * c", "(a + b + c)^2", "log(d)", "b/c"])


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("+-"), TERMS), max_size=4), st.sampled_from("+-"), TERMS)
def test_a_change_means_what_it_would_at_the_formulas_end(pieces, sign, term):
    def terms(formula):
        return {frozenset(node.text for node in term) for term in read_formula(formula).fixed.terms}

    old = " ".join(["y ~ a + (1 | g)", *map(" ".join, pieces)])
    expected = terms(f"{old} {sign} {term}")
    if sign == "-" and expected == terms(old):
        with pytest.raises(InputError, match="to take out"):
            edited_formula(old, f". ~ . - {term}")
    else:
        assert terms(edited_formula(old, f". ~ . {sign} {term}")) == expected


def test_keys_stay_unless_they_are_changed(table):
    keys = {"coding": {"arm": "sum"}, "method": "ml"}
    fit = tierfit.fit(table, "y ~ arm + (1 | g)", **keys)
    larger = tierfit.fit(table, "y ~ arm + (1 | g) + x", **keys)
    assert fit.update(". ~ . + x").result == larger.result
    assert fit.update(method="auto").result.reml and not fit.result.reml
    assert fit.update(table=table.iloc[:300]).result.n_obs == 300


@pytest.mark.parametrize("reml", [True, False])
def test_the_newer_choice_of_likelihood_holds(table, reml):
    old, new = ("ml", "reml") if reml else ("reml", "ml")
    for keys in ({"method": old}, {"reml": not reml}):
        fit = tierfit.fit(table, "y ~ x + (1 | g)", **keys)
        assert fit.update(reml=reml).result.reml is reml
        assert fit.update(method=new).result.reml is reml


def test_none_returns_a_key_to_its_default(table):
    formula = "y ~ arm + (1 | g)"
    fit = tierfit.fit(table, formula, coding={"arm": "sum"}, method="ml", variance="~ arm")
    plain = fit.update(coding=None, method=None, variance=None, progress=False)
    assert plain.result == tierfit.fit(table, formula).result
    with pytest.raises(InputError, match="'codin' is not a known key"):
        fit.update(codin=None)


def test_a_coding_goes_with_its_predictor(table):
    fit = tierfit.fit(table, "y ~ arm + x + (1 | g)", coding={"arm": "sum"})
    assert fit.update(". ~ . - arm").result == tierfit.fit(table, "y ~ x + (1 | g)").result
    with pytest.raises(InputError, match="The coding names 'arm'"):
        fit.update(". ~ . - arm", coding={"arm": "sum"})


def test_a_default_is_chosen_afresh(table):
    few = tierfit.fit(table.iloc[:100], "passed ~ x + (1 | g)", family="binomial")
    many = tierfit.fit(table, "passed ~ x + (1 | g)", family="binomial")
    assert few.result.reml and not many.result.reml
    assert few.update(table=table).result == many.result


def test_null_models_and_the_file_carry_over(table, tmp_path):
    path = tmp_path / "rows.csv"
    table.to_csv(path, index=False)
    fit = tierfit.fit(path, "y ~ x + (1 | g)", null_models=True)
    path.unlink()
    updated = fit.update(". ~ . + arm")
    assert updated.data_file == str(path) and updated.result.measures.null_log_likelihood
    assert fit.update(table=table).data_file is None


def test_a_pooled_fit_stays_pooled(table):
    values = {"score": ["y", "y2"]}
    table = table.assign(y2=table.y[::-1].to_numpy())
    fit = tierfit.fit(table, "score ~ 1 + (1 | g)", plausible_values=values)
    assert fit.update(". ~ . + x").result.pooling.count == 2
    assert fit.update("y ~ .").result.pooling is None


def test_a_misspelt_key_is_refused(table):
    with pytest.raises(InputError, match="'familly' is not a known key"):
        tierfit.fit(table, "y ~ x + (1 | g)").update(familly="binomial")
