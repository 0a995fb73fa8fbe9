"""How a structure of the level-1 residuals appears in tables, equations, text and R code."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from tierfit.model.structure_registry import STRUCTURES, Registration
from tierfit.report.notation import Equation, Token
from tierfit.report.tables import Table
from tierfit.result import Coefficient, FitResult

if TYPE_CHECKING:
    from tierfit.report.exports.r.terms import Level, ModelTerms


class WithError(Protocol):
    """A record of an estimate and its standard error."""

    @property
    def estimate(self) -> float | None: ...

    @property
    def se(self) -> float | None: ...


class ResidualNotation(NamedTuple):
    """The symbols that a residual structure writes its equations with.

    variance          a row's σ²
    two_rows          the subscripts of two rows of one lowest-level group
    correlation       "Corr(e, e)" of those two
    linear_predictor  the sum of the structure's columns, each with a coefficient
    """

    variance: Token
    two_rows: tuple[str, str]
    correlation: Sequence[Token]
    linear_predictor: Sequence[Token]


class NlmeArgument(NamedTuple):
    """An argument of `lme` or `gls`, and what the script should say about its output."""

    code: str
    remarks: Sequence[str] = ()


class StructureReport(ABC):
    """The wording of one fit's `figures`, which are the structure's field of `ResidualModel`.

    has_unequal_variances  whether the result's residual variance is a mean over the rows
    """

    has_unequal_variances: bool = False

    def __init__(self, figures: Any) -> None:
        self.figures = figures

    @staticmethod
    @abstractmethod
    def trait(setting: Any) -> str:
        """Return a few words that tell a specification with this setting from others."""

    @staticmethod
    @abstractmethod
    def equations(structure: Any, notation: ResidualNotation) -> Iterator[Equation]:
        """Yield the lines that follow the residuals' distribution in the model's equations."""

    @abstractmethod
    def summary(self) -> str:
        """Return a few words for the heading of a fit."""

    @abstractmethod
    def methods_sentence(self) -> str:
        """Return a sentence for the methods section of a paper."""

    @abstractmethod
    def tables(self) -> Iterator[Table]:
        """Yield the structure's tables in the report of a fit."""

    @abstractmethod
    def compared(self) -> Mapping[str, WithError]:
        """Return, by label, the rows of a table of models side by side."""

    def batch_coefficients(self) -> Mapping[str, Coefficient]:
        """Return, by label, rows for a batch's table of estimates."""
        return {}

    def batch_cells(self) -> Mapping[str, str]:
        """Return, by heading, cells for the fit's row in a batch's table of fits."""
        return {}

    @abstractmethod
    def nlme_argument(
        self, imputations: Sequence[Any], terms: "ModelTerms", levels: Sequence["Level"]
    ) -> NlmeArgument:
        """Return the structure in nlme's words, or raise `InputError` if nlme cannot fit it.

        `imputations` has the structure in each of the fit's designs; as a rule there is one.
        """


def report_class(entry: Registration) -> type[StructureReport]:
    """Return the class that words a registered structure."""
    return resolve_name(entry.report)


def structure_reports(result: FitResult) -> list[StructureReport]:
    """Return a report for each of a fit's structures, in the registry's order."""
    return [
        report_class(entry)(figures)
        for entry in STRUCTURES.values()
        if (figures := getattr(result.residual_model, entry.key, None))
    ]
