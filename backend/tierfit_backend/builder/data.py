"""What the builder knows of a data set, and what it suggests from that."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from tierfit.errors import InputError
from tierfit.families import FAMILIES, Support
from tierfit.model.columns.source import locate
from tierfit.model.imputations import completed_table
from tierfit.model.rows.frame import MAX_UNDECLARED_CATEGORIES
from tierfit.model.spec import FamilyName
from tierfit.schemas.overview import LikelyGrouping
from tierfit.tables.profile import ColumnProfile
from tierfit.wording import quoted
from tierfit_backend.builder.plausible import likely_sets

_MOST_RATINGS = 11
_RARE_SHARE = 0.01
_FIRST_GROUPS, _SAMPLE_ROWS = 100, 5000


@dataclass(frozen=True)
class Data:
    """`sets` are plausible values. Each is among the `columns` too, described by its first."""

    table: pd.DataFrame
    columns: dict[str, ColumnProfile]
    groupings: list[LikelyGrouping]
    sets: dict[str, list[str]] = field(default_factory=dict)

    def with_sets(self, declared: Mapping[str, list[str]]) -> "Data":
        """The declared ones whose first column is here, and the other likely ones."""
        sets = {name: own for name, own in declared.items() if own and own[0] in self.columns}
        for name, own in likely_sets(self.columns).items():
            if name not in declared and own not in sets.values():
                sets[name] = own
        columns = {
            name: self.columns[own[0]].model_copy(update={"name": name, "label": _span(own)})
            for name, own in sets.items()
        }
        columns |= {name: each for name, each in self.columns.items() if name not in sets}
        return replace(self, columns=columns, sets=sets)

    @cached_property
    def members(self) -> set[str]:
        return {name for own in self.sets.values() for name in own} - self.sets.keys()

    def offered(self, used: Container[str] = ()) -> list[ColumnProfile]:
        """A set stands for its columns, unless the model uses one alone."""
        columns = self.columns.values()
        return [each for each in columns if each.name not in self.members or each.name in used]

    @property
    def first_values(self) -> list[str]:
        """On offer beside their sets, since only a single fit has diagnostics."""
        return [own[0] for own in self.sets.values()]

    def with_first_values(self, used: Container[str]) -> "Data":
        """Its table has each used set's first column under the set's name."""
        firsts = {name: own[0] for name, own in self.sets.items() if name in used}
        places = dict(zip(firsts, locate(self.table, list(firsts.values())), strict=True))
        return replace(self, table=completed_table(self.table, places)) if places else self

    def column(self, name: str) -> ColumnProfile:
        if name not in self.columns:
            raise InputError(f"There is no column {quoted(name)}.")
        return self.columns[name]

    def some_groups(self, groups: Iterable[Sequence[str]]) -> pd.DataFrame:
        """Rows of a few groups of each factor, wherever in the table they stand."""
        rows = [np.arange(_FIRST_GROUPS)]
        for names in groups:
            columns = (self.table[self.column(name).name] for name in names)
            wanted = [each.isin(each.head(_FIRST_GROUPS).dropna()) for each in columns]
            rows.append(np.logical_and.reduce(wanted).nonzero()[0][:_SAMPLE_ROWS])
        return self.table.take(np.unique(np.concatenate(rows)))

    def labels_recur(self, groups: Sequence[str], outer: str) -> bool:
        """Whether a label of the groups occurs with several values of `outer`."""
        if not {outer, *groups} <= set(self.table.columns):
            return False
        pairs = self.table[[outer, *groups]].dropna().drop_duplicates()
        return bool(pairs.duplicated(list(groups)).any())

    def suggest_family(self, name: str) -> tuple[FamilyName, str]:
        """The family for an outcome, and what in its values points to it."""
        column = self.column(name)
        if column.n_distinct == 2:
            return "binomial", "it has two values"
        if column.ordered:
            return "ordinal", "its categories have an order"
        if not is_numeric(column):
            return "multinomial", "its categories have no declared order"
        values = self._numbers(name).dropna().to_numpy(np.float64)
        if values.size and (np.floor(values) == values).all():
            low, high, mean = values.min(), values.max(), values.mean()
            # A rating scale's top value is in regular use; a count's is a rare extreme.
            tails_off = np.mean(values == high) < _RARE_SHARE and high - mean > 2 * mean
            if low == 0 and tails_off and values.var() > 1.5 * mean:
                return "negative_binomial", "it looks like a count that varies widely"
            if low == 0 and tails_off:
                return "poisson", "it looks like a count"
            if high - low < _MOST_RATINGS:
                return "ordinal", "it has a few whole values, like a rating"
        return "gaussian", "it is a measurement"

    def suits(self, family: FamilyName, name: str) -> bool:
        """Say whether a family is reasonable for an outcome, though it may not be the best."""
        column, chosen = self.column(name), FAMILIES[family]
        suggested = FAMILIES[self.suggest_family(name)[0]]
        if chosen.takes_trials or suggested.takes_trials:
            return chosen.support is suggested.support
        if chosen.max_categories is not None:
            return suggested.takes_categories and column.n_distinct <= chosen.max_categories
        if chosen.support is Support.POSITIVE:
            return is_numeric(column) and (column.min or 0) > 0
        return self._is_count(name) if chosen.is_count else is_numeric(column)

    def counts_successes(self, name: str, trials: str) -> bool:
        """Say whether a column could count the successes among another column's trials."""
        if name == trials or trials not in self.columns or not self._is_count(name):
            return False
        return not (self._numbers(name) > self._numbers(trials)).any()

    def _is_count(self, name: str) -> bool:
        if not is_numeric(self.column(name)):
            return False
        values = self._numbers(name).dropna()
        return bool(((values >= 0) & (values % 1 == 0)).all())

    def _numbers(self, name: str) -> pd.Series:
        cells = self.table[self.sets[name][0] if name in self.sets else name]
        return pd.to_numeric(cells, errors="coerce")


def _span(columns: Sequence[str]) -> str:
    return f"{columns[0]} to {columns[-1]}"


def is_numeric(column: ColumnProfile) -> bool:
    return not column.categorical and (column.kind == "number" or column.min is not None)


def are_alike(first: ColumnProfile, other: ColumnProfile, *, as_categories: bool) -> bool:
    """Say whether the model of a first outcome can take another one too."""
    if is_numeric(first) and not as_categories:
        return is_numeric(other) and (other.n_distinct == 2) == (first.n_distinct == 2)
    return set(other.levels or ()) == set(first.levels or ())


def may_be_outcome(column: ColumnProfile) -> bool:
    """Dozens of unordered labels are ids, such as a school's."""
    most = FAMILIES["ordinal" if column.ordered else "multinomial"].max_categories or 0
    few = column.n_distinct <= most and column.levels is not None
    return column.n_distinct > 1 and (few or is_numeric(column))


def may_be_predictor(column: ColumnProfile) -> bool:
    few = column.n_distinct <= MAX_UNDECLARED_CATEGORIES and column.levels is not None
    return may_be_outcome(column) or (few and column.n_distinct > 1)
