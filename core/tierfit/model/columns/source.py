"""A table's columns, of any pandas type, as plain arrays with their missing rows."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from math import isnan
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tierfit.arrays import Bools, Floats, Ints
from tierfit.errors import InputError
from tierfit.model.columns.column import Column, column_at
from tierfit.model.columns.labels import label_of, numbers_in, some_of
from tierfit.model.columns.missing_marks import MARKS_AMONG_NUMBERS
from tierfit.model.columns.ranges import Range, range_of
from tierfit.model.columns.times import in_days, kind_of_time
from tierfit.model.formula.syntax import quote
from tierfit.wording import quoted

Kind = Literal["number", "date", "duration", "logical", "text", "category", "ordered"]

# By what pandas finds in a column of objects, the typed array that holds the same.
_CONVERSIONS: dict[str, Callable[[Any], Any]] = {
    "floating": lambda objects: pd.array(objects, dtype="Float64"),
    "boolean": lambda objects: pd.array(objects, dtype="boolean"),
    "date": lambda objects: pd.to_datetime(objects, utc=True).array,
    "datetime": lambda objects: pd.to_datetime(objects, utc=True).array,
    "timedelta": lambda objects: pd.to_timedelta(objects).array,
}


@dataclass(slots=True)
class Source:
    """A column's values on some rows, as plain arrays. All that describes it stays in `column`.

    column      the whole column with its description, whichever rows are taken
    data        contiguous numbers (days, for dates and durations), or positions in `categories`
    missing     None when no row is; `data` means nothing in those rows
    categories  the distinct values of a column that is not numbers, dates or durations
    range       of a column of numbers, over these rows. It is found once, for all who need it
    in_order    false when `categories` are only in the order in which they were met
    codes       the number behind each of `categories`, where those are a file's value labels
    """

    name: str
    column: Column
    kind: Kind
    data: NDArray
    missing: Bools | None = None
    categories: Any = None
    range: Range | None = None
    in_order: bool = True
    codes: Floats | None = None

    @property
    def is_bounded(self) -> bool:
        """Whether `data` is known to hold nothing infinite, nor too large to square."""
        return self.range is None or (self.missing is None and self.range.is_safe_to_square)

    def take(self, rows: Ints) -> "Source":
        """Return the column on some of these rows."""
        data = self.data[rows]
        missing = None if self.missing is None else _if_any(self.missing[rows])
        kept_range = None if self.range is None else range_of(data, missing)
        return replace(self, data=data, missing=missing, range=kept_range)


def gaps_in(sources: Iterable[Source]) -> Bools | None:
    """Return the rows in which one of these columns is missing, or None if there are none."""
    masks = [source.missing for source in sources if source.missing is not None]
    return np.logical_or.reduce(masks) if masks else None


def locate(table: pd.DataFrame, names: Sequence[str]) -> list[int]:
    """Return the position of each named column. Names that are not text go by their spelling."""
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"The table must be a pandas DataFrame, not {type(table).__name__}.")
    return places_of(names, _header_of(table))


def _header_of(table: pd.DataFrame) -> list[str]:
    names = table.columns.array
    # pandas would take Arrow's text through NumPy, which shows in the time of a small fit.
    if isinstance(names, pd.arrays.ArrowStringArray):
        texts = names.__arrow_array__().to_pylist()
        if None not in texts:
            return texts
    return [str(name) for name in table.columns.tolist()]


def places_of(names: Sequence[str], header: list[str]) -> list[int]:
    """Return each name's position in the header, which must hold it exactly once."""
    for name in names:
        if header.count(name) != 1:
            raise InputError(_not_one_column(name, header))
    return [header.index(name) for name in names]


def _not_one_column(name: str, header: list[str]) -> str:
    if name in header:
        return f"The table has {header.count(name)} columns named '{name}'. Rename all but one."
    folded = {other.casefold()[:100]: other for other in header}
    if nearest := get_close_matches(name.casefold()[:100], folded, n=1, cutoff=0.5):
        match = folded[nearest[0]]
        spelling = "" if quote(match) == match else f" In a formula, write it {quote(match)}."
        return f"There is no column {quoted(name)}. Did you mean '{match}'?{spelling}"
    return f"There is no column {quoted(name)}. The table has: {some_of(header) or 'none'}."


def read_source(table: pd.DataFrame, position: int, name: str, levels: Collection[str]) -> Source:
    """Return the table's column at a position, as `source_of` reads it."""
    return source_of(name, column_at(table, position, name), levels)


def source_of(name: str, column: Column, levels: Collection[str]) -> Source:
    """Return a column on all its rows. A value among `levels` is never taken for a missing mark."""
    array = column.values
    if array.dtype.kind in "iufb":
        return _from_numbers(name, column)
    if isinstance(array, pd.Categorical):
        if column.is_text and column.is_verbatim and not array.ordered:
            codes, labels = pd.factorize(array)
            return _from_text(name, column, codes, labels.tolist(), levels)
        return _from_categorical(name, column, levels)
    if isinstance(array.dtype, pd.ArrowDtype):
        plain = array.__arrow_array__().to_pandas().values
        return source_of(name, replace(column, values=plain), levels)
    if kind := kind_of_time(array):
        days = in_days(array)
        return Source(name, column, kind, days, _if_any(np.isnan(days)))
    if array.dtype.kind == "c":
        raise InputError(f"The column '{name}' holds complex numbers.")
    held = pd.api.types.infer_dtype(array, skipna=True)
    try:
        if held in _CONVERSIONS:
            return source_of(name, replace(column, values=_CONVERSIONS[held](array)), levels)
        codes, values = pd.factorize(array)
    except (TypeError, ValueError):
        raise InputError(f"The column '{name}' must hold one plain value in each row.") from None
    return _from_text(name, column, codes, values.tolist(), levels)


def _from_numbers(name: str, column: Column) -> Source:
    array, missing = column.values, None
    if not isinstance(array, np.ndarray):
        missing = _if_any(np.asarray(pd.isna(array)))
        plain = np.dtype(array.dtype.type if array.dtype.kind != "b" else np.bool_)
        array = array.to_numpy(getattr(array.dtype, "numpy_dtype", plain), na_value=plain.type(0))
    if array.dtype.kind == "b":
        return Source(name, column, "logical", array.view(np.int8), missing, (False, True))
    array = np.ascontiguousarray(array)
    present = range_of(array, missing)
    if isnan(present.low):  # The range shows a NaN, which spares other columns a search for one.
        missing = _if_any(np.isnan(array) if missing is None else np.isnan(array) | missing)
        present = range_of(array, missing)
    return Source(name, column, "number", array, missing, range=present)


def _from_categorical(name: str, column: Column, levels: Collection[str]) -> Source:
    places, values = column.values.codes, column.values.categories
    missing = places < 0 if places[places.argmin()] < 0 else None
    if "" in values and "" not in levels:
        missing = _if_any((places < 0) | (places == values.get_loc("")))
    if column.is_text and not column.values.ordered:
        return Source(name, column, "text", places, missing, values)
    source = Source(
        name, column, "ordered" if column.values.ordered else "category", places, missing, values
    )
    if column.codes:
        codes = numbers_in([label_of(column.codes.get(label)) for label in values])
        source.codes = None if np.isnan(codes).any() else codes
    return source


def _from_text(
    name: str, column: Column, codes: NDArray, values: list, levels: Collection[str]
) -> Source:
    labels = [value if type(value) is str else label_of(value) for value in values]
    if len(set(labels)) < len(labels):  # such as 1 and "1" in one column
        merged, unique = pd.factorize(np.array(labels, dtype=object))
        codes, labels = np.append(merged, -1)[codes], unique.tolist()
    bare = [label.strip() for label in labels]
    marks = {""}
    # Among numbers `NA` is a missing value. Among words it may be a country.
    if not MARKS_AMONG_NUMBERS.isdisjoint(bare):
        others = numbers_in([text for text in bare if text and text not in MARKS_AMONG_NUMBERS])
        if 2 * np.count_nonzero(np.isnan(others)) < others.size:
            marks |= MARKS_AMONG_NUMBERS
    missing = codes < 0
    if not marks.isdisjoint(bare):
        pairs = zip(bare, labels, strict=True)
        missing |= np.array([text in marks and label not in levels for text, label in pairs])[codes]
    return Source(name, column, "text", codes, _if_any(missing), labels, in_order=False)


def _if_any(flags: Bools) -> Bools | None:
    return flags if flags.any() else None
