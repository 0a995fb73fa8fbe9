"""A model as arrays: what every estimator starts from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from tierfit.arrays import Floats, Ints
from tierfit.families import FAMILIES, Family
from tierfit.families.links import PartLink
from tierfit.model.design_columns import Columns
from tierfit.model.factor_coding import CodedFactor
from tierfit.model.grouping import Grouping
from tierfit.model.residuals.series import Series
from tierfit.model.residuals.structure import ResidualStructure
from tierfit.model.spec import Spec
from tierfit.result import Note

INTERCEPT = "(Intercept)"


ONLY_INTERCEPT = Columns([INTERCEPT], [None])


class Predictor(NamedTuple):
    """A linear predictor, η = offset + Xβ + Zb, and the link to what it predicts.

    name     `mean`, a category of a multinomial outcome, or a part such as `dispersion`
    columns  X, which may hold aliased columns
    random   by grouping's name, the names of the grouping's columns that make up its Z
    """

    name: str
    link: PartLink
    columns: Columns = ONLY_INTERCEPT
    offset: Floats | None = None
    random: Mapping[str, Sequence[str]] = {}

    @property
    def is_constant(self) -> bool:
        """Whether it has nothing but an intercept."""
        has_columns = any(column is not None for column in self.columns.values)
        return not has_columns and self.offset is None and not self.random


@dataclass(frozen=True)
class Outcome:
    """The response.

    values      gaussian and counts: the numbers; binomial: the successes;
                ordinal and multinomial: the category's index
    trials      binomial with `cbind` only; at least 1
    categories  binary, ordinal and multinomial: the values that occur, in order
    """

    name: str
    values: Floats
    trials: Floats | None = None
    categories: Sequence[str] | None = None


@dataclass(frozen=True)
class Weights:
    """Sampling weights as the likelihood takes them: each includes those of the levels above.

    rows        each row's, after scaling within its group
    groups      by the grouping's name, each code's
    factors     those of `population`
    unit        `rows` and `groups` are divided by this, so that the top level's have the mean 1
    """

    rows: Floats
    groups: Mapping[str, Floats]
    factors: Sequence[Floats]
    unit: float

    @cached_property
    def population(self) -> Floats:
        """How many members of the population each row stands for; for means over the rows."""
        return reduce(np.multiply, self.factors)


@dataclass(frozen=True)
class Design:
    """The kept rows of a table, in the table's order, coded for one specification.

    fixed      may hold aliased columns, which estimation leaves out. An ordinal model always
               has the intercept here; its thresholds take that place
    groupings  from the fewest groups to the most
    nested     each grouping's groups lie within those of the one before it
    rows       positions of the kept rows in the table, or None when all are kept
    labels     what the model's columns measure, where the table says so
    parts      the predictors beside the mean that have a formula. Their random terms stand in
               `groupings`, in blocks of their own. `fixed`, `offset` and the other random terms
               are the mean's
    residuals  the structures of a linear model's level-1 residuals, in the registry's order
    factors    by its spelling, each categorical predictor of any part, with its coding
    quadrature_group
               the crossed factor that quadrature integrates, if not the one with the most groups.
               A refit to fewer rows so keeps that of its parent
    """

    spec: Spec
    outcome: Outcome
    fixed: Columns
    offset: Floats | None
    groupings: Sequence[Grouping]
    nested: bool
    rows: Ints | None
    n_dropped: int
    notes: Sequence[Note]
    labels: Mapping[str, str] = field(default_factory=dict)
    weights: Weights | None = None
    parts: Sequence[Predictor] = ()
    residuals: Sequence[ResidualStructure] = ()
    factors: Mapping[str, CodedFactor] = field(default_factory=dict)
    quadrature_group: str | None = None

    @property
    def series(self) -> Series | None:
        """The rows whose residuals are correlated, if any are."""
        return next((structure.series for structure in self.residuals if structure.series), None)

    @property
    def has_unequal_variances(self) -> bool:
        """Whether the level-1 variance differs between the rows."""
        return any(structure.has_unequal_variances for structure in self.residuals)

    @property
    def further_columns(self) -> list[Columns]:
        """The columns of each one-sided formula: the parts', then the residual structures'."""
        of_structures = [structure.columns for structure in self.residuals if structure.columns]
        return [*(part.columns for part in self.parts), *of_structures]

    @property
    def all_columns(self) -> list[Columns]:
        """Those of the fixed part, of the one-sided formulas and of each grouping."""
        random = [grouping.columns for grouping in self.groupings]
        return [self.fixed, *self.further_columns, *random]

    @property
    def n_obs(self) -> int:
        return self.outcome.values.size

    @property
    def family(self) -> Family:
        """The description of the specification's family."""
        return FAMILIES[self.spec.family]

    @cached_property
    def predictors(self) -> list[Predictor]:
        """Every linear predictor: the mean's, and then one for each of the family's parts.

        A part without a formula, as a dispersion usually is, has only an intercept.
        """
        written = {part.name: part for part in self.parts}
        parts = [
            written.get(name) or Predictor(name, link)
            for name, link in self.family.part_links(written).items()
        ]
        random = {}
        for grouping in self.groupings:
            taken = [name for part in parts for name in part.random.get(grouping.name, ())]
            random[grouping.name] = [name for name in grouping.columns.names if name not in taken]
        names: Sequence[str] = ["mean"]
        if self.family.has_predictor_per_category and self.outcome.categories:
            names = self.outcome.categories[1:]
        link = self.spec.chosen_link
        return [*(Predictor(name, link, self.fixed, self.offset, random) for name in names), *parts]

    def predictor(self, name: str) -> Predictor:
        """Return the predictor beside the mean that has this name."""
        return next(part for part in self.predictors[self.n_mean_predictors :] if part.name == name)

    @property
    def dispersion_is_root(self) -> bool:
        """Whether the search moves the root of 1 / dispersion, which is stationary at zero."""
        return self.predictors[-1].link == "inverse_root"

    def effect_predictors(self, groupings: Sequence[Grouping]) -> list[int]:
        """Return the position in `predictors` of each random effect, column by column.

        A column has an effect in each predictor that uses it.
        """
        return [
            position
            for grouping in groupings
            for name in grouping.columns.names
            for position, predictor in enumerate(self.predictors)
            if name in predictor.random.get(grouping.name, ())
        ]

    @property
    def n_mean_predictors(self) -> int:
        """The mean's linear predictors: one, or one for each category but the first."""
        return (
            len(self.outcome.categories or ()) - 1 if self.family.has_predictor_per_category else 1
        )

    @property
    def n_thresholds(self) -> int:
        """An ordinal model has one between each category and the next."""
        return len(self.outcome.categories or ()) - 1 if self.family.has_thresholds else 0

    @property
    def population(self) -> Floats | None:
        """The rows' weights in a mean over the population, if they differ."""
        return self.weights.population if self.weights else None

    def levels_named(self, name: str | None) -> list[int]:
        """Positions in `groupings`: of the one named, or of all."""
        return [k for k, each in enumerate(self.groupings) if name in (None, each.name)]
