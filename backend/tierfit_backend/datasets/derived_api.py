from typing import Annotated

from fastapi import APIRouter, Query

from tierfit.schemas.overview import OverviewRequest, TableOverview
from tierfit_backend.datasets import derived
from tierfit_backend.datasets.schemas import DatasetRead, DerivedCreate
from tierfit_backend.web.dependencies import CurrentContext

router = APIRouter(prefix="/datasets", tags=["datasets"])


@router.get("/{dataset_id}/overview")
def describe_dataset(
    dataset_id: str, request: Annotated[OverviewRequest, Query()], context: CurrentContext
) -> TableOverview:
    """The first rows, each column's distribution and level, and the likely groups."""
    return derived.describe_dataset(context, dataset_id=dataset_id, request=request)


@router.post("/{dataset_id}/derived", status_code=201)
def derive_dataset(dataset_id: str, request: DerivedCreate, context: CurrentContext) -> DatasetRead:
    """Store a new data set, made from this one in steps. This one and its fits stay as they are."""
    dataset = derived.derive_dataset(context, dataset_id=dataset_id, request=request)
    return DatasetRead.model_validate(dataset)
