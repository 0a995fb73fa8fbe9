"""Python values as typed columns. A column's kind sets its dtype, whatever values it holds."""

import json
from collections.abc import Collection, Iterable, Sequence
from enum import Enum, auto
from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa

Column: TypeAlias = tuple[str, Any]


class Kind(Enum):
    """What the cells of a field hold.

    NUMBER_OR_TEXT  makes two columns: `name` with the numbers, and `name_label` with the text
    SETTINGS        a dictionary, whose keys become columns of the same names
    KEYED           a dictionary, whose keys become the columns `name[key]`
    """

    NUMBER = auto()
    INTEGER = auto()
    OPTIONAL_INTEGER = auto()
    BOOLEAN = auto()
    OPTIONAL_BOOLEAN = auto()
    TEXT = auto()
    NUMBER_OR_TEXT = auto()
    SETTINGS = auto()
    KEYED = auto()

    @property
    def optional(self) -> "Kind":
        """The kind that also holds None."""
        nullable = {Kind.INTEGER: Kind.OPTIONAL_INTEGER, Kind.BOOLEAN: Kind.OPTIONAL_BOOLEAN}
        return nullable.get(self, self)


_DTYPES = {
    Kind.INTEGER: "int64",
    Kind.OPTIONAL_INTEGER: "Int64",
    Kind.BOOLEAN: "bool",
    Kind.OPTIONAL_BOOLEAN: "boolean",
    Kind.TEXT: "str",
}


def as_array(values: Sequence[Any], kind: Kind) -> Any:
    """Return a new, writable array of a kind that makes one column. None is a missing value."""
    if kind is Kind.NUMBER:
        # Arrow reads a list of floats faster than NumPy does.
        return pa.array(values, pa.float64()).to_numpy(zero_copy_only=False, writable=True)
    return pd.Series(values, dtype=_DTYPES[kind]).array


def as_columns(
    name: str, values: Sequence[Any], kind: Kind, taken: Collection[str]
) -> list[Column]:
    """Return the columns of one field. A setting gives way to the names in `taken`."""
    if kind is Kind.NUMBER_OR_TEXT:
        numbers = [None if isinstance(value, str) else value for value in values]
        labels = [value if isinstance(value, str) else None for value in values]
        return [
            (name, as_array(numbers, Kind.NUMBER)),
            (f"{name}_label", as_array(labels, Kind.TEXT)),
        ]
    if kind not in (Kind.SETTINGS, Kind.KEYED):
        return [(name, as_array(values, kind))]
    mappings = [mapping or {} for mapping in values]
    columns = []
    for key in dict.fromkeys(key for mapping in mappings for key in mapping):
        header = _free_name(key, taken) if kind is Kind.SETTINGS else f"{name}[{key}]"
        columns.append((header, _setting_array([mapping.get(key) for mapping in mappings])))
    return columns


def as_frame(columns: Iterable[Column]) -> pd.DataFrame:
    """Return a table of the arrays, without copying them. A repeated name gets a trailing `_`."""
    arrays: dict[str, Any] = {}
    for name, array in columns:
        arrays[_free_name(name, arrays)] = array
    return pd.DataFrame(arrays, copy=False)


def cells_in(column: pd.Series) -> list[Any]:
    """Return the column's values as Python's own, with None where one is missing."""
    return list(column.to_numpy(dtype=object, na_value=None))


def _free_name(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name += "_"
    return name


def _setting_array(values: Sequence[Any]) -> Any:
    """Return the values of one key, whose type no schema states. Unlike values become text."""
    types = {type(value) for value in values if value is not None}
    if types == {bool}:
        return as_array(values, Kind.OPTIONAL_BOOLEAN)
    if types == {int}:
        return as_array(values, Kind.OPTIONAL_INTEGER)
    if types <= {int, float}:
        return as_array(values, Kind.NUMBER)
    texts = [
        value if isinstance(value, str | None) else json.dumps(value, ensure_ascii=False)
        for value in values
    ]
    return as_array(texts, Kind.TEXT)
