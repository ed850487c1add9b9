"""Which run a client's key has made. A key lasts as long as its run."""

from typing import NamedTuple

from sqlalchemy import select

from db.monitoring_tables import idempotency_keys
from db.store import Store, retried


class Use(NamedTuple):
    run_id: int
    request: bytes


def first_use(store: Store, key: str) -> Use | None:
    rows = store.rows(select(*idempotency_keys.c["run_id", "request"]).filter_by(key=key))
    return Use(*rows[0]) if rows else None


@retried
def bind(store: Store, key: str, use: Use) -> Use:
    """Returns the use that came first, which may be another server's."""
    add = store.upsert(idempotency_keys).values(key=key, **use._asdict())
    keep = add.on_conflict_do_update(index_elements=["key"], set_={"key": key})
    with store.write() as connection:
        first = connection.execute(keep.returning(*idempotency_keys.c["run_id", "request"]))
        return Use(*first.one())
