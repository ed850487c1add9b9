"""Whatever breaks, every accepted document ends with one result or one visible failure.

Faults of the store alone are in tests/store, and those of an embedded run in tests/cli.
"""

import os
import signal

import pytest

from db import tables
from db.tables import Stage
from tests.waiting import until
from workers.broker import celery_app, queue_name, task_name


def leased(cluster):
    return {job.id for job in cluster.rows(tables.jobs, state="leased", stage="model")}


def pause_in_a_batch(cluster, **environment):
    """Returns the model worker, its child process, and the jobs in its hands."""
    cluster.submit()
    cluster.start("--stage=chunk")
    until(lambda: len(cluster.rows(tables.plans)) == 16)
    cluster.arm("step")
    worker = cluster.start("--stage=model", **environment)
    child = cluster.paused_at("step")
    batch = leased(cluster)
    assert len(batch) > 1
    return worker, child, batch


def test_a_killed_child_is_replaced_even_if_its_model_loads_slowly(cluster):
    _, child, batch = pause_in_a_batch(cluster, FAULT_LOAD_SECONDS=6)
    os.kill(child, signal.SIGKILL)
    assert cluster.settle().done == 16
    assert {job for job, attempts in cluster.attempts("model").items() if attempts == 2} == batch


def test_a_worker_frozen_past_its_lease_stores_nothing(cluster):
    frozen, child, _ = pause_in_a_batch(cluster)
    os.killpg(frozen.pid, signal.SIGSTOP)
    cluster.start("--stage=model")
    assert cluster.settle().done == 16
    before = cluster.rows(tables.outcomes)
    cluster.arm("after_commit")
    cluster.let_go("step")
    os.killpg(frozen.pid, signal.SIGCONT)
    assert cluster.paused_at("after_commit") == child
    assert cluster.rows(tables.outcomes) == before
    assert not any(f"/{child}-" in row.worker for row in cluster.rows(tables.metrics))


@pytest.mark.parametrize(("point", "attempts"), [("before_commit", 2), ("after_commit", 1)])
def test_a_kill_beside_the_commit_repeats_only_what_was_not_stored(cluster, point, attempts):
    cluster.submit(1)
    cluster.arm(point)
    cluster.start()
    os.kill(cluster.paused_at(point), signal.SIGKILL)
    assert cluster.settle().done == 1
    assert list(cluster.attempts("chunk").values()) == [attempts]


def test_a_producer_that_dies_before_its_wake_up_loses_nothing(cluster):
    cluster.arm("before_wake")
    with cluster.cli("submit", cluster.records(1), "--extractor=lead", wait=False) as producer:
        cluster.paused_at("before_wake")
        producer.kill()
    cluster.submit(1)
    cluster.start()
    assert cluster.settle(1).done == cluster.settle(2).done == len(cluster.rows(tables.jobs)) == 1


def test_redis_may_be_flushed_and_restarted(cluster):
    cluster.submit(200)
    cluster.arm("step")
    cluster.start()
    cluster.paused_at("step")
    cluster.redis.flushall()
    cluster.servers.redis.stop(signal.SIGKILL)
    cluster.servers.redis.start()
    cluster.let_go("step")
    assert cluster.settle().done == 200
    assert cluster.settle(cluster.submit(first=200)).done == 16
    assert "starting it again" not in cluster.log()


@pytest.mark.parametrize("is_frozen", [False, True])
def test_documents_are_accepted_while_redis_is_away(cluster, is_frozen):
    redis = cluster.servers.redis
    cluster.start()
    cluster.wait_for_members(2)
    redis.process.send_signal(signal.SIGSTOP) if is_frozen else redis.stop()
    try:
        submitted = cluster.cli("submit", cluster.records(16))
    finally:
        redis.process.send_signal(signal.SIGCONT) if is_frozen else redis.start()
    assert (submitted.returncode, submitted.stdout) == (0, "1\n")
    assert "Redis does not answer" in submitted.stderr
    assert cluster.settle().done == 16


def test_repeated_wake_ups_repeat_no_work(cluster):
    for _ in range(2):
        cluster.start(GISTMILL_LEASE_SECONDS=60)
    cluster.submit(100)
    with celery_app(cluster.servers.redis.url()) as app:
        for stage in [*Stage] * 50:
            app.send_task(task_name(stage), queue=queue_name(stage))
    assert cluster.settle().done == 100
    assert {row.attempts for row in cluster.rows(tables.metrics)} == {1}


@pytest.mark.parametrize(
    ("poison", "code"),
    [
        ("raises", "internal_error"),
        ("swells", "out_of_memory"),
        ("kills", "crashed"),
        ("hangs", "crashed"),
    ],
)
def test_a_poison_document_fails_alone(cluster, poison, code):
    cluster.submit(opening={5: f"Poison {poison} the model here. "})
    cluster.start(GISTMILL_STEP_SECONDS=1, GISTMILL_LEASE_SECONDS=1)
    counts = cluster.settle()
    assert (counts.done, counts.failures) == (15, {code: 1})
    assert cluster.settle(cluster.submit(1, first=99)).done == 1
    assert "Poison" not in cluster.log()


def test_postgres_may_restart_in_the_middle_of_a_batch(cluster):
    pause_in_a_batch(cluster)
    cluster.servers.postgres.stop(signal.SIGQUIT)  # a crash: it recovers from its log
    cluster.let_go("step")
    cluster.servers.postgres.start()
    assert cluster.settle().done == 16


def test_the_replies_to_commits_may_be_lost(cluster):
    cluster.submit(40)
    cluster.start(FAULT_LOSE_REPLIES=1)
    assert cluster.settle().done == 40


def test_sigterm_lets_the_batch_finish(cluster):
    worker, _, batch = pause_in_a_batch(cluster)
    worker.terminate()
    until(lambda: "Taking no more jobs" in cluster.log())
    cluster.let_go("step")
    assert worker.wait(60) == 0
    assert batch <= cluster.attempts("model").keys()
    assert 0 < cluster.counts().queued == 16 - cluster.counts().done
    cluster.start("--stage=model")
    assert cluster.settle().done == 16
    assert set(cluster.attempts("model").values()) == {1}


def test_sigterm_to_the_whole_group_is_recovered_by_the_lease(cluster):
    worker, _, _ = pause_in_a_batch(cluster)
    os.killpg(worker.pid, signal.SIGTERM)
    worker.wait(60)
    cluster.start("--stage=model")
    assert cluster.settle().done == 16


def test_workers_with_wrong_clocks_expire_no_lease_early(cluster):
    cluster.arm("step")
    for skew in (3600, -3600):  # they also migrate the empty database at the same moment
        cluster.start(FAULT_CLOCK_SECONDS=skew, GISTMILL_LEASE_SECONDS=4)
    cluster.submit()
    cluster.paused_at("step")
    job = min(cluster.rows(tables.jobs, state="leased", stage="model"), key=lambda job: job.id)
    until(lambda: min(row.seen_at for row in cluster.rows(tables.workers)) > job.claimed_at + 6)
    cluster.let_go("step")
    assert cluster.settle().done == 16
    assert {row.attempts for row in cluster.rows(tables.metrics)} == {1}
