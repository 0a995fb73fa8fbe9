"""A fit that a server holds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any, Self

import pandas as pd
from pydantic import BaseModel

from tierfit.library.fit import Fit
from tierfit.library.progress import Report
from tierfit.model.design import Design
from tierfit.model.spec import Spec
from tierfit.remote.api import Api
from tierfit.remote.jobs import Job, refuse_workers, result_of, run_job
from tierfit.remote.uploads import download, upload
from tierfit.result import FitResult
from tierfit.schemas.bootstrap import BootstrapRequest, BootstrapResult
from tierfit.schemas.comparisons import ComparisonResult
from tierfit.tables.given import Table, as_frame

if TYPE_CHECKING:
    from tierfit.analyses import Analysis


@dataclass(frozen=True, repr=False, eq=False)
class RemoteFit(Fit):
    """A fit on a server, where its analyses run too. Its ids are those of REST.

    `_given` is the table that it was given, unless that was a file or `get_fit` found it.
    """

    _api: Api
    id: str
    project_id: str
    dataset_id: str
    request: Spec
    result: FitResult
    data_file: str | None = None
    _given: pd.DataFrame | None = None

    @classmethod
    def of_job(cls, api: Api, job: Job) -> Self:
        """Return the fit of a job that has ended."""
        result = result_of(api, job, FitResult)
        spec = Spec.model_validate(job["spec"])
        return cls(api, job["id"], job["project_id"], job["dataset_id"], spec, result)

    @property
    def spec(self) -> Spec:
        """The model's specification."""
        return self.request

    @cached_property
    def table(self) -> pd.DataFrame:
        """The table that it was given, or else the server's, which is fetched on first use."""
        return download(self._api, self.dataset_id) if self._given is None else self._given

    @property
    def _index(self) -> pd.Index | None:
        return None if self._given is None else self._given.index

    @property
    def _server(self) -> str:
        return self._api.url

    def _run(self, analysis: "Analysis", request: BaseModel, table: pd.DataFrame | None) -> Any:
        # Some requests cannot work, and need not wait for an upload to be told so.
        analysis.check(self.spec, request)
        body = request.model_dump(mode="json", exclude_unset=True)
        if table is not None:
            body["dataset_id"] = upload(self._api, self.project_id, table)
        job = run_job(self._api, f"/fits/{self.id}/analyses/{analysis.name}", body)
        return result_of(self._api, job, analysis.result)

    def _designs(self) -> Sequence[Design]:
        from tierfit.model.validation import workable_designs

        return workable_designs(self.table, self.spec)

    def _result_with_null_models(self) -> FitResult:
        return self.result

    def _refit(self, spec: Spec, table: Table | None) -> "RemoteFit":
        if table is not None:
            return fit_on_server(self._api, self.project_id, table, spec)
        refit = _fit_dataset(self._api, self.dataset_id, spec)
        return replace(refit, data_file=self.data_file, _given=self._given)

    def _bootstrap(
        self, request: BootstrapRequest, workers: int, report: Report
    ) -> BootstrapResult:
        refuse_workers(workers)
        body = request.model_dump(mode="json", exclude_unset=True)
        job = run_job(self._api, f"/fits/{self.id}/bootstraps", body, report, request.replicates)
        return result_of(self._api, job, BootstrapResult)

    def _compare(self, fits: Sequence[Self]) -> ComparisonResult:
        job = run_job(self._api, "/comparisons", {"fit_ids": [fit.id for fit in fits]})
        return result_of(self._api, job, ComparisonResult)


def fit_on_server(api: Api, project_id: str, table: Table, spec: Spec) -> RemoteFit:
    """Upload a table unless the server has it, and fit a model to it there."""
    if isinstance(table, str | PathLike):
        fit = _fit_dataset(api, upload(api, project_id, table), spec)
        return replace(fit, data_file=fspath(table))
    # pandas copies a shared column before writing to it, so later edits leave the fit alone.
    frame = as_frame(table).copy(deep=False)
    return replace(_fit_dataset(api, upload(api, project_id, frame), spec), _given=frame)


def _fit_dataset(api: Api, dataset_id: str, spec: Spec) -> RemoteFit:
    body = {"dataset_id": dataset_id, "spec": spec.model_dump(mode="json", exclude_unset=True)}
    return RemoteFit.of_job(api, run_job(api, "/fits", body))
