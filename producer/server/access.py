"""Who may ask, and how much they may send. All is settled before a request's body is read."""

import secrets
import socket
from base64 import b64decode
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import Request
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gistmill.errors import SetupError
from gistmill.limits import MAX_FILE_BYTES, MEGABYTE
from producer.server.errors import Refusal

UPLOAD_PATH = "/api/uploads"
_OPEN_PATHS = ("/healthz", "/static/base.css")  # the second styles the page that asks for a token
_MAX_JSON_BYTES = 64 * MEGABYTE  # it is parsed in memory, where files go to disk
_MIN_TOKEN_LENGTH = 16
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Access:
    address: str = "127.0.0.1"
    token: str | None = field(default=None, repr=False)
    hosts: tuple[str, ...] = ()
    """Further names under which the server is reached."""
    max_upload_bytes: int = MAX_FILE_BYTES

    def __post_init__(self) -> None:
        remedy = "set GISTMILL_TOKEN, for example to the output of `openssl rand -hex 16`"
        if self.token is None:
            if outer := [name for name in (self.address, *self.hosts) if not _is_loopback(name)]:
                raise SetupError(
                    f"other machines can reach {outer[0] or 'that address'}, so {remedy}"
                )
        elif len(self.token) < _MIN_TOKEN_LENGTH or not self.token.isascii():
            raise SetupError(
                f"a token needs {_MIN_TOKEN_LENGTH} or more ASCII characters; {remedy}"
            )

    def check(self, request: Request) -> None:
        headers = request.headers
        if not self._is_own(host := headers.get("host", "")):
            message = f"this server does not answer to {host}; `serve --allow-host` adds a name"
            raise Refusal(421, "unknown_host", message)
        if _is_from_another_site(request):
            raise Refusal(403, "cross_origin", "another site may not use this server")
        token = None if request.scope["path"] in _OPEN_PATHS else self.token
        if token and not secrets.compare_digest(_offered_token(headers), token.encode()):
            message = "give GISTMILL_TOKEN as a bearer token, or as the password of any user"
            raise Refusal(
                401, "unauthorized", message, {"WWW-Authenticate": 'Basic realm="gistmill"'}
            )
        self.check_size(request, int(headers.get("content-length", 0)))

    def check_size(self, request: Request, size: int) -> None:
        limit, remedy = self.max_upload_bytes, "`serve --max-upload` allows more"
        if request.scope["path"] != UPLOAD_PATH and limit > _MAX_JSON_BYTES:
            limit, remedy = _MAX_JSON_BYTES, f"send files to {UPLOAD_PATH}"
        if size > limit:
            message = f"the request is over the limit of {limit / MEGABYTE:g} MB; {remedy}"
            raise Refusal(413, "too_large", message)

    def _is_own(self, host: str) -> bool:
        """Any site can point a name of its own at this server, but not an address."""
        name = _bare(host)
        if _is_loopback(name):
            return True
        if self.token is None:
            return False
        with suppress(ValueError):
            ip_address(name)
            return True
        return name in self._names

    @cached_property
    def _names(self) -> set[str]:
        return {_bare(name) for name in (self.address, socket.gethostname(), *self.hosts)} - {""}


class Gate:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, received = Request(scope), 0

        async def counted() -> Message:  # a chunked body states no length
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            self._access.check_size(request, received)
            return message

        async def hardened(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers["Cache-Control"] = "no-cache" if "etag" in headers else "no-store"
            await send(message)

        try:
            self._access.check(request)
        except Refusal as refusal:
            await refusal.response(request)(scope, receive, hardened)
        else:
            await self._app(scope, counted, hardened)


def _is_from_another_site(request: Request) -> bool:
    """Another port is another site. All that one may do is link to a page."""
    headers = request.headers
    if "origin" in headers and headers["origin"].partition("://")[2] != headers["host"].lower():
        return True
    is_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
    return headers.get("sec-fetch-site") in ("cross-site", "same-site") and not is_link


def _offered_token(headers: Headers) -> bytes:
    """Browsers use Basic: unlike a cookie, it goes to no other port of the same host."""
    scheme, _, credentials = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return b64decode(credentials).partition(b":")[2]
    return credentials.strip().encode() if scheme.lower() == "bearer" else b""


def _bare(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _is_loopback(name: str) -> bool:
    try:
        return ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"
