"""The columns of a record, read from its schema so that an empty table has them too."""

from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel

from tierfit.frames.columns import Kind
from tierfit.result import Record

# The keys of these dictionaries are predictors, or the settings that a study varies.
_SETTINGS = ("at", "condition")
_KINDS: dict[frozenset[Any], Kind] = {
    frozenset({float}): Kind.NUMBER,
    frozenset({int}): Kind.INTEGER,
    frozenset({bool}): Kind.BOOLEAN,
    frozenset({str}): Kind.TEXT,
    frozenset({str, float}): Kind.NUMBER_OR_TEXT,
}


def kinds_of(record: type[BaseModel], *, nested: bool = True) -> dict[str, Kind]:
    """Return the kind of each field that fits a row, with the text and the settings first.

    Lists are left out. With `nested`, an inner record adds its fields as `outer_inner`.
    """
    kinds: dict[str, Kind] = {}
    for name, field in record.model_fields.items():
        own: dict[str, Kind] = {}
        if kind := _kind_of(name, field.annotation):
            own = {name: kind}
        elif nested and (inner := record_in(field.annotation)):
            own = {_joined(name, key): kind for key, kind in kinds_of(inner).items()}
        kinds |= optional(own) if NoneType in _alternatives(field.annotation) else own
    own_text = [name for name in record.model_fields if kinds.get(name) is Kind.TEXT]
    own_text.sort(key=lambda name: name == "category")  # it divides a term's rows
    settings = [name for name in kinds if kinds[name] is Kind.SETTINGS]
    return {name: kinds[name] for name in (*own_text, *settings, *kinds)}


def optional(kinds: dict[str, Kind]) -> dict[str, Kind]:
    """Return the kinds of a record that may be absent."""
    return {name: kind.optional for name, kind in kinds.items()}


def cells_of(record: BaseModel | None) -> dict[str, Any]:
    """Return the record's values, under the names that `kinds_of` gives them."""
    cells: dict[str, Any] = {}
    for name, value in record or ():
        if isinstance(value, Record):
            cells |= {_joined(name, key): cell for key, cell in cells_of(value).items()}
        else:
            cells[name] = value
    return cells


def record_in(annotation: Any) -> type[Record] | None:
    """Return the type of the one record that a field holds, if it holds one."""
    for option in _alternatives(annotation):
        if get_origin(option) is None and isinstance(option, type) and issubclass(option, Record):
            return option
    return None


def records_in(annotation: Any) -> type[Record] | None:
    """Return the type of the records that a field lists, if it lists records."""
    return record_in(get_args(annotation)[0]) if get_origin(annotation) is list else None


def is_flat(record: type[Record]) -> bool:
    """Say whether the record holds no list, so that one row can show it."""
    return not any(
        get_origin(option) in (list, tuple)
        for field in record.model_fields.values()
        for option in _alternatives(field.annotation)
    )


def _kind_of(name: str, annotation: Any) -> Kind | None:
    options = _alternatives(annotation) - {NoneType}
    mapping = next((option for option in options if get_origin(option) is dict), None)
    if mapping is None:
        return _KINDS.get(options)
    if name in _SETTINGS:
        return Kind.SETTINGS
    # Other dictionaries are shown if they hold figures, such as the number of groups.
    return Kind.KEYED if _alternatives(get_args(mapping)[1]) & {int, float} else None


def _alternatives(annotation: Any) -> frozenset[Any]:
    """Return the types that a value can have."""
    origin = get_origin(annotation)
    arguments = get_args(annotation)
    if origin is Annotated:
        return _alternatives(arguments[0])
    if origin is Literal:
        return frozenset(map(type, arguments))
    if origin in (Union, UnionType):
        return frozenset().union(*map(_alternatives, arguments))
    return frozenset({annotation})


def _joined(outer: str, inner: str) -> str:
    """A simulated figure's `value` takes the figure's own name, as in `bias` and `bias_mc_se`."""
    return outer if inner == "value" else f"{outer}_{inner}"
