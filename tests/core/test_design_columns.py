"""Columns of any type, missing rows and outcomes."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.designs import changed, design, matrix, note_codes, pupils, refusal, repeated, row_labels
from references import CASES, case_id, data_path


def as_read(table):
    """Text columns as the file reader hands them over."""
    text = [name for name in table if table[name].dtype.kind == "O"]
    table = table.astype(dict.fromkeys(text, "category"))
    table.attrs["text_columns"] = tuple(text)
    return table


@pytest.mark.parametrize("case", CASES, ids=case_id)
def test_reference_cases_get_their_terms_rows_and_groups(case):
    keys = {key: value for key, value in case["spec"].items() if "weight" not in key}
    built = design(table=pd.read_csv(data_path(case)), **keys)
    expect, family = case["expect"], keys["family"]

    def terms(names):
        if family != "multinomial":
            return list(names)
        return [f"{each}/{name}" for each in built.outcome.categories[1:] for name in names]

    assert built.n_obs == expect["n_obs"]
    assert terms(built.fixed.names[family == "ordinal" :]) == [c["term"] for c in expect["fixed"]]
    assert {g.name: g.n_groups for g in built.groupings} == expect["n_groups"]
    assert {g.name: terms(g.columns.names) for g in built.groupings} == {
        part["group"]: part["terms"] for part in expect["random"]
    }


@pytest.mark.parametrize(
    "convert",
    [
        *(
            lambda s, dtype=dtype: s.astype(dtype)
            for dtype in ["float32", "Int64", "UInt8", "Float64", object, "int64[pyarrow]"]
        ),
        lambda s: s.astype("Int64").astype(object),
        lambda s: s.astype("string"),
        lambda s: s.astype(str).astype(object),
        lambda s: s.astype("string").astype(pd.ArrowDtype(pa.string())),
        lambda s: s.astype(pd.SparseDtype(float)),
        lambda s: s.map(Decimal),
        lambda s: pd.Series(changed(s.astype(object), 1, "2"), dtype=object),
        lambda s: pd.to_timedelta(s, unit="D"),
        lambda s: pd.to_datetime(s, unit="D", utc=True),
        lambda s: pd.to_datetime(s, unit="D").dt.date,
        lambda s: pd.to_datetime(s, unit="D").astype("timestamp[s][pyarrow]"),
        lambda s: pd.to_datetime(s, unit="D").astype("date32[pyarrow]"),
    ],
)
def test_numbers_of_any_type_serve_as_predictor_and_as_groups(convert):
    numbers = pd.Series(changed(repeated(1.0, 2.0, 3.0, 10.0), 7, np.nan))
    table = pupils(k=convert(numbers)).set_axis(repeated("r", "s"))
    built = design("y ~ k", table)
    assert built.n_dropped == 1
    assert np.array_equal(built.fixed.values[1], numbers.dropna())
    assert built.fixed.values[1].dtype == np.float64
    (grouping,) = design("y ~ (1 | k)", table).groupings
    assert len(set(zip(row_labels(grouping), numbers.dropna(), strict=True))) == 4
    assert grouping.n_groups == len(set(grouping.labels())) == 4


@pytest.mark.parametrize("dtype", [bool, object, "boolean", "bool[pyarrow]", "category"])
def test_logical_columns(dtype):
    table = pupils(k=pd.Series(repeated(True, False, False)).astype(dtype))
    assert design("y ~ k", table).fixed.names[1] == "k[TRUE]"
    assert design("y ~ k", table, levels={"k": ["true", "False"]}).fixed.names[1] == "k[False]"
    outcome = design("k ~ x", table, family="binomial").outcome
    assert outcome.categories == ["FALSE", "TRUE"]
    assert outcome.values.tolist() == repeated(1, 0, 0)


def test_plain_columns_are_not_copied_and_strided_ones_are():
    table = pupils()
    assert np.shares_memory(design("y ~ x", table).fixed.values[1], table.x.to_numpy())
    strided = pd.DataFrame(np.ascontiguousarray(table[["y", "x"]]), columns=[0, 1], copy=False)
    values = design("`0` ~ `1`", strided).fixed.values[1]
    assert values.flags.c_contiguous
    assert np.array_equal(values, table.x)


def test_unusable_tables():
    twice = pupils().rename(columns={"z": "x"})
    assert "2 columns named 'x'" in refusal("y ~ x", twice)
    assert design("y ~ w", twice).n_obs == 72
    assert "no rows" in refusal("y ~ x", pupils().iloc[:0])
    assert "72 in 'x'" in refusal("y ~ x", pupils(x=np.nan))
    assert "72 in 'x'" in refusal("y ~ x", pupils(x=None))
    assert "one plain value" in refusal("y ~ x", pupils(x=repeated([1], [2])))
    assert "complex" in refusal("y ~ x", pupils(x=repeated(1j, 2j)))
    assert "more rows than coefficients" in refusal("y ~ x + z", pupils().iloc[:3])
    assert "'x' has only one value ('3')" in refusal("y ~ x", pupils(x=3))
    assert "'f' has only one value ('a')" in refusal("y ~ f", pupils(f="a"))


def test_order_of_categories():
    table = pupils(k=repeated("10", "b", "9", "a"))
    assert design("y ~ factor(k)", table).fixed.names[1:] == [
        f"factor(k)[{label}]" for label in ("10", "a", "b")
    ]
    own = pupils(k=pd.Categorical(repeated("1", "2", "3"), ["3", "7", "1", "2"]))
    built = design("y ~ k", own)
    assert built.fixed.names[1:] == ["k[1]", "k[2]"]
    assert note_codes(built) == ["unused_category"]
    assert built.fixed.values[1].tolist() == repeated(1, 0, 0)


@pytest.mark.parametrize("values", [(1, 2), (1.0, 2.0), ("1", "2"), ("1.0", "2.0")])
def test_levels_match_values_by_their_text(values):
    built = design("y ~ k", pupils(k=repeated(*values)), levels={"k": ["2", "1"]})
    assert built.fixed.names[1] == "k[1]"
    assert built.fixed.values[1].tolist() == repeated(1, 0)


def test_faulty_levels():
    assert "'c' in row 3" in refusal("y ~ f", levels={"f": ["a", "b"]})
    assert "'007' in row 1" in refusal(
        "y ~ k", pupils(k=repeated("007", "7", "8")), levels={"k": ["7", "8"]}
    )
    assert "no column 'ff'" in refusal("y ~ f", levels={"ff": ["a"]})
    assert "once" in refusal("y ~ h", levels={"h": ["p", "q", "p"]})
    for family in ("gaussian", "poisson"):
        assert "`levels`" in refusal("passed ~ x", family=family, levels={"passed": ["0", "1"]})


@pytest.mark.parametrize("prepare", [lambda table: table, as_read])
def test_text_that_is_mostly_numbers(prepare):
    def table(values):
        return prepare(pupils(k=values))

    assert design("y ~ k", table(repeated("007", "1.10"))).fixed.values[1][:2].tolist() == [7, 1.1]
    for numbers in (pupils().z.astype(str), repeated("1", "2", "3")):
        for formula in ("y ~ k", "k ~ x"):
            assert "'12o' in row 9" in refusal(formula, table(changed(numbers, 8, "12o")))
    for labels in (["0", "1", "2", "3+"], ["01", "23", "46", "7p"]):
        names = design("y ~ k", table(repeated(*labels))).fixed.names
        assert names[1:] == [f"k[{label}]" for label in labels[1:]]
    rare = design("y ~ k", table(changed(repeated("0", "1"), 0, "2+")))
    assert rare.fixed.names[1:] == ["k[1]", "k[2+]"]
    commas = pd.DataFrame({"y": np.arange(600.0), "k": [f"{i % 300},5" for i in range(600)]})
    assert "'0,5' in row 1" in refusal("y ~ k", prepare(commas))


def test_missing_marks_count_among_numbers_only():
    numbers = changed(changed(pupils().z.astype(str), 2, "n/a"), 3, " . ")
    assert design("y ~ k", pupils(k=numbers)).n_dropped == 2
    for convert in (list, pd.Categorical):
        built = design("y ~ k", pupils(k=convert(repeated("DE", "NA", ""))))
        assert (built.fixed.names[1:], built.n_dropped) == (["k[NA]"], 24)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.tuples(st.integers(0, 72), st.sampled_from(["y", "z", "f", "class"]))))
def test_rows_with_missing_values_change_nothing_else(gaps):
    formula = "y ~ scale(x) + center(x, class) + f*mean(x, school) + offset(z) + (x | school/class)"
    rows = pupils(v=np.nan).to_dict("records")
    for position, column in gaps:
        junk = {"y": np.inf, "x": "12o", "z": 1e3, "f": "new", "class": 99, "school": 99}
        rows.insert(position, junk | {column: None})
    table = pd.DataFrame(rows)
    clean, built = design(formula), design(formula, table)

    assert (built.n_dropped, built.fixed.names, built.notes) == (len(gaps), clean.fixed.names, [])
    assert np.array_equal(matrix(built.fixed), matrix(clean.fixed))
    assert np.array_equal(built.offset, clean.offset)
    assert np.array_equal(table.y.iloc[built.rows] if gaps else table.y, clean.outcome.values)
    assert list(map(row_labels, built.groupings)) == list(map(row_labels, clean.groupings))


def test_a_large_table_is_coded_alike_on_any_number_of_threads(monkeypatch):
    table = pd.concat([pupils(x=changed(pupils().x, 3, np.nan))] * 1500)
    for threads in "13":
        monkeypatch.setenv("TIERFIT_THREADS", threads)
        built = design("y ~ x*h + (x | school/room)", table)
        kept = table.dropna()
        assert np.array_equal(built.fixed.values[3], kept.x * (kept.h == "q"))
        assert np.array_equal(built.groupings[1].group_of_each_row(), kept["class"])


def test_too_many_cells_are_refused_before_they_are_made():
    table = pd.DataFrame({"y": np.arange(400_000.0), "k": np.arange(400_000) % 900})
    assert "limit is 250,000,000 cells" in refusal("y ~ factor(k)", table)


@pytest.mark.parametrize(
    ("values", "event"), [((2, 1), "2"), (("yes", "no"), "yes"), (("TRUE", "FALSE"), "TRUE")]
)
def test_binary_outcomes(values, event):
    outcome = design("k ~ x", pupils(k=repeated(*values)), family="binomial").outcome
    assert (outcome.categories[1], outcome.values.tolist()) == (event, repeated(1, 0))


@pytest.mark.parametrize(
    "convert", [list, lambda v: list(map(str, v)), lambda v: pd.Categorical(list(map(str, v)))]
)
def test_ordinal_numbers_keep_their_order(convert):
    outcome = design("k ~ x", pupils(k=convert(repeated(10, 1, 2))), family="ordinal").outcome
    assert (outcome.categories, outcome.values.tolist()) == (["1", "2", "10"], repeated(2, 0, 1))


def test_ordinal_words_need_an_order():
    order, values = ["low", "medium", "high", "top"], repeated("high", "low", "medium")
    for table in (pupils(k=values), pupils(k=pd.Categorical(values)), as_read(pupils(k=values))):
        assert "Give it in `levels`" in refusal("k ~ x", table, family="ordinal")
    for built in (
        design("k ~ x", pupils(k=values), family="ordinal", levels={"k": order}),
        design("k ~ x", pupils(k=pd.Categorical(values, order, ordered=True)), family="ordinal"),
    ):
        assert built.outcome.categories == order[:3]
        assert built.outcome.values.tolist() == repeated(2, 0, 1)
        assert "'top'" in built.notes[0].message


def test_an_ordinal_model_keeps_its_intercept():
    built = design("room ~ 0 + h", family="ordinal")
    assert (built.fixed.names, note_codes(built)) == (["(Intercept)", "h[q]"], ["intercept_kept"])


def test_rows_without_trials_are_left_out():
    table = pupils(k=repeated(0, 1, 2), n=repeated(0, 3, 2))
    built = design("cbind(k, n - k) ~ center(x) + offset(log(n))", table, family="binomial")
    assert (built.n_obs, built.n_dropped, note_codes(built)) == (48, 0, ["zero_trials"])
    assert built.outcome.trials.tolist() == [3, 2] * 24
    assert built.outcome.values.tolist() == [1, 2] * 24
    assert built.fixed.values[1].mean() == pytest.approx(0)


@pytest.mark.parametrize(
    ("outcome", "values", "family", "cause"),
    [
        ("k", (0, 1, 2), "binomial", "3 values ('0', '1', '2')"),
        ("k", (0, -1), "poisson", "-1 in row 2"),
        ("k", (0, 1.5), "negative_binomial", "1.5 in row 2"),
        ("cbind(k, 2 - k)", (1, 3), "binomial", "'2 - k' must hold counts"),
        ("cbind(k, 2)", (0,), "binomial", "no row has any successes"),
        ("cbind(k, k)", (1, 2), "gaussian", "binomial family"),
        ("k", ("a", "b"), "gaussian", "needs a numeric outcome"),
        ("y", (1,), "multinomial", "at most 30"),
        *(("k", (4,), f, "constant: it is '4'") for f in ("gaussian", "poisson", "ordinal")),
    ],
)
def test_outcomes_that_do_not_suit_the_family(outcome, values, family, cause):
    assert cause in refusal(f"{outcome} ~ x", pupils(k=repeated(*values)), family=family)
