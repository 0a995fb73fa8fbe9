"""A fit is plain data: it cannot be changed, threads can share it, and it can be pickled."""

import io
import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import is_dataclass
from functools import cache, partial

import numpy as np
import pandas as pd
import pytest

import tierfit
from analysed_models import SPECS, outcome_of, pupils_csv
from tierfit.analyses import ANALYSES
from tierfit.estimation.objective import group_effects, objective_of
from tierfit.estimation.optimiser import Objective
from tierfit.estimation.parameters import FACTORS

_pupils = pd.read_csv(io.BytesIO(pupils_csv()))
_noise = np.random.default_rng(1)
TABLE = _pupils.assign(
    weight=_noise.uniform(0.5, 2.0, len(_pupils)),
    time=_pupils.groupby("school").cumcount(),
    pv1=_pupils.score + _noise.normal(size=len(_pupils)),
    pv2=_pupils.score + _noise.normal(size=len(_pupils)),
).sample(frac=1, random_state=1)
_WEIGHTS = {"sampling_weights": {"observation": "weight"}}
SINGLE = {
    **{name: SPECS[name] for name in ("gaussian", "ordinal", "negative_binomial", "pql")},
    "crossed counts": SPECS["crossed counts"] | {"reml": False},
    "restricted crossed counts": SPECS["crossed counts"],
    "by ML": SPECS["gaussian"] | {"method": "ml"},
    "weighted": SPECS["gaussian"] | _WEIGHTS,
    "weighted counts": SPECS["poisson"] | _WEIGHTS,
    "ar1": SPECS["gaussian"] | {"ar1": "time", "variance": "~ sex"},
}
MODELS = SINGLE | {
    "pooled": {"formula": "y ~ ses + (1 | school)", "plausible_values": {"y": ["pv1", "pv2"]}}
}
NAMES = [*ANALYSES, "bootstrap"]


def fitted(model):
    return tierfit.fit(TABLE, **MODELS[model])


def run(fit, name):
    if name != "bootstrap":
        return outcome_of(fit, name)
    try:
        return fit.bootstrap(replicates=5, seed=1).model_dump(mode="json")
    except tierfit.InputError as error:
        return str(error)


@cache
def alone(model):
    """Each analysis on a fit of its own."""
    outcomes = {name: run(fitted(model), name) for name in NAMES}
    assert sum(isinstance(outcome, dict) for outcome in outcomes.values()) >= 5
    return outcomes


@pytest.mark.parametrize("model", MODELS)
def test_threads_that_share_a_fit_get_exactly_what_they_get_alone(model):
    names = NAMES * 2
    random.Random(model).shuffle(names)
    with ThreadPoolExecutor(6) as pool:
        outcomes = list(pool.map(partial(run, fitted(model)), names))
    for name, outcome in zip(names, outcomes, strict=True):
        assert outcome == alone(model)[name], name


@pytest.mark.parametrize("model", MODELS)
def test_a_pickled_fit_gives_the_same_analyses(model):
    fit = fitted(model)
    for _ in ("before any analysis has run", "after all have run"):
        original, fit = fit, pickle.loads(pickle.dumps(fit))
        assert repr(fit) == repr(original)
        for name in NAMES:
            assert run(fit, name) == alone(model)[name], name


def reachable(value, seen):
    """Yield the value, and all that it holds."""
    if id(value) in seen:
        return
    seen[id(value)] = value
    yield value
    if isinstance(value, dict):
        inside = value.values()
    elif isinstance(value, list | tuple):
        inside = value
    elif is_dataclass(value) or type(value).__module__.startswith("tierfit"):
        inside = getattr(value, "__dict__", {}).values()
    else:
        return
    for item in list(inside):
        yield from reachable(item, seen)


@pytest.mark.parametrize("model", SINGLE)
def test_estimates_hold_no_likelihood_and_cannot_be_written_to(model):
    original = fitted(model)
    for fit in (original, pickle.loads(pickle.dumps(original, protocol=4))):
        estimates = fit.estimates
        effects = group_effects(fit.design, estimates)[0]
        assert not any(isinstance(value, Objective) for value in reachable(estimates, {}))
        for array in (
            *(estimates.coefficients, estimates.covariance, estimates.random[0].covariance),
            *(estimates.parameters.values, estimates.parameters.covariance),
            *(estimates.optimum.point.x, effects.modes, effects.covariances),
        ):
            with pytest.raises(ValueError, match="read-only"):
                array[...] = 0.0


def differences(function, x):
    """The Jacobian by central differences, along the last axis."""
    steps = 1e-6 * np.eye(x.size)
    return np.stack([(function(x + step) - function(x - step)) / 2e-6 for step in steps], axis=-1)


@pytest.mark.parametrize("model", SINGLE)
def test_the_blocks_transform_to_the_reported_figures(model):
    fit = fitted(model)
    estimates, parameters = fit.estimates.usual, fit.estimates.parameters
    x = parameters.values
    assert x.size == estimates.n_parameters

    coefficients, jacobian = parameters.coefficients.reported(x)
    assert coefficients == pytest.approx(estimates.coefficients)
    assert jacobian @ parameters.covariance @ jacobian.T == pytest.approx(estimates.covariance)
    numerical = differences(lambda x: parameters.coefficients.reported(x)[0], x)
    assert jacobian == pytest.approx(numerical, abs=1e-6)

    for grouping, variance in zip(fit.design.groupings, estimates.random, strict=True):
        level = parameters.factors.level_of(grouping.name)
        covariance, jacobian = parameters.factors.reported(x, level)
        assert covariance == pytest.approx(variance.covariance)
        numerical = differences(lambda x, at=level: parameters.factors.reported(x, at)[0], x)
        assert jacobian == pytest.approx(numerical, rel=1e-5, abs=1e-6)


@pytest.mark.parametrize("model", ["by ML", "ordinal", "negative_binomial", "crossed counts"])
def test_every_objective_peaks_at_the_estimates_and_has_an_exact_gradient(model):
    fit = fitted(model)
    objective = objective_of(fit.design, fit.estimates)
    point, parameters = objective.maximum()
    assert point.gradient @ parameters.covariance @ point.gradient < 1e-6
    reported = parameters.coefficients.reported(point.x)[0]
    assert reported == pytest.approx(fit.estimates.coefficients)
    level = parameters.factors.level_of(fit.design.groupings[0].name)
    covariance = parameters.factors.reported(point.x, level)[0]
    assert covariance == pytest.approx(fit.estimates.random[0].covariance)

    x = point.x + 0.05 + parameters.gradient({FACTORS: 0.1})
    numerical = differences(lambda x: objective.evaluate(x).value, x)
    assert objective.evaluate(x).gradient == pytest.approx(numerical, rel=1e-3, abs=1e-3)
