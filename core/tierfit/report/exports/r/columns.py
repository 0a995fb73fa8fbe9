"""The columns of a script's data frame: those that its file holds, and those that it computes.

The file holds each column as the model took it. One that the model takes in two ways, as
`factor(week) + (week | id)` does, is there twice.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from tierfit.arrays import Floats
from tierfit.model.build import build_design
from tierfit.model.columns.inputs import read_sources
from tierfit.model.columns.labels import sorted_order
from tierfit.model.design import Design
from tierfit.model.formula import RandomPart, read_formula
from tierfit.model.formula.syntax import quote
from tierfit.model.imputations import build_imputations
from tierfit.model.partitions import Factor
from tierfit.model.rows.frame import Frame, frame_of
from tierfit.model.spec import Spec
from tierfit.report.exports.r.rds import DataFrame
from tierfit.report.exports.r.spelling import plain_name, string

_LISTED_CATEGORIES = 6
_UNITS = {"time_in_days": "days", "value_codes": "the codes behind its labels"}


@dataclass(frozen=True)
class Sample:
    """The rows that a model used, of its table or of one imputation."""

    table: pd.DataFrame
    design: Design

    @cached_property
    def frame(self) -> Frame:
        """The model's columns in those rows, from which its expressions are evaluated."""
        spec = self.design.spec
        sources = read_sources(self.table, read_formula(spec.formula), spec)
        frame = frame_of(sources, spec.levels, self.design.rows)
        frame.weights = self.design.population
        return frame


def samples_of(table: pd.DataFrame, spec: Spec) -> list[Sample]:
    """Return the one sample of a plain fit, or a sample for each imputation of a pooled one."""
    if not spec.pooled:
        return [Sample(table, build_design(table, spec))]
    imputations = build_imputations(table, spec)
    return list(map(Sample, imputations.tables, imputations.designs))


Reader = Callable[[Sample], Floats | Factor]


class _Stored(NamedTuple):
    name: str
    meaning: str
    read: Reader


class DataColumns:
    """Gives the name in R of each column that is asked for, and remembers what was asked."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self.samples = samples
        self.frame = samples[0].frame
        self.computations: list[str] = []
        self._stored: dict[tuple[str, str], _Stored] = {}
        self._computed: dict[tuple[str, str], str] = {}
        self._names: set[str] = set()

    def variable(self, column: str) -> str:
        """Return the name in R of a column as what it is: numbers or categories."""
        is_categorical = isinstance(self.frame.variable(column), Factor)
        return self.categories(column) if is_categorical else self.numbers(column)

    def numbers(self, column: str) -> str:
        """Return the name in R of a column taken as numbers."""
        units = {_unit_of(sample.frame, column) for sample in self.samples}
        meaning = " or ".join(sorted(units))
        return self.stored(column, "number", meaning, lambda sample: sample.frame.numbers(column))

    def categories(self, column: str) -> str:
        """Return the name in R of a column taken as categories."""
        meaning = _listing(self.frame.categories(column).labels())
        return self.stored(
            column, "factor", meaning, lambda sample: sample.frame.categories(column)
        )

    def outcome(self, column: str) -> str:
        """Return the name in R of a categorical outcome, whose levels are in the model's order."""

        def read(sample: Sample) -> Factor:
            outcome = sample.design.outcome
            labels = list(outcome.categories or ())
            return Factor(outcome.values.astype(np.uint32), len(labels), lambda: labels)

        return self.stored(column, "outcome", _listing(read(self.samples[0]).labels()), read)

    def groups(self, columns: Sequence[str]) -> str:
        """Return the name in R of the combinations of some columns' ids, which no row may lack."""
        label = ":".join(quote(column) if ":" in column else column for column in columns)
        return self.stored(
            label, "group", "groups", lambda sample: _sorted(sample.frame.groups(columns))
        )

    def grouping(self, part: RandomPart) -> str:
        """Return the name in R of a random term's groups. Rows that need none have fillers."""
        if not any(sample.frame.lacks(part.columns).any() for sample in self.samples):
            return self.groups(part.columns)

        def read(sample: Sample) -> Factor:
            grouping = next(other for other in sample.design.groupings if other.name == part.name)
            labels = [*grouping.labels(), *["(none)"] * (grouping.n_codes - grouping.n_groups)]
            return _sorted(Factor(grouping.group_of_each_row(), grouping.n_codes, lambda: labels))

        return self.stored(part.name, "filled", 'groups; "(none)" where a row needs none', read)

    def stored(self, label: str, view: str, meaning: str, read: Reader) -> str:
        """Add a column to the file, and return its name. `view` tells it from its namesakes."""
        if (label, view) not in self._stored:
            name = plain_name(label)
            name = self.new_name(f"{name}_{view}" if name in self._names else name)
            if name != label:
                meaning = f"{string(label)}, {meaning}"
            self._stored[label, view] = _Stored(name, meaning, read)
        return self._stored[label, view].name

    def computed(self, label: str, code: str) -> str:
        """Have the script compute a column from others, and return its name."""
        if (label, code) not in self._computed:
            self._computed[label, code] = name = self.new_name(label)
            self.computations.append(f"data${name} <- with(data, {code})")
        return self._computed[label, code]

    def set_contrasts(self, factor: str, matrix: str, column_names: str) -> None:
        """Have the script give a factor its contrasts. The last two arguments are R's code."""
        lines = [
            f"contrasts(data${factor}) <- {matrix}",
            f"colnames(contrasts(data${factor})) <- {column_names}",
        ]
        self.computations += [line for line in lines if line not in self.computations]

    def new_name(self, label: str) -> str:
        """Reserve a name that no other column has."""
        stem = name = plain_name(label)
        count = 1
        while name in self._names:
            count += 1
            name = f"{stem}_{count}"
        self._names.add(name)
        return name

    def legend(self) -> Iterator[str]:
        """Yield a line for each column of the file."""
        width = max(len(column.name) for column in self._stored.values())
        for column in self._stored.values():
            yield f"{column.name:{width}}  {column.meaning}"

    def data_frame(self, sample: Sample) -> DataFrame:
        """Return the columns that have been asked for so far, in one sample's rows."""
        columns = {column.name: column.read(sample) for column in self._stored.values()}
        rows = sample.design.rows
        return DataFrame(columns, (np.arange(sample.design.n_obs) if rows is None else rows) + 1)


def _unit_of(frame: Frame, column: str) -> str:
    """Return what a column's numbers count, for the script's legend."""
    # A frame of its own, whose notes are then about this column alone.
    alone = Frame(frame.sources, frame.levels, frame.rows)
    alone.numbers(column)
    unit = next((_UNITS[note.code] for note in alone.notes), "numbers")
    return f"{unit} since 1 January 1970" if frame.sources[column].kind == "date" else unit


def _listing(labels: Sequence[str]) -> str:
    shown = [string(label) for label in labels[:_LISTED_CATEGORIES]]
    if len(labels) > len(shown):
        shown.append(f"and {len(labels) - len(shown)} more")
    return f"categories {', '.join(shown)}"


def _sorted(groups: Factor) -> Factor:
    labels = groups.labels()
    order = sorted_order(labels)
    codes = np.argsort(order).astype(np.uint32)[groups.codes]
    return Factor(codes, groups.size, lambda: [labels[index] for index in order])
