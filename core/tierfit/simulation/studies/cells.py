"""A study's cells: the number of each, and its chunks of work."""

import math

from tierfit.families import FAMILIES
from tierfit.schemas.conditions import generator_at, grid_conditions, own_model
from tierfit.schemas.generators import MAX_GROUPS, FittedGenerator, Generator, SubsampleGenerator
from tierfit.schemas.studies import Chunk, Condition, Estimator, StudyPlan, StudyRequest

# Rough seconds for a fit, and for each of its rows. They set the chunks' sizes and nothing else.
_FIT, _LINEAR_ROW, _OTHER_ROW = 4e-3, 4e-7, 1e-5


def search_cell(size_index: int, groups: int, confirming: bool = False) -> int:
    """A design's number, which does not depend on when the search comes to it."""
    return (2 * size_index + confirming) * (MAX_GROUPS + 1) + groups


def condition_of(request: StudyRequest, cell: int) -> Condition:
    if request.search:
        place, groups = divmod(cell, MAX_GROUPS + 1)
        return {"size": request.search.sizes[place // 2], "groups": groups}
    return grid_conditions(request)[cell]


def expected_rows(plan: StudyPlan, generator: Generator) -> float:
    """Return the rows of a data set, on average."""
    if isinstance(generator, SubsampleGenerator) and (population := generator.population):
        return population.expected_rows * generator.groups / min(population.top_counts.values())
    if model := own_model(generator):
        return model.expected_rows
    assert isinstance(generator, FittedGenerator | SubsampleGenerator)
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
    row = _LINEAR_ROW if model and FAMILIES[model.family].is_linear else _OTHER_ROW
    seconds = _FIT + row * expected_rows(plan, generator)
    chunks, first = [], 0
    while active := [e for e in request.estimators if data_sets(request, e) > first]:
        count = math.ceil(1.0 / (seconds * sum(map(fits_a_data_set, active))))
        count = min(count, *(data_sets(request, estimator) - first for estimator in active))
        chunks.append(Chunk(cell=cell, first=first, count=count))
        first += count
    return chunks
