"""Fetching feeds and their articles politely, and reading them where a hang costs only one."""

import io
import threading
import time
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

import httpx

from gistmill import limits
from gistmill.errors import DocumentError
from gistmill.inputs.streams import damaged
from gistmill.news.articles import Article
from gistmill.news.feeds import MAX_FEED_BYTES, FeedEntry, ParsedFeed, parse_feed
from gistmill.news.pages import read_page
from producer.sources.fetching import FetchError, Terms, download
from producer.sources.guard import Guard
from producer.sources.urls import file_name, media_type, public_address
from workers.isolation import Isolation, Stopped, core_count
from workers.settings import Settings

T = TypeVar("T")

_READ_SECONDS = 60
_MAX_READERS = 4
_MAX_LATE_ARTICLES = 2
_ARTICLES_SECONDS = 600  # for all of one feed


class Client:
    """Many threads may use one. Once `stop` is set, they raise Stopped."""

    def __init__(self, isolation: Isolation, stop: threading.Event | None = None) -> None:
        self.stop = stop or threading.Event()
        self._isolation, self._settings = isolation, Settings.from_environment()
        self._readers = threading.Semaphore(min(core_count(), _MAX_READERS))
        self._lock = threading.Lock()
        self._turns: dict[bytes, float] = {}

    def get(
        self, url: str, guard: Guard, conditions: Mapping[str, str] | None = None
    ) -> tuple[httpx.Response, bytes]:
        body = io.BytesIO()
        seconds = self._settings.feed_seconds
        terms = Terms(guard, seconds, MAX_FEED_BYTES, conditions or {}, self._wait_turn)
        return download(url, body, terms), _unzipped(body.getvalue())

    def read(self, function: Callable[..., T], *arguments: object) -> T:
        seconds = self._settings.read_seconds or _READ_SECONDS
        with self._readers:
            return self._isolation.call(function, *arguments, seconds=seconds)

    def parse(self, response: httpx.Response, data: bytes) -> ParsedFeed:
        return self.read(parse_feed, data, public_address(response), response.charset_encoding)

    def _wait_turn(self, url: httpx.URL) -> None:
        with self._lock:
            turn = max(time.monotonic(), self._turns.get(url.netloc, 0))
            self._turns[url.netloc] = turn + 1 / self._settings.host_rate
        if self.stop.wait(turn - time.monotonic()):
            raise Stopped


class Articles:
    """Fetches one feed's articles, and gives up on a site that is slow or asks for a pause."""

    def __init__(self, client: Client, guard: Guard) -> None:
        self._client, self._guard = client, guard
        self._patience: dict[str, int] = {}
        self._end = time.monotonic() + _ARTICLES_SECONDS

    def complete(self, entry: FeedEntry) -> Article:
        teaser = entry.article
        if not entry.is_teaser:
            return teaser
        if not entry.link:
            return teaser.as_teaser("it has no link of its own")
        if time.monotonic() > self._end:
            return teaser.as_teaser("the time for this feed's articles ran out")
        site = entry.link.split("/")[2]
        if self._patience.setdefault(site, _MAX_LATE_ARTICLES) <= 0:
            return teaser.as_teaser("its site is too slow, or asked for a pause")
        try:
            response, data = self._client.get(entry.link, self._guard)
            name, kind = file_name(response), media_type(response)
            return self._client.read(read_page, data, name, kind, teaser)
        except DocumentError as error:
            if isinstance(error, FetchError):
                is_refused = error.retry_after or error.status == httpx.codes.TOO_MANY_REQUESTS
                self._patience[site] -= _MAX_LATE_ARTICLES if is_refused else error.is_late
            return teaser.as_teaser(error.message.partition("; ")[0])


def file_bytes(path: str) -> bytes:
    try:
        with Path(path).open("rb") as file:
            return _unzipped(file.read(MAX_FEED_BYTES + 1))
    except OSError as error:
        raise DocumentError("unreadable", f"it cannot be read: {error.strerror}") from None


def _unzipped(data: bytes) -> bytes:
    if data.startswith(b"\x1f\x8b"):
        try:
            data = zlib.decompressobj(wbits=31).decompress(data, MAX_FEED_BYTES + 1)
        except zlib.error:
            raise damaged() from None
    if len(data) > MAX_FEED_BYTES:
        raise limits.too_large("it", f"{MAX_FEED_BYTES // limits.MEGABYTE} MB")
    return data
