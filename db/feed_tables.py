"""Feeds, their entries, schedules and digests.

Texts hang on a run through `kept_by`, so purging the run deletes them. It stays empty for as long
as a digest may need the text, and so purging runs makes no digest skip an entry.
"""

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    false,
)

from db.columns import Id, Seconds
from db.tables import metadata


def _owner(table: str, *, is_key: bool = True) -> Column[int]:
    owner = ForeignKey(f"{table}.id", ondelete="CASCADE")
    return Column(f"{table}_id", Id, owner, primary_key=is_key, nullable=False)


def _kept_by() -> Column[int]:
    return Column("kept_by", Id, ForeignKey("run.id", ondelete="CASCADE"), index=True)


feeds = Table(
    "feed",
    metadata,
    Column("id", Id, primary_key=True),
    Column("address", Text, nullable=False, unique=True),  # a URL with its credentials, or a path
    Column("title", Text, nullable=False),
    Column("groups", JSON, nullable=False),
    Column("first_entries", Integer, nullable=False),  # how many its first poll takes
    Column("named_host", Text),  # which may be private; dropped once it proves public
    Column("moved_to", Text),
    Column("etag", Text),
    Column("last_modified", Text),
    Column("body_mark", LargeBinary),  # for a server that gives neither of those
    Column("polls", Integer, nullable=False, server_default="0"),  # fences out a second poller
    Column("entries", Integer, nullable=False, server_default="0"),  # taken so far
    Column("failures", Integer, nullable=False, server_default="0"),  # in a row
    Column("error", Text),
    Column("polled_at", Seconds),
    Column("succeeded_at", Seconds),
    Column("rests_until", Seconds),
    sqlite_autoincrement=True,
)

# Every version of an entry that was ever seen. Ids are committed in order, so one is a cursor.
entries = Table(
    "entry",
    metadata,
    Column("id", Id, primary_key=True),
    _owner("feed", is_key=False),
    *(Column(f"{part}_mark", LargeBinary) for part in ("guid", "link", "page", "title", "text")),
    Column("article_mark", LargeBinary),  # of the text that was summarized
    Column("revises", Id),  # the first version, if this is a later one
    Column("run_id", Id, index=True),  # none if it was passed over; the run may be gone
    Column("seen_at", Seconds, nullable=False, index=True),
    *(Index(f"entry_{part}_mark", "feed_id", f"{part}_mark") for part in ("guid", "link", "text")),
    sqlite_autoincrement=True,
)

entry_texts = Table(
    "entry_text",
    metadata,
    _owner("entry"),
    Column("title", Text, nullable=False),
    Column("link", Text),
    Column("published_at", Seconds),
    Column("recipe_id", Id, ForeignKey("recipe.id"), nullable=False),
    Column("article", LargeBinary, nullable=False),  # an Article as JSON, compressed with zlib
    Column("is_told", Boolean, nullable=False, server_default=false()),
    _kept_by(),
)

schedules = Table(
    "schedule",
    metadata,
    Column("id", Id, primary_key=True),
    Column("task", Text, nullable=False),  # a Task as JSON
    Column("series", Text),  # of its digests, if it makes any
    Column("told_upto", Id, nullable=False),  # the last entry that they have covered
    Column("slot", Seconds, nullable=False),  # the next one; moving it on ends a firing
    Column("due_at", Seconds, nullable=False),  # later than the slot after a failure
    Column("fired_at", Seconds),
    Column("outcome", Text),
    Column("error", Text),
    sqlite_autoincrement=True,
)

# What a folder's schedule has submitted.
scanned = Table(
    "scanned",
    metadata,
    _owner("schedule"),
    Column("name_mark", LargeBinary, primary_key=True),
    Column("content_mark", LargeBinary, nullable=False),
)

digests = Table(
    "digest",
    metadata,
    Column("id", Id, primary_key=True),
    Column("scope", Text, nullable=False, index=True),
    Column("title", Text, nullable=False),
    Column("after", Id, nullable=False),  # it covers the entries after this one,
    Column("upto", Id, nullable=False),  # up to and with this one
    Column("stories", Integer, nullable=False),
    Column("entries", Integer, nullable=False),
    Column("run_id", Id),  # which may be gone
    Column("created_at", Seconds, nullable=False),
    sqlite_autoincrement=True,
)

digest_texts = Table(
    "digest_text", metadata, _owner("digest"), Column("body", Text, nullable=False), _kept_by()
)

deliveries = Table(
    "delivery",
    metadata,
    _owner("digest"),
    Column("destination", Text, primary_key=True),  # a folder's absolute path, or a mail address
    Column("schedule_id", Id, nullable=False),
    Column("format", Text, nullable=False),
    Column("attempts", Integer, nullable=False, server_default="0"),
    Column("error", Text),
    Column("due_at", Seconds, index=True),  # none once it is delivered
    Column("delivered_at", Seconds),
)
