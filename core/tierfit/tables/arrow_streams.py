"""A table of polars, pyarrow or DuckDB as the DataFrame that holds the same."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from tierfit.errors import InputError
from tierfit.tables.formats.arrow import INTERVAL_DAYS, lacks_order, plain_column


def frame_from_stream(stream: Any) -> pd.DataFrame:
    """Return all rows of an object that has `__arrow_c_stream__`."""
    try:
        table = pa.RecordBatchReader.from_stream(stream).read_all()
    except pa.ArrowException as error:
        raise InputError(
            f"The {type(stream).__name__} cannot be read as a table of named columns: {error}"
        ) from None
    columns = map(_values_of, table.schema, table.columns)
    # By position, since Arrow allows two columns of one name.
    frame = pd.DataFrame(dict(enumerate(columns)), copy=False)
    frame.columns = pd.Index(table.column_names, dtype="str")
    return frame


def _values_of(field: pa.Field, cells: pa.ChunkedArray) -> Any:
    if pa.types.is_dictionary(cells.type):
        cells = _with_plain_dictionary(cells)
        if lacks_order(field):
            cells = cells.cast(cells.type.value_type)
    kind = cells.type
    if pa.types.is_nested(kind):
        return pd.arrays.ArrowExtensionArray(cells)
    if kind == pa.month_day_nano_interval():
        return _durations_of(cells)
    if pa.types.is_decimal(kind):
        cells = _as_numbers(cells)
    elif pa.types.is_time(kind):  # A time of day is the duration since midnight.
        cells = cells.cast(pa.time64("ns")).cast(pa.int64()).cast(pa.duration("ns"))
    elif pa.types.is_null(kind):
        cells = cells.cast(pa.float64())
    elif kind == pa.uuid():
        cells = plain_column(cells)
    # As floats, which is pandas' default for a column with gaps, long ids would lose digits.
    if cells.null_count and (pa.types.is_integer(cells.type) or pa.types.is_boolean(cells.type)):
        filled = cells.fill_null(pa.scalar(0).cast(cells.type)).to_numpy()
        values = pd.array(filled)
        values[cells.is_null().to_numpy()] = pd.NA
        return values
    return cells.to_pandas(date_as_object=False).array


def _with_plain_dictionary(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """pandas takes neither unsigned indices nor string views, and polars gives both."""
    kind = cells.type
    labels = pa.large_string() if kind.value_type == pa.string_view() else kind.value_type
    chunks = [
        pa.DictionaryArray.from_arrays(
            chunk.indices.cast(pa.int32()), chunk.dictionary.cast(labels), ordered=kind.ordered
        )
        for chunk in cells.chunks
    ]
    plain = pa.chunked_array(chunks, pa.dictionary(pa.int32(), labels, kind.ordered))
    if any(chunk.dictionary.null_count for chunk in chunks):  # pandas has no null category.
        return plain.cast(labels)
    return plain


def _as_numbers(decimals: pa.ChunkedArray) -> pa.ChunkedArray:
    """Whole numbers keep every digit. Fractions go by their text, which rounds them correctly."""
    texts = decimals.cast(pa.string())
    if decimals.type.scale > 0:
        return texts.cast(pa.float64())
    with suppress(pa.ArrowInvalid):
        return decimals.cast(pa.int64())
    return texts


def _durations_of(intervals: pa.ChunkedArray) -> Any:
    """An interval has months, days and nanoseconds."""
    parts = np.array([part or (np.nan,) * 3 for part in intervals.to_pylist()]).reshape(-1, 3)
    days = pd.to_timedelta(parts[:, :2] @ INTERVAL_DAYS[:2], unit="D")
    return (days + pd.to_timedelta(parts[:, 2], unit="ns")).array
