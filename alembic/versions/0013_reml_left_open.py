"""`reml: false` was the default, and meant nothing. Now it asks for maximum likelihood.

Stored requests leave it open instead. A finished fit keeps its estimator, which its result records.
"""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

_COLUMNS = ("request", "provenance", "result")
_JOBS = sa.table(
    "jobs",
    sa.column("id"),
    sa.column("kind"),
    *(sa.column(name, sa.JSON(none_as_null=True)) for name in _COLUMNS),
)


def upgrade() -> None:
    connection = op.get_bind()
    for job_id, kind in connection.execute(sa.select(_JOBS.c.id, _JOBS.c.kind)).all():
        # Of all results, only a study's repeats a request whose `reml` is read again.
        for name in _COLUMNS if kind == "study" else _COLUMNS[:2]:
            this_job = _JOBS.c.id == job_id
            stored = connection.scalar(sa.select(_JOBS.c[name]).where(this_job))
            if (changed := _left_open(stored)) != stored:
                connection.execute(sa.update(_JOBS).where(this_job).values({name: changed}))


def _left_open(value: Any) -> Any:
    """Return JSON with null for the `reml: false` of each specification and estimator in it."""
    if isinstance(value, list):
        return [_left_open(item) for item in value]
    if not isinstance(value, dict):
        return value
    changed = {key: _left_open(item) for key, item in value.items()}
    # A fit's result has `reml` and `method` too, but only it has `n_obs`.
    if value.get("reml") is False and "method" in value and "n_obs" not in value:
        changed["reml"] = None
    return changed
