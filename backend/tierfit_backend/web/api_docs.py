"""Swagger UI, started from a script file so that the content policy needs no exception."""

from fastapi import APIRouter, Request, Response

from tierfit_backend.web.templates import render

router = APIRouter()


@router.get("/docs")
def show_api_docs(request: Request) -> Response:
    return render(request, "api_docs.html")
