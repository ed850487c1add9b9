import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
import yaml
from sqlalchemy import text

from db import tables
from gistmill.extractors.learned.model import SHIPPED
from producer.services import find_program, free_port
from tests.texts import EXAMPLES, NEWS
from tests.waiting import until

ROOT = Path(__file__).parents[2]


def summaries(output):
    return [(line["id"], line["sentences"]) for line in map(json.loads, output.splitlines())]


def get(url, **options):
    with suppress(httpx.TransportError):
        return httpx.get(url, trust_env=False, **options)
    return None


def test_workers_need_none_of_the_producers_files(cluster, tmp_path):
    shutil.copytree(EXAMPLES, tmp_path / "docs")
    shutil.copytree(SHIPPED, tmp_path / "mine")
    arguments = ("docs", "--mode=extractive", "--extractor=mine")
    alone = os.environ | {"GISTMILL_DATABASE_URL": "", "GISTMILL_BROKER_URL": ""}
    expected = cluster.cli("summarize", *arguments, "--format=jsonl", env=alone).stdout
    with cluster.cli("summarize", *arguments, "--format=jsonl", wait=False) as waiting:
        assert "No chunk worker is alive" in waiting.stderr.readline()
        shutil.rmtree(tmp_path / "docs")
        shutil.rmtree(tmp_path / "mine")
        cluster.start("--stage=chunk", GISTMILL_CACHE=tmp_path / "cache")
        assert summaries(waiting.communicate()[0]) == summaries(expected)
    assert (waiting.returncode, cluster.rows(tables.originals)) == (0, [])


def test_an_urgent_run_overtakes_an_archive(cluster):
    archive, news = cluster.submit(60), cluster.submit(4, "--priority=5", "--words=40", first=60)
    cluster.start()
    cluster.settle()
    taken = {job.id: job.claimed_at for job in cluster.rows(tables.jobs)}
    urgent, other = (
        [taken[i.job_id] for i in cluster.rows(tables.items, run_id=run)] for run in (news, archive)
    )
    assert max(urgent) < min(other)


def test_a_worker_leaves_a_newer_schema_alone_and_logs_no_password(cluster):
    cluster.start("--log-format=json")
    cluster.wait_for_members(2)
    with cluster.store.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    until(lambda: "newer gistmill" in cluster.log())
    cluster.servers.redis.stop()
    try:
        until(lambda: "Redis does not answer" in cluster.log())
    finally:
        cluster.servers.redis.start()
    assert all(json.loads(line)["level"] for line in cluster.log().splitlines())
    assert cluster.servers.redis.password not in cluster.log()
    assert cluster.servers.postgres.password not in cluster.log()


def test_doctor_says_what_is_wrong_and_how_to_mend_it(cluster):
    ailing = cluster.cli("doctor")
    assert ailing.returncode == 2
    assert re.search("WRONG workers .*gistmill worker --stage chunk", ailing.stdout)
    cluster.start()
    cluster.wait_for_members(2)
    well = cluster.cli("doctor")
    assert (well.returncode, well.stdout.count("ok ")) == (0, 6)

    wrong = {"GISTMILL_DATABASE_URL": cluster.url.replace("@", "x@")}
    wrong["GISTMILL_BROKER_URL"] = cluster.servers.redis.url().replace("@", "x@")
    locked_out = cluster.cli("doctor", env=os.environ | wrong).stdout
    assert re.search("WRONG database .*password.*\nWRONG broker", locked_out)
    for server in (cluster.servers.postgres, cluster.servers.redis):
        assert server.password not in well.stdout + locked_out


def test_the_local_cluster_serves_commands_and_its_pages_behind_logins(servers, cli, tmp_path):
    (tmp_path / "flowerconfig.py").write_text("raise SystemExit('the wrong module ran')")
    port, own_port = free_port(), free_port()
    ports = f"--flower-port={port}", f"--port={own_port}"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o711)
        with cli("cluster", folder, *ports, wait=False) as cluster:
            try:
                assert "source" in cluster.stderr.readline()
                settings = dict(re.findall(r"export (\w+)=(.*)", Path(folder, "env").read_text()))
                done = cli("summarize", EXAMPLES, "--mode=extractive", env=os.environ | settings)
                assert (done.returncode, "3 done" in done.stderr) == (0, True)
                url = f"http://127.0.0.1:{port}/api/workers?refresh=1"
                assert until(lambda: get(url)).status_code == 401
                login = ("gistmill", settings["GISTMILL_FLOWER_PASSWORD"])
                until(lambda: len(get(url, auth=login).json()) == 2)

                url, login = f"http://127.0.0.1:{own_port}", ("me", settings["GISTMILL_TOKEN"])
                assert until(lambda: get(url)).status_code == 401
                assert f'href="http://127.0.0.1:{port}"' in get(url, auth=login).text
                with httpx.Client(base_url=url, auth=login, timeout=90, trust_env=False) as api:
                    sent = api.post("/api/runs?wait=60", json={"text": NEWS, "mode": "extractive"})
                assert sent.json()["results"][0]["status"] == "done"
            finally:
                cluster.send_signal(signal.SIGINT)
                cluster.communicate(timeout=60)
        assert cluster.returncode == 0
        assert not Path(folder, "postgres", "data", "postmaster.pid").exists()


def test_the_compose_files_commands_work_as_plain_processes(cluster):
    source = (ROOT / "docker-compose.yml").read_text()
    postgres, redis = cluster.servers.postgres, cluster.servers.redis
    passwords = {"POSTGRES": postgres.password, "REDIS": redis.password, "FLOWER": "secret"}
    passwords["SERVER"] = "a-token-for-tests-only"
    source = re.sub(r"\$\{(\w+)_PASSWORD:\?[^}]*\}", lambda name: passwords[name[1]], source)
    source = source.replace("postgres:5432/gistmill", cluster.url.partition("@")[2])
    source = source.replace("redis:6379", f"127.0.0.1:{redis.port}")
    source = source.replace("0.0.0.0", "127.0.0.1").replace("8000", str(port := free_port()))
    services = yaml.safe_load(source)["services"]
    assert all(p.startswith("127.0.0.1:") for s in services.values() for p in s.get("ports", []))

    for name in ("chunk-worker", "model-worker"):
        command, *arguments = services[name]["command"]
        environment = os.environ | services[name]["environment"]
        _, program, *check = services[name]["healthcheck"]["test"]
        assert (command, program) == ("worker", "gistmill")
        assert cluster.cli(*check, env=environment).returncode != 0
        cluster.start(*arguments, **services[name]["environment"])
        until(lambda: cluster.cli(*check, env=environment).returncode == 0)  # noqa: B023
    assert cluster.settle(cluster.submit()).done == 16

    server = services["server"]
    environment = os.environ | server["environment"] | {"NO_PROXY": "*"}
    check = [sys.executable, *server["healthcheck"]["test"][2:]]
    with cluster.cli(*server["command"], f"--port={port}", env=environment, wait=False) as serving:
        try:
            assert "The dashboard is at" in serving.stderr.readline()
            subprocess.run(check, env=environment, check=True)
            scrape = {"Host": "server:8000", "Authorization": f"Bearer {passwords['SERVER']}"}
            metrics = get(f"http://127.0.0.1:{port}/metrics", headers=scrape).text
            assert 'gistmill_documents{state="done"} 16.0' in metrics
        finally:
            serving.terminate()
    assert serving.returncode == 0


def test_a_backup_taken_during_a_run_restores_and_finishes(cluster, tmp_path):
    cluster.submit()
    cluster.arm("step")
    worker = cluster.start()
    cluster.paused_at("step")
    dump = ["--format=custom", f"--file={tmp_path / 'dump'}", cluster.url]
    subprocess.run([find_program("pg_dump"), *dump], check=True)
    os.killpg(worker.pid, signal.SIGKILL)
    with cluster.store.write() as connection:
        connection.execute(text("DROP SCHEMA public CASCADE; CREATE SCHEMA public"))
    restore = ["--no-owner", f"--dbname={cluster.url}", tmp_path / "dump"]
    subprocess.run([find_program("pg_restore"), *restore], check=True)
    cluster.start()
    assert cluster.settle().total == cluster.counts().done == 16


def test_a_worker_that_cannot_reach_redis_is_not_called_healthy(cluster):
    cluster.start(
        "--stage=chunk", GISTMILL_BROKER_URL=cluster.servers.redis.url().replace("@", "x@")
    )
    until(lambda: "Redis does not answer" in cluster.cli("status").stdout)
    assert cluster.cli("doctor", "--own-worker=chunk").returncode == 2


def test_an_extractor_that_cannot_be_unpacked_holds_up_no_other_run(cluster, tmp_path):
    runs = cluster.submit(2, f"--extractor={SHIPPED}"), cluster.submit(2, "--mode=extractive")
    cluster.start("--stage=chunk", GISTMILL_CACHE=tmp_path / "db.py" / "cache")
    assert cluster.settle().failures == {"recipe_unusable": 2}
    assert cluster.counts(runs[1]).done == 2


@pytest.mark.parametrize("password", ["SEC/RET", "SEC@RET", "12/SECRET", "[SECRET"])
def test_a_password_that_breaks_its_url_is_not_shown(cli, password):
    url = f"postgresql://gistmill:{password}@127.0.0.1:1/gistmill"
    refused = cli("status", env=os.environ | {"GISTMILL_DATABASE_URL": url})
    assert "percent-encode" in refused.stderr
    assert "SEC" not in refused.stderr
