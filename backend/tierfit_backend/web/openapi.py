"""Adds to the API's description the headers that no single route declares."""

from functools import cache
from typing import Any

from fastapi import FastAPI

_IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "Repeating the request with the same key within 24 hours creates nothing new.",
    "schema": {"type": "string", "maxLength": 200},
}


def describe_common_headers(app: FastAPI, *, login: bool) -> None:
    describe = app.openapi

    @cache
    def describe_fully() -> dict[str, Any]:
        document = describe()
        for operations in document["paths"].values():
            post = operations.get("post")
            if post and {"201", "202"} & set(post["responses"]):
                post.setdefault("parameters", []).append(_IDEMPOTENCY_KEY)
        if login:
            document["components"]["securitySchemes"] = {
                "token": {"type": "http", "scheme": "bearer"}
            }
            document["security"] = [{"token": []}]
        return document

    app.openapi = describe_fully  # type: ignore[method-assign]
