"""How a data set came about, in the words of its page."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from tierfit.schemas.preparation import Join, Step, WideToLong
from tierfit_backend.context import Context
from tierfit_backend.datasets import service
from tierfit_backend.datasets.preparation_forms import TOOLS
from tierfit_backend.datasets.schemas import Derivation
from tierfit_backend.errors import NotFoundError
from tierfit_backend.web.wording import label_of
from tierfit_worker.store.tables import Dataset

_LABELS = {
    "align": "Columns placed by",
    "id": "New column of ids",
    "missing": "Values that mean missing",
    "not_missing": "Values that are real",
    "occasion": "New column of waves",
    "occasions": "Waves",
    "others": "Other values",
    "rename": "New name",
}


class StepShown(NamedTuple):
    """A step's tool, and each of its settings with its label."""

    title: str
    settings: list[tuple[str, str]]


class Origin(NamedTuple):
    """`source` is None for an upload, and where the caller can no longer reach it."""

    source: Dataset | None
    steps: list[StepShown]
    reading_options: list[tuple[str, str]]


def origin_of(context: Context, dataset: Dataset) -> Origin:
    """Describe the options with which a file was read, or the steps that made a table."""
    if not dataset.derivation:
        options = dataset.read_options.items()
        return Origin(None, [], [(label_of(key), str(value)) for key, value in options])
    derivation = Derivation.model_validate(dataset.derivation)
    steps = [StepShown(TOOLS[step.op].title, _settings(context, step)) for step in derivation.steps]
    return Origin(dataset_if_any(context, derivation.source_id), steps, [])


def dataset_if_any(context: Context, dataset_id: str) -> Dataset | None:
    """Return a data set, unless it was deleted or moved out of the caller's sight."""
    try:
        return service.get_dataset(context, dataset_id=dataset_id)
    except NotFoundError:
        return None


def _settings(context: Context, step: Step) -> list[tuple[str, str]]:
    keys = step.model_dump(exclude_defaults=True, exclude={"op", "table", "measures"})
    settings = [(_LABELS.get(key) or label_of(key), _spelt(value)) for key, value in keys.items()]
    if isinstance(step, WideToLong):
        settings += [(name, _spelt(columns)) for name, columns in step.measures.items()]
    if isinstance(step, Join):
        other = dataset_if_any(context, step.table)
        settings.insert(0, ("Other data set", other.name if other else "no longer available"))
    return settings


def _spelt(value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{old} → {_spelt(new)}" for old, new in value.items())
    if isinstance(value, list):
        return ", ".join(map(_spelt, value))
    if isinstance(value, float):
        return f"{value:.15g}"
    return "(missing)" if value is None else str(value)
