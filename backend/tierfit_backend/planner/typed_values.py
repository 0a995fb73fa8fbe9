"""Keeping what was typed into the form of one's own study, while its model is edited.

A field is named for what it means, such as `true/w/x` for the coefficient of `x:w`, and never for
its place. A value whose field goes away waits in a hidden input, until an edit brings that back.
"""

import re
from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Self
from urllib.parse import quote, unquote

from tierfit.errors import InputError
from tierfit.model.formula import read_formula
from tierfit.schemas.layout import layout_of, predictor_columns
from tierfit_backend.web.forms import Entries

# The hidden input with the formula that the other fields were drawn for.
DRAWN_FOR = "drawn_for"
_WAITING = "waiting/"
_MOST_WAITING = 400
# The roles of the fields whose value is a column or a term.
_NAMING = ("level", "term")


def field_name(role: str, *subjects: str) -> str:
    """Name the field that has a role for some columns or terms, whatever their order."""
    parts = sorted(part for subject in subjects for part in subject.split(":"))
    return "/".join([role, *(quote(part, safe="") for part in parts)])


def groups_field_name(column: str, tops: Sequence[str]) -> str:
    """Name the field for the number of groups of a column, given the formula's top columns."""
    return "groups" if list(tops) == [column] else field_name("groups", column)


@dataclass(frozen=True)
class TypedValues:
    """The texts that a page sent, by field: those that it showed, and those that were waiting."""

    shown: Mapping[str, list[str]]
    waiting: Mapping[str, list[str]]
    drawn_for: str | None

    @classmethod
    def of(cls, entries: Entries) -> Self:
        """Read a form's or an address's entries."""
        shown, waiting = {}, {}
        for name in entries:
            texts = [str(text) for text in entries.getlist(name)]
            if name.startswith(_WAITING):
                waiting[name.removeprefix(_WAITING)] = texts
            elif name != DRAWN_FOR:
                shown[name] = texts
        return cls(shown, waiting, entries.get(DRAWN_FOR))

    def entries(self) -> Entries:
        """Return all the texts, to fill a form with."""
        merged = {**self.waiting, **self.shown}
        return Entries([(name, text) for name, texts in merged.items() for text in texts])

    def hidden_inputs(self, on_page: Container[str]) -> list[tuple[str, str]]:
        """Return the name and value of each input that holds a text whose field is not shown."""
        inputs = [(DRAWN_FOR, self.drawn_for)] if self.drawn_for else []
        texts = self.entries().multi_items()
        waiting = [(_WAITING + name, text) for name, text in texts if name not in on_page]
        return inputs + waiting[-_MOST_WAITING:]

    def for_formula(self, formula: str) -> "TypedValues":
        """Return the texts under the names that their fields have with another, sound formula."""
        shown, waiting = self.shown, self.waiting
        with suppress(InputError):  # the earlier formula comes from the browser too
            edit = _Edit(self.drawn_for or formula, formula)
            shown, waiting = edit.follow(shown), edit.follow(waiting)
        return TypedValues(shown, waiting, formula)


class _Edit:
    """A change of formula. A lone grouping or predictor that gives way to another is renamed."""

    def __init__(self, before: str, after: str) -> None:
        formulas = [read_formula(before), read_formula(after)]
        predictors = [predictor_columns(formula) for formula in formulas]
        layouts = list(map(layout_of, formulas, predictors))
        self._old_tops, self._new_tops = (layout.tops for layout in layouts)
        self._renamed = {}
        for old, new in (predictors, [layout.columns for layout in layouts]):
            gone, added = set(old) - set(new), set(new) - set(old)
            if len(gone) == len(added) == 1:
                self._renamed[gone.pop()] = added.pop()

    def follow(self, texts: Mapping[str, list[str]]) -> dict[str, list[str]]:
        """Return the same texts under their fields' new names."""
        followed = {}
        for name, values in texts.items():
            role, *parts = name.split("/")
            subjects = [self._in_new_terms(unquote(part)) for part in parts]
            if role == "groups":
                column = ":".join(subjects) or self._in_new_terms(self._old_tops[0])
                followed[groups_field_name(column, self._new_tops)] = values
            elif role in _NAMING:
                followed[field_name(role, *subjects)] = list(map(self._in_new_terms, values))
            else:
                followed[field_name(role, *subjects)] = values
        return followed

    def _in_new_terms(self, text: str) -> str:
        if not self._renamed:
            return text
        names = "|".join(map(re.escape, self._renamed))
        return re.sub(rf"(?<![\w.])({names})(?![\w.])", lambda old: self._renamed[old[1]], text)
