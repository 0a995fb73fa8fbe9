"""round, TRUE and FALSE, and the two means, in formulas and expressions."""

import numpy as np
import pandas as pd
import pytest
from designs import design, pupils, refusal
from numpy.testing import assert_array_equal

import tierfit
from tierfit import InputError, prepare, read_table

T = pupils()


def computed(table, expression):
    reading = prepare(table, [{"op": "compute", "name": "new", "expression": expression}])
    return reading.table.new.to_numpy(float), [note.code for note in reading.notes[1:]]


@pytest.mark.parametrize(
    ("expression", "values", "from_r"),
    [
        ("round(x)", [0.5, 1.5, 2.5, -2.51, np.nan], [0, 2, 2, -3, np.nan]),
        ("round(x, 1)", [0.15, 0.25, 0.35, 0.45, 0.55, 0.65], [0.1, 0.2, 0.3, 0.4, 0.6, 0.7]),
        ("round(x, digits = 2)", [2.675, 1.005, 1e150], [2.67, 1, 1e150]),
        ("round(x, digits = -1)", [15, 25, -35, 149], [20, 20, -40, 150]),
    ],
)
def test_round_is_that_of_r(expression, values, from_r):
    assert_array_equal(computed(pd.DataFrame({"x": values}), expression)[0], from_r)


@pytest.mark.parametrize("term", ["round(x, z)", "round(x, 0.5)", "round(x, 16)", "round(x, 1, 2)"])
def test_round_takes_a_whole_number_of_digits(term):
    assert "round(x, digits)" in refusal(f"y ~ {term}")


def test_a_derivative_is_not_taken_across_a_rounding():
    fit = tierfit.fit(T.assign(half=(4 * T.x).round() / 2), "y ~ half + round(half) + (1 | school)")
    (effect,) = fit.marginal_effects().effects
    assert effect.estimate == pytest.approx(fit.result.fixed[1].estimate)


def labelled(flags, codes):
    table = T.assign(flag=pd.Categorical.from_codes(flags.astype(int), list(codes)))
    table.attrs["value_labels"] = {"flag": codes}
    return table


FLAGS = (T.x > 0).to_numpy()
WITH_A_FLAG = {
    "logical": T.assign(flag=FLAGS),
    "numbers": T.assign(flag=FLAGS.astype(int)),
    "text": T.assign(flag=np.where(FLAGS, "true", "false")),
    "file": read_table(T.assign(flag=FLAGS).to_csv(index=False).encode()).table,
    "codes": labelled(FLAGS, {"no": 0, "yes": 1}),
    "labels": labelled(FLAGS, {"False": 1, "True": 2}),
}


@pytest.mark.parametrize("kind", WITH_A_FLAG)
def test_a_column_is_compared_with_true(kind):
    table = WITH_A_FLAG[kind]
    for condition in ("flag == TRUE", "FALSE != flag", "ifelse(flag == FALSE, FALSE, TRUE)"):
        assert_array_equal(design(f"y ~ I({condition})", table).fixed.values[1], FLAGS)
        assert_array_equal(computed(table, condition)[0], FLAGS)
    kept = prepare(table, [{"op": "filter", "condition": "flag == TRUE & TRUE"}]).table
    assert len(kept) == FLAGS.sum()


def test_a_comparison_with_true_predicts_new_rows():
    fit = tierfit.fit(WITH_A_FLAG["logical"], "y ~ I(flag == TRUE)")
    intercept, step = (row.estimate for row in fit.result.fixed)
    predicted = fit.predict(pd.DataFrame({"flag": [True, False]})).predicted[0].estimate
    assert predicted == pytest.approx([intercept + step, intercept])


def test_a_missing_flag_gives_a_missing_result():
    table = pd.DataFrame({"flag": pd.array([True, None, True], "boolean"), "x": [1, 2, 3]})
    assert_array_equal(computed(table, "flag == FALSE")[0], [0, np.nan, 0])
    assert_array_equal(computed(table, "(x > 1) == TRUE")[0], [0, 1, 1])


def test_a_column_can_be_called_true():
    table = T.assign(TRUE=T.room, FALSE=T.school)
    built = design("y ~ TRUE + `TRUE` + I(TRUE == 2) + I(passed == `TRUE`) + (1 | FALSE)", table)
    assert built.fixed.names[1] == "TRUE" and built.groupings[0].name == "FALSE"
    assert_array_equal(built.fixed.values[1:], [T.room, T.room == 2, T.passed == T.room])
    assert_array_equal(computed(table, "TRUE * (passed == TRUE)")[0], T.room * T.passed)


ITEMS = pd.DataFrame(np.random.default_rng(1).integers(1, 6, (len(T), 2)), columns=["i1", "i2"])


@pytest.mark.parametrize(
    ("table", "expression", "notes"),
    [
        (ITEMS, "mean(i1, i2)", ["group_mean"]),
        (ITEMS, "ifelse(mean(i1, i2) > 3, 1, 0)", ["group_mean"]),
        (ITEMS.sort_values("i2"), "mean(i1, i2)", ["group_mean"]),
        (ITEMS.set_axis(["rater1", "rater2"], axis=1), "mean(rater1, rater2)", ["group_mean"]),
        (T, "mean(x, z)", ["group_mean"]),
        (T, "mean(x, f)", []),
        (T.assign(school=np.arange(len(T)) % 12 + 1), "mean(x, school)", []),
    ],
)
def test_a_group_mean_that_may_be_meant_as_a_row_mean_gets_a_note(table, expression, notes):
    assert computed(table, expression)[1] == notes


def test_a_row_mean():
    table = pd.DataFrame({"a": [1, 2, 3], "b": [2, np.nan, 5], "c": [3, 3, 1]})
    assert_array_equal(computed(table, "row_mean(a, b, 6 - c)")[0], [2, np.nan, 13 / 3])
    with pytest.raises(InputError, match=r"write row_mean\(x, y, z\)"):
        computed(table, "mean(a, b, c)")
    assert "I((x + y)/2)" in refusal("y ~ row_mean(x, z)")
