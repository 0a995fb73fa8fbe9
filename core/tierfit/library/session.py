"""The calls that start from a table or from nothing."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar, Unpack

from pydantic import ValidationError

from tierfit.errors import InputError
from tierfit.library.fit import Fit, compare
from tierfit.library.progress import Progress, Report, showing_progress
from tierfit.library.signatures import takes_keys_of
from tierfit.model.spec import Spec, describe_faults, parse_spec
from tierfit.tables.given import Table

if TYPE_CHECKING:
    from tierfit.library.batch import Batch
    from tierfit.library.keywords import PowerKeys, SpecKeys, StudyKeys
    from tierfit.schemas.batches import BatchRequest, BatchResult
    from tierfit.schemas.power import PowerResult
    from tierfit.schemas.studies import StudyRequest, StudyResult

ItsFit = TypeVar("ItsFit", bound=Fit)


class Session(ABC, Generic[ItsFit]):
    """A place where models are fitted: this process, or a server."""

    # The address of the server, or None in this process.
    _server: str | None = None

    compare = staticmethod(compare)

    @takes_keys_of(Spec)
    def fit(
        self,
        table: Table,
        formula: str,
        *,
        null_models: bool = False,
        progress: bool | None = None,
        **keys: "Unpack[SpecKeys]",
    ) -> ItsFit:
        """Fit a model to a table or a data file. The keywords are the specification's keys.

        `null_models` adds the measures that need further fits, such as McFadden's R². A server
        always gives them.
        """
        spec = parse_spec(formula=formula, **keys)
        with showing_progress("Fitting", progress):
            return self._fit(table, spec, null_models)

    @takes_keys_of(Spec)
    def fit_each(
        self,
        table: Table,
        formula: str,
        *,
        by: str | None = None,
        outcomes: Sequence[str] = (),
        progress: Progress = None,
        **keys: "Unpack[SpecKeys]",
    ) -> "Batch":
        """Fit a model within each value of the column `by`, and to each of `outcomes`.

        The other keywords are the specification's keys.
        """
        from tierfit.library.batch import Batch, parse_batch

        request = parse_batch(parse_spec(formula=formula, **keys), by, outcomes)
        with showing_progress("Fits", progress) as report:
            return Batch(self._fit_each(table, request, report))

    def study(
        self,
        request: "str | Mapping[str, Any] | StudyRequest | None" = None,
        source: Fit | Table | None = None,
        *,
        workers: int = 1,
        progress: Progress = None,
        **keys: "Unpack[StudyKeys]",
    ) -> "StudyResult":
        """Run a Monte Carlo or power study, from a request, a preset's name, or keywords.

        The keywords replace the request's keys. `source` is the fit, table or data file that the
        generator draws on, if it needs one. `workers` is a number of processes.
        """
        from tierfit.schemas.studies import StudyRequest
        from tierfit.simulation.studies.plan import check_source, parse_study
        from tierfit.simulation.studies.presets import preset

        if isinstance(request, str):
            request = preset(request)
        if not isinstance(request, Mapping | StudyRequest | None):
            raise InputError(
                f"A study is a dictionary or a preset's name, not a {type(request).__name__}. "
                "A fit or a data set goes second, as `source`."
            )
        parsed = parse_study({**dict(request or {}), **keys})
        check_source(parsed, given=source is not None)
        if isinstance(source, Fit) and source._server != self._server:
            raise InputError(
                "A study runs where its fit was made. Use tierfit.study for a local fit, and the "
                "connection's own study for a fit on a server."
            )
        with showing_progress("Data sets", progress) as report:
            return self._study(parsed, source, workers, report)

    def power(self, **keys: "Unpack[PowerKeys]") -> "PowerResult":
        """Return the power and minimum detectable effect size of a trial, from its design.

        These have closed forms, so they are always computed in this process.
        """
        from tierfit.schemas.power import PowerRequest
        from tierfit.simulation.power.trials import trial_power

        try:
            request = PowerRequest.model_validate(keys)
        except ValidationError as error:
            raise InputError(describe_faults(error.errors())) from None
        return trial_power(request)

    @abstractmethod
    def _fit(self, table: Table, spec: Spec, null_models: bool) -> ItsFit:
        """Compute a fit."""

    @abstractmethod
    def _fit_each(self, table: Table, request: "BatchRequest", report: Report) -> "BatchResult":
        """Compute a batch."""

    @abstractmethod
    def _study(
        self, request: "StudyRequest", source: Any, workers: int, report: Report
    ) -> "StudyResult":
        """Compute a study. `source` is a fit that was made here, a table, or None."""
