"""Between-within degrees of freedom: each coefficient is tested on the units of its own level."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tierfit.arrays import Floats
from tierfit.model.design import Columns, Design, Grouping
from tierfit.model.groupings import lies_within

# A level's equations are named by its random columns' positions; this one is the intercept's.
INTERCEPT_EQUATION = -1


class Level(NamedTuple):
    """A grouping's equation for each column that has one, and its groups less those above."""

    equations: Mapping[int, int]
    units: int


def between_within_df(design: Design, kept: Sequence[int]) -> list[float] | None:
    """The df of the columns of `design.fixed` at the indices `kept`; None without random terms.

    A column belongs to the first grouping (the one with the fewest groups) in which it is
    constant, or is a random slope times something constant. Its df are that grouping's units,
    less those of the levels above, less the coefficients of its equation. Any other column gets
    the rows (or trials) less the groups and the number of such columns. Results may be below 1.
    """
    if not design.groupings:
        return None
    above, cells = _levels_above(design), cell_means(design.fixed, kept)
    levels, df = _levels(design, kept, above, cells), dict[int, float]()
    for equations, units in levels:
        members = list(equations.values())
        for column, equation in equations.items():
            df.setdefault(column, units - members.count(equation))
    trials = design.outcome.trials
    rows = design.n_obs if trials is None else trials.sum()
    means = _rank(range(len(levels)), above, [level.units for level in levels])
    within = rows - means - (len(kept) - len(df))
    # These indicators hold the intercept between them, and each one's error includes its error.
    for column in cells[1:]:
        df[column] = min(df.get(column, within), df[cells[0]])
    return [float(df.get(column, within)) for column in kept]


def cell_means(columns: Columns, kept: Sequence[int]) -> list[int]:
    """Without an intercept, the adjacent columns that mark one category for every row, if any."""
    cells: list[int] = []
    total: float | Floats = 0.0
    for column in kept:
        if (values := columns.values[column]) is None:
            break
        if not ((values == 0.0) | (values == 1.0)).all():
            cells, total = [], 0.0
            continue
        if np.any(total * values):
            cells, total = [], 0.0
        cells, total = [*cells, column], total + values
        if np.all(total):
            return cells
    return []


def levels_of(design: Design, kept: Sequence[int]) -> list[Level]:
    """By grouping. The first of any `cell_means` stands for the intercept."""
    return _levels(design, kept, _levels_above(design), cell_means(design.fixed, kept))


def _levels(
    design: Design, kept: Sequence[int], above: list[Sequence[int]], cells: list[int]
) -> list[Level]:
    fixed = design.fixed
    if cells:
        values = [None if c == cells[0] else v for c, v in enumerate(fixed.values)]
        fixed = replace(fixed, values=values)
    levels: list[Level] = []
    for level, grouping in enumerate(design.groupings):
        # A crossed factor's equations also hold the coefficients that another factor tests.
        higher = set().union(*[levels[other].equations for other in above[level]])
        equations = equations_of(fixed, [c for c in kept if c not in higher], grouping)
        units = grouping.n_codes - _rank(above[level], above, [each.units for each in levels])
        levels.append(Level(equations, units))
    return levels


def _levels_above(design: Design) -> list[Sequence[int]]:
    """For each grouping, those whose groups contain its own."""
    groupings = design.groupings
    if design.nested:
        return [range(level) for level in range(len(groupings))]
    return [
        [other for other in range(level) if lies_within(grouping, groupings[other])]
        for level, grouping in enumerate(groupings)
    ]


def _rank(levels: Sequence[int], above: list[Sequence[int]], units: list[int]) -> int:
    """How many group means these levels have in all. Crossed top levels share the grand mean."""
    if not levels:
        return 0
    return 1 + sum([units[level] - (not above[level]) for level in levels])


def equations_of(fixed: Columns, columns: list[int], grouping: Grouping) -> dict[int, int]:
    """The equation at this level of each column that has one."""
    known: dict[int, bool] = {}

    def constant(values: Floats | None) -> bool:
        if values is None:
            return True
        if id(values) not in known:
            known[id(values)] = grouping.has_one_each(values)
        return known[id(values)]

    random = grouping.columns
    slopes = [
        (i, parts_of(random, i)) for i, values in enumerate(random.values) if values is not None
    ]
    slopes.sort(key=lambda slope: -len(slope[1]))
    equations = {}
    for column in columns:
        if constant(fixed.values[column]):
            equations[column] = INTERCEPT_EQUATION
            continue
        parts = parts_of(fixed, column)
        for index, slope in slopes:
            if slope.keys() <= parts.keys() and all(
                key in slope or constant(values) for key, values in parts.items()
            ):
                equations[column] = index
                break
    return equations


def parts_of(columns: Columns, index: int) -> Mapping[str, Floats | None]:
    return columns.parts[index] if columns.parts else {columns.names[index]: columns.values[index]}
