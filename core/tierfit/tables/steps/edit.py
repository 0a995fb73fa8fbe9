"""A column's missing values, type, order, reference and names."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tierfit.errors import InputError
from tierfit.model.columns.labels import label_of, numbers_in, some_of
from tierfit.model.columns.times import kind_of_time
from tierfit.result import Note
from tierfit.schemas.preparation import EditColumn
from tierfit.tables.dates import with_written_times, without_times
from tierfit.tables.labelled import numbers_behind
from tierfit.tables.steps.draft import Categories, Draft, number_column
from tierfit.wording import counted, quoted


def edit_column(draft: Draft, step: EditColumn) -> list[Note]:
    """Change a column's missing codes, type, order or name, and return the notes on that."""
    name = step.column
    if step.date_order and kind_of_time(draft[name].values):
        raise InputError(f"{quoted(name)} is not text, so date_order cannot change it.")
    draft[name] = draft[name] if step.label is None else replace(draft[name], label=step.label)
    notes = [_declare_missing(draft, name, step.missing)] if step.missing else []
    confirmed = tuple(dict.fromkeys([*draft[name].not_missing, *step.not_missing]))
    draft[name] = replace(draft[name], not_missing=confirmed)
    if step.type == "number":
        values = number_column(draft.numbers(name)).values
        draft[name] = replace(draft[name], values=values, is_text=False)
    elif step.type in ("date", "duration"):
        _make_times(draft, step)
    elif step.type or step.order is not None or step.reference is not None:
        _make_categories(draft, step)
    if step.rename and step.rename != name:
        if step.rename in draft.columns:
            raise InputError(f"There is already a column {quoted(step.rename)}.")
        draft.columns = {step.rename if n == name else n: c for n, c in draft.columns.items()}
    return notes


def _declare_missing(draft: Draft, name: str, codes: list[str]) -> Note:
    column = draft[name]
    numbers = numbers_in(codes)
    if kind_of_time(column.values):
        column, _ = without_times(column, codes)
        is_code = pd.isna(column.values) & ~pd.isna(draft[name].values)
    elif column.values.dtype.kind in "iuf":
        labelled = [label_of(column.codes[label]) for label in codes if label in column.codes]
        numbers = np.append(numbers, numbers_in(labelled))
        is_code = np.asarray(pd.Series(column.values, copy=False).isin(numbers[~np.isnan(numbers)]))
        column = column.take(np.where(is_code, -1, np.arange(draft.n_rows)))
    else:
        old = draft.categories(name)
        kept = old.find(codes) < 0
        is_code = np.append(~kept, False)[old.places]
        labels = [label for label, keep in zip(old.labels, kept, strict=True) if keep]
        ordered = getattr(column.values, "ordered", False)
        column = replace(
            column,
            values=old.recoded(np.where(kept, kept.cumsum() - 1, -1), labels, ordered),
            is_text=column.is_text or not isinstance(column.values, pd.Categorical),
        )
    declared = {*codes, *numbers.tolist()}
    column = replace(
        column,
        codes={label: code for label, code in column.codes.items() if not {label, code} & declared},
        missing_codes=tuple(dict.fromkeys([*column.missing_codes, *codes])),
    )
    # The code may have been all that kept the column from being numbers or dates.
    draft[name] = (
        with_written_times({name: numbers_behind(column)})[name] if is_code.any() else column
    )
    message = f"Now missing in {quoted(name)}: {some_of(codes)} ({counted(is_code.sum(), 'row')})."
    return Note(code="declared_missing", message=message)


def _make_times(draft: Draft, step: EditColumn) -> None:
    name, kind = step.column, step.type
    column = draft[name]
    if not kind_of_time(column.values):
        if column.values.dtype.kind in "iuf" or pd.isna(column.values).all():
            raise InputError(
                f"Only text such as 2020-12-31 or 36:00:00 can become a {kind}, and "
                f"{quoted(name)} holds none."
            )
        times = draft.frame([name]).times(name, step.date_order)
        column = replace(column, values=times, is_text=False, codes={})
    if kind_of_time(column.values) != kind:
        raise InputError(
            f"{quoted(name)} holds a {kind_of_time(column.values)} in each row, not a {kind}."
        )
    draft[name] = column


def _make_categories(draft: Draft, step: EditColumn) -> None:
    name, column = step.column, draft[step.column]
    old = draft.categories(name)
    codes = column.codes
    if old.by_value and codes:
        # Numbers take the labels that the file has for them.
        numbers = numbers_in(old.labels)
        known = {code: label for label, code in codes.items()}
        labels = [known.get(n, text) for n, text in zip(numbers.tolist(), old.labels, strict=True)]
        if len(codes := dict(zip(labels, numbers.tolist(), strict=True))) == len(labels):
            old = Categories(old.places, labels, numbers)
        else:
            codes = {}
    order = list(range(len(old.labels)))
    ordered = getattr(column.values, "ordered", False)
    if step.order is not None:
        order, ordered = _order(name, old, step.order), True
    if step.reference is not None:
        first = old.find([step.reference]).tolist()
        if 0 not in first or first.index(0) not in order:
            raise InputError(
                f"{quoted(name)} has no category {quoted(step.reference)}. "
                f"It has: {some_of(old.labels)}."
            )
        # With another category in front, they no longer run from lowest to highest.
        ordered &= order[0] == first.index(0)
        order = list(dict.fromkeys([first.index(0), *order]))
    places = np.full(len(old.labels), -1)
    places[order] = np.arange(len(order))
    values = old.recoded(places, [old.labels[at] for at in order], ordered)
    draft[name] = replace(column, values=values, is_text=False, codes=codes)


def _order(name: str, old: Categories, wanted: list[str]) -> list[int]:
    if len(set(wanted)) < len(wanted):
        raise InputError(f"The order of {quoted(name)} must list each category once.")
    places = old.find(wanted)
    in_use = np.bincount(old.places + 1, minlength=len(old.labels) + 1)[1:] > 0
    if (unlisted := (in_use & (places < 0)).nonzero()[0]).size:
        raise InputError(
            f"The order of {quoted(name)} does not list {some_of(old.labels[k] for k in unlisted)}."
        )
    return [int(at) for at in np.argsort(places, kind="stable") if places[at] >= 0]
