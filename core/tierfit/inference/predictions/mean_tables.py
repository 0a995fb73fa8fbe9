"""Which marginal means a request asks for: one table for each set of factors."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tierfit.arrays import Ints
from tierfit.errors import InputError
from tierfit.inference.predictions.curves import is_continuous
from tierfit.inference.predictions.grid import (
    MAX_SETTINGS,
    Grid,
    Settings,
    check_names,
    fixed_inputs,
    read_choices,
    usual_values,
)
from tierfit.model.columns.labels import label_of, some_of
from tierfit.model.derived.recoding import Inputs
from tierfit.schemas.predictions import SIMULTANEOUS, MarginalMeansRequest, Setting

# Of nested factors, few of whose combinations occur.
_MAX_COMBINATIONS = 1_000_000


class MeanTable(NamedTuple):
    """The n means of some factors' combinations, at each setting of some other predictors.

    factors    the predictors whose combinations are compared
    settings   of those and of the other predictors
    positions  (n, n_factors), each mean's place among the chosen values of each factor
    families   the rows that share a setting of the other predictors, and so are compared
    levels     each mean's label for each factor
    at         each mean's setting of the other predictors
    """

    factors: list[str]
    settings: Settings
    positions: Ints
    families: list[Ints]
    levels: list[list[str]]
    at: list[Setting]

    @property
    def name(self) -> str:
        """The factors, as a result names them."""
        return ":".join(self.factors)

    def level(self, row: int) -> str:
        """Return the label of a mean's combination of the factors."""
        return ":".join(self.levels[row])

    def labels(self) -> list[dict[str, Any]]:
        """Return the fields that name each `MarginalMean`."""
        return [
            {"factor": self.name, "level": self.level(row), "at": at}
            for row, at in enumerate(self.at)
        ]


def mean_tables(grid: Grid, request: MarginalMeansRequest) -> list[MeanTable]:
    """Return the request's one table or, if it names no factor, one for each in turn.

    A nested factor brings with it the factors that it is nested in.
    """
    coding = grid.coding
    check_names(coding, request.factors + request.by)
    if shared := set(request.factors) & set(request.by):
        raise InputError(f"'{min(shared)}' cannot be in both `factors` and `by`.")
    chosen = read_choices(coding, request.at)
    repeated = [name for name, values in chosen.items() if np.unique(values).size < values.size]
    if repeated and request.adjustment in SIMULTANEOUS:
        raise InputError(
            f"`at` gives a value of {some_of(repeated)} twice, so the adjustment would count its "
            "contrasts twice."
        )

    def values_of(names: Sequence[str]) -> Inputs:
        return {n: chosen[n] if n in chosen else usual_values(coding, n) for n in names}

    def with_outer(names: Sequence[str], but_not: Sequence[str]) -> list[str]:
        asked = [name for name in names if name not in but_not]
        return [name for name in grid.nested.with_outer(asked) if name not in but_not]

    within = with_outer([*request.by, *chosen], but_not=request.factors)
    if request.factors:
        asked = [request.factors]
    else:
        names = [name for name in fixed_inputs(coding) if name not in within]
        # Without any factor there is one table, of the grand mean.
        asked = [[name] for name in names if not is_continuous(coding, name)] or [[]]
    tables = []
    for factors in asked:
        compared = with_outer(factors, but_not=within)
        tables.append(_table(grid, values_of(within), values_of(compared)))
    return tables


def _table(grid: Grid, within: Inputs, compared: Inputs) -> MeanTable:
    choices = {**within, **compared}
    settings, rows = _occurring(grid, choices)
    shape = [values.size for values in compared.values()]
    family, *positions = np.unravel_index(rows, (rows[-1] + 1, *shape))
    described = settings.describe(grid.coding)
    return MeanTable(
        factors=list(compared),
        settings=settings,
        positions=np.array(positions, np.int64).reshape(-1, rows.size).T,
        families=np.split(np.arange(rows.size), np.flatnonzero(np.diff(family)) + 1),
        levels=[[label_of(setting[name]) for name in compared] for setting in described],
        at=[{name: setting[name] for name in within} for setting in described],
    )


def _occurring(grid: Grid, choices: Inputs) -> tuple[Settings, Ints]:
    """Return the combinations that the nesting allows, and their places among all."""
    if choices.keys().isdisjoint(grid.nested.within):
        settings = Settings.crossing(choices)
        return settings, np.arange(settings.size)
    crossed = Settings.crossing(choices, _MAX_COMBINATIONS).inputs
    rows = np.flatnonzero(grid.nested.weights(crossed, choices))
    if not rows.size:
        nested = [name for name in choices if name in grid.nested.within]
        raise InputError(
            f"The chosen categories of {some_of(grid.nested.with_outer(nested))} never occur "
            "together, since these factors are nested."
        )
    if rows.size > MAX_SETTINGS:
        raise InputError(
            f"{some_of(choices)} have {rows.size:,} combinations; the limit is {MAX_SETTINGS:,}."
        )
    return Settings({name: values[rows] for name, values in crossed.items()}, rows.size), rows
