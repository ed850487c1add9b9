"""Polling speed, and the cost and quality of grouping.

python benchmarks/feeds.py ../shared/corpora
"""

import os
import random
import sys
import tempfile
import threading
import time
import tracemalloc
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from subprocess import run

from harness import GISTMILL, header, row
from story_labels import labelled_sets, news, pair_counts

from gistmill.language.words import term
from gistmill.news.grouping import Report, group_reports

FEEDS, SAMPLE, SERVERS, DELAY = 500, 50, 50, 0.2
ONE_BY_ONE = """
from producer.cli import app
from producer.feeds import polling
polling.FEEDS_AT_ONCE = 1
app()
"""


def quality(corpora: Path) -> None:
    header("set", "articles", "pairs found", "precision", "recall")
    counts = {n: (len(s[0]), *pair_counts(*s)) for n, s in labelled_sets(corpora).items()}
    counts["all"] = tuple(map(sum, zip(*counts.values(), strict=True)))
    for name, (size, right, found, wanted) in counts.items():
        row(name, size, found, f"{right / found:.2f}", f"{right / wanted:.2f}")


def scaling(corpora: Path) -> None:
    """There are too few real articles, so each is retold: by another outlet, with words lost."""
    rng, real = random.Random(1), [r for r in news(corpora).values() if r.language == "ar"]

    def retold(report: Report, outlet: int) -> Report:
        kept = [" ".join(w for w in p.split() if rng.random() < 0.8) for p in report.paragraphs]
        return Report(report.title, kept, report.language, str(outlet))

    header("entries", "CPU seconds", "MB")
    for size in (1000, 10_000):
        reports = [retold(r, n) for n in range(3) for r in real[: size // 3 + 1]][:size]
        term.cache_clear()
        started = time.process_time()
        group_reports(reports)
        seconds = time.process_time() - started
        tracemalloc.start()
        group_reports(reports)
        row(f"{size:,}", f"{seconds:.2f}", round(tracemalloc.get_traced_memory()[1] / 1e6))
        tracemalloc.stop()


class SlowFeed(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        time.sleep(DELAY)
        text = f"The harbour board of {self.path} approved the new pier on Monday. " * 20
        entries = (
            f"<item><title>{n}</title><description>{n}. {text}</description></item>"
            for n in range(20)
        )
        self.send_response(200)
        self.end_headers()
        self.wfile.write(f"<rss><channel>{''.join(entries)}</channel></rss>".encode())

    def log_message(self, *_: object) -> None:
        pass


def follow(home: Path, ports: list[int], count: int) -> dict[str, str]:
    """Returns the environment of a new store that follows that many feeds."""
    lines = (f'<outline xmlUrl="http://127.0.0.1:{ports[n % SERVERS]}/{n}"/>' for n in range(count))
    home.mkdir()
    (opml := home / "feeds.opml").write_text(f"<opml>{''.join(lines)}</opml>")
    env = os.environ | {"GISTMILL_HOME": str(home), "no_proxy": "*"}
    run([GISTMILL, "feeds", "add", opml, "--first", "0"], env=env, check=True)
    return env


def timed(command: list[str | Path], env: dict[str, str]) -> tuple[float, float]:
    """Seconds, and CPU seconds."""
    started, used = time.perf_counter(), sum(os.times()[2:4])
    run([*command, "feeds", "run", "--mode", "extractive"], env=env, check=True)
    return time.perf_counter() - started, sum(os.times()[2:4]) - used


def polling() -> None:
    """The whole command. Feeds are sent in full both times, and no entry is summarized.

    One by one, it is timed on two small samples, so that its start is counted only once.
    """
    with ExitStack() as exits, tempfile.TemporaryDirectory() as folder:
        ThreadingHTTPServer.request_queue_size = 64
        ports = []
        for _ in range(SERVERS):
            server = exits.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), SlowFeed))
            threading.Thread(target=server.serve_forever, args=[60], daemon=True).start()
            ports.append(server.server_port)
        whole, one, sample = (follow(Path(folder, str(n)), ports, n) for n in (FEEDS, 1, SAMPLE))
        header("poll", "seconds", "CPU seconds", "seconds one by one", "times as fast")
        for name in ("first", "second"):
            seconds, cpu = timed([GISTMILL], whole)
            few, more = (timed([sys.executable, "-c", ONE_BY_ONE], env)[0] for env in (one, sample))
            serial = few + (more - few) * (FEEDS - 1) / (SAMPLE - 1)
            row(name, f"{seconds:.1f}", f"{cpu:.1f}", round(serial), f"{serial / seconds:.1f}")


if __name__ == "__main__":
    polling()
    quality(Path(sys.argv[1]))
    scaling(Path(sys.argv[1]))
