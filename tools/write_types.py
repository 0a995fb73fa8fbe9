"""Writes the static types of the library's keywords from the requests' schemas: `make types`.

The schemas take some of their keys and values from registries, which a type checker cannot read.
"""

import subprocess
import sys
import textwrap
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel, JsonValue

from tierfit.analyses import ANALYSES, Analysis
from tierfit.model.spec import Spec
from tierfit.schemas.bootstrap import BootstrapRequest
from tierfit.schemas.power import PowerRequest
from tierfit.schemas.predictions import PredictionsRequest
from tierfit.schemas.studies import StudyRequest

ROOT = Path(__file__).parents[1]
LIBRARY = ROOT / "core/tierfit/library"

_NOTICE = "`make types` writes this file from the schemas. Do not edit it."
_KEYWORDS: dict[str, type[BaseModel]] = {
    "SpecKeys": Spec,
    "PredictionsKeys": PredictionsRequest,
    "BootstrapKeys": BootstrapRequest,
    "StudyKeys": StudyRequest,
    "PowerKeys": PowerRequest,
}
_WIDER = {
    # A number may name a category.
    "levels": dict[str, list[str | float]],
    "at": dict[str, list[str | float | date | timedelta]],
    "rows": dict[str, list[str | float | date | timedelta | None]] | None,
}


def sources() -> dict[Path, str]:
    """Return each file's path and what it should hold."""
    files = {"keywords.py": _keywords(), "analysis_methods.py": _analysis_methods()}
    return {LIBRARY / name: _tidied("\n".join(lines), name) for name, lines in files.items()}


def _keywords() -> Iterator[str]:
    yield f'"""The keywords of the library\'s calls, for type checkers.\n\n{_NOTICE}\n"""\n'
    yield "from collections.abc import Collection, Mapping"
    yield "from datetime import date, timedelta"
    yield "from typing import Any, Literal, Required, TypedDict"
    yield "from pydantic import BaseModel"
    for name, schema in _KEYWORDS.items():
        yield f"class {name}(TypedDict, total=False):"
        for key, field in schema.model_fields.items():
            if key == "formula":  # It is an argument of its own.
                continue
            kind = _accepted(_WIDER.get(key, field.annotation))
            # A study's keywords only replace those of its request.
            is_required = field.is_required() and schema is not StudyRequest
            yield f"    {key}: {f'Required[{kind}]' if is_required else kind}"
            if field.description:
                yield _docstring([field.description], 4)


def _analysis_methods() -> Iterator[str]:
    analyses = [analysis for analysis in ANALYSES.values() if analysis.name != "predictions"]
    yield f'"""Each analysis as a method of a fit.\n\n{_NOTICE}\n"""\n'
    yield "from typing import TYPE_CHECKING"
    yield "from tierfit.library.signatures import AnalysisMethod"
    yield "if TYPE_CHECKING:"
    yield "    from collections.abc import Collection, Mapping"
    yield "    from datetime import date, timedelta"
    yield "    from typing import Any, Literal"
    yield "    from pydantic import BaseModel"
    for analysis in analyses:
        yield f"    from {analysis.result.__module__} import {analysis.result.__name__}"
    yield "class AnalysisMethods:"
    yield '    """Type checkers and editors read the first half, and Python runs the second."""'
    yield "    if TYPE_CHECKING:"
    for analysis in analyses:
        yield from _signature(analysis)
    yield "    else:"
    for analysis in analyses:
        yield f"        {analysis.name} = AnalysisMethod()"


def _signature(analysis: Analysis) -> Iterator[str]:
    fields = analysis.request.model_fields
    parameters = ["self", "*"] if fields else ["self"]
    for key, field in fields.items():
        default = "..." if field.default_factory else repr(field.default)
        parameters.append(f"{key}: {_accepted(_WIDER.get(key, field.annotation))} = {default}")
    yield f"        def {analysis.name}({', '.join(parameters)}) -> {analysis.result.__name__}:"
    described = [
        f"{key}: {field.description}" for key, field in fields.items() if field.description
    ]
    yield _docstring([analysis.help, *described], 12)


def _accepted(kind: Any) -> str:
    """Return the type of what a caller may pass, which is wider than what the schema keeps."""
    choices = dict.fromkeys(_choices(kind))
    return " | ".join(sorted(choices, key=lambda choice: choice == "None"))


def _choices(kind: Any) -> list[str]:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return _choices(arguments[0])
    if origin in (Union, UnionType):
        return [choice for argument in arguments for choice in _choices(argument)]
    if origin is Literal:
        return [f"Literal[{', '.join(map(repr, arguments))}]"]
    if origin in (list, tuple):
        entry = _accepted(arguments[0])
        # One entry may stand for its list, unless it is a list too.
        alone = [] if entry.startswith("Collection") else _choices(arguments[0])
        return [f"Collection[{entry}]", *alone]
    if origin is dict:
        return [f"Mapping[str, {_accepted(arguments[1])}]"]
    if kind in (Any, JsonValue):
        return ["Any"]
    if issubclass(kind, BaseModel):
        return ["Mapping[str, Any]", "BaseModel"]
    return ["None" if kind is NoneType else kind.__name__]


def _docstring(paragraphs: list[str], indent: int) -> str:
    margin = " " * indent
    text = "\n\n".join(textwrap.fill(paragraph, 94 - indent) for paragraph in paragraphs)
    end = "\n" if "\n" in text or text.endswith('"') else ""
    return textwrap.indent(f'"""{text}{end}"""', margin)


def _tidied(source: str, name: str) -> str:
    ruff = [sys.executable, "-m", "ruff"]
    where = ["--quiet", "--stdin-filename", str(LIBRARY / name), "-"]
    for step in (["format"], ["check", "--fix-only"], ["format"]):
        source = subprocess.check_output(
            [*ruff, *step, *where], input=source, cwd=ROOT, encoding="utf-8"
        )
    return source


if __name__ == "__main__":
    for path, source in sources().items():
        path.write_text(source, encoding="utf-8")
