from contextlib import closing

import pytest

from db.queue import Scope
from db.store import Store
from db.submitting import accept, create_run
from gistmill.inputs import Entry
from gistmill.options import Options, Recipe
from gistmill.readers import Content


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "store.db")) as opened:
        yield opened


@pytest.fixture
def submit(store):
    """Accepts texts or entries as a new run. Returns the run and its scope."""

    def entry(number, text):
        if isinstance(text, Entry):
            return text
        return Entry(f"doc-{number}", "test", Content("text", text.encode()))

    def submit(documents, **options):
        run = create_run(store, Recipe.pin(Options(**options)))
        list(accept(store, run, [entry(*numbered) for numbered in enumerate(documents)]))
        return run, Scope(run.recipe_id, run.id)

    return submit
