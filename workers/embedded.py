"""Both stages inside one command, with no broker."""

import os
import socket
import threading
from collections.abc import Callable, Collection
from contextlib import ExitStack
from typing import Self

from db import fleet, queue
from db.store import Store
from db.tables import Stage
from gistmill.errors import SetupError
from gistmill.fingerprints import code_version
from workers.assignment import Assignment
from workers.chunking import ChunkLoop
from workers.generating import ModelLoop
from workers.isolation import Isolation, Stopped, core_count
from workers.settings import Settings
from workers.upkeep import Sweeper, keeping_leases

# Short, so that the jobs of a killed command are free again by the time it is run anew.
LEASE_SECONDS = 4.0
_SWEEP_SECONDS = 0.5
_STOP_SECONDS = 1.0


class EmbeddedRunner:
    """A thread for each core's chunk process, one for the model, and one that sweeps."""

    def __init__(
        self,
        store: Store,
        settings: Settings,
        isolation: Isolation,
        run_id: int | None,
        stages: Collection[Stage] = tuple(Stage),
        cores: int | None = None,
    ) -> None:
        """Works on one run, or with None on whatever is submitted."""
        if "lease_seconds" not in settings.model_fields_set and store.is_local:
            settings = settings.model_copy(update={"lease_seconds": LEASE_SECONDS})
        name = f"embedded-{os.getpid()}@{socket.gethostname()}"
        self._assignment = assignment = Assignment.new(store, settings, f"model-{name}", run_id)
        self._isolation = isolation
        self._members = [
            fleet.Member(name=f"{stage}-{name}", stage=stage, device="cpu", code=code_version())
            for stage in stages
            if run_id is None
        ]
        self._sweeper = Sweeper(store, settings, self._members)
        self._stopping, self._worked = threading.Event(), threading.Event()
        self._errors: list[BaseException] = []
        self._exits = ExitStack()

        self._model_loop = ModelLoop(assignment)
        turns: list[Callable[[], object]] = []
        if Stage.CHUNK in stages:
            turns += [ChunkLoop(assignment, isolation).turn for _ in range(cores or core_count())]
        if Stage.MODEL in stages:
            turns.append(self._model_loop.turn)
        idle = 0.05 if run_id else _SWEEP_SECONDS
        loops = [(self._sweep, _SWEEP_SECONDS), *((turn, idle) for turn in turns)]
        self._threads = [threading.Thread(target=self._repeat, args=a, daemon=True) for a in loops]

    def __enter__(self) -> Self:
        self._exits.enter_context(keeping_leases(self._assignment))
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._exits:
            self._stopping.set()
            self._isolation.close()
            for thread in self._threads:
                thread.join(_STOP_SECONDS)  # one that is loading a model cannot be waited for
            if self._members:
                fleet.check_out(self._assignment.store, [member.name for member in self._members])

    def wait(self) -> None:
        """Until there may be a new result. Raises whatever has stopped the work."""
        if self._errors:
            raise self._errors[0]
        self._worked.wait(0.2)  # another command may finish a shared job
        self._worked.clear()

    def is_loading(self) -> bool:
        return self._model_loop.is_loading

    def _sweep(self) -> None:
        if not self._assignment.store.is_current():
            raise SetupError("a newer gistmill has upgraded the store; upgrade this one too")
        # First, since the machine may have slept, and these leases are not lost.
        queue.extend_leases(self._assignment.store, self._assignment.worker)
        self._sweeper.sweep()

    def _repeat(self, turn: Callable[[], object], idle_seconds: float) -> None:
        try:
            while not self._stopping.is_set():
                finished = turn()
                if finished is None:
                    self._stopping.wait(idle_seconds)
                elif finished:
                    self._worked.set()
        except Stopped:
            pass
        except BaseException as error:
            self._errors.append(error)
            self._worked.set()
