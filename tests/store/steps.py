"""A worker's steps, taken by hand."""

from sqlalchemy import func, select

from db import queue
from db.payloads import Output
from db.queries import count_items, finished_results
from db.queue import Worker
from db.tables import Stage
from gistmill.results import Result
from workers.embedded import EmbeddedRunner
from workers.isolation import Isolation
from workers.settings import Settings

ALIVE = Worker("alive", lease_seconds=60)
DEAD = Worker("dead", lease_seconds=-1)
TEXTS = ["The dam held.", "The pier fell.", "The road shut."]


def claim(store, run, worker=ALIVE, limit=10):
    """Jobs of the run's recipe, from any run."""
    return queue.claim(store, worker, Stage.CHUNK, run.recipe_id, limit)[0]


def finish(store, leases, summary="ok"):
    return queue.commit(store, dict.fromkeys(leases, Output.of_result(Result(summary=summary))))


def rows(store, table):
    return store.rows(select(func.count()).select_from(table))[0][0]


def states(store, run):
    return [result.status for result in finished_results(store, run.id)]


def work(store, run):
    with EmbeddedRunner(store, Settings(), Isolation(), run.id) as runner:
        while count_items(store, run.id).unfinished:
            runner.wait()
    return list(finished_results(store, run.id))
