"""The jobs and data sets that a job was computed from."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "inputs",
        sa.Column("job_id", sa.String, _refers("job_id", "jobs"), nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("source_job_id", sa.String, _refers("source_job_id", "jobs"), index=True),
        sa.Column("dataset_id", sa.String, _refers("dataset_id", "datasets"), index=True),
        sa.PrimaryKeyConstraint("job_id", "position", name="pk_inputs"),
    )


def _refers(column: str, table: str) -> sa.ForeignKey:
    return sa.ForeignKey(f"{table}.id", name=f"fk_inputs_{column}", ondelete="CASCADE")
