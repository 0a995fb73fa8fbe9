"""A study's request in words."""

from functools import cache
from typing import Any

from tierfit.schemas.studies import StudyRequest
from tierfit.simulation.studies.presets import PRESETS, preset

PAPERS = {
    "kamali": "Kamali (1992)",
    "bassiri": "Bassiri (1988)",
    "wang": "Wang, Song and Wang (2017)",
}
_SOURCES = {
    "bassiri": "Bassiri's model",
    "fitted": "Studies like a fitted model",
    "subsample": "Subsamples of groups",
}
_STATED = {
    "family": "Family",
    "coefficients": "True coefficients",
    "variances": "True variances",
    "residual_variance": "Residual variance",
    "groups": "Groups",
    "subgroups": "Subgroups",
    "size": "Members of each",
    "size_cv": "Variation of the sizes",
}
_CONDITIONS_LISTED = 6


def study_title(request: StudyRequest) -> str:
    generator = request.generator
    for name in PRESETS:
        if _design(request) == _preset_design(name):
            return f"{PAPERS[name]}, repeated"
    return generator.formula if generator.kind == "formula" else _SOURCES[generator.kind]


def study_facts(request: StudyRequest) -> list[tuple[str, str]]:
    generator, facts = request.generator, []
    keys = [*request.grid, *(key for each in request.conditions for key in each)]
    varied = {key.partition(".")[0] for key in keys}
    if request.search:
        varied |= {"groups", "size"}
    stated = generator.model_dump()
    facts += [
        (label, _listed(stated[key]))
        for key, label in _STATED.items()
        if stated.get(key) and key not in varied
    ]
    facts += [(_STATED.get(key, key), _listed(values)) for key, values in request.grid.items()]
    if len(request.conditions) > _CONDITIONS_LISTED:
        facts.append(("Conditions", f"{len(request.conditions):,}"))
    else:
        facts += [(f"Condition {k}", _listed(c)) for k, c in enumerate(request.conditions, 1)]
    return [
        *facts,
        ("Estimators", "; ".join(each.label for each in request.estimators)),
        ("Data sets a condition", f"{request.replicates:,}"),
        ("Significance level", f"{request.alpha:g}"),
        ("Seed", str(request.seed)),
    ]


def _design(request: StudyRequest) -> dict[str, Any]:
    return request.model_dump(exclude={"replicates", "seed"})


@cache
def _preset_design(name: str) -> dict[str, Any]:
    return _design(preset(name))


def _listed(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key}: {_listed(each)}" for key, each in value.items())
    if isinstance(value, list):
        return ", ".join(map(_listed, value))
    return f"{value:.3g}" if isinstance(value, float) else str(value)
