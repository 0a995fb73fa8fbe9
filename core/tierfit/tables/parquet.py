"""A table as Parquet bytes, for storage."""

import io
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from tierfit.tables.codebook import columns_of

_KEY = b"tierfit"
_NARROW = (pa.int8(), pa.int16())


def to_parquet(table: pd.DataFrame) -> bytes:
    """A table of numbers and categoricals of text, with its `attrs`, which must suit JSON."""
    arrays = []
    # Parquet keeps neither unused categories nor their order, so the codes are stored as numbers.
    categories = {}
    for name, column in columns_of(table).items():
        values = column.values
        if isinstance(values, pd.Categorical):
            categories[name] = [values.categories.tolist(), bool(values.ordered)]
            values = values.codes
        arrays.append(pa.array(np.asarray(values)))
    metadata = {_KEY: json.dumps({"attrs": table.attrs, "categories": categories})}
    # Parquet widens small integers to four bytes, unless they go through a dictionary.
    narrow = [name for name, a in zip(table.columns, arrays, strict=True) if a.type in _NARROW]
    sink = io.BytesIO()
    pq.write_table(
        pa.table(arrays, names=list(table.columns)).replace_schema_metadata(metadata),
        sink,
        store_schema=True,
        use_dictionary=narrow,
        write_statistics=False,
    )
    return sink.getvalue()


def from_parquet(content: bytes) -> pd.DataFrame:
    """The table that `to_parquet` was given. Lists in `attrs` come back as tuples."""
    stored = pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False)
    metadata = json.loads(stored.schema.metadata[_KEY])
    columns = {}
    for name, column in zip(stored.column_names, stored.columns, strict=True):
        columns[name] = column.to_numpy().copy()
        if name in metadata["categories"]:
            labels, ordered = metadata["categories"][name]
            columns[name] = pd.Categorical.from_codes(columns[name], labels, ordered=ordered)
    table = pd.DataFrame(columns, copy=False)
    table.attrs = {
        key: tuple(value) if isinstance(value, list) else value
        for key, value in metadata["attrs"].items()
    }
    return table
