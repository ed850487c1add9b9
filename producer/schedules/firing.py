"""What a schedule does at its slot.

The slot moves on in the transaction that ends the firing. One that is cut short is done again,
and finds only what is left: entries and files are enqueued as they are noted.
"""

import logging
import threading
from collections.abc import Iterator
from datetime import datetime
from zoneinfo import ZoneInfo

from sqlalchemy.exc import DBAPIError

from db.digests import Edition
from db.feeds import list_feeds
from db.queries import count_items
from db.schedules import Schedule, end_firing, enqueue_changed, fail_firing
from db.store import Store
from db.submitting import batches
from gistmill.errors import DocumentError, GistmillError, SetupError, unexpected
from gistmill.inputs import Columns, Entry
from gistmill.language.words import clean
from gistmill.options import Options
from producer.digests.making import Order, make_edition
from producer.feeds.client import Client
from producer.feeds.polling import cut_off, poll
from producer.growing import GrowingRun
from producer.schedules.times import next_slot
from producer.sources.folders import folder_entries
from producer.terminal import plural
from workers.isolation import Isolation, Stopped

_RETRY_SECONDS = 300
_OFFLINE_TRIES = 12  # then the digest goes out, and lists the feeds as failed
_WAIT_SECONDS = 0.2

logger = logging.getLogger(__name__)


def fire(store: Store, schedule: Schedule, now: float, stop: threading.Event) -> None:
    """However many slots have passed, it fires once, and then waits for the next to come."""
    task, edition = schedule.task, None
    try:
        options = Options.of(**task.options)
        if task.folder:
            outcome = _scan(store, schedule, task.folder, options, stop)
        else:
            with Isolation() as isolation:
                client = Client(isolation, stop)
                outcome = str(poll(store, client, task.scope.group, options, now))
            # A laptop fires its missed slot on waking, before its network is back.
            offline = cut_off(list_feeds(store, task.scope.group))
            if any(feed.failures <= _OFFLINE_TRIES for feed in offline):
                raise SetupError("no feed can be reached; this machine seems to be offline")
        if task.destinations:
            edition = _edition(store, schedule, options, now, stop)
            outcome += f"; {plural(len(edition.digest.articles), 'article')} in the digest"
    except (Stopped, DBAPIError):
        raise
    except Exception as error:
        cause = str(error if isinstance(error, GistmillError | OSError) else unexpected(error))
        logger.error("Schedule %d failed, and will be tried again: %s", schedule.id, cause)
        fail_firing(store, schedule, clean(cause), now + _RETRY_SECONDS)
        return
    if end_firing(store, schedule, outcome, now, next_slot(task.cron, task.zone, now), edition):
        logger.info("Schedule %d: %s", schedule.id, outcome)


def _edition(
    store: Store, schedule: Schedule, options: Options, now: float, stop: threading.Event
) -> Edition:
    def wait(run_id: int) -> None:
        while count_items(store, run_id).unfinished:
            if stop.wait(_WAIT_SECONDS):
                raise Stopped

    time = datetime.fromtimestamp(now, ZoneInfo(schedule.task.zone))
    order = Order(schedule.task.scope, schedule.told_upto, time, options.model_dump())
    return make_edition(store, order, wait)


def _scan(
    store: Store, schedule: Schedule, folder: str, options: Options, stop: threading.Event
) -> str:
    count = 0
    with GrowingRun(store, options, priority=0) as run:
        for batch in batches(_documents(folder, Columns(**schedule.task.columns))):
            if stop.is_set():
                raise Stopped
            if new := enqueue_changed(store, schedule.id, batch, run.open):
                count += new
                run.announce()
    found = plural(count, "new or changed document")
    return f"Found {found}" + (f", in run {run.id}" if run.id else "")


def _documents(folder: str, columns: Columns) -> Iterator[Entry]:
    for entry in folder_entries(folder, columns):
        if not isinstance(entry, Entry):
            continue
        if entry.source != folder or not isinstance(entry.content, DocumentError):
            yield entry
        elif entry.content.code != "empty":  # an inbox may be empty, but not missing
            raise SetupError(f"{folder}: {entry.content.message}")
