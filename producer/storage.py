"""The store that commands use."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from sqlalchemy.exc import DBAPIError

from db.store import Store, describe
from gistmill.errors import SetupError
from workers.settings import Settings


@contextmanager
def open_store() -> Iterator[Store]:
    settings = Settings.from_environment()
    try:
        with closing(settings.open_store()) as store:
            yield store
    except DBAPIError as error:
        place = "at GISTMILL_DATABASE_URL" if settings.database_url else settings.sqlite_path()
        raise SetupError(f"cannot use the store {place}: {describe(error)}") from None
