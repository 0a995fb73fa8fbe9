"""A fit's large covariance matrix, kept apart from its result."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    fit = sa.ForeignKey("jobs.id", name="fk_covariances_job_id", ondelete="CASCADE")
    op.create_table(
        "covariances",
        sa.Column("job_id", sa.String, fit, nullable=False),
        sa.Column("content", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("job_id", name="pk_covariances"),
    )
