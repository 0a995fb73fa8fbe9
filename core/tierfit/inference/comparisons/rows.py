"""The rows that several fits have in common."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tierfit.arrays import Ints
from tierfit.errors import InputError
from tierfit.inference.fitted import Fitted
from tierfit.model.design import Outcome


def common_rows(fits: Sequence[Fitted]) -> list[Ints]:
    """Return, for each fit, the positions in its table of the rows that all use, in one order.

    Different tables are matched by their index, and the outcomes must agree row by row.
    """
    first = fits[0]
    places = np.array([_places_in_design(fit, first) for fit in fits])
    places = places[:, (places >= 0).all(axis=0)]
    if not places.size:
        raise InputError("The models have no row in common, so they cannot be compared.")
    for number, (fit, chosen) in enumerate(zip(fits[1:], places[1:], strict=True), 2):
        if not _same_outcome(first.design.outcome, places[0], fit.design.outcome, chosen):
            raise InputError(
                f"Models 1 and {number} cannot be compared: their outcomes "
                f"('{first.result.outcome}' and '{fit.result.outcome}') differ in the same rows. "
                "Fit both to the same outcome in the same table."
            )
    return [_used_rows(fit)[chosen] for fit, chosen in zip(fits, places, strict=True)]


def _used_rows(fit: Fitted) -> Ints:
    return np.arange(fit.design.n_obs) if fit.design.rows is None else fit.design.rows


def _places_in_design(fit: Fitted, first: Fitted) -> Ints:
    """Return where each row that `first` uses stands among those that `fit` uses, or -1."""
    wanted = _used_rows(first)
    ours = fit.table.index
    theirs = first.table.index
    if not ours.equals(theirs):
        if not (ours.is_unique and theirs.is_unique):
            raise InputError(
                "The models were fitted to different tables whose index repeats labels, so their "
                "rows cannot be matched. Fit them to the same table."
            )
        wanted = ours.get_indexer(theirs[wanted])
    places = np.full(len(ours) + 1, -1)  # the last entry answers for rows that were not found
    places[_used_rows(fit)] = np.arange(fit.design.n_obs)
    return places[wanted]


def _same_outcome(one: Outcome, rows: Ints, other: Outcome, other_rows: Ints) -> bool:
    if (one.categories is None) != (other.categories is None):
        return False
    values: NDArray = other.values[other_rows]
    if one.categories and other.categories:
        codes = {label: code for code, label in enumerate(one.categories)}
        values = np.array([codes.get(label, -1) for label in other.categories])[values.astype(int)]
    if one.trials is None or other.trials is None:
        same_trials = one.trials is other.trials
    else:
        same_trials = np.array_equal(one.trials[rows], other.trials[other_rows])
    return same_trials and np.array_equal(one.values[rows], values)
