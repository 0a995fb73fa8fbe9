"""A connection to a server."""

import os
import re
from typing import TYPE_CHECKING, Self

from tierfit.errors import InputError
from tierfit.library.progress import Report, showing_progress
from tierfit.library.session import Session
from tierfit.model.spec import Spec
from tierfit.remote.api import DEFAULT_URL, Api
from tierfit.remote.fit import RemoteFit, fit_on_server
from tierfit.remote.jobs import await_job, refuse_workers, result_of, run_job
from tierfit.remote.uploads import upload
from tierfit.tables.given import Table
from tierfit.wording import listed, quoted

if TYPE_CHECKING:
    from tierfit.schemas.batches import BatchRequest, BatchResult
    from tierfit.schemas.studies import StudyRequest, StudyResult

_PAGE_SIZE = 200
_FIT_ID = re.compile(r"(.*/fits/)?(?P<id>[\w-]+)([/?#].*)?")


class Connection(Session[RemoteFit]):
    """A server, on which `fit`, `fit_each`, `compare` and `study` work as they do in `tierfit`."""

    def __init__(self, api: Api, project_id: str) -> None:
        self._api = api
        self._project_id = project_id
        self._server = api.url

    @property
    def url(self) -> str:
        """The address of the server's start page."""
        return self._api.url

    def get_fit(self, id: str) -> RemoteFit:
        """Return a fit that the server holds, from its id or the address of its page."""
        match = _FIT_ID.fullmatch(str(id).strip())
        if not match:
            raise InputError(f"Give a fit's id, or an address such as {self.url}/fits/ID.")
        with showing_progress("Fitting"):
            job = await_job(self._api, self._api.get(f"/fits/{match['id']}"))
        return RemoteFit.of_job(self._api, job)

    def close(self) -> None:
        """Close the network connections. Its fits open another when they need one."""
        self._api.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"tierfit.connect({self.url!r})"

    def _fit(self, table: Table, spec: Spec, null_models: bool) -> RemoteFit:
        return fit_on_server(self._api, self._project_id, table, spec)

    def _fit_each(self, table: Table, request: "BatchRequest", report: Report) -> "BatchResult":
        from tierfit.schemas.batches import BatchResult

        body = request.model_dump(mode="json", exclude_unset=True)
        body["dataset_id"] = upload(self._api, self._project_id, table)
        return result_of(self._api, run_job(self._api, "/batches", body, report), BatchResult)

    def _study(
        self,
        request: "StudyRequest",
        source: RemoteFit | Table | None,
        workers: int,
        report: Report,
    ) -> "StudyResult":
        from tierfit.schemas.studies import StudyResult

        refuse_workers(workers)
        body = request.model_dump(mode="json")
        if isinstance(source, RemoteFit):
            body["fit_id"] = source.id
        elif source is not None:
            body["dataset_id"] = upload(self._api, self._project_id, source)
        else:
            body["project_id"] = self._project_id
        return result_of(self._api, run_job(self._api, "/studies", body, report), StudyResult)


def connect(
    url: str | None = None,
    token: str | None = None,
    *,
    project: str | None = None,
    patience: float = 120.0,
) -> Connection:
    """Return a connection to a server, whose calls and results are those of the library.

    `url` and `token` default to TIERFIT_URL and TIERFIT_TOKEN. `project` is the name or the id of
    the project that gets the tables and results: by default, your personal one. If the network or
    the server fails later on, a call is repeated for `patience` seconds.
    """
    # A wrong address or token shows here, at once.
    api = Api(url or os.environ.get("TIERFIT_URL") or DEFAULT_URL, token, patience=0)
    try:
        project_id = _project_id(api, project)
    except Exception:
        api.close()
        raise
    api.lend_token()
    api.patience = patience
    return Connection(api, project_id)


def _project_id(api: Api, wanted: str | None) -> str:
    page = api.get("/projects", limit=_PAGE_SIZE)
    projects = page["items"]
    for offset in range(_PAGE_SIZE, page["total"], _PAGE_SIZE):
        projects += api.get("/projects", limit=_PAGE_SIZE, offset=offset)["items"]
    if wanted is None:
        return next(row["id"] for row in projects if row["personal"] and row["role"] == "owner")
    ids = [row["id"] for row in projects if wanted in (row["id"], row["name"])]
    if not ids:
        names = listed([quoted(row["name"]) for row in projects])
        raise InputError(f"You have no project {quoted(wanted)} there. You have: {names}.")
    if len(ids) > 1:
        raise InputError(
            f"Several projects are called {quoted(wanted)}. Give one's id: {', '.join(ids)}."
        )
    return str(ids[0])
