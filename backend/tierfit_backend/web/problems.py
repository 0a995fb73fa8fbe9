"""Turns errors into RFC 9457 problem documents, or into a page outside the API."""

import logging
from collections.abc import Mapping
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from tierfit.errors import InputError
from tierfit.model.spec import describe_faults
from tierfit_backend.errors import NotSignedInError, RefusalError, TooOftenError
from tierfit_backend.web.templates import render, see
from tierfit_backend.web.way_back import login_address
from tierfit_worker.store.faults import DiskFullError, StoreError

logger = logging.getLogger(__name__)

API = "/api/v1"
MEDIA_TYPE = "application/problem+json"


class Problem(BaseModel):
    """An error, as RFC 9457 lays it out."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str = Field(description="What went wrong, and what to do about it.")


def problem(
    request: Request, status: int, detail: str, headers: Mapping[str, str] | None = None
) -> Response:
    # A message may quote a lone surrogate from the request, which UTF-8 cannot hold.
    detail = detail.encode(errors="replace").decode()
    document = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail)
    if request.scope["path"].startswith("/api/"):
        return Response(document.model_dump_json(), status, headers, MEDIA_TYPE)
    page = render(request, "problem.html", status=status, problem=document)
    page.headers.update(headers or {})
    return page


def answer_errors(app: FastAPI) -> None:
    for kind in (
        InputError,
        RefusalError,
        RequestValidationError,
        HTTPException,
        StoreError,
    ):
        app.add_exception_handler(kind, answer)


async def answer(request: Request, error: Exception) -> Response:
    match error:
        case InputError():
            return problem(request, 422, str(error))
        case RequestValidationError():
            return problem(request, 422, _describe(error))
        case NotSignedInError() if not request.scope["path"].startswith(("/api/", "/metrics")):
            return see(login_address(request))
        case NotSignedInError():
            return problem(request, 401, str(error), {"WWW-Authenticate": "Bearer"})
        case TooOftenError():
            return problem(request, 429, str(error), {"Retry-After": str(error.seconds)})
        case RefusalError():
            return problem(request, error.status, str(error))
        case HTTPException(status_code=404) if request.scope["path"].startswith("/api/"):
            return problem(request, 404, "Nothing is at this address. /docs lists every call.")
        case HTTPException(status_code=404):
            return problem(request, 404, "Nothing is at this address.")
        case HTTPException():
            return problem(request, error.status_code, error.detail, error.headers)
    logger.warning("A request was refused: %s", error)
    status = 507 if isinstance(error, DiskFullError) else 503
    return problem(request, status, str(error), {"Retry-After": "2"})


def _describe(error: RequestValidationError) -> str:
    faults = error.errors()
    if faults[0]["type"] == "json_invalid":
        return f"The body is not valid JSON: {faults[0]['ctx']['error']}."
    if isinstance(error.body, bytes):
        return "Send the body as JSON, with the header 'Content-Type: application/json'."
    return describe_faults(faults)
