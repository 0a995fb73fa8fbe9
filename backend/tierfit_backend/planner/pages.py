from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response

from tierfit.errors import InputError
from tierfit.report.exports.document import document_of
from tierfit.report.exports.registry import find_export
from tierfit.report.study_setup import setup_table
from tierfit.schemas.power import PowerRequest, PowerResult
from tierfit.schemas.studies import StudyRequest
from tierfit.simulation.studies.presets import PRESETS
from tierfit_backend.access import Window
from tierfit_backend.context import Context
from tierfit_backend.datasets.service import may_edit
from tierfit_backend.jobs.service import get_job
from tierfit_backend.planner import settings, trial
from tierfit_backend.planner.describe import PAPERS, study_gist, study_title
from tierfit_backend.planner.own_study import OwnStudy
from tierfit_backend.results.runs import view_of_run
from tierfit_backend.studies import service
from tierfit_backend.studies.schemas import PresetName, StudySummary
from tierfit_backend.web.dependencies import CurrentContext, Paging
from tierfit_backend.web.downloads import attachment
from tierfit_backend.web.forms import Form, SentForm
from tierfit_backend.web.templates import render, see
from tierfit_worker.jobs.requests import StudyOrder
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
    study = OwnStudy(request.query_params, settings.project_fields(context))
    return render(request, "planner/own_study.html", study=study, held_back=False)


@router.post("/studies/new")
def run_own_study(request: Request, entries: SentForm, context: CurrentContext) -> Response:
    study = OwnStudy(entries, settings.project_fields(context))
    is_sound = study.form is not None and not study.form.error
    if study.form and is_sound and not study.is_unseen:
        with suppress(InputError):
            return _start(context, study.form, study.as_study)
    held_back = is_sound and study.is_unseen
    return render(request, "planner/own_study.html", status=422, study=study, held_back=held_back)


@router.get("/studies/{study_id}")
def show_study(request: Request, study_id: str, context: CurrentContext) -> Response:
    job = get_job(context, job_id=study_id, kind=service.KIND, with_result=False)
    study = StudySummary.model_validate(job)
    view = view_of_run(context, study) if study.status == "succeeded" else None
    return render(
        request,
        "planner/study.html",
        study=study,
        title=study_title(study.request),
        view=view,
        setup=None if view else setup_table(study.request, StudyOrder(**job.request).plan.source),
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
        with settings.in_the_forms_words(form):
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


def _studies_page(
    request: Request, context: Context, window: Window, forms: dict[str, Form], status: int = 200
) -> Response:
    studies = service.list_studies(context, window=window)
    titles = {s.id: (study_title(s.request), study_gist(s.request)) for s in studies.items}
    values = {"forms": forms, "studies": studies, "titles": titles, "papers": PAPERS}
    return render(request, "planner/studies.html", status=status, **values)
