"""A week of nights, over the change to summer time, with real workers."""

import json
import random
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count

from db.queries import count_items
from db.schedules import list_schedules
from producer.schedules.scheduler import run_due
from tests.feeds.newsroom import DAY, HOUR, Newsroom, prose
from tests.feeds.sites import item, rss, silent
from tests.waiting import until

FEEDS, NIGHTS = 200, 7


class Outlet:
    """By its number it is slow, broken on some nights, reorders its entries, or renames them."""

    def __init__(self, number):
        self.number, self.titles, self.night = number, [], 0
        self._rng, self._nonces = random.Random(number), count()

    def publish(self, night):
        self.night = night
        if self._rng.random() < 0.4:
            self.titles.append(f"F{self.number}N{night}")

    def __call__(self, request):
        kind, is_bad_night = self.number % 20, self.night in (1, 4, 5)
        shown = self._rng.sample(self.titles, len(self.titles)) if kind < 5 else self.titles
        guids = (f"g{next(self._nonces)}" if kind in (4, 5) else title for title in shown)
        feed = rss(*(item(t, prose(t), guid=g) for t, g in zip(shown, guids, strict=True)))
        if kind == 6:
            time.sleep(0.2)
        if self.number == 7 and self.night == 1:
            return silent(request)
        broken = {8: (500, {}, ""), 9: feed[:-30], 10: (429, {"Retry-After": "600"}, "")}
        return broken.get(kind, feed) if is_bad_night else feed


def kill_at_work(worker, store):
    def is_caught():
        worker.send_signal(signal.SIGSTOP)
        if not (is_working := count_items(store, None).running):
            worker.send_signal(signal.SIGCONT)
        return is_working

    until(is_caught)
    worker.kill()
    worker.communicate()


def test_every_entry_is_in_exactly_one_digest(home, tmp_path, monkeypatch, open_site, cli):
    monkeypatch.setenv("GISTMILL_FEED_SECONDS", "2")
    sites, outlets = [open_site() for _ in range(4)], [Outlet(n) for n in range(FEEDS)]
    lines = []
    for outlet in outlets:
        site = sites[outlet.number % len(sites)]
        site.pages[f"/{outlet.number}"] = outlet
        lines.append(f'<outline xmlUrl="{site.url}/{outlet.number}"/>')
    (tmp_path / "feeds.opml").write_text(f"<opml><body>{''.join(lines)}</body></opml>")
    home.mkdir()
    with Newsroom(home / "gistmill.db", monkeypatch) as room, ThreadPoolExecutor() as pool:
        stop = threading.Event()
        room.add(tmp_path / "feeds.opml")
        room.schedule(
            "30 2 * * *", "Europe/Berlin", destinations=[str(tmp_path / "out")], format="jsonl"
        )
        worker = cli("worker", "--processes", 1, wait=False)
        try:
            for night in range(NIGHTS):
                for outlet in outlets:
                    outlet.publish(night)
                now = room.now + night * DAY + 2 * HOUR
                schedulers = [pool.submit(run_due, room.store, now, stop) for _ in range(2)]
                if night == 0:  # it starts cold, and so holds its first job for a while
                    kill_at_work(worker, room.store)
                    worker = cli("worker", "--processes", 1, wait=False)
                for scheduler in schedulers:
                    scheduler.result(timeout=120)
                assert list_schedules(room.store)[0].fired_at == now
        finally:
            stop.set()
            worker.kill()
            worker.communicate()

    files = sorted((tmp_path / "out").iterdir())
    nights = [list(map(json.loads, file.read_text().splitlines())) for file in files]
    stories = [line for night in nights for line in night if line["type"] == "story"]
    told = Counter(article["title"] for story in stories for article in story["articles"])
    assert told == Counter(title for outlet in outlets for title in outlet.titles)
    assert all(story["summary"] for story in stories)
    assert len(nights) == NIGHTS
    assert sum(line["type"] == "failed_feed" for line in nights[1]) >= 31
