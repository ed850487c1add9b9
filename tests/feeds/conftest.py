import socket
from contextlib import ExitStack

import pytest

from tests.feeds.sites import Site


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """The only names that resolve. A list gives another answer each time."""
    known, real = {}, socket.getaddrinfo

    def resolve(host, *arguments, **options):
        address = known.get(host, host)
        address = address.pop(0) if isinstance(address, list) else address
        if not address.startswith("127."):
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return real(address, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    monkeypatch.setenv("no_proxy", "*")
    return known


@pytest.fixture
def open_site():
    with ExitStack() as exits:
        yield lambda *place, **options: exits.enter_context(Site(*place, **options))


@pytest.fixture
def site(open_site):
    return open_site()
