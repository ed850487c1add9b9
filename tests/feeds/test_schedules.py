import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from datetime import datetime
from email import message_from_bytes, policy
from zoneinfo import ZoneInfo

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from db.digests import latest_digests, load_digest, pending_deliveries
from db.queries import finished_results
from db.schedules import list_schedules, remove_schedule
from gistmill import SetupError
from producer.digests.mail import MailServer, recipients
from producer.schedules import firing, scheduler
from producer.schedules.times import cron_line, next_slot, zone_name
from tests.feeds.newsroom import DAY, HOUR, prose, titles
from tests.feeds.sites import item, rss
from tests.waiting import until


@pytest.fixture
def publish(site):
    def publish(room, *names):
        site.pages["/feed"] = rss(*(item(name, prose(name)) for name in names))
        if not room.feeds:
            room.add(site.url + "/feed")

    return publish


def delivered(folder):
    """The titles in each digest, oldest first."""
    return [
        sorted(json.loads(line)["title"] for line in file.read_text().splitlines())
        for file in sorted(folder.iterdir())
    ]


class Mailbox:
    def __init__(self):
        self.messages, self.refused = [], set()

    async def handle_DATA(self, server, session, envelope):
        if self.refused & set(envelope.rcpt_tos):
            return "451 Mailbox busy"
        self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"


@contextmanager
def mail_server(monkeypatch, url="smtp://127.0.0.1", **options):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = Controller(mailbox := Mailbox(), "127.0.0.1", port, ready_timeout=30, **options)
    server.start()
    monkeypatch.setenv("GISTMILL_SMTP_URL", f"{url}:{port}")
    try:
        yield mailbox
    finally:
        server.stop()


@pytest.mark.parametrize(
    ("time", "start", "slots"),
    [
        ("02:30", "2027-03-27T00:00", ["27 02:30+0100", "28 03:00+0200", "29 02:30+0200"]),
        ("02:30", "2027-10-30T00:00", ["30 02:30+0200", "31 02:30+0200", "01 02:30+0100"]),
        ("02:30", "2027-10-31T02:10+01:00", ["01 02:30+0100"]),
        ("@hourly", "2027-10-31T01:30+02:00", ["31 02:00+0200", "31 02:00+0100", "31 03:00+0100"]),
    ],
)
def test_a_slot_comes_once_when_the_clocks_change(time, start, slots):
    now, zone = (
        datetime.fromisoformat(start if "+" in start else start + "Z").timestamp(),
        "Europe/Berlin",
    )
    for slot in slots:
        now = next_slot(cron_line(time), zone_name(zone.lower()), now)
        assert f"{datetime.fromtimestamp(now, ZoneInfo(zone)):%d %H:%M%z}" == slot


@pytest.mark.parametrize("time", ["25:00", "0 7 * *", "0 0 31 2 *", "soon", ""])
def test_a_wrong_time_is_refused(time):
    with pytest.raises(SetupError, match="is not a time"):
        next_slot(cron_line(time), "UTC", 0)


def test_downtime_fires_once(room, site, publish, tmp_path):
    publish(room, "A")
    room.schedule(destinations=[str(tmp_path / "out")], format="jsonl")
    room.tick(5 * HOUR)
    assert site.hits("/feed") == 1
    room.tick(3 * DAY + 2 * HOUR)
    room.tick(HOUR)
    assert (site.hits("/feed"), delivered(tmp_path / "out")) == (2, [["A"]])
    room.tick(DAY)  # nothing new, so nothing is sent
    assert (site.hits("/feed"), delivered(tmp_path / "out")) == (3, [["A"]])


@pytest.mark.parametrize(("tries", "notices"), [(5, 0), (20, 1)])
def test_being_offline_costs_no_briefing(room, site, publish, names, tmp_path, tries, notices):
    names["news.test"], site.pages["/feed"] = "127.0.0.1", rss()
    room.add(f"http://news.test:{site.server_port}/feed")
    room.poll()
    room.schedule(destinations=[str(tmp_path / "out")], format="jsonl")
    publish(room, "A")
    del names["news.test"]
    room.now += 6 * HOUR
    for _ in range(tries):
        scheduler.run_due(room.store, room.now, threading.Event())
        room.now += 300
    assert len(latest_digests(room.store, 5)) == notices
    names["news.test"] = "127.0.0.1"
    room.tick(notices * DAY)
    assert [titles(load_digest(room.store, d.id)) for d in latest_digests(room.store, 1)] == [["A"]]


def test_a_dead_feed_alone_is_reported_once(room, site, publish, tmp_path):
    publish(room, "A")
    site.pages["/dead"] = 503, {}, ""
    room.add(site.url + "/dead")
    room.schedule("0 * * * *", destinations=[str(tmp_path / "out")])
    room.tick(HOUR)
    room.tick(HOUR)
    site.pages["/feed"] = 503, {}, ""
    room.tick(HOUR)
    room.tick(HOUR)
    assert [digest.stories for digest in latest_digests(room.store, 5)] == [0, 1]


@pytest.mark.parametrize("has_locks", [True, False])
def test_two_schedulers_fire_a_slot_once(any_room, site, publish, tmp_path, monkeypatch, has_locks):
    room = any_room
    if not has_locks:  # as after a lost connection
        monkeypatch.setattr(scheduler, "try_lock", lambda *_: nullcontext(True))
    publish(room, "A", "B")
    room.schedule(destinations=[str(tmp_path / "out")], format="jsonl")
    with room.workers(), ThreadPoolExecutor() as pool:
        arguments = room.store, room.now + DAY, threading.Event()
        for each in [pool.submit(scheduler.run_due, *arguments) for _ in range(3)]:
            each.result()
    assert (len(latest_digests(room.store, 5)), delivered(tmp_path / "out")) == (1, [["A", "B"]])
    assert site.hits("/feed") == 2 or not has_locks


def test_a_firing_that_was_cut_short_is_done_again(room, publish, tmp_path, monkeypatch):
    publish(room, "A")
    room.schedule(destinations=[str(tmp_path / "out")], format="jsonl")
    with monkeypatch.context() as patch:
        patch.setattr(firing, "end_firing", lambda *_: False)
        room.tick(DAY)
    publish(room, "B")
    room.tick()
    assert delivered(tmp_path / "out") == [["A", "B"]]


def test_readers_do_not_take_entries_from_each_other(room, publish, tmp_path):
    publish(room, "A")
    for cron, folder in ("0 6 * * *", "twice"), ("0 18 * * *", "twice"), ("0 6 * * 3", "weekly"):
        room.schedule(cron, destinations=[str(tmp_path / folder)], format="jsonl")
    room.poll()
    assert titles(room.digest()) == ["A"]
    room.tick(7 * HOUR)
    room.purge_all()
    publish(room, "B")
    room.tick(12 * HOUR)
    room.purge_all()
    room.tick(2 * DAY)
    assert delivered(tmp_path / "twice") == [["A"], ["B"]]
    assert delivered(tmp_path / "weekly") == [["A", "B"]]
    assert room.digest().stories == []


def test_a_schedule_that_is_given_another_time_skips_nothing(any_room, publish, tmp_path):
    room, task = any_room, {"destinations": [str(tmp_path / "out")], "format": "jsonl"}
    publish(room, "A")
    first = room.schedule(**task)
    room.tick(DAY)
    publish(room, "B")
    room.poll()
    room.digest()
    remove_schedule(room.store, first)
    room.schedule("0 7 * * *", **task)
    room.tick(DAY)
    assert delivered(tmp_path / "out") == [["A"], ["B"]]


def test_failed_mail_is_visible_and_retried(any_room, publish, monkeypatch):
    room = any_room
    publish(room, "خبر")
    room.schedule(destinations=["ann@a.test", "bo@a.test"])
    with mail_server(monkeypatch) as mailbox:
        mailbox.refused = {"bo@a.test"}
        room.tick(DAY)
        room.tick(1)
        [failed] = pending_deliveries(room.store)
        assert (failed.destination, failed.attempts) == ("bo@a.test", 1)
        assert "451 Mailbox busy" in failed.error
        room.purge_all()
        mailbox.refused = set()
        room.tick(HOUR)
    assert [message["To"] for message in mailbox.messages] == ["ann@a.test", "bo@a.test"]
    assert pending_deliveries(room.store) == []
    for kind in ("plain", "html"):
        assert "خبر" in mailbox.messages[1].get_body([kind]).get_content()


def test_mail_to_another_machine_needs_tls(room, publish, names, tls, monkeypatch):
    def log_in(server, session, envelope, mechanism, given):
        return AuthResult(success=(given.login, given.password) == (b"me@a.test", b"p/w"))

    names["news.test"], url = "127.0.0.1", "smtp://me%40a.test:p%2Fw@news.test"
    publish(room, "A")
    room.schedule(destinations=["ann@a.test"])
    with mail_server(monkeypatch, url):
        room.tick(DAY)
    assert "STARTTLS" in pending_deliveries(room.store)[0].error
    with mail_server(
        monkeypatch, url, tls_context=tls, authenticator=log_in, auth_required=True
    ) as mailbox:
        room.tick(HOUR)
    assert [message["From"] for message in mailbox.messages] == ["me@a.test"]


def test_mail_settings_are_taken_as_people_write_them(monkeypatch):
    typed = ['"Lee, Ann" <ann@a.test>; bo@a.test,', "منى <mona@a.test>، cy@a.test di@a.test"]
    assert recipients(typed) == [f"{name}@a.test" for name in ("ann", "bo", "mona", "cy", "di")]
    monkeypatch.setenv("GISTMILL_SMTP_URL", "smtp://me@a.test:hush@news.test:465")
    assert MailServer.from_environment().scheme == "smtps"
    monkeypatch.setenv("GISTMILL_SMTP_URL", "smtp://me:سر@news.test")
    with pytest.raises(SetupError, match="must be ASCII"):
        MailServer.from_environment()


def test_removing_a_schedule_frees_what_it_never_delivered(room, publish, tmp_path):
    publish(room, "A")
    (tmp_path / "file").touch()
    wrong = room.schedule(destinations=[str(tmp_path / "file/out")])
    room.tick(DAY)
    assert pending_deliveries(room.store)[0].error
    publish(room, "B")
    room.poll()
    room.digest()
    room.purge_all()
    assert remove_schedule(room.store, wrong)
    room.schedule(destinations=[str(tmp_path / "out")], format="jsonl")
    room.tick(DAY)
    assert delivered(tmp_path / "out") == [["A", "B"]]


def test_a_folder_gives_only_new_and_changed_files(any_room, tmp_path):
    def scan():
        room.tick(DAY)
        return list_schedules(room.store)[0]

    room, inbox = any_room, tmp_path / "inbox"
    room.schedule(folder=str(inbox))
    assert "no such file" in scan().error
    inbox.mkdir()
    assert scan().outcome.startswith("Found 0")
    for name in "ab":
        (inbox / f"{name}.txt").write_text(prose(name))
    assert scan().outcome == "Found 2 new or changed documents, in run 1"
    room.purge_all()
    (inbox / "a.txt").touch()
    (inbox / "b.txt").write_text(prose("changed"))
    (inbox / "c.txt").write_text(prose("c"))
    scan()
    room.work(2)
    assert [result.id[-5:] for result in finished_results(room.store, 2)] == ["b.txt", "c.txt"]


def test_a_waiting_schedule_holds_up_no_other(room, publish, tmp_path):
    publish(room, "A")
    room.now = 0
    room.schedule(destinations=[str(tmp_path / "never")])  # no worker runs, so it waits
    (inbox := tmp_path / "inbox").mkdir()
    room.schedule(folder=str(inbox))
    stop = threading.Event()
    with ThreadPoolExecutor() as pool:
        loop = pool.submit(scheduler.run_scheduler, room.store, stop)
        try:
            until(lambda: list_schedules(room.store)[1].fired_at and room.feeds[0].entries)
        finally:
            stop.set()
        loop.result()
    assert list_schedules(room.store)[0].fired_at is None
