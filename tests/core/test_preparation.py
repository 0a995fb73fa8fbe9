"""Steps that make a new table."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from designs import design, pupils, refusal, repeated
from numpy.testing import assert_allclose
from stored_tables import as_stored

from tierfit import InputError, prepare, read_table
from tierfit.tables.options import ReadOptions

PEOPLE = b"id,age,land,q1,q2\n007,17,DE,1,2\n7,18,FR,2,\n8,,DE,3,3\n9,-99,,,\n"


def people():
    return read_table(PEOPLE, options=ReadOptions(not_missing="-99"), compact=True).table


def labelled(*answers):
    codes = {"never": 1, "at times": 2, "mostly": 3}
    table = pupils(
        **{f"q{k}": pd.Categorical(repeated(*a), list(codes)) for k, a in enumerate(answers)}
    )
    table.attrs["value_labels"] = {f"q{k}": codes for k in range(len(answers))}
    return table


def made(op, source=None, tables=None, **keys):
    """The new table after storage, and its notes. The source must stay as it was."""
    source = people() if source is None else source
    before = source.copy()
    reading = prepare(source, [{"op": op, **keys}], tables)
    pd.testing.assert_frame_equal(source, before)
    assert source.attrs == before.attrs
    return as_stored(reading.table), {n.code: n.message for n in reading.notes}


def values(column):
    return [None if pd.isna(value) else value for value in column]


def test_missing_codes():
    table, notes = made("edit", column="age", missing=[-99], label="Age", rename="years")
    assert values(table.years) == [17, 18, None, None] and "(1 row)" in notes["declared_missing"]
    assert table.attrs["variable_labels"] == {"years": "Age"}
    assert values(made("edit", column="land", missing=["FR"])[0].land) == ["DE", None, "DE", None]
    assert values(made("edit", column="id", missing=["7"])[0].id) == ["007", None, "8", "9"]
    table, _ = made("edit", labelled(["never", "mostly"]), column="q0", missing=[3])
    assert values(table.q0[:2]) == ["never", None]


def test_types_order_and_reference_reach_the_model():
    table, _ = made("edit", pupils(), column="room", type="category", reference=2)
    assert design("y ~ room", table).fixed.names[1:] == ["room[1]", "room[3]"]
    table, _ = made("edit", table, column="room", type="number")
    assert table.room.tolist() == pupils().room.tolist()
    table, _ = made("edit", pupils(), column="f", order=["c", "a", "b"])
    assert design("f ~ x", table, family="ordinal").outcome.categories == ["c", "a", "b"]
    table, _ = made("edit", table, column="f", reference="b")
    assert "order of the categories" in refusal("f ~ x", table, family="ordinal")
    table, _ = made("edit", labelled(["never", "mostly", "at times"]), column="q0", reference=3)
    assert design("y ~ q0", table).fixed.names[1:] == ["q0[never]", "q0[at times]"]
    assert "order of the categories" in refusal("q0 ~ x", table, family="ordinal")


def test_wide_to_long():
    table, _ = made("wide_to_long", measures={"q": ["q1", "q2"], "a": [None, "age"]}, id="row")
    assert list(table) == ["row", "id", "land", "occasion", "q", "a"]
    assert values(table.id[:4]) == ["007", "007", "7", "7"]
    assert values(table.occasion) == [1, 2] * 4 and values(table.row[:3]) == [1, 1, 2]
    assert values(table.q) == [1, 2, 2, None, 3, 3, None, None]
    assert values(table.a[:4]) == [None, 17, None, 18]


@pytest.mark.parametrize(
    ("names", "occasions"),
    [(["y2019_a", "y2020_a"], [2019, 2020]), (["t_pre", "t_post"], ["pre", "post"])],
)
def test_occasions_come_from_the_names(names, occasions):
    wide = pd.DataFrame([["b", "a"]], columns=names)
    table, _ = made("wide_to_long", wide, measures={"y": names})
    assert values(table.occasion) == occasions and values(table.y) == ["b", "a"]


def test_stacked_labels_keep_their_order():
    wide = labelled(["mostly"], ["never", "at times"])
    table, _ = made("wide_to_long", wide, measures={"q": ["q0", "q1"]})
    assert design("q ~ x", table, family="ordinal").outcome.categories == [*wide.q0.cat.categories]


@pytest.mark.parametrize(
    ("condition", "ids"),
    [
        ("age >= 18", ["7"]),
        ("age >= 18 | land == 'DE'", ["007", "7", "8"]),
        ("!(age > 0 & q1 < 3)", ["8", "9"]),
        ("land != 'DE'", ["7"]),
        ("is.na(q2)", ["7", "9"]),
        ('id == "007"', ["007"]),
    ],
)
def test_filters(condition, ids):
    table, notes = made("filter", condition=condition)
    assert values(table.id) == ids and f"Kept {len(ids)} of 4 rows" in notes["filtered"]


@pytest.mark.parametrize(
    ("op", "keys", "expected"),
    [
        ("recode", {"column": "q1", "values": {"1": 3, "3": 1}}, [3, 2, 1, None]),
        (
            "recode",
            {"column": "land", "values": {"DE": "01"}, "others": "missing"},
            ["01", None] * 2,
        ),
        (
            "recode",
            {"column": "age", "values": {"17.0": "young", "-99": None}},
            ["young", "18", None, None],
        ),
        ("cut", {"column": "age", "thresholds": [0, 18]}, ["0 to < 18", ">= 18", None, "< 0"]),
        (
            "cut",
            {"column": "q1", "thresholds": [2], "at_threshold": "lower"},
            ["<= 2", "<= 2", "> 2", None],
        ),
        ("average", {"columns": ["q1", "q2"]}, [1.5, None, 3, None]),
        ("average", {"columns": ["q1", "q2"], "min_answered": 1}, [1.5, 2, 3, None]),
        ("compute", {"expression": "age * age * 100"}, [28900, 32400, None, 980100]),
        ("compute", {"expression": "ifelse(age < 0, NA, age)"}, [17, 18, None, None]),
        ("compute", {"expression": "ifelse(is.na(q2), 0, q2)"}, [2, 0, 3, 0]),
        (
            "compute",
            {"expression": "ifelse(age > 17, 'old', 'young')"},
            ["young", "old", None, "young"],
        ),
        ("compute", {"expression": "scale(q1)"}, [-1, 0, 1, None]),
        ("compute", {"expression": "mean(age, land)"}, [17, 18, 17, None]),
        ("compute", {"expression": "1"}, [1, 1, 1, 1]),
    ],
)
def test_derived_columns(op, keys, expected):
    assert values(made(op, name="new", **keys)[0].new) == expected


def test_labelled_items_count_by_their_codes():
    table = labelled(["never", "at times"], ["mostly"])
    assert values(made("average", table, name="m", columns=["q0", "q1"])[0].m[:2]) == [2, 2.5]
    reverse = {"name": "r", "column": "q0", "values": {"1": 3, "mostly": 1}}
    assert values(made("recode", table, **reverse)[0].r[:2]) == [3, 2]


def test_a_basis_gives_the_columns_of_the_formula():
    table, _ = made("compute", pupils(), name="s", expression="ns(x, 2)")
    assert_allclose(table[["s_1", "s_2"]].T, design("y ~ ns(x, 2)").fixed.values[1:])


def test_a_join_reports_what_does_not_match():
    other = read_table(b"code,gdp\nDE,4\nPL,1\nDE,4\n,9\n").table
    table, notes = made("join", tables={"t": other}, table="t", on=["land"], other_on=["code"])
    assert values(table.gdp) == [4, None, 4, None]
    assert "'FR' (1 row)" in notes["unmatched_ids"] and "'PL'" in notes["unused_ids"]
    assert "'DE'" in notes["duplicate_ids"] and "1 row here and 1 in" in notes["missing_ids"]


def test_a_join_goes_by_every_id_as_it_is_spelt():
    other = pd.DataFrame({"id": [7.0, 8.0], "big": [2**62 + 1, 2]})
    table = prepare(people(), [{"op": "join", "table": "t", "on": ["id"]}], {"t": other}).table
    assert values(table.big) == [None, 2**62 + 1, 2, None]
    classes = pupils().groupby(["school", "room"], as_index=False).v.first()[::-1]
    table, _ = made(
        "join", pupils().drop(columns="v"), {"t": classes}, table="t", on=["school", "room"]
    )
    assert table.v.tolist() == pupils().v.tolist()


@pytest.mark.parametrize(
    ("op", "keys", "cause"),
    [
        ("edit", {"column": "aeg"}, "Did you mean 'age'"),
        ("edit", {"column": "land", "type": "number"}, "'DE' in row 1 is not a number"),
        ("edit", {"column": "land", "order": ["DE", "Fr"]}, "does not list 'FR'"),
        ("edit", {"column": "land", "reference": "PL"}, "no category 'PL'"),
        ("edit", {"column": "land", "rename": "id"}, "already a column"),
        ("filter", {"condition": "age > 99"}, "No row meets"),
        ("filter", {"condition": "age"}, "must be true or false"),
        ("filter", {"condition": "land != 'de'"}, "It has: 'DE', 'FR'"),
        ("filter", {"condition": "age == NA"}, "is.na"),
        ("filter", {"condition": "age = 1"}, "In the expression, at character 5"),
        ("compute", {"name": "n", "expression": "log(age)"}, "row 4, where 'age' is -99"),
        ("compute", {"name": "n", "expression": "open('x')"}, "not a function"),
        ("recode", {"name": "n", "column": "q1", "values": {"5": 1}}, "none of the values"),
        ("cut", {"name": "n", "column": "age", "thresholds": [2, 1]}, "must rise"),
        ("wide_to_long", {"measures": {"age": ["q1", "q2"]}}, "Two columns would be called 'age'"),
        ("join", {"table": "t", "on": ["land"], "columns": ["n"]}, "values of 'n' for 'DE'"),
        ("join", {"table": "t", "on": ["land"]}, "Both tables have 'age'"),
        (
            "join",
            {"table": "t", "on": ["id"], "other_on": ["n"], "columns": ["n"]},
            "No id matches",
        ),
        ("sort", {}, "does not match any of the expected tags"),
    ],
)
def test_refusals(op, keys, cause):
    other = pd.DataFrame({"land": ["DE", "DE"], "n": [1, 2], "age": 3})
    with pytest.raises(InputError, match=cause):
        made(op, tables={"t": other}, **keys)


def test_a_result_too_large_is_refused_before_it_is_made():
    wide = pd.DataFrame({"a": np.zeros(20_000)})
    step = {"measures": {"y": ["a"] * 2000}, "occasions": list(range(2000))}
    with pytest.raises(InputError, match="would have 40,000,000 rows"):
        made("wide_to_long", wide, **step)


@pytest.mark.parametrize(
    ("modules", "heavy"),
    [
        ("schemas.preparation, tierfit.schemas.overview", "numpy"),
        ("tables.prepare, tierfit.tables.overview", "numba"),
    ],
)
def test_imports_are_light(modules, heavy):
    code = f"import sys, tierfit.{modules}; sys.exit({heavy!r} in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
