"""A table gives the same fit from every format that can hold it."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stored_tables import as_stored
from table_files import package_file, stata_file, table_in

import tierfit
from tierfit_backend.datasets.download import write_table

IDS = (
    [3, 1, 4, 15, 92, 65],
    ["007", "7", "07", "70", "8", "9"],
    ["1.1", "1.10", "1.2", "1.20", "2.1", "2.10"],
    [str(10**18 + k) for k in range(6)],
    ["Köln", "a b", "c,d", "e;f", "NA1", "O'Neil"],
)
LEVELS = ["low", "medium", "high"]


def generated(seed):
    random, n_rows = np.random.default_rng(seed), 60
    group = np.arange(n_rows) % 6
    table = pd.DataFrame(
        {
            "id": np.array(IDS[random.integers(len(IDS))])[group],
            "x": random.normal(size=n_rows).round(random.integers(1, 7))
            * 10.0 ** random.integers(0, 4),
            "week": random.choice([1, 2, 4, 8, 12], n_rows),
            "town": random.choice(["Köln", "Zürich", "a, b"], n_rows),
            "level": pd.Categorical(random.choice(LEVELS, n_rows), LEVELS),
            "day": pd.Timestamp("1950-01-01")
            + pd.to_timedelta(random.integers(0, 30_000) + random.integers(0, 900, n_rows), "D"),
            "span": pd.to_timedelta(random.integers(0, 5000, n_rows), "min"),
            "y": (random.normal(size=6)[group] + random.normal(size=n_rows)).round(6),
        }
    )
    for name in ("x", "town", "level", "day", "span"):
        table[name] = table[name].mask(random.random(n_rows) < 0.04)
    return table


def with_codes(table):
    """As a package holds it: categories and weeks as labelled codes, and durations in seconds."""
    week = table.week.astype("category")
    coded = table.assign(
        level=(table.level.cat.codes + 1).replace(0, np.nan),
        week=week.cat.codes + 1.0,
        span=table.span.dt.total_seconds(),
    )
    labels = {"level": LEVELS, "week": week.cat.categories.astype(str)}
    return coded, {name: dict(enumerate(texts, 1)) for name, texts in labels.items()}


def as_spss(table):
    coded, labels = with_codes(table)
    coded = coded.assign(level=coded.level.fillna(9))
    declared = {"variable_value_labels": labels, "missing_ranges": {"level": [9]}}
    return package_file(coded, "sav", variable_format={"span": "TIME8"}, **declared)


def as_stata(table):
    coded = table.assign(week=table.week.astype(str).astype("category"), town=table.town.fillna(""))
    return stata_file(coded.drop(columns="span"), convert_dates={"day": "td"}, version=118)


def as_sas(table):
    coded = table.assign(span=table.span.dt.total_seconds()).drop(columns="level")
    return package_file(coded, "xpt", variable_format={"span": "TIME8."})


def as_workbook(table):
    sink = io.BytesIO()
    with pd.ExcelWriter(sink, engine="xlsxwriter") as writer:
        table.assign(span=table.span / pd.Timedelta(days=1)).to_excel(writer, index=False)
        duration = writer.book.add_format({"num_format": "[h]:mm:ss"})
        writer.sheets["Sheet1"].set_column(*[table.columns.get_loc("span")] * 2, None, duration)
    return sink.getvalue()


def as_german_text(table):
    days = table.day.dt.strftime("%d.%m.%Y")
    return table.assign(day=days).to_csv(sep=";", decimal=",", index=False).encode("cp1252")


def downloaded(format):
    return lambda table: b"".join(write_table(as_stored(table_in(as_spss(table))), format))


# Each format with the columns that it cannot hold: text has no order, and Stata no durations.
FORMATS = {
    "CSV": (lambda table: table.to_csv(index=False), {"level"}),
    "German CSV": (as_german_text, {"level"}),
    "Excel": (as_workbook, {"level"}),
    "SPSS": (as_spss, set()),
    "Stata": (as_stata, {"span"}),
    "SAS": (as_sas, {"level"}),
    "Parquet": (pd.DataFrame.to_parquet, set()),
    "CSV download": (downloaded("csv"), {"level"}),
    "Parquet download": (downloaded("parquet"), set()),
}


@pytest.mark.parametrize("format", FORMATS)
@settings(derandomize=True, deadline=None, max_examples=12, database=None)
@given(seed=st.integers(0, 10**6))
def test_a_table_gives_the_same_fit_from_every_format(format, seed):
    table, (write, lacking) = generated(seed), FORMATS[format]
    predictors = [name for name in table if name not in {"id", "y", *lacking}]
    formula = f"y ~ {' + '.join(predictors)} + (1 | id)"
    expected = tierfit.fit(table, formula).result
    result = tierfit.fit(as_stored(table_in(write(table))), formula).result
    assert (result.n_obs, result.n_groups) == (expected.n_obs, {"id": 6})
    for ours, theirs in zip(result.fixed, expected.fixed, strict=True):
        assert ours.term == theirs.term
        assert (ours.estimate, ours.se) == pytest.approx((theirs.estimate, theirs.se), rel=1e-6)


def test_a_parquet_download_keeps_every_description():
    table = table_in(as_spss(generated(0)), not_missing="x=99")
    assert table_in(b"".join(write_table(table, "parquet"))).attrs == table.attrs
