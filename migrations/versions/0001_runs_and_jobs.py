"""Recipes, runs, items, jobs and what each job holds."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    _numbered_table(
        "recipe",
        sa.Column("key", sa.LargeBinary, nullable=False, unique=True),
        sa.Column("body", sa.Text, nullable=False),
    )
    _numbered_table(
        "run",
        sa.Column("recipe_id", _ID, sa.ForeignKey("recipe.id"), nullable=False),
        sa.Column("priority", sa.Integer, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
    )
    _numbered_table(
        "job",
        sa.Column("key", sa.LargeBinary, nullable=False),
        sa.Column("recipe_id", _ID, sa.ForeignKey("recipe.id"), nullable=False),
        sa.Column("stage", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("priority", sa.Integer, nullable=False),
        sa.Column("token", sa.Integer, nullable=False, server_default="0"),
        sa.Column("attempts", sa.Integer, nullable=False, server_default="0"),
        sa.Column("worker", sa.Text),
        sa.Column("lease_until", sa.Double),
        sa.Column("created_at", sa.Double, nullable=False),
    )
    _job_index("job_reusable", ["key"], "state IN ('ready', 'leased', 'done')", unique=True)
    _job_index("job_ready", ["stage", "recipe_id", "priority", "id"], "state = 'ready'")
    _job_index("job_leased", ["lease_until"], "state = 'leased'")

    op.create_table(
        "item",
        sa.Column("run_id", _ID, sa.ForeignKey("run.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("position", _ID, primary_key=True),
        sa.Column("job_id", _ID, sa.ForeignKey("job.id"), nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("identity", sa.LargeBinary, nullable=False),
    )
    op.create_index("item_job", "item", ["job_id"])
    op.create_index("item_identity", "item", ["identity", "run_id"])

    _table_by_job(
        "original",
        sa.Column("format", sa.Text, nullable=False),
        sa.Column("sha256", sa.LargeBinary, nullable=False),
        sa.Column("path", sa.LargeBinary),
        sa.Column("data", sa.LargeBinary),
    )
    _table_by_job("plan", sa.Column("body", sa.Text, nullable=False))
    _table_by_job("document", sa.Column("body", sa.LargeBinary, nullable=False))
    _table_by_job(
        "outcome",
        sa.Column("body", sa.Text, nullable=False),
        sa.Column("error_code", sa.Text),
        sa.Column("finished_at", sa.Double, nullable=False),
    )


def _numbered_table(name: str, *columns: sa.schema.SchemaItem) -> None:
    op.create_table(
        name, sa.Column("id", _ID, primary_key=True), *columns, sqlite_autoincrement=True
    )


def _table_by_job(name: str, *columns: sa.schema.SchemaItem) -> None:
    job = sa.ForeignKey("job.id", ondelete="CASCADE")
    op.create_table(name, sa.Column("job_id", _ID, job, primary_key=True), *columns)


def _job_index(name: str, columns: list[str], condition: str, *, unique: bool = False) -> None:
    where = sa.text(condition)
    op.create_index(name, "job", columns, unique=unique, sqlite_where=where, postgresql_where=where)
