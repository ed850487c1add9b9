"""Feeds, their health, and the entries that they have shown."""

import zlib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, Field, computed_field
from sqlalchemy import Connection, delete, insert, or_, select, update

from db.feed_tables import entries, entry_texts, feeds
from db.locks import take_turn
from db.runs import Run
from db.store import Store, retried
from db.submitting import enqueue
from gistmill.addresses import without_credentials
from gistmill.inputs import Entry
from gistmill.language.words import fold
from gistmill.news.articles import Article
from gistmill.news.identity import Marks

_MARKS = tuple(f"{part}_mark" for part in ("guid", "link", "page", "title", "text"))


class Feed(BaseModel):
    """What may hold credentials is left out of its JSON and its repr."""

    id: int = 0
    address: str = Field(exclude=True, repr=False)
    title: str = ""
    groups: list[str] = []
    entries: int = 0
    """How many were taken so far."""
    failures: int = 0
    """Polls in a row."""
    error: str | None = None
    polled_at: float | None = None
    succeeded_at: float | None = None
    rests_until: float | None = None
    first_entries: int = Field(default=0, exclude=True)
    named_host: str | None = Field(default=None, exclude=True)
    moved_to: str | None = Field(default=None, exclude=True, repr=False)
    etag: str | None = Field(default=None, exclude=True)
    last_modified: str | None = Field(default=None, exclude=True)
    body_mark: bytes | None = Field(default=None, exclude=True)
    polls: int = Field(default=0, exclude=True)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def url(self) -> str:
        return without_credentials(self.address)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def health(self) -> Literal["new", "ok", "failing"]:
        return "failing" if self.error else "ok" if self.succeeded_at else "new"

    @property
    def name(self) -> str:
        return self.title or self.url

    def is_in(self, group: str | None) -> bool:
        return not group or self.groups_besides(group) != self.groups

    def groups_besides(self, group: str) -> list[str]:
        """A group holds those below it: "World" holds "World/Gulf"."""
        return [own for own in self.groups if not fold(f"{own}/").startswith(fold(f"{group}/"))]


@dataclass(frozen=True, slots=True)
class KnownEntry:
    first_version: int
    marks: Marks
    article_mark: bytes | None
    """None if it was passed over."""


@dataclass(frozen=True, slots=True)
class Sighting:
    """An entry that was not known. Without an article it is only noted as seen."""

    marks: Marks
    revises: int | None = None
    article_mark: bytes | None = None
    article: Article | None = None
    link: str | None = None
    published_at: float | None = None


def list_feeds(store: Store, group: str | None = None) -> list[Feed]:
    found = (Feed(**row._asdict()) for row in store.rows(select(feeds).order_by(feeds.c.id)))
    return [feed for feed in found if feed.is_in(group)]


@retried
def add_feeds(store: Store, added: Iterable[Feed]) -> int:
    """Returns how many are new. A known one joins the groups, and is due again at once."""
    count = 0
    with store.write() as connection:
        take_turn(store, connection, "feeds")
        for feed in added:
            own = select(feeds.c.groups).filter_by(address=feed.address)
            if (groups := connection.scalar(own)) is None:
                names = ("address", "title", "groups", "first_entries", "named_host")
                connection.execute(insert(feeds), {name: getattr(feed, name) for name in names})
                count += 1
            else:
                again = update(feeds).filter_by(address=feed.address)
                again = again.values(groups=list(dict.fromkeys(groups + feed.groups)))
                connection.execute(again.values(named_host=feed.named_host, rests_until=None))
    return count


@retried
def set_groups(store: Store, feed_id: int, groups: list[str]) -> None:
    with store.write() as connection:
        connection.execute(update(feeds).filter_by(id=feed_id).values(groups=groups))


@retried
def remove_feed(store: Store, feed_id: int) -> None:
    with store.write() as connection:
        connection.execute(delete(feeds).filter_by(id=feed_id))


def known_entries(store: Store, feed: Feed, current: Sequence[Marks]) -> list[KnownEntry]:
    """Those that share a guid, a link or a text with a current one, oldest first."""
    shares = [
        (entries.c.feed_id == feed.id)
        & entries.c[f"{part}_mark"].in_({getattr(marks, part) for marks in current} - {None})
        for part in ("guid", "link", "text")
    ]
    return [
        KnownEntry(
            row.revises or row.id,
            Marks(*(getattr(row, name) for name in _MARKS)),
            row.article_mark,
        )
        for row in store.rows(select(entries).where(or_(*shares)).order_by(entries.c.id))
    ]


@retried
def record_poll(store: Store, feed: Feed, sightings: Sequence[Sighting], run: Run | None) -> bool:
    """Saves the feed's new state, notes its entries as seen and enqueues them, all or nothing.

    False if the feed was removed meanwhile, or another poll was recorded.
    """
    taken = sum(sighting.article is not None for sighting in sightings)
    unchanged = {"id", "address", "groups", "first_entries"}
    state = {name: value for name, value in feed if name not in unchanged}
    state |= {"polls": feed.polls + 1, "entries": feed.entries + taken}
    with store.write() as connection:
        take_turn(store, connection, "feeds")  # so that entries commit in the order of their ids
        fenced = update(feeds).filter_by(id=feed.id, polls=feed.polls)
        if not connection.execute(fenced.values(state)).rowcount:
            return False
        if sightings:
            _note(store, connection, feed, sightings, run)
    return True


def runs_with_entries(store: Store, among: Collection[int]) -> list[int]:
    found = select(entries.c.run_id).where(entries.c.run_id.in_(among)).distinct()
    return sorted(row.run_id for row in store.rows(found))


def article_entry(feed: Feed, link: str | None, article: Article) -> Entry:
    """Named alike by a poll and by a digest, so that `status` counts it once."""
    return Entry(link or article.title or feed.url, feed.url, article.content())


def _note(
    store: Store, connection: Connection, feed: Feed, sightings: Sequence[Sighting], run: Run | None
) -> None:
    rows = [
        dict(zip(_MARKS, sighting.marks, strict=False))
        | {
            "article_mark": sighting.article_mark,
            "revises": sighting.revises,
            "run_id": run.id if run and sighting.article else None,
        }
        for sighting in sightings
    ]
    noting = insert(entries).values(feed_id=feed.id, seen_at=feed.polled_at)
    ids = connection.scalars(noting.returning(entries.c.id, sort_by_parameter_order=True), rows)
    taken = [(id, s, s.article) for id, s in zip(ids, sightings, strict=True) if s.article]
    if not (run and taken):
        return
    texts: list[dict[str, Any]] = [
        {
            "entry_id": id,
            "title": article.title,
            "link": sighting.link,
            "published_at": sighting.published_at,
            "article": zlib.compress(article.content().data),
        }
        for id, sighting, article in taken
    ]
    connection.execute(insert(entry_texts).values(recipe_id=run.recipe_id), texts)
    enqueue(store, connection, run, (article_entry(feed, s.link, a) for _, s, a in taken))
