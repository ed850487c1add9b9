"""Reading runs and their results."""

from collections import Counter
from collections.abc import Iterator
from itertools import takewhile

from pydantic import BaseModel
from sqlalchemy import ColumnElement, Row, Select, exists, func, select

from db.store import Store
from db.tables import State, items, jobs, outcomes, runs
from gistmill.errors import SetupError
from gistmill.results import Result

_PAGE = 256


class Counts(BaseModel):
    queued: int = 0
    running: int = 0
    done: int = 0
    failed: int = 0
    cancelled: int = 0

    @property
    def unfinished(self) -> int:
        return self.queued + self.running


class RunSummary(Counts):
    id: int
    created_at: float
    first_source: str | None


_COUNTED_AS = {State.READY: "queued", State.LEASED: "running"}


def count_items(store: Store, run_id: int | None) -> Counts:
    """Without a run, every document counts once, however many runs have repeated it."""
    query = select(jobs.c.state, func.count()).select_from(items.join(jobs))
    query = query.where(_within(store, run_id)).group_by(jobs.c.state)
    with store.read() as connection:
        rows = connection.execute(query)
        return Counts(**{_COUNTED_AS.get(state, state): count for state, count in rows})


def latest_runs(store: Store, limit: int) -> list[RunSummary]:
    first = select(items.c.source).filter_by(run_id=runs.c.id, position=0).scalar_subquery()
    query = select(runs.c.id, runs.c.created_at, first.label("first_source"))
    with store.read() as connection:
        rows = connection.execute(query.order_by(runs.c.id.desc()).limit(limit)).all()
    return [RunSummary(**row._mapping, **dict(count_items(store, row.id))) for row in rows]


def count_failures(store: Store, run_id: int | None) -> Counter[str]:
    query = select(outcomes.c.error_code, func.count()).select_from(items.join(jobs).join(outcomes))
    query = query.where(_within(store, run_id), jobs.c.state == State.FAILED)
    with store.read() as connection:
        return Counter(dict(connection.execute(query.group_by(outcomes.c.error_code)).all()))


def finished_results(store: Store, run_id: int | None) -> Iterator[Result]:
    """In the order submitted, passing over what is unfinished."""
    query = _results().where(_within(store, run_id), outcomes.c.body.is_not(None))
    with store.read() as connection:
        yield from map(_result, connection.execution_options(yield_per=_PAGE).execute(query))


def next_results(store: Store, run_id: int, first_position: int) -> list[Result]:
    """A run's results from a position on, up to the first item that is unfinished."""
    query = _results().where(items.c.run_id == run_id, items.c.position >= first_position)
    with store.read() as connection, connection.execute(query.limit(_PAGE)) as rows:
        return [_result(row) for row in takewhile(lambda row: row.body is not None, rows)]


def _results() -> Select[str, str, str]:
    joined = items.outerjoin(outcomes, items.c.job_id == outcomes.c.job_id)
    query = select(items.c.name, items.c.source, outcomes.c.body).select_from(joined)
    return query.order_by(items.c.run_id, items.c.position)


def _result(row: Row[str, str, str]) -> Result:
    return Result.model_validate_json(row.body).named(row.name, row.source)


def _within(store: Store, run_id: int | None) -> ColumnElement[bool]:
    if run_id is None:
        later = items.alias("later")
        return ~exists().where(
            later.c.identity == items.c.identity, later.c.run_id > items.c.run_id
        )
    with store.read() as connection:
        if connection.scalar(select(runs.c.id).filter_by(id=run_id)) is None:
            raise SetupError(f"there is no run {run_id}; `gistmill status` lists the latest")
    return items.c.run_id == run_id
