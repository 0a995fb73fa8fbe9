"""New columns from old ones: recoded, cut or averaged."""

from itertools import pairwise

import numpy as np
import pandas as pd

from tierfit.errors import InputError
from tierfit.model.labels import label_of, numbers_in, some_of
from tierfit.result import Note
from tierfit.schemas.preparation import Average, Cut, Recode
from tierfit.tables.codebook import Column
from tierfit.tables.steps.draft import Draft, are_numbers, number_column
from tierfit.wording import quoted


def recode(draft: Draft, step: Recode) -> list[Note]:
    old, keys = draft.categories(step.column), list(step.values)
    places, new = old.find(keys), [value or None for value in step.values.values()]
    if not (places >= 0).any():
        raise InputError(
            f"{quoted(step.column)} has none of the values {some_of(keys)}. "
            f"It has: {some_of(old.labels)}."
        )
    kept = old.labels
    if old.numbers is not None and are_numbers([value for value in new if value]):
        kept = [label_of(code) for code in old.numbers]  # as in reversing an item's codes
    mapped = [
        new[at] if at >= 0 else label if step.others == "keep" else None
        for at, label in zip(places.tolist(), kept, strict=True)
    ]
    labels = list(dict.fromkeys(label for label in mapped if label is not None))
    values = old.recoded(pd.Index(labels, dtype=object).get_indexer(mapped), labels)
    column = Column(values)
    if are_numbers(labels):
        column = number_column(np.append(numbers_in(labels), np.nan)[values.codes])
    notes = [draft.add(step.name, column)]
    if absent := sorted(set(range(len(keys))) - set(places.tolist())):
        message = f"{quoted(step.column)} has no rows with {some_of(keys[at] for at in absent)}."
        notes.append(Note(code="values_not_found", message=message))
    return notes


def cut(draft: Draft, step: Cut) -> list[Note]:
    if any(low >= high for low, high in pairwise(step.thresholds)):
        raise InputError("The thresholds must rise.")
    upper, marks = step.at_threshold == "upper", [label_of(value) for value in step.thresholds]
    labels = step.labels or [
        f"{'<' if upper else '<='} {marks[0]}",
        *(f"{a} to < {b}" if upper else f"> {a} to {b}" for a, b in pairwise(marks)),
        f"{'>=' if upper else '>'} {marks[-1]}",
    ]
    if not len(labels) == len(set(labels)) == len(marks) + 1:
        raise InputError(f"These thresholds need {len(marks) + 1} different labels.")
    values = draft.numbers(step.column)
    places = np.searchsorted(step.thresholds, values, "right" if upper else "left")
    places[np.isnan(values)] = -1
    return [draft.add(step.name, Column(pd.Categorical.from_codes(places, labels, ordered=True)))]


def average(draft: Draft, step: Average) -> list[Note]:
    needed = step.min_answered or len(step.columns)
    if len(set(step.columns)) < len(step.columns) or needed > len(step.columns):
        raise InputError("List each item once, and at least as many as min_answered.")
    total, answered = np.zeros(draft.n_rows), np.zeros(draft.n_rows)
    for name in step.columns:
        values = draft.numbers(name)
        answered += ~np.isnan(values)
        total += np.nan_to_num(values)
    means = total / np.where(answered >= needed, answered, np.nan)
    return [draft.add(step.name, number_column(means))]
