"""A column with some values replaced, which keeps the codes and the order of the others."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tierfit.errors import InputError
from tierfit.model.columns.column import Column
from tierfit.model.columns.labels import label_of, numbers_in, some_of
from tierfit.model.columns.times import kind_of_time
from tierfit.result import Note
from tierfit.schemas.preparation import Recode
from tierfit.tables.labelled import numbers_behind
from tierfit.tables.steps.draft import Categories, Draft, are_numbers, number_column
from tierfit.wording import quoted


def recode(draft: Draft, step: Recode) -> list[Note]:
    """Add or replace a column with some values exchanged, and return the notes on that."""
    source = draft[step.column]
    old = draft.categories(step.column)
    keys = list(step.values)
    places = old.find(keys)
    new = [value or None for value in step.values.values()]
    if not (places >= 0).any():
        raise InputError(
            f"{quoted(step.column)} has none of the values {some_of(keys)}. "
            f"It has: {some_of(old.labels)}."
        )
    given = [value for value in new if value]
    kept = old.labels
    if old.numbers is not None and given and are_numbers(given):
        kept = [label_of(code) for code in old.numbers]  # as in reversing an item's codes
    elif old.by_value and are_numbers(given):
        kept = [label_of(number) for number in numbers_in(old.labels)]
    others = kept if step.others == "keep" else [None] * len(kept)
    mapped = [
        new[at] if at >= 0 else other for at, other in zip(places.tolist(), others, strict=True)
    ]
    stays_labelled = old.numbers is not None and kept is old.labels
    if not stays_labelled and are_numbers([label for label in mapped if label is not None]):
        column = _as_numbers(source, old, mapped)
    elif not given and kind_of_time(source.values):
        is_kept = np.append([label is not None for label in mapped], False)[old.places]
        column = Column(source.take(np.where(is_kept, np.arange(is_kept.size), -1)).values)
    else:
        column = numbers_behind(_as_categories(source, old, mapped))
    label = source.label if step.name == step.column else None
    notes = [draft.add(step.name, replace(column, label=label, not_missing=source.not_missing))]
    if absent := sorted(set(range(len(keys))) - set(places.tolist())):
        message = f"{quoted(step.column)} has no rows with {some_of(keys[at] for at in absent)}."
        notes.append(Note(code="values_not_found", message=message))
    return notes


def _as_numbers(source: Column, old: Categories, mapped: list[str | None]) -> Column:
    """A value that stays as it was keeps its label, so that 8 "don't know" is still seen."""
    new = numbers_in([label or "" for label in mapped])
    before = numbers_in(old.labels) if old.numbers is None else old.numbers
    unchanged = set(new[new == before].tolist())
    codes = {label: code for label, code in source.codes.items() if code in unchanged}
    column = number_column(np.append(new, np.nan)[old.places])
    return replace(column, codes=codes, spelling=source.spelling, exact_below=source.exact_below)


def _as_categories(source: Column, old: Categories, mapped: list[str | None]) -> Column:
    """An old label keeps its place and code, and a new one takes those of what it replaces."""
    sources: dict[str, list[int]] = {}
    for at, label in enumerate(mapped):
        if label is not None:
            sources.setdefault(label, []).append(at)
    known = {label: at for at, label in enumerate(old.labels)}
    homes = {label: known.get(label, places[0]) for label, places in sources.items()}
    labels = sorted(homes, key=homes.__getitem__)
    is_one_each = len(set(homes.values())) == len(homes) and all(
        label in known or len(places) == 1 for label, places in sources.items()
    )
    codes = {}
    if is_one_each and source.codes and not old.by_value:
        old_labels = {label: old.labels[homes[label]] for label in labels}
        codes = {new: source.codes[was] for new, was in old_labels.items() if was in source.codes}
    # Merged categories have no codes, but they keep an order if each joins neighbours.
    new_places = pd.Index(labels, dtype=object).get_indexer(mapped)
    keeps_order = is_one_each or bool((np.diff(new_places[new_places >= 0]) >= 0).all())
    is_ordered = getattr(source.values, "ordered", False) or (
        not codes and old.numbers is not None and bool((np.diff(old.numbers) > 0).all())
    )
    return Column(old.recoded(new_places, labels, is_ordered and keeps_order), codes=codes)
