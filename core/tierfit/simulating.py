"""Bootstraps, studies and power: the library's front door to them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias

from pydantic import BaseModel, ValidationError

from tierfit.analyses.analysis import Analysis, NotPooled
from tierfit.errors import InputError
from tierfit.model.spec import PART_FORMULAS, Extension, Spec, describe_faults
from tierfit.model.structure_registry import STRUCTURES
from tierfit.runtime import repeatable_arithmetic
from tierfit.schemas.bootstrap import BootstrapRequest, BootstrapResult
from tierfit.schemas.power import PowerRequest, PowerResult
from tierfit.schemas.studies import StudyRequest, StudyResult

if TYPE_CHECKING:
    from tierfit.inference.pooling.fitted import AnyFitted
    from tierfit.tables.given import Table

# Is told how much is done, and of how much.
Progress: TypeAlias = Callable[[int, int], None]


@dataclass(frozen=True)
class Bootstrapping(Analysis):
    """Asked for like any analysis, but not listed with them: a server runs it in chunks."""

    name: str = "bootstrap"
    title: str = "Resampling"
    help: str = "Errors and intervals from refits to resampled data."
    request: type[BaseModel] = BootstrapRequest
    result: type[BootstrapResult] = BootstrapResult
    home: str = "bootstrap"
    display: str = "bootstrap:bootstrap_tables"
    pooling: NotPooled = field(
        default=NotPooled("Resampling would have to impute each sample anew."), kw_only=True
    )
    extensions: tuple[Extension, ...] = ("sampling_weights", *STRUCTURES, *PART_FORMULAS)

    def check(self, spec: Spec, request: Any) -> None:
        self.check_extensions(spec)
        request.kind_for(spec)

    def run(self, fitted: "AnyFitted", request: Any, **more: Any) -> BootstrapResult:
        from tierfit.inference.pooling.fitted import require_single
        from tierfit.simulation.bootstrap import bootstrap

        self.check(fitted.spec, request)
        with repeatable_arithmetic():
            return bootstrap(require_single(fitted), request, **more)


BOOTSTRAP = Bootstrapping()


def study(
    request: str | Mapping[str, Any] | StudyRequest | None = None,
    source: "AnyFitted | Table | None" = None,
    *,
    workers: int = 1,
    progress: Progress | None = None,
    **keys: Any,
) -> StudyResult:
    """A Monte Carlo or power study, from a request, a preset's name, or keywords.

    The keywords replace the request's keys. `source` is the fit, DataFrame or data file that the
    generator draws on, if it needs one. `workers` is a number of processes.
    """
    from tierfit.inference.pooling.fitted import AnyFitted
    from tierfit.simulation.studies.plan import check_source, parse_study
    from tierfit.simulation.studies.presets import preset
    from tierfit.simulation.studies.run import run_study
    from tierfit.tables.given import as_frame

    if isinstance(request, str):
        request = preset(request)
    if not isinstance(request, Mapping | StudyRequest | None):
        raise InputError(
            f"A study is a dictionary or a preset's name, not a {type(request).__name__}. "
            "A fit or a data set goes second, as `source`."
        )
    if not isinstance(workers, int):
        raise InputError("`workers` must be a whole number.")
    parsed = parse_study(dict(request or {}) | keys)
    check_source(parsed, given=source is not None)
    data = source if isinstance(source, AnyFitted | None) else as_frame(source)
    with repeatable_arithmetic():
        return run_study(parsed, data, progress=progress, workers=workers)


def power(**keys: Any) -> PowerResult:
    """The power and minimum detectable effect size of a trial. The keywords describe its design."""
    from tierfit.simulation.power.trials import trial_power

    try:
        request = PowerRequest.model_validate(keys)
    except ValidationError as error:
        raise InputError(describe_faults(error.errors())) from None
    return trial_power(request)
