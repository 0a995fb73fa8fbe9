"""Settings of the service, from `TIERFIT_*` environment variables."""

from pathlib import Path
from typing import Any, Self

from platformdirs import user_data_path
from pydantic import Field, ValidationError, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from tierfit.errors import InputError
from tierfit.model.spec import describe_faults

PREFIX = "TIERFIT_"

MEGABYTE = 1 << 20


class Settings(BaseSettings):
    """docs/running.md describes each one."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    data_dir: Path = user_data_path("tierfit")
    # URLs may hold passwords.
    database_url: str | None = Field(None, repr=False, pattern=r"^(postgres|sqlite:///)")
    broker_url: str | None = Field(None, repr=False, pattern=r"^rediss?://")
    database_disk: Path | None = None
    workers: int = Field(2, ge=1, le=256)
    max_upload_mb: int = Field(500, ge=1)
    job_seconds: float = Field(3600, gt=0)
    long_job_seconds: float = Field(7 * 24 * 3600, gt=0)
    job_memory_mb: int | None = Field(None, ge=1)
    running_jobs: int = Field(8, ge=1)
    lease_seconds: float = Field(30, ge=1)
    login: bool = False
    storage_mb: int = Field(10_000, ge=1)
    requests_per_minute: int = Field(12_000, ge=1)
    trusted_proxies: str | None = None
    public_url: str | None = Field(None, pattern=r"^https?://[^/\s]+$")

    @model_validator(mode="after")
    def _celery_has_a_shared_database(self) -> Self:
        if self.broker_url and not self.database_url:
            raise ValueError(
                "TIERFIT_BROKER_URL needs TIERFIT_DATABASE_URL too: "
                "Celery workers read their jobs from the database."
            )
        return self


def load_settings(**options: Any) -> Settings:
    """The environment's settings, overridden by those options that are not None."""
    try:
        return Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        faults = [
            fault | {"loc": [f"{PREFIX}{name}".upper() for name in fault["loc"]]}
            for fault in error.errors()
        ]
        raise InputError(describe_faults(faults)) from None
