"""The folded controls: weights, pooling, the residuals' structure, and one model for many."""

import re
from typing import NamedTuple

from tierfit.model.columns.times import are_mostly_times
from tierfit.model.formula import Formula
from tierfit.model.formula.syntax import quote
from tierfit.model.rows.weight_columns import OBSERVATION
from tierfit.schemas.batches import MAX_FITS
from tierfit.tables.profile import ColumnProfile
from tierfit_backend.builder.controls import Controls
from tierfit_backend.builder.data import Data, are_alike, is_numeric
from tierfit_backend.builder.form import Draft
from tierfit_backend.builder.sketch import Term

_WEIGHT = re.compile(r"weight|wgt|wt(?![a-z])|^w(_|\d$)", re.IGNORECASE)
_REPLICATE = re.compile(r"(rwt|wgt|wt|fstr)\d{1,3}$", re.IGNORECASE)
_IMPUTATION = re.compile(r"^[._]?imp(?![a-z])|imputation|^_mi_m$", re.IGNORECASE)
_TIME = re.compile(
    r"time|wave|occasion|visit|year|month|week|day|date|(?<![a-z])age", re.IGNORECASE
)
_SUBGROUP = re.compile(r"^(id)?cnt(ry)?$|country|region|state", re.IGNORECASE)
_FIRST_ROWS = 20


class Offer(NamedTuple):
    """A list's columns. Those whose names suit it come first."""

    likely: list[str]
    others: list[str]

    @classmethod
    def of(cls, names: list[str], pattern: re.Pattern[str]) -> "Offer":
        likely = [name for name in names if pattern.search(name) and not _REPLICATE.search(name)]
        return cls(likely, [name for name in names if name not in likely])


class Further:
    def __init__(self, draft: Draft, formula: Formula, controls: Controls, data: Data) -> None:
        self._draft, self._formula, self._controls, self._data = draft, formula, controls, data
        taken = {*data.sets, *formula.outcome.columns(), *controls.grouped_by, *draft.apart}
        self._free = [column for column in data.offered() if column.name not in taken]

    def weight_levels(self) -> dict[str, str]:
        """With any level that has a weight but has left the formula, so that it can be cleared."""
        levels = [OBSERVATION, *(part.name for part in self._formula.random)]
        return {
            level: "Weight of each row" if level == OBSERVATION else f"Weight of each {level}"
            for level in (*levels, *self._draft.sampling_weights)
        }

    def weights(self) -> Offer:
        return Offer.of([each.name for each in self._free if is_numeric(each)], _WEIGHT)

    def set_members(self) -> list[str]:
        return [name for name in self._data.columns if name not in self._data.sets]

    def imputations(self) -> Offer:
        return Offer.of(self._with_few_values(self._draft.by), _IMPUTATION)

    def subgroups(self) -> Offer:
        return Offer.of(self._with_few_values(self._draft.imputation), _SUBGROUP)

    def _with_few_values(self, taken: str | None) -> list[str]:
        return [
            each.name
            for each in self._data.offered()
            if 1 < each.n_distinct <= MAX_FITS
            and (each.levels or not is_numeric(each) or _is_whole(each))
            and each.name not in (taken, *self._formula.outcome.columns())
            and each.name not in self._data.sets
        ]

    def times(self) -> Offer:
        usable = [each for each in self._free if is_numeric(each) or self._holds_dates(each)]
        return Offer.of([each.name for each in usable], _TIME)

    def _holds_dates(self, column: ColumnProfile) -> bool:
        """Whether a column of text spells dates or durations."""
        first = column.levels or self._data.table[column.name].iloc[:_FIRST_ROWS].tolist()
        return not column.categorical and are_mostly_times(first)

    def one_sided_terms(self, key: str) -> dict[Term, bool]:
        """Return the model's predictors and a one-sided formula's, and whether that has each."""
        own = (each.name for each in self._controls.candidates())
        terms: dict[Term, bool] = {
            (quote(name),): False for name in own if name in self._controls.predictors
        }
        return terms | self._controls.one_sided_terms(key)

    def other_columns(self, key: str) -> list[str]:
        """Return the columns that a one-sided formula could take beside its listed terms."""
        listed = self.one_sided_terms(key)
        names = (each.name for each in self._controls.candidates())
        return [name for name in names if (quote(name),) not in listed]

    def outcomes(self) -> list[ColumnProfile]:
        """Those that the same kind of model can take."""
        first, chosen = self._controls.outcome, self._draft.outcomes
        if first is None or self._formula.outcome.kind != "name":
            return [self._data.columns[name] for name in chosen if name in self._data.columns]
        as_categories = first.name in self._draft.levels
        used = {*self._formula.columns, *self._draft.sampling_weights.values(), *self._draft.apart}
        used |= self._data.members if first.name in self._data.sets else set()
        return [
            column
            for column in self._controls.outcomes()
            if column.name in chosen
            or (column.name not in used and are_alike(first, column, as_categories=as_categories))
        ]


def _is_whole(column: ColumnProfile) -> bool:
    return (column.min or 0) % 1 == (column.max or 0) % 1 == 0
