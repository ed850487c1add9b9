"""One poll of one feed: what has become of the feed, and which of its entries are new."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from db.feeds import Feed, Sighting, known_entries
from db.store import Store
from gistmill.addresses import is_web_address
from gistmill.errors import DocumentError
from gistmill.language.words import clean, one_line
from gistmill.news.feeds import FeedEntry, ParsedFeed, parse_feed
from gistmill.news.identity import text_mark, unseen
from producer.feeds.client import Articles, Client, file_bytes
from producer.sources.fetching import FetchError
from producer.sources.guard import Guard

_HOUR = 3600
_FREE_FAILURES = 2  # a hiccup is no reason to wait
_LONGEST_REST = 72 * _HOUR
_PERMANENT = (httpx.codes.MOVED_PERMANENTLY, httpx.codes.PERMANENT_REDIRECT)


def visit(store: Store, client: Client, feed: Feed, now: float) -> tuple[Feed, list[Sighting]]:
    """Stores nothing. A failure is part of the feed's new state."""
    guard = Guard(feed.named_host)
    sightings: list[Sighting] = []
    try:
        parsed, state = _fetch(client, guard, feed)
    except DocumentError as error:
        state = failed_state(feed, error, now)
    else:
        state |= {"failures": 0, "error": None, "rests_until": None, "succeeded_at": now}
        if parsed:
            state["title"] = feed.title or parsed.title
            sightings = list(_sightings(store, Articles(client, guard), feed, parsed.entries))
    state |= {"polled_at": now, "named_host": guard.named_host}
    return feed.model_copy(update=state), sightings


def failed_state(feed: Feed, error: DocumentError, now: float) -> dict[str, Any]:
    failures = feed.failures + 1
    rest = _HOUR * 2.0 ** min(failures - _FREE_FAILURES - 1, 10) * (failures > _FREE_FAILURES)
    if isinstance(error, FetchError):
        is_gone = error.status == httpx.codes.GONE
        rest = _LONGEST_REST if is_gone else max(rest, _retry_after(error.retry_after or "", now))
    # A site that was down when it was added, or that a list named, was not searched for its feed.
    may_be_site = error.code == "not_a_feed" and not feed.succeeded_at
    remedy = "; if it is a site, `gistmill feeds add` finds its feed" * may_be_site
    return {
        "failures": failures,
        "error": one_line(clean(error.message)) + remedy,
        "polled_at": now,
        "rests_until": now + min(rest, _LONGEST_REST) if rest else None,
        "moved_to": None,  # the address that the user gave may lead elsewhere by now
    }


def _fetch(client: Client, guard: Guard, feed: Feed) -> tuple[ParsedFeed | None, dict[str, Any]]:
    """None if it has not changed."""
    if not is_web_address(feed.address):
        return client.read(parse_feed, file_bytes(feed.address)), {}
    validators = {"If-None-Match": feed.etag, "If-Modified-Since": feed.last_modified}
    conditions = {name: value for name, value in validators.items() if value}
    response, data = client.get(feed.moved_to or feed.address, guard, conditions)
    state: dict[str, Any] = {}
    hops = response.history
    if hops and all(hop.status_code in _PERMANENT and not hop.url.userinfo for hop in hops):
        state["moved_to"] = str(response.url)
    if response.status_code == httpx.codes.NOT_MODIFIED:
        return None, state
    for field, header in ("etag", "etag"), ("last_modified", "last-modified"):
        value = response.headers.get(header, "")
        state[field] = value if value.isprintable() else None
    state["body_mark"] = hashlib.sha256(data).digest()
    return None if state["body_mark"] == feed.body_mark else client.parse(response, data), state


def _sightings(
    store: Store, articles: Articles, feed: Feed, entries: list[FeedEntry]
) -> Iterator[Sighting]:
    """Oldest first."""
    entries = _newest_first(entries)
    current = [entry.marks for entry in entries]
    known = known_entries(store, feed, current)
    changes = list(unseen(current, [entry.marks for entry in known]))
    titles = Counter(link for link, _ in {(marks.link, marks.title) for marks in current})
    wanted = len(changes) if feed.succeeded_at else feed.first_entries
    for rank, (place, revised) in reversed(list(enumerate(changes))):
        entry, earlier = entries[place], None if revised is None else known[revised]
        seen = Sighting(entry.marks, earlier.first_version if earlier else None)
        is_same_headline = earlier and earlier.marks.title == entry.marks.title
        if rank >= wanted or (earlier and is_same_headline and earlier.article_mark is None):
            yield seen  # it is, or was, older than what the first poll takes
            continue
        # A link that several entries share leads to a front page, and to none of their articles.
        link = entry.link if titles[entry.marks.link] == 1 else None
        article = articles.complete(replace(entry, link=link))
        seen = replace(seen, article_mark=text_mark(article.paragraphs or [article.title]))
        if earlier and earlier.article_mark == seen.article_mark:  # only its teaser was reworded
            yield seen
        else:
            yield replace(seen, article=article, link=entry.link, published_at=entry.published_at)


def _newest_first(entries: list[FeedEntry]) -> list[FeedEntry]:
    """Without dates, a feed's own order is taken for that."""
    is_dated = 2 * sum(entry.published_at is not None for entry in entries) > len(entries)
    return sorted(entries, key=lambda entry: -(entry.published_at or 0)) if is_dated else entries


def _retry_after(header: str, now: float) -> float:
    with suppress(ValueError, OverflowError):
        if header.strip().isdecimal():
            return float(header)
        return parsedate_to_datetime(header).timestamp() - now
    return 0
