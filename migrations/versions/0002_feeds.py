"""Feeds, their entries, schedules and digests."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    _feeds()
    _schedules()
    _digests()


def _feeds() -> None:
    op.create_table(
        "feed",
        sa.Column("id", _ID, primary_key=True),
        sa.Column("address", sa.Text, nullable=False, unique=True),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("groups", sa.JSON, nullable=False),
        sa.Column("first_entries", sa.Integer, nullable=False),
        *(sa.Column(name, sa.Text) for name in ("named_host", "moved_to", "etag", "last_modified")),
        sa.Column("body_mark", sa.LargeBinary),
        *map(_counter, ("polls", "entries", "failures")),
        sa.Column("error", sa.Text),
        *(sa.Column(name, sa.Double) for name in ("polled_at", "succeeded_at", "rests_until")),
        sqlite_autoincrement=True,
    )
    parts = ("guid", "link", "page", "title", "text", "article")
    op.create_table(
        "entry",
        sa.Column("id", _ID, primary_key=True),
        _owner("feed", is_key=False),
        *(sa.Column(f"{part}_mark", sa.LargeBinary) for part in parts),
        sa.Column("revises", _ID),
        sa.Column("run_id", _ID, index=True),
        sa.Column("seen_at", sa.Double, nullable=False, index=True),
        sqlite_autoincrement=True,
    )
    for part in ("guid", "link", "text"):
        op.create_index(f"entry_{part}_mark", "entry", ["feed_id", f"{part}_mark"])
    op.create_table(
        "entry_text",
        _owner("entry"),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("link", sa.Text),
        sa.Column("published_at", sa.Double),
        sa.Column("recipe_id", _ID, sa.ForeignKey("recipe.id"), nullable=False),
        sa.Column("article", sa.LargeBinary, nullable=False),
        sa.Column("is_told", sa.Boolean, nullable=False, server_default=sa.false()),
        _kept_by(),
    )


def _schedules() -> None:
    op.create_table(
        "schedule",
        sa.Column("id", _ID, primary_key=True),
        sa.Column("task", sa.Text, nullable=False),
        sa.Column("series", sa.Text),
        sa.Column("told_upto", _ID, nullable=False),
        sa.Column("slot", sa.Double, nullable=False),
        sa.Column("due_at", sa.Double, nullable=False),
        sa.Column("fired_at", sa.Double),
        sa.Column("outcome", sa.Text),
        sa.Column("error", sa.Text),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "scanned",
        _owner("schedule"),
        sa.Column("name_mark", sa.LargeBinary, primary_key=True),
        sa.Column("content_mark", sa.LargeBinary, nullable=False),
    )


def _digests() -> None:
    op.create_table(
        "digest",
        sa.Column("id", _ID, primary_key=True),
        sa.Column("scope", sa.Text, nullable=False, index=True),
        sa.Column("title", sa.Text, nullable=False),
        *(sa.Column(name, _ID, nullable=False) for name in ("after", "upto")),
        *(sa.Column(name, sa.Integer, nullable=False) for name in ("stories", "entries")),
        sa.Column("run_id", _ID),
        sa.Column("created_at", sa.Double, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "digest_text", _owner("digest"), sa.Column("body", sa.Text, nullable=False), _kept_by()
    )
    op.create_table(
        "delivery",
        _owner("digest"),
        sa.Column("destination", sa.Text, primary_key=True),
        sa.Column("schedule_id", _ID, nullable=False),
        sa.Column("format", sa.Text, nullable=False),
        _counter("attempts"),
        sa.Column("error", sa.Text),
        sa.Column("due_at", sa.Double, index=True),
        sa.Column("delivered_at", sa.Double),
    )


def _owner(table: str, *, is_key: bool = True) -> sa.Column[int]:
    owner = sa.ForeignKey(f"{table}.id", ondelete="CASCADE")
    return sa.Column(f"{table}_id", _ID, owner, primary_key=is_key, nullable=False)


def _kept_by() -> sa.Column[int]:
    return sa.Column("kept_by", _ID, sa.ForeignKey("run.id", ondelete="CASCADE"), index=True)


def _counter(name: str) -> sa.Column[int]:
    return sa.Column(name, sa.Integer, nullable=False, server_default="0")
