"""The form that simulates studies like a fitted one."""

from dataclasses import replace
from typing import Any

from tierfit.model.build import build_design
from tierfit.model.design import INTERCEPT
from tierfit.model.formula import read_formula
from tierfit.schemas.generators import MAX_ROWS
from tierfit.schemas.studies import StudyRequest
from tierfit.simulation.studies.source import nests_every_row
from tierfit_backend.context import Context
from tierfit_backend.fits.checks import table_to_check
from tierfit_backend.planner import settings
from tierfit_backend.results.procedure import Procedure
from tierfit_backend.results.runs import Run
from tierfit_backend.results.terms import FitTerms
from tierfit_backend.studies.service import create_study
from tierfit_backend.web.forms import Field, Form
from tierfit_worker.store.tables import Job

_MOST_EFFECTS = 100
_FEWEST_GROUPS = 4
_WITH_THE_MODEL = ("source", "fitted")
_SOURCE = Field(
    "source",
    ("generator", "kind"),
    "Data from",
    "select",
    choices={"fitted": "This model"},
    default="fitted",
    required=True,
)
_NOT_NESTED = (
    "Its groups are crossed, or some rows have none, so every simulated data set keeps the fitted "
    "rows. For other numbers of crossed groups, use “Your own study”, under Power."
)
_SUBSAMPLES = "Subsamples keep the real outcomes, and show how fewer of your groups would do."


class StudyProcedure(Procedure):
    name = "study"
    title = "Power from this model"
    help = "Simulates studies like this one, and fits each of them."
    action = "Simulate"

    def applies(self, terms: FitTerms) -> bool:
        return bool(terms.groups) and terms.result.converged

    def options_of(self, run: Run) -> dict[str, Any]:
        request = run.request["plan"]["request"]
        rivals = [
            "single_level" if each.get("single_level") else each.get("method")
            for each in request.get("estimators", [])[1:]
        ]
        grid = {"groups": None} | request.get("grid", {})
        is_subsample = request["generator"].get("kind") == "subsample"
        options = {key: value for key, value in request.items() if value is not None}
        options |= {"grid": {}, "subsample": grid} if is_subsample else {"grid": grid}
        return options | {"rivals": rivals}

    def fields(self, context: Context, terms: FitTerms) -> list[Field]:
        estimated = {c.term: c.estimate for c in terms.result.fixed if c.estimate is not None}
        offered = list(estimated)[:_MOST_EFFECTS]
        effects = [
            Field(
                f"effect-{number}",
                ("generator", "coefficients", term),
                term,
                "number",
                f"If left empty: the estimate, {estimated[term]:.3g}.",
                limits={"step": "any"},
                section="True effects",
                only_with=_WITH_THE_MODEL,
            )
            for number, term in enumerate(offered)
            if term != INTERCEPT
        ]
        is_nested = _nests_every_row(context, terms)
        return [
            *(_design_fields(terms) if is_nested else [replace(_SOURCE, help=_NOT_NESTED)]),
            *settings.goal_fields(offered, "All, or those you set"),
            *effects,
            *settings.run_fields(replicates=500),
            settings.estimator_field(terms.result.family),
        ]

    def start(self, context: Context, terms: FitTerms, form: Form) -> Job:
        request = form.parse(StudyRequest, _as_study)
        with settings.in_the_forms_words(form):
            return create_study(context, request=request, fit_id=terms.fit.id)


def _nests_every_row(context: Context, terms: FitTerms) -> bool:
    spec = terms.fit.spec
    if len(terms.groups) == 1 and not read_formula(spec.formula).optional:
        return True
    with table_to_check(context, terms.dataset.id) as table:
        return nests_every_row(build_design(table, spec))


def _design_fields(terms: FitTerms) -> list[Field]:
    """Return the choice of source, with the numbers of groups that each source can give."""
    count = min(terms.result.n_groups.values())
    most = MAX_ROWS * count // terms.result.n_obs
    tried = {min(max(_FEWEST_GROUPS, groups), most) for groups in (count // 2, count, 2 * count)}
    groups, size = settings.grid_fields(sorted(tried), None)
    # One row in each group would leave nothing to tell the groups from the residual.
    size = replace(size, counts=range(2, MAX_ROWS + 1))
    if len(terms.groups) > 1:
        size = replace(size, label="Members of each lowest group")
    fields = [replace(field, only_with=_WITH_THE_MODEL) for field in (groups, size)]
    if count <= _FEWEST_GROUPS:
        return [_SOURCE, *fields]
    subsample = replace(
        groups,
        name="subsample",
        path=("subsample", "groups"),
        label="Groups in each subsample",
        help=f"Fewer than the {count:,} that you have. Several values give a curve.",
        default=sorted({max(_FEWEST_GROUPS, groups) for groups in (count // 4, count // 2)}),
        required=True,
        counts=range(2, count),
        only_with=("source", "subsample"),
    )
    choices = {**_SOURCE.choices, "subsample": "Subsamples of the groups"}
    return [replace(_SOURCE, choices=choices, help=_SUBSAMPLES), *fields, subsample]


def _as_study(options: dict[str, Any]) -> dict[str, Any]:
    if "subsample" in options:
        options["grid"] = options.pop("subsample")
    return settings.with_estimators(options)
