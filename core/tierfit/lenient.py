"""Takes requests in the shapes in which R, NumPy and people write them.

R has no scalars and one kind of empty list, so jsonlite writes `"sex"` for a list of one and `[]`
for no options. A value is reshaped only where its field's type has no form that could take it, so
whatever is valid keeps its meaning.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, JsonValue, model_validator

_SCALARS = frozenset({str, int, float, bool})
_CELLS = _SCALARS | {NoneType}


class LenientModel(BaseModel):
    """Takes one value for a list of one, `[]` for `{}`, and NumPy's and pandas' arrays as lists."""

    @model_validator(mode="before")
    @classmethod
    def _reshape(cls, given: Any) -> Any:
        if isinstance(given, dict):
            shapes = _field_shapes(cls)
            return {key: shapes.get(key, _ANYTHING).fit(value) for key, value in given.items()}
        return {} if isinstance(given, list) and not given else given


@dataclass(frozen=True)
class _Shape:
    """The forms that a type takes.

    items   the shape of its lists' items, or None if it takes no list
    values  the shape of its dictionaries' values, or None if it takes no dictionary
    """

    takes_anything: bool = False
    takes_null: bool = False
    takes_scalar: bool = False
    takes_object: bool = False
    items: "_Shape | None" = None
    values: "_Shape | None" = None

    def fit(self, value: Any) -> Any:
        """Return the value in a form of this shape, or as it is, for pydantic to refuse."""
        value = _without_numpy(value)
        if self.takes_anything:
            return value
        if isinstance(value, list | tuple):
            return self._fit_list(value)
        if isinstance(value, dict) and self.values:
            return {key: self.values.fit(member) for key, member in value.items()}
        if self.items is None or self._takes(value):
            return value
        if isinstance(value, dict) and not value:
            return []
        return [self.items.fit(value)] if self.items._takes(value) else value

    def _fit_list(self, members: list | tuple) -> Any:
        if self.items is None:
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
    )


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
