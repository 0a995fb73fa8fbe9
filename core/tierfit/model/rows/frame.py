"""The kept rows of the columns that a model uses, as numbers, categories or groups."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, reduce
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from tierfit.arrays import Bools, Floats, Ints
from tierfit.errors import ColumnError, InputError
from tierfit.model.columns.labels import label_of, numbers_in, places_in, some_of, sorted_order
from tierfit.model.columns.ranges import Range, is_bounded
from tierfit.model.columns.source import Source, gaps_in
from tierfit.model.columns.times import (
    TYPES,
    DateOrder,
    TimeKind,
    are_mostly_times,
    in_days,
    kind_of_time,
    only_reading,
    readings_of,
    respelt,
    time_labels,
    why_not_times,
)
from tierfit.model.formula.syntax import quote
from tierfit.model.partitions import Factor, combine, distinct, one_row_each, renumber_runs
from tierfit.model.threads import for_each
from tierfit.result import Note
from tierfit.wording import quoted

MAX_UNDECLARED_CATEGORIES = 100
_FEW_NUMBERS = 12
_RARE_SHARE = 0.05
_RANGE = re.compile(r"[<>≤≥]=? ?\d+|\d+ ?\+|\d+ ?[-–] ?\d+")


class Frame:
    """Types are settled here, after the rows are chosen, so that dropped rows have no say.

    sources         the columns, on the kept rows only
    levels          the specification's order of categories, by column
    rows            the kept rows' positions in the table, or None if all are kept
    given           numbers that stand in for parts of the formula, by their spelling
    standards       what each `center(x)`, `scale(x)`, `poly` and `ns` found on first use
    weight_factors  sampling weights by row, whose product is `weights`
    """

    def __init__(
        self, sources: Mapping[str, Source], levels: Mapping[str, list[str]], rows: Ints | None
    ) -> None:
        self.sources = sources
        self.levels = levels
        self.rows = rows
        self.notes: list[Note] = []
        self.given: dict[str, Floats] = {}
        self.standards: dict[str, Any] = {}
        self.weight_factors: Sequence[Floats] = ()
        self._factors: dict[str, Factor] = {}

    @cached_property
    def weights(self) -> Floats | None:
        """Each row's weight in means and standard deviations, if they differ."""
        return reduce(np.multiply, self.weight_factors) if self.weight_factors else None

    def note(self, code: str, message: str) -> None:
        """Add a note for the result, unless it is there already."""
        if (note := Note(code=code, message=message)) not in self.notes:
            self.notes.append(note)

    def row(self, index: int | np.integer) -> str:
        """Return a kept row's name as the user counts it: from 1, in the whole table."""
        return f"row {(index if self.rows is None else self.rows[index]) + 1}"

    def only(self, names: Sequence[str], kept: Bools) -> "Frame":
        """Return a frame of some columns on some of the rows."""
        rows = kept.nonzero()[0]
        in_table = rows if self.rows is None else self.rows[rows]
        return Frame({name: self.sources[name].take(rows) for name in names}, self.levels, in_table)

    def gaps(self, names: Iterable[str]) -> Bools | None:
        """Return the rows in which one of these columns is missing, or None if there are none."""
        return gaps_in(self.sources[name] for name in names)

    def lacks(self, names: Sequence[str]) -> Bools:
        """Return for each row whether one of these columns is missing."""
        gaps = self.gaps(names)
        return np.zeros(self.sources[names[0]].data.size, np.bool_) if gaps is None else gaps

    def has_label(self, name: str, label: str) -> Floats:
        """Return 1 in the rows in which a column has this label, and 0 in the others."""
        factor = self._labelled(name)
        places = places_in(factor.labels(), [label], self.sources[name].kind == "number")
        return (places == 0)[factor.codes].astype(np.float64)

    def variable(self, name: str) -> Floats | Factor:
        """Return a column as what it is: numbers or categories."""
        source = self.sources[name]
        if name in self.levels or source.kind in ("logical", "category", "ordered"):
            return self.categories(name)
        if source.kind != "text":
            return self.numbers(name)
        factor = self._coded(source)
        values = numbers_in(factor.labels())
        if not np.isnan(values).any():
            return self._finite(name, values[factor.codes])
        if _has_strays(factor, values):
            self._refuse_text(
                name,
                factor,
                values,
                "holds mostly numbers",
                f"Correct it or leave it blank; for categories, write factor({quote(name)}).",
            )
        if factor.size > MAX_UNDECLARED_CATEGORIES:
            if are_mostly_times(factor.labels()):
                self._refuse_times(name, factor)
            self._refuse_text(
                name,
                factor,
                values,
                f"holds {factor.size:,} different texts",
                f"If they are all categories, write factor({quote(name)}); "
                f"if they are groups, (1 | {quote(name)}).",
            )
        return self.categories(name)

    def numbers(self, name: str) -> Floats:
        """Return a column as finite numbers, or refuse it."""
        source = self.sources[name]
        if source.codes is not None and name not in self.levels:
            self.note("value_codes", f"As numbers, '{name}' is the codes behind its labels.")
            return source.codes[source.data]
        if name in self.levels or source.kind in ("category", "ordered"):
            cause = "`levels` lists it" if name in self.levels else "its type is category"
            raise InputError(f"Numbers are needed in '{name}', but {cause}, so it is categorical.")
        if source.kind == "text":
            factor = self._coded(source)
            return self._finite(name, self._numbers_in_text(name, factor)[factor.codes])
        if source.kind in ("date", "duration"):
            self._note_days(name, source.kind)
        values = source.data.astype(np.float64, copy=False)
        return values if source.is_bounded else self._finite(name, values)

    def times(self, name: str, order: DateOrder | None = None) -> np.ndarray:
        """Return a column of text as dates or durations, with NaT where it is missing."""
        present = ~self.lacks([name])
        known = self.only([name], present)
        factor = known._coded(known.sources[name])
        times = known._times_in_text(name, factor, order)
        values = np.full(present.size, "NaT", times.dtype)
        values[present] = times[factor.codes]
        return values

    def _numbers_in_text(self, name: str, factor: Factor) -> Floats:
        """Each label's number, where text spells numbers, times, or true and false."""
        labels = factor.labels()
        values = numbers_in(labels)
        if not np.isnan(values).any():
            return values
        if {label.upper() for label in labels} <= {"TRUE", "FALSE"}:
            return np.array([label.upper() == "TRUE" for label in labels], np.float64)
        if not are_mostly_times(labels):
            self._refuse_text(name, factor, values, "must hold numbers here", "")
        times = self._times_in_text(name, factor)
        self._note_days(name, kind_of_time(times))
        return in_days(times)

    def _times_in_text(
        self, name: str, factor: Factor, order: DateOrder | None = None
    ) -> np.ndarray:
        if (times := only_reading(readings_of(factor.labels()), order)) is None:
            self._refuse_times(name, factor)
        return times

    def _refuse_times(self, name: str, factor: Factor) -> NoReturn:
        labels = factor.labels()
        at, fault = why_not_times(labels)
        row = self.row((factor.codes == at).argmax())
        raise ColumnError(f"In '{name}', {quoted(labels[at])} in {row} {fault}.", name)

    def _note_days(self, name: str, kind: TimeKind | None) -> None:
        origin = " since 1 January 1970" if kind == "date" else ""
        self.note("time_in_days", f"'{name}' is counted in days{origin}.")

    def categories(self, name: str) -> Factor:
        """Return a column as the categories that occur, reference first."""
        source, factor = self.sources[name], self._labelled(name)
        if name in self.levels or source.kind in ("category", "ordered"):
            declared = self.levels.get(name) or [label_of(value) for value in source.categories]
            if len(declared) > factor.size:
                present = set(factor.labels())
                unused = some_of(label for label in declared if label not in present)
                self.note("unused_category", f"'{name}' has no rows with {unused}: left out.")
        elif not source.in_order:
            labels = factor.labels()
            order = sorted_order(labels)
            return _recoded(factor, np.argsort(order), [labels[index] for index in order])
        return factor

    def groups(self, names: Sequence[str]) -> Factor:
        """Return the combinations of some columns' values, in no promised order."""
        return reduce(combine, map(self._ids, names))

    def _ids(self, name: str) -> Factor:
        """Return a column as groups, whose labels are spelt as its file spelt them."""
        factor, column = self._labelled(name), self.sources[name].column
        if not column.spelling or name in self.levels:
            return factor
        return replace(factor, labels=lambda: column.as_spelt(factor.labels()))

    def _labelled(self, name: str) -> Factor:
        """Return a column as categories, in the order of its `levels` if it has any."""
        source = self.sources[name]
        factor = self._coded(source)
        if name not in self.levels:
            return factor
        levels, labels = self.levels[name], factor.labels()
        places = places_in(labels, levels, by_value=source.kind != "text")
        if source.kind in TYPES and (places < 0).any():
            places = places_in(labels, respelt(levels, source.kind), by_value=False)
        if source.codes is not None and (places < 0).any():
            codes = source.codes[source.data[one_row_each(factor.codes, factor.size)]]
            by_code = places_in([label_of(code) for code in codes], levels, by_value=True)
            places = by_code if (by_code >= 0).sum() > (places >= 0).sum() else places
        if (places < 0).any():
            first = (places[factor.codes] < 0).argmax()
            raise InputError(
                f"'{name}' has the value {quoted(labels[factor.codes[first]])} in "
                f"{self.row(first)}, which its `levels` ({some_of(levels)}) do not list."
            )
        used, ranks = np.unique(places, return_inverse=True)
        return _recoded(factor, ranks, [levels[place] for place in used])

    def _coded(self, source: Source) -> Factor:
        """Return a column's distinct values as categories, which are found once."""
        if source.name not in self._factors:
            self._factors[source.name] = self._code(source)
        return self._factors[source.name]

    def _code(self, source: Source) -> Factor:
        if (values := source.categories) is not None:
            codes, used, runs = renumber_runs(source.data, len(values))

            def labels() -> list[str]:
                plain = values if isinstance(values, list | tuple) else values.tolist()
                return [label_of(plain[index]) for index in used.tolist()]

            return Factor(codes, used.size, labels, runs)
        if source.data.dtype.kind == "f" or source.column.exact_below:
            self._check_exact(source)
        return numbered(source.data, source.kind if source.kind in TYPES else None, source.range)

    def _check_exact(self, source: Source) -> None:
        """Long ids that were once read as decimals have lost digits, and may have merged."""
        sizes = np.abs(source.data if source.is_bounded else self._finite(source.name, source.data))
        limit = source.column.exact_below or 2.0 ** (np.finfo(sizes.dtype).nmant + 1)
        if float(sizes.max()) >= limit:
            raise InputError(
                f"'{source.name}' is stored as decimal numbers, too long in "
                f"{self.row(sizes.argmax())} to keep every digit, so different labels may have "
                "become one. Read the column as text, or store it as whole numbers."
            )

    def _finite(self, name: str, values: Floats) -> Floats:
        """Return the values, having refused any that are infinite or too large to square."""
        if values.dtype == np.float64 and is_bounded(values):
            return values
        worst = np.abs(values).argmax()
        if values.dtype != np.float64 and np.isfinite(values[worst]):
            return values
        cause = "is infinite" if np.isinf(values[worst]) else f"is too large ({values[worst]:g})"
        raise InputError(f"'{name}' {cause} in {self.row(worst)}. Correct it or leave it blank.")

    def _refuse_text(
        self, name: str, factor: Factor, values: Floats, fact: str, advice: str
    ) -> NoReturn:
        first = np.isnan(values)[factor.codes].argmax()
        entry = quoted(factor.labels()[factor.codes[first]])
        raise InputError(
            f"'{name}' {fact}, but {entry} in {self.row(first)} is not a number. {advice}".strip()
        )


def frame_of(
    sources: Mapping[str, Source], levels: Mapping[str, list[str]], rows: Ints | None
) -> Frame:
    """Return a frame of whole columns on these rows of their table, or on all for None."""
    if rows is None:
        return Frame(sources, levels, None)
    kept = for_each(lambda source: source.take(rows), list(sources.values()), rows.size)
    return Frame(dict(zip(sources, kept, strict=True)), levels, rows)


def numbered(
    numbers: NDArray, kind: TimeKind | None = None, known_range: Range | None = None
) -> Factor:
    """Return numbers, or the days of dates or durations, as categories in rising order."""
    codes, values, runs = distinct(numbers, known_range)

    def labels() -> list[str]:
        return time_labels(values, kind) if kind else [label_of(value) for value in values]

    return Factor(codes, values.size, labels, runs)


def _recoded(factor: Factor, new_codes: NDArray, labels: list[str]) -> Factor:
    return Factor(new_codes.astype(np.uint32).take(factor.codes), len(labels), lambda: labels)


def _has_strays(factor: Factor, values: Floats) -> bool:
    """Whether text is a numeric column with faults (`12o`), not a small factor (`0, 1, 2, 3+`)."""
    is_text = np.isnan(values)
    if factor.size - np.count_nonzero(is_text) > _FEW_NUMBERS:
        return True
    counts, labels = np.bincount(factor.codes), factor.labels()
    if 2 * counts[is_text].sum() >= factor.codes.size:
        return False
    rare = is_text & (counts <= max(1, _RARE_SHARE * factor.codes.size))
    return any(not _RANGE.fullmatch(labels[index]) for index in rare.nonzero()[0].tolist())
