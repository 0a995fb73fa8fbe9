"""What each reserved id stands for, and how it is made through the ordinary services."""

from collections.abc import Callable
from io import BytesIO
from typing import NamedTuple

from tierfit.analyses import ANALYSES
from tierfit.model.spec import Spec
from tierfit.schemas.batches import BatchRequest
from tierfit.schemas.bootstrap import BootstrapRequest
from tierfit.schemas.studies import StudyRequest
from tierfit.tables.read import ReadOptions
from tierfit_backend.analyses.service import create_analysis
from tierfit_backend.batches.service import create_batch
from tierfit_backend.bootstraps.service import create_bootstrap
from tierfit_backend.comparisons.service import create_comparison
from tierfit_backend.context import Context
from tierfit_backend.datasets.example import MODELS, NAME, example_csv
from tierfit_backend.datasets.service import create_dataset
from tierfit_backend.fits.service import create_fit
from tierfit_backend.projects.service import create_project
from tierfit_backend.studies.service import create_study
from tierfit_worker.jobs.requests import ComparisonOrder

EXAMPLE, SECOND = "example", "example-2"
# For the examples that delete, move or cancel. It is new each time, so it holds nobody's work.
SPARE = "example-spare"
# A project into which no example puts anything, so that sharing it gives nothing away.
SHARED = "example-shared"

PROJECT_NAME = "API examples"
SPECS = {
    EXAMPLE: Spec(formula="score ~ ses * sex + (1 | school)"),
    SECOND: Spec(formula="score ~ ses + (1 | school)"),
    "example-ordinal": MODELS["Motivation"],
    "example-counts": MODELS["Days absent"],
}
BATCH = {"spec": {"formula": SPECS[EXAMPLE].formula}, "by": "sector"}
BOOTSTRAP = {"replicates": 200, "seed": 1}
STUDY = {"generator": {"kind": "fitted", "groups": 20}, "replicates": 20, "seed": 1}


class Reserved(NamedTuple):
    """A reserved id, such as `example`, within a collection, such as `fits`."""

    collection: str
    name: str


class Recipe(NamedTuple):
    """`create` takes a context and the real ids of `sources`, and returns the new id."""

    create: Callable[..., str]
    sources: tuple[Reserved, ...] = ()


PROJECT = Reserved("projects", EXAMPLE)
_DATASET = Reserved("datasets", EXAMPLE)
_FIT = Reserved("fits", EXAMPLE)


def _project(name: str) -> Recipe:
    return Recipe(lambda context: create_project(context, name=name).id)


def _fit(spec: Spec) -> Recipe:
    def create(context: Context, dataset_id: str) -> str:
        return create_fit(context, dataset_id=dataset_id, spec=spec).id

    return Recipe(create, (_DATASET,))


def _create_dataset(context: Context, project_id: str) -> str:
    file = BytesIO(example_csv())
    dataset = create_dataset(
        context, name=NAME, file=file, options=ReadOptions(), project_id=project_id
    )
    return dataset.id


def _create_analysis(context: Context, fit_id: str) -> str:
    analysis = ANALYSES["type3_tests"]
    return create_analysis(context, fit_id=fit_id, analysis=analysis, request=analysis.request()).id


def _create_comparison(context: Context, *fit_ids: str) -> str:
    return create_comparison(context, order=ComparisonOrder(fit_ids=list(fit_ids))).id


def _create_batch(context: Context, dataset_id: str) -> str:
    request = BatchRequest.model_validate(BATCH)
    return create_batch(context, dataset_id=dataset_id, request=request).id


def _create_bootstrap(context: Context, fit_id: str) -> str:
    request = BootstrapRequest.model_validate(BOOTSTRAP)
    return create_bootstrap(context, fit_id=fit_id, request=request).id


def _create_study(context: Context, fit_id: str) -> str:
    return create_study(context, request=StudyRequest.model_validate(STUDY), fit_id=fit_id).id


_BY_COLLECTION = {
    "datasets": Recipe(_create_dataset, (PROJECT,)),
    "fits": _fit(SPECS[EXAMPLE]),
    "analyses": Recipe(_create_analysis, (_FIT,)),
    "comparisons": Recipe(_create_comparison, (Reserved("fits", SECOND), _FIT)),
    "batches": Recipe(_create_batch, (_DATASET,)),
    "bootstraps": Recipe(_create_bootstrap, (_FIT,)),
    "studies": Recipe(_create_study, (_FIT,)),
}

RECIPES = {
    PROJECT: _project(PROJECT_NAME),
    Reserved("projects", SECOND): _project(f"{PROJECT_NAME} 2"),
    Reserved("projects", SHARED): _project(f"{PROJECT_NAME}, shared"),
    Reserved("projects", SPARE): _project(f"{PROJECT_NAME}, spare"),
    **{Reserved("fits", name): _fit(spec) for name, spec in SPECS.items()},
    **{
        Reserved(collection, name): recipe
        for collection, recipe in _BY_COLLECTION.items()
        for name in (EXAMPLE, SPARE)
    },
}
