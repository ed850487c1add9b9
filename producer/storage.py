"""The store that commands use."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from sqlalchemy.exc import DatabaseError

from db.store import Store
from gistmill.errors import SetupError
from gistmill.places import home_folder


@contextmanager
def open_store() -> Iterator[Store]:
    path = home_folder() / "gistmill.db"
    try:
        with closing(Store(path)) as store:
            yield store
    except DatabaseError as error:  # its own text would quote the documents in the statement
        raise SetupError(f"cannot use the store {path}: {error.orig}") from None
