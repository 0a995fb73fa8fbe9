"""A value that stands apart from its scale stops a fit or a step until the user says what it is."""

import numpy as np
import pandas as pd
import pytest
from designs import pupils, repeated
from stored_tables import as_stored
from table_files import package_file, table_in

import tierfit
from tierfit import InputError, prepare
from tierfit.model.columns.missing_codes import UnconfirmedCodes
from tierfit.tables.missing import split_marks
from tierfit.tables.profile import profile_columns

RATINGS = [1, 2, 3, 4, 5] * 20
AGES = list(range(18, 61)) * 3


def likely(values, labels=None):
    table = pd.DataFrame({"x": values})
    if labels:
        table = table_in(package_file(table, "sav", variable_value_labels={"x": labels}))
    return profile_columns(table)[0].likely_missing


@pytest.mark.parametrize(
    ("scale", "codes"),
    [
        (RATINGS, [9]),
        (RATINGS, [9] * 20),
        (RATINGS, [8] * 5),
        (RATINGS, [7, 8, 9]),
        (RATINGS, [-9, 99]),
        (RATINGS, [-1] * 5),
        (RATINGS, [-9, -8, -2, -1] * 3),
        (AGES, [-5, -3, -2, -1, -1, -1]),
        ([*range(1, 8)] * 20, [9] * 5),
        ([*range(11)] * 10, [77, 88, 99]),
        ([0, 1] * 50, [9]),
        (RATINGS, [-1]),
        (AGES, [9995, 9998, 9999]),
        (AGES, [99]),
        (AGES, [-1]),
        (AGES, [-99, 997, 998, 999]),
        (np.linspace(-3, 3, 50).tolist(), [-999.9]),
    ],
)
def test_customary_codes_apart_from_their_scale_are_suspected(scale, codes):
    assert likely(scale + codes) == [str(code) for code in sorted(set(codes))]


@pytest.mark.parametrize(
    "values",
    [
        [-1, 1] * 20,
        [-1, 0, 1] * 20,
        [-2, -1, 1, 2] * 20 + [1, 2] * 40,
        [-2, -1, 1, 2, 3, 4] * 20,
        [0, 99] * 20,
        [7, 8, 9] * 20,
        [1, 2, 3, 4, 8] * 20,
        [0, 1, 3, 9] * 20,
        [0, 12, 24, 48, 96] * 20,
        [-7, 0, 7, 14] * 20,
        list(range(1, 100)),
        list(range(-9, 10)),
        [-1, 1, 2, 2, *[3, 4, 5, 6, 7] * 7, 8, 10],
        [0] * 80 + [1] * 60 + [2] * 30 + [3] * 12 + [4] * 4 + [5, 9],
    ],
)
def test_contrasts_visits_doses_and_long_tails_are_not(values):
    assert likely(values) == []


def test_simulated_counts_are_seldom_suspected():
    random, suspected = np.random.default_rng(0), 0
    for _ in range(1000):
        log_means = random.uniform(-1.5, 3) + random.normal(0, 0.7, 20).repeat(10)
        suspected += bool(likely(random.poisson(np.exp(log_means))))
    assert suspected <= 5


@pytest.mark.parametrize(
    ("values", "labels", "codes"),
    [
        ([*RATINGS, 6], {6: "Don't know"}, ["6"]),
        ([*RATINGS, 0], {0: "keine Angabe"}, ["0"]),
        ([*RATINGS, -2, -1], {-2: "ei vastausta", -1: "en osaa sanoa"}, ["-2", "-1"]),
        ([*range(18, 91), 99], {99: "ei vastausta"}, ["99"]),
        ([*range(18, 91), 99], {99: "99 or older"}, []),
        (RATINGS, {1: "no", 3: "don't know", 5: "yes"}, []),
        ([*range(1, 10)], {1: "not at all", 9: "very"}, []),
        ([-2, -1, 1, 2], {-2: "bad", -1: "poor", 1: "fair", 2: "good"}, []),
    ],
)
def test_a_label_tells_a_code_from_the_end_of_a_scale(values, labels, codes):
    assert likely(values, labels) == codes


def test_a_series_of_small_negative_codes_stops_a_fit():
    table = pupils(rating=[-2, -1, -1, -1, *RATINGS[:68]])
    with pytest.raises(UnconfirmedCodes, match="'rating' has -2, -1,"):
        tierfit.fit(table, "y ~ rating")


def with_age():
    table = pupils(age=np.arange(72.0) % 30 + 20)
    table.loc[[4, 9], "age"] = 99
    return table


@pytest.mark.parametrize(
    ("formula", "more"),
    [
        ("y ~ age + (1 | school)", {}),
        ("age ~ x + (1 | school)", {}),
        ("y ~ x + offset(log(age))", {}),
        ("y ~ x + (1 | school)", {"variance": "~ age"}),
        ("p ~ x", {"plausible_values": {"p": ["y", "age"]}}),
    ],
)
def test_a_fit_stops_until_the_value_is_confirmed(formula, more):
    with pytest.raises(UnconfirmedCodes, match=r"'age' has 99.*row 5.*not_missing") as raised:
        tierfit.fit(with_age(), formula, **more)
    assert (raised.value.column, raised.value.codes) == ("age", ["99"])
    assert tierfit.fit(with_age(), formula, not_missing={"age": [99]}, **more).result.n_obs == 72


def test_it_can_be_confirmed_or_declared_in_reading_and_in_a_step():
    def rows_used(table):
        return tierfit.fit(as_stored(table), "y ~ age").result.n_obs

    text = with_age().to_csv()
    for key, n_rows in (("not_missing", 72), ("missing", 70)):
        assert rows_used(table_in(text, **{key: "age=99"})) == n_rows
        step = {"op": "edit", "column": "age", key: [99]}
        assert rows_used(prepare(table_in(text), [step]).table) == n_rows


def test_a_code_in_rows_or_columns_that_are_not_used_stops_nothing():
    table = with_age()
    assert tierfit.fit(table, "y ~ x").result.n_obs == 72
    table.loc[[4, 9], "y"] = np.nan
    assert tierfit.fit(table, "y ~ age").result.n_obs == 70
    with pytest.raises(InputError, match="Did you mean 'age'"):
        tierfit.fit(table, "y ~ x", not_missing={"aeg": [99]})


def test_a_batch_stops_as_a_whole():
    with pytest.raises(UnconfirmedCodes):
        tierfit.fit_each(with_age(), "y ~ age", by="f")
    batch = tierfit.fit_each(with_age(), "y ~ age", by="f", not_missing={"age": [99]})
    assert "age" in str(batch)


def test_a_study_stops_at_a_code_in_its_own_model():
    def study(**more):
        model = {"formula": "y ~ age + (1 | class)", **more}
        generator = {"kind": "subsample", "groups": 12, "model": model}
        return tierfit.study({"generator": generator, "replicates": 2}, with_age())

    with pytest.raises(UnconfirmedCodes, match=r"'age' has 99.*row 5"):
        study()
    assert study(not_missing={"age": [99]}).source.n_obs == 72


def test_a_study_stops_at_a_code_in_an_estimators_formula():
    def study(**more):
        fit = tierfit.fit(with_age(), "y ~ x + (1 | class)", **more)
        estimators = [{"formula": "y ~ x + age + (1 | class)"}]
        return tierfit.study(
            {"generator": {"kind": "fitted"}}, fit, estimators=estimators, replicates=2
        )

    with pytest.raises(UnconfirmedCodes, match=r"'age' has 99.*row 5"):
        study()
    assert study(not_missing={"age": [99]}).cells[0].estimators[0].n_failed == 0


def test_among_categories_only_a_label_that_says_so_is_a_code():
    table = pupils(q=repeated(1, 2, 3, 8), region=repeated(1, 2, 3, 3, 2, 9)).drop(columns="class")
    labels = {
        "q": {1: "no", 2: "maybe", 3: "yes", 8: "don't know"},
        "region": {1: "north", 2: "south", 3: "east", 9: "abroad"},
    }
    table = table_in(package_file(table, "sav", variable_value_labels=labels))
    assert len(tierfit.fit(table, "y ~ region").result.fixed) == 4
    for formula, family in (
        ("y ~ I(region)", "gaussian"),
        ("y ~ q", "gaussian"),
        ("q ~ x", "ordinal"),
    ):
        with pytest.raises(UnconfirmedCodes):
            tierfit.fit(table, formula, family=family)
    assert tierfit.fit(table, "y ~ q", not_missing={"q": ["don't know"]}).result.n_obs == 72


@pytest.mark.parametrize(
    "step",
    [
        {"op": "average", "name": "n", "columns": ["x", "age"]},
        {"op": "cut", "name": "n", "column": "age", "thresholds": [40]},
        {"op": "compute", "name": "n", "expression": "age / 10"},
        {"op": "compute", "name": "n", "expression": "ifelse(age > 40, 'old', 'young')"},
        {"op": "filter", "condition": "age > 40"},
    ],
)
def test_a_step_stops_before_it_uses_a_code(step):
    with pytest.raises(UnconfirmedCodes, match=r"^Step 2.*'age' has 99"):
        prepare(with_age(), [{"op": "edit", "column": "x", "label": "X"}, step])


@pytest.mark.parametrize(
    "step",
    [
        {"op": "compute", "name": "n", "expression": "ifelse(age > 90, NA, age)"},
        {"op": "compute", "name": "n", "expression": "ifelse(age == 99, 0, age)"},
        {"op": "filter", "condition": "age < 90"},
    ],
)
def test_a_step_that_deals_with_the_code_is_not_stopped(step):
    table = prepare(with_age(), [step]).table
    assert table.get("n", table.age).max() < 50


@pytest.mark.parametrize(
    ("text", "marks"),
    [
        ("-99; -98", ["-99", "-98"]),
        ("-99,-98", ["-99", "-98"]),
        ("−99 −98", ["-99", "-98"]),
        ("-99, age = 999;no answer", ["-99", "age=999", "no answer"]),
        ("-99,0", ["-99"]),
        ("age=-99,00,x=9", ["age=-99", "x=9"]),
        ("99,9; 88,8", ["99.9", "88.8"]),
        ("7,8,9", ["7", "8", "9"]),
        ("", []),
    ],
)
def test_lists_of_marks(text, marks):
    assert split_marks(text) == marks


def test_a_comma_between_digits_follows_the_file_or_is_refused():
    german, plain = "x;n\n-99,0;0\n1,5;98\n0;99\n", "x,n\n-99,0\n1.5,98\n0,99\n"
    assert table_in(german, missing="-99,0").isna().sum().tolist() == [1, 0]
    assert table_in(plain, missing="98,99").isna().sum().tolist() == [0, 2]
    for text, missing in ((german, "98,99"), (plain, "-99,0")):
        with pytest.raises(InputError, match="one missing code or two"):
            table_in(text, missing=missing)


def test_a_file_of_new_rows_stops_at_a_code_that_the_fit_never_saw():
    fit = tierfit.fit(with_age(), "y ~ age", not_missing={"age": [99]})
    assert len(fit.predict(table_in(with_age().to_csv())).predicted[0].estimate) == 72
    with pytest.raises(UnconfirmedCodes, match="-99"):
        fit.predict(table_in("age\n20\n30\n-99\n"))
