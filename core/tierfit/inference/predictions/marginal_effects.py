"""How much the expected outcome changes with each predictor."""

from collections.abc import Callable
from functools import partial

import numpy as np

from tierfit.arrays import Floats
from tierfit.inference.fitted import Fitted
from tierfit.inference.predictions.changes import changes_of
from tierfit.inference.predictions.figures import figure_notes, figures_of
from tierfit.inference.predictions.grid import (
    Grid,
    Settings,
    check_names,
    fixed_inputs,
    read_choices,
)
from tierfit.inference.predictions.surface import Estimated, Surface
from tierfit.runtime import serial_blas
from tierfit.schemas.predictions import (
    Effect,
    Figure,
    MarginalEffectsRequest,
    MarginalEffectsResult,
)

Code = Callable[[Settings], Floats]
Measure = Callable[[Code, Settings], Estimated]


def marginal_effects(fitted: Fitted, request: MarginalEffectsRequest) -> MarginalEffectsResult:
    """Return each predictor's effect on the expected outcome, with delta-method errors.

    The effect is averaged over the fitted rows, or taken at the reference grid.
    """
    observed = request.others == "observed"
    groups = request.groups or ("population" if observed else "typical")
    with serial_blas, np.errstate(all="ignore"):
        surface = Surface(fitted, request.scale, groups)
        coding = surface.coding
        grid = Grid(surface.coding, reference=request.others == "reference")
        check_names(coding, request.predictors)
        settings = Settings.crossing(read_choices(coding, request.at))
        places = settings.describe(coding)
        held = {name: np.full(settings.size, values) for name, values in grid.base.items()}
        numbers = {name: values for name, values in held.items() if name not in coding.categories}

        def estimate(measure: Measure) -> Estimated:
            if observed:
                return _over_rows(surface, measure, settings)
            return measure(grid.code, Settings({**numbers, **settings.inputs}, settings.size))

        if observed:  # the mean is taken in the outcome's units, like that of the effects
            start = estimate(lambda code, rows: surface.turn_back(surface.at(code(rows))))
            start = surface.to_model_scale(start)
        else:
            start = estimate(lambda code, rows: surface.at(code(rows)))
        labels = [{"at": at} for at in places]
        figures = figures_of(surface, start, labels, request.confidence, kind="level")
        baseline = [Figure(**figure) for figure in figures]
        effects = []
        for name in dict.fromkeys(request.predictors or fixed_inputs(coding)):
            for change in changes_of(coding, name):
                estimated = estimate(partial(change.effect, surface))
                figures = figures_of(
                    surface, estimated, labels, request.confidence, kind="difference"
                )
                effects += [Effect(term=change.term, **figure) for figure in figures]
    return MarginalEffectsResult(
        **request.model_dump(include={"confidence", "scale", "others"}),
        **grid.describe(coding.inputs if observed else settings.inputs),
        outcome=surface.outcome.scale,
        groups=groups,
        baseline=baseline,
        effects=effects,
        notes=figure_notes(surface, [*baseline, *effects]),
    )


def _over_rows(surface: Surface, measure: Measure, settings: Settings) -> Estimated:
    """Return each setting's mean over the fitted rows, weighted by trials and sampling weights."""
    coding = surface.coding
    design = surface.fitted.design
    trials = np.ones(design.n_obs) if design.outcome.trials is None else design.outcome.trials
    weights = trials if design.population is None else trials * design.population
    weights = weights / weights.sum()
    positions = np.arange(design.n_obs) if design.rows is None else design.rows
    values = np.zeros((settings.size, len(surface.categories)))
    gradient = np.zeros((*values.shape, len(surface.covariance)))
    for run in surface.runs(design.n_obs):
        size = run.stop - run.start

        def code(rows: Settings, run: slice = run) -> Floats:
            return coding.code(rows.inputs, rows.size, positions[run])

        for row in range(settings.size):
            inputs = {name: column[run] for name, column in coding.inputs.items()}
            inputs |= {name: np.full(size, chosen[row]) for name, chosen in settings.inputs.items()}
            estimated = measure(code, Settings(inputs, size))
            values[row] += weights[run] @ estimated.values
            gradient[row] += np.tensordot(weights[run], estimated.gradient, 1)
    return Estimated(values, gradient)
