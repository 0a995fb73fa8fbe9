"""Likely missing codes, dates and durations in expressions, and codes in wide to long."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from table_files import package_file, table_in

from tierfit import InputError, prepare
from tierfit.model.columns.missing_codes import UnconfirmedCodes

PEOPLE = table_in(
    package_file(
        pd.DataFrame({"age": [17, 18, 25, 31, -99], "q": [1, 2, 3, 8, 2], "land": [1, 2, 9, 1, 3]}),
        "sav",
        variable_value_labels={
            "q": {1: "low", 2: "mid", 3: "high", 8: "don't know"},
            "land": {1: "DE", 2: "FR", 3: "PL", 9: "other"},
        },
    )
)


def computed(table, expression):
    return prepare(table, [{"op": "compute", "name": "new", "expression": expression}]).table.new


def kept(table, condition):
    return len(prepare(table, [{"op": "filter", "condition": condition}]).table)


@pytest.mark.parametrize(
    ("step", "expression", "column", "code"),
    [
        (computed, "age / 10", "age", "-99"),
        (computed, "log(age)", "age", "-99"),
        (computed, "is.na(age)", "age", "-99"),
        (computed, "ifelse(age < 18, 'young', 'old')", "age", "-99"),
        (computed, "ifelse(age < 0, NA, center(age))", "age", "-99"),
        (computed, "ifelse(age < 0, NA, age + q)", "q", "8"),
        (computed, "q == 'high'", "q", "8"),
        (computed, "land + 1", "land", "9"),
        (kept, "age < 18", "age", "-99"),
        (kept, "q >= 3", "q", "8"),
    ],
)
def test_a_code_that_would_count_stops_the_step(step, expression, column, code):
    with pytest.raises(UnconfirmedCodes) as refusal:
        step(PEOPLE, expression)
    assert (refusal.value.column, refusal.value.codes) == (column, [code])
    step(prepare(PEOPLE, [{"op": "edit", "column": column, "missing": [code]}]).table, expression)


def test_an_expression_may_deal_with_a_code_itself():
    assert_array_equal(computed(PEOPLE, "ifelse(age < 0, NA, age)"), [17, 18, 25, 31, np.nan])
    assert_array_equal(computed(PEOPLE, "ifelse(age == -99.0, 0, age)"), [17, 18, 25, 31, 0])
    assert_array_equal(computed(PEOPLE, '''q == "don't know"'''), [0, 0, 0, 1, 0])
    assert [kept(PEOPLE, c) for c in ("age >= 18", "q != 8", "land != 'DE'")] == [3, 4, 3]


def test_wide_to_long_does_not_let_a_code_pass_for_a_value():
    wide = pd.DataFrame({"y1": [1, 2, 3, 5, 99], "y2": [40, 60, 80, 95, 90], "y3": [1, 2, 3, 4, 5]})
    with pytest.raises(UnconfirmedCodes, match="'y1' has 99"):
        prepare(wide, [{"op": "wide_to_long", "measures": {"y": ["y1", "y2"]}}])
    steps = [
        {"op": "wide_to_long", "measures": {"y": ["y1", "y3"]}},
        {"op": "edit", "column": "y", "missing": [99]},
    ]
    assert prepare(wide, steps).table.y.max() == 5


VISITS = table_in(
    "id,day,stay\n1,2020-02-28,1:10:00\n2,2020-02-29 08:20,36:00:00\n3,2020-03-01,48:00:00\n4,,\n"
)


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("day >= '2020-02-29'", [0, 1, 1]),
        ("'29.02.2020 08:20' == day", [0, 1, 0]),
        ("day != '2020-03-01' & stay > '1:10:00'", [0, 1, 0]),
        ("stay <= '36:00:00'", [1, 1, 0]),
    ],
)
def test_times_are_compared_with_times_as_they_are_written(condition, expected):
    assert_array_equal(computed(VISITS, condition), [*expected, np.nan])


@pytest.mark.parametrize("text", ["01/02/2020", "36:00:00", "soon"])
def test_what_is_no_clear_date_is_refused(text):
    with pytest.raises(InputError, match="as a date such as 2020-12-31"):
        kept(VISITS, f"day > '{text}'")


def test_a_result_from_times_names_its_unit():
    made = prepare(VISITS, [{"op": "compute", "name": "days", "expression": "stay * 1"}])
    assert made.table.days[1] == 1.5 and made.notes[1].code == "time_in_days"
