"""A DataFrame sent as Parquet, which is read back without any of a file's interpretation.

A fit on a server must equal the fit to the DataFrame. So the writer spells each column as a model
reads it, and marks the file. The reader then takes names, numbers and text just as they are.
"""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pydantic import BaseModel

from tierfit.errors import InputError
from tierfit.model.columns.column import MADE_BY_HAND, Column, attrs_with, column_at, is_from_file
from tierfit.model.columns.labels import label_of
from tierfit.model.columns.source import Source, source_of
from tierfit.model.columns.times import TYPES
from tierfit.result import Note
from tierfit.tables import limits
from tierfit.tables.columns import in_sorted_order, narrowed
from tierfit.tables.formats.arrow import read_within_limits
from tierfit.tables.formats.contents import refusing_damage
from tierfit.tables.formats.descriptions import description_in, label_in, metadata_of, write_parquet
from tierfit.tables.source import PARQUET
from tierfit.wording import listed, quoted

_KEY = b"tierfit.frame"
_LARGEST_WHOLE_FLOAT = 2**53


class _Mark(BaseModel):
    """What the file says of the whole frame. `text` names the dictionaries that are only text."""

    from_file: bool
    text: list[str]
    look_alikes: dict[str, list[str]]
    left_out: list[str]


def write_frame(frame: pd.DataFrame) -> bytes:
    """Return the marked Parquet file of a DataFrame."""
    if not len(frame):
        raise InputError("The table has no rows.")
    limits.check_shape(len(frame), len(frame.columns), "The table has")
    names = [str(name) for name in frame.columns.tolist()]
    uses = Counter(names)
    mark = _Mark(from_file=is_from_file(frame), text=[], look_alikes={}, left_out=[])
    fields, arrays = [], []
    for position, name in enumerate(names):
        column = column_at(frame, position, name)
        array = _array_if_usable(name, column) if name and uses[name] == 1 else None
        if array is None:
            mark.left_out.append(name)
            continue
        fields.append(pa.field(name, array.type, metadata=metadata_of(column)))
        arrays.append(array)
        if column.is_text and pa.types.is_dictionary(array.type):
            mark.text.append(name)
        if column.look_alikes:
            mark.look_alikes[name] = list(column.look_alikes)
    if not arrays:
        raise InputError("The table has no column with its own name and one value in each row.")
    return write_parquet(pa.table(arrays, schema=pa.schema(fields, {_KEY: mark.model_dump_json()})))


def _array_if_usable(name: str, column: Column) -> pa.Array | None:
    with suppress(InputError, UnicodeError):
        return _array_of(source_of(name, column, ()))
    return None


def _array_of(source: Source) -> pa.Array:
    if source.kind == "logical":
        return pa.array(source.data.view(np.bool_), mask=source.missing)
    if source.kind == "number":
        numbers = source.data
        if numbers.dtype.kind == "f":  # Parquet and pandas do well only with these two sizes.
            numbers = numbers.astype(np.float32 if numbers.itemsize <= 4 else np.float64)
        return pa.array(numbers, mask=source.missing)
    if source.kind in TYPES:
        times = pd.array(source.column.values, copy=False)
        times = times if times.unit == "ns" else times.as_unit("us")
        return pa.array(times.asi8.view(f"{times.dtype.kind}8[{times.unit}]"), mask=times.isna())
    # Missing marks stay text, because a model's `levels` may name one.
    places = pa.array(source.data, pa.int32(), mask=source.data < 0)
    if not source.in_order:
        return pa.array(source.categories, pa.string()).take(places)
    labels = pa.array(map(label_of, source.categories.tolist()), pa.string()).dictionary_encode()
    return pa.DictionaryArray.from_arrays(
        labels.indices.take(places), labels.dictionary, ordered=source.kind == "ordered"
    )


def is_sent_frame(content: bytes) -> bool:
    """Return whether `write_frame` wrote this Parquet file."""
    with refusing_damage(PARQUET):
        return _KEY in (pq.read_metadata(pa.BufferReader(content)).metadata or {})


def read_frame(content: bytes, notes: list[Note], *, compact: bool) -> pd.DataFrame:
    """Return the table in a file that `write_frame` wrote, in the types that a file's table has."""
    with refusing_damage(PARQUET):
        file = pq.ParquetFile(pa.BufferReader(content))
        mark = _Mark.model_validate_json(file.metadata.metadata[_KEY])
        table = read_within_limits(file, content, list(file.schema_arrow))
        if not table.num_rows or len({"", *table.column_names}) <= table.num_columns:
            raise ValueError("it needs rows, and a name of its own for each column")
        columns = {
            field.name: _column_of(field, cells.combine_chunks(), mark)
            for field, cells in zip(file.schema_arrow, table.columns, strict=True)
        }
    if mark.left_out:
        names = listed([quoted(name) for name in dict.fromkeys(mark.left_out)])
        message = f"Left out, for want of one plain value in each row or a unique name: {names}."
        notes.append(Note(code="nested_columns", message=message))
    values = {name: narrowed(c.values) if compact else c.values for name, c in columns.items()}
    frame = pd.DataFrame(values, copy=False)
    frame.attrs = attrs_with({} if mark.from_file else MADE_BY_HAND, columns)
    return frame


def _column_of(field: pa.Field, cells: pa.Array, mark: _Mark) -> Column:
    column = Column(
        None,
        label=label_in(field),
        look_alikes=mark.look_alikes.get(field.name, ()),
        **description_in(field),
    )
    kind = field.type
    if pa.types.is_dictionary(kind) and kind.value_type == pa.string():
        values = pd.Categorical(cells.to_pandas())
        return replace(column, values=values, is_text=field.name in mark.text)
    if kind == pa.string():
        values = in_sorted_order(cells.dictionary_encode())
        return replace(column, values=values, is_text=True, is_verbatim=True)
    if pa.types.is_boolean(kind) or _has_gaps_among_long_ids(cells):
        return replace(column, values=_as_labels(cells), is_text=True)
    if kind in (pa.float32(), pa.float64()) or pa.types.is_integer(kind) or _is_time(kind):
        return replace(column, values=cells.to_numpy(zero_copy_only=False, writable=True))
    raise ValueError(f"the column {quoted(field.name)} has the type {kind}")


def _is_time(kind: pa.DataType) -> bool:
    return bool(pa.types.is_timestamp(kind) or pa.types.is_duration(kind))


def _has_gaps_among_long_ids(cells: pa.Array) -> bool:
    """Whole numbers with gaps are held as floats, which would round these."""
    if not (pa.types.is_integer(cells.type) and cells.null_count):
        return False
    ends = pc.min_max(cells).as_py().values()
    return any(abs(end or 0) >= _LARGEST_WHOLE_FLOAT for end in ends)


def _as_labels(cells: pa.Array) -> Any:
    distinct = cells.drop_null().unique().sort()
    labels = pd.Index(map(label_of, distinct.to_pylist()), dtype="str")
    return pd.Categorical.from_codes(np.array(pc.index_in(cells, distinct).fill_null(-1)), labels)
