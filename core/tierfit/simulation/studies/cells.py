"""A study's cells: the settings of each, its generator, and its chunks of work."""

import math
from itertools import product
from typing import Any

from pydantic import TypeAdapter, ValidationError

from tierfit.errors import InputError
from tierfit.model.spec import describe_faults
from tierfit.schemas.generators import (
    MAX_GROUPS,
    BassiriGenerator,
    FittedGenerator,
    FormulaGenerator,
    Generator,
    SubsampleGenerator,
)
from tierfit.schemas.studies import MAX_CELLS, Chunk, Condition, Estimator, StudyPlan, StudyRequest

_GENERATOR: TypeAdapter[Generator] = TypeAdapter(Generator)
_FAULTS_SHOWN = 10
# Rough seconds for a fit, and for each of its rows. They set the chunks' sizes and nothing else.
_FIT, _LINEAR_ROW, _OTHER_ROW = 4e-3, 4e-7, 1e-5


def grid_conditions(request: StudyRequest) -> list[Condition]:
    # Sorted, because a store of JSON need not keep the keys' order, and cells go by number.
    listed, grid = request.conditions or [{}], dict(sorted(request.grid.items()))
    if (count := len(listed) * math.prod(map(len, grid.values()))) > MAX_CELLS:
        raise InputError(f"The study has {count:,} conditions, over the limit of {MAX_CELLS}.")
    if twice := [key for key in grid if any(key in condition for condition in listed)]:
        raise InputError(f"'{twice[0]}' is set both in the grid and in the conditions.")
    crossed = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    return [condition | point for condition in listed for point in crossed]


def search_cell(size_index: int, groups: int, confirming: bool = False) -> int:
    """A design's number, which does not depend on when the search comes to it."""
    return (2 * size_index + confirming) * (MAX_GROUPS + 1) + groups


def condition_of(request: StudyRequest, cell: int) -> Condition:
    if request.search:
        place, groups = divmod(cell, MAX_GROUPS + 1)
        return {"size": request.search.sizes[place // 2], "groups": groups}
    return grid_conditions(request)[cell]


def generator_at(request: StudyRequest, condition: Condition) -> Generator:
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
    """One fault a key, without pydantic's names for the generator's kind and a key's forms."""
    faults: dict[tuple, Any] = {}
    for fault in error.errors():
        place = list(fault["loc"])
        if not kind_at or place[:1] == ["generator"]:
            del place[kind_at : kind_at + 1]
        keys = tuple(key for key in place if "constrained-" not in str(key))
        faults.setdefault(keys, {**fault, "loc": keys})
    return InputError(describe_faults(list(faults.values())[:_FAULTS_SHOWN]))


def _set(keys: dict[str, Any], path: str, value: Any) -> None:
    """A term's own name may hold dots, so only a key that exists is entered."""
    for key, inner in keys.items():
        if isinstance(inner, dict) and path.startswith(f"{key}.") and path not in keys:
            keys[key] = dict(inner)
            return _set(keys[key], path.removeprefix(f"{key}."), value)
    keys[path] = value
    return None


def own_model(generator: Generator) -> FormulaGenerator | None:
    """The formula that makes the rows, unless they come from a data set."""
    if isinstance(generator, BassiriGenerator):
        return generator.as_formula()
    if isinstance(generator, SubsampleGenerator):
        return generator.population
    return generator if isinstance(generator, FormulaGenerator) else None


def formula_rows(model: FormulaGenerator) -> float:
    size = model.size if isinstance(model.size, int) else sum(model.size) / len(model.size)
    return model.groups * (model.subgroups or 1) * size


def expected_rows(plan: StudyPlan, generator: Generator) -> float:
    if model := own_model(generator):
        return formula_rows(model) * (generator.groups or 0) / model.groups
    counts, size = plan.fitted_groups, isinstance(generator, FittedGenerator) and generator.size
    rows = counts[-1] * size if size else plan.fitted_rows
    return rows * generator.groups / counts[0] if generator.groups else rows


def data_sets(request: StudyRequest, estimator: Estimator) -> int:
    return min(request.replicates, estimator.replicates or request.replicates)


def fits_a_data_set(estimator: Estimator) -> int:
    return 1 + (estimator.bootstrap.replicates if estimator.bootstrap else 0)


def chunks_of(plan: StudyPlan, cell: int, condition: Condition) -> list[Chunk]:
    request = plan.request
    generator = generator_at(request, condition)
    model = own_model(generator) or plan.spec
    row = _LINEAR_ROW if model and model.family == "gaussian" else _OTHER_ROW
    seconds = _FIT + row * expected_rows(plan, generator)
    chunks, first = [], 0
    while active := [e for e in request.estimators if data_sets(request, e) > first]:
        count = math.ceil(1.0 / (seconds * sum(map(fits_a_data_set, active))))
        count = min(count, *(data_sets(request, estimator) - first for estimator in active))
        chunks.append(Chunk(cell=cell, first=first, count=count))
        first += count
    return chunks
