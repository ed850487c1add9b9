"""The model stage's loop: keep the generator's batch full, and commit what comes out."""

import faulthandler
import logging
import math
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from sqlalchemy.exc import SQLAlchemyError

from db import fleet, queue
from db.payloads import Output
from db.queue import Due, Lease
from db.tables import Stage
from gistmill.errors import DocumentError, ModelError, is_out_of_memory, unexpected
from gistmill.generators import load_generator
from gistmill.generators.checkpoints import Checkpoint
from gistmill.writing import Writer
from workers.assignment import Assignment

LOAD_ATTEMPTS = 3
_LOAD_PAUSE_SECONDS = 5
# The model stands still while the database answers, so both claims and commits come in lots.
_CLAIM = 12
_COMMIT_SECONDS = 2.0
_MAX_IN_HAND = 1024
_DOCUMENTS_TO_GROW = 20  # after running out of memory, the batch regains one place for this many

logger = logging.getLogger(__name__)


class ModelLoop:
    """Holds one model at a time, and batches the jobs of every recipe that uses it."""

    def __init__(self, assignment: Assignment, *, may_exit: bool = False) -> None:
        """`may_exit` says that this process will be replaced, so a hung step may end it."""
        self._assignment = assignment
        self._may_exit = may_exit
        self._checkpoint: Checkpoint | None = None
        self._writer: Writer[Lease] | None = None
        self._in_hand: dict[Lease, float] = {}  # with the seconds that the chunk stage took
        self._unsaved: dict[Lease, Output] = {}
        self._saved_at = 0.0
        self._has_suspect = False
        self._loading_since = math.inf
        self._capacity = float(_MAX_IN_HAND)
        self._load_failures: Counter[int] = Counter()  # by recipe
        self._next_load: dict[int, float] = {}

    @property
    def is_loading(self) -> bool:
        """For long enough to be worth saying."""
        return time.monotonic() - self._loading_since > 0.5

    def turn(self, *, may_claim: bool = True) -> list[int] | None:
        """One step. Returns the jobs that it finished, or None if it has none in hand."""
        if may_claim and not self._in_hand and not self._load_wanted_model():
            return None
        if self._writer is None:
            return None
        try:
            if may_claim:
                self._refill(self._writer)
            if not self._in_hand:
                return None
            with self._watchdog():
                results = self._writer.step()
        except (SQLAlchemyError, ModelError):
            raise
        except Exception as error:
            return self._recover(error)
        for lease, result in results:
            seconds = (result.metrics.seconds if result.metrics else 0) - self._in_hand.pop(lease)
            self._unsaved[lease] = replace(Output.of_result(result), seconds=seconds)
        self._capacity = min(self._capacity + len(results) / _DOCUMENTS_TO_GROW, _MAX_IN_HAND)
        is_due = time.monotonic() - self._saved_at > _COMMIT_SECONDS
        return self._save() if self._unsaved and (is_due or not self._in_hand) else []

    def forget(self) -> None:
        """Drop the batch in hand."""
        if self._writer is not None:
            self._writer.clear()
        self._in_hand.clear()
        self._unsaved.clear()

    def _save(self) -> list[int]:
        outputs, self._unsaved, self._saved_at = self._unsaved, {}, time.monotonic()
        return queue.commit(self._assignment.store, outputs)

    def _wanted(self) -> list[tuple[Due, Checkpoint]]:
        """The most urgent first and, among equals, those for the model that is loaded."""
        assignment = self._assignment
        wanted = [
            (due, checkpoint)
            for due in assignment.due(Stage.MODEL)
            if (checkpoint := assignment.recipe(due.recipe_id).checkpoint)
            and self._next_load.get(due.recipe_id, 0) <= time.monotonic()
        ]
        return sorted(wanted, key=lambda pair: (pair[0].priority, pair[1] != self._checkpoint))

    def _load_wanted_model(self) -> bool:
        """Before claiming, so that a slow load holds no lease."""
        store, member = self._assignment.store, self._assignment.member
        for due, checkpoint in self._wanted():
            if checkpoint != self._checkpoint:
                self._checkpoint = self._writer = None
                fleet.report_model(store, member, checkpoint.version)
                try:
                    with self._loading():
                        generator = load_generator(self._assignment.checkpoint(due.recipe_id))
                        self._writer = Writer(generator)
                except ModelError as error:
                    self._fail_to_load(due, checkpoint, error)
                    continue
                self._checkpoint = checkpoint
            return True
        return False

    def _fail_to_load(self, due: Due, checkpoint: Checkpoint, error: ModelError) -> None:
        assignment, store = self._assignment, self._assignment.store
        if assignment.run_id is not None:  # its user is there to read the error
            raise error
        logger.error("%s", error)
        fleet.report_model(store, assignment.member, None, str(error))
        self._load_failures[due.recipe_id] += 1
        failures = self._load_failures[due.recipe_id]
        self._next_load[due.recipe_id] = time.monotonic() + _LOAD_PAUSE_SECONDS * min(failures, 12)
        others = {(member.model, member.code) for member in fleet.live_members(store)}
        if failures >= LOAD_ATTEMPTS and (checkpoint.version, due.code) not in others:
            failure = Output.of_error(DocumentError("model_unavailable", str(error)))
            while leases := assignment.claim(Stage.MODEL, due.recipe_id, 500)[0]:
                queue.commit(store, dict.fromkeys(leases, failure))

    def _refill(self, writer: Writer[Lease]) -> None:
        while not self._in_hand or (writer.has_room and not self._has_suspect):
            room = min(_CLAIM, int(self._capacity) - len(self._in_hand))
            if room < 1 or not self._take(writer, room):
                return

    def _take(self, writer: Writer[Lease], room: int) -> bool:
        assignment = self._assignment
        wanted = self._wanted()
        if not wanted or wanted[0][1] != self._checkpoint:
            return False  # the batch drains, to make way for a more urgent model
        recipe_id = wanted[0][0].recipe_id
        leases, self._has_suspect = assignment.claim(
            Stage.MODEL, recipe_id, room, is_idle=not self._in_hand
        )
        plans = queue.load_plans(assignment.store, leases) if leases else {}
        for lease, plan in plans.items():
            self._in_hand[lease] = plan.result.metrics.seconds if plan.result.metrics else 0
        try:
            with self._loading():  # the check's model depends on a document's language
                for lease, plan in plans.items():
                    writer.add(lease, plan, assignment.recipe(recipe_id))
        except ModelError as error:
            queue.release(assignment.store, [*self._in_hand, *self._unsaved], is_blameless=True)
            self.forget()
            self._checkpoint = self._writer = None
            self._fail_to_load(*wanted[0], error)
            return False
        del self._load_failures[recipe_id]
        return bool(plans)

    def _recover(self, error: Exception) -> list[int]:
        store, leases = self._assignment.store, list(self._in_hand)
        if not leases:  # no document is to blame
            raise error
        finished = self._save()
        self.forget()
        logger.warning("A batch of %d raised %s", len(leases), type(error).__name__)
        if self._has_suspect:
            self._capacity = _MAX_IN_HAND  # it was this document, and not the batch's size
            return queue.commit(store, dict.fromkeys(leases, Output.of_error(unexpected(error))))
        is_too_many = is_out_of_memory(error) and len(leases) > 1
        if is_too_many:
            self._capacity = len(leases) // 2
        queue.release(store, leases, is_blameless=is_too_many)
        return finished

    @contextmanager
    def _loading(self) -> Iterator[None]:
        self._loading_since = time.monotonic()
        try:
            yield
        finally:
            self._loading_since = math.inf

    @contextmanager
    def _watchdog(self) -> Iterator[None]:
        if self._may_exit:
            seconds = self._assignment.settings.step_seconds
            faulthandler.dump_traceback_later(seconds, exit=True, file=2)
        try:
            yield
        finally:
            if self._may_exit:
                faulthandler.cancel_dump_traceback_later()
