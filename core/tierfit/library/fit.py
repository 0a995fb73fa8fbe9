"""The methods of a fit."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self, Unpack

from tierfit.errors import InputError
from tierfit.library.analysis_methods import AnalysisMethods
from tierfit.library.outputs import Outputs
from tierfit.library.progress import Progress, Report, showing_progress
from tierfit.library.signatures import takes_keys_of
from tierfit.model.changes import changed_spec
from tierfit.model.spec import Spec
from tierfit.report.html import as_html
from tierfit.report.text import as_text
from tierfit.schemas.bootstrap import BootstrapRequest, BootstrapResult
from tierfit.schemas.predictions import PredictionsRequest, PredictionsResult
from tierfit.tables.given import Table, as_frame

if TYPE_CHECKING:
    from tierfit.library.keywords import BootstrapKeys, PredictionsKeys, SpecKeys
    from tierfit.schemas.comparisons import ComparisonResult


class Fit(AnalysisMethods, Outputs):
    """A fitted model. It prints as a table, and `result` holds the figures."""

    @takes_keys_of(Spec)
    def update(
        self,
        formula: str | None = None,
        *,
        table: Table | None = None,
        progress: bool | None = None,
        **keys: "Unpack[SpecKeys]",
    ) -> "Fit":
        """Return a new fit with another formula, another table or other keys.

        A dot stands for that side of the present formula, as in `". ~ . + age - (1 | class)"`.
        """
        spec = changed_spec(self.request, formula, keys)
        with showing_progress("Fitting", progress):
            return self._refit(spec, table)

    @takes_keys_of(PredictionsRequest)
    def predict(
        self, table: Table | None = None, **options: "Unpack[PredictionsKeys]"
    ) -> PredictionsResult:
        """Return expected outcomes with intervals, for a table, a file or the fitted rows."""
        from tierfit.analyses import ANALYSES

        new_rows = None if table is None else as_frame(table)
        return self._analyse(ANALYSES["predictions"], options, new_rows)

    @takes_keys_of(BootstrapRequest)
    def bootstrap(
        self, *, workers: int = 1, progress: Progress = None, **options: "Unpack[BootstrapKeys]"
    ) -> BootstrapResult:
        """Return errors and intervals from refits, which `workers` processes share."""
        from tierfit.analyses.bootstrap import BOOTSTRAP

        request: Any = BOOTSTRAP.parse(options)
        with showing_progress("Replicates", progress) as report:
            return self._bootstrap(request, workers, report)

    def __repr__(self) -> str:
        return as_text(self.result)

    def _repr_html_(self) -> str:
        return as_html(self.result)

    @abstractmethod
    def _refit(self, spec: Spec, table: Table | None) -> "Fit":
        """Fit another model in the same place, to this table or else to the same one."""

    @abstractmethod
    def _bootstrap(
        self, request: BootstrapRequest, workers: int, report: Report
    ) -> BootstrapResult:
        """Compute a bootstrap."""

    @abstractmethod
    def _compare(self, fits: Sequence[Self]) -> "ComparisonResult":
        """Compare fits that were made in the same place as this one."""


def compare(*fits: Fit | Sequence[Fit]) -> "ComparisonResult":
    """Return fits side by side, with likelihood-ratio tests. Give them one by one, or as a list."""
    from tierfit.inference.comparisons.comparable import check_comparable

    models: list[Any] = []
    for given in fits:
        models += given if isinstance(given, list | tuple) else [given]
    for model in models:
        if not isinstance(model, Fit):
            raise InputError(f"compare takes fits, not a {type(model).__name__}.")
    check_comparable([model.spec for model in models])
    if len({model._server for model in models}) > 1:
        raise InputError("Fits can be compared only if all are local, or all on one server.")
    with showing_progress("Comparing"):
        return models[0]._compare(models)
