"""An analysis: the models that it is offered for, and how it is run and shown."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ValidationError

from tierfit.errors import InputError
from tierfit.families import FAMILIES
from tierfit.model.spec import EXTENSIONS, Extension, FamilyName, Spec, describe_faults
from tierfit.report.tables import Table
from tierfit.result import Record
from tierfit.runtime import repeatable_arithmetic
from tierfit.schemas.likelihood_inference import RandomTestsRequest
from tierfit.schemas.predictions import PredictionsRequest
from tierfit.wording import quoted

if TYPE_CHECKING:
    from tierfit.inference.fitted import Fitted


@dataclass(frozen=True)
class Analysis:
    """What can be asked of a fit. Its function takes for granted the conditions stated here.

    home            the module under `tierfit.inference` with the function `name(fitted, request)`
    display         `module:function` under `tierfit.report`, which turns a result into tables
    families        outside these it is never defined
    other_families  what to use there
    needs_groups    without a random term it is never defined
    extensions      those that it takes into account; a model with any other is refused
    instead         for some of those others, why not, and what to use
    errors_from     by a request's `errors`, the analysis whose conditions then hold too
    """

    name: str
    title: str
    help: str
    request: type[BaseModel]
    result: type[Record]
    home: str
    display: str
    families: tuple[FamilyName, ...] = tuple(FAMILIES)
    other_families: str = ""
    needs_groups: bool = False
    extensions: tuple[Extension, ...] = ()
    instead: Mapping[Extension, str] = field(default_factory=dict, hash=False)
    errors_from: Mapping[str, "Analysis"] = field(default_factory=dict, hash=False)

    def parse(self, options: Mapping[str, Any]) -> BaseModel:
        """A request from its keys, with any fault as one plain `InputError`."""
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
        if isinstance(request, PredictionsRequest):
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
        for key in spec.extensions:
            if key not in self.extensions:
                refusal = f"{self.name} is not offered for a model with {EXTENSIONS[key]}."
                raise InputError(f"{refusal} {self.instead.get(key, '')}".rstrip())

    def run(self, fitted: "Fitted", request: BaseModel, **more: Any) -> Any:
        """The result. `more` is for what a request cannot hold: the `table` of predictions."""
        self.check(fitted.design.spec, request)
        function = resolve_name(f"tierfit.inference.{self.home}:{self.name}")
        with repeatable_arithmetic():
            if fitted.imputations:
                from tierfit.inference.pooling.analyses import pool_analysis

                return pool_analysis(self.name, function, fitted, request)
            return function(fitted, request, **more)

    def tables(self, result: Record) -> list[Table]:
        return resolve_name(f"tierfit.report.{self.display}")(result)
