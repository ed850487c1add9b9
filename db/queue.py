"""The job queue: claims under a lease, fenced commits, and the sweep for lost work.

Computation may repeat; storage does not. A claim raises the job's token, and a commit counts only
while the job is still leased under that token.
"""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    and_,
    case,
    delete,
    exists,
    insert,
    select,
    tuple_,
    update,
)

from db.columns import Now
from db.payloads import Original, Output
from db.store import Store
from db.tables import (
    IS_LEASED,
    IS_READY,
    Stage,
    State,
    documents,
    items,
    jobs,
    originals,
    outcomes,
    plans,
    runs,
)
from gistmill.errors import DocumentError
from gistmill.scaffold import Plan

# A job that was lost with its batch twice is from then on claimed alone, so that only the
# document that is to blame can use up its attempts.
SHARED_ATTEMPTS = 2
MAX_ATTEMPTS = 5


class Lease(NamedTuple):
    job_id: int
    token: int


@dataclass(frozen=True)
class Worker:
    name: str
    lease_seconds: float


@dataclass(frozen=True)
class Scope:
    """Whose jobs a worker wants: all of a recipe's, or only those of one run."""

    recipe_id: int
    run_id: int | None = None

    def ready(self, stage: Stage) -> Select[int, int]:
        found = select(jobs.c.id, jobs.c.attempts).order_by(jobs.c.priority, jobs.c.id)
        found = found.where(IS_READY, jobs.c.stage == stage, jobs.c.recipe_id == self.recipe_id)
        if self.run_id is None:
            return found
        # A run's jobs are at least as urgent as it is, which spares a scan of older backlogs.
        priority = select(runs.c.priority).filter_by(id=self.run_id).scalar_subquery()
        wanted = exists().where(items.c.job_id == jobs.c.id, items.c.run_id == self.run_id)
        return found.where(jobs.c.priority <= priority, wanted)


def count_ready(store: Store, stage: Stage, scope: Scope, at_most: int) -> int:
    with store.read() as connection:
        return len(connection.execute(scope.ready(stage).limit(at_most)).all())


def claim(
    store: Store, worker: Worker, stage: Stage, scope: Scope, limit: int, *, is_idle: bool = True
) -> tuple[list[Lease], bool]:
    """Lease up to `limit` jobs. True beside them means one suspect job, to be run alone.

    A worker with other jobs in hand gets nothing while a suspect is next, and so drains.
    """
    with store.write() as connection:
        due = scope.ready(stage).limit(limit)
        due = due.with_for_update(of=jobs, key_share=True, skip_locked=True)
        picked: list[int] = []
        is_suspect = False
        for job_id, attempts in connection.execute(due).all():
            if attempts >= SHARED_ATTEMPTS:
                if is_suspect := is_idle and not picked:
                    picked.append(job_id)
                break
            picked.append(job_id)
        if not picked:
            return [], False
        leased = update(jobs).where(jobs.c.id.in_(picked))
        leased = leased.values(
            state=State.LEASED,
            token=jobs.c.token + 1,
            attempts=jobs.c.attempts + 1,
            worker=worker.name,
            lease_until=Now() + worker.lease_seconds,
        )
        rows = connection.execute(leased.returning(jobs.c.id, jobs.c.token))
        return sorted(Lease(*row) for row in rows), is_suspect


def load_original(store: Store, lease: Lease) -> Original | None:
    """None if another worker has read it meanwhile."""
    with store.read() as connection:
        row = connection.execute(select(originals).filter_by(job_id=lease.job_id)).first()
    if row is None:
        return None
    return Original(row.format, row.sha256, Path(os.fsdecode(row.path)) if row.path else row.data)


def load_plans(store: Store, leases: Collection[Lease]) -> dict[Lease, Plan]:
    by_job = {lease.job_id: lease for lease in leases}
    with store.read() as connection:
        rows = connection.execute(select(plans).where(plans.c.job_id.in_(by_job))).all()
    return {by_job[row.job_id]: Plan.model_validate_json(row.body) for row in rows}


def commit(store: Store, outputs: Mapping[Lease, Output]) -> None:
    """Store the outputs whose leases still hold, and discard the others."""
    if not outputs:
        return
    with store.write() as connection:
        valid = select(jobs.c.id, jobs.c.token).where(_holds(outputs)).order_by(jobs.c.id)
        rows = connection.execute(valid.with_for_update(key_share=True))
        held = {row.id: outputs[Lease(*row)] for row in rows}
        if texts := [{"job_id": job, "body": o.document} for job, o in held.items() if o.document]:
            connection.execute(insert(documents), texts)
        if planned := {job: output for job, output in held.items() if not output.is_final}:
            bodies = [{"job_id": job, "body": output.body} for job, output in planned.items()]
            connection.execute(insert(plans), bodies)
            connection.execute(delete(originals).where(originals.c.job_id.in_(planned)))
            advance = update(jobs).where(jobs.c.id.in_(planned))
            connection.execute(advance.values(stage=Stage.MODEL, state=State.READY, attempts=0))
        record_outcomes(
            connection, {job: output for job, output in held.items() if output.is_final}
        )


def record_outcomes(connection: Connection, ended: Mapping[int, Output]) -> None:
    """End jobs that the transaction has locked."""
    if not ended:
        return
    rows = [{"job_id": job, "body": o.body, "error_code": o.error_code} for job, o in ended.items()]
    connection.execute(insert(outcomes).values(finished_at=Now()), rows)
    failed = jobs.c.id.in_([job for job, output in ended.items() if output.error_code])
    state = case((failed, State.FAILED), else_=State.DONE)
    connection.execute(update(jobs).where(jobs.c.id.in_(ended)).values(state=state))
    for table in (originals, plans):
        connection.execute(delete(table).where(table.c.job_id.in_(ended)))


def release(store: Store, leases: Collection[Lease], *, is_blameless: bool) -> None:
    """Hand jobs back. Blameless ones, which were never started, get their attempt back."""
    if leases:
        with store.write() as connection:
            _return_to_queue(connection, _holds(leases), refund=is_blameless)


def release_all(store: Store, worker: Worker) -> None:
    with store.write() as connection:
        _return_to_queue(connection, _leased_by(worker), refund=True)


def extend_leases(store: Store, worker: Worker) -> None:
    with store.write() as connection:
        renewed = update(jobs).where(_leased_by(worker))
        connection.execute(renewed.values(lease_until=Now() + worker.lease_seconds))


def sweep(store: Store) -> None:
    """Return the jobs of dead workers to the queue, or fail those that keep killing them."""
    with store.write() as connection:
        expired = and_(IS_LEASED, jobs.c.lease_until < Now())
        hopeless = select(jobs.c.id).where(expired, jobs.c.attempts >= MAX_ATTEMPTS)
        error = DocumentError(
            "crashed", "the process died each time it worked on this; it may have run out of memory"
        )
        ids = connection.scalars(hopeless.with_for_update(key_share=True, skip_locked=True))
        record_outcomes(connection, dict.fromkeys(ids, Output.of_error(error)))
        _return_to_queue(connection, expired, refund=False)


def _return_to_queue(connection: Connection, which: ColumnElement[bool], *, refund: bool) -> None:
    attempts = jobs.c.attempts - int(refund)
    connection.execute(update(jobs).where(which).values(state=State.READY, attempts=attempts))


def _holds(leases: Collection[Lease]) -> ColumnElement[bool]:
    # The plain list of ids is what lets SQLite use the primary key.
    by_id = jobs.c.id.in_([lease.job_id for lease in leases])
    return and_(by_id, tuple_(jobs.c.id, jobs.c.token).in_(list(leases)), IS_LEASED)


def _leased_by(worker: Worker) -> ColumnElement[bool]:
    return and_(IS_LEASED, jobs.c.worker == worker.name)
