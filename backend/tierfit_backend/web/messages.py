"""The library's messages name keys as REST does. A page shows the controls' labels instead."""

import re

from tierfit.analyses import ANALYSES
from tierfit.tables.options import ReadOptions
from tierfit_backend.web.wording import CHOICES, METHOD_LABELS, label_of

# Where the control is not called after the key.
_PHRASES = {
    "set weight_kind to 'total'": "answer “Total”",
    "to sampling_weights": "under “Sampling weights”",
    "leave quadrature_points out": "leave “Quadrature points” empty",
    "Leave out null_formula": f"Leave “{label_of('null_formula')}” empty",
    "confirm it with not_missing": "edit the column to confirm it",
    "in `levels`": "under “Prepare”, “Edit a column”",
    "In `levels`": "Under “Reference levels”",
    "family negative_binomial": "negative binomial family",
}
_KEYS = [*ReadOptions.model_fields, "sampling_weights", "min_answered", "other_on"]
_NAMES = {key: label_of(key) for key in _KEYS} | {
    name: analysis.title for name, analysis in ANALYSES.items()
}
_PARTS = re.compile(
    rf"""(?P<phrase>{"|".join(re.escape(phrase) for phrase in _PHRASES)})
    | (?:`(?P<key>adjustment|at|by|contrasts|factors|groups|interval|reference|scale|trials)`)
      (?:\ to\ '(?P<value>\w+)')?
    | (?<=the\ method\ )'(?P<method>\w+)'
    | (?<=[oO]ption\ )(?P<option>{"|".join(ReadOptions.model_fields)})\b
    | \b(?P<name>{"|".join(name for name in _NAMES if "_" in name)})\b
    | (?<!\w)'[^']*'  # a user's own text, which stays as it is
    """,
    re.VERBOSE,
)


def as_on_page(message: str) -> str:
    return _PARTS.sub(_shown, message)


def _shown(part: re.Match[str]) -> str:
    if part["phrase"]:
        return _PHRASES[part["phrase"]]
    if key := part["key"]:
        value = part["value"] and CHOICES.get(part["value"], part["value"].capitalize())
        return f"“{label_of(key)}”" + (f" to “{value}”" if value else "")
    if method := part["method"]:
        return f"“{METHOD_LABELS.get(method, label_of(method))}”"
    name = part["option"] or part["name"]
    return f"“{_NAMES[name]}”" if name else part[0]
