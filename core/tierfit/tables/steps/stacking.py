"""A measure's columns as one, which keeps what they agree on."""

import numpy as np
import pandas as pd

from tierfit.model.labels import sorted_order
from tierfit.tables.codebook import Column
from tierfit.tables.steps.draft import Draft, number_column


def stacked_column(draft: Draft, names: list[str | None]) -> Column:
    """Each wide row's values, one after the other."""
    given = [name for name in names if name]
    columns = [draft[name] for name in given]
    first = columns[0]
    label = first.label if all(column.label == first.label for column in columns) else None
    missing = tuple(dict.fromkeys(code for column in columns for code in column.missing_codes))
    codes = first.codes if all(column.codes == first.codes for column in columns) else {}
    has_numbers = any(column.values.dtype.kind in "iuf" for column in columns)
    if has_numbers and all(map(draft.holds_numbers, given)):
        gap = np.full(draft.n_rows, np.nan)
        values = np.column_stack([draft.numbers(name) if name else gap for name in names]).ravel()
        return Column(number_column(values).values, False, label, codes, missing)

    each = {name: draft.categories(name) for name in given}
    labels = list(dict.fromkeys(label for found in each.values() for label in found.labels))
    # An order holds only if the occasions agree on it.
    declared = all(
        isinstance(column.values, pd.Categorical) and not column.is_text and found.labels == labels
        for column, found in zip(map(draft.__getitem__, each), each.values(), strict=True)
    )
    if not declared:
        labels, codes = [labels[at] for at in sorted_order(labels)], {}
    index, places = pd.Index(labels, dtype="str"), np.full((draft.n_rows, len(names)), -1)
    for at, name in enumerate(names):
        if name:
            places[:, at] = np.append(index.get_indexer(each[name].labels), -1)[each[name].places]
    ordered = declared and all(column.values.ordered for column in columns)
    stacked = pd.Categorical.from_codes(places.ravel(), index, ordered=ordered)
    return Column(stacked, not declared, label, codes, missing)
