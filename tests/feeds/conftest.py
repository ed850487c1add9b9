import socket
import ssl
import subprocess
from contextlib import ExitStack

import pytest
from sqlalchemy import make_url

from tests.feeds.newsroom import Newsroom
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
    monkeypatch.setenv("GISTMILL_HOST_RATE", "10000")
    return known


@pytest.fixture
def open_site():
    with ExitStack() as exits:
        yield lambda *place, **options: exits.enter_context(Site(*place, **options))


@pytest.fixture
def site(open_site):
    return open_site()


@pytest.fixture
def room(tmp_path, monkeypatch):
    """On SQLite."""
    with Newsroom(tmp_path / "store.db", monkeypatch) as opened:
        yield opened


@pytest.fixture(params=["sqlite", "postgres"])
def any_room(request, tmp_path, monkeypatch):
    place = tmp_path / "store.db"
    if request.param == "postgres":
        place = make_url(request.getfixturevalue("database_url"))
    with Newsroom(place, monkeypatch) as opened:
        yield opened


@pytest.fixture
def tls(tmp_path, monkeypatch):
    """A server's context for news.test, whose certificate new clients trust."""
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key"
    subject = "-out cert -subj /CN=news.test -addext subjectAltName=DNS:news.test"
    subprocess.run(f"{request} {subject}".split(), cwd=tmp_path, check=True, capture_output=True)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    return context
