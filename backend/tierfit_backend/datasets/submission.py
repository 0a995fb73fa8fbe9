"""A tool's form as it was sent, and the questions that had to be asked about it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any, NamedTuple

import pandas as pd
from starlette.datastructures import ImmutableMultiDict

from tierfit.errors import InputError
from tierfit.tables.profile import ColumnProfile

Fields = ImmutableMultiDict[str, Any]


class Question(NamedTuple):
    """Something that only the user can settle. `answers` maps each answer to its label."""

    text: str
    answers: Mapping[str, str]

    @property
    def name(self) -> str:
        """The name of its field. It follows from the text, so an answer settles nothing else."""
        return f"answer-{sha256(self.text.encode()).hexdigest()[:16]}"


@dataclass
class Submission:
    """What a tool reads its step from. No data set is made while a question is open."""

    fields: Fields
    columns: Mapping[str, ColumnProfile]
    load_table: Callable[[], pd.DataFrame]
    questions: list[Question] = field(default_factory=list)

    def text(self, name: str) -> str | None:
        """Return a field without its outer spaces, or None if it is empty."""
        return str(self.fields.get(name, "")).strip() or None

    def column(self) -> ColumnProfile:
        """Return the column that the tool works on."""
        if (column := self.columns.get(self.fields.get("column", ""))) is None:
            raise InputError("Choose a column.")
        return column

    def ask(self, question: Question) -> str | None:
        """Put a question on the page, and return its answer if the form already holds one."""
        if question not in self.questions:
            self.questions.append(question)
        return self._answer_to(question)

    @property
    def has_open_questions(self) -> bool:
        """Whether the page must be shown again before a data set can be made."""
        return any(self._answer_to(question) is None for question in self.questions)

    def _answer_to(self, question: Question) -> str | None:
        answer = self.fields.get(question.name)
        return answer if answer in question.answers else None
