from typing import Literal

from pydantic import AliasPath, BaseModel, Field

from tierfit.schemas.generators import BassiriGenerator, Generator
from tierfit.schemas.request import Request
from tierfit.schemas.studies import Alpha, StudyRequest, StudyResult
from tierfit_backend.access import Window
from tierfit_backend.jobs.schemas import JobSummary

PresetName = Literal["kamali", "bassiri", "wang"]

_PROJECT = "Left out: that of its fit or data set, or else your personal project."


class StudyCreate(StudyRequest):
    """A study, and what its generator draws on."""

    generator: Generator = Field(examples=[{"kind": "fitted"}, {"kind": "bassiri"}])
    fit_id: str | None = Field(None, description="For a fitted generator, or a subsample.")
    dataset_id: str | None = Field(None, description="For a subsample with its own `model`.")
    project_id: str | None = Field(None, description=_PROJECT)


class PresetCreate(Request):
    """What to change in a preset."""

    replicates: int | None = Field(None, description="Data sets a condition.")
    seed: int | None = None
    project_id: str | None = Field(None, description="Left out: your personal project.")


class Preset(BaseModel):
    """A published study. Its `request` can be changed and sent to `POST /studies`."""

    name: str
    request: StudyRequest


class StudyFilter(Window):
    fit_id: str | None = Field(None, description="Only the studies that draw on this fit.")


class StudySummary(JobSummary):
    """A study as a job. Its `request` holds the seed."""

    fit_id: str | None = Field(validation_alias=AliasPath("request", "fit_id"))
    request: StudyRequest = Field(validation_alias=AliasPath("request", "plan", "request"))


class StudyRead(StudySummary):
    """`result` is there once it has succeeded."""

    result: StudyResult | None


class NominalPowerCreate(BassiriGenerator):
    """A design in Bassiri's standardised terms."""

    kind: Literal["bassiri"] = "bassiri"
    alpha: Alpha = 0.05


class NominalPower(BaseModel):
    """By term: the Cramér–Rao bound, and the power of a two-sided z test with that error."""

    se: dict[str, float]
    power: dict[str, float]
