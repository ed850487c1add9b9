"""The documents at an http or https address."""

from contextlib import ExitStack
from email.message import Message
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import unquote

import httpx

from gistmill import limits
from gistmill.addresses import without_credentials
from gistmill.errors import DocumentError
from gistmill.inputs import Columns
from gistmill.inputs.entry import Entries, failure
from gistmill.inputs.streams import spool
from gistmill.inputs.unpacking import Origin, stream_entries
from producer.sources.fetching import Terms, download
from producer.sources.guard import Guard
from workers.isolation import Isolation

if TYPE_CHECKING:
    from producer.feeds.client import Articles


def url_entries(url: str, columns: Columns, guard: Guard | None = None) -> Entries:
    """Without a guard, the address counts as one that the user named."""
    source = without_credentials(url)
    guard = guard or Guard.naming(url)
    terms = Terms(guard, limits.MAX_DOWNLOAD_SECONDS, limits.MAX_DOWNLOAD_BYTES)
    # The download ends before any entry goes out, so a slow consumer cannot break the deadline.
    with spool() as body, ExitStack() as exits:
        try:
            response = download(url, body, terms)
        except (DocumentError, OSError) as error:
            yield failure(source, error)
            return

        @cache
        def articles() -> "Articles":
            from producer.feeds.client import Articles, Client  # only a feed needs them

            return Articles(Client(exits.enter_context(Isolation())), guard)

        origin = Origin(
            *(source, columns, file_name(response), media_type(response)),
            size=body.tell(),
            address=public_address(response),
            complete=lambda entry: articles().complete(entry),
        )
        body.seek(0)
        yield from stream_entries(body, origin)


def public_address(response: httpx.Response) -> str:
    """Relative links start from it, and must not pick up its credentials."""
    return without_credentials(str(response.url))


def media_type(response: httpx.Response) -> str:
    stated: str = response.headers.get("content-type", "")
    return stated.partition(";")[0].strip().lower()


def file_name(response: httpx.Response) -> str:
    headers = Message()
    headers["content-disposition"] = response.headers.get("content-disposition", "")
    return headers.get_filename() or unquote(response.url.path)
