"""A job's result as the JSON that is stored, made before its transaction begins."""

from typing import Any, NamedTuple

from pydantic import BaseModel
from pydantic_core import to_json

from tierfit.errors import InputError
from tierfit.result import Covariance, FitResult
from tierfit_worker.settings import MEGABYTE
from tierfit_worker.store.database import Json

Result = BaseModel | dict[str, Any]

# Both databases hold up to 1 GB in a row.
MAX_RESULT_MB = 900
# The covariance of more coefficients takes over 50 kB, and is stored apart from its result.
MAX_INLINE_TERMS = 50


class Encoded(NamedTuple):
    """The values of a job's columns `result` and `view`, and its `LargeCovariance`."""

    result: Json | None
    view: Json | None
    covariance: Json | None

    @property
    def n_bytes(self) -> int:
        return sum(len(part.content) for part in self if part)


def encode(result: Result | None, view: dict[str, Any] | None = None) -> Encoded:
    """Return the result and its view as JSON, or raise an `InputError` if they are too large."""
    covariance = _large_covariance(result)
    encoded = Encoded(
        _as_json(result, exclude={"covariance"} if covariance else None),
        _as_json(view),
        _as_json(covariance),
    )
    if encoded.n_bytes > MAX_RESULT_MB * MEGABYTE:
        raise InputError(
            f"The result takes {encoded.n_bytes / MEGABYTE:,.0f} MB, and at most "
            f"{MAX_RESULT_MB:,} MB can be stored. Ask for fewer rows at a time, or compute it in "
            "Python or with `tierfit fit`."
        )
    return encoded


def _large_covariance(result: Result | None) -> Covariance | None:
    covariance = result.covariance if isinstance(result, FitResult) else None
    return covariance if covariance and len(covariance.terms) > MAX_INLINE_TERMS else None


def _as_json(value: Result | None, exclude: set[str] | None = None) -> Json | None:
    return None if value is None else Json(to_json(value, exclude=exclude))
