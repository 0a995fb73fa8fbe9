"""Labels, codes, order and the spelling of ids last from the file to the model."""

import numpy as np
import pandas as pd
import pytest
from designs import design, pupils, refusal, repeated
from stored_tables import as_stored
from table_files import package_file, stata_file, table_in

import tierfit
from tierfit import InputError, prepare

WEEKS = {1: "1", 2: "2", 3: "4", 4: "8", 5: "12"}
AGREEMENT = {1: "never", 2: "rarely", 3: "often", 4: "always", 8: "don't know"}


def labelled(suffix="sav", missing=None, **columns):
    """Each column is its values and its value labels."""
    table = pd.DataFrame({name: values for name, (values, _) in columns.items()})
    labels = {name: labels for name, (_, labels) in columns.items() if labels}
    return table_in(package_file(table, suffix, variable_value_labels=labels), missing=missing)


def stepped(source, op, tables=None, **keys):
    return as_stored(prepare(source, [{"op": op, **keys}], tables).table)


def values(column):
    return [None if pd.isna(value) else value for value in column]


def joined(ours, theirs):
    return values(stepped(ours, "join", {"t": theirs}, table="t", on=["id"]).n)


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_labels_that_are_numbers_are_the_values(suffix):
    assert labelled(suffix, week=([1, 2, 3, 4, 5], WEEKS)).week.tolist() == [1, 2, 4, 8, 12]
    ids = labelled(suffix, id=([1, 2, 3], {1: "1", 2: "1.1", 3: "1.10"}))
    assert ids.id.tolist() == ["1", "1.1", "1.10"]


@pytest.mark.parametrize(("code", "more"), [(9, {9: "Refused"}), (-99, {})])
def test_they_are_so_too_once_a_code_among_them_is_declared_missing(code, more):
    week = ([1, 2, 3, 4, 5, code], WEEKS | more)
    assert not np.issubdtype(type(labelled(week=week).week[2]), np.number)
    edited = stepped(labelled(week=week), "edit", column="week", missing=[code])
    for table in (edited, labelled(week=week, missing=str(code))):
        assert values(table.week) == [1, 2, 4, 8, 12, None]


def test_a_missing_code_means_the_number_that_is_shown():
    assert values(labelled(week=([1, 2, 3, 4], WEEKS), missing="4").week) == [1, 2, None, 8]


def test_a_scale_with_labelled_ends_is_numbers_and_other_numbers_among_words_are_categories():
    table = labelled(
        scale=([1, 2, 3], {1: "low", 2: "2", 3: "high"}),
        size=([1, 2, 3], {1: "1", 2: "5", 3: "20+"}),
    )
    assert (table.scale.tolist(), table["size"].tolist()) == ([1, 2, 3], ["1", "5", "20+"])


CLASSES = "id,y\n1.1,1\n1.10,2\n1.2,3\n1.11,4\n"


@pytest.mark.parametrize(
    ("theirs", "expected"),
    [
        ("id,n\n1.10,10\n1.11,11\n", [None, 10, None, 11]),
        ("id,n\n1.10,10\n1.2,2\n", [None, 10, 2, None]),
        ("id,n\n1.1,1\n1.2,2\n", [1, None, 2, None]),
        ("id;n\n1,10;10\n1,11;11\n", [None, 10, None, 11]),
    ],
)
def test_ids_are_joined_as_each_file_spells_them(theirs, expected):
    assert joined(table_in(CLASSES), as_stored(table_in(theirs))) == expected


def test_ids_that_are_numbers_in_both_files_keep_their_spelling_through_steps():
    ours = stepped(table_in("id,y\n1.10,1\n1.11,2\n1.12,3\n"), "filter", condition="y < 3")
    assert joined(ours, table_in("id,n\n1.1,1\n1.11,11\n")) == [None, 11]
    assert stepped(ours, "edit", column="id", type="category").id.tolist() == ["1.10", "1.11"]


def test_stored_numbers_match_one_spelling_and_are_refused_beside_two():
    numbers = pd.DataFrame({"id": [1.1, 1.11], "n": [10, 11]})
    assert joined(table_in("id,y\n1.10,1\n1.11,2\n"), numbers) == [10, 11]
    with pytest.raises(InputError, match=r"1\.1 can be the other's id '1\.1' or '1\.10'"):
        joined(table_in(CLASSES), numbers)


def predicted(fit, table):
    return fit.predict(table).predicted[0].estimate


def test_new_rows_find_their_group_by_its_spelling_and_a_dose_by_its_value():
    table = pupils(id=repeated("1.1", "1.10", "1.11"), dose=repeated(0.5, 1.25))
    table["y"] += 10.0 * (table.id == "1.10")
    fit = tierfit.fit(table_in(table.to_csv()), "y ~ factor(dose) + (1 | id)")
    assert (table.id[4], table.dose[4]) == ("1.10", 0.5)
    new = table_in("id,dose\n1.10,0.50\n1.11,1.25\n")
    assert predicted(fit, new) == pytest.approx(predicted(fit, None)[4:6])


def test_new_rows_may_give_a_labelled_value_by_its_code():
    table = pupils(arm=repeated(1, 2), site=repeated(5, 6, 7))
    labels = {"arm": {1: "placebo", 2: "drug"}, "site": {5: "Alder", 6: "Birch", 7: "Cedar"}}
    table["y"] += table.site
    file = table_in(package_file(table.drop(columns="class"), "sav", variable_value_labels=labels))
    fit = tierfit.fit(file, "y ~ arm + (1 | site)")
    assert predicted(fit, table) == pytest.approx(predicted(fit, None))


@pytest.mark.parametrize("write", [stata_file, pd.DataFrame.to_parquet])
def test_long_ids_in_single_precision_are_refused_as_groups_and_keep_their_value(write):
    table = pupils(id=np.float32(123_456_789 + np.arange(72) // 4)).drop(columns="class")
    read = as_stored(table_in(write(table)))
    assert read.id.tolist() == table.id.tolist()
    assert refusal("y ~ (1 | id)", read) == refusal("y ~ (1 | id)", table)
    with pytest.raises(InputError, match="different labels may have become one"):
        joined(stepped(read, "filter", condition="y > 0"), pd.DataFrame({"id": [1], "n": [1]}))
    assert design("y ~ id", read).fixed.names[1] == "id"


@pytest.fixture(scope="module")
def survey():
    table = pupils(q=repeated(1, 2, 3, 4, 4, 8), r=repeated(1, 2)).drop(columns="class")
    return table_in(package_file(table, "sav", variable_value_labels={"q": AGREEMENT}))


def ordinal_categories(table):
    return design("q ~ x", table, family="ordinal").outcome.categories


@pytest.mark.parametrize(
    ("changes", "order", "codes"),
    [
        ({"8": None}, ["never", "rarely", "often", "always"], [1, 2, 3, 4, 4, None]),
        (
            {"don't know": None, "rarely": "at times"},
            ["never", "at times", "often", "always"],
            [1, 2, 3, 4, 4, None],
        ),
        (
            {"8": None, "never": "always", "always": "never"},
            ["never", "rarely", "often", "always"],
            [4, 2, 3, 1, 1, None],
        ),
        ({"8": "rarely"}, ["never", "rarely", "often", "always"], [1, 2, 3, 4, 4, 2]),
    ],
)
def test_recoding_keeps_codes_and_order(survey, changes, order, codes):
    table = stepped(survey, "recode", name="q", column="q", values=changes)
    assert ordinal_categories(table) == order
    means = stepped(table, "average", name="m", columns=["q", "r"]).m
    assert values(2 * means - table.r)[:6] == codes


def test_merged_neighbours_keep_their_order(survey):
    changes = {"1": "seldom", "2": "seldom", "8": None}
    table = stepped(survey, "recode", name="q", column="q", values=changes)
    assert ordinal_categories(table) == ["seldom", "often", "always"]
    table = stepped(survey, "recode", name="q", column="q", values={"1": "ends", "4": "ends"})
    assert "order of the categories" in refusal("q ~ x", table, family="ordinal")


def test_an_ordered_column_keeps_its_order_when_a_level_is_renamed():
    table = pupils(q=pd.Categorical(repeated("lo", "mid", "hi"), ["lo", "mid", "hi"], ordered=True))
    table = stepped(table, "recode", name="q", column="q", values={"mid": "average"})
    assert ordinal_categories(table) == ["lo", "average", "hi"]


def test_waves_keep_the_order_though_only_one_has_a_label():
    answers = {code: AGREEMENT[code] for code in (1, 2, 3, 4)}
    wide = labelled(q1=([1, 2, 3], answers), q2=([4, 8, 1], AGREEMENT), q3=([np.nan] * 3, None))
    long = stepped(wide, "wide_to_long", measures={"q": ["q1", "q2", "q3"]})
    assert list(long.q.cat.categories) == list(AGREEMENT.values())
    assert values(stepped(long, "edit", column="q", type="number").q)[:6] == [
        1,
        4,
        None,
        2,
        8,
        None,
    ]


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        ({1: "Alder", 2: "Birch"}, {1: "Alder School", 2: "Birch School"}, [10, 20]),
        ({1: "St Mary", 2: "St Mary"}, {1: "St Mary", 2: "St Mary's"}, [10, 20]),
        ({1: "Alder", 2: "Birch"}, None, [10, 20]),
        ({1: "Birch", 2: "Cedar"}, {1: "Alder", 2: "Birch"}, [20, None]),
    ],
)
def test_labelled_ids_are_joined_by_code_unless_each_file_numbered_them(ours, theirs, expected):
    other = labelled(id=([1, 2], theirs), n=([10, 20], None))
    assert joined(labelled(id=([1, 2], ours)), other) == expected


def test_labelled_ids_that_are_text_meet_their_codes_or_their_labels():
    ours = as_stored(labelled(id=(["DE", "FR"], {"DE": "Germany", "FR": "France"})))
    assert joined(ours, table_in("id,n\nFR,2\nDE,1\n")) == [1, 2]
    assert joined(ours, table_in("id,n\nFrance,2\nGermany,1\n")) == [1, 2]
