"""`tierfit.fit` and its siblings, which work in this process."""

from typing import TYPE_CHECKING

from tierfit.fitting import AnyFit, fit_new_model
from tierfit.library.progress import Report
from tierfit.library.session import Session
from tierfit.model.spec import Spec
from tierfit.runtime import repeatable_arithmetic
from tierfit.tables.given import Table, as_frame

if TYPE_CHECKING:
    from tierfit.schemas.batches import BatchRequest, BatchResult
    from tierfit.schemas.studies import StudyRequest, StudyResult


class LocalSession(Session[AnyFit]):
    """This process. Batches and studies load their code on first use."""

    def _fit(self, table: Table, spec: Spec, null_models: bool) -> AnyFit:
        return fit_new_model(table, spec, null_models=null_models)

    def _fit_each(self, table: Table, request: "BatchRequest", report: Report) -> "BatchResult":
        from tierfit.batches.run import run_batch

        return run_batch(as_frame(table), request, report)

    def _study(
        self, request: "StudyRequest", source: AnyFit | Table | None, workers: int, report: Report
    ) -> "StudyResult":
        from tierfit.simulation.studies.run import run_study

        data = source if isinstance(source, AnyFit | None) else as_frame(source)
        with repeatable_arithmetic():
            return run_study(request, data, progress=report, workers=workers)


_HERE = LocalSession()
fit = _HERE.fit
fit_each = _HERE.fit_each
study = _HERE.study
power = _HERE.power
