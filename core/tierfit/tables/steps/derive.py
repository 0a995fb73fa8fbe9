"""New columns from old ones: cut or averaged."""

from itertools import pairwise

import numpy as np
import pandas as pd

from tierfit.errors import InputError
from tierfit.model.columns.column import Column
from tierfit.model.columns.labels import label_of
from tierfit.result import Note
from tierfit.schemas.preparation import Average, Cut
from tierfit.tables.steps.draft import Draft, number_column


def cut(draft: Draft, step: Cut) -> list[Note]:
    """Add ordered categories from a column's thresholds, and return the note that says so."""
    if any(low >= high for low, high in pairwise(step.thresholds)):
        raise InputError("The thresholds must rise.")
    upper = step.at_threshold == "upper"
    marks = [label_of(value) for value in step.thresholds]
    labels = step.labels or [
        f"{'<' if upper else '<='} {marks[0]}",
        *(f"{a} to < {b}" if upper else f"> {a} to {b}" for a, b in pairwise(marks)),
        f"{'>=' if upper else '>'} {marks[-1]}",
    ]
    if not len(labels) == len(set(labels)) == len(marks) + 1:
        raise InputError(f"These thresholds need {len(marks) + 1} different labels.")
    draft.refuse_codes(step.column)
    values = draft.numbers(step.column)
    places = np.searchsorted(step.thresholds, values, "right" if upper else "left")
    places[np.isnan(values)] = -1
    return [draft.add(step.name, Column(pd.Categorical.from_codes(places, labels, ordered=True)))]


def average(draft: Draft, step: Average) -> list[Note]:
    """Add each row's mean of the items that it answered, and return the note that says so."""
    needed = step.min_answered or len(step.columns)
    if len(set(step.columns)) < len(step.columns) or needed > len(step.columns):
        raise InputError("List each item once, and at least as many as min_answered.")
    total = np.zeros(draft.n_rows)
    answered = np.zeros(draft.n_rows)
    for name in step.columns:
        draft.refuse_codes(name)
        values = draft.numbers(name)
        answered += ~np.isnan(values)
        total += np.nan_to_num(values)
    means = total / np.where(answered >= needed, answered, np.nan)
    return [draft.add(step.name, number_column(means))]
