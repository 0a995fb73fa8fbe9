"""The fields of one's own study that say how its rows are made: the groups and the predictors."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from tierfit.families import FAMILIES
from tierfit.model.formula import Formula, read_formula
from tierfit.model.formula.syntax import Node
from tierfit.model.spec import Spec
from tierfit.report.study_generators import predictor_level
from tierfit.schemas.generators import FormulaGenerator, Predictor, generator_keys
from tierfit.schemas.layout import Layout, categorical_columns, predictor_columns
from tierfit_backend.planner import settings
from tierfit_backend.planner.typed_values import field_name, groups_field_name
from tierfit_backend.web.forms import Entries, Field, schema_fields, within

_KINDS = {
    "normal": "Normal",
    "uniform": "Uniform over a range",
    "arms": "Arms or categories",
    "binary": "0 or 1 at random",
    "time": "Time points",
}
_KEYS_OF_A_KIND: dict[str, dict[str, dict[str, Any]]] = {
    "normal": {"mean": {"label": "Mean"}, "sd": {"label": "SD"}},
    "uniform": {
        "low": {"label": "Least value", "default": 1},
        "high": {"label": "Greatest value", "default": 10},
    },
    "arms": {"arms": {"label": "Number of arms"}, "share": {"label": "Share in arm 1"}},
    "binary": {"share": {"label": "Share of ones"}},
    "time": {"times": {"label": "Time points", "help": "If left empty: 0, 1, 2 and so on."}},
}
# How the form asks for each key that completes a family's distribution, apart from trials.
_FAMILY_FIELDS: dict[str, dict[str, Any]] = {
    "residual_variance": {"default": 1},
    "thresholds": {"default": [-1, 1], "help": "One fewer than the categories."},
    "categories": {"default": 3, "label": "Categories of the outcome"},
    "dispersion": {"default": 2},
}


def design_fields(spec: Spec, layout: Layout, entries: Entries) -> list[Field]:
    """Return the fields, which for a predictor depend on the kind that the `entries` give it."""
    formula = read_formula(spec.formula)
    own_keys = generator_keys(FAMILIES[spec.family])
    keys = {key: changes for key, changes in _FAMILY_FIELDS.items() if key in own_keys}
    if layout.inner:
        label = f"Subgroups ({layout.inner}) in each {layout.outer}"
        keys = {"subgroups": {"default": 3, "label": label}} | keys
    if formula.outcome.calls("cbind"):
        keys["trials"] = {"default": 10, "label": "Trials in each row"}
    generator = {field.name: field for field in schema_fields(FormulaGenerator)}
    fields = _size_fields(layout)
    for key, changes in keys.items():
        plain = replace(generator[key], help="", required=True, path=("generator", key))
        fields.append(replace(plain, **changes))
    for name in predictor_columns(formula):
        fields += _predictor_fields(name, formula, layout, entries)
    return fields


def departure_fields() -> list[Field]:
    """Return the fields for the ways in which real data depart from a plain design."""
    return within(
        "generator",
        schema_fields(FormulaGenerator),
        only=["size_cv", "effects", "effects_df"],
        section="Unequal groups and non-normal effects",
    )


def _size_fields(layout: Layout) -> list[Field]:
    groups, size = settings.grid_fields([10, 30], [20])
    if not layout.is_crossed:
        return [groups, replace(size, label="Members of each subgroup") if layout.inner else size]
    counts = [
        replace(
            groups,
            name=groups_field_name(top, layout.tops),
            path=("grid", f"groups.{top}"),
            label=f"Numbers of groups ({top})",
            default=[20],
        )
        for top in layout.tops
    ]
    label, help = "Rows in each combination", f"Of {' and '.join(layout.lowest)}."
    return [*counts, replace(size, name="repeats", label=label, help=help, default=[1])]


def _predictor_fields(name: str, formula: Formula, layout: Layout, entries: Entries) -> list[Field]:
    is_categorical = name in categorical_columns(formula, layout)
    unsuitable = set()
    if is_categorical:
        unsuitable = {"normal", "uniform"}
    elif any(name in _under_log_or_root(node) for node in (*formula.predictors, *formula.offsets)):
        unsuitable = {"normal"}
    kinds = {kind: label for kind, label in _KINDS.items() if kind not in unsuitable}
    usual = next(iter(kinds))
    kind = typed if (typed := entries.get(field_name("kind", name))) in kinds else usual

    levels = {column or "": predictor_level(column, layout) for column in (None, *layout.columns)}
    fields = [
        Field("kind", ("kind",), f"Values of {name}", "select", "", kinds, usual, required=True),
        Field("level", ("level",), f"{name} varies", "select", "", levels, default=""),
    ]
    keys = dict(_KEYS_OF_A_KIND[kind])
    if kind == "arms":
        count = 3 if is_categorical else 2
        keys["arms"] = keys["arms"] | {"default": count}
        if entries.get(field_name("arms", name), str(count)).strip() != "2":
            del keys["share"]
    schema = {field.name: replace(field, help="") for field in schema_fields(Predictor)}
    fields += [replace(schema[key], **changes) for key, changes in keys.items()]
    return [
        replace(
            field,
            name=field_name(field.name, name),
            path=("generator", "predictors", name, *field.path),
            section=f"Predictor {name}",
        )
        for field in fields
    ]


def _under_log_or_root(node: Node) -> Iterator[str]:
    """Yield the columns that a logarithm or a square root reads, which must not be negative."""
    if node.calls("log", "log2", "log10", "sqrt"):
        yield from node.columns()
    else:
        for operand in node.operands:
            yield from _under_log_or_root(operand)
