"""Which columns look like groups, and how those groups lie in each other."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from tierfit.arrays import Floats
from tierfit.model.columns.source import places_of
from tierfit.model.formula.syntax import quote
from tierfit.model.partitions import distinct
from tierfit.runtime import in_parallel
from tierfit.schemas.overview import LikelyGrouping

_MOST_GROUPINGS = 6
_MOST_COMPARED = 40
_FEWEST_GROUPS = 5
_FIRST_ROWS = 4096
_UNITS = (
    "school|class|classroom|teacher|tutor|student|pupil|child|subject|person|participant|patient|"
    "respondent|id|cluster|group|site|cent(er|re)|clinic|hospital|ward|doctor|therapist|country|"
    "cntry|region|district|county|state|community|village|neighbou?rhood|area|household|family|"
    "mother|mom|sample|location|firm|company|team|dept|department|item|rater|batch|block|plot|herd|litter|psu|"
    "schule|klasse|land"
)
_NAMES_A_UNIT = re.compile(
    rf"(.*[\W_])?({_UNITS})s?[\W_]?(id|no|nr|num|number|code|name)?\d?|id[\W_]?({_UNITS}|\W.*|_.*)",
    re.I,
)
_SMALL_UNIT = re.compile("class|klasse|school", re.I)
_ENDS_IN_ID = re.compile(r".*[a-z]I[dD]|(sch|stu|sub|subj|pat|resp|hh|fam|[pstc])id|.*[A-Z]{3}ID")


@dataclass(frozen=True)
class _Groups:
    """Each row's code, from 0 and with every one in use, or -1 for a row without a group."""

    columns: tuple[str, ...]
    codes: np.ndarray
    size: int

    @property
    def name(self) -> str:
        return ":".join(self.columns)

    def has_one_value(self, values: Floats) -> bool:
        """Whether some group has a value, and none has two."""
        # Most columns that vary show it in their first rows, which spares a pass over all.
        for rows in (slice(_FIRST_ROWS), slice(None)):
            codes, some = self.codes[rows], values[rows]
            is_known = (codes >= 0) & ~np.isnan(some)
            if not is_known.all():
                codes, some = codes[is_known], some[is_known]
            last_value = np.empty(self.size)
            last_value[codes] = some
            if (last_value[codes] != some).any():
                return False
        return bool(codes.size)

    def as_values(self) -> Floats:
        return np.where(self.codes < 0, np.nan, self.codes)

    def lies_in(self, other: "_Groups") -> bool:
        return self.size >= other.size and self.has_one_value(other.as_values())


@dataclass(frozen=True)
class Grouping(_Groups):
    """Groups with the description that an overview shows."""

    summary: LikelyGrouping


class _Likeness(NamedTuple):
    """How strongly a column looks like groups, from 0 for not at all, and how many it has."""

    score: int
    n_groups: int


def plain_values(column: pd.Series) -> Floats:
    """Return numbers that are equal where the column's values are, and NaN where it has none."""
    if column.dtype.kind == "f":
        return column.to_numpy(np.float64, na_value=np.nan)
    if column.dtype.kind in "iu" and not column.hasnans:
        values = column.to_numpy(np.float64)
        if not values.size or max(-values.min(), values.max()) < 2**53:
            return values
    is_coded = isinstance(column.dtype, pd.CategoricalDtype)
    codes = column.cat.codes.to_numpy() if is_coded else pd.factorize(column)[0]
    return np.where(codes < 0, np.nan, codes)


def find_groupings(table: Mapping[str, pd.Series], chosen: list[str] | None) -> list[Grouping]:
    """Return the groups in the chosen columns, or else the likely ones, the fewest first."""
    if chosen is None:
        candidates = _likely(table)
    else:
        names = list(dict.fromkeys(chosen))
        places_of(names, list(table))
        coded = (_coded((name,), plain_values(table[name])) for name in names)
        candidates = [groups for groups in coded if groups.size]
    candidates = sorted(_with_reused_labels(candidates), key=lambda groups: groups.size)
    inside = {
        (a.name, b.name) for a in candidates for b in candidates if a is not b and a.lies_in(b)
    }
    groupings = []
    for groups in candidates:
        sizes = np.bincount(groups.codes + 1)[1:]
        others = [other.name for other in candidates if other is not groups]
        summary = LikelyGrouping(
            name=groups.name,
            columns=list(groups.columns),
            term=f"(1 | {':'.join(map(quote, groups.columns))})",
            n_groups=groups.size,
            smallest=int(sizes.min()),
            median=float(np.median(sizes)),
            largest=int(sizes.max()),
            within=[name for name in others if (groups.name, name) in inside],
            crossed_with=[
                name for name in others if not {(groups.name, name), (name, groups.name)} & inside
            ],
        )
        groupings.append(Grouping(groups.columns, groups.codes, groups.size, summary))
    return groupings


def _coded(columns: tuple[str, ...], values: Floats) -> _Groups:
    codes, known = np.full(values.size, -1, np.intp), np.isfinite(values)
    if not known.any():
        return _Groups(columns, codes, 0)
    codes[known], labels, _ = distinct(values[known])
    return _Groups(columns, codes, labels.size)


def _is_named_as_a_unit(name: str) -> bool:
    return bool(_NAMES_A_UNIT.fullmatch(name[-60:]) or _ENDS_IN_ID.fullmatch(name[-60:]))


def _likely(table: Mapping[str, pd.Series]) -> list[_Groups]:
    """A column needs a unit's name, many labels, or rows that lie together by its values."""
    weighed = in_parallel(lambda name: _weigh(name, table[name]), list(table))
    likeness = dict(zip(table, weighed, strict=True))
    ranked = [name for name in table if likeness[name].score]
    ranked.sort(key=likeness.__getitem__, reverse=True)
    kept: list[_Groups] = []
    labels: list[_Groups] = []
    for name in ranked[:_MOST_COMPARED]:
        groups = _coded((name,), plain_values(table[name]))
        is_label = _is_named_as_a_unit(name) or table[name].dtype.kind not in "iuf"
        if not _adds_nothing(groups, kept, is_label=is_label):
            kept.append(groups)
            if is_label:
                labels.append(groups)
        if len(kept) == _MOST_GROUPINGS:
            break
    if not 1 < len(labels) < len(kept):
        return kept
    # Where each country numbers its schools from 1, only both columns show what a size describes.
    whole = _with_reused_labels(labels)
    names = {groups.name for groups in labels}
    return [
        groups
        for groups in kept
        if groups.name in names or not _adds_nothing(groups, whole, is_label=False)
    ]


def _adds_nothing(groups: _Groups, others: list[_Groups], *, is_label: bool) -> bool:
    """Whether a column only renames other groups, or describes them as their size does.

    Numbers that stand for larger groups, such as districts, differ from those in lying in runs.
    """
    in_runs = groups.size >= 2 * _FEWEST_GROUPS and _lie_together(groups)

    def is_a_level_above(other: _Groups) -> bool:
        if is_label:
            return other.size > groups.size
        return in_runs and other.size > 2 * groups.size

    return any(other.lies_in(groups) and not is_a_level_above(other) for other in others)


def _lie_together(groups: _Groups) -> bool:
    return bool(1 + np.count_nonzero(groups.codes[1:] != groups.codes[:-1]) <= 1.1 * groups.size)


def _weigh(name: str, column: pd.Series) -> _Likeness:
    """A unit's name outweighs rows that lie together, and those outweigh many labels."""
    values = plain_values(column)
    named = _is_named_as_a_unit(name)
    head = values[:_FIRST_ROWS]
    if not named and (np.floor(head) < head).any():
        return _Likeness(0, 0)
    groups = _coded((name,), values)
    n_rows = np.count_nonzero(groups.codes >= 0)
    if groups.size < 2 or 1.1 * groups.size > n_rows:
        return _Likeness(0, 0)
    repeats = groups.size >= _FEWEST_GROUPS and 1.5 * groups.size <= n_rows
    together = repeats and _lie_together(groups)
    many_labels = repeats and column.dtype.kind not in "iuf" and groups.size >= 2 * _FEWEST_GROUPS
    # Two or three values called `group` are more often the arms of a study.
    is_numbered = column.dtype.kind in "iuf" or all(len(str(v)) < 3 for v in column[:100].dropna())
    named &= groups.size >= _FEWEST_GROUPS or (is_numbered and bool(_SMALL_UNIT.search(name)))
    return _Likeness(int(4 * named + 2 * together + many_labels), groups.size)


def _with_reused_labels(candidates: list[_Groups]) -> list[_Groups]:
    """Classes numbered 1, 2, 3 in every school become school:class.

    The sign is that the rows of each combination lie together, or that there are too few labels
    for a factor of their own. Items that every subject answers once show neither.
    """
    candidates = list(candidates)
    for at, inner in enumerate(candidates):
        for outer in sorted(candidates, key=lambda groups: -groups.size):
            if outer is inner or len(inner.columns) > 1 or inner.columns[0] in outer.columns:
                continue
            if inner.lies_in(outer) or outer.lies_in(inner):
                continue
            keys = outer.as_values() * inner.size + inner.as_values()
            both = _coded((*outer.columns, *inner.columns), keys)
            n_runs = [np.count_nonzero(np.diff(g.codes)) + 1 for g in (outer, inner)]
            in_blocks = n_runs[0] < n_runs[1] and _lie_together(both)
            n_rows = np.count_nonzero(both.codes >= 0)
            if not both.size or (5 * both.size < outer.size * inner.size and not in_blocks):
                continue
            has_few_labels = inner.size < _FEWEST_GROUPS <= outer.size
            if (in_blocks or has_few_labels) and 1.5 * both.size <= n_rows:
                candidates[at] = both
                break
    return candidates
