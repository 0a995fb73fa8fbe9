"""Example requests for the API's description. Each works on the example data.

Without them Swagger UI makes up a value for every key, such as 1000 for `footer_rows`.
"""

from typing import Any

DATASET_ID, FIT_ID, OTHER_FIT_ID, PROJECT_ID = "DATASET_ID", "FIT_ID", "OTHER_FIT_ID", "PROJECT_ID"

INTRODUCTION = (
    "The examples are written for the example data: open it on the start page, or upload the file "
    f"from `tierfit example`. Replace words in capitals, such as `{DATASET_ID}`, by the `id` from "
    "an earlier answer."
)

_SPEC = {"formula": "score ~ ses * sex + (1 | school)"}

# By path. A body that is not listed needs no key, and its example is empty.
BODIES: dict[str, dict[str, Any]] = {
    "/datasets": {"name": "Trial", "rows": [{"dose": "low", "y": 1.5}, {"dose": "high", "y": 2.5}]},
    "/datasets/{dataset_id}": {"name": "Schools"},
    "/datasets/{dataset_id}/report": {
        "title": "Background and achievement",
        "items": [{"kind": "methods"}, {"kind": "models", "fit_ids": [FIT_ID, OTHER_FIT_ID]}],
    },
    "/datasets/{dataset_id}/derived": {"steps": [{"op": "filter", "condition": "ses > -2"}]},
    "/datasets/{dataset_id}/move": {"project_id": PROJECT_ID},
    "/fits": {"dataset_id": DATASET_ID, "spec": _SPEC},
    "/fits/{fit_id}/bootstraps": {"replicates": 200, "seed": 1},
    "/comparisons": {"fit_ids": [FIT_ID, OTHER_FIT_ID]},
    "/batches": {"dataset_id": DATASET_ID, "spec": _SPEC, "by": "sector"},
    "/studies": {"fit_id": FIT_ID, "generator": {"kind": "fitted", "groups": 20}, "replicates": 20},
    "/study-presets/{name}/studies": {"replicates": 2, "seed": 1},
    "/jobs/{job_id}": {"name": "Final model"},
    "/power": {"groups": 40, "size": 25, "icc": 0.15, "effect_size": 0.3},
    "/power/nominal": {"groups": 60, "size": 25, "icc": 0.25},
    "/projects": {"name": "Reading study"},
    "/projects/{project_id}/members/{member}": {"role": "viewer"},
}
