"""Checking a study before any work is done, and saying which work comes next."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError

from tierfit.errors import InputError
from tierfit.model.build import build_design
from tierfit.model.checks.quadrature import asked_points
from tierfit.model.columns.doubts import refuse_doubtful_columns
from tierfit.model.design import Design
from tierfit.model.spec import EXTENSIONS, PART_FORMULAS, Spec
from tierfit.model.structure_registry import STRUCTURES
from tierfit.schemas.conditions import generator_at, grid_conditions, own_model, refusal
from tierfit.schemas.generators import (
    FittedGenerator,
    Generator,
    SubsampleGenerator,
)
from tierfit.schemas.studies import (
    Chunk,
    ChunkResult,
    Condition,
    Estimator,
    StudyPlan,
    StudyRequest,
)
from tierfit.simulation.seeds import fresh_seed
from tierfit.simulation.studies import cells
from tierfit.simulation.studies.designs import estimator_design
from tierfit.simulation.studies.probe import check_rows, probe
from tierfit.simulation.studies.search import MOST_STEPS, Progress
from tierfit.simulation.studies.source import nests_every_row, source_design
from tierfit.simulation.studies.truth import check_terms, fixed_terms, stated_truth

# Estimates that are kept until the chunks are merged; fits, bootstraps' too; and their rows.
MAX_ESTIMATES = 2_000_000
MAX_FITS = 20_000_000
MAX_FITTED_ROWS = 100_000_000_000
_TYPICAL_STEPS = 6


class ConditionError(InputError):
    """A study cannot work in one of its conditions, for the reason in `cause`."""

    def __init__(self, condition: Condition, cause: str) -> None:
        super().__init__(condition, cause)
        self.condition = condition
        self.cause = cause

    def __str__(self) -> str:
        settings = ", ".join(f"{key} = {value}" for key, value in self.condition.items())
        return f"With {settings:.200}: {self.cause}" if settings else self.cause


def parse_study(request: StudyRequest | Mapping[str, Any]) -> StudyRequest:
    """Return the validated request, or raise `InputError` with its faults."""
    try:
        return StudyRequest.model_validate(request)
    except ValidationError as error:
        raise refusal(error) from None


def needs_data(request: StudyRequest) -> bool:
    """Whether the caller must pass in a data set or a fit."""
    return own_model(request.generator) is None


def check_source(request: StudyRequest, *, given: bool) -> None:
    """Refuse a fit or a data set that the study would ignore."""
    if given and not needs_data(request):
        raise InputError("This generator makes its own data. Leave out the fit or data set.")


def plan_study(
    request: StudyRequest | Mapping[str, Any],
    table: pd.DataFrame | None = None,
    spec: Spec | None = None,
) -> StudyPlan:
    """Check a study without fitting anything, and return its plan, in which the seed is fixed.

    A study that cannot work raises `InputError`. A fitted generator needs the fit's `table` and
    `spec`, and a subsample of a data set needs `table`.
    """
    request = parse_study(request)
    seed = fresh_seed() if request.seed is None else request.seed
    plan = StudyPlan(request=request.model_copy(update={"seed": seed}), seed=seed, spec=None)
    source = None
    subsample_model = (
        request.generator.model if isinstance(request.generator, SubsampleGenerator) else None
    )
    _check_plain(subsample_model or (spec if needs_data(request) else None))
    if needs_data(request):
        if spec and spec.pooled:
            raise InputError("A study cannot draw on a fit with plausible values or imputations.")
        if isinstance(request.generator, SubsampleGenerator):
            spec = request.generator.model or spec
        if table is None or spec is None:
            raise InputError("This generator needs a fit or, with its own 'model', a data set.")
        design = build_design(table, spec)
        counts = [grouping.n_groups for grouping in design.groupings]
        facts = {"spec": spec, "fitted_rows": design.n_obs, "fitted_groups": counts}
        plan = plan.model_copy(update=facts | {"source": source_design(design)})
        source = design, _estimator_designs(request, table, design)
        # A fit has been asked about its columns already. Any other model is new to the table.
        new_specs = [other.spec for other in source[1] if other.spec.formula != spec.formula]
        for new_spec in [subsample_model, *new_specs] if subsample_model else new_specs:
            refuse_doubtful_columns(table, new_spec)

    conditions = grid_conditions(request)
    steps = 1
    if search := request.search:
        if isinstance(request.generator.groups, dict) and len(request.generator.groups) > 1:
            raise InputError(
                "A search needs nested groups. For crossed ones, list their numbers in the grid."
            )
        conditions = [{"size": size, "groups": search.max_groups} for size in search.sizes]
        steps = MOST_STEPS
    work = np.zeros(3)
    for condition in conditions:
        try:
            generator = generator_at(request, condition)
            designs = _check_generator(request, generator, source)
            rows = cells.expected_rows(plan, generator)
            check_rows(rows)
        except InputError as error:
            raise ConditionError(condition, str(error)) from None
        for estimator, design in zip(request.estimators, designs, strict=True):
            fits = cells.fits_a_data_set(estimator)
            work_per_data_set = np.array([_count_parameters(design), fits, fits * rows])
            work += steps * cells.data_sets(request, estimator) * work_per_data_set
    limits = {"estimates": MAX_ESTIMATES, "fits": MAX_FITS, "rows in its fits": MAX_FITTED_ROWS}
    for amount, (what, limit) in zip(work, limits.items(), strict=True):
        if amount > limit:
            raise InputError(
                f"The study may come to {amount:,.0f} {what}, over the limit of {limit:,}. "
                "Ask for fewer conditions, estimators or replicates."
            )
    return plan


def next_chunks(plan: StudyPlan, finished: Iterable[ChunkResult]) -> list[Chunk]:
    """Return the unfinished chunks that can run now, including any that are running.

    The list is empty once the study is complete. Only a search has chunks that appear later. A
    chunk is known by its cell and first replicate.
    """
    finished = list(finished)
    if plan.request.search:
        return Progress(plan, finished).waiting
    done = {(chunk.cell, chunk.first) for chunk in finished}
    return [
        chunk
        for cell, condition in enumerate(grid_conditions(plan.request))
        for chunk in cells.chunks_of(plan, cell, condition)
        if (cell, chunk.first) not in done
    ]


def expected_data_sets(plan: StudyPlan) -> int:
    """Return the number of data sets to show progress against. For a search it is a guess."""
    request = plan.request
    search = request.search
    count = len(search.sizes) * _TYPICAL_STEPS if search else len(grid_conditions(request))
    return count * max(cells.data_sets(request, estimator) for estimator in request.estimators)


def _check_generator(
    request: StudyRequest, generator: Generator, source: tuple[Design, list[Design]] | None
) -> list[Design]:
    """Refuse a generator that cannot work. Otherwise return a design for each estimator."""
    model = own_model(generator)
    if model and not source:
        table, base = probe(model)
        stated_truth(model, base)
        if isinstance(generator, SubsampleGenerator) and generator.model:
            base = build_design(table, generator.model)
        if model.layout.is_crossed and generator.kind == "subsample":
            raise InputError("A subsample's population needs nested groups.")
        available = min(model.top_counts.values())
        designs = _estimator_designs(request, table, base)
    elif source and not model:
        base, designs = source
        available = base.groupings[0].n_groups if base.groupings else 0
        if isinstance(generator, SubsampleGenerator) and generator.model not in (None, base.spec):
            raise InputError("The conditions cannot change the model of a data set.")
    else:
        raise InputError("The conditions cannot add or remove the population.")

    if isinstance(generator, FittedGenerator):
        check_terms(generator.coefficients, fixed_terms(base))
    draws_groups = isinstance(generator, SubsampleGenerator) or (
        isinstance(generator, FittedGenerator) and (generator.groups or generator.size)
    )
    if draws_groups and not (nests_every_row(base) and all(design.nested for design in designs)):
        raise InputError("Groups can be drawn only from a model that nests every row in one.")
    subsample = generator if isinstance(generator, SubsampleGenerator) else None
    if subsample and not subsample.replace and subsample.groups >= available:
        raise InputError(f"A subsample must have fewer than the population's {available:,} groups.")
    if term := request.term_of_interest:
        check_terms([term], fixed_terms(designs[0]))
    return designs


def _estimator_designs(request: StudyRequest, table: pd.DataFrame, base: Design) -> list[Design]:
    designs = []
    for estimator in request.estimators:
        with _blaming(f"The estimator '{estimator.label}'"):
            designs.append(estimator_design(table, base, estimator))
            asked_points(designs[-1])
            _check_bootstrap(request, estimator, designs[-1])
    return designs


def _check_plain(spec: Spec | None) -> None:
    for key in spec.extensions if spec else ():
        if key in ("sampling_weights", *STRUCTURES, *PART_FORMULAS):
            raise InputError(
                f"A study cannot draw on a model with {EXTENSIONS[key]}. Use the model without "
                f"`{key}` or, for this model's own errors and intervals, the bootstrap."
            )


def _check_bootstrap(request: StudyRequest, estimator: Estimator, design: Design) -> None:
    if not (bootstrap := estimator.bootstrap):
        return
    if bootstrap.seed is not None or bootstrap.null_formula:
        raise InputError("In a study, a bootstrap takes no seed of its own and no null formula.")
    usual = type(bootstrap)().level
    if bootstrap.level != usual and abs(bootstrap.level + request.alpha - 1) > 1e-9:
        raise InputError("A bootstrap's level is 1 − alpha. Set the study's alpha instead.")
    if bootstrap.kind_for(design.spec) in ("case", "wild") and not design.nested:
        raise InputError(f"The {bootstrap.kind} bootstrap does not suit crossed groups.")


def _count_parameters(design: Design) -> int:
    """Return an upper bound on the number of parameters whose estimates a fit records."""
    sizes = [
        design.n_mean_predictors * len(grouping.columns.names) for grouping in design.groupings
    ]
    n_categories = len(design.outcome.categories) if design.outcome.categories else 1
    n_covariances = sum(size * (size + 1) // 2 for size in sizes)
    return len(fixed_terms(design)) + n_categories + n_covariances


@contextmanager
def _blaming(part: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{part}: {error}") from None
