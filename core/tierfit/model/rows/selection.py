"""The rows that a model uses, and why each of the others is left out."""

from collections.abc import Mapping
from typing import Literal

import numpy as np

from tierfit.arrays import Bools
from tierfit.errors import InputError
from tierfit.model.columns.inputs import other_columns
from tierfit.model.columns.source import Source, gaps_in
from tierfit.model.formula import Formula
from tierfit.model.rows.frame import frame_of
from tierfit.model.rows.weight_columns import population_factors
from tierfit.model.spec import Spec

Cause = Literal["missing", "zero_trials", "zero_weight"]
# What a row has that counts for nothing. The cause is also the code of the note about it.
_NOTHING = {"zero_trials": "no trials", "zero_weight": "a weight of zero"}


class Selection:
    """Some rows of a table, at least one.

    sources   the model's columns on all the table's rows
    left_out  for each cause, a flag for each of the table's rows
    frame     the model's columns on the rows that remain
    """

    def __init__(
        self,
        sources: Mapping[str, Source],
        levels: Mapping[str, list[str]],
        left_out: Mapping[Cause, Bools],
    ) -> None:
        self.sources = sources
        self.left_out = left_out
        self._n_table = next(iter(sources.values())).data.size
        rows = np.flatnonzero(~np.logical_or.reduce([*left_out.values()])) if left_out else None
        self.n_rows = self._n_table if rows is None else rows.size
        if not self.n_rows:
            causes = "".join(f" Some have {_NOTHING[c]}." for c in left_out if c in _NOTHING)
            raise InputError(f"No row has all that the model needs.{causes}{self.describe_gaps()}")
        self.frame = frame_of(sources, levels, rows)

    @property
    def n_missing(self) -> int:
        """The number of rows that are left out for a missing value."""
        return int(np.count_nonzero(self.left_out["missing"])) if "missing" in self.left_out else 0

    def without(self, flags: Bools, cause: Cause) -> "Selection":
        """Return the selection without further rows. `flags` has an entry for each kept row."""
        in_table = np.zeros(self._n_table, np.bool_)
        in_table[slice(None) if self.frame.rows is None else self.frame.rows] = flags
        if cause in self.left_out:
            in_table |= self.left_out[cause]
        fewer = Selection(self.sources, self.frame.levels, {**self.left_out, cause: in_table})
        fewer.frame.weight_factors = [factor[~flags] for factor in self.frame.weight_factors]
        return fewer

    def describe_gaps(self) -> str:
        """Return a sentence that counts each column's missing values, to end a refusal with."""
        counts = [
            f"{np.count_nonzero(source.missing):,} in '{name}'"
            for name, source in self.sources.items()
            if source.missing is not None
        ]
        return f" Missing values: {', '.join(counts)}." if counts else ""

    def note_left_out(self) -> None:
        """Add a note to the frame for each kind of row that counts for nothing."""
        for cause, flags in self.left_out.items():
            if cause in _NOTHING:
                count = np.count_nonzero(flags)
                message = f"Rows left out because they have {_NOTHING[cause]}: {count:,}."
                self.frame.note(cause, message)


def choose_rows(sources: Mapping[str, Source], formula: Formula, spec: Spec) -> Selection:
    """Return the rows that have every value that the model needs, and no weight of zero."""
    optional = formula.optional.difference(other_columns(formula, spec))
    gaps = gaps_in(source for name, source in sources.items() if name not in optional)
    selection = Selection(sources, spec.levels, {} if gaps is None else {"missing": gaps})
    if spec.sampling_weights:
        factors, zeros = population_factors(spec, formula, selection.frame)
        selection.frame.weight_factors = factors
        if zeros is not None:
            return selection.without(zeros, "zero_weight")
    return selection
