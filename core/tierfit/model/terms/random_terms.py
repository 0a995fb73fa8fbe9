"""The columns of the random terms on one grouping factor."""

from typing import NamedTuple

import numpy as np

from tierfit.arrays import Bools
from tierfit.errors import InputError
from tierfit.model.design import INTERCEPT
from tierfit.model.design_columns import Columns
from tierfit.model.formula import RandomPart
from tierfit.model.terms.coding import Coder

MAX_RANDOM_EFFECTS = 30


class RandomColumns(NamedTuple):
    """The columns of Z for one factor, and the sizes of the blocks of correlated effects."""

    columns: Columns
    blocks: list[int]

    def has_effect(self) -> Bools:
        """Return for each row whether a column is not zero. There must be no intercept."""
        return np.logical_or.reduce([values != 0 for values in self.columns.values])


def random_columns(part: RandomPart, coder: Coder) -> RandomColumns:
    """Return the columns of all the terms on one factor, side by side."""
    what = f"random effects for '{part.name}'"
    coded = [coder.columns(terms, MAX_RANDOM_EFFECTS, what) for terms, _ in part.effects]
    blocks = []
    for columns, (_, correlated) in zip(coded, part.effects, strict=True):
        blocks += [len(columns.names)] if correlated else [1] * len(columns.names)
    if len(coded) == 1:
        return RandomColumns(coded[0], blocks)
    names = [name for columns in coded for name in columns.names]
    if len(names) > MAX_RANDOM_EFFECTS:
        raise InputError(f"There would be more than the limit of {MAX_RANDOM_EFFECTS} {what}.")
    if repeated := next((name for name in names if names.count(name) > 1), None):
        message = f"'{repeated}' is twice among the {what}."
        if repeated == INTERCEPT:
            message += " A term has an intercept unless it starts with 0 +."
        raise InputError(message)
    values = [values for columns in coded for values in columns.values]
    parts = [parts for columns in coded for parts in columns.parts]
    return RandomColumns(Columns(names, values, parts), blocks)


def without_ungrouped_arms(
    part: RandomPart, coder: Coder, random: RandomColumns, ungrouped: Bools
) -> RandomColumns:
    """Leave out the effects of categories in which no row has a group, such as a control arm."""
    involves_category = [
        any(variables.values())
        for terms, _ in part.effects
        for variables in coder.variables(terms, MAX_RANDOM_EFFECTS, "")
    ]
    kept = [
        index
        for index, values in enumerate(random.columns.values)
        if values is None or not involves_category[index] or values[~ungrouped].any()
    ]
    if not kept:
        return random
    block_of_column = np.repeat(range(len(random.blocks)), random.blocks)
    sizes = np.bincount(block_of_column[kept])
    return RandomColumns(random.columns.only(kept), sizes[sizes > 0].tolist())
