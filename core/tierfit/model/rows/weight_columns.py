"""The columns of sampling weights: their levels, their faults, and the rows of weight zero."""

import math

import numpy as np

from tierfit.arrays import Bools, Floats
from tierfit.errors import InputError
from tierfit.model.formula import Formula, RandomPart
from tierfit.model.partitions import Factor, constant_within, one_row_each
from tierfit.model.rows.frame import Frame
from tierfit.model.spec import Spec
from tierfit.wording import listed, quoted

OBSERVATION = "observation"
# The products and squares of smaller weights would round to zero.
_SMALLEST = 1e-30


def weight_columns(spec: Spec, formula: Formula) -> dict[str, str]:
    """Return each level's column of weights, by `observation` or a grouping's full name.

    In the specification, `class` may stand for `school:class`.
    """
    names = [part.name for part in formula.random]
    short = [part.columns[-1] for part in formula.random]
    if OBSERVATION in names:
        raise InputError(
            f"In sampling_weights '{OBSERVATION}' stands for the rows, so a grouping factor "
            "cannot have that name. Rename the column."
        )
    columns: dict[str, str] = {}
    for level, column in spec.sampling_weights.items():
        if level != OBSERVATION and level not in names:
            if short.count(level) != 1:
                levels = listed([quoted(name) for name in (OBSERVATION, *names)])
                raise InputError(
                    f"sampling_weights names the level {quoted(level)}. The model has {levels}."
                )
            level = names[short.index(level)]
        if level in columns:
            raise InputError(f"sampling_weights gives the level {quoted(level)} two columns.")
        columns[level] = column
    if spec.weight_kind == "total" and names and list(columns) == [OBSERVATION]:
        raise InputError(
            f"The total weights in '{columns[OBSERVATION]}' can be divided among the levels only "
            f"with the groups' own weights. Add those of {quoted(names[0])} to sampling_weights."
        )
    return columns


def population_factors(
    spec: Spec, formula: Formula, frame: Frame
) -> tuple[list[Floats], Bools | None]:
    """Return the factors of `Weights.population`, and flags for the rows of weight zero if any.

    Weights that are negative, or that vary within their group, are refused.
    """
    columns = weight_columns(spec, formula)
    n_units = {OBSERVATION: math.inf}  # The lowest level has the most.
    values = {level: frame.numbers(column) for level, column in columns.items()}
    zeros = []
    for level, weights in values.items():
        row = weights.argmin()
        if weights[row] < 0.0:
            raise InputError(
                f"The weight '{columns[level]}' is negative ({weights[row]:g}) in {frame.row(row)}."
            )
        if weights[row] < _SMALLEST and (tiny := (weights > 0.0) & (weights < _SMALLEST)).any():
            raise InputError(
                f"The weight '{columns[level]}' is too small ({weights[tiny][0]:g}) in "
                f"{frame.row(tiny.argmax())}. Correct it, or make it 0 to leave the row out."
            )
        if weights[row] == 0.0:
            zeros.append(weights == 0.0)
    for part in formula.random:
        if frame.gaps(part.columns) is not None:
            raise not_nested(f"some rows have no {quoted(part.name)}")
        if part.name in values:
            groups = frame.groups(part.columns)
            n_units[part.name] = groups.size
            _check_one_each(part, groups, columns[part.name], frame)
    chosen = [max(values, key=n_units.__getitem__)] if spec.weight_kind == "total" else values
    return [values[level] for level in chosen], np.logical_or.reduce(zeros) if zeros else None


def _check_one_each(part: RandomPart, groups: Factor, column: str, frame: Frame) -> None:
    weights = frame.numbers(column)
    if not constant_within(weights, groups.codes, groups.size, groups.runs):
        others = one_row_each(groups.codes, groups.size)[groups.codes]
        row = (weights != weights[others]).argmax()
        raise InputError(
            f"The weight '{column}' must be the same for all rows of a group, but "
            f"{quoted(groups.labels()[groups.codes[row]])} of '{part.name}' has "
            f"{weights[row]:.12g} in {frame.row(row)} and {weights[others[row]]:.12g} in "
            f"{frame.row(others[row])}."
        )


def not_nested(cause: str) -> InputError:
    """Return the refusal of weights for groups that are not nested."""
    return InputError(f"Sampling weights need every row to lie in nested groups, but {cause}.")
