"""The example of each call in the API's description.

Without them Swagger UI makes up a value for every key, such as 1000 for `footer_rows`.
"""

from typing import Any

from tierfit.analyses import ANALYSES, Analysis
from tierfit_backend.examples.catalogue import (
    BATCH,
    BOOTSTRAP,
    EXAMPLE,
    PROJECT_NAME,
    SECOND,
    SHARED,
    SPARE,
    SPECS,
    STUDY,
)

INTRODUCTION = f"""\
Press **Try it out** and then **Execute** on any call, in any order. On a server with login, first
give an API token under **Authorize**.

The id `{EXAMPLE}` stands for your own copy of the example data, or of a result computed from it.
It is made on first use, in a project called "{PROJECT_NAME}". Calls that delete, move or cancel
take `{SPARE}`, which is a new copy each time. For your own data, put the `id` from an earlier
answer in its place.

One value may stand for a list of one, and `[]` for an empty object.
"""

# By operation id. A body that is not listed needs no key, and its example is empty.
BODIES: dict[str, dict[str, Any]] = {
    "upload_dataset": {
        "name": "Six pupils",
        "project_id": EXAMPLE,
        "rows": {"school": ["A", "A", "A", "B", "B", "B"], "score": [48, 52, 50, 57, 61, 55]},
    },
    "rename_dataset": {"name": "Schools"},
    "replace_report": {
        "title": "Background and achievement",
        "items": [{"kind": "methods"}, {"kind": "models", "fit_ids": [SECOND, EXAMPLE]}],
    },
    "derive_dataset": {"steps": [{"op": "filter", "condition": "ses > -2"}]},
    "move_dataset": {"project_id": SECOND},
    "create_fit": {"dataset_id": EXAMPLE, "spec": {"formula": SPECS[EXAMPLE].formula}},
    "create_contrasts": {"contrasts": [{"weights": {"ses": 1, "ses:sex[girl]": 1}}]},
    "create_marginal_means": {"factors": ["sex"], "at": {"ses": [0]}},
    "create_predictions": {"rows": {"ses": [-1, 1], "sex": ["boy", "girl"]}, "groups": "typical"},
    "create_bootstrap": BOOTSTRAP,
    "create_comparison": {"fit_ids": [SECOND, EXAMPLE]},
    "create_batch": {"dataset_id": EXAMPLE, **BATCH},
    "create_study": {"fit_id": EXAMPLE, **STUDY},
    "create_preset_study": {"replicates": 2, "seed": 1, "project_id": EXAMPLE},
    "rename_job": {"name": "Final model"},
    "compute_power": {"groups": 40, "size": 25, "icc": 0.15, "effect_size": 0.3},
    "compute_nominal_power": {"groups": 60, "size": 25, "icc": 0.25},
    "create_project": {"name": "Reading study"},
    "share_project": {"role": "viewer"},
}

# No account can have this name, so the example gives nobody access.
_NOBODY = "name of a user"


def _suitable_fit(analysis: Analysis) -> str:
    return next(name for name, spec in SPECS.items() if spec.family in analysis.families)


# By operation id, the parameters that do not follow `parameter_example`'s rules.
_PARAMETERS: dict[str, dict[str, str]] = {
    **{f"create_{name}": {"fit_id": _suitable_fit(entry)} for name, entry in ANALYSES.items()},
    "move_dataset": {"dataset_id": SPARE},
    "cancel_job": {"job_id": SPARE},
    "create_preset_study": {"name": "kamali"},
    "read_plot": {"name": "coefficients"},
    "read_result_table": {"name": "coefficients"},
    "read_export": {"name": "word"},
    "export_report": {"name": "word"},
    "share_project": {"project_id": SHARED, "member": _NOBODY},
    "unshare_project": {"project_id": SHARED, "member": _NOBODY},
}


def parameter_example(method: str, operation_id: str, parameter: dict[str, Any]) -> Any:
    """Return the example of a parameter in an OpenAPI operation, or None to leave it out."""
    name = parameter["name"]
    if name in _PARAMETERS.get(operation_id, {}):
        return _PARAMETERS[operation_id][name]
    if parameter["in"] == "path" and name.endswith("_id"):
        return SPARE if method == "delete" else EXAMPLE
    return 60 if name == "wait" else None
