"""Claim, compute, commit. Each `turn` does a bounded piece of work and says if there was any."""

import time
from typing import NamedTuple

from sqlalchemy.exc import SQLAlchemyError

from db import queue
from db.payloads import Output
from db.queue import Lease, Scope, Worker
from db.store import Store
from db.tables import Stage
from gistmill.errors import DocumentError, unexpected
from gistmill.generators import load_generator
from gistmill.options import Recipe
from gistmill.writing import Writer
from workers.isolation import Isolation
from workers.stages import chunk_stage, time_allowed

MAX_PLANS_AHEAD = 256
_TURN_SECONDS = 0.25
_MAX_CHUNK_CLAIM = 128
_MODEL_CLAIM = 4


class Assignment(NamedTuple):
    store: Store
    worker: Worker
    scope: Scope
    recipe: Recipe


class ChunkLoop:
    def __init__(self, assignment: Assignment, isolation: Isolation) -> None:
        self._assignment = assignment
        self._isolation = isolation
        self._claim_size = 1

    def turn(self) -> bool:
        store, worker, scope, recipe = self._assignment
        if queue.count_ready(store, Stage.MODEL, scope, MAX_PLANS_AHEAD) == MAX_PLANS_AHEAD:
            return False
        leases, _ = queue.claim(store, worker, Stage.CHUNK, scope, self._claim_size)
        deadline = time.monotonic() + _TURN_SECONDS
        outputs: dict[Lease, Output] = {}
        # Small documents share a commit. A slow one must not keep the rest from other cores.
        while leases and time.monotonic() < deadline:
            lease = leases.pop(0)
            if original := queue.load_original(store, lease):
                seconds = time_allowed(original.content)
                try:
                    outputs[lease] = self._isolation.call(
                        chunk_stage, original, recipe, seconds=seconds
                    )
                except DocumentError as error:
                    outputs[lease] = Output.of_error(error)
        queue.commit(store, outputs)
        queue.release(store, leases, is_blameless=True)
        growth = 2 if time.monotonic() < deadline else 1
        self._claim_size = max(1, min(growth * len(outputs), _MAX_CHUNK_CLAIM))
        return bool(outputs)


class ModelLoop:
    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment
        self._writer: Writer[Lease] | None = None
        self._in_hand: set[Lease] = set()
        self._has_suspect = False

    def turn(self) -> bool:
        """Raises ModelError, before anything is claimed, if the generator cannot be loaded."""
        store, _, scope, recipe = self._assignment
        if self._writer is None:
            if not queue.count_ready(store, Stage.MODEL, scope, at_most=1):
                return False
            assert recipe.checkpoint is not None
            self._writer = Writer(recipe.options, load_generator(recipe.checkpoint))
        try:
            self._refill(self._writer)
            outputs = {lease: Output.of_result(result) for lease, result in self._writer.step()}
        except SQLAlchemyError:
            raise
        except Exception as error:
            self._writer.clear()
            if self._has_suspect:
                queue.commit(
                    store, dict.fromkeys(self._in_hand, Output.of_error(unexpected(error)))
                )
            else:
                queue.release(store, self._in_hand, is_blameless=False)
            self._in_hand.clear()
            return True
        queue.commit(store, outputs)
        self._in_hand.difference_update(outputs)
        return bool(outputs or self._in_hand)

    def _refill(self, writer: Writer[Lease]) -> None:
        store, worker, scope, _ = self._assignment
        while not self._in_hand or (writer.has_room and not self._has_suspect):
            leases, self._has_suspect = queue.claim(
                store, worker, Stage.MODEL, scope, _MODEL_CLAIM, is_idle=not self._in_hand
            )
            plans = queue.load_plans(store, leases)
            if not plans:
                return
            self._in_hand.update(plans)
            for lease, plan in plans.items():
                writer.add(lease, plan)
