"""Polling many feeds at once, and enqueuing what is new."""

from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass, field

from sqlalchemy.exc import SQLAlchemyError

from db.digests import forget_texts
from db.feeds import Feed, Sighting, list_feeds, record_poll
from db.locks import try_lock
from db.store import Store
from gistmill.addresses import is_web_address
from gistmill.errors import unexpected
from gistmill.options import Options
from producer.feeds.client import Client
from producer.feeds.visiting import failed_state, visit
from producer.growing import GrowingRun
from producer.sources.fetching import UNRESOLVED
from producer.terminal import plural
from workers.isolation import Stopped
from workers.settings import Settings

FEEDS_AT_ONCE = 128
_UNTOLD_DAYS = 35  # whatever the retention time, a monthly digest misses nothing


@dataclass
class Poll:
    run_id: int | None = None
    """None if nothing was new."""
    polled: int = 0
    entries: int = 0
    resting: int = 0
    failed: list[Feed] = field(default_factory=list)

    def __str__(self) -> str:
        new = f"{self.entries:,} new {'entry' if self.entries == 1 else 'entries'}"
        counts = {"failed": len(self.failed), "resting": self.resting}
        rest = "".join(f", {count:,} {state}" for state, count in counts.items() if count)
        return f"Polled {plural(self.polled, 'feed')}: {new}{rest}"


def poll(
    store: Store,
    client: Client,
    group: str | None,
    options: Options,
    now: float,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Poll:
    """Each feed is recorded as soon as it is done, so an interruption loses none that was."""
    with _sole_poller(store, client), GrowingRun(store, options) as run:
        if days := Settings.from_environment().retention_days:
            forget_texts(store, now - max(days, _UNTOLD_DAYS) * 86_400)
        feeds = list_feeds(store, group)
        spared = {feed.id for feed in cut_off(feeds)}
        due = [feed for feed in feeds if (feed.rests_until or 0) <= now or feed.id in spared]
        result = Poll(resting=len(feeds) - len(due))
        pool = ThreadPoolExecutor(FEEDS_AT_ONCE)
        try:
            for done in as_completed(
                pool.submit(_visit, store, client, feed, now) for feed in _in_turns(due)
            ):
                feed, sightings = done.result()
                taken = sum(sighting.article is not None for sighting in sightings)
                if record_poll(store, feed, sightings, run.open() if taken else None) and taken:
                    result.entries += taken
                    run.announce()
                result.failed += [feed] if feed.error else []
                result.polled += 1
                progress(result.polled, len(due))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        result.run_id = run.id
        return result


def cut_off(feeds: list[Feed]) -> list[Feed]:
    """When no site answers, those that are not found any more: this machine is offline."""
    remote = [feed for feed in feeds if is_web_address(feed.address)]
    if any(feed.health == "ok" for feed in remote):
        return []
    return [feed for feed in remote if feed.succeeded_at and UNRESOLVED in (feed.error or "")]


def _visit(store: Store, client: Client, feed: Feed, now: float) -> tuple[Feed, list[Sighting]]:
    try:
        return visit(store, client, feed, now)
    except (Stopped, SQLAlchemyError):
        raise
    except Exception as error:
        return feed.model_copy(update=failed_state(feed, unexpected(error), now)), []


def _in_turns(feeds: list[Feed]) -> list[Feed]:
    """One of each host after another, and failing ones last, so that no thread waits in vain."""
    before: Counter[str] = Counter()
    turns = {}
    for feed in feeds:
        host = feed.url.partition("://")[2].partition("/")[0]
        turns[feed.id] = before[host]
        before[host] += 1
    return sorted(feeds, key=lambda feed: (feed.failures > 0, turns[feed.id]))


@contextmanager
def _sole_poller(store: Store, client: Client) -> Iterator[None]:
    """Two at once would ask every site twice, and each keep its own rate."""
    while True:
        with try_lock(store, "poll") as is_held:
            if is_held:
                yield
                return
        if client.stop.wait(0.5):
            raise Stopped
