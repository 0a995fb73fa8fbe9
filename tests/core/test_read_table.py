"""Files as they are saved give the clean file's table, or a message that names the cause."""

import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stored_tables import as_stored

from references import CASES, data_path
from tierfit.errors import InputError
from tierfit.tables import limits
from tierfit.tables.options import ReadOptions
from tierfit.tables.profile import profile_columns
from tierfit.tables.read import read_table

REFERENCE_FILES = sorted({data_path(case) for case in CASES})
CLEAN = "school,score,größe,n\nNord,12.5,a,1\nSüd,-0.25,b,2\nNord,,a,3\nOst,1234.5,b,4\n"
EXPECTED = {
    "school": ["Nord", "Süd", "Nord", "Ost"],
    "score": [12.5, -0.25, None, 1234.5],
    "größe": ["a", "b", "a", "b"],
    "n": [1, 2, 3, 4],
}
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
seeded = settings(derandomize=True, deadline=None, max_examples=200, database=None)


def read(content, **options):
    content = content.encode() if isinstance(content, str) else content
    return read_table(content, options=ReadOptions(**options))


def cells(content, **options):
    table = read(content, **options).table
    return {name: [None if pd.isna(v) else v for v in table[name]] for name in table}


def column(*entries, separator=",", **options):
    rows = "".join(f"{i}{separator}{entry}\n" for i, entry in enumerate(entries))
    return cells(f"i{separator}x\n{rows}", **options)["x"]


def notes(content, **options):
    return {note.code: note.message for note in read(content, **options).notes}


def quote_all(text, separator=","):
    lines = (separator.join(f'"{c}"' for c in line.split(",")) for line in text.splitlines())
    return "\n".join(lines)


SAVED_FORMS = {
    "clean": CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "unicode text": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "windows-1252": GERMAN.encode("cp1252"),
    "decomposed accents": CLEAN.replace("ö", "o\u0308").replace("ü", "u\u0308"),
    "old mac": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "pipes": CLEAN.replace(",", "|"),
    "thousands points": GERMAN.replace("1234", "1.234"),
    "thousands spaces": GERMAN.replace("1234", "1\u00a0234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "quoted decimal commas": quote_all(CLEAN).replace(".", ","),
    "quoted with spaces": quote_all(CLEAN, ", "),
    "spaces": CLEAN.replace(",", " , "),
    "minus sign": CLEAN.replace("-", "−"),
    "whole numbers with a point": CLEAN.replace(",2\n", ",2.0\n"),
    "blank rows": "\n" + CLEAN.replace("\nOst", "\n\n   \n,,,\nOst") + ",,,\n\n",
    "bare separators": CLEAN.replace("\nOst", "\n,,,\nOst"),
    "title": "Report,,,\n,,,\n" + CLEAN,
    "title with a comma": "Pupils, 2024\n" + GERMAN,
    "comments": "# Exported: today, noon\n# By: us\n" + CLEAN,
    "export details": "Exported,2024\nRows,4\n\n" + CLEAN,
    "details set apart": '"Source","Us"\n\n"Updated","2024"\n\n' + CLEAN,
    "group names": "Where,What,,\n" + CLEAN,
    "separator hint": "sep=;\n" + GERMAN,
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "one trailing separator": CLEAN.replace(",2\n", ",2,\n"),
    "trailing separator in the header": CLEAN.replace("\n", ",\n", 1),
    "totals": CLEAN + "Total,1246.75,,10\n",
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_saved_forms_give_the_clean_table(form):
    assert cells(SAVED_FORMS[form]) == EXPECTED


def test_types_and_notes():
    table = read(GERMAN).table
    assert [str(dtype) for dtype in table.dtypes] == ["category", "float64", "category", "int64"]
    assert table.attrs == {"text_columns": ("school", "größe")}
    table.loc[0, ["score", "n"]] = 7
    assert table.loc[0, "n"] == table.loc[0, "score"] == 7
    summary = notes(GERMAN.encode("cp1252"))["file_format"]
    assert "semicolon-separated WINDOWS-1252 text with decimal commas in 'score'" in summary
    assert "1.234,5" in notes(SAVED_FORMS["thousands points"])["grouped_thousands"]


def test_reference_files_match_pandas(tmp_path):
    (tmp_path / "clean.csv").write_text(CLEAN, "utf-8")
    for path in [tmp_path / "clean.csv", *REFERENCE_FILES]:
        table = read_table(path).table
        plain = table.astype(dict.fromkeys(table.attrs["text_columns"], str)).where(table.notna())
        pd.testing.assert_frame_equal(plain, pd.read_csv(path), check_dtype=False, rtol=1e-13)


@pytest.mark.parametrize(
    "ids",
    [
        ["007", "7"],
        ["001", "002"],
        ["1.1", "1.10", "1.2"],
        ["1E2", "10E1"],
        ["0x1A", "26", "3"],
        ["1234567890123456789", "1234567890123456788", ""],
        ["9007199254740993", "9007199254740992"],
        ["TRUE", "FALSE"],
        ["1", "2", "12o"],
        ["1", "2", "10²"],
        ["1", "2", "inf"],
        ["1", "2", "None"],
        ["None", "Some", "null"],
        ["DE", "NA", "ZA"],
    ],
)
def test_spelling_is_kept(ids):
    assert column(*ids) == [entry or None for entry in ids]


def test_numbers_that_only_look_like_ids_are_numbers():
    assert column("1.50", "2.25", "0", "0.10") == [1.5, 2.25, 0, 0.1]
    assert column("1.50", "2.5", "1.5e-10") == [1.5, 2.5, 1.5e-10]
    assert column("308", "308.0", "3.08e+02") == [308, 308, 308]


def test_text_columns_of_numbers_get_decimal_points_and_numeric_order():
    assert column("1,1", "1,10", "12o", separator=";") == ["1.1", "1.10", "12o"]
    assert list(read("x\n10\n9\nb\n007\nA\n").table.x.cat.categories) == [
        "007",
        "9",
        "10",
        "A",
        "b",
    ]


def test_decimal_marks():
    assert column("1.234", "2.345") == [1.234, 2.345]
    assert column("1,5", "2.25", separator=";") == [1.5, 2.25]
    assert column("1,234", "2,345", separator=";", decimal=",") == [1.234, 2.345]
    assert column("1,234", "2,345", separator=";", decimal="point") == [1234, 2345]
    assert column("1,2", "2,3", separator=";", decimal="point") == ["1,2", "2,3"]
    assert column(*["1"] * 3000, "2,5", separator=";")[-1] == 2.5
    assert cells("a;b\n1,234;0,5\n")["a"] == [1.234]


def test_missing_marks():
    marks = ["", "NA", ".", "n/a", "#N/A", "#NULL!", "NaN", ".a"]
    assert column("1", *marks) == [1] + [None] * len(marks)
    assert column("girl", "NA", "boy") == ["girl", None, "boy"]
    assert "'NA' in 'x' (2 rows)" in notes("x\ngirl\nNA\nNA\n")["missing_marks"]
    assert column("EMEA", "NA", not_missing="x=NA") == ["EMEA", "NA"]
    assert "na_kept" in notes("x\nDE\nNA\n")
    assert column("DE", "NA", missing="NA") == ["DE", None]
    assert cells('"state"\n"CA"\nNA\n') == {"state": ["CA", None]}
    assert cells("id,age\n999,-99.0\n2,999\n3,40\n", missing="-99, age=999") == {
        "id": [999, 2, 3],
        "age": [None, None, 40],
    }


def test_names():
    assert cells('"","x"\n"1",5\n"2",6\n') == {"column_1": [1, 2], "x": [5, 6]}
    assert cells('"x"\t"y"\n"a"\t5\t7\n"b"\t6\t8\n')["y"] == [7, 8]
    assert cells("a,,c\nx,y,z\nu,v,w\n")["column_2"] == ["y", "v"]
    assert cells("x,x,x_2\n1,2,3\n") == {"x_1": [1], "x_2_": [2], "x_2": [3]}
    assert "'x'" in notes("x,x\n1,2\n")["duplicate_names"]
    assert cells("id,y,id\n1,2,1\n") == {"id": [1], "y": [2]}
    assert cells("state,2019,2020\nOhio,1,2\n")["2020"] == [2]
    assert cells("test score\n1\n2\n") == {"test score": [1, 2]}


def test_quotes():
    assert column('"a\nb"', '"c, ""d"""', '5" tall') == ["a\nb", 'c, "d"', '5" tall']


def test_a_category_called_total_is_kept():
    assert cells("scale,y\nTotal,1\nPart,2\nTotal,3\n")["y"] == [1, 2, 3]
    assert cells("scale,y\nPart,2\nTotal,3\n", footer_rows=0)["y"] == [2, 3]


def test_a_world_bank_file():
    top = '"Source","WDI",\n\n"Country","Code","1960","1961",\n'
    table = cells(top + '"Chad","TCD","..","3",\n"Peru","PER","1","2",\n')
    assert (table["1960"], table["1961"]) == ([None, 1], [3, 2])


@pytest.mark.parametrize("mark", ["na", ".a", ":", "absent"])
def test_missing_values_in_the_first_row_are_not_units(mark):
    content = f"g,x,y\na,{mark},{mark}\nb,2,3\nc,3,4\n"
    assert cells(content, missing="absent")["x"] == [None, 2, 3]


def test_what_a_spreadsheet_has_spoilt_is_pointed_out():
    assert "'id'" in notes("id,x\n1.23457E+11,1E+3\n1.2346E+11,2\n")["rounded_ids"]
    assert "rounded_ids" not in notes("gdp\n1.23457e+11\n1.2345678E+11\n")
    with pytest.raises(InputError, match="Text to Columns"):
        read('"a,b,c"\n"1,2,x"\n"3,4,y"\n')


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("name", ["x", "x" * 7, "x" * 8])
def test_a_long_text_is_decoded_wherever_its_blocks_end(encoding, name):
    table = read((f"{name}\n" + "cost €\n" * 50_000).encode(encoding)).table
    assert table[name].value_counts().to_dict() == {"cost €": 50_000}


def test_an_accent_far_down_the_file_decides_the_encoding():
    text = "x\n" + "plain\n" * 100_000 + "é\n"
    for encoding in ("utf-8", "cp1252"):
        assert read(text.encode(encoding)).table.x.iloc[-1] == "é"


@pytest.mark.parametrize(
    ("content", "message", "options", "expected"),
    [
        ("a;b\n1,234;2\n", "1,234.*option decimal", {"decimal": "comma"}, [1.234]),
        ("a;b\n1.234;2\n", "1.234.*option decimal", {"decimal": "comma"}, [1234]),
        ("1,2\n3,4\n", "Line 1.*header_row", {"header_row": 0}, [1, 3]),
        ("a,b\nkg,cm\n1,2\n", "Line 2.*first_data_row", {"first_data_row": 3}, [1]),
        ("a,b\nAge,Pay\nQID1,QID2\n1,2\n", "Line 2.*to be 4", {"first_data_row": 4}, [1]),
        ("a,b\n1,2\n\n3\n5,6\n", "Line 4 has 1 field", {"short_rows": "fill"}, [1, 3, 5]),
        ("a,b\n1,2\n3,4\nSource: us\n", "Line 4.*footer_rows", {"footer_rows": 1}, [1, 3]),
        ("a  b\n1  2\n 3 4\n", "separator to space", {"separator": "space"}, [1, 3]),
        ("a\n1,5\n2,5\n", "separator", {"separator": ";"}, [1.5, 2.5]),
        (b"a\n\x81\x8d\n", "option encoding", {"encoding": "cp866"}, ["БН"]),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(content, message, options, expected):
    with pytest.raises(InputError, match=message):
        read(content)
    assert next(iter(cells(content, **options).values())) == expected


def workbook():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(zipfile.ZipInfo("xl/workbook.xml"), "<workbook/>")
    return content.getvalue()


BAD_FILES = [
    (b"", "empty"),
    (" \n\n", "empty"),
    ("a,b\n,\n", "no rows"),
    (bytes(range(256)), "binary"),
    (workbook(), "Excel"),
    (b"$FL2@(#) SPSS", "SPSS"),
    (gzip.compress(CLEAN.encode())[:-9], "gzip file is damaged"),
    ("a,b\n1,2\n3,4,5\n6,7\n", "Line 3 has 3 fields"),
    ('a,b\n1,"x\n2,y\n3,z\n', "Line 2 has a quotation mark"),
    ('a,b\n1,"x\n2,y\n3,"z\n4,w\n', "Line 2 has a quotation mark"),
    ("a,b\n1,2\n" + "3," * 2_100_000, "Line 3 is longer"),
    ("a," * 6000 + "a\n1\n", "6,001 columns"),
]


@pytest.mark.parametrize(("content", "message"), BAD_FILES, ids=[row[1] for row in BAD_FILES])
def test_bad_files(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_bad_paths(tmp_path):
    with pytest.raises(InputError, match="folder"):
        read_table(tmp_path)
    with pytest.raises(InputError, match="does not exist"):
        read_table(tmp_path / "absent.csv")


def test_limits(monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 1 << 20)
    monkeypatch.setattr(limits, "MAX_ROWS", 3)
    with pytest.raises(InputError, match="limit of 1 MB"):
        read(gzip.compress(b"1\n" * (1 << 20)))
    with pytest.raises(InputError, match="4 rows"):
        read(CLEAN.replace("\n", "\r\n"))


def test_options_as_a_form_sends_them():
    assert ReadOptions(separator="\t", header_row="", decimal="") == ReadOptions(separator="tab")
    with pytest.raises(ValueError, match="not a known encoding"):
        ReadOptions(encoding="zlib")
    with pytest.raises(InputError, match="'age', which the file lacks"):
        read(CLEAN, missing="age=9")


@seeded
@given(
    rows=st.lists(
        st.tuples(
            st.sampled_from(["a", "b c", "d, e", "f;g", 'h"i', "é", "j\nk", "l'm"]),
            st.floats(-1e6, 1e6).map(lambda value: round(value, 2)),
            st.integers(-(10**12), 10**12),
        ),
        min_size=1,
        max_size=8,
    ),
    order=st.permutations(["label", "x", "n"]),
    width=st.integers(2, 3),
    marks=st.sampled_from([",.", ",,", ";.", ";,", "\t.", "\t,"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    line_end=st.sampled_from(["\n", "\r\n"]),
)
def test_a_written_table_is_read_back(rows, order, width, marks, encoding, line_end):
    table = pd.DataFrame(rows, columns=["label", "x", "n"])[order[:width]]
    text = table.to_csv(index=False, sep=marks[0], decimal=marks[1], lineterminator=line_end)
    assert cells(text.encode(encoding)) == table.to_dict("list")


PIECES = [*',,,;\t\n\n\n\r"" .-01259aeé\0#', "NA", "Total", "1e308", "sep=;\n", "a,b\n", "1,2\n"]


@seeded
@given(
    content=st.lists(st.sampled_from(PIECES), max_size=30).map("".join) | st.binary(),
    options=st.fixed_dictionaries(
        {},
        optional={
            "header_row": st.integers(0, 2),
            "footer_rows": st.integers(0, 1),
            "separator": st.sampled_from(", "),
            "short_rows": st.just("fill"),
            "missing": st.just("1,a"),
        },
    ),
)
def test_any_content_gives_a_sound_table_or_a_clear_error(content, options):
    try:
        table = read(content, **options).table
    except InputError:
        return
    assert table.size and table.columns.is_unique
    assert [profile.name for profile in profile_columns(table)] == list(table.columns)
    stored = as_stored(table)
    pd.testing.assert_frame_equal(stored, table, check_exact=True)
    assert stored.attrs == table.attrs


def test_a_file_of_many_blocks():
    values = np.random.default_rng(1).normal(size=200_000).round(4)
    text = "g;x\n" + "".join(f'"g {i % 7}";{x}\n' for i, x in enumerate(values)).replace(".", ",")
    table = read(text).table
    assert np.array_equal(table.x, values)
    assert np.array_equal(table.g.cat.codes, np.arange(values.size) % 7)
