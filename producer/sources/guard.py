"""Keeps someone else's links and redirects away from this machine and its network."""

import socket
import ssl
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address
from urllib.request import getproxies, proxy_bypass

import httpx

from gistmill.errors import DocumentError

_NAT64 = IPv6Network("64:ff9b::/96")
# A kept connection is known by its address, and would serve a name that it was not verified for.
_NO_REUSE = httpx.Limits(max_keepalive_connections=0)


def is_public(address: str) -> bool:
    parsed = ip_address(address)
    if isinstance(parsed, IPv6Address):
        translated = IPv4Address(parsed.packed[-4:]) if parsed in _NAT64 else None
        if inner := parsed.ipv4_mapped or parsed.sixtofour or translated:
            parsed = inner
        elif parsed.is_site_local:
            return False
    return parsed.is_global and not (parsed.is_multicast or parsed.is_reserved)


class Guard:
    """Allows public addresses, and the one host that the user named, on any port."""

    def __init__(self, named_host: str | None = None) -> None:
        self.named_host = named_host
        """Dropped once it proves public, or its owner could point the name inwards later."""

    @classmethod
    def naming(cls, url: str) -> "Guard":
        try:
            return cls(httpx.URL(url).raw_host.decode("ascii"))
        except (httpx.InvalidURL, ValueError):  # fetching it will say so
            return cls()

    def addresses(self, host: str) -> list[str]:
        """Those of the host's addresses that may be connected to. Never none."""
        answers = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
        found = list(dict.fromkeys(str(answer[4][0]) for answer in answers))
        public = [address for address in found if is_public(address)]
        if host == self.named_host:
            if not public:
                return found
            self.named_host = None
        if not public:
            raise DocumentError(
                "private_address",
                f"it leads to {host}, which is on this machine or a private network",
            )
        return public


class GuardedTransport(httpx.BaseTransport):
    """Connects to the very address that was checked, so a second DNS answer changes nothing."""

    def __init__(self, guard: Guard, tls: ssl.SSLContext) -> None:
        self._guard, self._tls = guard, tls

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        url, host = request.url, request.url.raw_host.decode("ascii")
        if url.scheme not in ("http", "https") or not host:
            raise httpx.UnsupportedProtocol("not a web address")
        proxy = _proxy_for(url)
        transport = httpx.HTTPTransport(verify=self._tls, limits=_NO_REUSE, proxy=proxy)
        try:
            addresses = self._guard.addresses(host)
        except OSError as error:
            if not proxy:  # behind one, this machine may have no DNS
                raise httpx.ConnectError(str(error)) from error
        if proxy:
            return transport.handle_request(request)
        for address in addresses[:-1]:
            try:
                return transport.handle_request(_pinned(request, host, address))
            except (httpx.ConnectError, httpx.ConnectTimeout):
                continue
        return transport.handle_request(_pinned(request, host, addresses[-1]))


def _pinned(request: httpx.Request, host: str, address: str) -> httpx.Request:
    """The Host header and the name that the certificate must have stay as they were."""
    return httpx.Request(
        request.method,
        request.url.copy_with(host=address),
        headers=request.headers,
        extensions={**request.extensions, "sni_hostname": host},
    )


def _proxy_for(url: httpx.URL) -> str | None:
    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(url.netloc.decode("ascii")):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"
