"""What the fixed columns that a fit has kept span, whatever they are called."""

from collections.abc import Callable, Sequence
from functools import wraps
from operator import is_
from typing import TypeVar

import numpy as np

from tierfit.arrays import Floats, add_up
from tierfit.estimation.basis import Basis, find_basis
from tierfit.model.design import Design

Fact = TypeVar("Fact")

_SAMPLE_ROWS = 256
_ROUNDING = 1e-7


def remembered(
    work: Callable[[Design, Sequence[int]], Fact],
) -> Callable[[Design, Sequence[int]], Fact]:
    """Keep the last answer with the fixed columns, which plausible values share.

    It may depend on those columns and the groupings, but not on the outcome.
    """

    @wraps(work)
    def recall(design: Design, kept: Sequence[int]) -> Fact:
        facts = design.fixed.facts
        groupings = design.groupings
        key = work.__qualname__, len(groupings), *kept
        if not (key in facts and all(map(is_, facts[key][0], groupings))):
            facts[key] = groupings, work(design, kept)
        return facts[key][1]

    return recall


def kept_basis(design: Design, kept: Sequence[int]) -> Basis:
    """Return nearly orthonormal columns, one for each of the kept ones."""
    basis = find_basis(design.fixed.only(kept).values, design.n_obs)
    if len(basis.kept) == len(kept):
        return basis
    # A column at the very edge of being aliased, which the fit's own rounding kept.
    transform = np.eye(len(kept))
    transform[:, basis.kept] = basis.transform
    return Basis(basis.centres, transform, list(range(len(kept))))


@remembered
def constant_weights(design: Design, kept: Sequence[int]) -> Floats | None:
    """Return the weights with which the kept columns add up to 1, or None if there are none.

    They pick out the intercept or, for example, the cell means that stand in its place.
    """
    columns = [values for values in design.fixed.only(kept).values if values is not None]
    if len(columns) < len(kept):
        return np.eye(1, len(kept))[0]
    rows = np.arange(0, design.n_obs, design.n_obs // _SAMPLE_ROWS + 1)
    for _ in range(len(kept) + 1):
        sample = np.column_stack([values[rows] for values in columns])
        sizes = np.abs(sample).max(axis=0)
        sizes[sizes == 0.0] = 1.0
        weights = np.linalg.lstsq(sample / sizes, np.ones(rows.size))[0]
        weights = np.where(np.abs(weights) > _ROUNDING, weights / sizes, 0.0)
        if np.abs(sample @ weights - 1.0).max() > _ROUNDING * len(kept):
            break
        total = add_up(weights[k] * columns[k] for k in np.flatnonzero(weights))
        # Rows that the sample did not foresee, such as a rare category's, join it.
        missed = np.flatnonzero(np.abs(total - 1.0) > _ROUNDING * len(kept))
        if not missed.size:
            return weights
        rows = np.append(rows, missed[:: missed.size // _SAMPLE_ROWS + 1])
    return None
