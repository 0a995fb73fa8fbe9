from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response

from tierfit.errors import InputError
from tierfit.model.spec import Spec
from tierfit.report.exports.document import document_of
from tierfit.report.exports.registry import find_export
from tierfit.schemas.power import PowerRequest, PowerResult
from tierfit.schemas.studies import StudyRequest
from tierfit.simulation.studies.presets import PRESETS
from tierfit_backend.access import Window
from tierfit_backend.context import Context
from tierfit_backend.datasets.service import may_edit
from tierfit_backend.jobs.service import get_job
from tierfit_backend.planner import own_study, settings, trial
from tierfit_backend.planner.describe import PAPERS, study_facts, study_title
from tierfit_backend.results.runs import view_of_run
from tierfit_backend.studies import service
from tierfit_backend.studies.schemas import PresetName, StudySummary
from tierfit_backend.web.dependencies import CurrentContext, Paging
from tierfit_backend.web.downloads import attachment
from tierfit_backend.web.forms import Entries, Form, SentForm
from tierfit_backend.web.templates import render, see
from tierfit_worker.jobs.views import view_of

router = APIRouter()

Shape = Callable[[dict[str, Any]], dict[str, Any]]


@router.get("/power")
def show_power(request: Request) -> Response:
    form, result = Form(trial.closed_form_fields()).fill(request.query_params), None
    try:
        result = _power(form)
    except InputError as error:
        form.error = str(error)
    return render(
        request,
        "planner/closed_form.html",
        form=form,
        result=result,
        view=result and view_of(result),
        query=urlencode(form.texts, doseq=True),
    )


@router.get("/power/exports/{name}")
def export_power(request: Request, name: str) -> Response:
    form, export = Form(trial.closed_form_fields()).fill(request.query_params), find_export(name)
    content = export.write(document_of(_power(form)))
    return attachment(content, export.media_type, f"power.{export.extension}")


@router.get("/power/simulation")
def show_trial(request: Request, context: CurrentContext) -> Response:
    form = _trial_form(context).fill(request.query_params)
    return render(request, "planner/trial.html", form=form)


@router.post("/power/simulation")
def simulate_trial(request: Request, entries: SentForm, context: CurrentContext) -> Response:
    form = _trial_form(context).fill(entries)
    with suppress(InputError):
        return _start(
            context, form, lambda found: trial.as_study(form.part("trial", trial.Trial), found)
        )
    return render(request, "planner/trial.html", status=422, form=form)


@router.get("/studies")
def show_studies(request: Request, window: Paging, context: CurrentContext) -> Response:
    return _studies_page(request, context, window, _preset_forms(context))


@router.post("/studies/presets/{name}")
def repeat_paper(
    request: Request, name: PresetName, entries: SentForm, context: CurrentContext
) -> Response:
    forms = _preset_forms(context)
    with suppress(InputError):
        return _start(context, forms[name].fill(entries), lambda found: PRESETS[name]() | found)
    return _studies_page(request, context, Window(), forms, status=422)


@router.get("/studies/new")
def show_own_study(request: Request, context: CurrentContext) -> Response:
    model, _, form = _own_forms(context, request.query_params)
    return render(request, "planner/own_study.html", model=model, form=form)


@router.post("/studies/new")
def run_own_study(request: Request, entries: SentForm, context: CurrentContext) -> Response:
    model, spec, form = _own_forms(context, entries)
    if spec and form:
        with suppress(InputError):
            return _start(context, form, partial(own_study.as_study, spec))
    return render(request, "planner/own_study.html", status=422, model=model, form=form)


@router.get("/studies/{study_id}")
def show_study(request: Request, study_id: str, context: CurrentContext) -> Response:
    job = get_job(context, job_id=study_id, kind=service.KIND, with_result=False)
    study = StudySummary.model_validate(job)
    return render(
        request,
        "planner/study.html",
        study=study,
        title=study_title(study.request),
        facts=study_facts(study.request),
        view=view_of_run(context, study) if study.status == "succeeded" else None,
        editable=may_edit(context, project_id=study.project_id),
    )


def _power(form: Form) -> PowerResult:
    # It loads SciPy, which would delay the server's first page.
    from tierfit.simulation.power.trials import trial_power

    return trial_power(form.parse(PowerRequest))


def _start(context: Context, form: Form, shape: Shape) -> Response:
    """A refusal is left in the form as well as raised."""

    def without_project(options: dict[str, Any]) -> dict[str, Any]:
        return shape({key: options[key] for key in options.keys() - {"project_id"}})

    project_id = form.options().get("project_id")
    try:
        request = form.parse(StudyRequest, without_project)
        study = service.create_study(context, request=request, project_id=project_id)
    except InputError as error:
        form.error = str(error)
        raise
    return see(f"/studies/{study.id}")


def _trial_form(context: Context) -> Form:
    return Form([*trial.simulation_fields(), *settings.project_fields(context)])


def _preset_forms(context: Context) -> dict[str, Form]:
    projects, keys = settings.project_fields(context), ("replicates", "seed")
    return {
        name: Form([*settings.run_fields(keys, **make()), *projects])
        for name, make in PRESETS.items()
    }


def _own_forms(context: Context, entries: Entries) -> tuple[Form, Spec | None, Form | None]:
    """The model's form; and if that is sound, the model and the form of its true values."""
    model = Form(own_study.model_fields()).fill(entries)
    try:
        spec = model.parse(Spec)
        fields = [*own_study.study_fields(spec), *settings.project_fields(context)]
    except InputError as error:
        model.error = str(error)
        return model, None, None
    return model, spec, Form(fields).fill(entries)


def _studies_page(
    request: Request, context: Context, window: Window, forms: dict[str, Form], status: int = 200
) -> Response:
    studies = service.list_studies(context, window=window)
    titles = {each.id: study_title(each.request) for each in studies.items}
    values = {"forms": forms, "studies": studies, "titles": titles, "papers": PAPERS}
    return render(request, "planner/studies.html", status=status, **values)
