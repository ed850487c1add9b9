"""Reading runs and their results."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import takewhile
from typing import Any

from pydantic import BaseModel
from sqlalchemy import (
    ColumnElement,
    Select,
    Table,
    column,
    func,
    literal_column,
    select,
    table,
    tuple_,
)

from db.columns import Now
from db.payloads import StoredResult, search_terms, unpack_document
from db.runs import load_run
from db.store import AnyRow, Store
from db.tables import IS_LEASED, State, documents, items, jobs, outcomes, runs, tallies
from gistmill.document import Document
from gistmill.results import Result

_PAGE = 256


class Counts(BaseModel):
    queued: int
    running: int
    done: int
    failed: int
    cancelled: int
    failures: dict[str, int]
    """By code, the commonest first."""

    @property
    def unfinished(self) -> int:
        return self.queued + self.running

    @property
    def total(self) -> int:
        return self.unfinished + self.done + self.failed + self.cancelled


class RunSummary(BaseModel):
    id: int
    created_at: float
    first_source: str | None


def count_items(store: Store, run_id: int | None) -> Counts:
    """Without a run, every document counts once, however many runs have repeated it."""
    kinds = tallies.c["state", "error_code"]
    query = select(*kinds, func.sum(tallies.c["items"])).where(_within(tallies, run_id))
    states: Counter[str] = Counter()
    failures: Counter[str] = Counter()
    for state, code, count in store.rows(query.group_by(*kinds)):
        states[state] += int(count)
        failures[code] += int(count) if state == State.FAILED else 0
    # Starting from the few leased jobs, whatever the planner thinks of the run's size.
    waiting = select(func.count()).where(items.c.job_id == jobs.c.id, items.c.state == State.OPEN)
    waiting = waiting.where(_within(items, run_id))
    held = select(waiting.scalar_subquery()).select_from(jobs)
    leased = store.rows(held.where(IS_LEASED, jobs.c.lease_until > Now()))
    running = min(states[State.OPEN], sum(count for (count,) in leased))
    return Counts(
        queued=states[State.OPEN] - running,
        running=running,
        done=states[State.DONE],
        failed=states[State.FAILED],
        cancelled=states[State.CANCELLED],
        failures=dict((+failures).most_common()),
    )


def latest_runs(store: Store, limit: int) -> list[RunSummary]:
    first = select(items.c.source).filter_by(run_id=runs.c.id, position=0).scalar_subquery()
    query = select(runs, first.label("first_source")).order_by(runs.c.id.desc()).limit(limit)
    return [RunSummary(**row._asdict()) for row in store.rows(query)]


def finished_results(store: Store, run_id: int | None) -> Iterator[StoredResult]:
    """In the order submitted, passing over what is unfinished."""
    query = _results().where(_within(items, run_id), items.c.state != State.OPEN)
    place = items.c["run_id", "position"]
    after = (0, 0)
    # By pages, so that a slow reader holds no transaction open.
    while rows := store.rows(query.where(tuple_(*place) > after).order_by(*place).limit(_PAGE)):
        yield from (_result(store, row) for row in rows)
        after = (rows[-1].run_id, rows[-1].position)


def next_results(store: Store, run_id: int, first: int) -> list[StoredResult]:
    """A run's results from a position on, up to the first item that is unfinished."""
    page = (items.c.run_id == run_id) & items.c.position.between(first, first + _PAGE - 1)
    states = store.rows(select(items.c.state).where(page).order_by(items.c.position))
    if not states:
        load_run(store, run_id)  # it may have been purged
    count = len(list(takewhile(lambda row: row.state != State.OPEN, states)))
    query = _results().where(page, items.c.position < first + count).order_by(items.c.position)
    rows = store.rows(query) if count else []
    return [_result(store, row) for row in takewhile(lambda row: row.state != State.OPEN, rows)]


def search(store: Store, words: str, run_id: int | None, limit: int) -> list[StoredResult]:
    """Results whose title or summary has every one of the words, in any form. Newest first."""
    terms = search_terms(words)
    if not terms:
        return []
    matches: ColumnElement[bool]
    if store.is_local:
        index = table("search", column("rowid"), column("search"))
        quoted = " ".join('"{}"'.format(term.replace('"', '""')) for term in terms)
        matches = items.c.job_id.in_(select(index.c.rowid).where(index.c.search.match(quoted)))
    else:
        held = func.string_to_array(outcomes.c.terms, literal_column("' '"))
        matches = held.bool_op("@>")(func.string_to_array(" ".join(terms), " "))
    query = _results().where(matches, _within(items, run_id), items.c.state == State.DONE)
    return [
        _result(store, row)
        for row in store.rows(query.order_by(items.c.job_id.desc()).limit(limit))
    ]


def _results() -> Select[*tuple[Any, ...]]:
    joined = items.outerjoin(outcomes, items.c.job_id == outcomes.c.job_id)
    return select(items, outcomes.c.body).select_from(joined)


def _result(store: Store, row: AnyRow) -> StoredResult:
    # A cancelled item's job may have gone on for another run.
    is_cancelled = row.state == State.CANCELLED
    result = Result.cancelled() if is_cancelled else Result.model_validate_json(row.body)
    named = vars(result.named(row.name, row.source))
    stored = StoredResult(**named, run=row.run_id, position=row.position)
    stored._load = partial(_document, store, row.job_id)
    return stored


def _document(store: Store, job_id: int) -> Document | None:
    rows = store.rows(select(documents.c.body).filter_by(job_id=job_id))
    return unpack_document(rows[0].body) if rows else None


def _within(rows: Table, run_id: int | None) -> ColumnElement[bool]:
    return ~rows.c.is_repeated if run_id is None else rows.c.run_id == run_id
