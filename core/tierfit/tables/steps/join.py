"""Group-level variables from a second table, matched by the groups' ids."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from tierfit.arrays import Bools, Ints
from tierfit.errors import InputError
from tierfit.model.columns.column import Column
from tierfit.model.columns.ids import Ids, SharedKeys, are_coded_apart, shared_keys
from tierfit.model.columns.labels import label_of, some_of
from tierfit.result import Note
from tierfit.schemas.preparation import Join
from tierfit.tables.steps.draft import Categories, Draft
from tierfit.wording import counted, listed, quoted

_SHOWN = 5


def join(draft: Draft, step: Join, tables: Mapping[str, pd.DataFrame]) -> list[Note]:
    """Add the other table's columns by id, and return the notes on what did not match."""
    if step.table not in tables:
        raise InputError(f"No table called {quoted(step.table)} was given to join.")
    other = Draft(tables[step.table])
    other_on = step.other_on or step.on
    if len(other_on) != len(step.on):
        raise InputError("on and other_on must list equally many columns.")
    try:
        names = step.columns or [name for name in other.columns if name not in other_on]
        added = {name: other[name] for name in names}
        theirs = [other.categories(name) for name in other_on]
    except InputError as error:
        raise InputError(f"In the other table: {error}") from None
    ours = [draft.categories(name) for name in step.on]
    if taken := [name for name in added if name in draft.columns]:
        raise InputError(
            f"Both tables have {some_of(taken)}. Rename it, or list the columns to add."
        )
    draft.check_room(draft.n_rows, len(draft.columns) + len(added))

    pairs = [
        (Ids(here.labels, draft[name]), Ids(there.labels, other[other_name]))
        for name, other_name, here, there in zip(step.on, other_on, ours, theirs, strict=True)
    ]
    match = _match(
        ours, theirs, [shared_keys(n, *pair) for n, pair in zip(step.on, pairs, strict=True)]
    )
    _check_repeats(match, added)
    for name, column in added.items():
        draft.columns[name] = column.take(match.rows)
    on_labels = [_labelled_ids(name, *pair) for name, pair in zip(step.on, pairs, strict=True)]
    return [*_notes(match, list(added)), *filter(None, on_labels)]


class _Match(NamedTuple):
    """Which rows of two tables share an id.

    ours, theirs  the columns of ids in this table and the other
    here, there   their rows' `_keys`
    rows, first   for each row here and there, the other table's first with its id, or -1
    again         the other table's rows that repeat an id
    """

    ours: list[Categories]
    theirs: list[Categories]
    here: Ints
    there: Ints
    rows: Ints
    first: Ints
    again: Bools


def _match(ours: list[Categories], theirs: list[Categories], spelt: list[SharedKeys]) -> _Match:
    here, there = _keys(ours, theirs, spelt)
    row_of = np.full(max(here.max(), there.max()) + 2, -1)
    row_of[there[::-1]] = np.arange(there.size)[::-1]
    row_of[-1] = -1
    rows, first = row_of[here], row_of[there]
    if (rows < 0).all():
        raise InputError(
            f"No id matches. This table has {_ids(ours, here, here >= 0)}; the other has "
            f"{_ids(theirs, there, there >= 0)}. Ids are compared as they are spelt."
        )
    again = (there >= 0) & (first != np.arange(there.size))
    return _Match(ours, theirs, here, there, rows, first, again)


def _check_repeats(match: _Match, added: Mapping[str, Column]) -> None:
    for name in added if match.again.any() else ():
        values = pd.factorize(added[name].values)[0]
        if (differs := match.again & (values != values[match.first])).any():
            raise InputError(
                f"The other table needs one row for each id, but has different values of "
                f"{quoted(name)} for {_ids(match.theirs, match.there, differs)}."
            )


def _notes(match: _Match, added: list[str]) -> list[Note]:
    ours, theirs, here, there, rows, _, again = match
    unmatched, unused = (rows < 0) & (here >= 0), (there >= 0) & ~np.isin(there, here)
    message = f"Added {some_of(added) or 'nothing'} to {counted(int((rows >= 0).sum()), 'row')}."
    notes = [Note(code="joined", message=message)]
    for code, ids, keys, flags, what in (
        ("unmatched_ids", ours, here, unmatched, "Not in the other table, so left missing"),
        ("unused_ids", theirs, there, unused, "Only in the other table, so left out"),
        ("duplicate_ids", theirs, there, again, "Repeated in the other table, with equal values"),
    ):
        if flags.any():
            message = f"{what}: {_ids(ids, keys, flags)} ({counted(int(flags.sum()), 'row')})."
            notes.append(Note(code=code, message=message))
    if (here < 0).any() or (there < 0).any():
        message = (
            f"Without an id, and so without a match: {counted(int((here < 0).sum()), 'row')} here "
            f"and {int((there < 0).sum()):,} in the other table."
        )
        notes.append(Note(code="missing_ids", message=message))
    return notes


def _keys(
    ours: list[Categories], theirs: list[Categories], spelt: list[SharedKeys]
) -> tuple[Ints, Ints]:
    """For each row of each table, a number that equal ids share, or -1 without an id."""
    n_here = ours[0].places.size
    keys = np.zeros(n_here + theirs[0].places.size, np.int64)
    for one, other, (our_keys, their_keys) in zip(ours, theirs, spelt, strict=True):
        labels = [*our_keys, *their_keys]
        shared = pd.factorize(np.array(labels, object))[0]
        sides = zip(np.split(shared, [len(one.labels)]), (one, other), strict=True)
        ids = np.concatenate([np.append(codes, -1)[side.places] for codes, side in sides])
        known = (keys >= 0) & (ids >= 0)
        keys[known] = pd.factorize((keys * len(labels) + ids)[known])[0]
        keys[~known] = -1
    return keys[:n_here], keys[n_here:]


def _labelled_ids(name: str, ours: Ids, theirs: Ids) -> Note | None:
    """Says what decided, where both tables label their ids and the labels differ."""
    if not (ours.codes() and theirs.codes()):
        return None
    if are_coded_apart(ours.column, theirs.column):
        message = (
            f"The tables give the labels of {quoted(name)} different codes, so labels were matched."
        )
        return Note(code="labelled_ids", message=message)
    their_labels = {code: label for label, code in theirs.column.codes.items()}
    for label, code in ours.column.codes.items():
        if their_labels.get(code, label) != label:
            message = (
                f"The codes of {quoted(name)} were matched, though their labels differ: "
                f"{label_of(code)} is {quoted(label)} here and {quoted(their_labels[code])} in the "
                "other table."
            )
            return Note(code="labelled_ids", message=message)
    return None


def _ids(columns: list[Categories], keys: Ints, flags: Bools) -> str:
    rows = flags.nonzero()[0]
    rows = rows[~pd.Index(keys[rows]).duplicated()]
    shown = [quoted(":".join(c.labels[c.places[row]] for c in columns)) for row in rows[:_SHOWN]]
    return listed(shown + [""] * (rows.size - _SHOWN)) or "none"
