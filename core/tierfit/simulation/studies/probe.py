"""Checking a generator's formula and predictors on a small data set."""

import numpy as np
import pandas as pd

from tierfit.errors import InputError
from tierfit.model.build import build_design
from tierfit.model.design import Design
from tierfit.model.formula import read_formula
from tierfit.schemas.generators import MAX_ROWS, FormulaGenerator, Predictor
from tierfit.schemas.layout import categorical_columns
from tierfit.simulation.studies.rows import draw_rows, outcome_columns
from tierfit.wording import listed, quoted


def probe(model: FormulaGenerator) -> tuple[pd.DataFrame, Design]:
    """Return a small data set that has all the model's terms, and its design."""
    check_rows(model.expected_rows)
    _check_columns(model)
    # A rare binary predictor could well be constant in so few rows.
    predictors = {
        name: Predictor(kind="arms", level=p.level) if p.kind == "binary" else p
        for name, p in model.predictors.items()
    }
    arms = max((p.arms for p in predictors.values()), default=2)
    # Each time point can be a term of its own.
    most = 100 if any(p.kind == "time" for p in predictors.values()) else 12
    most_groups = max(40, 2 * len(model.coefficients))
    small = {
        "groups": {name: min(count, most_groups) for name, count in model.top_counts.items()},
        "subgroups": model.subgroups and min(model.subgroups, max(most // 3, arms)),
        "size": min(int(np.max(model.size)), max(most, arms)),
        "predictors": predictors,
    }
    table = draw_rows(model.model_copy(update=small), np.random.default_rng(0))
    return table, build_design(table, model.spec)


def check_rows(rows: float) -> None:
    """Refuse a data set that is too large to draw."""
    if rows > MAX_ROWS:
        raise InputError(f"A data set would have {rows:,.0f} rows; the limit is {MAX_ROWS:,}.")


def _check_columns(model: FormulaGenerator) -> None:
    formula = read_formula(model.formula)
    made = [*model.layout.columns, *outcome_columns(model)]
    for name in formula.columns:
        if name not in made and name not in model.predictors:
            raise InputError(
                f"'predictors' does not say how to draw {quoted(name)}. "
                "An empty entry, {}, is a standard normal one that varies between members."
            )
    categorical = categorical_columns(formula, model.layout)
    for name, predictor in model.predictors.items():
        if name in made:
            raise InputError(f"{quoted(name)} is the outcome or a grouping, so not a predictor.")
        if name in categorical and predictor.kind in ("normal", "uniform"):
            raise InputError(
                f"The formula makes a category of each value of {quoted(name)}, so it cannot be "
                f"{predictor.kind}. Draw it as arms or as time points."
            )
        _check_level(model, quoted(name), predictor)
        if predictor.kind == "time":
            _check_times(model, quoted(name), predictor)


def _check_level(model: FormulaGenerator, name: str, predictor: Predictor) -> None:
    layout = model.layout
    if predictor.level not in (None, *layout.columns):
        raise InputError(f"The level of {name} must be left out, or {listed(layout.columns)}.")
    if predictor.icc and predictor.level in layout.tops:
        raise InputError(f"{name} is at the top level, so it cannot have an icc.")
    if predictor.icc and predictor.level is None and layout.is_crossed:
        raise InputError(f"With crossed groups no one level is above {name}, so it has no icc.")


def _check_times(model: FormulaGenerator, name: str, predictor: Predictor) -> None:
    most: float = np.inf if model.size_cv else int(np.max(model.size))
    if predictor.level:
        most = model.top_counts.get(predictor.level) or model.subgroups or 1
    if most == 1 and model.layout.is_crossed:
        raise InputError(
            f"{name} would have only one time point. Give each combination of groups several "
            "rows, or let it vary between the groups of one kind."
        )
    if predictor.times and most > len(predictor.times):
        largest = "any number" if most == np.inf else f"{most:,}"
        raise InputError(
            f"{name} has {len(predictor.times)} times, but a group can have "
            f"{largest}. Set the size to match."
        )
