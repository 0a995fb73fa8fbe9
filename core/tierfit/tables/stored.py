"""A table as bytes, for storage: an Arrow stream, which is quick to encode and decode."""

import io
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from tierfit.model.columns.column import Column
from tierfit.tables.codebook import columns_of

_KEY = b"tierfit"


def to_stored(table: pd.DataFrame) -> bytes:
    """Return a table of numbers, times and categoricals, with its `attrs`, which must suit JSON."""
    arrays = {name: _encoded(column) for name, column in columns_of(table).items()}
    batch = pa.record_batch(arrays, metadata={_KEY: json.dumps({"attrs": table.attrs})})
    content = io.BytesIO()
    with pa.ipc.new_stream(content, batch.schema) as writer:
        writer.write(batch)
    return content.getvalue()


def from_stored(content: bytes) -> pd.DataFrame:
    """Return the table that `to_stored` was given. Lists in its `attrs` come back as tuples."""
    # Earlier stores hold Parquet, with the categories in its metadata.
    if content.startswith(b"PAR1"):
        stored = pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False)
    else:
        stored = pa.ipc.open_stream(content).read_all()
    metadata = json.loads(stored.schema.metadata[_KEY])
    table = pd.DataFrame(
        {name: _decoded(stored[name], name, metadata) for name in stored.column_names}, copy=False
    )
    table.attrs = {
        key: tuple(value) if isinstance(value, list) else value
        for key, value in metadata["attrs"].items()
    }
    return table


def _encoded(column: Column) -> pa.Array:
    if isinstance(column.values, pd.Categorical):
        return pa.array(column.values)
    return pa.array(np.asarray(column.values))


def _decoded(cells: pa.ChunkedArray, name: str, metadata: dict) -> np.ndarray | pd.Categorical:
    if pa.types.is_dictionary(cells.type):
        return pd.Categorical(cells.to_pandas())
    values = cells.to_numpy()
    # Earlier stores hold measurements such as 12.34 as 1234, with a scale of 100.
    if scale := metadata.get("scales", {}).get(name):
        return np.divide(values, scale, dtype=np.float64)
    if name in metadata.get("categories", ()):
        labels, ordered = metadata["categories"][name]
        return pd.Categorical.from_codes(values.copy(), labels, ordered=ordered)
    # Much of pandas does not work in half precision.
    return values.astype(np.float32 if values.dtype == np.float16 else values.dtype)
