"""Named locks across processes and machines, which a holder's death frees.

They only spare repeated work: what they guard is fenced in its own transaction too.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import Connection, func, select

from db.store import Store


@contextmanager
def try_lock(store: Store, name: str) -> Iterator[bool]:
    """Yields whether the lock was free, and is now held."""
    if isinstance(store.place, Path):
        (folder := store.place.with_name("locks")).mkdir(mode=0o700, exist_ok=True)
        lock = FileLock(folder / f"{_key(name):x}", mode=0o600, blocking=False)
        try:
            held = lock.acquire()
        except Timeout:
            held = None
        try:
            yield held is not None
        finally:
            lock.release()
        return
    with store.read() as connection:
        try:
            is_held = connection.scalar(select(func.pg_try_advisory_lock(_key(name))))
            connection.commit()
            yield bool(is_held)
        finally:
            connection.invalidate()  # closing it frees the lock, even after a lost reply


def take_turn(store: Store, connection: Connection, name: str) -> None:
    """Wait for the other transactions that took this turn. SQLite has one writer anyway."""
    if not store.is_local:
        connection.execute(select(func.pg_advisory_xact_lock(_key(name))))


def _key(name: str) -> int:
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:7])
