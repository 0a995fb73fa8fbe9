"""Tables to and from a server."""

from hashlib import sha256
from os import PathLike
from pathlib import Path

import pandas as pd

from tierfit.errors import InputError
from tierfit.remote.api import Api
from tierfit.tables.given import Table, as_frame, as_upload


def upload(api: Api, project_id: str, table: Table) -> str:
    """Return the id of the table's data set. It is sent only if the project does not hold it."""
    name, content = _as_file(table)
    digest = sha256(content).hexdigest()
    earlier = api.get("/datasets", sha256=digest, project_id=project_id, limit=1)["items"]
    # An earlier release ignores the hash, and lists its newest data set.
    if earlier and earlier[0].get("sha256") == digest:
        return str(earlier[0]["id"])
    form = {"project_id": project_id}
    return str(api.post("/datasets", files={"file": (name, content)}, data=form)["id"])


def download(api: Api, dataset_id: str) -> pd.DataFrame:
    """Return a data set's rows, with the meaning that they have on the server."""
    from tierfit.tables.read import read_table

    answer = api.send("GET", f"/datasets/{dataset_id}/table", params={"format": "parquet"})
    return read_table(answer.content, name="table.parquet").table


def _as_file(table: Table) -> tuple[str, bytes]:
    if not isinstance(table, str | PathLike):
        return "table.parquet", as_upload(as_frame(table))
    path = Path(table).expanduser()
    try:
        return path.name, path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read '{table}': {error.strerror}.") from None
