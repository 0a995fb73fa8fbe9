"""Tables of polars, pyarrow and DuckDB give the fits of the DataFrame that holds the same."""

import datetime
import io
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tierfit
from tierfit.errors import InputError
from tierfit.tables.given import as_frame, as_upload
from tierfit.tables.read import read_table

Y = np.random.default_rng(1).normal(size=40)
WORDS = ["mid", "low", None, "high"]
ORDER = ["low", "mid", "unused", "high"]
IDS = [2**60 + 1, 2**60 + 2, None, 7]
DATES = [datetime.date(2020, 2, 29), datetime.date(1960, 1, 1), None, datetime.date(2021, 5, 1)]
HOURS = pd.to_timedelta(["1h", "8h", None, "20h"])
# By name: a column of polars, and the same in pandas.
COLUMNS = {
    "text": (pl.Series(WORDS), WORDS),
    "categorical": (pl.Series(WORDS, dtype=pl.Categorical), WORDS),
    "enum": (pl.Series(WORDS, dtype=pl.Enum(ORDER)), pd.Categorical(WORDS, ORDER, ordered=True)),
    "whole": (pl.Series([3, 1, None, 2], dtype=pl.UInt8), [3, 1, None, 2]),
    "ids": (pl.Series(IDS), pd.array(IDS)),
    "whole decimals": (pl.Series(IDS).cast(pl.Decimal(38, 0)), pd.array(IDS)),
    "truth": (pl.Series([True, False, None, True]), pd.array([True, False, None, True])),
    "decimals": (
        pl.Series([Decimal("0.30"), Decimal("1.15"), None, Decimal("-2.70")]),
        [0.3, 1.15, None, -2.7],
    ),
    "dates": (pl.Series(DATES), pd.to_datetime(DATES)),
    "zoned": (
        pl.Series(DATES).cast(pl.Datetime).dt.replace_time_zone("Etc/GMT-2"),
        pd.to_datetime(DATES) - pd.Timedelta("2h"),
    ),
    "durations": (pl.Series(HOURS), HOURS),
    "times": (pl.Series([datetime.time(1), datetime.time(8), None, datetime.time(20)]), HOURS),
}


def coefficients(table, formula):
    return tierfit.fit(table, formula).result.fixed


@pytest.mark.parametrize("name", COLUMNS)
def test_each_type_gives_the_fit_of_its_like_in_pandas(name):
    column, same = COLUMNS[name]
    table = pl.DataFrame({"y": Y, "x": pl.concat([column] * 10), "nested": [[1, 2]] * 40})
    frame = pd.DataFrame({"y": Y, "x": pd.concat([pd.Series(same)] * 10, ignore_index=True)})
    arrow = table.to_arrow()
    for formula in ("y ~ x", "y ~ factor(x)"):
        expected = coefficients(frame, formula)
        others = [arrow, arrow.to_reader(7), read_table(as_upload(as_frame(table))).table]
        if name != "enum":  # DuckDB makes text of it.
            others.append(duckdb.from_arrow(arrow))
        for given in (table, *others):
            assert coefficients(given, formula) == expected


def test_an_enum_of_duckdb_keeps_its_order():
    query = "select sin(i) y, (['a', 'b'][i % 2 + 1])::enum('b', 'a') x from range(9) t(i)"
    assert coefficients(duckdb.sql(query), "y ~ x")[1].term == "x[a]"


def test_a_categorical_in_a_parquet_file_of_polars_has_no_order_either():
    file = io.BytesIO()
    pl.DataFrame({name: COLUMNS[name][0] for name in ("categorical", "enum")}).write_parquet(file)
    table = read_table(file.getvalue()).table
    assert list(table["categorical"].cat.categories) == ["high", "low", "mid"]
    assert [label for label in table["enum"].cat.categories if label != "unused"] == [
        "low",
        "mid",
        "high",
    ]


def test_every_call_that_takes_a_table_takes_a_stream():
    table = pl.DataFrame({"y": Y, "g": list("abcd") * 10, "half": [1] * 20 + [2] * 20})
    table = table.with_columns(nested=pl.struct("y"), lists=pl.concat_list("y"), nothing=None)
    groups = pa.table({"g": list("dcba"), "size": [4, 3, 2, 1]})
    steps = [{"op": "join", "table": "groups", "on": ["g"]}]
    joined = tierfit.prepare(table, steps, {"groups": groups}).table
    assert joined["size"].tolist() == [1, 2, 3, 4] * 10
    fit = tierfit.fit(table, "y ~ g")
    assert fit.predict(groups).model_dump() == fit.predict(groups.to_pandas()).model_dump()
    assert len(tierfit.describe_table(table).columns) == 4
    tierfit.fit_each(table, "y ~ g", by="half")
    generator = {"kind": "subsample", "groups": 3, "model": {"formula": "y ~ half + (1 | g)"}}
    request = {"generator": generator, "replicates": 2, "seed": 1}
    frame = table.select("y", "g", "half").to_pandas()
    assert (
        tierfit.study(request, table).cells[0].truth == tierfit.study(request, frame).cells[0].truth
    )
    with pytest.raises(InputError, match="'lists' must hold one plain value"):
        tierfit.fit(table, "y ~ lists")


@pytest.mark.parametrize(
    "given, advice",
    [
        (pl.LazyFrame({"y": [1]}), "collect"),
        (pl.Series([1]), "to_frame"),
        (pd.Series([1]), "to_frame"),
        ({"y": [1]}, "pandas.DataFrame"),
        (pa.chunked_array([[1]]), "named columns"),
    ],
)
def test_what_is_nearly_a_table_gets_advice(given, advice):
    with pytest.raises(InputError, match=advice):
        as_frame(given)
