"""The ways in which a large file is read or refused, tried on small ones."""

import csv
import gzip
import io
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stored_tables import as_stored

from tierfit.errors import InputError
from tierfit.tables import compressed, delimited, limits
from tierfit.tables.profile import profile_columns
from tierfit.tables.read import ReadOptions, read_table
from tierfit.tables.row_count import least_rows
from tierfit.tables.stored import from_stored
from tierfit.tables.strings import as_dictionary

seeded = settings(max_examples=100, derandomize=True, deadline=None)
ODD = ["0", "12", "300", "007", "-0", "", "NA", " 1", "0x1F", "1.10", "1e2", "9" * 10, "\ufeff1"]
ODD += ["x", ".", "é", "\t", "2.5", '"1,5"', '"3"', '""', ' "a"', '"a\nb"', '"\n1,2,3\n"', '5" x']


@settings(seeded, max_examples=300)
@given(
    odd=st.lists(st.tuples(st.integers(0, 19), st.integers(0, 2), st.sampled_from(ODD))),
    line_end=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    missing=st.sampled_from([None, None, "3"]),
    compact=st.booleans(),
    size=st.sampled_from([23, 70]),
)
def test_reading_in_pieces_changes_nothing(odd, line_end, missing, compact, size):
    rows = [[str(i % 3), str(i), str(i // 12)] for i in range(20)]
    for row, column, cell in odd[:4]:
        rows[row][column] = cell
    content = line_end.join(map(",".join, [["a", "b", "c"], *rows])).encode()
    keys = {
        "options": ReadOptions(missing=missing, first_data_row=2, separator="comma"),
        "compact": compact,
    }
    whole = read_table(content, **keys)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_PIECE", size)
        patch.setattr(delimited, "_PIECE_PER_COLUMN", 1)
        pieces = read_table(content, **keys)
    pd.testing.assert_frame_equal(pieces.table, whole.table, check_exact=True)
    assert (pieces.notes, pieces.table.attrs) == (whole.notes, whole.table.attrs)


STYLES = {
    "whole": "{i}",
    "shortest": "{i}.{last}",
    "padded": "{i}.{tenth}0",
    "comma": "{i},{last}",
    "doubtful": "{i}.12{last}",
    "rounded ids": "1.{i}{last}E+11",
}
ODD_NUMBERS = [
    "",
    " ",
    "NA",
    ".",
    "na",
    "007",
    "1.1",
    "1.10",
    "1.100",
    "3,5",
    "1.234,5",
    "1e2",
    "10E1",
]
ODD_NUMBERS += ["100", "-0", "inf", "x", " 2.5", '"2.5"', "1" * 16, "-99", "1 234", "1e-04", "5.0"]


@settings(seeded, max_examples=400)
@given(
    styles=st.lists(st.sampled_from(list(STYLES.values())), min_size=3, max_size=3),
    odd=st.lists(
        st.tuples(
            st.integers(0, 39), st.integers(1, 9), st.integers(0, 3), st.sampled_from(ODD_NUMBERS)
        ),
        max_size=3,
    ),
    names=st.sampled_from(["a;b;c", "a;b;c", "a;a;c", ";b;c"]),
    options=st.sampled_from(
        [{}, {}, {"decimal": "point"}, {"decimal": "comma"}, {"missing": "-99"}]
    ),
    size=st.sampled_from([60, 250]),
)
def test_numbers_read_in_pieces_keep_their_values_and_spelling(styles, odd, names, options, size):
    rows = [[s.format(i=i + 1, last=i % 9 + 1, tenth=i % 10) for s in styles] for i in range(40)]
    for first, length, column, cell in odd:
        for row in rows[first : first + length]:
            row[:] = [cell if column in (j, 3) else old for j, old in enumerate(row)]
    content = "\n".join([names, *map(";".join, rows)]).encode()

    def outcome():
        given = ReadOptions(header_row=1, first_data_row=2, separator="semicolon", **options)
        try:
            reading = read_table(content, options=given)
        except InputError as error:
            return str(error)
        table = reading.table
        return table.to_csv(), list(map(repr, table.dtypes)), table.attrs, reading.notes

    whole = outcome()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_PIECE", size)
        patch.setattr(delimited, "_PIECE_PER_COLUMN", 1)
        assert outcome() == whole


def alike_in_pieces(lines):
    """The table or the refusal, which must not depend on the pieces."""
    content, found = "\n".join(lines).encode(), []
    for size in (len(content), len(content) // 3, len(content) // 12):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(delimited, "_PIECE", size)
            patch.setattr(delimited, "_PIECE_PER_COLUMN", 1)
            try:
                reading = read_table(content)
            except InputError as error:
                found.append(outcome := str(error))
            else:
                outcome = reading.table
                found.append((outcome.to_csv(), list(outcome.dtypes), outcome.attrs, reading.notes))
    assert found[0] == found[1] == found[2]
    return outcome


@seeded
@given(
    cells=st.lists(st.sampled_from(["", "0", "1", "9", " ", "x", "10", "é"]), min_size=1),
    start=st.integers(0, 2),
)
def test_a_dictionary_holds_cells_of_one_byte_as_it_holds_longer_ones(cells, start):
    for chosen in (cells, [cell for cell in cells if len(cell.encode()) < 2]):
        encoded = as_dictionary(pa.array(["ab"] * start + chosen, pa.string())[start:])
        assert encoded.to_pylist() == chosen
        assert sorted(encoded.dictionary.to_pylist()) == sorted(set(chosen))


def test_only_a_column_that_repeats_its_spellings_is_parsed_to_a_dictionary(monkeypatch):
    text = "\n".join(["id,answer", *(f"{i},{i % 5}" for i in range(3000))]).encode()
    whole = delimited.read_delimited(text, ReadOptions(), []).columns
    monkeypatch.setattr(delimited, "_PIECE_PER_COLUMN", 1)
    monkeypatch.setattr(delimited, "_PIECE", 4000)
    ids, answers = delimited.read_delimited(text, ReadOptions(), []).columns
    assert [cells.num_chunks for cells in whole] == [1, 1] and ids.num_chunks > 1
    assert ids.type == pa.string() and pa.types.is_dictionary(answers.type)
    assert [ids, answers.cast(pa.string())] == whole


def test_a_blank_row_leaves_whole_numbers_whole():
    lines = ["id,answer", *(f"{i},{i % 3}" for i in range(3000))]
    lines.insert(2000, ",")
    assert alike_in_pieces(lines).answer.dtype == np.int64


def test_a_blank_row_may_follow_many_labels():
    lines = ["id,town", *(f"{i},{i % 30} Oaks" for i in range(3000))]
    lines.insert(2000, ",")
    assert alike_in_pieces(lines).town.value_counts().tolist() == [100] * 30


@pytest.mark.parametrize("names", ["é,e\u0301", 'a b,"a\nb"'])
def test_a_repeated_column_is_known_however_its_name_is_spelt(names):
    cells = ["NA" if i == 50 else i for i in range(3000)]
    assert alike_in_pieces([names, *(f"{cell},{cell}" for cell in cells)]).shape == (3000, 1)


def test_both_decimal_marks_are_found_wherever_they_stand():
    cells = [f"{i}.5" if i < 2000 else f"{i % 90 + 1},{i % 900 + 100}" for i in range(4000)]
    cells[3001] = "2,5"
    lines = ["id;x", *(f"{i};{cell}" for i, cell in enumerate(cells))]
    assert "Set the option decimal" in alike_in_pieces(lines)


def test_one_odd_spelling_in_a_late_piece_keeps_its_column_as_labels(monkeypatch):
    monkeypatch.setattr(delimited, "_PIECE_PER_COLUMN", 1)
    monkeypatch.setattr(delimited, "_PIECE", 4000)
    rows = [[i, i / 8, f"{i / 4:.2f}", "NA" if i > 500 else i, i, i / 8] for i in range(2000)]
    rows[1500][4:] = "007", "1.50"
    text = "\n".join(["a,b,c,d,e,f", *(",".join(map(str, row)) for row in rows)]).encode()
    table = read_table(text).table
    assert table.d.count() == 501 and table.iloc[1500, 4:].tolist() == ["007", "1.50"]
    table.loc[0, "b"] = 7  # The table is the caller's to change.
    assert table.b[0] == 7


@seeded
@given(
    values=st.lists(st.sampled_from([0, 1, 2.5, -0.0, 7, 300, np.nan, np.inf, 1 / 3]), min_size=1),
    kind=st.sampled_from([np.float64, np.float32, np.float16]),
    spread=st.booleans(),
)
def test_a_long_column_is_profiled_as_pandas_would(values, kind, spread):
    many = np.arange(60_000) % 977 / 4 if spread else np.ones(60_000)
    column = pd.Series(np.append(many, values).astype(kind))
    (found,), exact = profile_columns(pd.DataFrame({"x": column})), column.astype(float)
    finite = exact[np.isfinite(exact)]
    assert (found.n_missing, found.n_distinct) == (exact.isna().sum(), finite.nunique())
    assert (found.min, found.max) == (finite.min(), finite.max())
    assert found.mean == pytest.approx(finite.mean(), rel=1e-12)


@pytest.mark.parametrize("run", [3, 40])
def test_pieces_with_few_values_each_may_have_very_many_in_all(monkeypatch, run):
    monkeypatch.setattr(delimited, "_PIECE_PER_COLUMN", 1)
    monkeypatch.setattr(delimited, "_PIECE", 20_000)
    ids = np.arange(100_000) // run
    table = read_table("".join(["a,b\n", *(f"{i},s{i}\n" for i in ids)]).encode()).table
    assert (table.a == ids).all() and table.b.tolist() == [f"s{i}" for i in ids]


def test_measurements_that_an_earlier_release_stored_with_a_scale_come_back_exactly():
    scaled = pa.array(np.array([1234, -5, np.nan], np.float32))
    metadata = {b"tierfit": json.dumps({"attrs": {}, "scales": {"x": 100, "n": None}})}
    batch = pa.record_batch({"x": scaled, "n": [1, 2, 3]}, metadata=metadata)
    content = io.BytesIO()
    with pa.ipc.new_stream(content, batch.schema) as writer:
        writer.write(batch)
    expected = pd.DataFrame({"x": [12.34, -0.05, np.nan], "n": [1, 2, 3]})
    pd.testing.assert_frame_equal(from_stored(content.getvalue()), expected, check_exact=True)


@seeded
@given(st.lists(st.floats() | st.decimals(-20_000, 20_000, places=3).map(float), min_size=1))
def test_storing_keeps_every_bit_of_a_number(values):
    stored = as_stored(pd.DataFrame({"x": values}))
    assert list(map(repr, stored.x.tolist())) == list(map(repr, values))


@seeded
@given(text=st.text('a,"\n\r ', max_size=40), size=st.integers(1, 9))
def test_rows_are_never_overcounted(text, size):
    rows = list(filter(None, csv.reader(io.StringIO(text, newline=""), skipinitialspace=True)))
    blocks = [text[i : i + size].encode() for i in range(0, len(text), size)]
    assert max(least_rows(blocks, ","), default=0) <= len(rows)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("row", [b"1,x\n", b'1,"x\ny\nz"\n', b"1,x\r\r\n", b'1,5" x\n2,"x\ny"\n'])
@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_CELLS"])
def test_only_rows_count_towards_the_limits(monkeypatch, pack, row, limit):
    n_rows = 500 * row.count(b",")
    monkeypatch.setattr(limits, limit, n_rows if limit == "MAX_ROWS" else 2 * n_rows)
    monkeypatch.setattr(compressed, "SAMPLE_BYTES", 100)
    options = ReadOptions(separator="comma")
    content = b"a,b\n" + row * 500
    assert len(read_table(pack(content + b",\n" * 500), options=options).table) == n_rows
    with pytest.raises(InputError, match="the limit is"):
        read_table(pack(content + b"1,x\n"), options=options)


def test_a_gzip_file_is_refused_before_its_end_is_reached(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 1000)
    monkeypatch.setattr(compressed, "SAMPLE_BYTES", 100)
    with pytest.raises(InputError, match="rows; the limit is 1,000"):
        read_table(gzip.compress(b"a,b\n" + b"1,2\n" * 500_000) + b"damage")


def test_a_gzip_file_in_parts_is_read_whole_and_within_the_limit(monkeypatch):
    monkeypatch.setattr(compressed, "SAMPLE_BYTES", 100)
    content = gzip.compress(b"a,b\n") + gzip.compress(b"1,2\n" * 100_000) * 3
    assert read_table(content).table.sum().tolist() == [300_000, 600_000]
    monkeypatch.setattr(limits, "MAX_BYTES", 1 << 20)
    with pytest.raises(InputError, match="limit of 1 MB"):
        read_table(content)


@seeded
@given(position=st.integers(2, 400), cut=st.booleans())
def test_a_damaged_gzip_file_is_refused(position, cut):
    rows = "".join(f"{i},{i * i}\n" for i in range(300))
    content = bytearray(gzip.compress(f"a,b\n{rows}".encode(), mtime=0))
    content[position + 10] ^= 0xFF
    with pytest.raises(InputError, match="damaged"):
        read_table(bytes(content[:position] if cut else content))
