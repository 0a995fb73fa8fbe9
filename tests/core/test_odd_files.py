"""Sound files with an oddity are read, and an ambiguous one names each cause in turn."""

import io
import itertools
import struct
import uuid
import zipfile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from table_files import package_file, reading_of, stata_file, table_in

from tierfit import InputError

ROWS = "".join(f"{i};{100 + i // 3};{'wm'[i % 2]};{i},5\n" for i in range(1, 10))
GERMAN = "Schüler;Schule;Geschlecht;Punkte\n" + ROWS


def workbook(*rows):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return content.getvalue()


def test_a_number_typed_as_text_among_a_sheets_numbers_has_the_texts_decimal_mark():
    rows = [["y", "z"], [1.125, "0,5"], ["5,125", "1,5"], [2.125, "2,5"]]
    assert table_in(workbook(*rows)).y.tolist() == [1.125, 5.125, 2.125]
    alone = workbook(*([row[0], 1 if k else "n"] for k, row in enumerate(rows)))
    assert table_in(alone, decimal="comma").y.tolist() == [1.125, 5.125, 2.125]
    assert table_in(alone, decimal="point").y.tolist() == [1.125, 5125, 2.125]
    with pytest.raises(InputError, match=r"5,125.*option decimal"):
        table_in(alone)


@pytest.mark.parametrize(
    "footer",
    [
        "Mittelwert;;;5,5\n",
        "Moyenne;;;5,5\nÉcart type;;;2,7\n",
        ";Среднее;;5,5\n",
        "Summe 2024;;;49,5\n",
        ";;;\nQuelle: eigene Erhebung, -99 = fehlend;;;\n",
        "Mittelwert;;;5,5\n\n*vorläufig;;;\n",
    ],
)
@pytest.mark.parametrize("ids", ["", "S"])
def test_a_summary_or_a_remark_at_the_end_is_left_out_in_any_language(footer, ids):
    table = GERMAN.replace("\n", f"\n{ids}").removesuffix(ids)
    reading = reading_of(table + footer)
    pd.testing.assert_frame_equal(reading.table, table_in(table))
    assert any(note.code == "summary_row" for note in reading.notes)


def test_a_last_row_that_may_be_data_is_kept_or_named():
    assert len(table_in(GERMAN + "10a;103;w;\n")) == 10
    assert len(table_in(GERMAN + ";103;;\n")) == 10
    with pytest.raises(InputError, match=r"'extra' where the others have a number.*footer_rows"):
        table_in(GERMAN + "extra;103;w;1,5\n")
    assert len(table_in(GERMAN + "extra;103;w;1,5\n", footer_rows=0)) == 10


def test_a_title_with_a_date_is_no_header():
    wide = "".join(
        f"{line};{'a;b;c' if k == 0 else '1;2;3'}\n" for k, line in enumerate(GERMAN.splitlines())
    )
    pd.testing.assert_frame_equal(
        table_in("Befragung 2024;;;Stand:;01.03.2024;;\n" + wide), table_in(wide)
    )


def test_the_advice_on_a_second_header_names_the_line_for_either_reading():
    text = "Befragung;Welle 1;Stand;März\n" + GERMAN
    with pytest.raises(InputError, match=r"header_row to 2.*seems to be 3"):
        table_in(text)
    pd.testing.assert_frame_equal(table_in(text, header_row=2), table_in(GERMAN))


@pytest.mark.parametrize(
    ("version", "town", "encoding", "is_read"),
    [
        (117, "Köln", "utf-8", True),
        (117, "Kölle", "cp1252", True),
        (114, "Łód", "utf-8", True),
        (118, "Kölle", "latin-1", False),
        (118, "Томск", "windows_1251", False),
        (118, "Kölle", "mac_roman", False),
    ],
)
def test_statas_text_is_read_or_its_encoding_is_asked_for(version, town, encoding, is_read):
    content = stata_file(pd.DataFrame({"QQQQQ": ["QQQQQ", "plain"]}), version=version)
    content = content.replace(b"QQQQQ", town.encode(encoding))
    assert table_in(content, encoding=encoding)[town][0] == town
    if is_read:
        assert table_in(content)[town][0] == town
    else:
        with pytest.raises(InputError, match="option encoding"):
            table_in(content)


def test_spss_text_that_is_not_in_its_stated_encoding():
    content = package_file(pd.DataFrame({"town": ["QQQQQ"]}), "sav").replace(b"QQQQQ", b"K\xf6lle")
    with pytest.raises(InputError, match="option encoding"):
        table_in(content)
    assert table_in(content, encoding="latin-1").town[0] == "Kölle"


def parquet(table, **options):
    sink = io.BytesIO()
    pq.write_table(table, sink, **options)
    return sink.getvalue()


def test_parquet_columns_of_uuids_bytes_periods_and_intervals():
    key = uuid.UUID(int=2**100 + 5)
    columns = {
        "key": pa.array([key.bytes, None], pa.uuid()),
        "hash": [b"\xff\x00", b"\x00\x01"],
        "fixed": pa.array([b"\x80\x01", None], pa.binary(2)),
        "word": [b"north", b"south"],
        "nothing": [None, None],
    }
    row = table_in(parquet(pa.table(columns))).iloc[0]
    assert row[:4].tolist() == [str(key), "0xff00", "0x8001", "north"]
    frame = pd.DataFrame(
        {"month": pd.period_range("2020-01", periods=2, freq="M"), "bin": pd.interval_range(0, 2)}
    )
    reading = reading_of(frame.to_parquet())
    assert (
        reading.table.month.tolist() == ["2020-01", "2020-02"]
        and "'bin'" in reading.notes[1].message
    )


def test_a_parquet_interval_is_a_duration():
    cells = pa.array([struct.pack("<III", 0, 1, 12 * 3_600_000), None], pa.binary(12))
    content = parquet(pa.table({"span": cells}), store_schema=False)
    # Arrow cannot write this type. In the schema it is field 6, with the value 21, after the name.
    named = b"\x18\x04span"
    marked = content.replace(named + b"\x00", named + b"\x25\x2a\x00", 1)
    size = int.from_bytes(content[-8:-4], "little") + 2
    content = marked[:-8] + size.to_bytes(4, "little") + b"PAR1"
    assert table_in(content).span.tolist() == [pd.Timedelta(hours=36), pd.NaT]


def test_a_workbook_whose_zip_headers_disagree_on_a_timestamp():
    content = bytearray(workbook(["a", "b"], [1, 2], [3, 4]))
    for part in zipfile.ZipFile(io.BytesIO(content)).infolist():
        content[part.header_offset + 10] ^= 3
    assert table_in(bytes(content)).b.tolist() == [2, 4]


# Each oddity with the options that settle it.
NO_HEADER, UNITS = {"header_row": 0}, {"first_data_row": 3}
SPACES, FOOTER, SHORT = {"separator": "space"}, {"footer_rows": 1}, {"short_rows": "fill"}


@pytest.mark.parametrize(
    ("text", "needed"),
    [
        ("1 2\n3 4\n5 6\n", [NO_HEADER, SPACES]),
        ("a b\nkg cm\n1 2\n3 4\n5 6\n", [UNITS, SPACES]),
        ("a b\n1 2\n3 4\n5 6\nunpublished\n", [FOOTER, SPACES]),
        ("a b c\n1 2 0\n3 4\n5 6 0\n", [SHORT, SPACES]),
        ("Report\na b\n1 2\n3 4\n5 6\n", [{"header_row": 2}, SPACES]),
        (
            "1;2,345\n3;4,567\n5;6,789\n",
            [NO_HEADER, {"separator": "semicolon"}, {"decimal": "comma"}],
        ),
    ],
)
def test_some_of_the_options_give_the_table_or_the_next_message(text, needed):
    def read(options):
        return table_in(text, **{key: value for option in options for key, value in option.items()})

    expected = read(needed)
    assert expected.iloc[:, 0].tolist() == [1, 3, 5]
    for count in range(len(needed)):
        for options in itertools.combinations(needed, count):
            try:
                pd.testing.assert_frame_equal(read(options), expected)
            except InputError as error:
                assert any(
                    key in str(error)
                    for option in needed
                    if option not in options
                    for key in option
                )


@pytest.mark.parametrize(
    "options", [{"separator": "semicolon"}, {"separator": "tab", "header_row": 0}]
)
def test_a_wrong_separator_gives_no_table_of_one_column(options):
    with pytest.raises(InputError, match="separator to comma"):
        table_in("a,b\n1,2\n3,4\n5,6\n", **options)
    with pytest.raises(InputError, match=r"Text to Columns|separator to comma"):
        table_in('"a,b"\n"1,x"\n"3,y"\n', **options)
