"""A job's result as the JSON that is stored, made before its transaction begins."""

from typing import Any, NamedTuple

from pydantic import BaseModel
from pydantic_core import to_json

from tierfit.errors import InputError
from tierfit_worker.settings import MEGABYTE
from tierfit_worker.store.database import Json

Result = BaseModel | dict[str, Any]

# Both databases hold up to 1 GB in a row.
MAX_RESULT_MB = 900


class Encoded(NamedTuple):
    """The values of a job's two columns of these names."""

    result: Json | None
    view: Json | None

    @property
    def n_bytes(self) -> int:
        return sum(len(part.content) for part in self if part)


def encode(result: Result | None, view: dict[str, Any] | None = None) -> Encoded:
    """Return the result and its view as JSON, or raise an `InputError` if they are too large."""
    encoded = Encoded(*(None if part is None else Json(to_json(part)) for part in (result, view)))
    if encoded.n_bytes > MAX_RESULT_MB * MEGABYTE:
        raise InputError(
            f"The result takes {encoded.n_bytes / MEGABYTE:,.0f} MB, and at most "
            f"{MAX_RESULT_MB:,} MB can be stored. Ask for fewer rows at a time, or compute it in "
            "Python or with `tierfit fit`."
        )
    return encoded
