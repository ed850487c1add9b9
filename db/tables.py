"""The schema. A change here needs a revision in migrations/versions."""

from enum import StrEnum

from sqlalchemy import (
    Column,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    text,
)

from db.columns import Id, Seconds

REVISION = "0001"


class Stage(StrEnum):
    CHUNK = "chunk"
    MODEL = "model"


class State(StrEnum):
    """The last three are final. Trying again makes a new job."""

    READY = "ready"
    LEASED = "leased"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


# Spelt out, since a planner uses a partial index only for a literal that matches its condition.
IS_REUSABLE = text("state IN ('ready', 'leased', 'done')")
IS_READY = text("state = 'ready'")
IS_LEASED = text("state = 'leased'")

metadata = MetaData()

recipes = Table(
    "recipe",
    metadata,
    Column("id", Id, primary_key=True),
    Column("key", LargeBinary, nullable=False, unique=True),
    Column("body", Text, nullable=False),  # a Recipe as JSON
    sqlite_autoincrement=True,
)

runs = Table(
    "run",
    metadata,
    Column("id", Id, primary_key=True),
    Column("recipe_id", Id, ForeignKey("recipe.id"), nullable=False),
    Column("priority", Integer, nullable=False),
    Column("created_at", Seconds, nullable=False),
    sqlite_autoincrement=True,
)

# One document's content with one recipe. The row is small, since every claim rewrites it.
jobs = Table(
    "job",
    metadata,
    Column("id", Id, primary_key=True),
    Column("key", LargeBinary, nullable=False),
    Column("recipe_id", Id, ForeignKey("recipe.id"), nullable=False),
    Column("stage", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("priority", Integer, nullable=False),  # lower goes first
    Column("token", Integer, nullable=False, server_default="0"),  # fences out earlier claims
    Column("attempts", Integer, nullable=False, server_default="0"),  # claims in this stage
    Column("worker", Text),
    Column("lease_until", Seconds),
    Column("created_at", Seconds, nullable=False),
    Index(
        "job_reusable", "key", unique=True, sqlite_where=IS_REUSABLE, postgresql_where=IS_REUSABLE
    ),
    Index(
        "job_ready",
        *("stage", "recipe_id", "priority", "id"),
        sqlite_where=IS_READY,
        postgresql_where=IS_READY,
    ),
    Index("job_leased", "lease_until", sqlite_where=IS_LEASED, postgresql_where=IS_LEASED),
    sqlite_autoincrement=True,
)


def _job_key() -> Column[int]:
    return Column("job_id", Id, ForeignKey("job.id", ondelete="CASCADE"), primary_key=True)


items = Table(
    "item",
    metadata,
    Column("run_id", Id, ForeignKey("run.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Id, primary_key=True),
    Column("job_id", Id, ForeignKey("job.id"), nullable=False),
    Column("name", Text, nullable=False),  # the result's `id`
    Column("source", Text, nullable=False),
    Column("identity", LargeBinary, nullable=False),  # equal when a later run repeats the item
    Index("item_job", "job_id"),
    Index("item_identity", "identity", "run_id"),
)

# What the chunk stage reads: a local file's path, or else the bytes. Dropped once it is read.
originals = Table(
    "original",
    metadata,
    _job_key(),
    Column("format", Text, nullable=False),
    Column("sha256", LargeBinary, nullable=False),
    Column("path", LargeBinary),  # bytes, since a file's name need not be text
    Column("data", LargeBinary),
)

# What the model stage reads: a Plan as JSON. Dropped once the job ends.
plans = Table("plan", metadata, _job_key(), Column("body", Text, nullable=False))

# A Document as JSON, compressed with zlib. Kept because citations point into it.
documents = Table("document", metadata, _job_key(), Column("body", LargeBinary, nullable=False))

# A Result as JSON, without id and source. The key is what makes it exactly one for each job.
outcomes = Table(
    "outcome",
    metadata,
    _job_key(),
    Column("body", Text, nullable=False),
    Column("error_code", Text),
    Column("finished_at", Seconds, nullable=False),
)
