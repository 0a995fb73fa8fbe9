"""The REST API's description as it is pinned in git. `make openapi` runs this to rewrite it."""

from pathlib import Path

import yaml
from yaml.representer import SafeRepresenter

from tierfit_backend.app import create_app
from tierfit_worker.settings import Settings

PINNED = Path(__file__).parent / "service" / "openapi.yaml"
# So that a diff has one line for each parameter, response or field.
_LEVELS_UNFOLDED = 5


def describe(*, login=False):
    return create_app(Settings(login=login), None).openapi()


def as_pinned(document):
    """Return the document as YAML, without the release's number and the schemas' titles."""
    info = {key: value for key, value in document["info"].items() if key != "version"}
    tree = SafeRepresenter(sort_keys=False).represent_data(
        _without_titles(document | {"info": info})
    )
    _fold(tree, _LEVELS_UNFOLDED)
    return yaml.serialize(tree, Dumper=yaml.CSafeDumper, width=1_000_000, allow_unicode=True)


def _fold(node, levels):
    """Put what lies deeper than `levels` on one line."""
    if isinstance(node, yaml.CollectionNode):
        is_mapping = isinstance(node, yaml.MappingNode)
        members = [value for _, value in node.value] if is_mapping else node.value
        is_flat = not is_mapping and all(isinstance(member, yaml.ScalarNode) for member in members)
        node.flow_style = levels <= 0 or is_flat
        for member in members:
            _fold(member, levels - 1)


def _without_titles(node):
    """A title only repeats its field's name. A field that is called `title` holds no text."""
    if isinstance(node, list):
        return [_without_titles(member) for member in node]
    if not isinstance(node, dict):
        return node
    return {
        key: value if key == "example" else _without_titles(value)
        for key, value in node.items()
        if not (key == "title" and isinstance(value, str))
    }


if __name__ == "__main__":
    PINNED.write_text(as_pinned(describe()), encoding="utf-8", newline="\n")
