from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import func, select, text

from db import queue, tables
from db.payloads import Output
from db.queries import count_items, finished_results, next_results
from db.queue import Scope, Worker
from db.store import Store
from db.tables import Stage
from gistmill import DocumentError, SetupError
from gistmill.results import Result

ALIVE = Worker("alive", lease_seconds=60)
DEAD = Worker("dead", lease_seconds=-1)
TEXTS = ["The dam held.", "The pier fell.", "The road shut."]


def claim(store, scope, worker=ALIVE, limit=10):
    return queue.claim(store, worker, Stage.CHUNK, scope, limit)[0]


def finish(store, leases, summary="ok"):
    queue.commit(store, dict.fromkeys(leases, Output.of_result(Result(summary=summary))))


def rows(store, table):
    with store.read() as connection:
        return connection.scalar(select(func.count()).select_from(table))


def test_the_migrations_produce_the_declared_schema(store):
    with store.read() as connection:
        context = MigrationContext.configure(connection, opts={"compare_server_default": True})
        assert compare_metadata(context, tables.metadata) == []
        assert context.get_current_revision() == tables.REVISION
        assert connection.scalar(text("PRAGMA foreign_keys")) == 1
        assert connection.scalar(text("PRAGMA journal_mode")) == "wal"


def test_a_store_from_a_newer_version_is_left_alone(store):
    with store.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(SetupError, match="newer gistmill"):
        Store(store.path)


def test_runs_share_jobs_and_every_item_gets_its_result(store, submit):
    first, scope = submit([*TEXTS, TEXTS[0]])
    second, _ = submit(TEXTS[:2])
    finish(store, claim(store, scope))
    assert rows(store, tables.jobs) == rows(store, tables.outcomes) == 3
    assert [len(next_results(store, run.id, 0)) for run in (first, second)] == [4, 2]
    assert rows(store, tables.originals) == 0


def test_all_runs_together_count_a_repeated_document_once(store, submit):
    for _ in range(2):
        finish(store, claim(store, submit(TEXTS)[1]))
    assert count_items(store, None).done == len(list(finished_results(store, None))) == 3


def test_another_option_is_another_job(store, submit):
    finish(store, claim(store, submit(TEXTS)[1]))
    assert len(claim(store, submit(TEXTS, words=9)[1])) == 3


def test_a_failed_document_is_tried_afresh(store, submit):
    first, scope = submit(TEXTS[:1])
    queue.commit(store, {claim(store, scope)[0]: Output.of_error(DocumentError("odd", "\0\ud800"))})
    finish(store, claim(store, submit(TEXTS[:1])[1]))
    assert count_items(store, first.id).failed == 1
    assert [result.status for result in finished_results(store, None)] == ["done"]


def test_a_run_claims_only_its_own_jobs_and_the_newest_goes_first(store, submit):
    old, old_scope = submit(TEXTS)
    submit([TEXTS[2], "The bus came."])
    assert [lease.job_id for lease in claim(store, Scope(old.recipe_id), limit=1)] == [3]
    assert [lease.job_id for lease in claim(store, old_scope)] == [1, 2]


def test_results_wait_for_those_before_them(store, submit):
    run, scope = submit(TEXTS)
    leases = claim(store, scope)
    finish(store, [leases[0], leases[2]])
    assert [result.id for result in next_results(store, run.id, 0)] == ["doc-0"]


def test_no_job_is_claimed_twice(store, submit):
    _, scope = submit([f"Note {number}." for number in range(200)])

    def drain(_):
        own = Store(store.path)
        taken = [
            lease for leases in iter(lambda: claim(own, scope, limit=3), []) for lease in leases
        ]
        own.close()
        return taken

    with ThreadPoolExecutor(4) as threads:
        claimed = [lease.job_id for taken in threads.map(drain, range(4)) for lease in taken]
    assert sorted(claimed) == list(range(1, 201))


def test_a_late_commit_is_fenced_out(store, submit):
    run, scope = submit(TEXTS[:1])
    late = claim(store, scope, DEAD)
    queue.sweep(store)
    current = claim(store, scope)
    finish(store, late, "late")
    finish(store, current, "current")
    finish(store, current, "again")
    assert [result.summary for result in finished_results(store, run.id)] == ["current"]


def test_a_heartbeat_keeps_a_lease(store, submit):
    run, scope = submit(TEXTS)
    claim(store, scope, DEAD)
    queue.extend_leases(store, Worker(DEAD.name, 60))
    queue.sweep(store)
    assert count_items(store, run.id).running == 3


def test_a_document_that_kills_its_worker_fails_alone(store, submit):
    run, scope = submit(TEXTS)
    while leases := claim(store, scope, DEAD):
        if all(lease.job_id != 2 for lease in leases):
            finish(store, leases)
        queue.sweep(store)
    errors = [result.error and result.error.code for result in finished_results(store, run.id)]
    assert errors == [None, "crashed", None]


def test_stopping_cleanly_costs_no_attempt(store, submit):
    _, scope = submit(TEXTS)
    for _ in range(2 * queue.MAX_ATTEMPTS):
        assert len(claim(store, scope)) == 3
        queue.release_all(store, ALIVE)
