"""Accepting documents. Accepted means committed."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, bindparam, func, insert, select, update
from sqlalchemy.dialects.sqlite import insert as upsert

from db.columns import Now
from db.payloads import Output
from db.queue import record_outcomes
from db.store import Store
from db.tables import IS_REUSABLE, Stage, State, items, jobs, originals, recipes, runs
from gistmill.errors import DocumentError
from gistmill.inputs import Entry
from gistmill.limits import MEGABYTE
from gistmill.options import Recipe

_BATCH_ITEMS = 500
_BATCH_BYTES = 8 * MEGABYTE


@dataclass(frozen=True)
class Run:
    id: int
    recipe_id: int
    recipe: Recipe
    priority: int


@dataclass(frozen=True, slots=True)
class _Item:
    name: str
    source: str
    key: bytes
    original: dict[str, Any] | DocumentError


def create_run(store: Store, recipe: Recipe) -> Run:
    """A run ahead of all earlier ones, since someone is waiting for it."""
    with store.write() as connection:
        row = {"key": recipe.key, "body": recipe.model_dump_json()}
        connection.execute(upsert(recipes).on_conflict_do_nothing(), row)
        recipe_id = connection.scalars(select(recipes.c.id).filter_by(key=recipe.key)).one()
        priority = (connection.scalar(select(func.min(runs.c.priority))) or 0) - 1
        new = insert(runs).values(recipe_id=recipe_id, priority=priority, created_at=Now())
        return Run(connection.scalars(new.returning(runs.c.id)).one(), recipe_id, recipe, priority)


def accept(store: Store, run: Run, entries: Iterable[Entry]) -> Iterator[int]:
    """Add entries to a new run, a batch at a time. Yields how many it holds so far."""
    accepted = 0
    for batch in _batches(run.recipe.key, entries):
        with store.write() as connection:
            job_ids = _find_or_create_jobs(connection, run, {item.key: item for item in batch})
            rows = [
                {
                    "run_id": run.id,
                    "position": position,
                    "job_id": job_ids[item.key],
                    "name": item.name,
                    "source": item.source,
                    "identity": _hash(item.key, item.name, item.source)[:16],
                }
                for position, item in enumerate(batch, accepted)
            ]
            connection.execute(insert(items), rows)
        accepted += len(batch)
        yield accepted


def _batches(recipe_key: bytes, entries: Iterable[Entry]) -> Iterator[list[_Item]]:
    batch: list[_Item] = []
    size = 0
    for entry in entries:
        content = entry.content
        if isinstance(content, DocumentError):
            key = _hash(recipe_key, content.code, content.message)
            batch.append(_Item(entry.id, entry.source, key, content))
        else:
            digest = hashlib.sha256(content.data).digest()
            original = {
                "format": content.format,
                "sha256": digest,
                "path": entry.path and os.fsencode(entry.path),
                "data": None if entry.path else content.data,
            }
            key = _hash(recipe_key + digest, content.reading)
            batch.append(_Item(entry.id, entry.source, key, original))
            size += len(content.data)
        if len(batch) == _BATCH_ITEMS or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _hash(prefix: bytes, *names: str) -> bytes:
    return hashlib.sha256(prefix + json.dumps(names).encode()).digest()


def _find_or_create_jobs(
    connection: Connection, run: Run, batch: dict[bytes, _Item]
) -> dict[bytes, int]:
    known = connection.execute(select(jobs).where(jobs.c.key.in_(batch), IS_REUSABLE)).all()
    job_ids = {job.key: job.id for job in known}
    if live := [job for job in known if job.state != State.DONE]:
        outranked = jobs.c.id.in_([job.id for job in live]) & (jobs.c.priority > run.priority)
        connection.execute(update(jobs).where(outranked).values(priority=run.priority))
        # The file that an unread job points at may since have moved; this one is here now.
        fresh = [{"job": job.id, **_original(batch[job.key])} for job in live]
        connection.execute(update(originals).filter_by(job_id=bindparam("job")), fresh)

    new = {key: item for key, item in batch.items() if key not in job_ids}
    if not new:
        return job_ids
    create = insert(jobs).values(
        recipe_id=run.recipe_id,
        stage=Stage.CHUNK,
        state=State.READY,
        priority=run.priority,
        created_at=Now(),
    )
    created = connection.execute(create.returning(jobs.c.key, jobs.c.id), [{"key": k} for k in new])
    job_ids.update((job.key, job.id) for job in created)
    failures, rows = {}, []
    for key, item in new.items():
        if isinstance(item.original, DocumentError):
            failures[job_ids[key]] = Output.of_error(item.original)
        else:
            rows.append({"job_id": job_ids[key], **item.original})
    if rows:
        connection.execute(insert(originals), rows)
    record_outcomes(connection, failures)
    return job_ids


def _original(item: _Item) -> dict[str, Any]:
    assert isinstance(item.original, dict)  # a failure's job is never live
    return item.original
