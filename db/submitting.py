"""Accepting documents. Accepted means committed."""

import hashlib
import json
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Select, bindparam, exists, func, insert, select, update

from db.columns import Now
from db.payloads import Output
from db.queue import record_outcomes
from db.runs import Run, end_intake, find_run
from db.store import Store, retried
from db.tables import IS_REUSABLE, Intake, Stage, State, items, jobs, originals, runs
from gistmill import limits
from gistmill.errors import DocumentError, SetupError
from gistmill.inputs import Entry
from gistmill.readers import Content, reading

_BATCH_ITEMS = 500
_BATCH_BYTES = 8 * limits.MEGABYTE
_MAX_CARRIED_MEGABYTES = 400  # psycopg2 sends bytes as hex, and a message may have 1 GB

# A row of the `original` table, or the reason why there is none.
Material = dict[str, Any] | DocumentError


@dataclass(frozen=True, slots=True)
class _Item:
    name: str
    source: str
    line: int | None
    key: bytes
    material: Material


def accept(store: Store, run: Run, entries: Iterable[Entry]) -> Iterator[int]:
    """Add entries to a new run, a batch at a time. Yields how many it holds so far."""
    accepted = 0
    for batch in batches(entries):
        batch_items = [_item(store, run, entry) for entry in batch]
        yield (accepted := _add_items(store, run.id, accepted, batch_items))
    end_intake(store, run.id, Intake.COMPLETE)


def batches(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    """As many as one transaction should carry."""
    batch, size = [], 0
    for entry in entries:
        batch.append(entry)
        size += len(entry.content.data) if isinstance(entry.content, Content) else 0
        if len(batch) == _BATCH_ITEMS or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def enqueue(store: Store, connection: Connection, run: Run, entries: Iterable[Entry]) -> None:
    """Add entries to the end of a run, inside the transaction that notes why they are there."""
    last = select(func.max(items.c.position) + 1).filter_by(run_id=run.id)
    if batch := [_item(store, run, entry) for entry in entries]:
        _insert_items(store, connection, run.id, connection.scalar(last) or 0, batch)


def job_key(run: Run, material: Material) -> bytes:
    if isinstance(material, DocumentError):
        return _hash(run.recipe.key, material.code, material.message)
    return _hash(run.recipe.key + material["sha256"], reading(material["format"]))


def find_or_create_jobs(
    store: Store, connection: Connection, run: Run, materials: Mapping[bytes, Material]
) -> dict[bytes, tuple[int, State]]:
    """For each key, its job, locked, and the state that a new item of it starts in.

    The caller adds the items, and then calls `settle_new_items`.
    """
    found: dict[bytes, tuple[int, State]] = {}
    # Another producer may create a job between the look and the insert; the next round finds it.
    while missing := sorted(materials.keys() - found.keys()):
        known = select(jobs.c.key, jobs.c.id, jobs.c.state).where(
            jobs.c.key.in_(missing), IS_REUSABLE
        )
        rows = connection.execute(known.order_by(jobs.c.id).with_for_update(key_share=True)).all()
        found |= {
            key: (id, State.DONE if state == State.DONE else State.OPEN) for key, id, state in rows
        }
        moved = [
            {"job": id, **material}
            for key, id, state in rows
            if state != State.DONE
            and isinstance(material := materials[key], dict)
            and material["path"]
        ]
        if moved:  # the file that an unread job points at may be gone, and this one is here now
            connection.execute(update(originals).filter_by(job_id=bindparam("job")), moved)
        if new := {key: material for key, material in materials.items() if key not in found}:
            found |= _create_jobs(store, connection, run, new)
    return found


def settle_new_items(
    connection: Connection,
    run: Run,
    found: Mapping[bytes, tuple[int, State]],
    materials: Mapping[bytes, Material],
) -> None:
    """Give shared jobs this run's urgency, and end those that failed before they began."""
    live = [job for job, state in found.values() if state is State.OPEN]
    if not run.is_paused:
        outranked = jobs.c.is_paused | (jobs.c.priority > run.priority)
        follow_runs(connection, select(jobs.c.id).where(jobs.c.id.in_(live), outranked))
    errors = {key: error for key, error in materials.items() if isinstance(error, DocumentError)}
    record_outcomes(connection, {found[key][0]: Output.of_error(e) for key, e in errors.items()})


def follow_runs(connection: Connection, job_ids: Collection[int] | Select[int]) -> None:
    """A job is as urgent as the most urgent run that waits for it, and paused if all are."""
    waiting = select(func.min(runs.c.priority)).select_from(items.join(runs))
    waiting = waiting.where(
        items.c.job_id == jobs.c.id, items.c.state == State.OPEN, ~runs.c.is_paused
    )
    priority = waiting.scalar_subquery()
    changes = {
        "priority": func.coalesce(priority, jobs.c.priority),
        "is_paused": priority.is_(None),
    }
    connection.execute(update(jobs).where(jobs.c.id.in_(job_ids)).values(changes))


def mark_repeats(connection: Connection, identities: Collection[bytes]) -> None:
    """Over all runs, a document that was submitted again counts only the last time."""
    later = items.alias("later")
    is_repeated = exists().where(
        later.c.identity == items.c.identity,
        later.c.run_id > items.c.run_id,
        later.c.state != State.CANCELLED,
        # Another text under the same name is another document, unless this one came to nothing.
        (later.c.job_id == items.c.job_id) | items.c.state.in_([State.FAILED, State.CANCELLED]),
    )
    stale = items.c.identity.in_(identities) & (items.c.is_repeated != is_repeated)
    connection.execute(update(items).where(stale).values(is_repeated=~items.c.is_repeated))


def _item(store: Store, run: Run, entry: Entry) -> _Item:
    material = _material(entry, store.is_local)
    return _Item(entry.id, entry.source, entry.line, job_key(run, material), material)


def _material(entry: Entry, shares_files: bool) -> Material:
    content, path = entry.content, entry.path if shares_files else None
    if isinstance(content, DocumentError):
        return content
    if not shares_files and len(content.data) > _MAX_CARRIED_MEGABYTES * limits.MEGABYTE:
        return limits.too_large("it", f"{_MAX_CARRIED_MEGABYTES} MB for Postgres")
    return {
        "format": content.format,
        "sha256": hashlib.sha256(content.data).digest(),
        "path": path and os.fsencode(path),
        "data": None if path else content.data,
    }


@retried
def _add_items(store: Store, run_id: int, first: int, batch: list[_Item]) -> int:
    with store.write() as connection:
        # The last try may have gone through, with only its reply lost.
        if not connection.scalar(select(items.c.job_id).filter_by(run_id=run_id, position=first)):
            _insert_items(store, connection, run_id, first, batch)
    return first + len(batch)


def _insert_items(
    store: Store, connection: Connection, run_id: int, first: int, batch: list[_Item]
) -> None:
    run = find_run(connection, run_id, lock=True)
    if run.intake is Intake.STOPPED:
        raise SetupError(f"run {run_id} was cancelled or purged while it was being submitted")
    materials = {item.key: item.material for item in batch}
    found = find_or_create_jobs(store, connection, run, materials)
    rows: list[dict[str, Any]] = [
        {
            "run_id": run_id,
            "position": position,
            "job_id": found[item.key][0],
            "state": found[item.key][1],
            "error_code": "",
            "name": item.name,
            "source": item.source,
            "identity": _hash(run.recipe.key, item.name, item.source, item.line)[:16],
        }
        for position, item in enumerate(batch, first)
    ]
    connection.execute(insert(items), rows)
    settle_new_items(connection, run, found, materials)
    mark_repeats(connection, [row["identity"] for row in rows])


def _create_jobs(
    store: Store, connection: Connection, run: Run, materials: Mapping[bytes, Material]
) -> dict[bytes, tuple[int, State]]:
    create = store.upsert(jobs).on_conflict_do_nothing().returning(jobs.c.key, jobs.c.id)
    create = create.values(
        recipe_id=run.recipe_id,
        stage=Stage.CHUNK,
        state=State.READY,
        priority=run.priority,
        is_paused=run.is_paused,
        ready_at=Now(),
    )
    created: dict[bytes, int] = dict(
        connection.execute(create, [{"key": key} for key in materials]).all()
    )
    rows = [
        {"job_id": id, **m} for key, id in created.items() if isinstance(m := materials[key], dict)
    ]
    if rows:
        connection.execute(insert(originals), rows)
    return {key: (id, State.OPEN) for key, id in created.items()}


def _hash(prefix: bytes, *names: str | int | None) -> bytes:
    return hashlib.sha256(prefix + json.dumps(names).encode()).digest()
