"""A run for what a poll, a scan or a digest finds."""

from typing import Self

from db.runs import Run, end_intake
from db.store import Store
from db.tables import Intake, Stage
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
