"""The form for a study of any nested model: a field for each true value that its formula needs."""

from dataclasses import replace
from typing import Any

from tierfit.errors import InputError
from tierfit.model.design import INTERCEPT
from tierfit.model.formula import Terms, read_formula
from tierfit.model.spec import FamilyName, Spec
from tierfit.schemas.generators import FormulaGenerator, Predictor
from tierfit_backend.planner import settings
from tierfit_backend.web.forms import Field, schema_fields, within

_MOST_FIELDS = 300
_KINDS = {"normal": "Standard normal", "binary": "0 or 1 at random", "arms": "Two equal arms"}
_KINDS |= {"time": "Time: 0, 1, 2, …"}
_OF_A_FAMILY: dict[FamilyName, dict[str, Any]] = {
    "gaussian": {"residual_variance": 1},
    "ordinal": {"thresholds": [-1, 1]},
    "multinomial": {"categories": 3},
    "negative_binomial": {"dispersion": 2},
}


def model_fields() -> list[Field]:
    fields = schema_fields(
        Spec,
        formula={"default": "y ~ x * w + (1 + x | group)", "help": "Name the columns as you like."},
    )
    return [each for each in fields if each.name in ("formula", "family", "link")]


def study_fields(spec: Spec) -> list[Field]:
    formula = read_formula(spec.formula)
    if not formula.random:
        raise InputError("The model needs groups. Add a random term, such as (1 | group).")
    own = _OF_A_FAMILY.get(spec.family, {})
    own = own | {"subgroups": 3} if len(formula.random) > 1 else own
    own = own | {"trials": 10} if formula.outcome.calls("cbind") else own
    generator = [
        replace(each, default=own.get(each.name, each.default), help="")
        for each in schema_fields(FormulaGenerator, thresholds={"control": "numbers"})
    ]
    levels = [part.columns[-1] for part in formula.random]
    outcomes = {node.label for node in (formula.outcome, *formula.outcome.operands)}
    predictors = [name for name in formula.columns if name not in {*levels, *outcomes}]
    terms = _names(formula.fixed)
    if spec.family == "ordinal":  # its thresholds take the intercept's place
        terms = [term for term in terms if term != INTERCEPT]
    elif spec.family == "multinomial":
        terms = [f"{category}/{term}" for category in (2, 3) for term in terms]
    truths = [
        (term, ("coefficients", term), 0 if term.endswith(INTERCEPT) else 0.3) for term in terms
    ]
    variances: list[tuple[str, tuple[str | int, ...], float]] = []
    for level, part in zip(levels, formula.random, strict=True):
        effects = [name for side, _ in part.effects for name in _names(side)]
        if spec.family == "multinomial":
            variances.append((f"All effects over {level}", ("variances", level), 0.2))
            continue
        variances += [
            (f"{name} over {level}", ("variances", level, k), 0.05 if k else 0.2)
            for k, name in enumerate(effects)
        ]
    if len(truths) + len(variances) + 2 * len(predictors) > _MOST_FIELDS:
        raise InputError("This model has too many terms for a form. Use the REST API.")
    numbers = [
        Field(f"true-{k}", path, label, "number", "", {}, value, True, {"step": "any"})
        for k, (label, path, value) in enumerate([*truths, *variances])
    ]
    return [
        *settings.grid_fields([10, 30], [20]),
        *within("generator", generator, only=own.keys() - {"categories"}),
        *within("generator", numbers[: len(truths)], section="True coefficients"),
        *within("generator", numbers[len(truths) :], section="True variances"),
        *(each for k, name in enumerate(predictors) for each in _drawn(k, name, levels)),
        *within(
            "generator",
            generator,
            only=["size_cv", "effects", "effects_df"],
            section="Unequal groups and non-normal effects",
        ),
        *settings.run_fields(replicates=500),
        settings.estimator_field(spec.family),
    ]


def as_study(spec: Spec, options: dict[str, Any]) -> dict[str, Any]:
    model = spec.model_dump(include={"formula", "family", "link"})
    generator = model | _OF_A_FAMILY.get(spec.family, {}) | options.get("generator", {})
    return settings.with_estimators(options | {"generator": generator})


def _names(side: Terms) -> list[str]:
    names = [":".join(node.label for node in term) for term in side.terms]
    return [INTERCEPT] * side.intercept + names


def _drawn(number: int, name: str, levels: list[str]) -> list[Field]:
    place = ("generator", "predictors", name)
    return [
        Field(
            f"kind-{number}",
            (*place, "kind"),
            f"Values of {name}",
            "select",
            choices=_KINDS,
            default=Predictor().kind,
            required=True,
            section="Predictors",
        ),
        Field(
            f"level-{number}",
            (*place, "level"),
            f"{name} is constant within",
            "select",
            "If left empty: it varies between members.",
            {level: level for level in levels},
            section="Predictors",
        ),
    ]
