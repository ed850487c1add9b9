"""Whose jobs a loop works on, and the recipes that they need."""

import hashlib
import os
import secrets
from dataclasses import dataclass, field

from db import queue
from db.runs import load_recipe
from db.store import Store
from db.tables import Stage
from gistmill.extractors import WEIGHTS_FILE
from gistmill.fingerprints import code_version
from gistmill.options import Recipe
from gistmill.places import cache_folder
from workers.settings import Settings


@dataclass(frozen=True)
class Assignment:
    store: Store
    settings: Settings
    member: str
    """The name under which `status` lists the worker."""
    worker: queue.Worker
    run_id: int | None
    """Set for a command that works on its own run and then ends."""
    _recipes: dict[int, Recipe] = field(default_factory=dict)
    _extractors: dict[int, str] = field(default_factory=dict)

    @classmethod
    def new(
        cls, store: Store, settings: Settings, member: str, run_id: int | None = None
    ) -> "Assignment":
        # Leases belong to a process: its successor must not keep a dead one's alive.
        name = f"{member}/{os.getpid()}-{secrets.token_hex(2)}"
        return cls(store, settings, member, queue.Worker(name, settings.lease_seconds), run_id)

    def due(self, stage: Stage) -> list[queue.Due]:
        """Jobs made by other code are left to workers that run it."""
        found = queue.due_recipes(self.store, stage, self.run_id)
        return [due for due in found if due.code == code_version()]

    def claim(
        self, stage: Stage, recipe_id: int, limit: int, *, is_idle: bool = True
    ) -> tuple[list[queue.Lease], bool]:
        return queue.claim(
            self.store, self.worker, stage, recipe_id, limit, run_id=self.run_id, is_idle=is_idle
        )

    def recipe(self, recipe_id: int) -> Recipe:
        if recipe_id not in self._recipes:
            self._recipes[recipe_id] = load_recipe(self.store, recipe_id)[0]
        return self._recipes[recipe_id]

    def extractor(self, recipe_id: int) -> str:
        """Its name, or a folder on this machine that holds its weights."""
        if recipe_id not in self._extractors:
            recipe, weights = load_recipe(self.store, recipe_id)
            self._extractors[recipe_id] = (
                _unpacked(weights) if weights else recipe.options.extractor
            )
        return self._extractors[recipe_id]


def _unpacked(weights: bytes) -> str:
    folder = cache_folder() / f"extractor-{hashlib.sha256(weights).hexdigest()[:16]}"
    folder.mkdir(exist_ok=True)
    unfinished = folder / f"{secrets.token_hex(4)}.part"
    unfinished.write_bytes(weights)
    unfinished.replace(folder / WEIGHTS_FILE)
    return str(folder)
