"""The documents at an http or https address."""

import re
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from email.message import Message
from functools import cache
from typing import IO, Any
from urllib.parse import unquote

import httpx

from gistmill import limits
from gistmill.errors import DocumentError
from gistmill.inputs import Columns
from gistmill.inputs.entry import Entries, failure
from gistmill.inputs.streams import spool
from gistmill.inputs.unpacking import Origin, stream_entries
from gistmill.language.words import clean

_MAX_REDIRECTS = 10
_SILENCE_SECONDS = 30
# Only gzip is offered, since it is the coding that is unpacked under our own bounds.
_HEADERS = {"User-Agent": "gistmill", "Accept-Encoding": "gzip"}
_USER = re.compile(r"(?<=://)[^/?#]*@|(?<=://)[^/?#:\[]*:(?!\d*(?:[/?#]|$)).*@")
_SECRET = re.compile(
    r"([?&;#](?:[\w.-]*(?:token|secret|passw(?:or)?d|signature|credential|api[_-]?key)"
    r"|key|sig|auth|pwd)=)[^&;#]*",
    re.IGNORECASE,
)
_REMEDIES = {
    401: "it needs a login, so save the page and give the file",
    403: "it refuses programs, so save the page in a browser and give the file",
    404: "check the address",
    410: "check the address",
}


def url_entries(url: str, columns: Columns) -> Entries:
    source = without_credentials(url)
    # The download ends before any entry goes out, so a slow consumer cannot break the deadline.
    with spool() as body:
        try:
            response = _download(url, body)
        except (DocumentError, OSError) as error:
            yield failure(source, error)
            return
        media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
        origin = Origin(source, columns, _file_name(response), media_type, size=body.tell())
        body.seek(0)
        yield from stream_entries(body, origin)


def without_credentials(url: str) -> str:
    return clean(_SECRET.sub(r"\1...", _USER.sub("", url, count=1)))


def _download(url: str, body: IO[bytes]) -> httpx.Response:
    deadline = _Deadline(limits.MAX_DOWNLOAD_SECONDS)
    try:
        with deadline, _get(url, deadline) as response:
            _check(response)
            for block in response.iter_raw():
                _check_size(body.tell() + len(block))
                body.write(block)
            deadline.remaining()
    except (httpx.InvalidURL, httpx.UnsupportedProtocol, httpx.LocalProtocolError, ValueError):
        raise _failed("the address, or one that it redirects to, is not valid") from None
    except httpx.HTTPError as error:
        deadline.remaining()
        raise _failed(_cause(error)) from None
    return response


@contextmanager
def _get(url: str, deadline: "_Deadline") -> Iterator[httpx.Response]:
    """Follows redirects itself, since httpx would read their bodies, however long."""
    with httpx.Client(headers=_HEADERS, verify=_tls_context()) as client:
        request = client.build_request("GET", url)
        for _ in range(_MAX_REDIRECTS + 1):
            timeout = httpx.Timeout(min(_SILENCE_SECONDS, deadline.remaining()))
            request.extensions = {"timeout": timeout.as_dict(), "trace": deadline.watch}
            with closing(client.send(request, stream=True)) as response:
                if response.next_request is None:
                    yield response
                    return
                request = response.next_request
    raise _failed(f"it redirects more than {_MAX_REDIRECTS} times")


_tls_context = cache(httpx.create_ssl_context)


class _Deadline:
    """Cuts the connection when time is up. Time-outs alone let a trickle go on for ever."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._end = time.monotonic() + seconds
        self._timer = threading.Timer(seconds, self._cut)
        self._sockets: list[socket.socket] = []

    def __enter__(self) -> None:
        self._timer.start()

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()
        for connection in self._sockets:
            connection.close()

    def remaining(self) -> float:
        if (seconds := self._end - time.monotonic()) <= 0:
            raise _failed(f"it took more than {self._seconds:g} seconds; try again later")
        return seconds

    def watch(self, event: str, details: dict[str, Any]) -> None:
        if event.endswith("connect_tcp.complete"):
            # A duplicate, because TLS takes the original over.
            self._sockets.append(details["return_value"].get_extra_info("socket").dup())

    def _cut(self) -> None:
        for connection in self._sockets:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


def _check(response: httpx.Response) -> None:
    if not response.is_success:
        status = f"{response.status_code} {httpx.codes.get_reason_phrase(response.status_code)}"
        remedy = _REMEDIES.get(response.status_code, "try again later")
        raise _failed(f"the server answered {status.strip().lower()}; {remedy}")
    if (length := response.headers.get("content-length", "")).isdecimal():
        _check_size(int(length))


def _check_size(size: int) -> None:
    if size > limits.MAX_DOWNLOAD_BYTES:
        limit = limits.MAX_DOWNLOAD_BYTES // limits.MEGABYTE
        raise DocumentError(
            "too_large", f"the download is over the limit of {limit} MB; save it and give the file"
        )


def _cause(error: httpx.HTTPError) -> str:
    if isinstance(error, httpx.TimeoutException):
        return "the server does not answer; try again later"
    if isinstance(error, httpx.ConnectError | httpx.ProxyError):
        detail = re.sub(r"\[.*?\] ?| \(_ssl.*", "", str(error)).lower()
        return f"no connection ({detail}); check the address and the network"
    return "the connection broke off; try again"


def _failed(cause: str) -> DocumentError:
    return DocumentError("fetch_failed", f"it could not be fetched: {clean(cause)}")


def _file_name(response: httpx.Response) -> str:
    headers = Message()
    headers["content-disposition"] = response.headers.get("content-disposition", "")
    return headers.get_filename() or unquote(response.url.path)
