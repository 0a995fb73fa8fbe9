"""The groups and predictors of a data set that a formula generates."""

import math

import numpy as np
import pandas as pd

from tierfit.arrays import Floats, Ints
from tierfit.errors import InputError
from tierfit.families import FAMILIES, Support
from tierfit.model.formula import read_formula
from tierfit.schemas.generators import FormulaGenerator, Predictor
from tierfit.simulation.runs import places_within, shuffled_within


def outcome_columns(model: FormulaGenerator) -> list[str]:
    """Return the outcome's name, or those of the successes and the failures."""
    outcome = read_formula(model.formula).outcome
    nodes = outcome.operands if outcome.calls("cbind") else [outcome]
    if any(node.kind != "name" for node in nodes):
        raise InputError(f"The generator's outcome must be a plain name, not {outcome.text}.")
    if outcome.calls("cbind") != (model.trials is not None):
        raise InputError("Give 'trials' if the outcome is cbind(successes, failures), only then.")
    return [node.label for node in nodes]


def draw_rows(model: FormulaGenerator, random: np.random.Generator) -> pd.DataFrame:
    """Draw a table. Its outcome is a stand-in that has every category, so that it can be coded."""
    units = _Units(model, random)
    columns: dict[str, np.ndarray | pd.Categorical] = dict(units.ids)
    # Sorted, because a store of JSON need not keep the keys' order.
    for name, predictor in sorted(model.predictors.items()):
        values = units.draw(predictor, random)
        columns[name] = pd.Categorical(values.astype(int)) if predictor.arms > 2 else values

    n_categories = model.categories or len(model.thresholds or [0]) + 1
    stand_in = np.arange(units.sizes.sum()) % n_categories
    outcome, *failures = outcome_columns(model)
    family = FAMILIES[model.family]
    starts_at_one = family.is_polytomous or family.support is Support.POSITIVE
    columns[outcome] = stand_in + 1 if starts_at_one else stand_in
    if failures:
        columns[failures[0]] = (model.trials or 1) - stand_in
    return pd.DataFrame(columns, copy=False)


class _Units:
    """The groups of one data set.

    counts  by grouping column, how many of its groups lie in each group above, or in the whole
    sizes   the rows of each lowest group or, in a crossed design, of each combination of groups
    ids     by grouping column, each row's group
    """

    def __init__(self, model: FormulaGenerator, random: np.random.Generator) -> None:
        self.layout = layout = model.layout
        self.counts = {name: np.array([count]) for name, count in model.top_counts.items()}
        if layout.inner and layout.outer:
            self.counts[layout.inner] = np.full(model.top_counts[layout.outer], model.subgroups)

        shape = [int(self.counts[name].sum()) for name in layout.lowest]
        self.sizes = np.resize(model.size, math.prod(shape))
        if model.size_cv:
            drawn = random.gamma(model.size_cv**-2, self.sizes * model.size_cv**2)
            self.sizes = np.maximum(drawn.round(), 1).astype(np.int64)

        combinations = np.indices(shape).reshape(len(shape), -1)
        self.ids = dict(zip(layout.lowest, combinations.repeat(self.sizes, axis=1), strict=True))
        if layout.inner and layout.outer:
            self.ids[layout.outer] = self.ids[layout.inner] // (model.subgroups or 1)

    def draw(self, predictor: Predictor, random: np.random.Generator) -> Floats:
        """Return a predictor's value in each row."""
        if level := predictor.level:
            return _draw(predictor, self.counts[level], random)[self.ids[level]]
        if predictor.kind == "arms" and self.layout.is_crossed:
            return _arms(predictor, self._latin_positions(random))
        return _draw(predictor, self.sizes, random)

    def _latin_positions(self, random: np.random.Generator) -> Floats:
        """Spread the rows of every subject, and also those of every item, evenly from 0 to 1.

        As in a cyclic Latin square, each row's position is its subject's plus its item's. The
        same holds for more than two crossed columns, and for the rows of one combination.
        """
        places = places_within(self.sizes)[shuffled_within(self.sizes, random)]
        positions = places / self.sizes.repeat(self.sizes)
        for name in self.layout.lowest:
            positions += _even_positions(self.counts[name], random)[self.ids[name]]
        return positions % 1.0


def _draw(predictor: Predictor, counts: Ints, random: np.random.Generator) -> Floats:
    """Return a value for each unit, given how many lie in each unit of the level above."""
    total = int(counts.sum())
    if predictor.kind == "binary":
        return (random.random(total) < predictor.share).astype(np.float64)
    if predictor.kind == "uniform":
        return random.uniform(predictor.low, predictor.high, total)
    if predictor.kind == "normal":
        values = random.standard_normal(total)
        if predictor.icc:
            shared = random.standard_normal(counts.size).repeat(counts)
            values = values * np.sqrt(1 - predictor.icc) + shared * np.sqrt(predictor.icc)
        return predictor.mean + predictor.sd * values
    if predictor.kind == "time":
        place = places_within(counts)
        return np.array(predictor.times)[place] if predictor.times else place.astype(np.float64)
    return _arms(predictor, _even_positions(counts, random))


def _even_positions(counts: Ints, random: np.random.Generator) -> Floats:
    """Spread the units of each unit above evenly from 0 to 1, in a random order."""
    # A random start gives the odd unit to each arm with that arm's own share.
    start = random.random(counts.size).repeat(counts)
    places = places_within(counts)[shuffled_within(counts, random)]
    return (places + start) / counts.repeat(counts)


def _arms(predictor: Predictor, positions: Floats) -> Floats:
    if predictor.arms == 2:
        return (positions < predictor.share).astype(np.float64)
    return np.floor(positions * predictor.arms)
