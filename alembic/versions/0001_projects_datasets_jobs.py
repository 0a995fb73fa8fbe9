"""Projects, data sets and jobs."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    projects = op.create_table(
        "projects",
        sa.Column("id", sa.String, nullable=False),
        sa.Column("name", sa.String, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_projects"),
    )
    op.bulk_insert(projects, [{"id": "default", "name": "Default"}])
    op.create_table(
        "datasets",
        *_owned("datasets"),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("n_rows", sa.Integer, nullable=False),
        sa.Column("columns", sa.JSON, nullable=False),
        sa.Column("notes", sa.JSON, nullable=False),
        sa.Column("read_options", sa.JSON, nullable=False),
        sa.Column("table_hash", sa.String, nullable=False),
    )
    op.create_table(
        "chunks",
        sa.Column("dataset_id", sa.String, _parent("chunks", "dataset"), nullable=False),
        sa.Column("file", sa.String, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("dataset_id", "file", "position", name="pk_chunks"),
    )
    op.create_table(
        "jobs",
        *_owned("jobs"),
        sa.Column("kind", sa.String, nullable=False),
        sa.Column("dataset_id", sa.String, _parent("jobs", "dataset"), index=True),
        sa.Column("request", sa.JSON, nullable=False),
        sa.Column("priority", sa.Integer, nullable=False),
        sa.Column("status", sa.String, nullable=False),
        sa.Column("progress", sa.Double, nullable=False),
        sa.Column("compiling", sa.Boolean, nullable=False),
        sa.Column("attempt", sa.Integer, nullable=False),
        sa.Column("deaths", sa.Integer, nullable=False),
        sa.Column("worker", sa.String),
        sa.Column("lease_until", sa.Double),
        sa.Column("started_at", sa.DateTime),
        sa.Column("finished_at", sa.DateTime),
        sa.Column("version", sa.String),
        sa.Column("error", sa.JSON),
        sa.Column("result", sa.JSON),
        sa.Index("ix_jobs_status", "status", "project_id"),
    )


def _owned(table: str) -> list[sa.schema.SchemaItem]:
    return [
        sa.Column("id", sa.String, nullable=False),
        sa.Column("project_id", sa.String, _parent(table, "project"), nullable=False, index=True),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name=f"pk_{table}"),
    ]


def _parent(table: str, parent: str) -> sa.ForeignKey:
    return sa.ForeignKey(f"{parent}s.id", name=f"fk_{table}_{parent}_id", ondelete="CASCADE")
