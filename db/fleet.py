"""Which workers are alive. The database knows, since a broker's ping fails after a restart."""

from pydantic import BaseModel
from sqlalchemy import delete, func, select, union_all, update

from db.columns import Now
from db.monitoring_tables import departures
from db.store import Store, retried
from db.tables import Stage, workers

_ALIVE_SECONDS = 15
_FORGOTTEN_SECONDS = 3600


class Member(BaseModel):
    name: str
    stage: Stage
    device: str
    code: str
    model: str | None = None
    model_trouble: str | None = None
    broker_trouble: str | None = None
    seen_seconds_ago: float = 0.0

    @property
    def is_alive(self) -> bool:
        return self.seen_seconds_ago < _ALIVE_SECONDS


@retried
def check_in(store: Store, member: Member, broker_trouble: str | None = None) -> None:
    news = {"seen_at": Now(), "broker_trouble": broker_trouble}
    row = member.model_dump(include={"name", "stage", "device", "code"})
    arrive = store.upsert(workers).values(row | news)
    with store.write() as connection:
        connection.execute(arrive.on_conflict_do_update(index_elements=["name"], set_=news))


@retried
def check_out(store: Store, names: list[str]) -> None:
    gone = workers.c.name.in_(names) | (workers.c.seen_at < Now() - _FORGOTTEN_SECONDS)
    with store.write() as connection:
        left = connection.execute(
            delete(workers).where(gone).returning(*workers.c["stage", "seen_at"])
        )
        for stage, seen_at in sorted(left):
            note = store.upsert(departures).values(stage=stage, seen_at=seen_at)
            is_later = departures.c.seen_at < seen_at
            connection.execute(
                note.on_conflict_do_update(
                    index_elements=["stage"], set_={"seen_at": seen_at}, where=is_later
                )
            )


@retried
def report_model(store: Store, name: str, model: str | None, trouble: str | None = None) -> None:
    with store.write() as connection:
        connection.execute(
            update(workers).filter_by(name=name).values(model=model, model_trouble=trouble)
        )


def live_members(store: Store) -> list[Member]:
    return [member for member in known_members(store) if member.is_alive]


def known_members(store: Store) -> list[Member]:
    """Also those that have lately fallen silent without checking out."""
    query = select(workers, (Now() - workers.c.seen_at).label("seen_seconds_ago"))
    rows = store.rows(query.where(workers.c.seen_at > Now() - _FORGOTTEN_SECONDS).order_by("name"))
    return [Member(**row._asdict()) for row in rows]


def seconds_without(store: Store, stage: Stage) -> float | None:
    """Since any worker of the stage was last heard from, if one ever was."""
    seen = union_all(*(select(t.c.seen_at).filter_by(stage=stage) for t in (workers, departures)))
    seconds: float | None = store.rows(select(Now() - func.max(seen.subquery().c.seen_at)))[0][0]
    return seconds
