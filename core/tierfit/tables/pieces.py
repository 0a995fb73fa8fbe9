"""Even rows of delimited text, parsed by Arrow in pieces that fit the processor's cache.

A large file's text is packed while its piece is at hand, where the first rows show how. A column
that repeats its spellings becomes a dictionary, so that each is judged once. A column of plain
numbers becomes their values, and is parsed again as text should any piece not bear that out.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from tierfit.arrays import Bools, Floats
from tierfit.model.columns.missing_marks import MARKS_AMONG_NUMBERS
from tierfit.runtime import in_parallel
from tierfit.tables import numbers, strings
from tierfit.tables.decimal_marks import settled_mark
from tierfit.tables.formats.contents import Converted, plain_name
from tierfit.tables.layout import Layout
from tierfit.tables.missing import without_marks
from tierfit.tables.options import DecimalMark, ReadOptions

_SAMPLE_ROWS = 4000


class Piece(NamedTuple):
    text: memoryview
    most_rows: int


class Parsed(NamedTuple):
    """One column for each name in the layout."""

    columns: list[pa.ChunkedArray]
    converted: dict[int, Converted]


class _Numbers(NamedTuple):
    values: Floats
    blank: Bools | None
    marks_found: dict[str, int]
    style: int | None
    """None where there are no values."""


def parse(pieces: Sequence[Piece], layout: Layout, options: ReadOptions) -> Parsed:
    every = range(len(layout.names))
    first = _cells(pieces[0], layout, every)
    if len(pieces) == 1:
        return Parsed([pa.chunked_array([cells]) for cells in first], {})
    samples = [pa.concat_arrays([cells[:_SAMPLE_ROWS]]) for cells in first]
    varied = {j: cells for j, cells in enumerate(samples) if 2 * len(cells.unique()) >= len(cells)}
    decimals = _plain_numbers(varied, layout, options)
    starts = list(accumulate((piece.most_rows for piece in pieces), initial=0))
    room = {j: np.empty(starts[-1]) for j in decimals}

    def packed(k: int) -> list[Any]:
        return [
            _as_numbers(cells, decimals[j], room[j][starts[k] :])
            if j in decimals
            else (cells if j in varied else strings.as_dictionary(cells))
            for j, cells in enumerate(_cells(pieces[k], layout, every) if k else first)
        ]

    parts = dict(enumerate(zip(*in_parallel(packed, range(len(pieces))), strict=True)))
    failed, converted = [j for j in decimals if not _agree(parts[j])], {}
    for j in decimals.keys() - failed:
        marks = sum((Counter(part.marks_found) for part in parts[j]), Counter())
        converted[j] = Converted(samples[j], dict(marks), max(part.style or 0 for part in parts[j]))
        parts[j] = (_numbers_joined(parts[j], room.pop(j)),)
    if failed:
        room.clear()
        parts.update(dict.fromkeys(failed, ()))
        again = in_parallel(lambda piece: _cells(piece, layout, failed), pieces)
        parts.update(zip(failed, zip(*again, strict=True), strict=True))
    return Parsed(list(map(_joined, parts.values())), converted)


def _cells(piece: Piece, layout: Layout, wanted: Sequence[int]) -> list[pa.Array]:
    keys = [str(j) for j in range(len(layout.names))]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(pa.py_buffer(piece.text)),
        pyarrow.csv.ReadOptions(
            use_threads=False, block_size=len(piece.text) + 1, column_names=keys
        ),
        pyarrow.csv.ParseOptions(delimiter=layout.separator, newlines_in_values=True),
        pyarrow.csv.ConvertOptions(
            check_utf8=False,
            column_types=dict.fromkeys(keys, pa.string()),
            include_columns=[keys[j] for j in wanted],
        ),
    )
    return [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns]


def _plain_numbers(
    samples: Mapping[int, pa.Array], layout: Layout, options: ReadOptions
) -> dict[int, DecimalMark | None]:
    """The columns that are worth converting, with their decimal marks."""
    # Which cells the options mean, and which columns repeat another, is settled on their text.
    if options.missing or options.not_missing:
        return {}
    names = Counter(map(plain_name, layout.names))
    decimals = {
        j: settled_mark(sample, options.decimal)
        for j, sample in samples.items()
        if names[plain_name(layout.names[j])] == 1
    }
    return {
        j: decimal
        for j, decimal in decimals.items()
        if _agree([_as_numbers(samples[j], decimal, np.empty(len(samples[j])))])
    }


def _as_numbers(cells: pa.Array, decimal: DecimalMark | None, room: Floats) -> _Numbers | None:
    """None unless the values tell all that the text does. Without a mark they must be whole."""
    entries = strings.trimmed(cells)
    present, found = without_marks(entries, MARKS_AMONG_NUMBERS)
    if decimal is None and strings.may_contain(present.drop_null(), b".,"):
        return None
    plain, values = numbers.plain_values(present, decimal or "point")
    if values is None or (style := numbers.style_of(plain, values)) is None:
        return None
    if strings.may_contain(plain, b"E") and numbers.look_like_rounded_ids(plain):
        return None
    text, place = strings.Bytes(entries), room[: len(values)]
    place[:] = values
    blank = text.starts == text.ends if present.null_count > sum(found.values()) else None
    return _Numbers(place, blank, found, style if present.null_count < len(present) else None)


def _agree(parts: Sequence[_Numbers | None]) -> bool:
    return all(parts) and len({part.style for part in parts if part} - {None}) == 1


def _numbers_joined(parts: Sequence[_Numbers], room: Floats) -> pa.Array:
    if sum(len(part.values) for part in parts) < len(room):  # Some lines were no rows.
        room = np.concatenate([part.values for part in parts])
    if all(part.blank is None for part in parts):
        return pa.array(room)
    blank = [np.zeros(len(p.values), bool) if p.blank is None else p.blank for p in parts]
    return strings.nulled(pa.array(room), np.concatenate(blank))


def _joined(chunks: Sequence[pa.Array]) -> pa.ChunkedArray:
    if not pa.types.is_dictionary(chunks[0].type):
        return pa.chunked_array(chunks)
    kind = max(chunks, key=lambda chunk: len(chunk.dictionary)).type  # the longest indices
    return pa.chunked_array([c if c.type == kind else c.cast(kind) for c in chunks])
