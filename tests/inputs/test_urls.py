import base64
import gzip
import socket
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from gistmill import limits
from gistmill.addresses import without_credentials
from gistmill.readers import Content
from tests.inputs.samples import PDF, PROSE, found, json_lines, outcomes

PAGES = {
    "/story.php": (200, {"Content-Type": "Text/HTML; charset=utf-8"}, PROSE),
    "/notes.md": (200, {"Content-Type": "text/plain"}, PROSE),
    "/paper": (200, {"Content-Type": "text/html"}, PDF),
    "/export": (200, {"Content-Disposition": 'attachment; filename="a.md"'}, PROSE),
    "/packed": (200, {"Content-Encoding": "gzip"}, gzip.compress(PROSE)),
    "/a.jsonl.gz": (200, {}, gzip.compress(json_lines({"id": "r", "text": "One."}))),
    "/moved": (302, {"Location": "/notes.md"}, b""),
    "/loop": (302, {"Location": "/loop"}, b""),
    "/local": (302, {"Location": "file:///a.txt"}, b""),
    "/cut": (200, {"Content-Length": "5000"}, PROSE),
    "/huge": (200, {"Content-Length": str(1 << 40)}, PROSE),
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        with suppress(OSError):
            self.answer()

    def answer(self):
        if self.path.startswith("/slow"):
            start = b"HTTP/1.0 200 OK\r\n" + (b"\r\n" if self.path == "/slow-body" else b"A: ")
            self.wfile.write(start)
            for _ in range(100):
                self.wfile.write(b"a")
                time.sleep(0.05)
            return
        is_known = self.headers["Authorization"] == "Basic " + base64.b64encode(b"ann:pw").decode()
        status, headers, body = PAGES.get(self.path, (200 if is_known else 404, {}, PROSE))
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def site():
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server,
        pytest.MonkeyPatch.context() as m,
    ):
        m.setenv("no_proxy", "*")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("/story.php", Content("html", PROSE)),
        ("/notes.md", Content("markdown", PROSE)),
        ("/paper", Content("pdf", PDF)),
        ("/export", Content("markdown", PROSE)),
        ("/packed", Content("text", PROSE)),
        ("/moved", Content("markdown", PROSE)),
    ],
)
def test_an_address_gives_its_document(site, path, content):
    [entry] = found(site + path)
    assert (entry.id, entry.content, entry.path) == (site + path, content, None)


def test_an_address_may_hold_records(site):
    assert outcomes(found(site + "/a.jsonl.gz")) == [("r", "record")]


@pytest.mark.parametrize(
    ("path", "code", "cause"),
    [
        ("/gone", "fetch_failed", "404"),
        ("/loop", "fetch_failed", "redirects"),
        ("/local", "fetch_failed", "not valid"),
        ("/cut", "fetch_failed", "broke off"),
        ("x/", "fetch_failed", "not valid"),
        ("/huge", "too_large", "limit"),
    ],
)
def test_a_failure_names_its_cause(site, path, code, cause):
    [entry] = found(site + path)
    assert entry.content.code == code
    assert cause in entry.content.message


def test_a_refused_connection_is_a_failure(site):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        [entry] = found(f"http://127.0.0.1:{unheard.getsockname()[1]}/")
    assert "no connection" in entry.content.message


def test_a_body_of_unstated_length_is_capped(site, monkeypatch):
    monkeypatch.setattr(limits, "MAX_DOWNLOAD_BYTES", 10)
    assert found(site + "/notes.md")[0].content.code == "too_large"


@pytest.mark.parametrize("path", ["/slow-head", "/slow-body"])
def test_a_trickle_ends_at_the_deadline(site, monkeypatch, path):
    monkeypatch.setattr(limits, "MAX_DOWNLOAD_SECONDS", 0.3)
    start = time.monotonic()
    [entry] = found(site + path)
    assert time.monotonic() - start < 3
    assert "more than 0.3 seconds" in entry.content.message


def test_credentials_are_sent_but_never_shown(site):
    right, wrong = found(*(site.replace("//", f"//ann:{word}@") + "/a" for word in ("pw", "oops")))
    assert outcomes([right, wrong]) == [(site + "/a", "text"), (site + "/a", "fetch_failed")]
    assert "oops" not in repr(wrong)


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://ann:p@ss@example.org/a", "https://example.org/a"),
        ("https://ann:p/s#s@example.org/a", "https://example.org/a"),
        ("https://example.org:8080/@ann", "https://example.org:8080/@ann"),
        (
            "https://example.org/?id=3&access_token=abc",
            "https://example.org/?id=3&access_token=...",
        ),
    ],
)
def test_only_credentials_are_removed_from_an_address(url, shown):
    assert without_credentials(url) == shown
