"""Chosen values of some predictors, with the others held or averaged over."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from math import prod
from typing import Any, NamedTuple

import numpy as np

from tierfit.arrays import Floats
from tierfit.errors import InputError
from tierfit.inference.rounding import column_mean, without_noise
from tierfit.inference.weighted import standard_deviation
from tierfit.model.columns.labels import label_of, numbers_in, places_in, some_of
from tierfit.model.columns.times import TimeKind, date_label, days_in
from tierfit.model.derived.nested_factors import NestedFactors, linked_sets
from tierfit.model.derived.recoding import Coding, Inputs, input_names
from tierfit.schemas.predictions import Setting, Value
from tierfit.wording import quoted

MAX_SETTINGS = 2000
_MAX_CELLS = 50_000_000
_NEEDED: dict[TimeKind | None, str] = {
    None: "a number",
    "date": "a date such as 2020-12-31",
    "duration": "a number of days or a duration such as 36:00:00",
}


class Settings(NamedTuple):
    """`size` rows in which some inputs are set."""

    inputs: Inputs
    size: int

    @classmethod
    def crossing(cls, choices: Inputs, limit: int = MAX_SETTINGS) -> "Settings":
        """Return every combination of the choices, with the last input changing fastest."""
        size = prod(values.size for values in choices.values())
        if size > limit:
            raise InputError(
                f"{some_of(choices)} have {size:,} combinations; the limit is {limit:,}."
            )
        grids = np.meshgrid(*choices.values(), indexing="ij") if choices else ()
        return cls({name: grid.ravel() for name, grid in zip(choices, grids, strict=True)}, size)

    def describe(self, coding: Coding) -> list[Setting]:
        """Return each row's settings as a result shows them."""
        return [
            {name: shown(coding, name, values[row]) for name, values in self.inputs.items()}
            for row in range(self.size)
        ]


def shown(coding: Coding, name: str, value: Any) -> str | float:
    """Return an input's value as a result gives it: a category's label, a date or a number."""
    if name in coding.categories:
        return coding.categories[name][value]
    return date_label(value) if coding.kind_of_time(name) == "date" else float(value)


def check_names(coding: Coding, names: Iterable[str]) -> None:
    """Raise `InputError` if any of the names is not a predictor of the model."""
    for name in names:
        if name not in coding.inputs:
            raise InputError(
                f"{quoted(name)} is not a predictor of this model. "
                f"It has: {some_of(coding.inputs) or 'none'}."
            )


def fixed_inputs(coding: Coding) -> list[str]:
    """Return the names of the columns that the fixed terms read."""
    return input_names(*(node for term in coding.formula.fixed.terms for node in term))


def inputs_by_term(coding: Coding) -> list[set[str]]:
    """Return the inputs that each fixed or random term reads, and those of the offsets."""
    formula = coding.formula
    terms = list(formula.fixed.terms)
    for part in coding.parts:
        for side, _ in part.effects:
            terms.extend(side.terms)
    return [set(input_names(*nodes)) for nodes in [*terms, formula.offsets]]


def read_choices(coding: Coding, at: Mapping[str, Sequence[Value]]) -> dict[str, np.ndarray]:
    """Return a request's `at` by predictor, as arrays of numbers or of category codes."""
    check_names(coding, at)
    choices: dict[str, np.ndarray] = {}
    for name, values in at.items():
        labels = coding.categories.get(name)
        if labels is None:
            kind = coding.kind_of_time(name)
            choices[name] = _as_numbers(values, kind)
            faulty = ~np.isfinite(choices[name])
            needed = _NEEDED[kind]
        else:
            choices[name] = places_in([label_of(value) for value in values], labels, by_value=False)
            faulty = choices[name] < 0
            needed = f"one of its fitted categories ({some_of(labels)})"
        if faulty.any():
            value = quoted(label_of(values[faulty.argmax()]))
            raise InputError(f"'{name}' cannot be set to {value}, which is not {needed}.")
    return choices


def _as_numbers(values: Sequence[Value], kind: TimeKind | None) -> Floats:
    """Return NaN for a value that is no number. A time may be given as text or in days."""
    texts = [str(int(value) if type(value) is bool else value) for value in values]
    numbers = numbers_in(texts)
    if kind is not None:
        for place in np.flatnonzero(np.isnan(numbers)):
            numbers[place] = days_in(texts[place], kind)
    return numbers


def two_values(coding: Coding, name: str) -> Floats | None:
    """Return the least and the greatest value of a numeric input, or None if it has others."""
    values = coding.inputs[name]
    ends = np.array([values.min(), values.max()])
    return ends if ((values == ends[0]) | (values == ends[1])).all() else None


def usual_values(coding: Coding, name: str) -> np.ndarray:
    """Return the values at which a predictor is shown by default.

    They are its categories' codes, its only two values, or else its mean and one SD either side,
    kept within its range.
    """
    if name in coding.categories:
        return np.arange(len(coding.categories[name]))
    ends = two_values(coding, name)
    if ends is not None:
        return np.unique(ends)
    values = coding.inputs[name]
    weights = coding.design.population
    sd = standard_deviation(values, weights)
    usual = without_noise(column_mean(values, weights) + sd * np.array([-1.0, 0.0, 1.0]), sd)
    return usual.clip(values.min(), values.max())


class Grid:
    """The reference grid: numbers at their means, and each factor's categories weighted equally.

    A nested factor has only the categories that occur with those of the factors around it.
    With `reference` it has instead each factor's first category, and zero for a number that is a
    term by itself. Other numbers stay at their means, where `center(x)` and `scale(x)` are zero.
    """

    def __init__(self, coding: Coding, *, reference: bool = False) -> None:
        self.coding = coding
        formula = coding.formula
        zeros = {node.label for node in formula.predictors} if reference else set()
        mean = partial(column_mean, weights=coding.design.population)
        self.base: dict[str, float] = {}
        for name, values in coding.inputs.items():
            if name in coding.categories:
                self.base[name] = 0  # an integer, since it is a category's code
            elif name in zeros:
                self.base[name] = 0.0
            else:
                self.base[name] = mean(values)
        self._averaged = set() if reference else set(coding.categories)
        self.nested = NestedFactors(coding)
        self._together = inputs_by_term(coding) + self.nested.families()

    def code(self, settings: Settings) -> Floats:
        """Return the coded rows for the settings, with the shape that `Coding.code` gives.

        Factors that share no term are averaged over separately, and not crossed.
        """
        n = settings.size
        inputs = {name: np.full(n, value) for name, value in self.base.items()}
        inputs.update(settings.inputs)
        first = self.coding.code(inputs, n)
        matrix = first.copy()
        for names in linked_sets(self._averaged - set(settings.inputs), self._together):
            choices = {name: usual_values(self.coding, name) for name in sorted(names)}
            cells = Settings.crossing(choices, _MAX_CELLS // first.size)
            repeated = {name: values.repeat(cells.size) for name, values in inputs.items()}
            repeated |= {name: np.tile(values, n) for name, values in cells.inputs.items()}
            coded = self.coding.code(repeated, n * cells.size).reshape(-1, n, cells.size)
            weights = self._weights(names, repeated, n)
            matrix += ((coded - first[..., None]) * weights).sum(axis=2) / weights.sum(axis=1)
        return matrix

    def _weights(self, averaged: set[str], cells: Inputs, n_settings: int) -> Floats:
        """Return the weight of each cell of the `averaged` factors, (n_settings, n_cells)."""
        nested = [name for name, outer in self.nested.within.items() if averaged & {name, *outer}]
        weights = self.nested.weights(cells, nested).reshape(n_settings, -1)
        # A setting that the nesting rules out keeps all its cells, and is then not estimable.
        return np.where(weights.any(axis=1, keepdims=True), weights, 1.0)

    def describe(self, chosen: Collection[str]) -> dict[str, Any]:
        """Return a result's `held` and `averaged_over`, for the inputs that are not `chosen`."""
        others = [name for name in self.base if name not in chosen]
        held = [name for name in others if name not in self._averaged]
        return {
            "held": {name: shown(self.coding, name, self.base[name]) for name in held},
            "averaged_over": [name for name in others if name in self._averaged],
        }
