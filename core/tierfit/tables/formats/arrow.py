"""Parquet files, and Arrow's many types as the few that a table has."""

import uuid
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tierfit.model.columns.times import SECONDS_A_DAY
from tierfit.result import Note
from tierfit.tables import limits
from tierfit.tables.dates import TimeScale
from tierfit.tables.formats.contents import Contents, Declarations, refusing_damage
from tierfit.tables.formats.descriptions import description_in, label_in
from tierfit.tables.numbers import LARGEST_EXACT
from tierfit.wording import listed, quoted

_TEXT = (pa.string(), pa.large_string(), pa.string_view(), pa.binary(), pa.large_binary())
_A_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
# Parquet's interval is months, days and milliseconds. A month counts as a twelfth of a year.
INTERVAL_DAYS = np.array([365.25 / 12, 1, 1 / (1000 * SECONDS_A_DAY)])


def read_parquet(content: bytes, notes: list[Note]) -> Contents:
    """Return the file's columns with their declarations. Those of lists or records are left out."""
    with refusing_damage("a Parquet file"):
        file = pq.ParquetFile(pa.BufferReader(content))
        schema = file.schema_arrow
        nested = [f.name for f in schema if pa.types.is_nested(_stored_type(f.type))]
        if nested:
            message = f"Left out, as they hold lists or records: {listed([*map(quoted, nested)])}."
            notes.append(Note(code="nested_columns", message=message))
        # pandas stores its unnamed row numbers as a column.
        fields = [f for f in schema if f.name not in nested and f.name != "__index_level_0__"]
        texts = {field.name for field in fields if field.type in _TEXT or lacks_order(field)}
        table = read_within_limits(file, content, fields)
        intervals = {leaf.path for leaf in file.schema if leaf.converted_type == "INTERVAL"}
        columns, declarations = [], {}
        for position, (field, cells) in enumerate(zip(table.schema, table.columns, strict=True)):
            time = _time_scale(cells.type)
            if field.name in texts and pa.types.is_dictionary(cells.type):
                cells = cells.cast(cells.type.value_type)
            elif field.name in intervals:
                cells, time = _interval_days(cells), TimeScale("duration", 1)
            columns.append(plain_column(cells))
            declarations[position] = Declarations(
                label=label_in(field),
                is_category=pa.types.is_dictionary(columns[-1].type),
                holds_numbers=pa.types.is_decimal(field.type),
                is_single_precision=field.type == pa.float32(),
                time=time,
                takes_codes=time is None,
                description=description_in(field),
            )
    return Contents("from a Parquet file", table.column_names, columns, declarations)


def read_within_limits(file: pq.ParquetFile, content: bytes, fields: list[pa.Field]) -> pa.Table:
    """Return these fields of the file, with text as dictionaries."""
    meta = file.metadata
    limits.check_shape(meta.num_rows, meta.num_columns)
    limits.check_size(sum(meta.row_group(i).total_byte_size for i in range(meta.num_row_groups)))
    # As a dictionary, a long text that many rows share is measured before it is repeated.
    texts = [field.name for field in fields if field.type in _TEXT]
    table = pq.ParquetFile(pa.BufferReader(content), read_dictionary=texts).read(
        list(dict.fromkeys(field.name for field in fields))
    )
    table.validate(full=True)
    limits.check_size(sum(map(_text_size, table.columns)))
    return table


def lacks_order(field: pa.Field) -> bool:
    """Whether it is a Categorical of polars, whose dictionary only follows the order of rows."""
    return any(key.startswith(b"_PL_CATEGORICAL") for key in field.metadata or ())


def plain_column(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return numbers, counts of time, categories, or else the text that a CSV file would hold."""
    kind = column.type
    if pa.types.is_dictionary(kind) and kind.value_type in (pa.string(), pa.large_string()):
        return column.cast(pa.dictionary(pa.int32(), pa.string(), kind.ordered))
    if pa.types.is_dictionary(kind):
        return plain_column(column.cast(kind.value_type))
    if kind == pa.uuid():
        return _each_as_text(column.cast(kind.storage_type), lambda v: str(uuid.UUID(bytes=v)))
    if getattr(kind, "extension_name", None) == "pandas.period":
        return pa.chunked_array([column.to_pandas().astype("str").fillna("")]).cast(pa.string())
    if isinstance(kind, pa.BaseExtensionType):
        return plain_column(column.cast(kind.storage_type))
    if pa.types.is_floating(kind):
        return column if kind == pa.float64() else _widened(column)
    if pa.types.is_temporal(kind):
        counts = column.cast(pa.int32() if kind.bit_width == 32 else pa.int64())
        return counts.cast(pa.float64(), safe=False)
    if pa.types.is_integer(kind):
        numbers = column.cast(pa.float64(), safe=False)
        if (pc.max(pc.abs(numbers)).as_py() or 0) < LARGEST_EXACT:
            return numbers
    with suppress(pa.ArrowInvalid):
        text = column.cast(pa.string())
        return (pc.utf8_upper(text) if pa.types.is_boolean(kind) else text).fill_null("")
    # These are bytes that spell nothing, as a hash does. The prefix keeps them from being numbers.
    return _each_as_text(column, lambda value: f"0x{value.hex()}")


def _stored_type(kind: pa.DataType) -> pa.DataType:
    return kind.storage_type if isinstance(kind, pa.BaseExtensionType) else kind


def _time_scale(kind: pa.DataType) -> TimeScale | None:
    """A time of day is the duration since midnight."""
    if not pa.types.is_temporal(kind):
        return None
    if pa.types.is_date(kind):
        return TimeScale("date", 1 if kind == pa.date32() else 1000 * SECONDS_A_DAY)
    a_day = _A_SECOND[kind.unit] * SECONDS_A_DAY
    return TimeScale("date" if pa.types.is_timestamp(kind) else "duration", a_day)


def _interval_days(column: pa.ChunkedArray) -> pa.ChunkedArray:
    intervals = column.to_pylist()
    parts = np.frombuffer(b"".join(interval or bytes(12) for interval in intervals), "<u4")
    days = parts.reshape(-1, 3) @ INTERVAL_DAYS
    return pa.chunked_array([pa.array(days, mask=column.is_null().to_numpy())])


def _widened(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """By way of its text a single-precision 0.1 stays 0.1, but a long whole number would change."""
    exact = column.cast(pa.float64())
    shortest = column.cast(pa.string()).cast(pa.float64())
    return pc.if_else(pc.equal(pc.floor(exact), exact), exact, shortest)


def _each_as_text(column: pa.ChunkedArray, spell: Callable[[bytes], str]) -> pa.ChunkedArray:
    texts = ["" if value is None else spell(value) for value in column.to_pylist()]
    return pa.chunked_array([pa.array(texts, pa.string())])


def _text_size(column: pa.ChunkedArray) -> int:
    if not pa.types.is_dictionary(column.type) or column.type.value_type not in _TEXT:
        return 0
    lengths = (pc.binary_length(chunk.dictionary).take(chunk.indices) for chunk in column.chunks)
    return sum(pc.sum(in_chunk).as_py() or 0 for in_chunk in lengths)
