"""A specification with some of its keys changed."""

from collections.abc import Mapping
from typing import Any

from tierfit.model.columns.inputs import columns_read
from tierfit.model.formula import read_formula
from tierfit.model.formula.editing import edited_formula
from tierfit.model.formula.further_inputs import all_predictors
from tierfit.model.spec import Spec, parse_spec

_CHOOSING_METHODS = ("reml", "ml")


def changed_spec(spec: Spec, formula: str | None, keys: Mapping[str, Any]) -> Spec:
    """Return the specification with these keys, and a formula in which dots stand for its own.

    A key that is None returns to its default. What the old one says about a variable goes when the
    model no longer has that variable.
    """
    reset = {key for key, value in keys.items() if value is None and key in Spec.model_fields}
    changes = {key: value for key, value in keys.items() if key not in reset}
    if formula is not None:
        is_text = isinstance(formula, str)  # Anything else is refused with the other keys.
        changes["formula"] = edited_formula(spec.formula, formula) if is_text else formula
    kept = spec.model_dump(exclude_unset=True, exclude=reset | _overruled(spec, changes))
    new = parse_spec(**kept | changes)
    gone = _variables(spec) - _variables(new)
    for key in ("coding", "plausible_values"):
        if key in kept:
            kept[key] = {name: value for name, value in kept[key].items() if name not in gone}
    return parse_spec(**kept | changes)


def _overruled(spec: Spec, changes: Mapping[str, Any]) -> set[str]:
    """Both `method` and `reml` can choose between REML and ML. The newer choice holds."""
    if changes.get("method") in _CHOOSING_METHODS:
        return {"reml"}
    return {"method"} if "reml" in changes and spec.method in _CHOOSING_METHODS else set()


def _variables(spec: Spec) -> set[str]:
    predictors = all_predictors(read_formula(spec.formula), spec)
    return columns_read(spec) | {node.label for node in predictors}
