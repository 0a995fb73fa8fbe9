"""Excel, SPSS, Stata, SAS and Parquet files, written by other libraries than read them here."""

import datetime
import decimal
import gzip
import io
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import xlsxwriter
import xlwt
from designs import design, note_codes, pupils, refusal, repeated
from hypothesis import given, settings
from hypothesis import strategies as st
from stored_tables import as_stored

import tierfit
from tierfit.errors import InputError
from tierfit.tables import limits
from tierfit.tables.formats import packages
from tierfit.tables.options import ReadOptions
from tierfit.tables.profile import profile_columns
from tierfit.tables.read import read_table


def write_xls(table, path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    for i, row in enumerate([list(table), *table.to_numpy().tolist()]):
        for j, cell in enumerate(row):
            sheet.write(i, j, None if pd.isna(cell) else cell)
    book.save(path)


WRITERS = {
    "xls": write_xls,
    "xlsx": lambda table, path: table.to_excel(path, index=False, engine="xlsxwriter"),
    "sav": pyreadstat.write_sav,
    "zsav": lambda table, path: pyreadstat.write_sav(table, path, compress=True),
    "dta": lambda table, path: table.to_stata(path, write_index=False, version=118),
    "old.dta": lambda table, path: table.to_stata(path, write_index=False, version=114),
    "xpt": pyreadstat.write_xport,
    "parquet": lambda table, path: table.to_parquet(path),
}
TABLE = (
    pupils(id=repeated("007", "7", "1.1", "1.10"), g=repeated("Größe", "b", None, "b"))
    .drop(columns="class")
    .round(6)
    .assign(z=lambda table: table.z.mask(table.index == 3))
)
AGREEMENT = {1: "never", 2: "at times", 3: "mostly", 9: "refused"}


def read(content, **options):
    return read_table(content, options=ReadOptions(**options))


def messages(reading):
    return {note.code: note.message for note in reading.notes}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("formats")
    for suffix, write in WRITERS.items():
        write(TABLE, str(folder / f"table.{suffix}"))
    return {suffix: (folder / f"table.{suffix}").read_bytes() for suffix in WRITERS}


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    path = tmp_path_factory.mktemp("survey") / "survey.sav"
    pyreadstat.write_sav(
        pupils(
            agree=np.random.default_rng(2).permutation(repeated(1, 2, 3, 3, 2, 9)),
            age=repeated(20, 30, 997, 41, 999, 0),
            sex=repeated("m", "f", "f", "?"),
            year=repeated(1, 2),
            twice=repeated(1, 2, 3),
        ),
        str(path),
        column_labels={"agree": "Trusts <others>", "x": "Income"},
        variable_value_labels={
            "agree": AGREEMENT,
            "age": {0: "under one"},
            "sex": {"m": "male", "f": "female"},
            "year": {1: "2019", 2: "2023"},
            "twice": {1: "same", 2: "same", 3: "other"},
        },
        missing_ranges={"agree": [9], "age": [{"lo": 997, "hi": 999}], "sex": ["?"]},
    )
    return read(path)


def workbook(**sheets):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in rows.items() if isinstance(rows, dict) else enumerate(rows):
                sheet.write_row(number, 0, row)
    return content.getvalue()


def parquet(**columns):
    sink = io.BytesIO()
    pq.write_table(pa.table(columns), sink)
    return sink.getvalue()


@pytest.mark.parametrize("suffix", WRITERS)
def test_every_format_gives_the_table_and_the_fit_of_the_csv_file(files, suffix):
    clean, table = read(TABLE.to_csv(index=False).encode()).table, read(files[suffix]).table
    pd.testing.assert_frame_equal(table, clean, check_exact=True)
    assert table.attrs | {"spellings": {"z": []}} == clean.attrs  # only text has a spelling
    formula = "y ~ x + z + g + (1 | school)"
    uploaded = as_stored(read_table(files[suffix], compact=True).table)
    assert tierfit.fit(uploaded, formula).result == tierfit.fit(clean, formula).result


@pytest.mark.parametrize("suffix", ["sav", "zsav", "dta", "xpt"])
def test_a_file_is_read_alike_in_pieces(files, suffix, monkeypatch):
    whole = read(files[suffix]).table
    for cells in (100, 18 * len(TABLE.columns)):
        monkeypatch.setattr(packages, "_CELLS_AT_ONCE", cells)
        pd.testing.assert_frame_equal(read(files[suffix]).table, whole)


def test_labels_and_declared_missing_values_reach_the_profile(survey):
    stored = as_stored(survey.table)
    columns = {column.name: column for column in profile_columns(stored)}
    agree, age = columns["agree"], columns["age"]
    assert (agree.label, agree.n_missing, agree.missing_codes) == ("Trusts <others>", 12, ["9"])
    assert agree.levels == ["never", "at times", "mostly"]
    assert (age.kind, age.max, age.n_missing) == ("number", 41, 24)
    assert (age.value_labels, age.missing_codes) == ({"0": "under one"}, ["997 to 999"])
    assert (columns["sex"].levels, columns["sex"].n_missing) == (["female", "male"], 18)
    assert columns["twice"].levels == ["same (1)", "same (2)", "other"]
    assert "9 in 'agree' (12 rows)" in messages(survey)["declared_missing"]


def test_labels_reach_the_model_and_its_tables(survey):
    fit = tierfit.fit(survey.table, "agree ~ x + (1 | school)", family="ordinal")
    assert [each.term for each in fit.result.thresholds] == ["never|at times", "at times|mostly"]
    assert fit.result.variable_labels == {"agree": "Trusts <others>", "x": "Income"}
    assert "Trusts <others>" in str(fit) and "Trusts &lt;others&gt;" in fit._repr_html_()
    assert design("y ~ agree", survey.table).fixed.names[1:] == ["agree[at times]", "agree[mostly]"]


def test_codes_serve_as_numbers_and_as_levels(survey):
    assert set(design("agree ~ x", survey.table).outcome.values) == {1, 2, 3}
    built = design("y ~ I(agree) + year", survey.table)
    assert set(built.fixed.values[1]) == {1, 2, 3} and set(built.fixed.values[2]) == {2019, 2023}
    built = design("y ~ agree", survey.table, levels={"agree": [3, 1, 2]})
    assert built.fixed.names[1:] == ["agree[1]", "agree[2]"]
    assert (built.fixed.values[1] == (survey.table.agree.dropna() == "never")).all()


def test_stata_labels_floats_dates_and_extended_missing_values(tmp_path):
    path = tmp_path / "table.dta"
    pupils(
        level=pd.Categorical(repeated("low", "high", "medium")),
        single=np.float32(0.1),
        day=pd.Timestamp("2020-02-29"),
    ).drop(columns="class").to_stata(path, convert_dates={"day": "td"}, variable_labels={"y": "Y"})
    table = read(path).table
    assert (table.single[0], table.day[0]) == (0.1, pd.Timestamp("2020-02-29"))
    assert "alphabetical_order" in note_codes(design("level ~ x", table, family="ordinal"))
    frame = pd.DataFrame({"x": [1, "a", 2]})
    labels = {"x": {1: "no", 2: "yes", "a": "refused"}}
    pyreadstat.write_dta(
        frame, path, missing_user_values={"x": ["a"]}, variable_value_labels=labels
    )
    assert read(path).table.x.cat.codes.tolist() == [0, -1, 1]


def test_a_sas_file():
    """R's haven::write_sas wrote it. The second value of q is the missing value .A."""
    table = read(Path(__file__).with_name("small.sas7bdat.gz")).table
    text = "id,size,town,day,q\n007,1.5,Größe,2020-02-29,1\n7,,,,\n1.10,-0.1,b,1959-12-31,3\n"
    pd.testing.assert_frame_equal(table, read(text.encode()).table, check_exact=True)
    assert table.attrs["variable_labels"] == {"size": "Height"}


@pytest.mark.parametrize("version", [117, 118, 119])
@pytest.mark.parametrize("order", ["little", "big"])
def test_statas_long_texts_count_once_for_each_row(version, order, monkeypatch):
    notes = ["x" * 3000, "short", ""] * 100
    table = pd.DataFrame({"n": np.int16(1), "s": "abc", "note": notes, "x": 0.5, "again": notes})
    sink = io.BytesIO()
    table.to_stata(sink, version=version, byteorder=order, convert_strl=["note", "again"])
    size = 2 * 100 * (3001 + 6)  # each ends with a NUL
    monkeypatch.setattr(limits, "MAX_BYTES", size - 1)
    with pytest.raises(InputError, match="unpacked"):
        read(sink.getvalue())
    monkeypatch.setattr(limits, "MAX_BYTES", size)
    assert read(sink.getvalue()).table.again[:2].tolist() == notes[:2]


def test_damage_that_a_library_does_not_foresee(files):
    # The last text claims more parts than there are, at which the library panics.
    with pytest.raises(InputError, match=r"out of range.*damaged"):
        read(files["xls"].replace(b"\x001.10", b"\x0c1.10"))
    sas = gzip.decompress(Path(__file__).with_name("small.sas7bdat.gz").read_bytes())
    assert read(sas.replace(b"town", bytes(4))).table.columns[2] == "column_3"


def test_a_parquet_decimal_has_a_point_whatever_the_text_columns_have():
    table = read(parquet(d=[decimal.Decimal("1.500")], t=["2,5"])).table
    assert table.iloc[0].tolist() == [1.5, 2.5]


def test_cells_merged_downwards_hold_for_each_row():
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        sheet.merge_range("A1:C1", "Spring tests")
        sheet.write_row("A2", ["school", "x", "y"])
        sheet.merge_range("A3:A4", "Nord")
        sheet.merge_range("A5:A7", "Ost")
        for name in "BC":
            sheet.write_column(f"{name}3", [1, 2, 3, 4, 5, 6])
    reading = read(content.getvalue())
    assert reading.table.school.cat.codes.tolist() == [0, 0, 1, 1, 1, -1]
    assert "row 4" in messages(reading)["merged_cells"]


def test_parquet_types():
    reading = read(
        parquet(
            id=[2**62 + 1, 2**62 + 2],
            flag=[True, None],
            day=[datetime.datetime(2020, 1, 2), datetime.datetime(2020, 1, 2, 3, 4, 10)],
            span=[datetime.timedelta(hours=36), None],
            items=[[1], [2]],
        )
    )
    table = reading.table
    assert table.id.tolist() == [str(2**62 + 1), str(2**62 + 2)]
    assert table.day.tolist() == [pd.Timestamp("2020-01-02"), pd.Timestamp("2020-01-02 03:04:10")]
    assert (table.flag[0], table.isna().sum().sum()) == ("TRUE", 2)
    assert table.span[0] == pd.Timedelta(hours=36)
    assert "'items'" in messages(reading)["nested_columns"]


@pytest.mark.parametrize("ordered", [True, False])
def test_parquet_keeps_the_order_of_categories(ordered):
    order = ["low", "medium", "high"]
    level = pd.Categorical(repeated("high", "low", "medium"), order, ordered)
    table = read(pupils(level=level).to_parquet()).table
    assert design("y ~ level", table).fixed.names[1:] == ["level[medium]", "level[high]"]
    if ordered:
        assert design("level ~ x", table, family="ordinal").outcome.categories == order
    else:
        assert "order of the categories" in refusal("level ~ x", table, family="ordinal")


def test_sheets():
    content = workbook(
        Cover=[["Exported today"]],
        Pupils=[["Spring tests"], [], ["a", "b", "c"], [1.234, "1,5", True], ["NA", "2,25", False]],
        Schools=[["id"], [4], ["4,5"]],
        Blank=[],
    )
    reading = read(content)
    assert reading.table.iloc[0].tolist() == [1.234, 1.5, "TRUE"] and np.isnan(reading.table.a[1])
    assert "sheet 'Pupils'" in messages(reading)["file_format"]
    assert "line 3" in messages(reading)["file_format"]
    assert "'Cover', 'Schools'" in messages(reading)["other_sheets"]
    for sheet in ("Schools", 3):
        assert read(content, sheet=sheet).table.id.tolist() == [4, 4.5]
    for sheet, cause in (("Blank", "is empty"), ("pupil", "It has: 'Cover', 'Pupils'")):
        with pytest.raises(InputError, match=cause):
            read(content, sheet=sheet)


@pytest.mark.parametrize("suffix", WRITERS)
def test_limits_hold_for_every_format(files, suffix, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 71)
    with pytest.raises(InputError, match="rows; the limit is 71"):
        read(files[suffix])


def test_what_unpacks_to_too_much_is_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="row 1,000,001 and column 1,000;"):
        read(workbook(Data={0: ["a"], 1_000_000: [None] * 999 + [1]}))
    table = pd.DataFrame({"text": ["x" * 200] * 2000})
    pyreadstat.write_sav(table, tmp_path / "text.zsav", compress=True)
    monkeypatch.setattr(limits, "MAX_BYTES", 100_000)
    contents = [table.to_parquet(), (tmp_path / "text.zsav").read_bytes()]
    for content in (*contents, workbook(Data=table.to_numpy().tolist())):
        assert len(content) < limits.MAX_BYTES
        with pytest.raises(InputError, match="unpacked"):
            read(content)


def test_a_zip_archive_is_not_a_workbook():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("table.csv", "a\n1\n")
    with pytest.raises(InputError, match="zip archive"):
        read(content.getvalue())


@pytest.mark.filterwarnings("ignore:Generating overly large repr")
@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.sampled_from(list(WRITERS)), st.floats(0, 1), st.none() | st.integers(0, 255))
def test_a_damaged_file_gives_a_table_or_a_clear_error(files, suffix, share, byte):
    content = files[suffix]
    at = int(share * (len(content) - 1))
    damaged = content[:at] + (b"" if byte is None else bytes([byte]) + content[at + 1 :])
    with suppress(InputError):
        table = read(damaged).table
        assert len(profile_columns(as_stored(table))) == table.shape[1]


def test_a_compact_table_is_smaller_and_fits_alike():
    content = pupils(k=repeated(120, -128, 128), m=repeated(1, 2, None, 4)).to_csv().encode()
    plain, compact = (read_table(content, compact=choice).table for choice in (False, True))
    assert [compact[name].dtype.itemsize for name in ("room", "k", "m", "x")] == [1, 2, 2, 8]
    formula = "y ~ I(k * k * k) + I(m / 3) + (1 | school/room)"
    assert tierfit.fit(compact, formula).result == tierfit.fit(plain, formula).result
