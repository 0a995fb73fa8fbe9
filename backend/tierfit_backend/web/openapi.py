"""Adds to the API's description what no single route declares: headers, names and examples."""

import json
import re
from collections import Counter
from functools import cache
from typing import Any

from fastapi import FastAPI

from tierfit_backend.examples.requests import BODIES, INTRODUCTION, parameter_example
from tierfit_backend.web.problems import MEDIA_TYPE, Problem

_SCHEMAS = "#/components/schemas/"
_PROBLEM = {
    "description": "A problem document, whose `detail` names the cause.",
    "content": {MEDIA_TYPE: {"schema": {"$ref": f"{_SCHEMAS}Problem"}}},
}
ERRORS: dict[int | str, dict[str, Any]] = {"4XX": _PROBLEM, "5XX": _PROBLEM}

_IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "Repeating the request with the same key within 24 hours creates nothing new.",
    "schema": {"type": "string", "maxLength": 200},
}


def complete_description(app: FastAPI, *, login: bool) -> None:
    """Make `/openapi.json` give the common headers, readable names, and an example of each call."""
    describe = app.openapi

    @cache
    def describe_fully() -> dict[str, Any]:
        document = describe()
        document["info"]["description"] = INTRODUCTION
        schemas = document["components"]["schemas"]
        schemas["Problem"] = Problem.model_json_schema()
        for operations in document["paths"].values():
            for method, operation in operations.items():
                if method == "post" and {"201", "202"} & set(operation["responses"]):
                    operation.setdefault("parameters", []).append(_IDEMPOTENCY_KEY)
                _add_examples(method, operation, schemas)
        if login:
            document["components"]["securitySchemes"] = {
                "token": {"type": "http", "scheme": "bearer"}
            }
            document["security"] = [{"token": []}]
        return _with_titles_as_names(document)

    app.openapi = describe_fully  # type: ignore[method-assign]


def _add_examples(method: str, operation: dict[str, Any], schemas: dict[str, Any]) -> None:
    operation_id = operation["operationId"]
    for parameter in operation.get("parameters", []):
        if (example := parameter_example(method, operation_id, parameter)) is not None:
            parameter["example"] = example
    content = operation.get("requestBody", {}).get("content", {})
    if body := content.get("application/json"):
        body["example"] = BODIES.get(operation_id, {})
    if form := content.pop("multipart/form-data", None):
        _leave_options_empty(schemas[form["schema"]["$ref"].removeprefix(_SCHEMAS)])
        # Swagger UI offers the first kind of body, and a form cannot be sent until it has a file.
        content["multipart/form-data"] = form


def _leave_options_empty(form: dict[str, Any]) -> None:
    """An empty field is no choice, and Swagger UI fills in any field that lacks an example."""
    for name, field in form["properties"].items():
        if name not in form["required"]:
            field["anyOf"].append({"const": ""})
            field["examples"] = [""]


def _with_titles_as_names(document: dict[str, Any]) -> dict[str, Any]:
    """Name each schema by its title, where pydantic's own name spells out modules or generics."""
    schemas = document["components"]["schemas"]
    titles = {name: schema.get("title", name) for name, schema in schemas.items()}
    uses = Counter(titles.values())
    names = {name: title if uses[title] == 1 else name for name, title in titles.items()}
    document["components"]["schemas"] = {
        names[name]: schemas[name] for name in sorted(schemas, key=names.__getitem__)
    }
    reference = re.compile(rf'(?<="{_SCHEMAS})[^"]+')
    return json.loads(reference.sub(lambda match: names[match[0]], json.dumps(document)))
