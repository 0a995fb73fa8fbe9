"""Sampling weights and AR(1) residuals where groups are few, or the columns are awkward."""

import numpy as np
import pandas as pd
import pytest

import tierfit

WEIGHTS = {"observation": "w1", "school": "w2"}
VALUES = {"score": ["pv1", "pv2", "pv3"]}


def survey(n_schools):
    rng, school = np.random.default_rng(1), np.arange(n_schools).repeat(12)
    table = pd.DataFrame(rng.normal(size=(school.size, 3)), columns=["a", "b", "c"])
    table["school"], table["wave"] = school, np.tile(np.arange(12), n_schools)
    table["w1"] = rng.uniform(1, 3, school.size)
    table["w2"] = rng.uniform(1, 5, n_schools)[school]
    table["y"] = 0.2 * table.a + rng.normal(size=n_schools)[school] + rng.normal(size=school.size)
    return table.assign(**{pv: table.y + rng.normal(0, 0.3, school.size) for pv in VALUES["score"]})


def fit(table, terms, pooled=False, **keys):
    keys = {"sampling_weights": WEIGHTS, "plausible_values": VALUES if pooled else {}, **keys}
    return tierfit.fit(table, f"{'score' if pooled else 'y'} ~ {terms} + (1 | school)", **keys)


def overall(result):
    return result.pooling.wald if result.pooling else result.measures.wald


@pytest.mark.parametrize("pooled", [False, True])
def test_the_test_of_all_slopes_is_the_joint_test_of_them(pooled):
    table = survey(8)
    single = fit(table, "a", pooled).result
    assert overall(single).p_value == pytest.approx(single.fixed[1].p_value)
    found = fit(table, "poly(a, 3)", pooled)
    joint = found.type3_tests().tests[-1]
    assert overall(found.result).p_value == pytest.approx(joint.p_value)
    assert overall(found.result).df_den == pytest.approx(joint.df_den)
    assert pooled or "Hotelling's T² on 5 df" in repr(fit(table, "poly(a, 3)", method="ml"))


@pytest.mark.parametrize("pooled", [False, True])
def test_as_many_slopes_as_groups_have_no_overall_test(pooled):
    assert overall(fit(survey(3), "a + b + c", pooled).result) is None


@pytest.mark.parametrize("n_schools", [30, 400])
@pytest.mark.parametrize(
    ("terms", "expected"),
    [
        ("a + lone", {"lone": 0}),
        ("a * center(lone)", {"center(lone)": 0, "a:center(lone)": 0}),
        ("a + I(2 - lone)", {"(Intercept)": 0, "I(2 - lone)": 0}),
        ("a + three", {"three": 2}),
        ("a + kind", {"(Intercept)": 0, "kind[q]": 0, "kind[r]": 0}),
        ("0 + kind + a", {"kind[p]": 0}),
    ],
)
def test_a_term_has_the_df_of_the_groups_that_inform_it(n_schools, terms, expected):
    table = survey(n_schools)
    table["lone"], table["three"] = 1 * (table.school == 7), 1 * (table.school < 3)
    table["kind"] = np.where(table.lone, "p", np.where(table.school % 2, "q", "r"))
    result = fit(table, terms, errors="model").result
    assert {each.term: each.df for each in result.fixed if each.df < 10} == expected
    assert all((each.p_value is None) == (each.df == 0) for each in result.fixed)
    assert (overall(result) is None) == (0 in expected.values())
    robust = fit(table, terms, errors="cr2").result
    for row in (row for row in robust.fixed if row.term in expected):
        assert row.p_value is None if expected[row.term] == 0 else row.df < expected[row.term] + 1


def test_a_dominant_group_is_named_in_a_note():
    table = survey(40)
    assert "unequal_weights" not in [note.code for note in fit(table, "a").result.notes]
    table.loc[table.school == 3, "w2"] = 1e6
    assert "40 groups count as 1.0" in fit(table, "a").result.notes[-1].message


def test_weights_that_cannot_be_meant_are_refused():
    table = survey(8)
    with pytest.raises(tierfit.InputError, match=r"'w1' is too small .* row 1\b"):
        fit(table.assign(w1=table.w1 * 1e-200), "a", weight_scaling="effective")
    table["observation"] = table.school
    with pytest.raises(tierfit.InputError, match="Rename the column"):
        tierfit.fit(table, "y ~ a + (1 | observation)", sampling_weights={"observation": "w2"})


def test_times_that_cannot_be_meant_are_refused():
    table = survey(8)
    with pytest.raises(tierfit.InputError, match="cannot be the outcome 'y'"):
        fit(table, "a", sampling_weights={}, ar1="y")
    table["time"] = table.wave.map({**{k: k + 1.0 for k in range(10)}, 10: 0.3, 11: 0.1 + 0.2})
    with pytest.raises(tierfit.InputError, match="one row a time"):
        fit(table, "a", sampling_weights={}, ar1="time")


def test_uneven_times_say_why_an_autocorrelation_is_not_negative():
    table = survey(20)
    table["y"] += 2.0 * (table.b - np.roll(table.b, 1))
    table["year"] = (table.wave / 12).round(3)
    even, uneven = (fit(table, "a", sampling_weights={}, ar1=t).result for t in ("wave", "year"))
    assert even.residual_model.ar1.estimate < -0.2 and not even.notes
    assert "irregular_times" in [note.code for note in uneven.notes]


def test_influence_is_refused_where_a_lone_group_makes_the_sandwich_singular():
    table = survey(20)
    with pytest.raises(tierfit.InputError, match="a single group decides"):
        fit(table.assign(lone=table.school == 7), "a * lone").influence()
