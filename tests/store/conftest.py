from contextlib import closing

import pytest
from sqlalchemy import make_url

from db.runs import create_run
from db.store import Store
from db.submitting import accept
from gistmill.inputs import Entry
from gistmill.options import Options, Recipe
from gistmill.readers import Content


@pytest.fixture(params=["sqlite", "postgres"])
def place(request, tmp_path):
    if request.param == "sqlite":
        return tmp_path / "store.db"
    return make_url(request.getfixturevalue("database_url"))


@pytest.fixture
def store(place):
    with closing(Store(place)) as opened:
        yield opened


@pytest.fixture
def submit(store):
    """Accepts texts or entries as a new run."""

    def entry(number, text):
        if isinstance(text, Entry):
            return text
        return Entry(f"doc-{number}", "test", Content("text", text.encode()))

    def submit(documents, priority=0, code=None, **options):
        recipe = Recipe.pin(Options(**options))
        run = create_run(store, recipe.model_copy(update={"code": code or recipe.code}), priority)
        list(accept(store, run, [entry(*numbered) for numbered in enumerate(documents)]))
        return run

    return submit
