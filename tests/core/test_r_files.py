"""Data frames in the files that R itself writes."""

import bz2
import lzma
import subprocess
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import programs
import tierfit
from tierfit.errors import InputError
from tierfit.tables import limits
from tierfit.tables.codebook import columns_of
from tierfit.tables.read import ReadOptions, read_table

pytestmark = pytest.mark.needs("Rscript")

PACKED = ["gzip.rds", "bzip2.rds", "xz.rds", "zstd.rds"]
KINDS = {
    "sequence": ["1", "2", "3", "4"],
    "real": ["0.1", None, None, "-2.5"],
    "whole": ["7", None, "-3", "0"],
    "truth": ["TRUE", None, "FALSE", "TRUE"],
    "text": ["b", None, "a", "b"],
    "factor": ["low", "high", None, "low"],
    "ordered": ["10", "2", "2", None],
    "date": ["2020-02-29", None, "1969-12-31", "2021-01-01"],
    "moment": ["2020-06-01T10:30", None, None, None],
    "hours": ["36:00:00", None, "0:30:00", "-1:00:00"],
    "weeks": ["168:00:00", "336:00:00", None, "0:00:00"],
    "accents": ["café", "café", "学校", None],
    "whole_date": ["2020-02-29", None, "1970-01-01", "1970-01-02"],
    "scaled": ["-1", "0", "1", None],
    "deferred": ["100000", None, "3", "4"],
    "deferred_levels": ["1e+05", "0.3", "123456", "1e-04"],
    "sorted": ["1", "2", "3", "4"],
    "long_id": [str(2**53 + 1), str(2**53 + 2), None, "5"],
    "sex": ["boy", "girl", None, "boy"],
    "town": ["North", "South", "North", None],
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("r_files")
    script = Path(__file__).with_name("r_files.R")
    subprocess.run([programs.find("Rscript"), script], cwd=folder, check=True)
    return folder


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", [*PACKED, "plain.rds", "version2.rds", "one.RData"])
def test_every_kind_of_column_keeps_its_values(files, name):
    reading = read_table((files / name).read_bytes())
    assert {name: column.texts() for name, column in columns_of(reading.table).items()} == KINDS
    assert "'list', 'matrix', 'complex', 'raw'" in reading.notes[1].message


def test_factors_times_and_labels_keep_their_meaning(files):
    table = read_table(files / "gzip.rds").table
    assert table["factor"].dtype == pd.CategoricalDtype(["low", "unused", "high"])
    assert list(table["factor"].cat.categories) == ["low", "unused", "high"]
    assert table["ordered"].dtype == pd.CategoricalDtype(["10", "2"], ordered=True)
    assert KINDS["deferred_levels"] == (files / "levels.txt").read_text().split()
    assert [table[name].dtype.kind for name in ("date", "moment", "hours")] == ["M", "M", "m"]
    sex = columns_of(table)["sex"]
    assert (sex.label, sex.codes) == ("Sex of the pupil", {"girl": 1, "boy": 2})
    assert sex.missing_codes == ["9"]


def test_grouped_data_of_nlme_give_its_fit(files):
    subjects = read_table(files / "orthodont.rds").table["Subject"]
    assert list(subjects.cat.categories) == (files / "subjects.txt").read_text().split()
    fit = tierfit.fit(files / "orthodont.rds", "distance ~ age + Sex + (1 | Subject)")
    in_nlme = {"(Intercept)": 17.706713, "age": 0.660185, "Sex[Female]": -2.321023}
    assert {row.term: row.estimate for row in fit.result.fixed} == pytest.approx(in_nlme, abs=1e-6)


def test_functions_and_pointers_among_the_attributes_are_passed_over(files):
    assert read_table(files / "odd.rds").table.to_dict("list") == {"x": [1.5, 2]}


def test_row_names_are_a_column_unless_they_are_numbers(files):
    assert read_table(files / "named_rows.rds").table["column_1"][0] == "Mazda RX4"
    assert read_table(files / "numbered_rows.rds").table.shape == (2, 5)


@pytest.mark.parametrize("name", ["several.RData", "several.rds"])
def test_the_option_sheet_chooses_among_several_frames(files, name):
    with pytest.raises(InputError, match=r"2 data frames: 'cars', 'women'\. Set the option sheet"):
        read_table(files / name)
    for sheet in ("women", "2"):
        reading = read_table(files / name, options=ReadOptions(sheet=sheet))
        assert list(reading.table) == ["height", "weight"]
        assert "also has 'cars'" in reading.notes[1].message
    with pytest.raises(InputError, match=r"no data frame 'model'\. It has: 'cars', 'women'"):
        read_table(files / name, options=ReadOptions(sheet="model"))


@pytest.mark.parametrize(
    "name, message",
    [
        ("no_frame.rds", "holds no data frame"),
        ("deep.RData", "Save the data frame alone"),
        ("no_rows.rds", "no rows"),
        ("ascii.rds", "without ascii = TRUE"),
        ("cyrillic.rds", "Set the option encoding"),
        ("long.rds", "2,000,000,000 rows; the limit"),
        ("sequences.rds", "limit of 1,024 MB, unpacked"),
        ("many_objects.rds", "limit of 500,000 objects"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(files, name, message):
    with pytest.raises(InputError, match=message):
        read_table(files / name)


def test_the_option_encoding_reads_unmarked_text(files):
    options = ReadOptions(encoding="windows-1251")
    assert read_table(files / "cyrillic.rds", options=options).table["x"][0] == "да"


@pytest.mark.parametrize("name", ["plain.rds", *PACKED])
def test_a_file_that_is_cut_short_is_refused(files, name):
    content = (files / name).read_bytes()
    for end in np.random.default_rng(1).integers(20, len(content), 20):
        with pytest.raises(InputError, match="damaged"):
            read_table(content[:end])


def test_a_changed_byte_gives_a_table_or_a_refusal(files):
    content, random = (files / "plain.rds").read_bytes(), np.random.default_rng(2)
    n_refused = 0
    for _ in range(100):
        changed = bytearray(content)
        changed[random.integers(len(content))] = random.integers(256)
        try:
            read_table(bytes(changed))
        except InputError:
            n_refused += 1
    assert n_refused > 20


@pytest.mark.parametrize(
    "pack", [bz2.compress, lzma.compress, partial(pa.compress, codec="zstd", asbytes=True)]
)
def test_the_limit_on_size_holds_for_the_unpacked_file(pack, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 1 << 20)
    with pytest.raises(InputError, match="limit of 1 MB, unpacked"):
        read_table(pack(b"X\n" + bytes(2 << 20)))
