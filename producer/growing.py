"""A run for what a poll, a scan or a digest finds."""

from collections.abc import Iterable
from typing import Self

from db.control import requeue, runs_having
from db.runs import Run, end_intake, load_run
from db.store import Store
from db.tables import Intake, Stage, State
from gistmill.options import Options
from producer.submission import Doorbell, open_run
from workers.settings import Settings

_NEWS_PRIORITY = 1  # ahead of an archive's backlog, or the morning's digest would wait for it


class GrowingRun:
    """It is opened with its first document, so a quiet night leaves no empty run."""

    def __init__(self, store: Store, options: Options, priority: int = _NEWS_PRIORITY) -> None:
        self._store, self._options = store, options
        # On one machine the newest goes first, as with `summarize`.
        self._priority = priority if Settings.from_environment().broker_url else None
        self._doorbell = Doorbell()
        self._run: Run | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Even if it was cut short, it lacks nothing: the next run takes what is left."""
        if self._run:
            end_intake(self._store, self._run.id, Intake.COMPLETE)

    @property
    def id(self) -> int | None:
        return self._run.id if self._run else None

    def open(self) -> Run:
        self._run = self._run or open_run(self._store, self._options, self._priority)
        return self._run

    def announce(self) -> None:
        self._doorbell.ring(Stage.CHUNK)


def waiting_runs(store: Store) -> list[int]:
    return [id for id in runs_having(store, State.OPEN) if not load_run(store, id).is_paused]


def take_over(store: Store, run_ids: Iterable[int]) -> None:
    """What was left before an upgrade would wait for ever for workers of its own version."""
    for run_id in run_ids:
        requeue(store, run_id, states=())
