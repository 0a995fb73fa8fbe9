"""All that a user has chosen in the builder, including what the model has no room for just now."""

from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property

from tierfit.errors import InputError
from tierfit.families import FAMILIES
from tierfit.families.description import MethodName
from tierfit.model.formula import read_formula
from tierfit.model.rows.weight_columns import OBSERVATION
from tierfit.model.spec import FamilyName
from tierfit_backend.builder.data import Data
from tierfit_backend.builder.form import ONE_SIDED, Draft
from tierfit_backend.builder.sketch import (
    Group,
    Side,
    Sketch,
    read_side,
    recentred,
    spell_side,
    without,
)


@dataclass
class Choices:
    """An edit changes one of these and deletes nothing. `conflicts.model_of` makes them a model.

    start               the draft as it was opened or typed
    keys                the present value of each key but the formulas
    sketch              the model's formula, with its unticked terms and groups
    one_sided           by key, the formulas of the variance and the dispersion, likewise
    orders              columns' orders from lowest to highest, which a reference does not give
    as_numbers          columns that have stopped being categories
    earlier_outcomes    by name, the spelling and the family that each had
    family_is_chosen    it is more than a suggestion, or other choices rest on it
    groups_of_all_rows  the grouping columns that were chosen before any subgroups were
    """

    start: Draft
    stored: Data
    keys: Draft
    sketch: Sketch
    one_sided: dict[str, Side]
    unticked_columns: set[str] = field(default_factory=set)
    unticked_variables: set[str] = field(default_factory=set)
    removed_sets: set[str] = field(default_factory=set)
    orders: dict[str, list[str]] = field(default_factory=dict)
    as_numbers: set[str] = field(default_factory=set)
    earlier_outcomes: dict[str, tuple[str, FamilyName]] = field(default_factory=dict)
    family_is_chosen: bool = False
    groups_of_all_rows: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, start: Draft, stored: Data) -> "Choices":
        """Return the choices that a draft holds."""
        sketch = Sketch.of(start.formula)
        is_ordered = FAMILIES[start.family].has_thresholds
        outcomes = {sketch.outcome_name, *start.outcomes} if is_ordered else set()
        return cls(
            start,
            stored,
            start.model_copy(deep=True),
            sketch,
            {key: read_side(getattr(start, key)) for key in ONE_SIDED},
            orders={name: order for name, order in start.levels.items() if name in outcomes},
            family_is_chosen=bool(sketch.outcome),
        )

    @cached_property
    def data(self) -> Data:
        """The stored data with the sets of plausible values."""
        return self.stored.with_sets(self.keys.plausible_values)

    def copy(self) -> "Choices":
        """Return a copy that shares only the data and the start."""
        shared = (self.stored, self.data, self.start)
        return deepcopy(self, memo={id(value): value for value in shared})

    @property
    def takes_offsets(self) -> bool:
        """An exposure means nothing outside counts, but other families keep a typed offset."""
        was_count = FAMILIES[self.start.family].is_count
        was_typed = not was_count and Sketch.of(self.start.formula).offsets
        return FAMILIES[self.keys.family].is_count or bool(was_typed)

    def takes_points(self, method: MethodName) -> bool:
        """Say whether a method takes quadrature points: `agq`, or one that came with them."""
        came_with_them = self.start.quadrature_points is not None and method == self.start.method
        return not FAMILIES[self.keys.family].is_linear and (method == "agq" or came_with_them)

    def takes_reml(self, method: MethodName) -> bool:
        """Say whether a method leaves the choice of a restricted likelihood, or came with one."""
        start, keys = self.start, self.keys
        if start.reml is not None and (keys.family, method) == (start.family, start.method):
            return True
        return not (FAMILIES[keys.family].is_linear or method == "ml")

    def respell(self, spelling: Callable[[str], str]) -> None:
        """Give the formula's variables new spellings, whether they are ticked or not."""
        for side in self.sketch.sides:
            side.respell(spelling)
        self.unticked_variables = set(map(spelling, self.unticked_variables))

    def regroup(self, regroup: Callable[[Group], Group]) -> None:
        """Define groups by other columns. They keep their slopes, centring and weights."""
        names = {":".join(group): ":".join(regroup(group)) for group in self.sketch.groups}
        weights = self.keys.sampling_weights.items()
        self.keys.sampling_weights = {names.get(level, level): column for level, column in weights}
        for bar in self.sketch.bars:
            bar.columns = regroup(bar.columns)
        self.respell(lambda variable: recentred(variable, regroup))
        for side in self.one_sided.values():
            side.respell(lambda variable: recentred(variable, regroup))

    def shown_group(self, group: Group) -> Group:
        """Return a group as the page shows it, without the columns that split the table."""
        return without(group, self.keys.apart)

    def chosen_group(self, shown: Group) -> Group:
        """Return the group that the page shows in this way."""
        groups = list(dict.fromkeys(bar.columns for bar in self.sketch.bars if bar.ticked))
        if shown in groups:
            return shown
        return next((group for group in groups if self.shown_group(group) == shown), shown)

    @property
    def variables(self) -> list[str]:
        """The variables of all the formulas, whether they are ticked or not."""
        terms = [term for side in self.one_sided.values() for term in side.terms]
        return [*self.sketch.variables, *(variable for term in terms for variable in term)]

    def chosen_variable(self, shown: str) -> str:
        """Return the variable that the page shows in this way."""
        chosen = self.variables
        if shown in chosen:
            return shown
        matches = (x for x in chosen if recentred(x, self.shown_group) == shown)
        return next(matches, None) or recentred(shown, self.chosen_group)

    def as_draft(self) -> Draft:
        """Return the keys with the formulas. An unchanged one keeps its spelling."""
        draft = self.keys.model_copy(deep=True)
        if self.sketch.outcome and self.sketch != Sketch.of(self.start.formula):
            draft.formula = self.sketch.write()
        for key, side in self.one_sided.items():
            if side != read_side(getattr(self.start, key)):
                setattr(draft, key, spell_side(side))
        return with_likely_sets(draft, self.data)


def as_written(draft: Draft, stored: Data) -> Draft:
    """Return a draft that was opened or typed, with its sets and its weights' levels named."""
    draft = with_likely_sets(draft, stored.with_sets(draft.plausible_values))
    with suppress(InputError):
        weights, parts = dict(draft.sampling_weights), read_formula(draft.formula).random
        levels = {OBSERVATION, *(part.name for part in parts)}
        # `class` stands for `school:class`, and a group keeps its weights when it is retyped.
        for part in parts:
            for old in [level for level in weights if level not in levels]:
                if part.name not in weights and f":{old}".endswith(f":{part.columns[-1]}"):
                    weights[part.name] = weights.pop(old)
        draft.sampling_weights = weights
    return draft


def with_likely_sets(draft: Draft, data: Data) -> Draft:
    """Return a copy that declares each likely set of plausible values which the model names."""
    used = draft.names_used()
    named = {name: columns for name, columns in data.sets.items() if name in used}
    return draft.model_copy(update={"plausible_values": draft.plausible_values | named})
