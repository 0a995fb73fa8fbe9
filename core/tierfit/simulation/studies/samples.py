"""Each kind of generator, as a source of data sets that are coded for every estimator."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from tierfit.errors import InputError
from tierfit.families import FAMILIES
from tierfit.inference.fitted import Fitted, fit_design
from tierfit.model.build import build_design
from tierfit.model.derived.coefficient_names import coefficient_names
from tierfit.model.derived.subset import copy_rows
from tierfit.model.design import Design, Outcome
from tierfit.schemas.conditions import generator_at, own_model
from tierfit.schemas.generators import FittedGenerator, FormulaGenerator, SubsampleGenerator
from tierfit.schemas.studies import StudyPlan
from tierfit.simulation import seeds
from tierfit.simulation.copies import Members, resize_groups
from tierfit.simulation.studies import cells
from tierfit.simulation.studies.designs import estimator_design
from tierfit.simulation.studies.outcomes import draw_outcome
from tierfit.simulation.studies.probe import probe
from tierfit.simulation.studies.rows import draw_rows, outcome_columns
from tierfit.simulation.studies.truth import Truth, fixed_terms, stated_truth

# The inner streams that are no replicate's own.
_KEPT_ROWS = 1
_POPULATION = 2


class Sampler(NamedTuple):
    """The source of one cell's data sets.

    `model` is a design with the generator's terms, and `truth` holds their true values. `draw`
    simulates one data set and returns its design for each estimator.
    """

    model: Design
    truth: Truth
    draw: Callable[[np.random.Generator], list[Design]]


def sampler_of(plan: StudyPlan, cell: int, source: Fitted | None) -> Sampler:
    """Return the sampler of a cell. `source` is the fit that the study draws on, if any."""
    generator = generator_at(plan.request, cells.condition_of(plan.request, cell))
    model = own_model(generator)
    if isinstance(generator, SubsampleGenerator):
        population = _population(plan, generator, model) if model else source
        assert population
        return _subsamples(plan, generator, population)
    if model:
        return _from_formula(plan, cell, model)
    assert source and isinstance(generator, FittedGenerator)
    return _from_fit(plan, generator, source)


def _from_formula(plan: StudyPlan, cell: int, model: FormulaGenerator) -> Sampler:
    example = probe(model)[1]
    truth = stated_truth(model, example)
    spec = model.spec

    def coded(random: np.random.Generator) -> list[Design]:
        table = draw_rows(model, random)
        base = build_design(table, spec)
        if fixed_terms(base) != fixed_terms(example):
            raise InputError("The predictors that were drawn do not give the model's terms.")
        return _designs(plan, table, base)

    kept = cache(lambda: coded(seeds.generator(plan.seed, cell, 0, _KEPT_ROWS)))

    def draw(random: np.random.Generator) -> list[Design]:
        base, *designs = kept() if model.keep_predictors else coded(random)
        return _with_outcome(designs, draw_outcome(base, truth, model, random))

    return Sampler(example, truth, draw)


def _from_fit(plan: StudyPlan, generator: FittedGenerator, fitted: Fitted) -> Sampler:
    original = fitted.design
    truth = _fitted_truth(fitted, generator.coefficients)
    whole = _designs(plan, fitted.table, original)

    def draw(random: np.random.Generator) -> list[Design]:
        base, *designs = whole
        if generator.groups or generator.size:
            count = original.groupings[0].n_groups
            chosen = np.resize(random.permutation(count), generator.groups or count)
            selection = Members(original.groupings[0].group_of_each_row()).select(chosen)
            if generator.size:
                selection = resize_groups(original, selection, generator.size, random)
            base, *designs = (copy_rows(design, *selection) for design in whole)
        return _with_outcome(designs, draw_outcome(base, truth, generator, random))

    return Sampler(original, truth, draw)


def _subsamples(plan: StudyPlan, generator: SubsampleGenerator, population: Fitted) -> Sampler:
    base, *designs = _designs(plan, population.table, population.design)
    members = Members(base.groupings[0].group_of_each_row())

    def draw(random: np.random.Generator) -> list[Design]:
        chosen = random.choice(base.groupings[0].n_groups, generator.groups, generator.replace)
        selection = members.select(chosen)
        return [copy_rows(design, *selection) for design in designs]

    return Sampler(base, _fitted_truth(population, {}), draw)


def _population(plan: StudyPlan, generator: SubsampleGenerator, model: FormulaGenerator) -> Fitted:
    random = seeds.generator(plan.seed, 0, 0, _POPULATION)
    table = draw_rows(model, random)
    design = build_design(table, model.spec)
    values = draw_outcome(design, stated_truth(model, design), model, random).values
    outcome, *failures = outcome_columns(model)
    table[outcome] = values + 1 if FAMILIES[model.family].is_polytomous else values
    if failures:
        table[failures[0]] = (model.trials or 1) - values
    return fit_design(table, build_design(table, generator.model or model.spec))


def _fitted_truth(fitted: Fitted, changes: Mapping[str, float]) -> Truth:
    design = fitted.design
    estimates = fitted.estimates
    if not estimates.converged or estimates.unbounded:
        raise InputError("The fit did not converge, so it gives no true values.")
    names = coefficient_names(design, estimates.kept)
    return Truth(
        dict(zip(names, estimates.coefficients.tolist(), strict=True)) | dict(changes),
        {g.name: v.covariance for g, v in zip(design.groupings, estimates.random, strict=True)},
        estimates.residual_variance,
        estimates.dispersion,
    )


def _designs(plan: StudyPlan, table: pd.DataFrame, base: Design) -> list[Design]:
    """Return the generator's design, followed by that of each estimator."""
    return [
        base,
        *(estimator_design(table, base, estimator) for estimator in plan.request.estimators),
    ]


def _with_outcome(designs: list[Design], outcome: Outcome) -> list[Design]:
    return [replace(design, outcome=outcome) for design in designs]
