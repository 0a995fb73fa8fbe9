"""A study's conditions, and the generator that each of them makes."""

import math
from itertools import product
from typing import Any

from pydantic import TypeAdapter, ValidationError

from tierfit.errors import InputError
from tierfit.model.spec import describe_faults
from tierfit.schemas.generators import (
    BassiriGenerator,
    FormulaGenerator,
    Generator,
    SubsampleGenerator,
)
from tierfit.schemas.studies import MAX_CELLS, Condition, StudyRequest

_GENERATOR: TypeAdapter[Generator] = TypeAdapter(Generator)
_FAULTS_SHOWN = 10


def grid_conditions(request: StudyRequest) -> list[Condition]:
    """Return each listed condition crossed with the grid, in the order of the study's cells."""
    # Sorted, because a store of JSON need not keep the keys' order, and cells go by number.
    listed = request.conditions or [{}]
    grid = dict(sorted(request.grid.items()))
    count = len(listed) * math.prod(map(len, grid.values()))
    if count > MAX_CELLS:
        raise InputError(f"The study has {count:,} conditions, over the limit of {MAX_CELLS}.")
    for key in grid:
        if any(key in condition for condition in listed):
            raise InputError(f"'{key}' is set both in the grid and in the conditions.")
    crossed = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    return [condition | point for condition in listed for point in crossed]


def is_size(key: str) -> bool:
    """Say whether a condition's key sets the number or the size of groups."""
    return key.partition(".")[0] in ("groups", "subgroups", "size")


def generator_at(request: StudyRequest, condition: Condition) -> Generator:
    """Return the request's generator with a condition's settings in place."""
    keys = request.generator.model_dump()
    for path, value in condition.items():
        if path == "kind":
            raise InputError("The conditions cannot change the generator's kind.")
        _set(keys, path, value)
    try:
        return _GENERATOR.validate_python(keys)
    except ValidationError as error:
        raise refusal(error, kind_at=0) from None


def refusal(error: ValidationError, kind_at: int = 1) -> InputError:
    """Return an `InputError` that lists one fault for each key.

    Pydantic's names for the generator's kind, at position `kind_at` of a fault's location, and for
    the forms of a key are left out.
    """
    faults: dict[tuple, Any] = {}
    for fault in error.errors():
        place = list(fault["loc"])
        if not kind_at or place[:1] == ["generator"]:
            del place[kind_at : kind_at + 1]
        keys = tuple(key for key in place if "constrained-" not in str(key))
        faults.setdefault(keys, {**fault, "loc": keys})
    # A key with several forms fails in each. The fault that lies deepest is of the form it has.
    for keys in list(faults):
        if any(other != keys and other[: len(keys)] == keys for other in faults):
            del faults[keys]
    return InputError(describe_faults(list(faults.values())[:_FAULTS_SHOWN]))


def _set(keys: dict[str, Any], path: str, value: Any) -> None:
    """Set the value at a dotted path, such as `coefficients.x`.

    A term's own name may hold dots, so only a key that exists is entered.
    """
    for key, inner in keys.items():
        if isinstance(inner, dict) and path.startswith(f"{key}.") and path not in keys:
            keys[key] = dict(inner)
            return _set(keys[key], path.removeprefix(f"{key}."), value)
    keys[path] = value
    return None


def own_model(generator: Generator) -> FormulaGenerator | None:
    """Return the formula generator that makes the rows, or None if they come from a data set."""
    if isinstance(generator, BassiriGenerator):
        return generator.as_formula()
    if isinstance(generator, SubsampleGenerator):
        return generator.population
    return generator if isinstance(generator, FormulaGenerator) else None
