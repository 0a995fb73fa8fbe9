"""A table as bytes, for storage: an Arrow stream, which takes no time to encode or decode."""

import io
import json
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from tierfit.model.columns.column import Column
from tierfit.runtime import in_parallel
from tierfit.tables.codebook import columns_of
from tierfit.tables.scaling import scaled, unscaled

_KEY = b"tierfit"


class _Pieces(io.RawIOBase):
    def __init__(self) -> None:
        self.pieces: list[memoryview] = []

    def writable(self) -> bool:
        return True

    def write(self, piece: Any) -> int:
        self.pieces.append(memoryview(piece))
        return len(piece)


def to_stored(table: pd.DataFrame) -> list[memoryview]:
    """A table of numbers, times and categoricals, with its `attrs`, which must suit JSON.

    The bytes come in pieces that share the table's memory.
    """
    columns = columns_of(table)
    arrays, scales = zip(*in_parallel(_encoded, list(columns.values())), strict=True)
    metadata = {"attrs": table.attrs, "scales": dict(zip(columns, scales, strict=True))}
    batch = pa.record_batch(list(arrays), list(columns), metadata={_KEY: json.dumps(metadata)})
    sink = _Pieces()
    with pa.ipc.new_stream(sink, batch.schema) as writer:
        writer.write(batch)
    return sink.pieces


def from_stored(content: bytes) -> pd.DataFrame:
    """The table from the joined pieces. Lists in its `attrs` come back as tuples."""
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


def _encoded(column: Column) -> tuple[pa.Array, int | None]:
    if isinstance(column.values, pd.Categorical):
        return pa.array(column.values), None
    values, scale = scaled(np.asarray(column.values))
    return pa.array(values), scale


def _decoded(cells: pa.ChunkedArray, name: str, metadata: dict) -> np.ndarray | pd.Categorical:
    if pa.types.is_dictionary(cells.type):
        return pd.Categorical(cells.to_pandas())
    values = cells.to_numpy()
    if scale := metadata.get("scales", {}).get(name):
        return unscaled(values, scale)
    if name in metadata.get("categories", ()):
        labels, ordered = metadata["categories"][name]
        return pd.Categorical.from_codes(values.copy(), labels, ordered=ordered)
    # Much of pandas does not work in half precision.
    return values.astype(np.float32 if values.dtype == np.float16 else values.dtype)
