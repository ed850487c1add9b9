"""Opening the store, and its transactions."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib.resources import files
from pathlib import Path

from filelock import FileLock
from sqlalchemy import URL, Connection, Text, column, create_engine, event, inspect, select, table

from db.tables import REVISION
from gistmill.errors import SetupError

_BUSY_SECONDS = 120


class Store:
    """A SQLite file that many threads and processes may use at once."""

    def __init__(self, path: Path) -> None:
        self.path = path
        path.touch(mode=0o600)  # SQLite gives its journals the same mode
        self._engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"timeout": _BUSY_SECONDS, "isolation_level": None},
            max_overflow=-1,
        )
        event.listen(self._engine, "connect", _configure)
        # SQLite makes a waiting writer sleep and poll. Within a process, a lock is quicker.
        self._writing = threading.Lock()
        self._migrate()

    def read(self) -> AbstractContextManager[Connection]:
        return self._engine.connect()

    @contextmanager
    def write(self) -> Iterator[Connection]:
        with self._writing, self._engine.begin() as connection:
            # A transaction that reads first and writes later would fail rather than wait.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def close(self) -> None:
        self._engine.dispose()

    def _revision(self) -> str | None:
        with self.read() as connection:
            if not inspect(connection).has_table("alembic_version"):
                return None
            return connection.scalar(
                select(column("version_num", Text)).select_from(table("alembic_version"))
            )

    def _migrate(self) -> None:
        # The lock also covers the switch to WAL, which does not wait for other processes.
        with FileLock(self.path.with_suffix(".lock"), mode=0o600):
            revision = self._revision()
            if revision == REVISION:
                return
            if revision is not None and revision > REVISION:
                raise SetupError(f"{self.path} was made by a newer gistmill; upgrade this one")
            from alembic import command  # slow to import, and seldom needed
            from alembic.config import Config

            config = Config()
            config.set_main_option("script_location", str(files("migrations")).replace("%", "%%"))
            with self._engine.begin() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
                # Rebuilding a table would otherwise delete the rows that refer to it.
                connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                config.attributes["connection"] = connection
                command.upgrade(config, "head")
            self._engine.dispose()


def _configure(connection: sqlite3.Connection, _: object) -> None:
    connection.execute("PRAGMA foreign_keys = ON")
    # In WAL mode a power cut can then undo the last commits, which a rerun computes again.
    connection.execute("PRAGMA synchronous = NORMAL")
