"""Which workers are alive. The database knows, since a broker's ping fails after a restart."""

from pydantic import BaseModel
from sqlalchemy import delete, select, update

from db.columns import Now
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
        connection.execute(delete(workers).where(gone))


@retried
def report_model(store: Store, name: str, model: str | None, trouble: str | None = None) -> None:
    with store.write() as connection:
        connection.execute(
            update(workers).filter_by(name=name).values(model=model, model_trouble=trouble)
        )


def live_members(store: Store) -> list[Member]:
    query = select(workers, (Now() - workers.c.seen_at).label("seen_seconds_ago"))
    rows = store.rows(query.where(workers.c.seen_at > Now() - _ALIVE_SECONDS).order_by("name"))
    return [Member(**row._asdict()) for row in rows]
