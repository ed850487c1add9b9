"""From what a user names, be it a feed, a site or an OPML file, to the feeds to follow."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import httpx
import regex

from db.feeds import Feed
from gistmill.addresses import is_web_address, without_credentials
from gistmill.errors import DocumentError
from gistmill.language.words import clean
from gistmill.news.feeds import parse_feed, web_link
from gistmill.news.subscriptions import (
    Subscription,
    is_opml,
    likely_feeds,
    read_addresses,
    read_opml,
)
from producer.feeds.client import Client, file_bytes
from producer.sources.fetching import FetchError
from producer.sources.guard import Guard

Warn = Callable[[str], None]

_WRONG_ADDRESS = (httpx.codes.NOT_FOUND, httpx.codes.GONE)
_FILE_SUFFIXES = (".opml", ".xml", ".rss", ".atom", ".rdf", ".json", ".txt", ".gz", ".csv")
# An address copied from right-to-left text brings invisible marks of direction.
_WRAPPING = regex.compile(r"""^[\s\p{Cf}<"'“]+|[\s\p{Cf}>"'”]+$""")
_LOOPBACK = regex.compile(r"(?:localhost|127[\d.]+):\d+")


def find_feeds(client: Client, name: str, warn: Warn) -> list[Feed]:
    """Raises DocumentError. The feeds of an OPML file are not contacted until they are polled."""
    if (url := web_address(name)) is None:
        return _in_file(client, name, warn)
    guard = Guard.naming(url)
    if guard.named_host is None or not web_link(url, ""):
        raise DocumentError("fetch_failed", "it is not a valid address")
    try:
        response, data = client.get(url, guard)
    except FetchError as error:
        if error.status in _WRONG_ADDRESS or "://" not in name:  # or a mistyped file
            raise
        warn(f"{without_credentials(url)} is kept for the next poll, though {error}.")
        return [Feed(address=url, named_host=guard.named_host)]
    if is_opml(data):  # someone else's list, so it vouches for no other private host
        return _listed(read_opml(data)[1], lambda _: guard.named_host, warn)
    try:
        title = client.parse(response, data).title
    except DocumentError as error:
        if error.code != "not_a_feed":
            raise
        url, title = _discover(client, guard, response, data)
    return [Feed(address=url, title=title, named_host=guard.named_host)]


def web_address(name: str) -> str | None:
    """Also as people type or copy one: "example.org/blog", "feed://example.org/rss"."""
    name = _WRAPPING.sub("", name)
    if name.lower().startswith("feed:"):
        rest = name[len("feed:") :]
        name = rest if is_web_address(rest) else f"http:{rest}"
    if is_web_address(name):
        return name
    host = name.partition("/")[0].lower()
    if _LOOPBACK.fullmatch(host):
        return f"http://{name}"
    is_host = "." in host.strip(".") and not host.endswith(_FILE_SUFFIXES)
    return f"https://{name}" if is_host and not Path(name.partition("/")[0]).exists() else None


def _in_file(client: Client, name: str, warn: Warn) -> list[Feed]:
    data = file_bytes(name)
    if listed := read_opml(data)[1] if is_opml(data) else read_addresses(data):
        return _listed(listed, lambda url: Guard.naming(url).named_host, warn)
    path = Path(name).resolve()
    if not path.is_file() or clean(str(path)) != str(path):
        raise DocumentError("unreadable", "it cannot be read again under that name")
    return [Feed(address=str(path), title=client.read(parse_feed, data).title)]


def _listed(
    listed: list[Subscription], named_host: Callable[[str], str | None], warn: Warn
) -> list[Feed]:
    feeds = []
    for each in listed:
        if url := web_link(web_address(each.address) or "", ""):
            groups = [each.group] if each.group else []
            feeds.append(
                Feed(address=url, title=each.title, groups=groups, named_host=named_host(url))
            )
        else:
            warn(f"Skipped {without_credentials(each.address)}: it is not a web address.")
    return feeds


def _discover(client: Client, guard: Guard, page: httpx.Response, data: bytes) -> tuple[str, str]:
    for url in client.read(likely_feeds, data, str(page.url)):
        with suppress(DocumentError):
            return url, client.parse(*client.get(url, guard)).title
    raise DocumentError("not_a_feed", "it is not a feed, and none was found on its site")
