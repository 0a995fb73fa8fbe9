"""From one column for each occasion to one row for each."""

import re

import numpy as np
import pandas as pd

from tierfit.errors import InputError
from tierfit.model.column import Column
from tierfit.model.labels import numbers_in, some_of
from tierfit.result import Note
from tierfit.schemas.preparation import WideToLong
from tierfit.tables.steps.draft import Draft, number_column
from tierfit.tables.steps.stacking import stacked_column
from tierfit.wording import counted, quoted

_WORD = re.compile(r"\d+|[^\W\d_][^\W\d_A-Z]*|.", re.S)


def wide_to_long(draft: Draft, step: WideToLong) -> list[Note]:
    occasions = step.occasions or _differences(next(iter(step.measures.values())))
    count, n_wide = len(occasions), draft.n_rows
    for name, old in step.measures.items():
        if len(old) != count or not any(old):
            raise InputError(
                f"There are {count} occasions, so {quoted(name)} needs {count} columns, with null "
                "where it was not measured."
            )
    if "" in occasions or len(set(occasions)) < count:
        raise InputError(f"Give each occasion a value of its own, not {some_of(occasions)}.")
    stacked = {name for old in step.measures.values() for name in old}
    repeated = [name for name in draft.columns if name not in stacked]
    names = [*filter(None, [step.id]), *repeated, step.occasion, *step.measures]
    if twice := [
        name for name, is_again in zip(names, pd.Index(names).duplicated(), strict=True) if is_again
    ]:
        raise InputError(f"Two columns would be called {quoted(twice[0])}. Choose another name.")
    draft.check_room(n_wide * count, len(names))

    rows, places = np.arange(n_wide).repeat(count), np.tile(np.arange(count), n_wide)
    long = {step.id: Column(rows + 1)} if step.id else {}
    long |= {name: draft[name].take(rows) for name in repeated}
    if np.isfinite(numbers := numbers_in(occasions)).all() and len(set(numbers)) == count:
        long[step.occasion] = number_column(numbers[places])
    else:
        long[step.occasion] = Column(pd.Categorical.from_codes(places, occasions))
    long |= {name: stacked_column(draft, old) for name, old in step.measures.items()}
    draft.columns = long
    message = (
        f"Made {counted(rows.size, 'row')} from {n_wide:,}: one for each value of "
        f"{quoted(step.occasion)} ({some_of(occasions)})."
    )
    return [Note(code="reshaped", message=message)]


def _differences(names: list[str | None]) -> list[str]:
    """The words or numbers in which names differ: 1 and 12 for score1 and score12."""
    if None in names:
        raise InputError("The first measure lacks an occasion, so give the occasions.")
    words = [_WORD.findall(name or "") for name in names]
    start = _n_shared(words)
    end = _n_shared([each[start:][::-1] for each in words])
    return ["".join(each[start : len(each) - end]) for each in words]


def _n_shared(words: list[list[str]]) -> int:
    return [*(len(set(column)) == 1 for column in zip(*words, strict=False)), False].index(False)
