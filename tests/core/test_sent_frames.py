"""A DataFrame that is sent to a server gives the model that it gives at home."""

import datetime
import decimal
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tierfit
from tierfit.errors import InputError
from tierfit.tables.formats.descriptions import write_parquet
from tierfit.tables.given import as_upload
from tierfit.tables.profile import profile_columns
from tierfit.tables.read import ReadOptions, read_table
from tierfit.tables.stored import from_stored, to_stored

N_ROWS = 60
DAYS = ["2020-03-01", "2020-01-05", "2021-01-01"]
# Each column is drawn from the values of one of these.
KINDS = {
    "words": pd.array(["b", "NA", "a", "", None], dtype="str"),
    "spaces": pd.array([" b", "b", "B", "a\xa0", "e\u0301", "\u00e9", " "], dtype="str"),
    "numbers as text": pd.array(["10", "2", "007", "1.10", "1.1", "NA"], dtype="str"),
    "decimal commas": pd.array(["1,5", "2,5", "1,234"], dtype="str"),
    "codes as text": pd.array(["1", "2", "3", "999"], dtype="str"),
    "dates as text": pd.array([*DAYS, "NA", None], dtype="str"),
    "unclear dates": pd.array(["01/02/2020", "03/04/2020"], dtype="str"),
    "truth": np.array([True, False]),
    "truth with gaps": pd.array([True, False, None]),
    "truth as objects": np.array([True, False, None], object),
    "single precision": np.array([0.1, 0.7, 2.5, np.nan], np.float32),
    "rounded ids": np.array([2**24, 2**25, 5], np.float32),
    "infinite": np.array([0.5, 1.5, np.inf]),
    "small": np.array([-128, 0, 127], np.int8),
    "extreme": np.array([-(2**63), 0, 2**63 - 1]),
    "unsigned": np.array([2**64 - 1, 2**64 - 2, 3], np.uint64),
    "whole with gaps": pd.array([1, 2, 3, None]),
    "long ids with gaps": pd.array([2**60 + 1, 2**60 + 2, 5, None]),
    "likely code": np.array([1.0, 2, 3, 4, -99]),
    "numeric categories": pd.Categorical([3, 1, 2, None], [3, 7, 1, 2]),
    "ordered numbers": pd.Categorical([0.5, 2.0, 1.0], [2.0, 1.0, 0.5], ordered=True),
    "odd categories": pd.Categorical(["NA", "", " a", "z"], ["z", "NA", "", " a"]),
    "intervals": pd.cut([1, 5, 9], [0, 3, 6, 10]),
    "mixed": np.array([1, "1", 2.5, "a", None], object),
    "decimals": np.array([decimal.Decimal("1.50"), decimal.Decimal(2), None], object),
    "dates": pd.to_datetime([*DAYS, None]).as_unit("s").array,
    "zoned": pd.to_datetime(DAYS).tz_localize("Asia/Tokyo").as_unit("ns").array,
    "date objects": np.array([*map(datetime.date.fromisoformat, DAYS), None], object),
    "durations": pd.to_timedelta(["1h", "3D", "1ns", None]).array,
    "periods": pd.period_range("2020-01", periods=3, freq="M").array,
    "Arrow": pd.array([1, 5, 2, None], dtype="int32[pyarrow]"),
    "empty": np.array([np.nan]),
    "empty text": np.array([None], object),
    "empty categories": pd.Categorical([None], ["a"]),
}
MODELS = [
    {"formula": "y ~ x + (1 | g)"},
    {"formula": "y ~ factor(x)"},
    {"formula": "y ~ I(x * 2)"},
    {"formula": "y ~ z + (1 | x)"},
    {"formula": "y ~ I(x == TRUE)"},
    {"formula": "x ~ z", "family": "ordinal"},
    {"formula": "y ~ x", "levels": {"x": ["NA", "1.1", "1.10", "007", "2", "10"]}},
]


def on_server(frame):
    table = read_table(as_upload(frame), compact=True).table
    profile_columns(table)
    return from_stored(to_stored(table))


def outcome(table, model):
    """The whole result, or the message that refuses the model."""
    try:
        fit = tierfit.fit(table, **model)
    except InputError as error:
        return str(error)
    return fit.result.model_dump(mode="json", exclude={"seconds"})


def drawn(values, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(N_ROWS, 2)), columns=["y", "z"])
    frame["g"] = random.choice(["S10", "S2", "b", "A", "a"], N_ROWS)
    x = values.take(random.integers(len(values), size=N_ROWS))
    frame["x"] = pd.Series(x, dtype=x.dtype)
    frame.loc[random.integers(N_ROWS, size=2), ["y", "z", "g"]] = None
    return frame.set_axis(random.permutation(N_ROWS))


@pytest.mark.parametrize("seed, kind", list(enumerate(KINDS)))
def test_each_kind_of_column_gives_the_same_result_or_refusal(seed, kind):
    frame = drawn(KINDS[kind], seed)
    sent = on_server(frame)
    assert len(sent) == N_ROWS
    for model in MODELS:
        if kind == "long ids with gaps" and "family" in model:
            continue  # They arrive as text, which an outcome takes for rounded numbers.
        assert outcome(sent, model) == outcome(frame, model), model


def test_a_table_from_a_file_keeps_its_descriptions():
    rows = "".join(
        f"{i % 7},1.{i % 3}0,{('boy', 'Boy', 'NA')[i % 3]},{i % 4 or 99}\n" for i in range(40)
    )
    frame = read_table(
        f"y,g,sex,age\n{rows}".encode(), options=ReadOptions(not_missing="age=99")
    ).table
    frame.attrs["variable_labels"] = {"y": "Score"}
    for formula in ("y ~ sex", "y ~ age + (1 | g)"):
        model = {"formula": formula}
        assert outcome(on_server(frame), model) == outcome(frame, model)
        assert "fixed" in outcome(frame, model)


def test_odd_names_are_kept_and_unusable_columns_stop_no_fit():
    frame = pd.DataFrame(np.random.default_rng(1).normal(size=(20, 8)))
    frame.columns = pd.Index([0, " y", "a.b", "a", "__index_level_0__", "twice", "twice", ""])
    frame["lists"], frame["complex"] = [[1]] * 20, 1j
    model = {"formula": "`0` ~ ` y` + a.b + a + `__index_level_0__`"}
    assert outcome(on_server(frame), model) == outcome(frame, model)
    assert len(outcome(frame, model)["fixed"]) == 5
    assert "'twice', '', 'lists', 'complex'" in read_table(as_upload(frame)).notes[1].message


def test_rows_chosen_by_hand_are_predicted_though_they_look_like_codes():
    fit = tierfit.fit(drawn(KINDS["words"], 1), "y ~ z")
    new = pd.DataFrame({"z": [1.0, None, 2, 3, 4, 999]})
    assert fit.predict(on_server(new)).model_dump() == fit.predict(new).model_dump()


def test_the_bytes_depend_on_the_values_alone():
    frame = drawn(KINDS["odd categories"], 2)
    in_pieces = pd.concat([frame[:7], frame[7:]], ignore_index=True)
    assert as_upload(in_pieces) == as_upload(frame) != as_upload(frame[::-1])


def test_with_options_it_is_read_as_any_file():
    content = as_upload(pd.DataFrame({"x": ["1", "-9", "NA"]}))
    table = read_table(content, options=ReadOptions(missing="-9")).table
    assert table["x"].isna().tolist() == [False, True, True]


@pytest.mark.parametrize("table", [pa.table({"x": [[1]]}), pa.table([[1], [2]], ["x", "x"])])
def test_a_marked_file_with_other_contents_is_refused(table):
    mark = pq.read_schema(pa.BufferReader(as_upload(pd.DataFrame({"x": [1]})))).metadata
    with pytest.raises(InputError, match="cannot be read as a Parquet file"):
        read_table(write_parquet(table.replace_schema_metadata(mark)))


def test_sending_needs_no_numba():
    program = (
        "import sys, pandas; from tierfit.tables.given import as_upload;"
        "as_upload(pandas.DataFrame({'x': ['a']})); sys.exit('numba' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_dates_as_text_never_give_another_model_than_their_csv_file():
    frame = drawn(pd.array([*DAYS, None], dtype="str"), 3).dropna(how="all")
    from_file = read_table(frame.to_csv(index=False).encode()).table
    with pytest.raises(InputError, match=r"pandas\.to_datetime.*write factor\(x\)"):
        tierfit.fit(frame, "y ~ x")
    for formula in ("y ~ factor(x)", "y ~ z + (1 | x)"):
        fits = [tierfit.fit(table, formula).result.to_frame() for table in (frame, from_file)]
        pd.testing.assert_frame_equal(*fits, rtol=1e-9)
    in_days = tierfit.fit(from_file, "y ~ x")
    assert in_days.predict(frame).predicted == in_days.predict(from_file).predicted
    with pytest.raises(InputError, match="can begin with the day or with the month"):
        tierfit.fit(drawn(KINDS["unclear dates"], 3), "y ~ x")
