from fastapi import APIRouter

from tierfit_backend.access import Page
from tierfit_backend.datasets.schemas import DatasetSummary
from tierfit_backend.projects import service
from tierfit_backend.projects.schemas import Move, ProjectCreate, ProjectRead, Sharing
from tierfit_backend.web.dependencies import CurrentContext, Paging, ReadingContext

router = APIRouter(tags=["projects"])


@router.post("/projects", status_code=201)
def create_project(body: ProjectCreate, context: CurrentContext) -> ProjectRead:
    """A project that only you can see, until you share it."""
    return service.create_project(context, name=body.name)


@router.get("/projects")
def list_projects(window: Paging, context: CurrentContext) -> Page[ProjectRead]:
    """The projects that you can see: your personal one, and then the others by name."""
    return service.list_projects(context, window=window)


@router.get("/projects/{project_id}")
def read_project(project_id: str, context: CurrentContext) -> ProjectRead:
    """A project with its members, and your own role in it."""
    return service.get_project(context, project_id=project_id)


@router.delete("/projects/{project_id}", status_code=204)
def delete_project(project_id: str, context: CurrentContext) -> None:
    """Delete a project with its data sets and results."""
    service.delete_project(context, project_id=project_id)


@router.put("/projects/{project_id}/members/{member}")
def share_project(
    project_id: str, member: str, body: Sharing, context: CurrentContext
) -> ProjectRead:
    """Share a project with the user of this name, or change their role.

    This needs a second account on a server with login, so put its name in the example.
    """
    return service.share(context, project_id=project_id, name=member, role=body.role)


@router.delete("/projects/{project_id}/members/{member}", status_code=204)
def unshare_project(project_id: str, member: str, context: ReadingContext) -> None:
    """Remove a member. Your own name leaves the project."""
    service.unshare(context, project_id=project_id, name=member)


@router.post("/datasets/{dataset_id}/move")
def move_dataset(dataset_id: str, body: Move, context: CurrentContext) -> DatasetSummary:
    """Move a data set, with its results, from a project that you own to one that you can edit.

    It then belongs to that project's owner, who alone can move it out again.
    """
    dataset = service.move_dataset(
        context, dataset_id=dataset_id, project_id=body.project_id, with_history=body.with_history
    )
    return DatasetSummary.model_validate(dataset)
