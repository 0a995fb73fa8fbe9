"""A data set's table as a file, written piece by piece."""

import io
import re
from collections.abc import Iterator
from typing import Literal

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from tierfit.model.columns.column import Column, is_from_file
from tierfit.model.columns.times import kind_of_time
from tierfit.report.exports.csv_files import guarded
from tierfit.tables.codebook import columns_of, labels_of
from tierfit.tables.formats.descriptions import metadata_of, write_parquet
from tierfit.tables.formats.sent_frames import write_frame
from tierfit_backend.web.downloads import file_name
from tierfit_worker.store.tables import Dataset

TableFormat = Literal["csv", "parquet"]
MEDIA_TYPES: dict[TableFormat, str] = {
    "csv": "text/csv; charset=utf-8",
    "parquet": "application/vnd.apache.parquet",
}
_CELLS_A_PIECE = 1_000_000


def data_name(dataset: Dataset) -> str:
    """Without its extension, which a prepared table's name has in the middle."""
    return re.sub(r"\.[A-Za-z]\w{1,7}(\.gz)?(?= \(|$)", "", dataset.name)


def table_name(dataset: Dataset, format: TableFormat) -> str:
    """Exported code reads this file, so the id keeps tables of one name apart."""
    return file_name(data_name(dataset), dataset.id[:6], extension=format)


def write_table(table: pd.DataFrame, format: TableFormat) -> Iterator[bytes]:
    if format == "parquet" and not is_from_file(table):
        # A DataFrame's text would change if it were read again as a file's is.
        return iter([write_frame(table)])
    columns = columns_of(table)
    return _as_csv(columns) if format == "csv" else _as_parquet(columns)


def _as_csv(columns: dict[str, Column]) -> Iterator[bytes]:
    arrays = [_as_text(column) for column in columns.values()]
    whole = pa.table(arrays, guarded(list(columns)))
    yield "\ufeff".encode()  # without it Excel reads UTF-8 as a local code page
    for k, rows in enumerate(whole.to_batches(max(1, _CELLS_A_PIECE // len(columns)))):
        piece = io.BytesIO()
        csv.write_csv(rows, piece, csv.WriteOptions(include_header=k == 0))
        yield piece.getvalue()


def _as_parquet(columns: dict[str, Column]) -> Iterator[bytes]:
    """Declared categories keep their order; text stays text, which has none."""
    arrays = [_array(column) for column in columns.values()]
    fields = [
        pa.field(
            name,
            pa.string() if column.is_text else array.type,
            metadata=metadata_of(column),
        )
        for (name, column), array in zip(columns.items(), arrays, strict=True)
    ]
    yield write_parquet(pa.table(arrays, list(columns)).cast(pa.schema(fields)))


def _as_text(column: Column) -> pa.Array:
    """Times and ids are spelt as they are read, and no label is a spreadsheet's formula."""
    if column.spelling or kind_of_time(column.values):
        return pa.array(column.texts(), pa.string())
    array = _array(column)
    if not pa.types.is_dictionary(array.type):
        return array
    labels = pa.array(guarded(array.dictionary.to_pylist()), pa.string())
    return pa.DictionaryArray.from_arrays(array.indices, labels)


def _array(column: Column) -> pa.Array:
    values = column.values
    if not isinstance(values, pd.Categorical):
        numbers = pa.array(values, from_pandas=True)
        # A single-precision number's shortest spelling would be read as another double.
        return numbers.cast(pa.float64()) if pa.types.is_floating(numbers.type) else numbers
    codes = pa.array(values.codes, pa.int32(), mask=values.codes < 0)
    return pa.DictionaryArray.from_arrays(codes, labels_of(values), ordered=bool(values.ordered))
