"""One parameter's figures from all the fits of a cell, gathered from the cell's chunks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tierfit.arrays import Bools, Floats
from tierfit.schemas.studies import ChunkResult, Parameter


@dataclass(frozen=True)
class Draws:
    """A parameter with an entry for each usable fit, which is NaN where the fit has none."""

    parameter: Parameter
    estimates: Floats
    errors: Floats
    df: Floats
    lower: Floats
    upper: Floats

    def widths(self) -> Floats:
        """Return the intervals' widths, for the fits that have an interval."""
        return (self.upper - self.lower)[self._has_interval()]

    def excludes(self, value: float) -> Bools:
        """Return whether the value lies outside the interval, for the fits that have one."""
        return ((value < self.lower) | (self.upper < value))[self._has_interval()]

    def _has_interval(self) -> Bools:
        return ~(np.isnan(self.lower) | np.isnan(self.upper))


def gather(chunks: Sequence[ChunkResult], estimator: int) -> list[Draws]:
    """Collect the draws of the estimator at that position, in the order of the replicates."""
    figures: dict[Parameter, list] = {}
    for chunk in sorted(chunks, key=lambda chunk: chunk.first):
        for part in chunk.estimators[estimator].parameters:
            key = Parameter(kind=part.kind, group=part.group, term=part.term, true=part.true)
            figures.setdefault(key, []).extend(part.figures)
    return [Draws(key, *np.array(rows, np.float64).T) for key, rows in figures.items()]
