import json
import os
import signal
import subprocess
import sys
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path

import pytest
from redis import Redis
from sqlalchemy import make_url, select

from db import fleet, tables
from db.queries import count_items
from db.store import Store
from tests.texts import minutes
from tests.waiting import until

HERE = Path(__file__).parent


class Cluster:
    """Real Celery workers, Postgres and Redis, with a stub model and two-second leases."""

    def __init__(self, servers, url, folder, cli):
        self.servers, self.url, self.folder, self.cli = servers, url, folder, cli
        self.redis = Redis.from_url(servers.redis.url())
        self.workers = []

    @cached_property
    def store(self):
        return Store(make_url(self.url))

    def start(self, *arguments, **environment):
        command = [
            Path(sys.executable).with_name("gistmill"),
            "worker",
            "--processes=1",
            *arguments,
        ]
        with (self.folder / "log").open("a") as log:
            environment = os.environ | {name: str(value) for name, value in environment.items()}
            process = subprocess.Popen(
                command, stderr=log, cwd=self.folder, env=environment, start_new_session=True
            )
        self.workers.append(process)
        return process

    def records(self, count, first=0, opening=None):
        file = self.folder / f"from-{first}.jsonl"
        texts = [(opening or {}).get(n, "") + minutes(20, n) for n in range(first, first + count)]
        file.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
        return file

    def submit(self, count=16, *options, first=0, opening=None):
        records = self.records(count, first, opening)
        return int(self.cli("submit", records, "--extractor=lead", *options).stdout)

    def arm(self, point):
        (self.folder / f"{point}.armed").touch()

    def paused_at(self, point):
        """The process that has reached the point."""
        return int(until(lambda: list(self.folder.glob(f"{point}.[0-9]*")))[0].suffix[1:])

    def let_go(self, point):
        (self.folder / f"{point}.go").touch()

    def counts(self, run=None):
        return count_items(self.store, run)

    def settle(self, run=None):
        """Waits for the end, and checks the promise: one outcome for each job."""
        until(lambda: not self.counts(run).unfinished, seconds=120)
        jobs = self.rows(tables.jobs)
        assert {job.state for job in jobs} <= {"done", "failed", "cancelled"}
        assert sorted(row.job_id for row in self.rows(tables.outcomes)) == sorted(
            j.id for j in jobs
        )
        return self.counts(run)

    def rows(self, table, **where):
        return self.store.rows(select(table).filter_by(**where))

    def attempts(self, stage):
        return {row.job_id: row.attempts for row in self.rows(tables.metrics, stage=stage)}

    def wait_for_members(self, count):
        until(lambda: len(fleet.live_members(self.store)) == count)

    def log(self):
        return (self.folder / "log").read_text()

    def close(self):
        for process in self.workers:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        self.store.close()
        self.redis.close()
        if self.workers:
            print(self.log())


@pytest.fixture
def cluster(servers, database_url, tmp_path, cli, monkeypatch):
    settings = {
        "GISTMILL_DATABASE_URL": database_url,
        "GISTMILL_BROKER_URL": servers.redis.url(),
        "GISTMILL_LEASE_SECONDS": "2",
        "FAULT_FOLDER": str(tmp_path),
        "PYTHONPATH": os.pathsep.join([str(HERE / "hooks"), str(HERE.parents[1])]),
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    with closing(Cluster(servers, database_url, tmp_path, cli)) as started:
        started.redis.flushall()
        for name in ("db.py", "workers.py"):  # a user's own, in the workers' folder
            (tmp_path / name).write_text("raise SystemExit('the wrong module ran')")
        yield started
