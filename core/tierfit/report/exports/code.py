"""A fit as a Python script and as calls of the REST API. Users' text is only ever a literal."""

import json
import shlex

from tierfit.report.exports.document import Document, Recipe


def as_python(document: Document) -> str:
    """Return a Python script that repeats the fit."""
    recipe = document.result(Recipe)
    imports = ["import tierfit"]
    table = repr(recipe.data_file)
    if options := recipe.read_options.model_dump(exclude_defaults=True):
        imports = [
            "from pathlib import Path\n",
            *imports,
            "from tierfit.tables.options import ReadOptions",
            "from tierfit.tables.read import read_table",
        ]
        keywords = ", ".join(f"{key}={value!r}" for key, value in options.items())
        table = f"read_table(Path({table}), options=ReadOptions({keywords})).table"
    spec = recipe.spec_keys() | {"null_models": True}
    arguments = [table, repr(spec.pop("formula")), *(f"{k}={v!r}" for k, v in spec.items())]
    call = ["fit = tierfit.fit(", *(f"    {argument}," for argument in arguments), ")"]
    return "\n".join([*imports, "", *call, "print(fit)", ""])


def as_curl(document: Document) -> str:
    """Return a shell script that uploads the data and repeats the fit through the REST API."""
    recipe = document.result(Recipe)
    # Within curl's own quotes, a comma or semicolon is part of the name.
    path = recipe.data_file.replace("\\", "\\\\").replace('"', '\\"')
    form = ["--form", f'file=@"{path}"']
    for key, value in recipe.read_options.model_dump(exclude_defaults=True).items():
        form += ["--form-string", f"{key}={value}"]
    spec = json.dumps(recipe.spec_keys(), ensure_ascii=False)
    rest = shlex.quote(f'", "spec": {spec}}}')
    return f"""#!/bin/sh
# On a server with accounts, set TIERFIT_TOKEN first.
set -eu
api={shlex.quote(recipe.server.rstrip("/") + "/api/v1")}
call() {{
  curl --silent --show-error --fail-with-body \\
    ${{TIERFIT_TOKEN:+--header "Authorization: Bearer $TIERFIT_TOKEN"}} "$@"
}}

upload=$(call "$api/datasets" {shlex.join(form)}) || {{ printf '%s\\n' "$upload" >&2; exit 1; }}
id=$(printf %s "$upload" | python3 -c 'import json, sys; print(json.load(sys.stdin)["id"])')

call "$api/fits?wait=60" --header 'Content-Type: application/json' \\
  --data-raw '{{"dataset_id": "'"$id"{rest}
"""
