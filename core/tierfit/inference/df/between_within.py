"""Between-within degrees of freedom: each combination is tested on the units of its own level."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from tierfit.arrays import Floats
from tierfit.inference.df.equations import Equation, Equations
from tierfit.inference.df.plain_equations import plain_equations
from tierfit.inference.df.recoded_equations import recoded_equations
from tierfit.inference.df.strata import Strata, strata_of
from tierfit.inference.kept_columns import remembered
from tierfit.model.design import Design


class Levels:
    """A design's levels and their equations. Lists run over the groupings.

    above  the groupings whose groups contain this one's
    units  its groups, less those above. Groups without random effects count as one
    """

    def __init__(self, design: Design, kept: Sequence[int]) -> None:
        groupings = design.groupings
        self.above = [
            [k for k in range(level) if design.nested or grouping.lies_within(groupings[k])]
            for level, grouping in enumerate(groupings)
        ]
        design = _with_idle_groups_blank(design, self.above)
        self.units: list[int] = []
        for grouping, higher in zip(design.groupings, self.above, strict=True):
            self.units.append(grouping.n_codes - self.n_means(higher))
        plain = plain_equations(design, kept, self.above)
        self.equations: Equations = plain or recoded_equations(design, kept, self.above)

    def n_means(self, levels: Sequence[int]) -> int:
        """Count these levels' group means. Crossed top levels share the grand mean."""
        if not levels:
            return 0
        return 1 + sum([self.units[level] - (not self.above[level]) for level in levels])

    def df_of(self, equation: Equation) -> int:
        """Return the level's units less the equation's coefficients. That may be below 1."""
        return self.units[equation.level] - equation.size

    def in_order(self) -> list[Equation]:
        """Return the equations by rising df, but each after those of the levels above it."""
        waiting, ordered = sorted(self.equations.members, key=self.df_of), []
        while waiting:
            open_levels = {equation.level for equation in waiting}
            free = (k for k, e in enumerate(waiting) if open_levels.isdisjoint(self.above[e.level]))
            ordered.append(waiting.pop(next(free)))
        return ordered

    @cached_property
    def df_of_placed_columns(self) -> dict[int, float]:
        """By kept column, the df of its first equation. The equations must need no recoding."""
        return {
            column: float(self.df_of(equation))
            for equation in reversed(self.in_order())
            for column in equation.directions.nonzero()[0].tolist()
        }


def _with_idle_groups_blank(design: Design, above: Sequence[Sequence[int]]) -> Design:
    """Return the design as if the groups without random effects had been left blank."""
    for level, higher in enumerate(above):
        groupings = list(design.groupings)
        if groupings[level].n_groups_with_effects < groupings[level].n_groups:
            blank = groupings[level].without_idle_groups()
            groupings[level] = blank.with_fillers_by(groupings[higher[-1]]) if higher else blank
            design = replace(design, groupings=groupings)
    return design


@remembered
def all_levels(design: Design, kept: Sequence[int]) -> Levels:
    """Find the levels of a design that has groups, for the fixed columns at `kept`."""
    return Levels(design, kept)


def between_within(design: Design, kept: Sequence[int], errors: Floats) -> Strata:
    """Return a stratum for each equation of a design that has groups."""
    levels = all_levels(design, kept)
    ordered = levels.in_order()
    df = [*map(float, map(levels.df_of, ordered)), _within_df(design, levels)]
    return strata_of(design, levels.equations, [e.directions for e in ordered], df, errors)


def _within_df(design: Design, levels: Levels) -> float:
    """What is in no equation has the rows (or trials), less the groups and its own dimensions."""
    unplaced = levels.equations.n_columns - levels.equations.n_placed
    return float(_n_trials(design) - levels.n_means(range(len(design.groupings))) - unplaced)


def residual_df(design: Design, kept: Sequence[int]) -> float:
    """Return the df of a design without groups: its rows (or trials), less its fixed columns."""
    return _n_trials(design) - len(kept)


def _n_trials(design: Design) -> float:
    trials = design.outcome.trials
    return float(design.n_obs if trials is None else trials.sum())


def _df_by_column(design: Design, kept: Sequence[int], n_coefficients: int) -> list[float] | None:
    """Return each coefficient's df if the equations are just sets of coefficients, or else None.

    So they are in most models: each column has one coefficient, and none needs recoding.
    """
    levels = all_levels(design, kept)
    if levels.equations.basis is not None or design.n_thresholds or n_coefficients != len(kept):
        return None
    placed, within = levels.df_of_placed_columns, _within_df(design, levels)
    return [placed.get(column, within) for column in range(len(kept))]


def joint_between_within_df(
    design: Design, kept: Sequence[int], errors: Floats, hypothesis: Floats
) -> Floats:
    """Return, in rising order, a df for each dimension that these independent rows span."""
    _, tested = hypothesis.nonzero()
    has_one_coefficient_a_row = tested.size == len(hypothesis)
    if has_one_coefficient_a_row and (df := _df_by_column(design, kept, errors.size)) is not None:
        return np.array(sorted([df[column] for column in tested.tolist()]))
    return between_within(design, kept, errors).values_within(hypothesis)


def between_within_df(design: Design, kept: Sequence[int]) -> list[float] | None:
    """Return each coefficient's df, or None without random terms."""
    if not design.groupings:
        return None
    count = len(kept) * design.n_mean_predictors + max(design.n_thresholds - 1, 0)
    if (df := _df_by_column(design, kept, count)) is not None:
        return df
    return between_within(design, kept, np.ones(count)).values_of(np.eye(count)).tolist()


def variance_df(design: Design, kept: Sequence[int]) -> list[list[int]]:
    """Return the df of each random effect's variance, by grouping. They may be below 1.

    They are those of the effect's equation, or of the largest if it enters several.
    """
    if not design.groupings:
        return []
    levels = all_levels(design, kept)
    df = [
        [units] * len(g.columns.values)
        for units, g in zip(levels.units, design.groupings, strict=True)
    ]
    for equation in levels.equations.members:
        for effect in equation.effects:
            df[equation.level][effect] = min(df[equation.level][effect], levels.df_of(equation))
    return df
