"""Dates and durations are kinds of column in every format, and count in days."""

import datetime
import io

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from designs import design, pupils, repeated
from stored_tables import as_stored
from table_files import package_file, reading_of, stata_file, table_in

import tierfit
from tierfit import InputError, prepare
from tierfit.model.columns.missing_codes import UnconfirmedCodes
from tierfit.tables.profile import profile_columns

DAYS = pd.to_datetime(["2020-01-02", "2020-03-31", None])
HOURS = pd.to_timedelta([0, 24, 48, -0.5], unit="h")


def column(*entries, **options):
    rows = "".join(f"{i};{entry}\n" for i, entry in enumerate(entries))
    return as_stored(table_in(f"i;x\n{rows}", **options)).x.tolist()


@pytest.mark.parametrize(
    "format",
    ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d%b%Y", "%d-%b-%Y", "%B %d, %Y"],
)
@pytest.mark.parametrize("clock", ["", " %H:%M", " %H:%M:%S"])
def test_dates_as_programs_write_them(format, clock):
    times = DAYS + pd.Timedelta(minutes=510 if clock else 0)
    assert column(*times.strftime(format + clock).fillna("")) == times.tolist()


def test_a_zone_and_durations_in_text():
    assert column("2020-01-02T01:00:00+01:00", "2020-03-31T00:00:00Z", "null") == DAYS.tolist()
    assert column("0:00:00", "1 days 00:00:00", "48:00:00", "-0:30:00") == HOURS.tolist()
    assert column("1:10", "2:30") == ["1:10", "2:30"]


def test_the_order_of_day_and_month_is_never_guessed():
    text = pupils(day=repeated("01/02/2020", "03/04/2020", "05/06/2020")).to_csv()
    with pytest.raises(InputError, match=r"'01/02/2020' in row 1 .*option date_order"):
        tierfit.fit(table_in(text), "y ~ day")
    assert len(tierfit.fit(table_in(text), "y ~ factor(day)").result.fixed) == 3
    assert table_in(text, date_order="day_first").day[0] == pd.Timestamp("2020-02-01")
    assert table_in("a,b\n01/02/2020,12/31/2020\n").a[0] == pd.Timestamp("2020-01-02")


@pytest.mark.parametrize(
    ("order", "first"), [("day_first", "2020-02-01"), ("month_first", "2020-01-02")]
)
def test_an_edit_gives_the_order_of_day_and_month(order, first):
    step = {"op": "edit", "column": "day", "type": "date", "date_order": order}
    edited = prepare(table_in("day,y\n01/02/2020,1\n03/04/2020,2\n"), [step]).table
    assert edited.day[0] == pd.Timestamp(first)
    with pytest.raises(InputError, match="'day' is not text"):
        prepare(edited, [step])
    with pytest.raises(InputError, match="date_order needs the type date"):
        prepare(edited, [step | {"type": None}])


def test_times_of_day_as_categories_are_named_and_chosen_by_the_clock():
    table = table_in(pupils(time=repeated("08:00:00", "12:00:00", "36:00:00")).to_csv())
    fit = tierfit.fit(table, "y ~ factor(time)")
    terms = [coefficient.term for coefficient in fit.result.fixed[1:]]
    assert terms == ["factor(time)[12:00:00]", "factor(time)[36:00:00]"]
    mean_at_noon = table.y[table.time == pd.Timedelta(hours=12)].mean()
    for noon in ("12:00:00", 0.5):
        (estimate,) = fit.predict(rows={"time": [noon]}).predicted[0].estimate
        assert estimate == pytest.approx(mean_at_noon)
    for levels in (["12:00:00", "08:00:00", "36:00:00"], [0.5, 1 / 3, 1.5]):
        chosen = tierfit.fit(table, "y ~ time", levels={"time": levels})
        assert chosen.result.fixed[0].estimate == pytest.approx(mean_at_noon)


@pytest.mark.parametrize("spelt", [("08:00:00", "09:30:00"), ("31.01.2020", "29.02.2020")])
def test_levels_and_steps_take_times_as_the_file_spells_them(spelt):
    first, second = spelt
    table = table_in(pupils(time=repeated(first, second, second)).to_csv())
    fit = tierfit.fit(table, "y ~ time", levels={"time": [second, first]})
    assert fit.result.fixed[1].term == f"time[{first}]"
    step = {"op": "recode", "name": "wave", "column": "time", "values": {first: 1, second: 2}}
    assert prepare(table, [step]).table.wave[:3].tolist() == [1, 2, 2]


def test_many_dates_in_text_are_refused_as_dates_and_not_as_categories():
    days = [*pd.date_range("2020-01-01", periods=300).strftime("%Y-%m-%d"), "unknown"]
    text = pd.DataFrame({"day": days, "y": np.arange(301) % 7}).to_csv()
    with pytest.raises(InputError, match="'unknown' in row 301 is not a date"):
        tierfit.fit(table_in(text), "y ~ day")


def test_one_odd_entry_keeps_a_column_text_until_it_is_declared_missing():
    text = pupils(day=repeated("2020-01-02", "2020-03-31", "unknown")).to_csv()
    with pytest.raises(InputError, match="'unknown' in row 3 is not a date"):
        tierfit.fit(table_in(text), "y ~ day")
    edited = prepare(table_in(text), [{"op": "edit", "column": "day", "missing": ["unknown"]}])
    for table in (edited.table, table_in(text, missing="unknown")):
        assert table.day[:3].tolist() == DAYS.tolist()


@pytest.mark.parametrize(
    ("suffix", "format", "origin", "a_day"),
    [
        ("sav", "EDATE10", "1582-10-14", 86_400),
        ("sav", "DATETIME20", "1582-10-14", 86_400),
        ("sav", "MOYR8", "1582-10-14", 86_400),
        ("dta", "%td", "1960-01-01", 1),
        ("dta", "%tdDD/NN/CCYY", "1960-01-01", 1),
        ("dta", "%tcCCYY-NN-DD_HH:MM", "1960-01-01", 86_400_000),
        ("xpt", "YYMMDD10.", "1960-01-01", 1),
        ("xpt", "DATETIME20.", "1960-01-01", 86_400),
    ],
)
def test_a_packages_dates_with_a_missing_code_and_an_odd_value(suffix, format, origin, a_day):
    days = (DAYS[:2].to_numpy("M8[D]") - np.datetime64(origin)).astype(float)
    table = pd.DataFrame({"x": [*days * a_day, -99, 1e30]})
    reading = reading_of(package_file(table, suffix, variable_format={"x": format}), missing="-99")
    assert reading.table.x.tolist() == [*DAYS, pd.NaT]
    assert any(n.code == "odd_times" and "row 4" in n.message for n in reading.notes)


@pytest.mark.parametrize(
    ("suffix", "format"), [("sav", "TIME8"), ("sav", "DTIME11"), ("xpt", "TIME8.")]
)
def test_a_packages_durations_do_not_wrap(suffix, format):
    table = pd.DataFrame({"x": HOURS.total_seconds()})
    assert (
        table_in(package_file(table, suffix, variable_format={"x": format})).x.tolist()
        == HOURS.tolist()
    )


def test_statas_months_stay_months():
    reading = reading_of(stata_file(pd.DataFrame({"x": DAYS[:2]}), convert_dates={"x": "tm"}))
    assert reading.table.x.tolist() == [720, 722] and reading.notes[-1].code == "stata_periods"


def test_a_sheets_times_whatever_their_format():
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["day", "clock", "span"])
        cells = {
            "yyyy-mm-dd": [43832, 43921, 999, -99],
            "h:mm": [0, 1, 2, 0.5],
            "[h]:mm": [0, 1, 2, -99],
        }
        for j, (format, numbers) in enumerate(cells.items()):
            sheet.write_column(1, j, numbers, book.add_format({"num_format": format}))
    table = table_in(content.getvalue(), missing="999; -99")
    assert table.day.tolist() == [*DAYS, pd.NaT]
    assert table.clock.tolist() == [*HOURS[:3], pd.Timedelta(hours=12)]
    assert table.span.tolist() == [*HOURS[:3], pd.NaT]


def test_a_code_that_became_a_date_stops_a_fit():
    table = pupils(day=repeated(21915.0, 21945, 21975, 22005, 22035, -99)).drop(columns="class")
    table = table_in(package_file(table, "dta", variable_format={"day": "%td"}))
    with pytest.raises(UnconfirmedCodes, match="1959-09-24"):
        tierfit.fit(table, "y ~ day")
    edited = prepare(table, [{"op": "edit", "column": "day", "missing": ["1959-09-24"]}]).table
    assert tierfit.fit(edited, "y ~ day").result.n_obs == 60


def test_steps_keep_dates_and_compute_in_days():
    wide = table_in("id,day1,day2,day3\n1,2020-01-02,2020-03-31,\n")
    steps = [
        {"op": "compute", "name": "gap", "expression": "day2 - day1"},
        {"op": "wide_to_long", "measures": {"day": ["day1", "day2", "day3"]}},
    ]
    long = as_stored(prepare(wide, steps).table)
    assert (long.day.tolist(), long.gap[0]) == (DAYS.tolist(), 89)
    other = {"t": pd.DataFrame({"day": [datetime.date(2020, 3, 31)], "rain": [5]})}
    assert prepare(long, [{"op": "join", "table": "t", "on": ["day"]}], other).table.rain[1] == 5


def test_an_expression_takes_a_date_in_quotes():
    table = table_in("id,day\n1,2020-01-02\n2,2020-03-31\n")
    steps = [
        {"op": "filter", "condition": "day >= '2020-02-01'"},
        {"op": "compute", "name": "since", "expression": "day - '2020-03-01'"},
    ]
    assert prepare(table, steps).table.since.tolist() == [30]


def test_text_becomes_dates_by_an_edit():
    table = pd.DataFrame({"day": ["2020-01-02", "31.03.2020", None]})
    assert (
        prepare(table, [{"op": "edit", "column": "day", "type": "date"}]).table.day.tolist()
        == DAYS.tolist()
    )
    with pytest.raises(InputError, match="holds a date in each row, not a duration"):
        prepare(table, [{"op": "edit", "column": "day", "type": "duration"}])


def test_the_profile_the_overview_and_categories_show_times_as_times():
    table = table_in("day,span\n1970-01-02,36:00:00\n1970-01-04,0:30:00\n")
    day, span = profile_columns(table)
    assert (day.kind, day.min, day.max, day.levels) == ("date", 1, 3, ["1970-01-02", "1970-01-04"])
    assert (span.kind, span.max, span.levels) == ("duration", 1.5, ["0:30:00", "36:00:00"])
    assert tierfit.describe_table(table).preview[0] == ["1970-01-02", "36:00:00"]
    visits = table_in(pupils(day=repeated("2020-01-02", "2020-03-31")).to_csv())
    assert design("y ~ factor(day)", visits).fixed.names[1] == "factor(day)[2020-03-31]"


def test_means_and_curves_take_and_show_dates():
    random, days = np.random.default_rng(1), np.arange(120) % 60
    table = pd.DataFrame(
        {
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"),
            "span": pd.to_timedelta(random.integers(0, 96, 120), "h"),
            "y": 0.1 * days + random.normal(size=120),
            "g": np.arange(120) // 10,
        }
    )
    fit = tierfit.fit(table, "y ~ day + span + (1 | g)")
    by_text = fit.marginal_means(factors=["day"], at={"day": ["2020-01-11"], "span": ["36:00:00"]})
    by_days = fit.marginal_means(factors=["day"], at={"day": [18272], "span": [1.5]})
    assert by_text == by_days
    assert (by_text.means[0].level, by_text.means[0].at) == ("2020-01-11", {"span": 1.5})
    assert fit.marginal_means(factors=["span"]).held == {"day": "2020-01-30T12:00"}
    assert "2020-02-29" in str(fit.prediction_curves(predictor="day"))
    for unclear in ("01/02/2020", "36:00:00"):
        with pytest.raises(InputError, match="not a date such as"):
            fit.marginal_means(factors=["day"], at={"day": [unclear]})
