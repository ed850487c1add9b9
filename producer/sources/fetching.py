"""One download, under a guard, a total deadline and a cap on its size."""

import re
import socket
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from typing import IO, Any

import httpx

from gistmill import limits
from gistmill.errors import DocumentError
from gistmill.language.words import clean
from producer.sources.guard import Guard, GuardedTransport

UNRESOLVED = "no connection (its name cannot be looked up)"
_MAX_REDIRECTS = 10
_SILENCE_SECONDS = 30
_CONNECT_SECONDS = 10  # for each of a host's addresses
# Only gzip is offered, since it is the coding that is unpacked under our own bounds.
_HEADERS = {"User-Agent": "gistmill", "Accept-Encoding": "gzip"}
_REMEDIES = {
    401: "it needs a login",
    403: "it refuses programs, though a browser may be able to save it",
    404: "check the address",
    410: "check the address",
}


class FetchError(DocumentError):
    def __init__(
        self, cause: str, response: httpx.Response | None = None, *, is_late: bool = False
    ) -> None:
        super().__init__("fetch_failed", f"it could not be fetched: {clean(cause)}")
        self.status = response.status_code if response else None
        self.retry_after: str | None = response.headers.get("retry-after") if response else None
        self.is_late = is_late


@dataclass(frozen=True)
class Terms:
    guard: Guard
    seconds: float
    max_bytes: int
    conditions: Mapping[str, str] = field(default_factory=dict)
    """Headers that allow the answer "not modified"."""
    wait_turn: Callable[[httpx.URL], None] = lambda _: None
    """Called before each request. The time that it takes does not count."""


def download(url: str, body: IO[bytes], terms: Terms) -> httpx.Response:
    """Writes the body as it was sent, which may be gzipped. Raises DocumentError."""
    deadline = _Deadline(terms.seconds)
    try:
        with _get(url, terms, deadline) as response:
            _check(response, terms)
            for block in response.iter_raw():
                _check_size(body.tell() + len(block), terms)
                body.write(block)
            deadline.remaining()
    except (httpx.InvalidURL, httpx.UnsupportedProtocol, httpx.LocalProtocolError, ValueError):
        raise FetchError("the address, or one that it redirects to, is not valid") from None
    except httpx.HTTPError as error:
        deadline.remaining()
        raise FetchError(_cause(error), is_late=isinstance(error, httpx.TimeoutException)) from None
    return response


@contextmanager
def _get(url: str, terms: Terms, deadline: "_Deadline") -> Iterator[httpx.Response]:
    """Follows redirects itself, since httpx would read their bodies, however long."""
    transport = GuardedTransport(terms.guard, _tls_context())
    with httpx.Client(headers=_HEADERS, transport=transport) as client:
        conditions = [(name.encode(), value.encode()) for name, value in terms.conditions.items()]
        request = client.build_request("GET", url, headers=conditions)
        history: list[httpx.Response] = []
        while len(history) <= _MAX_REDIRECTS:
            terms.wait_turn(request.url)
            with deadline:
                silence = min(_SILENCE_SECONDS, deadline.remaining())
                timeout = httpx.Timeout(silence, connect=min(silence, _CONNECT_SECONDS))
                request.extensions = {"timeout": timeout.as_dict(), "trace": deadline.watch}
                with closing(client.send(request, stream=True)) as response:
                    if response.next_request is None:
                        response.history = history
                        yield response
                        return
            history.append(response)
            request = response.next_request
    raise FetchError(f"it redirects more than {_MAX_REDIRECTS} times")


_tls_lock = threading.Lock()
_shared_tls_context = cache(httpx.create_ssl_context)


def _tls_context() -> Any:
    with _tls_lock:  # or each of a poll's threads would load the certificates
        return _shared_tls_context()


class _Deadline:
    """Cuts the connection when time is up. Time-outs alone let a trickle go on for ever.

    Its clock runs only while it is entered.
    """

    def __init__(self, seconds: float) -> None:
        self._seconds = self._left = seconds
        self._end = time.monotonic() + seconds
        self._sockets: list[socket.socket] = []

    def __enter__(self) -> None:
        self._end = time.monotonic() + self._left
        self._timer = threading.Timer(self._left, self._cut)
        self._timer.start()

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()
        self._left = self._end - time.monotonic()
        while self._sockets:
            self._sockets.pop().close()

    def remaining(self) -> float:
        if (seconds := self._end - time.monotonic()) <= 0:
            cause = f"it took more than {self._seconds:g} seconds; try again later"
            raise FetchError(cause, is_late=True)
        return seconds

    def watch(self, event: str, details: dict[str, Any]) -> None:
        if event.endswith("connect_tcp.started"):
            self.remaining()
        elif event.endswith("connect_tcp.complete"):
            # A duplicate, because TLS takes the original over.
            self._sockets.append(details["return_value"].get_extra_info("socket").dup())
            if time.monotonic() >= self._end:  # the timer came while it was connecting
                self._cut()

    def _cut(self) -> None:
        for connection in self._sockets:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


def _check(response: httpx.Response, terms: Terms) -> None:
    if response.status_code == httpx.codes.NOT_MODIFIED and terms.conditions:
        return
    if not response.is_success:
        status = f"{response.status_code} {httpx.codes.get_reason_phrase(response.status_code)}"
        remedy = _REMEDIES.get(response.status_code, "try again later")
        raise FetchError(f"the server answered {status.strip().lower()}; {remedy}", response)
    if (length := response.headers.get("content-length", "")).isdecimal():
        _check_size(int(length), terms)


def _check_size(size: int, terms: Terms) -> None:
    if size > terms.max_bytes:
        limit = terms.max_bytes // limits.MEGABYTE
        raise DocumentError("too_large", f"the download is over the limit of {limit} MB")


def _cause(error: httpx.HTTPError) -> str:
    if isinstance(error, httpx.TimeoutException):
        return "the server does not answer; try again later"
    if isinstance(error.__cause__, socket.gaierror):
        return f"{UNRESOLVED}; check the address and the network"
    if isinstance(error, httpx.ConnectError | httpx.ProxyError):
        detail = re.sub(r"\[.*?\] ?| \(_ssl.*", "", str(error)).lower()
        return f"no connection ({detail}); check the address and the network"
    return "the connection broke off; try again"
