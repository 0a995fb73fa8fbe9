"""Even rows of delimited text to columns of cells, parsed by Arrow a piece at a time.

Arrow takes several times a piece's size to parse it, so the pieces bound the memory. So do the
dictionaries, in which a column that repeats its spellings holds each of them once.
"""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.csv

from tierfit.runtime import in_parallel
from tierfit.tables.layout import Layout
from tierfit.tables.strings import as_dictionary

_SAMPLE_ROWS = 4000


def parse(pieces: Sequence[memoryview], layout: Layout) -> list[pa.ChunkedArray]:
    """Return a column of strings, or of dictionaries of strings, for each name in the layout."""
    first = _columns_of(pieces[0], layout)
    if len(pieces) == 1:
        return [pa.chunked_array([cells]) for cells in first]
    repeats = [_repeats_spellings(cells[:_SAMPLE_ROWS]) for cells in first]

    def packed(columns: list[pa.Array]) -> list[pa.Array]:
        return [as_dictionary(cells) if repeats[j] else cells for j, cells in enumerate(columns)]

    others = in_parallel(lambda piece: packed(_columns_of(piece, layout)), pieces[1:])
    return [_joined(chunks) for chunks in zip(packed(first), *others, strict=True)]


def _columns_of(piece: memoryview, layout: Layout) -> list[pa.Array]:
    keys = [str(j) for j in range(len(layout.names))]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(pa.py_buffer(piece)),
        pyarrow.csv.ReadOptions(use_threads=False, block_size=len(piece) + 1, column_names=keys),
        pyarrow.csv.ParseOptions(delimiter=layout.separator, newlines_in_values=True),
        pyarrow.csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(keys, pa.string())),
    )
    return [
        column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
        for column in table.columns
    ]


def _repeats_spellings(sample: pa.Array) -> bool:
    return 2 * len(sample.unique()) < len(sample)


def _joined(chunks: Sequence[pa.Array]) -> pa.ChunkedArray:
    if not pa.types.is_dictionary(chunks[0].type):
        return pa.chunked_array(chunks)
    widest = max(chunks, key=lambda chunk: len(chunk.dictionary)).type  # by its indices
    return pa.chunked_array([chunk.cast(widest) for chunk in chunks])
