"""Schedules, and the end of each firing."""

import hashlib
import json
from collections.abc import Callable, Sequence
from typing import Any

from pydantic import BaseModel
from sqlalchemy import delete, func, insert, select, update

from db.digests import (
    Edition,
    Scope,
    delivered_upto,
    drop_pending_deliveries,
    insert_digest,
    last_digest,
    told_upto,
)
from db.feed_tables import deliveries, scanned, schedules
from db.locks import take_turn
from db.runs import Run
from db.store import Store, retried
from db.submitting import enqueue
from gistmill.errors import DocumentError
from gistmill.inputs import Entry


class Task(BaseModel):
    """When a schedule fires, and what it does."""

    cron: str
    zone: str
    folder: str | None = None
    """The folder to scan. Without one, it polls feeds."""
    columns: dict[str, Any] = {}
    scope: Scope = Scope()
    destinations: list[str] = []
    """Folders' absolute paths and mail addresses. Without any, it makes no digest."""
    format: str = "html"
    options: dict[str, Any] = {}
    """Those that the user gave."""

    @property
    def series(self) -> str | None:
        """Schedules that tell the same readers about the same feeds carry on from each other."""
        readers = sorted(self.destinations)
        return json.dumps([self.scope.key, readers, self.format]) if readers else None


class Schedule(BaseModel):
    id: int
    task: Task
    told_upto: int
    slot: float
    """The next time at which it fires. One in the past is being fired, or no scheduler runs."""
    due_at: float
    """The slot, or after a failure the next try."""
    fired_at: float | None
    outcome: str | None
    error: str | None


def list_schedules(store: Store) -> list[Schedule]:
    rows = store.rows(select(schedules).order_by(schedules.c.id))
    return [Schedule(**row._asdict() | {"task": json.loads(row.task)}) for row in rows]


def add_schedule(store: Store, task: Task, slot: float) -> int:
    """Readers whom a removed schedule served carry on from there, whatever others were told."""
    served = (delivered_upto(store, task.scope, each) for each in task.destinations)
    start = min((upto for upto in served if upto is not None), default=told_upto(store, task.scope))
    with store.write() as connection:
        take_turn(store, connection, "digests")
        siblings = select(func.max(schedules.c.told_upto)).filter_by(series=task.series)
        shared = connection.scalar(siblings)
        new = insert(schedules).values(task=task.model_dump_json(), series=task.series)
        new = new.values(told_upto=start if shared is None else shared, slot=slot, due_at=slot)
        schedule_id: int = connection.scalars(new.returning(schedules.c.id)).one()
        return schedule_id


def remove_schedule(store: Store, schedule_id: int) -> bool:
    with store.write() as connection:
        take_turn(store, connection, "digests")
        gone = delete(schedules).filter_by(id=schedule_id).returning(schedules.c.series)
        if (row := connection.execute(gone).first()) is None:
            return False
        siblings = select(schedules.c.id).filter_by(series=row.series)
        if row.series and (heir := connection.scalar(siblings)):
            own = update(deliveries).filter_by(schedule_id=schedule_id)
            connection.execute(own.values(schedule_id=heir))
        drop_pending_deliveries(connection, schedule_id)
        return True


@retried
def end_firing(
    store: Store,
    schedule: Schedule,
    outcome: str,
    now: float,
    next_slot: float,
    edition: Edition | None = None,
) -> bool:
    """Moves the schedule on and stores its digest, or does nothing if another came first."""
    own = update(schedules).filter_by(
        id=schedule.id, slot=schedule.slot, told_upto=schedule.told_upto
    )
    is_news = edition and edition.digest.adds_to(last_digest(store, schedule.id))
    ended = own.values(slot=next_slot, due_at=next_slot, fired_at=now, outcome=outcome, error=None)
    with store.write() as connection:
        take_turn(store, connection, "digests")
        if not connection.execute(ended).rowcount:
            return False
        if edition is None:
            return True
        task = schedule.task
        series = update(schedules).filter_by(series=task.series)
        connection.execute(series.values(told_upto=edition.upto))
        if is_news:
            due = insert(deliveries).values(
                digest_id=insert_digest(connection, edition),
                schedule_id=schedule.id,
                format=task.format,
                due_at=now,
            )
            connection.execute(due, [{"destination": each} for each in task.destinations])
    return True


@retried
def fail_firing(store: Store, schedule: Schedule, error: str, retry_at: float) -> None:
    with store.write() as connection:
        own = update(schedules).filter_by(id=schedule.id, slot=schedule.slot)
        connection.execute(own.values(error=error, due_at=retry_at))


def enqueue_changed(
    store: Store, schedule_id: int, found: Sequence[Entry], run: Callable[[], Run]
) -> int:
    """Enqueues those that the schedule has not seen as they are now. Returns how many."""
    marks = {_name_mark(entry): (_content_mark(entry), entry) for entry in found}
    earlier = select(*scanned.c["name_mark", "content_mark"]).filter_by(schedule_id=schedule_id)
    for name, content in store.rows(earlier.where(scanned.c.name_mark.in_(marks))):
        if marks[name][0] == content:
            del marks[name]
    if not marks:
        return 0
    note = store.upsert(scanned).values(schedule_id=schedule_id)
    note = note.on_conflict_do_update(
        index_elements=list(scanned.primary_key), set_={"content_mark": note.excluded.content_mark}
    )
    opened = run()
    with store.write() as connection:
        connection.execute(note, [{"name_mark": n, "content_mark": m[0]} for n, m in marks.items()])
        enqueue(store, connection, opened, (entry for _, entry in marks.values()))
    return len(marks)


def _name_mark(entry: Entry) -> bytes:
    return hashlib.sha256(json.dumps([entry.id, entry.source, entry.line]).encode()).digest()[:16]


def _content_mark(entry: Entry) -> bytes:
    content = entry.content
    data = content.message.encode() if isinstance(content, DocumentError) else content.data
    return hashlib.sha256(data).digest()[:16]
