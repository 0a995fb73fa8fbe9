"""The fields that every form for a study shares."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tierfit.schemas.studies import StudyRequest
from tierfit_backend.access import Window
from tierfit_backend.context import Context
from tierfit_backend.projects.service import list_projects
from tierfit_backend.web.forms import Field, schema_fields

SECTION = "Simulation settings"
_SINGLE_LEVEL = {"name": "single-level", "single_level": True}


def run_fields(
    keys: Sequence[str] = ("replicates", "alpha", "seed"), **defaults: Any
) -> list[Field]:
    return [
        replace(each, section=SECTION, default=defaults.get(each.name, each.default))
        for each in schema_fields(StudyRequest)
        if each.name in keys
    ]


def grid_fields(groups: Sequence[int], size: Sequence[int] | None) -> list[Field]:
    """Without a `size` there are data, whose own design stands where a field is left empty."""
    help = "Several values give a curve." + " If left empty: as in the data." * (size is None)
    shared: dict[str, Any] = {"help": help, "required": size is not None, "whole": True}
    return [
        Field(key, ("grid", key), label, "numbers", default=default and list(default), **shared)
        for key, label, default in (
            ("groups", "Numbers of groups", groups),
            ("size", "Members of each group", size),
        )
    ]


def estimator_field(family: str) -> Field:
    choices = {"single_level": "A single-level model, which ignores the groups"}
    if family == "gaussian":
        choices |= {"ml": "Maximum likelihood", "em": "EM"}
    else:
        choices |= {"laplace": "Laplace approximation"}
    if family in ("binomial", "poisson"):
        choices |= {"mql": "MQL", "pql": "PQL"}
    label = "Compare the default estimator with"
    return Field("rivals", ("rivals",), label, "checks", choices=choices, section=SECTION)


def with_estimators(options: dict[str, Any]) -> dict[str, Any]:
    """The ticks of `estimator_field` as a request's estimators."""
    rivals = [
        _SINGLE_LEVEL if name == "single_level" else {"method": name}
        for name in options.get("rivals", ())
    ]
    return {key: options[key] for key in options.keys() - {"rivals"}} | {
        "estimators": [{}, *rivals]
    }


def project_fields(context: Context) -> list[Field]:
    """A choice of project, if the caller may add to several."""
    projects = list_projects(context, window=Window(limit=200)).items
    names = {each.id: each.name for each in projects if each.role != "viewer"}
    field = Field(
        "project_id",
        ("project_id",),
        "Project",
        "select",
        choices=names,
        default=context.caller.user_id,
        section=SECTION,
    )
    return [field] if len(names) > 1 else []
