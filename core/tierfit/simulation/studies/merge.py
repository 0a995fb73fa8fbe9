"""From a study's finished chunks to its result."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from tierfit.model.formula import read_formula
from tierfit.result import Note
from tierfit.schemas.conditions import generator_at, grid_conditions, is_size, own_model
from tierfit.schemas.layout import layout_of
from tierfit.schemas.studies import (
    Cell,
    ChunkResult,
    ParameterSummary,
    PowerCurve,
    SearchResult,
    StudyPlan,
    StudyRequest,
    StudyResult,
)
from tierfit.simulation.studies.cells import condition_of, data_sets
from tierfit.simulation.studies.pooling import pool
from tierfit.simulation.studies.search import Progress
from tierfit.simulation.studies.summaries import summarise_cell
from tierfit.wording import quoted


def merge(plan: StudyPlan, finished: Iterable[ChunkResult]) -> StudyResult:
    """Return the study's result, from its finished chunks.

    The chunks may come in any order, and must hold each replicate of each cell once.
    """
    request = plan.request
    finished = list(finished)
    by_cell: dict[int, list[ChunkResult]] = defaultdict(list)
    for chunk in finished:
        by_cell[chunk.cell].append(chunk)
    progress = Progress(plan, finished) if request.search else None
    numbers = sorted(progress.used) if progress else range(len(grid_conditions(request)))
    wanted = list(range(max(data_sets(request, estimator) for estimator in request.estimators)))
    held = (_replicates(by_cell[number]) for number in numbers)
    if (progress and progress.waiting) or any(replicates != wanted for replicates in held):
        raise ValueError("The chunks overlap or leave a gap.")
    cells = [summarise_cell(request, condition_of(request, n), by_cell[n]) for n in numbers]
    search = progress.result() if progress else None
    is_pooled = len(cells) > 1 and not search
    return StudyResult(
        request=request,
        seed=plan.seed,
        source=plan.source,
        cells=cells,
        pooled=list(pool(request, [by_cell[n] for n in numbers])) if is_pooled else [],
        curves=list(_curves(cells)),
        search=search,
        notes=[*_nesting_notes(request), *_notes(cells, search)],
    )


def _replicates(chunks: Sequence[ChunkResult]) -> list[int]:
    numbers: list[int] = []
    for chunk in chunks:
        numbers.extend(range(chunk.first, chunk.first + chunk.count))
    return sorted(numbers)


def _parameters(cells: Sequence[Cell]) -> Iterator[tuple[Cell, str, ParameterSummary]]:
    for cell in cells:
        for estimator in cell.estimators:
            for parameter in estimator.parameters:
                yield cell, estimator.name, parameter


def _curves(cells: Sequence[Cell]) -> Iterator[PowerCurve]:
    """Yield a power curve for each estimator, term and sample size that the conditions vary."""
    keys = {key for cell in cells for key in cell.condition if is_size(key)}
    for over in sorted(keys, key=lambda key: (key == "size", key)):
        lines: dict[tuple[str, str, str], dict] = defaultdict(dict)
        for cell, name, parameter in _parameters(cells):
            at = cell.condition.get(over)
            if isinstance(at, int) and parameter.power_of_all and parameter.true != 0:
                held = json.dumps({k: v for k, v in cell.condition.items() if k != over})
                lines[name, parameter.term, held][at] = parameter.power_of_all
        for (name, term, held), points in lines.items():
            places = sorted(points)
            if len(places) > 1:
                yield PowerCurve(
                    estimator=name,
                    term=term,
                    over=over,
                    held=json.loads(held),
                    at=places,
                    power=[points[place] for place in places],
                )


def _nesting_notes(request: StudyRequest) -> Iterator[Note]:
    """Say so where a formula that could be crossed was drawn as nested."""
    for condition in grid_conditions(request):
        model = own_model(generator_at(request, condition))
        if model and model.layout != layout_of(read_formula(model.formula), model.predictors):
            outer, inner = map(quoted, model.layout.columns)
            yield Note(
                code="drawn_as_nested",
                message=f"The design is nested, since 'subgroups' was given: each group of {outer} "
                f"has its own groups of {inner}. To cross them, give a number for each in "
                "'groups' instead.",
            )
            return


def _notes(cells: Sequence[Cell], search: SearchResult | None) -> Iterator[Note]:
    runs = [estimator for cell in cells for estimator in cell.estimators]
    total = sum(run.n_replicates for run in runs)
    if failed := sum(run.n_failed for run in runs):
        yield Note(
            code="failed_fits",
            message=f"{failed:,} of {total:,} fits failed. Such fits are left out of every figure "
            "but the power among all data sets, which the curves and the target go by. There they "
            "count as not significant.",
        )
    if singular := sum(run.n_singular for run in runs):
        yield Note(
            code="singular_fits",
            message=f"{singular:,} of {total:,} fits came out singular. Such fits are kept, but a "
            "variance at zero has no standard error or interval, so its coverage leaves them out.",
        )
    parameters = [parameter for _, _, parameter in _parameters(cells)]
    if any(parameter.true is None for parameter in parameters):
        yield Note(
            code="no_true_value",
            message="Some parameters have no bias or coverage: the generator gives them no value.",
        )
    if any(p.kind == "coefficient" and (p.power.n if p.power else 0) < p.n for p in parameters):
        yield Note(
            code="no_test",
            message="Some fits have no test of a coefficient, for lack of degrees of freedom or "
            "of bootstrap replicates. Each rate gives the number that it rests on.",
        )
    if search and not search.cheapest:
        message = "No design reached the target. Allow more groups or larger ones."
        yield Note(code="target_not_reached", message=message)
    elif search and _fell_short(search):
        message = "On fresh data sets the cheapest design fell short. Use more replicates."
        yield Note(code="target_not_confirmed", message=message)


def _fell_short(search: SearchResult) -> bool:
    """Say whether the cheapest design's confirmed power is significantly below the target."""
    power = search.cheapest.power if search.cheapest else None
    return power is not None and power.upper < search.target
