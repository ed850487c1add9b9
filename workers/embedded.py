"""Doing a run's work inside the command that submitted it."""

import secrets
import threading
from collections.abc import Callable, Iterator
from typing import Self

from db import queue
from db.queries import next_results
from db.store import Store
from db.submitting import Run
from gistmill.results import Result
from workers.isolation import Isolation, core_count
from workers.loops import Assignment, ChunkLoop, ModelLoop

# Short, so that the jobs of a killed command are free again by the time it is run anew.
LEASE_SECONDS = 4.0
_HEARTBEAT_SECONDS = 0.5
_IDLE_SECONDS = 0.05
_STOP_SECONDS = 5.0


class EmbeddedRunner:
    """A thread for each core's chunk process, one for the model, and one for the leases."""

    def __init__(self, store: Store, run: Run, size: int, isolation: Isolation) -> None:
        self._store, self._run, self._size, self._isolation = store, run, size, isolation
        self._worker = queue.Worker(f"embedded-{secrets.token_hex(6)}", LEASE_SECONDS)
        self._stopping = threading.Event()
        self._worked = threading.Event()
        self._errors: list[BaseException] = []

        assignment = Assignment(store, self._worker, queue.Scope(run.recipe_id, run.id), run.recipe)
        turns = [ChunkLoop(assignment, isolation).turn for _ in range(min(size, core_count()))]
        if run.recipe.checkpoint:
            turns.append(ModelLoop(assignment).turn)
        loops = [
            (self._keep_leases, _HEARTBEAT_SECONDS),
            *((turn, _IDLE_SECONDS) for turn in turns),
        ]
        self._threads = [threading.Thread(target=self._repeat, args=a, daemon=True) for a in loops]

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._isolation.close()
        for thread in self._threads:
            thread.join(_STOP_SECONDS)  # one that is downloading a model cannot be waited for
        queue.release_all(self._store, self._worker)

    def results(self) -> Iterator[list[Result]]:
        """The run's results in order, as they come. An empty list means none for a while."""
        given = 0
        while given < self._size:
            self._worked.clear()
            batch = next_results(self._store, self._run.id, given)
            given += len(batch)
            yield batch
            if not batch:
                if self._errors:
                    raise self._errors[0]
                self._worked.wait(4 * _IDLE_SECONDS)  # another command may finish a shared job

    def _keep_leases(self) -> bool:
        queue.extend_leases(self._store, self._worker)  # first, since the machine may have slept
        queue.sweep(self._store)
        return False

    def _repeat(self, turn: Callable[[], bool], idle_seconds: float) -> None:
        try:
            while not self._stopping.is_set():
                if turn():
                    self._worked.set()
                else:
                    self._stopping.wait(idle_seconds)
        except BaseException as error:
            self._errors.append(error)
            self._worked.set()
