"""Adds to the API's description what no single route declares: headers and example requests."""

from functools import cache
from typing import Any

from fastapi import FastAPI

from tierfit_backend.web.api_examples import BODIES, INTRODUCTION
from tierfit_backend.web.problems import API

_IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "Repeating the request with the same key within 24 hours creates nothing new.",
    "schema": {"type": "string", "maxLength": 200},
}


def complete_description(app: FastAPI, *, login: bool) -> None:
    """Make `/openapi.json` give the common headers, and an example of each request's body."""
    describe = app.openapi

    @cache
    def describe_fully() -> dict[str, Any]:
        document = describe()
        document["info"]["description"] = INTRODUCTION
        for path, operations in document["paths"].items():
            for method, operation in operations.items():
                if method == "post" and {"201", "202"} & set(operation["responses"]):
                    operation.setdefault("parameters", []).append(_IDEMPOTENCY_KEY)
                content = operation.get("requestBody", {}).get("content", {})
                if body := content.get("application/json"):
                    body["example"] = BODIES.get(path.removeprefix(API), {})
                if form := content.get("multipart/form-data"):
                    name = form["schema"]["$ref"].rpartition("/")[2]
                    _leave_options_empty(document["components"]["schemas"][name])
        if login:
            document["components"]["securitySchemes"] = {
                "token": {"type": "http", "scheme": "bearer"}
            }
            document["security"] = [{"token": []}]
        return document

    app.openapi = describe_fully  # type: ignore[method-assign]


def _leave_options_empty(form: dict[str, Any]) -> None:
    """An empty field is no choice, and Swagger UI fills in any field that lacks an example."""
    for name, field in form["properties"].items():
        if name not in form["required"]:
            field["anyOf"].append({"const": ""})
            field["examples"] = [""]
