"""A grid of measures by waves, suggested from a table's names for a person to check."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from tierfit.tables.waves.names import Evidence, Split, splits_of
from tierfit.tables.waves.wave import Wave, in_common_terms, in_order_of_time, labels_for

_MOST_GRIDS_TRIED = 20
# Numbered columns of these names are items, plausible values or replicate weights.
_NO_MEASURE = re.compile(
    r"(.*[\W_])?(q|qu|question|frage|i|it|item|v|var|pv|imp|rep|repwt|fstr|fsturwt)[\W_]*", re.I
)


class Suggestion(NamedTuple):
    """Measures, each with its column in each wave that it has.

    waves     the grid's, in the order of time
    measures  those that fit these waves
    others    sets of columns that could be measures too, but look like items or have other waves
    """

    waves: list[str]
    measures: dict[str, dict[str, str]]
    others: dict[str, dict[str, str]]


@dataclass(eq=False)
class _Series:
    """Columns whose names differ only in what could be a wave. `best` is the clearest of them."""

    columns: dict[Wave, str]
    best: Split

    def reinterpret(self, meanings: Mapping[Wave, Wave]) -> None:
        """Take on these waves. Digits that a wave loses, the 9 of phq91, return to the measure."""
        self.columns = {meanings[wave]: column for wave, column in self.columns.items()}
        spelt = self.best.wave
        meant = meanings.get(spelt, spelt)
        before = self.best.before + spelt.spelling.removesuffix(meant.spelling)
        self.best = self.best._replace(before=before, wave=meant)

    @property
    def counts_from_one(self) -> bool:
        """Whether its names are numbered from 1 without a gap, as a questionnaire's items are."""
        numbers = {wave.number for wave in self.columns}
        return not self.best.is_explicit and numbers == set(range(1, len(numbers) + 1))

    @property
    def could_be_waves(self) -> bool:
        if self.best.is_explicit:
            return True
        return self.best.evidence > Evidence.ANY_WORD and not _NO_MEASURE.fullmatch(
            self.best.before
        )


def suggest_grid(names: Sequence[str]) -> Suggestion:
    """Find the measures and waves in a wide table's column names, whatever their order.

    Where the names fit two grids equally well, the grid is empty and `others` has them all.
    """
    all_series = _find_series(names)
    chosen = _best_grid([series for series in all_series if series.could_be_waves])
    labels = _labels(wave for series in chosen for wave in series.columns)
    suggestion = Suggestion(list(labels.values()), {}, {})
    in_grid = {column for series in chosen for column in series.columns.values()}
    taken = set(names) - in_grid
    for series in all_series:
        name = series.best.measure or "value"
        while name in taken:
            name += "_long"
        taken.add(name)
        own_labels = _labels(series.columns)
        cells = {
            labels.get(wave, label): series.columns[wave] for wave, label in own_labels.items()
        }
        (suggestion.measures if series in chosen else suggestion.others)[name] = cells
    return suggestion


def _labels(waves: Iterable[Wave]) -> dict[Wave, str]:
    in_order = in_order_of_time(waves)
    return dict(zip(in_order, labels_for(in_order), strict=True))


def _find_series(names: Sequence[str]) -> list[_Series]:
    """Give each column to the likeliest series that can take it, and list these in file order."""
    all_series: list[_Series] = []
    taken: set[str] = set()
    for _, equals in groupby(_candidates(names), lambda splits: splits[0].evidence):
        candidates = list(equals)
        for splits in candidates:
            columns: dict[Wave, str] = {}
            for split in splits:
                if split.column not in taken and split.column not in columns.values():
                    columns.setdefault(split.wave, split.column)
            if len(columns) > 1:
                all_series.append(_Series(columns, splits[0]))
                taken.update(columns.values())
        # If t1 is a wave, then q2_t1 and q3_t1 were measured once: they are not waves 2 and 3.
        waves = {wave for series in all_series for wave in series.columns}
        taken.update(
            split.column
            for splits in candidates
            for split in splits
            if split.evidence >= Evidence.COUNTER and split.wave in waves
        )
    all_series = _without_lone_words(all_series)
    places = {name: place for place, name in enumerate(names)}
    for series in all_series:
        series.columns = dict(sorted(series.columns.items(), key=lambda cell: places[cell[1]]))
    for series, meanings in zip(
        all_series, in_common_terms([series.columns for series in all_series]), strict=True
    ):
        series.reinterpret(meanings)
    return sorted(
        all_series, key=lambda series: min(map(places.__getitem__, series.columns.values()))
    )


def _candidates(names: Sequence[str]) -> list[list[Split]]:
    """The splits that share a stem. The likeliest come first, within each list and among them."""
    by_stem: dict[tuple[tuple[str, ...], Evidence], list[Split]] = defaultdict(list)
    for name in names:
        for split in splits_of(name):
            # The items phq1 and phq2 do not join the totals phq_t1 and phq_t2.
            style = min(split.evidence, Evidence.JOINED_TIME_WORD)
            by_stem[split.stem, style].append(split)
    for (stem, style), splits in by_stem.items():
        if style in (Evidence.JOINED_NUMBER, Evidence.SEPARATE_NUMBER):
            explicit = by_stem.get((stem, Evidence.JOINED_TIME_WORD), [])
            # A baseline can be followed by bare numbers: score_bl, score_3, score_6.
            if len({split.column for split in explicit}) == 1 and explicit[0].wave.order[0] < 0:
                splits.append(explicit[0]._replace(evidence=style))
    candidates = [
        sorted(splits, key=lambda split: split.rank, reverse=True) for splits in by_stem.values()
    ]
    return sorted(candidates, key=lambda splits: splits[0].rank, reverse=True)


def _without_lone_words(all_series: list[_Series]) -> list[_Series]:
    """Words such as left and right count if two stems share them, unlike school_id, school_size."""
    uses = Counter(wave for series in all_series for wave in series.columns)
    return [
        series
        for series in all_series
        if series.best.evidence > Evidence.ANY_WORD or all(uses[w] > 1 for w in series.columns)
    ]


def _best_grid(all_series: list[_Series]) -> list[_Series]:
    """The series that agree on their waves, or none if another choice is as good."""
    alike: dict[tuple[frozenset[Wave], bool], list[_Series]] = defaultdict(list)
    for series in all_series:
        alike[frozenset(series.columns), series.best.is_explicit].append(series)
    commonest = sorted(alike.values(), key=_merit, reverse=True)[:_MOST_GRIDS_TRIED]
    grids = sorted((_grid_around(a[0], all_series) for a in commonest), key=_merit, reverse=True)
    if not grids:
        return []
    rivals = [grid for grid in grids if _merit(grid) == _merit(grids[0])]
    return grids[0] if all(set(grid) == set(grids[0]) for grid in rivals) else []


def _merit(grid: list[_Series]) -> tuple[bool, int, bool]:
    """Names that speak of time count most, then more measures, then numbers that start low."""
    starts_low = any(wave.number in (0, 1) for series in grid for wave in series.columns)
    return any(series.best.is_explicit for series in grid), len(grid), starts_low


def _grid_around(first: _Series, all_series: list[_Series]) -> list[_Series]:
    """Series that add waves join first, since those that look like items must span them all."""
    grid, waves = {first: None}, set(first.columns)
    # Where some names say t1 and t2, bare numbers do not settle what the waves are.
    others = [s for s in all_series if first.best.is_explicit or not s.best.is_explicit]
    while joining := [series for series in others if series not in grid and _fits(series, waves)]:
        grid.update(dict.fromkeys(joining))
        waves.update(wave for series in joining for wave in series.columns)
    counts = [wave.order[1] for wave in waves if wave.scale == "count"]
    span = (min(counts, default=0), max(counts, default=0))
    grid.update({s: None for s in others if s.counts_from_one and span == (1, len(s.columns))})
    return list(grid)


def _fits(series: _Series, waves: set[Wave]) -> bool:
    n_shared = len(waves.intersection(series.columns))
    if series.best.is_explicit:
        return bool(n_shared) or series.best.wave.scale in {wave.scale for wave in waves}
    return not series.counts_from_one and 2 * n_shared > len(series.columns)
