"""A study's cells: the number of each, and its chunks of work."""

import math

from tierfit.families import FAMILIES
from tierfit.schemas.conditions import generator_at, grid_conditions, own_model
from tierfit.schemas.generators import MAX_GROUPS, FittedGenerator, Generator, SubsampleGenerator
from tierfit.schemas.studies import Chunk, Condition, Estimator, StudyPlan, StudyRequest

# Rough seconds for a fit, and for each of its rows. They set the chunks' sizes and nothing else.
_FIT_SECONDS = 4e-3
_LINEAR_ROW_SECONDS = 4e-7
_OTHER_ROW_SECONDS = 1e-5


def search_cell(size_index: int, groups: int, confirming: bool = False) -> int:
    """Return the cell number of a design in a search, whatever the order in which it is tried."""
    position = 2 * size_index + int(confirming)
    return position * (MAX_GROUPS + 1) + groups


def condition_of(request: StudyRequest, cell: int) -> Condition:
    """Return the generator's settings in the cell with this number."""
    if request.search:
        position, groups = divmod(cell, MAX_GROUPS + 1)
        return {"size": request.search.sizes[position // 2], "groups": groups}
    return grid_conditions(request)[cell]


def expected_rows(plan: StudyPlan, generator: Generator) -> float:
    """Return the expected number of rows in one simulated data set."""
    if isinstance(generator, SubsampleGenerator) and (population := generator.population):
        return population.expected_rows * generator.groups / min(population.top_counts.values())
    if model := own_model(generator):
        return model.expected_rows
    assert isinstance(generator, FittedGenerator | SubsampleGenerator)
    counts = plan.fitted_groups
    size = generator.size if isinstance(generator, FittedGenerator) else None
    rows = counts[-1] * size if size else plan.fitted_rows
    return rows * generator.groups / counts[0] if generator.groups else rows


def data_sets(request: StudyRequest, estimator: Estimator) -> int:
    """Return how many of a cell's data sets the estimator analyses."""
    return min(request.replicates, estimator.replicates or request.replicates)


def fits_a_data_set(estimator: Estimator) -> int:
    """Return how many fits the estimator makes of one data set, its bootstrap included."""
    return 1 + (estimator.bootstrap.replicates if estimator.bootstrap else 0)


def chunks_of(plan: StudyPlan, cell: int, condition: Condition) -> list[Chunk]:
    """Divide a cell's replicates into consecutive chunks of about a second's work."""
    request = plan.request
    generator = generator_at(request, condition)
    model = own_model(generator) or plan.spec
    is_linear = model is not None and FAMILIES[model.family].is_linear
    row_seconds = _LINEAR_ROW_SECONDS if is_linear else _OTHER_ROW_SECONDS
    fit_seconds = _FIT_SECONDS + row_seconds * expected_rows(plan, generator)
    chunks = []
    first = 0
    last = max(data_sets(request, estimator) for estimator in request.estimators)
    while first < last:
        active = [
            estimator for estimator in request.estimators if data_sets(request, estimator) > first
        ]
        count = math.ceil(1.0 / (fit_seconds * sum(map(fits_a_data_set, active))))
        count = min(count, *(data_sets(request, estimator) - first for estimator in active))
        chunks.append(Chunk(cell=cell, first=first, count=count))
        first += count
    return chunks
