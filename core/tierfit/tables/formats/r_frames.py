"""A data frame in an .rds or .RData file, and R's classes of column as the few that a table has."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from rdata.parser import RObject

from tierfit.errors import InputError
from tierfit.model.columns.times import SECONDS_A_DAY
from tierfit.result import Note
from tierfit.tables import limits
from tierfit.tables.dates import TimeScale
from tierfit.tables.formats.arrow import plain_column
from tierfit.tables.formats.contents import Contents, Declarations, refusing_damage
from tierfit.tables.formats.r_objects import (
    attributes_of,
    length_of,
    long_integers_of,
    members_of,
    objects_in,
    values_of,
)
from tierfit.tables.options import ReadOptions
from tierfit.tables.source import R_DATA
from tierfit.wording import listed, quoted

Attributes = Mapping[str, RObject]

_TIME_CLASSES = {
    "Date": TimeScale("date", 1),
    "POSIXct": TimeScale("date", SECONDS_A_DAY),
    "ITime": TimeScale("duration", SECONDS_A_DAY),
}
_UNITS_A_DAY = {"secs": SECONDS_A_DAY, "mins": 1440, "hours": 24, "days": 1, "weeks": 1 / 7}


def read_r_file(content: bytes, options: ReadOptions, notes: list[Note]) -> Contents:
    """Return the columns of the file's data frame. The option `sheet` chooses among several."""
    with refusing_damage(R_DATA):
        frames = _frames_among(objects_in(content, options.encoding))
        name = _choose_frame(list(frames), options.sheet, notes)
        form = f"from {quoted(name)} in {R_DATA}" if name else f"from {R_DATA}"
        return _contents_of(frames[name], form, notes)


def _frames_among(objects: dict[str, RObject]) -> dict[str, RObject]:
    """An .rds file holds one object, which may be a list of data frames."""
    if "" in objects and not _is_frame(objects[""]):
        members = members_of(objects[""]) or []
        names = _listed(attributes_of(objects[""]), "names") or [""] * len(members)
        are_distinct = all(names) and len(set(names)) == len(names)
        numbers = [str(number) for number in range(1, len(members) + 1)]
        objects = dict(zip(names if are_distinct else numbers, members, strict=True))
    return {name: item for name, item in objects.items() if _is_frame(item)}


def _is_frame(item: RObject) -> bool:
    return members_of(item) is not None and "data.frame" in _listed(attributes_of(item), "class")


def _choose_frame(names: list[str], wanted: str | None, notes: list[Note]) -> str:
    if not names:
        raise InputError(
            "The R data file holds no data frame. Save one with saveRDS(as.data.frame(x), file)."
        )
    all_names = listed([quoted(name) for name in names if name]) or "one, without a name"
    if wanted is None and len(names) > 1:
        raise InputError(
            f"The R data file holds {len(names):,} data frames: {all_names}. "
            "Set the option sheet to the name of one."
        )
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    chosen = wanted if wanted in names else by_number.get(wanted or "1")
    if chosen is None:
        raise InputError(
            f"The R data file has no data frame {quoted(str(wanted))}. It has: {all_names}."
        )
    if others := [quoted(name) for name in names if name != chosen]:
        message = f"The file also has {listed(others)}. The option sheet chooses another."
        notes.append(Note(code="other_tables", message=message))
    return chosen


def _contents_of(frame: RObject, form: str, notes: list[Note]) -> Contents:
    attributes, vectors = attributes_of(frame), members_of(frame) or []
    n_rows = _count_rows(attributes, vectors)
    limits.check_shape(n_rows, len(vectors))
    names = _listed(attributes, "names") or [""] * len(vectors)
    named = [(name or "", vector) for name, vector in zip(names, vectors, strict=True)]
    if nested := [quoted(name) for name, vector in named if length_of(vector) != n_rows]:
        message = f"Left out, as they do not hold one plain value in each row: {listed(nested)}."
        notes.append(Note(code="nested_columns", message=message))
    named = [(name, vector) for name, vector in named if length_of(vector) == n_rows]
    if _are_words(attributes.get("row.names"), n_rows):
        named.insert(0, ("", attributes["row.names"]))
    columns, declarations = [], {}
    for position, (_, vector) in enumerate(named):
        cells, declarations[position] = _column_of(vector)
        columns.append(cells)
    return Contents(form, [name for name, _ in named], columns, declarations)


def _count_rows(attributes: Attributes, vectors: list[RObject]) -> int:
    """R writes the row names 1 to n as NA and then n or -n."""
    n_names = length_of(attributes["row.names"]) if "row.names" in attributes else None
    if n_names == 2 and (pair := _listed(attributes, "row.names"))[0] is None:
        return abs(pair[1])
    return n_names or next(filter(None, map(length_of, vectors)), 0)


def _are_words(row_names: RObject | None, n_rows: int) -> bool:
    """Row names that are numbers only say where the rows once stood."""
    if row_names is None or length_of(row_names) != n_rows:
        return False
    names = values_of(row_names)
    if names.type != pa.string():
        return False
    return bool(pc.any(pc.match_substring_regex(names, r"[^0-9.]")).as_py())


def _column_of(vector: RObject) -> tuple[pa.ChunkedArray, Declarations]:
    attributes, cells = attributes_of(vector), values_of(vector)
    classes = _listed(attributes, "class")
    labels = _listed(attributes, "label")
    has_label = len(labels) == 1 and isinstance(labels[0], str)
    declared = Declarations(label=labels[0] or None if has_label else None)
    if "factor" in classes:
        places = pc.subtract(cells.combine_chunks().cast(pa.int32()), pa.scalar(1, pa.int32()))
        levels = values_of(attributes["levels"]).cast(pa.string()).combine_chunks()
        factor = pa.DictionaryArray.from_arrays(places, levels, ordered="ordered" in classes)
        return pa.chunked_array([factor]), replace(declared, is_category=True)
    if "integer64" in classes:
        cells = long_integers_of(vector)
    elif time := _time_scale(classes, attributes):
        return cells.cast(pa.float64()), replace(declared, time=time, takes_codes=False)
    elif not pa.types.is_boolean(cells.type):
        declared = _with_value_labels(declared, attributes, is_text=cells.type == pa.string())
    return plain_column(cells), declared


def _time_scale(classes: list[str], attributes: Attributes) -> TimeScale | None:
    if "difftime" in classes:
        return TimeScale("duration", _UNITS_A_DAY[_listed(attributes, "units")[0]])
    return next((_TIME_CLASSES[name] for name in classes if name in _TIME_CLASSES), None)


def _with_value_labels(
    declared: Declarations, attributes: Attributes, *, is_text: bool
) -> Declarations:
    """Add what the package haven keeps of an SPSS or Stata file: labels and missing values."""
    codes = _listed(attributes, "labels")
    labels = _listed(attributes_of(attributes["labels"]), "names") if codes else []
    missing = [(code, code) for code in _listed(attributes, "na_values")]
    if len(ends := _listed(attributes, "na_range")) == 2:
        missing.append((ends[0], ends[1]))

    def suits(code: object) -> bool:
        return code is not None and isinstance(code, str) == is_text

    pairs = zip(codes, labels, strict=False)
    return replace(
        declared,
        value_labels={code: label for code, label in pairs if label and suits(code)},
        missing=[(low, high) for low, high in missing if suits(low) and suits(high)],
    )


def _listed(attributes: Attributes, name: str) -> list[Any]:
    """Return an attribute's values. There are none unless it is a plain vector."""
    length = length_of(attributes[name]) if name in attributes else None
    if length is None:
        return []
    limits.check_r_objects(length)
    return values_of(attributes[name]).to_pylist()
