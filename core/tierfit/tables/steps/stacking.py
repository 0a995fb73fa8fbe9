"""A measure's columns as one, which keeps what they agree on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from tierfit.model.columns.column import Column
from tierfit.model.columns.labels import label_of, sorted_order
from tierfit.model.columns.times import TYPES, kind_of_time
from tierfit.tables.steps.draft import Draft, number_column


def stacked_column(draft: Draft, names: list[str | None]) -> Column:
    """Return each wide row's values, one after the other. None is an occasion without a column."""
    given = {name: draft[name] for name in names if name}
    # An occasion at which nobody was measured has no type of its own.
    filled = {n: c for n, c in given.items() if not pd.isna(c.values).all()} or given
    occasions = [name if name in filled else None for name in names]
    columns = list(filled.values())
    codes = _shared_codes(columns)
    kinds = {kind_of_time(column.values) for column in columns}
    if len(kinds) == 1 and (kind := kinds.pop()):
        gap = np.full(draft.n_rows, "NaT", TYPES[kind])
        times = [np.asarray(filled[n].values, TYPES[kind]) if n else gap for n in occasions]
        stacked = Column(np.column_stack(times).ravel())
    elif any(c.values.dtype.kind in "iuf" for c in columns) and all(
        map(draft.holds_numbers, filled)
    ):
        gap = np.full(draft.n_rows, np.nan)
        numbers = np.column_stack([draft.numbers(name) if name else gap for name in occasions])
        spellings = [column.spelling for column in columns]
        spelling = spellings[0] if spellings.count(spellings[0]) == len(columns) else None
        stacked = replace(number_column(numbers.ravel()), codes=codes, spelling=spelling)
    else:
        stacked = _stacked_categories(draft, occasions, codes)
    labels = {column.label for column in given.values()}
    return replace(
        stacked,
        label=labels.pop() if len(labels) == 1 else None,
        missing_codes=tuple(dict.fromkeys(c for column in columns for c in column.missing_codes)),
        not_missing=tuple(dict.fromkeys(c for column in columns for c in column.not_missing)),
        exact_below=min((c.exact_below for c in columns if c.exact_below), default=None),
    )


def _shared_codes(columns: Sequence[Column]) -> dict[str, float | str]:
    """All the value labels, unless the occasions give one of them different codes."""
    codes = {label: code for column in columns for label, code in column.codes.items()}
    return codes if all(column.codes.items() <= codes.items() for column in columns) else {}


def _stacked_categories(
    draft: Draft, names: list[str | None], codes: dict[str, float | str]
) -> Column:
    categories = {name: draft.categories(name) for name in names if name}
    columns = [draft[name] for name in categories]
    orders = [in_wave.labels for in_wave in categories.values()]
    labels = list(dict.fromkeys(label for order in orders for label in order))
    codes = codes if codes.keys() >= set(labels) else {}
    declared = _declared_order(columns, orders, codes)
    index = pd.Index(declared or [labels[at] for at in sorted_order(labels)], dtype="str")
    places = np.full((draft.n_rows, len(names)), -1)
    for at, name in enumerate(names):
        if name:
            new_places = np.append(index.get_indexer(categories[name].labels), -1)
            places[:, at] = new_places[categories[name].places]
    ordered = declared is not None and all(column.values.ordered for column in columns)
    stacked = pd.Categorical.from_codes(places.ravel(), index, ordered=ordered)
    return Column(stacked, is_text=declared is None, codes=codes)


def _declared_order(
    columns: Sequence[Column], orders: list[list[str]], codes: dict[str, float | str]
) -> list[str] | None:
    """An order on which the occasions agree, though some may lack a category."""
    if any(column.is_text or not isinstance(column.values, pd.Categorical) for column in columns):
        return None
    labels = {label for order in orders for label in order}
    by_code = [label for label in codes if label in labels]
    by_code = [by_code[at] for at in sorted_order([label_of(codes[label]) for label in by_code])]
    for candidate in (max(orders, key=len), by_code):
        place = {label: at for at, label in enumerate(candidate)}
        if place.keys() == labels and all(
            in_wave == sorted(in_wave, key=place.__getitem__) for in_wave in orders
        ):
            return candidate
    return None
