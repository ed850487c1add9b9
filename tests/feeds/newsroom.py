"""The commands' steps in the test's own process, with a clock that the test sets."""

import random
import threading
from contextlib import ExitStack, nullcontext
from datetime import UTC, datetime

from sqlalchemy import select

from db.control import purge
from db.digests import Scope, save_read_digest, told_upto
from db.feeds import add_feeds, list_feeds
from db.queries import count_items, finished_results
from db.schedules import Task, add_schedule
from db.store import Store
from db.tables import runs
from gistmill.options import Options
from producer.digests.making import Order, make_edition
from producer.feeds.adding import find_feeds
from producer.feeds.client import Client
from producer.feeds.polling import poll
from producer.schedules import firing
from producer.schedules.scheduler import run_due
from producer.schedules.times import next_slot
from workers.embedded import EmbeddedRunner
from workers.settings import Settings

HOUR, DAY = 3600, 86_400
MONDAY = datetime(2027, 3, 22, tzinfo=UTC).timestamp()
QUOTING = {"mode": "extractive"}

FLOOD = [
    "The river Lenn burst its banks on Tuesday night and flooded the old town of Marsford.",
    "Rescue crews in boats took 340 residents from their homes before dawn, the fire chief said.",
    "Both bridges over the Lenn were closed, and engineers will inspect them on Friday.",
    "The flood is the worst in Marsford since 1968, when the river rose to the church door.",
    "Schools will stay shut for the rest of the week while the council pumps out the cellars.",
    "Forecasters expect the water to fall slowly, although more rain is due at the weekend.",
]
FLOOD_ELSEWHERE = [
    "Marsford's old town was flooded on Tuesday night when the river Lenn burst its banks.",
    "Some 340 residents were taken from their homes by rescue crews in boats.",
    "The government promised 12 million pounds to repair flood damage along the Lenn in Marsford.",
]


def prose(seed, sentences=5):
    """A text that is like no other."""
    rng = random.Random(seed)

    def word():
        return "".join(rng.choice("bdfgklmnprstv") + rng.choice("aeiou") for _ in range(3))

    form = "The {} of the {} said that they would {} the {} in the {} next week."
    return " ".join(form.format(*(word() for _ in range(5))) for _ in range(sentences))


def html(paragraphs):
    return "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)


class Inline(nullcontext):
    """Stands in for Isolation, whose processes are slow to start."""

    def __enter__(self):
        return self

    def call(self, function, *arguments, seconds):
        return function(*arguments)

    def close(self):
        pass


class Newsroom(ExitStack):
    def __init__(self, place, monkeypatch):
        super().__init__()
        monkeypatch.setattr(firing, "Isolation", Inline)
        self.store = Store(place)
        self.callback(self.store.close)
        self.now = MONDAY
        self.warnings = []

    def add(self, name, first=20, groups=()):
        found = find_feeds(Client(Inline()), str(name), self.warnings.append)
        for feed in found:
            feed.first_entries, feed.groups = first, [*feed.groups, *groups]
        add_feeds(self.store, found)
        return found

    @property
    def feeds(self):
        return list_feeds(self.store)

    def poll(self, **options):
        return poll(self.store, Client(Inline()), None, Options(**QUOTING | options), self.now)

    def workers(self, run_id=None):
        return EmbeddedRunner(self.store, Settings(), Inline(), run_id, cores=1)

    def work(self, run_id):
        with self.workers(run_id) as runner:
            while count_items(self.store, run_id).unfinished:
                runner.wait()
        return list(finished_results(self.store, run_id))

    def summaries(self, **options):
        """Of what one poll finds."""
        run_id = self.poll(**options).run_id
        return self.work(run_id) if run_id else []

    def digest(self, wait=None, **scope):
        scope = Scope(**scope)
        time = datetime.fromtimestamp(self.now, UTC)
        order = Order(scope, told_upto(self.store, scope), time, {})
        edition = make_edition(self.store, order, wait or self.work)
        save_read_digest(self.store, edition)
        return edition.digest

    def purge_all(self):
        for run in self.store.rows(select(runs.c.id)):
            purge(self.store, run.id)

    def schedule(self, cron="0 6 * * *", zone="UTC", **fields):
        task = Task(cron=cron, zone=zone, options=QUOTING, **fields)
        return add_schedule(self.store, task, next_slot(cron, zone, self.now))

    def tick(self, later=0):
        self.now += later
        with self.workers():
            run_due(self.store, self.now, threading.Event())


def titles(digest):
    return sorted(source.title for source in digest.articles)
