"""A model as the draft that it started from, and the edits since.

The model is always worked out anew from these, so it depends on what stands chosen and not on what
was passed on the way. The page keeps the history, and Undo goes back to an earlier one.
"""

from pydantic import BaseModel, Field

from tierfit.errors import InputError
from tierfit.model.formula import read_formula
from tierfit_backend.builder.choices import Choices, as_written
from tierfit_backend.builder.conflicts import model_of
from tierfit_backend.builder.data import Data
from tierfit_backend.builder.edits import TYPED, Edit, choose
from tierfit_backend.builder.form import Draft

MAX_EDITS = 200


class History(BaseModel):
    """No two edits in a row are of the same control, and each changed the model."""

    start: Draft
    edits: list[Edit] = Field(default_factory=list, max_length=MAX_EDITS)

    @classmethod
    def leading_to(cls, draft: Draft, history: "History | None", data: Data) -> "History":
        """Return the history if the draft follows from it, and otherwise one that starts there."""
        try:
            if history and history.edits and history.draft(data) == draft:
                return history
        except InputError:
            pass
        return cls(start=as_written(draft, data))

    def choices(self, data: Data) -> Choices:
        """Return all that stands chosen after the edits."""
        choices = Choices.of(self.start, data)
        for edit in self.edits:
            choose(choices, edit)
        return choices

    def draft(self, data: Data) -> Draft:
        """Return the model after the edits."""
        return model_of(self.choices(data)) if self.edits else self.start

    def after(self, edit: Edit, data: Data) -> "History":
        """Return the history with one more edit. A change of mind replaces the edit before it."""
        if edit.op == TYPED:
            typed = {"formula": edit.value, "undecided": False, "merged": {}}
            return History(start=as_written(self.draft(data).model_copy(update=typed), data))
        if self.start.formula.strip():
            read_formula(self.start.formula)
        earlier = self
        if self.edits and _is_same_control(self.edits[-1], edit):
            earlier = History(start=self.start, edits=self.edits[:-1])
            edit = edit.model_copy(update={"term": self.edits[-1].term or edit.term})
        elif len(self.edits) == MAX_EDITS:
            earlier = History(start=self.draft(data))
        choices = earlier.choices(data)
        before = model_of(choices)
        choose(choices, edit)
        if model_of(choices) == before:
            return earlier
        return History(start=earlier.start, edits=[*earlier.edits, edit])


def _is_same_control(last: Edit, edit: Edit) -> bool:
    # A predictor's list of forms goes by the form that it shows.
    if last.op == edit.op == "coding" and edit.term == (last.value,):
        return True
    return last.control == edit.control
