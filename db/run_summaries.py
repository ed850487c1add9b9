"""Runs as `status`, the dashboard and the API list them."""

from datetime import datetime

from pydantic import BaseModel, Field, computed_field
from sqlalchemy import ColumnElement, select, true

from db.queries import Counts, count_runs
from db.store import Store
from db.tables import IS_LEASED, Intake, State, items, jobs, recipes, runs
from gistmill.errors import SetupError
from gistmill.options import Options, Recipe

_SAMPLE = 500


class NoSuchRun(SetupError):
    pass


class RunSummary(BaseModel):
    id: int
    created_at: datetime
    first_source: str | None
    options: Options
    paused: bool
    intake: Intake = Field(exclude=True)
    counts: Counts

    @computed_field  # type: ignore[prop-decorator]
    @property
    def fully_submitted(self) -> bool:
        return self.intake is Intake.COMPLETE

    @computed_field  # type: ignore[prop-decorator]
    @property
    def finished(self) -> bool:
        """No document is waiting, and none is still to be added."""
        return self.intake is not Intake.UNDER_WAY and not self.counts.unfinished


def latest_runs(store: Store, limit: int, before: int | None = None) -> list[RunSummary]:
    return _summaries(store, true() if before is None else runs.c.id < before, limit)


def current_runs(store: Store, next_jobs: list[int], limit: int) -> list[RunSummary]:
    """Those being worked on or next in line, which may be far from the latest; then the latest."""
    held = store.rows(select(jobs.c.id).where(IS_LEASED).limit(_SAMPLE))
    in_hand = items.c.job_id.in_([*next_jobs, *(job.id for job in held)])
    waiting = select(items.c.run_id).where(in_hand, items.c.state == State.OPEN).limit(_SAMPLE)
    busy = _summaries(store, runs.c.id.in_({row.run_id for row in store.rows(waiting)}), limit)
    others = runs.c.id.not_in([run.id for run in busy])
    return busy + _summaries(store, others, limit - len(busy))


def summarize_run(store: Store, run_id: int) -> RunSummary:
    if found := _summaries(store, runs.c.id == run_id, 1):
        return found[0]
    raise NoSuchRun(f"there is no run {run_id}")


def _summaries(store: Store, which: ColumnElement[bool], limit: int) -> list[RunSummary]:
    first = select(items.c.source).filter_by(run_id=runs.c.id, position=0).scalar_subquery()
    recipe = select(recipes.c.body).filter_by(id=runs.c.recipe_id).scalar_subquery()
    query = select(runs, first.label("first_source"), recipe.label("recipe")).where(which)
    rows = store.rows(query.order_by(runs.c.id.desc()).limit(limit))
    counts = count_runs(store, [row.id for row in rows])
    return [
        RunSummary(
            **row._asdict(),
            options=Recipe.model_validate_json(row.recipe).options,
            paused=row.is_paused,
            counts=counts[row.id],
        )
        for row in rows
    ]
