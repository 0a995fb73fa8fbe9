"""An analysis: the models that it is offered for, and how it is run and shown."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ValidationError

from tierfit.errors import InputError
from tierfit.families import FAMILIES
from tierfit.model.spec import EXTENSIONS, Extension, FamilyName, Spec, describe_faults
from tierfit.report.how_tested import inference_of
from tierfit.report.tables import Table
from tierfit.result import Printable, Record, Tested
from tierfit.runtime import checkpoint, repeatable_arithmetic
from tierfit.schemas.likelihood_inference import RandomTestsRequest
from tierfit.schemas.predictions import MarginalMeansRequest, PredictionsRequest
from tierfit.wording import quoted

if TYPE_CHECKING:
    from tierfit.inference.pooling.fitted import AnyFitted


_POOLED: tuple[Extension, ...] = ("plausible_values", "imputation")
# A table with one of these columns says under it how its errors and df were found.
_TESTED = {"SE", "Denominator df"}


class Pool(Enum):
    """How an analysis is offered for a model with plausible values or imputations.

    RESULTS    it runs on each imputation, and its namesake in `inference.pooling.analyses` pools
               the results, with a rule for each of their fields
    ESTIMATES  its function takes the pooled fit, and works from the pooled estimates
    """

    RESULTS = auto()
    ESTIMATES = auto()


@dataclass(frozen=True)
class NotPooled:
    """The analysis is refused for a model with plausible values or imputations."""

    reason: str


@dataclass(frozen=True)
class Analysis:
    """What can be asked of a fit. Its function takes for granted the conditions stated here.

    home            the module under `tierfit.inference` with the function `name(fitted, request)`
    display         `module:function` under `tierfit.report`, which turns a result into tables
    pooling         how it treats plausible values and imputations
    families        outside these it is never defined
    other_families  what to use there
    needs_groups    without a random term it is never defined
    extensions      those of a single fit that it takes into account; any other is refused
    instead         for some of those others, why not, and what to use
    errors_from     by a request's `errors`, the analysis whose conditions then hold too
    """

    name: str
    title: str
    help: str
    request: type[BaseModel]
    result: type[Printable]
    home: str
    display: str
    pooling: Pool | NotPooled = field(kw_only=True)
    families: tuple[FamilyName, ...] = tuple(FAMILIES)
    other_families: str = ""
    needs_groups: bool = False
    extensions: tuple[Extension, ...] = ()
    instead: Mapping[Extension, str] = field(default_factory=dict, hash=False)
    errors_from: Mapping[str, "Analysis"] = field(default_factory=dict, hash=False)

    @property
    def all_extensions(self) -> tuple[Extension, ...]:
        """Every extension that it is offered for, with those of a pooled fit."""
        if isinstance(self.pooling, NotPooled):
            return self.extensions
        return (*self.extensions, *_POOLED)

    def parse(self, options: Mapping[str, Any]) -> BaseModel:
        """Return a request from its keys, with any fault as one plain `InputError`."""
        try:
            return self.request.model_validate(options)
        except ValidationError as error:
            known = ", ".join(self.request.model_fields) or "none"
            faults = describe_faults(error.errors())
            raise InputError(f"{faults} The options of {self.name} are: {known}.") from None

    def check(self, spec: Spec, request: BaseModel) -> None:
        """Refuse, before any fitting, what the specification alone shows cannot work."""
        if spec.family not in self.families:
            raise InputError(
                f"{self.name} is not defined for the {spec.family} family, "
                f"only for: {', '.join(self.families)}. {self.other_families}".rstrip()
            )
        self.check_extensions(spec)
        if lender := self.errors_from.get(getattr(request, "errors", "")):
            lender.check(spec, lender.request())
        if isinstance(request, PredictionsRequest | MarginalMeansRequest):
            request.check_against(spec)
        self._check_groups(spec, request)

    def _check_groups(self, spec: Spec, request: BaseModel) -> None:
        from tierfit.model.formula import read_formula

        names = [part.name for part in read_formula(spec.formula).random]
        if self.needs_groups and not names:
            raise InputError(f"{self.name} needs groups, and the model has no random term.")
        several = request.groups if isinstance(request, RandomTestsRequest) else []
        for name in (getattr(request, "group", None), *several):
            if name is not None and name not in names:
                raise InputError(
                    f"The model has no grouping factor {quoted(name)}. "
                    f"It has: {', '.join(map(quoted, names)) or 'none'}."
                )

    def check_extensions(self, spec: Spec) -> None:
        """Refuse a model with an extension that the analysis would not take into account."""
        advice = dict(self.instead)
        if isinstance(self.pooling, NotPooled):
            advice |= dict.fromkeys(_POOLED, self.pooling.reason)
        for key in spec.extensions:
            if key not in self.all_extensions:
                refusal = f"{self.name} is not offered for a model with {EXTENSIONS[key]}."
                raise InputError(f"{refusal} {advice.get(key, '')}".rstrip())

    def run(self, fitted: "AnyFitted", request: BaseModel, **more: Any) -> Any:
        """Return the result. `more` is what a request cannot hold: the `table` of predictions."""
        self.check(fitted.spec, request)
        result = self._compute(fitted, request, **more)
        if not isinstance(result, Tested):
            return result
        # A result that names no errors of its own has the fit's.
        used = (getattr(result, "errors", None), getattr(result, "df", None))
        inference = inference_of(fitted.result, *used, getattr(request, "cluster", None))
        return result.model_copy(update={"how_tested": inference.sentence()})

    def _compute(self, fitted: "AnyFitted", request: BaseModel, **more: Any) -> Any:
        function = resolve_name(f"tierfit.inference.{self.home}:{self.name}")
        with repeatable_arithmetic():
            if not fitted.spec.pooled or self.pooling is Pool.ESTIMATES:
                return function(fitted, request, **more)
            results = []
            for fit in fitted.single_fits:
                checkpoint()
                results.append(function(fit, request, **more))
            return resolve_name(f"tierfit.inference.pooling.analyses:{self.name}")(fitted, results)

    def tables(self, result: Record) -> list[Table]:
        """Return the tables that show one of its results."""
        tables = resolve_name(f"tierfit.report.{self.display}")(result)
        if not (isinstance(result, Tested) and result.how_tested):
            return tables
        return [
            table.with_note(result.how_tested) if _TESTED & set(table.header) else table
            for table in tables
        ]
