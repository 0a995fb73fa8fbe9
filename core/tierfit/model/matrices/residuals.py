"""The residual structures that a specification asks for, built for the chosen rows."""

from collections.abc import Sequence

import numpy as np

from tierfit.errors import InputError
from tierfit.model.formula import Formula
from tierfit.model.formula.one_sided import MAX_ONE_SIDED_COEFFICIENTS, read_one_sided
from tierfit.model.grouping import Grouping
from tierfit.model.residuals.series import Series
from tierfit.model.residuals.structure import ResidualStructure, structure_class
from tierfit.model.rows.frame import Frame
from tierfit.model.spec import Spec
from tierfit.model.terms.coding import Coder
from tierfit.wording import quoted

# Times that differ by this share of the longest gap differ by rounding alone.
_SAME_TIME = 1e-11


def build_residuals(
    spec: Spec,
    formula: Formula,
    groupings: Sequence[Grouping],
    nested: bool,
    frame: Frame,
    coder: Coder,
) -> tuple[ResidualStructure, ...]:
    """Return the model's structures for the frame's rows, in the registry's order."""
    entries = spec.structures
    if entries and not nested:
        raise InputError(f"Crossed groups cannot be combined with {entries[0].phrase}.")
    structures = []
    for entry in entries:
        kind, setting = structure_class(entry), getattr(spec, entry.key)
        inputs = kind.inputs(setting)
        columns, series = None, None
        if inputs.formula is not None:
            terms = read_one_sided(inputs.formula, inputs.predicted, formula).terms
            columns = coder.columns(
                terms, MAX_ONE_SIDED_COEFFICIENTS, f"coefficients of the {inputs.predicted}"
            )
        if inputs.time is not None:
            if inputs.time in formula.outcome.columns():
                raise InputError(
                    f"The time of {entry.phrase} cannot be the outcome '{inputs.time}'."
                )
            series = _read_series(inputs.time, groupings, frame, entry.phrase)
        structure = kind(setting, columns, series)
        structure.check()
        structures.append(structure)
    return tuple(structures)


def _read_series(column: str, groupings: Sequence[Grouping], frame: Frame, phrase: str) -> Series:
    """Return the lowest-level groups as series over a time column, in which no time may recur."""
    subject = phrase[0].upper() + phrase[1:]
    if not groupings or groupings[-1].n_codes > groupings[-1].n_groups:
        raise InputError(
            f"{subject} need every row to belong to a series. Add a random term for whoever "
            "is measured repeatedly, as in (1 | person)."
        )
    grouping = groupings[-1]
    series = Series(grouping, frame.numbers(column))
    previous = series.before(1)
    follows = previous != np.arange(previous.size)
    recurs = follows & (series.gaps <= _SAME_TIME * series.gaps.max())
    if recurs.any():
        row = recurs.argmax()
        occasions = frame.groups([column])
        time = occasions.labels()[occasions.codes[row]]
        group = grouping.labels()[grouping.group_of_each_row()[row]]
        raise InputError(
            f"{subject} need one row a time in each group, but "
            f"{quoted(group)} of '{grouping.name}' has "
            f"'{column}' = {time} in {frame.row(previous[row])} and {frame.row(row)}."
        )
    return series
