"""Takes requests in the shapes in which R, NumPy and people write them.

R has no scalars, so jsonlite writes either `"sex"` for a list of one or `["sex"]` for one value. It
writes `[]` for no options, and `{}` for NULL. A value is reshaped only where its field's type has
no form that could take it, so whatever is valid keeps its meaning.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, JsonValue, model_validator

_SCALARS = frozenset({str, int, float, bool})
_CELLS = _SCALARS | {NoneType}


class LenientModel(BaseModel):
    """Takes what jsonlite writes, and NumPy's and pandas' arrays as lists."""

    @model_validator(mode="before")
    @classmethod
    def _reshape(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return {} if isinstance(given, list) and not given else given
        shapes = _field_shapes(cls)
        reshaped = {}
        for key, value in given.items():
            shape = shapes.get(key, _ANYTHING)
            # As in R, an option that is NULL has its default.
            is_null = is_r_null(value) and not shape.takes_object
            if not is_null or cls.model_fields[key].is_required():
                reshaped[key] = shape.fit(value)
        return reshaped


def is_r_null(value: Any) -> bool:
    """Say whether a value is `{}`, which jsonlite writes for NULL."""
    return isinstance(value, dict) and not value


@dataclass(frozen=True)
class _Shape:
    """The forms that a type takes.

    items   the shape of its lists' items, or None if it takes no list
    values  the shape of its dictionaries' values, or None if it takes no dictionary
    tags    the keys that choose between its models, which pydantic reads before any of them does
    """

    takes_anything: bool = False
    takes_null: bool = False
    takes_scalar: bool = False
    takes_object: bool = False
    items: "_Shape | None" = None
    values: "_Shape | None" = None
    tags: frozenset[str] = frozenset()

    def fit(self, value: Any) -> Any:
        """Return the value in a form of this shape, or as it is, for pydantic to refuse."""
        value = _without_numpy(value)
        if self.takes_anything:
            return value
        if isinstance(value, list | tuple):
            return self._fit_list(value)
        if isinstance(value, dict) and self.values:
            return {key: self.values.fit(member) for key, member in value.items()}
        if isinstance(value, dict) and self.tags:
            return value | {tag: _SCALAR.fit(value[tag]) for tag in self.tags if tag in value}
        if self._takes(value):
            return value
        if is_r_null(value) and self.takes_null:
            return None
        if self.items is None:
            return value
        if is_r_null(value):
            return []
        return [self.items.fit(value)] if self.items._takes(value) else value

    def _fit_list(self, members: list | tuple) -> Any:
        if self.items is None:
            if len(members) == 1 and type(members[0]) in _CELLS and self._takes(members[0]):
                return members[0]
            return {} if self.takes_object and not members else members
        # A column of a million plain cells needs no call for each.
        if self.items.takes_scalar and _CELLS.issuperset(map(type, members)):
            return members
        return [self.items.fit(member) for member in members]

    def _takes(self, value: Any) -> bool:
        """Say whether a null, a scalar or an object is one of the forms."""
        if value is None:
            return self.takes_null
        if isinstance(value, dict | BaseModel):
            return self.takes_object
        return self.takes_scalar and isinstance(value, tuple(_SCALARS))


_ANYTHING = _Shape(takes_anything=True, takes_null=True, takes_scalar=True, takes_object=True)
_SCALAR = _Shape(takes_scalar=True)


def _without_numpy(value: Any) -> Any:
    """Return an array, a Series, an Index or a NumPy scalar as Python's own list or scalar."""
    if type(value) in _CELLS or not hasattr(type(value), "tolist"):
        return value
    # NumPy would turn dates and durations into counts of nanoseconds.
    is_time = getattr(getattr(value, "dtype", None), "kind", None) in ("M", "m")
    return value if is_time else value.tolist()


@cache
def _field_shapes(model: type[BaseModel]) -> dict[str, _Shape]:
    return {name: _shape_of([field.annotation]) for name, field in model.model_fields.items()}


def _shape_of(annotations: Iterable[Any]) -> _Shape:
    """Return the shape of the union of these types."""
    forms = [form for annotation in annotations for form in _forms_of(annotation)]
    if Any in forms or JsonValue in forms:
        return _ANYTHING
    items = [get_args(form)[0] for form in forms if get_origin(form) is list]
    values = [get_args(form)[1] for form in forms if get_origin(form) is dict]
    models = [form for form in forms if isinstance(form, type) and issubclass(form, BaseModel)]
    n_nulls = forms.count(NoneType)
    return _Shape(
        takes_null=n_nulls > 0,
        takes_scalar=len(forms) > len(items) + len(values) + len(models) + n_nulls,
        takes_object=bool(values or models),
        items=_shape_of(items) if items else None,
        values=_shape_of(values) if values else None,
        tags=frozenset.intersection(*map(_choices_of, models)) if len(models) > 1 else frozenset(),
    )


def _choices_of(model: type[BaseModel]) -> frozenset[str]:
    """Return the keys that take only listed values."""
    fields = model.model_fields
    return frozenset(name for name in fields if get_origin(fields[name].annotation) is Literal)


def _forms_of(annotation: Any) -> Iterator[Any]:
    """Yield a type's alternatives. One that reads its input itself counts as `Any`."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        reads_itself = any(isinstance(mark, BeforeValidator) for mark in arguments[1:])
        yield from _forms_of(Any if reads_itself else arguments[0])
    elif origin in (Union, UnionType):
        for argument in arguments:
            yield from _forms_of(argument)
    else:
        yield annotation
