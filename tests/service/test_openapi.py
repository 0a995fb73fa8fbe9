"""The API's description changes only on purpose, and every request in it is lenient."""

import difflib
import json
import re

import pytest
from pydantic import BaseModel, ValidationError

from pinned_openapi import PINNED, as_pinned, describe

WRONG_SHAPES = {"list_type", "dict_type", "model_type", "model_attributes_type"}


@pytest.fixture(scope="module")
def document(site):
    return site.get("/openapi.json").json()


@pytest.fixture(scope="module")
def operations(document):
    return [operation for path in document["paths"].values() for operation in path.values()]


def test_the_description_is_the_pinned_one(document):
    pinned, served = PINNED.read_text("utf-8").splitlines(), as_pinned(document).splitlines()
    changes = list(difflib.unified_diff(pinned, served, "pinned", "served", lineterm=""))
    advice = "If these changes are meant, run `make openapi` and commit the file."
    assert not changes, "\n".join([advice, *changes[:200]])


def test_login_adds_only_the_token(document):
    with_login = describe(login=True)
    assert with_login.pop("security") == [{"token": []}]
    assert with_login["components"].pop("securitySchemes")["token"]["scheme"] == "bearer"
    assert with_login == document


def test_operations_have_plain_unique_ids_and_a_description(operations):
    ids = [operation["operationId"] for operation in operations]
    assert len(set(ids)) == len(ids)
    assert [name for name in ids if not re.fullmatch(r"[a-z]+(_[a-z0-9]+){1,3}", name)] == []
    undescribed = [operation for operation in operations if not operation.get("description")]
    assert [operation["operationId"] for operation in undescribed] == []


def test_schemas_have_plain_names(document):
    """Two models with one name need a `title` in the configuration of one."""
    schemas = document["components"]["schemas"]
    assert [name for name in schemas if not re.fullmatch(r"[A-Z][A-Za-z0-9]+", name)] == []
    assert names_in(document) <= set(schemas)


def names_in(node):
    return set(re.findall(r"#/components/schemas/([^\"]+)", json.dumps(node)))


def request_schemas(document, operations):
    """Return the schemas of the JSON bodies, with all those inside them, by name."""
    bodies = [operation.get("requestBody", {}).get("content", {}) for operation in operations]
    roots = [body["application/json"]["schema"] for body in bodies if "application/json" in body]
    found = {root["title"]: root for root in roots if "properties" in root}
    unread = names_in(roots)
    while unread:
        name = unread.pop()
        found[name] = document["components"]["schemas"][name]
        unread |= names_in(found[name]) - set(found)
    return {name: schema for name, schema in found.items() if "properties" in schema}


def models_under(base):
    for model in base.__subclasses__():
        yield model
        yield from models_under(model)


def lenient_values(schema):
    """Yield values with a scalar or an object in place of one list, or `[]` for one object."""
    forms = schema.get("anyOf") or schema.get("oneOf") or [schema]
    for form in forms:
        if form.get("type") == "array":
            items = form["items"]
            is_object = "oneOf" in items or "$ref" in items or items.get("type") == "object"
            yield {"key": 1} if is_object else 1
            yield from ([value] for value in lenient_values(items))
        elif form.get("type") == "object" or "$ref" in form:
            yield []
            if isinstance(values := form.get("additionalProperties"), dict):
                yield from ({"key": value} for value in lenient_values(values))


def wrong_shapes(model, keys):
    try:
        model.model_validate(keys)
    except ValidationError as error:
        return [fault["loc"] for fault in error.errors() if fault["type"] in WRONG_SHAPES]
    return []


def test_every_list_takes_one_value_and_every_object_an_empty_list(document, operations):
    models = {
        (model.model_config.get("title", model.__name__), frozenset(model.model_fields)): model
        for model in models_under(BaseModel)
    }
    tried, refused = set(), []
    for name, schema in request_schemas(document, operations).items():
        model = models[name, frozenset(schema["properties"])]
        requests = [[]]
        for key, field in schema["properties"].items():
            requests += [{key: value} for value in lenient_values(field)]
        tried |= {(name, json.dumps(keys)) for keys in requests}
        refused += [(name, keys) for keys in requests if wrong_shapes(model, keys)]
    assert refused == []
    assert {("Spec", '{"levels": {"key": 1}}'), ("Join", '{"on": 1}')} <= tried
