"""Rows in JSON: a list of records, or an object with `rows` and perhaps `levels` and `dates`."""

from itertools import chain
from types import NoneType
from typing import Annotated, Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pydantic import ConfigDict, Field, ValidationError, WithJsonSchema
from pydantic_core import from_json

from tierfit.errors import InputError
from tierfit.lenient import LenientModel
from tierfit.model.columns.labels import label_of, places_in, some_of
from tierfit.model.columns.missing_marks import USUAL_MARKS
from tierfit.model.columns.source import places_of
from tierfit.model.columns.times import SECONDS_A_DAY, only_reading, readings_of, why_not_times
from tierfit.model.spec import describe_faults
from tierfit.tables import limits
from tierfit.tables.dates import TimeScale
from tierfit.tables.formats.contents import Contents, Declarations
from tierfit.tables.numbers import LARGEST_EXACT
from tierfit.wording import counted, quoted

_CELL_SCHEMA = {"type": ["number", "string", "boolean", "null"]}
_ROWS_SCHEMA = {
    "anyOf": [
        {"type": "array", "items": {"type": "object", "additionalProperties": _CELL_SCHEMA}},
        {"type": "object", "additionalProperties": {"type": "array", "items": _CELL_SCHEMA}},
    ]
}
_NUMBERS = {int, float, NoneType}
_MICROSECONDS = TimeScale("date", 1e6 * SECONDS_A_DAY)
_SHAPES = (
    '`rows` must be a list of records, such as [{"x": 1}, {"x": 2}], or an object of columns, '
    'such as {"x": [1, 2]}.'
)
_FROM_PANDAS = 'In pandas, write to_json(orient="records", date_format="iso", double_precision=15).'


class JsonRows(LenientModel):
    """A table's rows, and what JSON cannot say about its columns."""

    model_config = ConfigDict(extra="ignore")

    # Checked column by column, which is quicker and names the row.
    rows: Annotated[Any, WithJsonSchema(_ROWS_SCHEMA)] = Field(
        description="A list of records, in which a key that is left out is a missing value, or an "
        "object of columns. Text is read as in a CSV file.",
    )
    levels: dict[str, list[str | bool | int | float]] = Field(
        default_factory=dict,
        description="Columns of categories, each with all its values, reference first.",
    )
    dates: list[str] = Field(
        default_factory=list,
        description="Columns that must hold dates, such as 2020-12-31. Any other entry is refused.",
    )


def parse_json(content: bytes) -> Any:
    """Return the value in a JSON text of at most the limit's size."""
    limits.check_json_size(len(content))
    try:
        return from_json(content)
    except ValueError as error:
        raise InputError(f"The rows are not valid JSON: {error}.") from None


def read_json(content: bytes) -> Contents:
    """Return the columns of the rows, with the categories and dates that are declared."""
    document = parse_json(content)
    if isinstance(document, dict) and "rows" not in document:
        raise InputError(f"The JSON object lacks the key `rows`. {_SHAPES} {_FROM_PANDAS}")
    try:
        given = JsonRows.model_validate(
            document if isinstance(document, dict) else {"rows": document}
        )
    except ValidationError as error:
        raise InputError(describe_faults(error.errors())) from None
    columns = _by_column(given.rows)
    places_of([*given.levels, *given.dates], list(columns))  # It names a column that is not there.
    cells, declarations = [], {}
    for position, (name, values) in enumerate(columns.items()):
        column, declarations[position] = _column_of(name, values, given)
        cells.append(pa.chunked_array([column]))
    return Contents("from JSON", list(columns), cells, declarations)


def _by_column(rows: Any) -> dict[str, list[Any]]:
    if isinstance(rows, dict):
        return _of_one_length(rows)
    if not isinstance(rows, list):
        raise InputError(_SHAPES)
    for number, record in enumerate(rows, 1):
        if not isinstance(record, dict):
            raise InputError(f"Row {number} is not a record. {_SHAPES}")
    names = dict.fromkeys(chain.from_iterable(rows))
    limits.check_shape(len(rows), len(names), "The table has")
    limits.check_json_cells(len(rows) * len(names))
    return {name: [record.get(name) for record in rows] for name in names}


def _of_one_length(given: dict[str, Any]) -> dict[str, list[Any]]:
    """A single value is a column of one, as jsonlite writes it."""
    columns = {name: cells if isinstance(cells, list) else [cells] for name, cells in given.items()}
    n_rows = max(map(len, columns.values()), default=0)
    limits.check_shape(n_rows, len(columns), "The table has")
    for name, values in columns.items():
        if isinstance(given[name], dict):
            raise InputError(f"The column {quoted(name)} is an object. {_SHAPES}")
        if len(values) < n_rows:
            raise InputError(
                f"The column {quoted(name)} has {counted(len(values), 'value')}, but another has "
                f"{n_rows:,}. Write null for a missing value."
            )
    return columns


def _column_of(name: str, values: list[Any], given: JsonRows) -> tuple[pa.Array, Declarations]:
    types = set(map(type, values))
    if types & {list, dict}:
        row = next(row for row, value in enumerate(values, 1) if isinstance(value, list | dict))
        raise InputError(
            f"In row {row}, {quoted(name)} holds a list or an object. "
            "A value must be a number, text, true, false or null."
        )
    if name in given.levels and name in given.dates:
        raise InputError(f"{quoted(name)} is in both `levels` and `dates`. Choose one.")
    if name in given.levels:
        levels = list(map(label_of, given.levels[name]))
        categories = _as_categories(name, _as_text(values), levels, by_value=types <= _NUMBERS)
        return categories, Declarations(is_category=True)
    if name in given.dates:
        return _as_dates(name, _as_text(values)), Declarations(
            time=_MICROSECONDS, takes_codes=False
        )
    if types <= _NUMBERS and not _has_long_ids(values):
        return pa.array(np.array(values, np.float64)), Declarations()
    return _as_text(values), Declarations(holds_numbers=float in types or int in types)


def _has_long_ids(values: list[Any]) -> bool:
    """As floats they would lose their last digits."""
    return any(type(value) is int and abs(value) >= LARGEST_EXACT for value in values)


def _as_text(values: list[Any]) -> pa.Array:
    """Python's own encoder writes NaN for a missing value, which alone differs from itself."""
    texts = ["" if value is None or value != value else label_of(value) for value in values]
    return pa.array(texts, pa.string())


def _as_categories(name: str, texts: pa.Array, levels: list[str], *, by_value: bool) -> pa.Array:
    if not levels or len(set(levels)) < len(levels):
        raise InputError(f"The `levels` of {quoted(name)} must list each of its values once.")
    encoded = texts.dictionary_encode()
    labels, rows = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    places = places_in(labels, levels, by_value)
    is_unlisted = (places < 0) & ~pd.Index(labels).isin(USUAL_MARKS)
    if is_unlisted.any():
        row = int(is_unlisted[rows].argmax())
        raise InputError(
            f"{quoted(name)} has the value {quoted(labels[rows[row]])} in row {row + 1}, which its "
            f"`levels` ({some_of(levels)}) do not list."
        )
    indices = pa.array(places[rows], pa.int32(), mask=places[rows] < 0)
    return pa.DictionaryArray.from_arrays(indices, pa.array(levels, pa.string()))


def _as_dates(name: str, texts: pa.Array) -> pa.Array:
    """Return the dates in microseconds since 1970."""
    labels = [label for label in texts.unique().to_pylist() if label not in USUAL_MARKS]
    times = only_reading(readings_of(labels))
    if times is None or times.dtype.kind != "M":
        unclear = labels[why_not_times(labels)[0]]
        raise InputError(
            f"`dates` lists {quoted(name)}, but {quoted(unclear)} in row "
            f"{texts.index(unclear).as_py() + 1} is not clearly a date. Write it as 2020-12-31."
        )
    places = pd.Index(labels, dtype="str").get_indexer(texts.to_pandas())
    return pa.array(np.append(times.view(np.int64), np.nan)[places])
