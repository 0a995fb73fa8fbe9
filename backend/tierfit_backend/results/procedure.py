"""Something that can be run from a fit: a form, and the job that it starts."""

from abc import ABC, abstractmethod
from typing import Any

from tierfit_backend.context import Context
from tierfit_backend.results.runs import Run
from tierfit_backend.results.terms import FitTerms
from tierfit_backend.web.forms import Field, Form
from tierfit_worker.store.tables import Job


class Procedure(ABC):
    """`name` is also the kind of its jobs. `action` labels the button."""

    name: str
    title: str
    help: str
    action = "Run"

    def suits(self, terms: FitTerms) -> bool:
        return True

    def options_of(self, run: Run) -> dict[str, Any]:
        """What fills the form as it was for that run."""
        return dict(run.request["options"])

    @abstractmethod
    def fields(self, context: Context, terms: FitTerms) -> list[Field]: ...

    @abstractmethod
    def start(self, context: Context, terms: FitTerms, form: Form) -> Job: ...
