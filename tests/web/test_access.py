import socket

import pytest

from gistmill import SetupError
from gistmill.extractors.learned.model import SHIPPED
from gistmill.options import Options
from producer.commands import serve as command
from producer.server.access import Access
from tests.web.samples import submit, upload

TOKEN = "a-token-for-tests-only"
TEXT = {"text": "The dam held."}


@pytest.mark.parametrize(
    ("address", "hosts", "token"),
    [
        *((address, [], "") for address in ("0.0.0.0", "::", "", "0", "192.0.2.1", "box.example")),
        ("127.0.0.1", ["proxy.example"], ""),
        ("0.0.0.0", [], "short"),
    ],
)
def test_beyond_loopback_it_refuses_to_start_without_a_token(address, hosts, token, monkeypatch):
    monkeypatch.setenv("GISTMILL_TOKEN", token)
    monkeypatch.setattr(command, "listen", lambda *_: pytest.fail("it went on to listen"))
    with pytest.raises(SetupError, match="set GISTMILL_TOKEN"):
        command.serve(address, 8000, hosts, 1, Options(), "text")
    assert Access(address, TOKEN, tuple(hosts)).token == TOKEN


def test_a_token_guards_everything_but_the_health_check(serve):
    api = serve(token=TOKEN, hosts=("Proxy.example",))
    for path in ("/", "/runs", "/api/runs", "/api/export", "/metrics", "/openapi.json"):
        wrong = [{}, {"auth": ("me", TOKEN[:-1])}, {"headers": {"Authorization": b"Basic \xe9"}}]
        right = [{"auth": ("me", TOKEN)}, {"headers": {"Authorization": f"Bearer {TOKEN}"}}]
        assert [api.get(path, **way).status_code for way in wrong + right] == [401] * 3 + [200] * 2
    assert api.post("/api/runs", json=TEXT).status_code == 401
    hosts = {"proxy.example:443": 200, "192.0.2.1": 200, "other.example": 421}
    assert {h: api.get("/healthz", headers={"Host": h}).status_code for h in hosts} == hosts


def test_another_site_can_neither_read_nor_submit(api):
    own = ["localhost:8000", "[::1]:8000", "127.0.0.1"]
    foreign = ["rebound.example", "localhost.example", "127.0.0.1.example", "0.0.0.0", "[", ""]
    answers = [api.get("/api/runs", headers={"Host": host}).status_code for host in own + foreign]
    assert answers == [200] * len(own) + [421] * len(foreign)
    for headers in (
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"},
    ):
        assert api.get("/", headers=headers).status_code == 403
        assert api.post("/api/runs", json=TEXT, headers=headers).status_code == 403
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert api.get("/", headers=link).status_code == 200
    assert api.post("/api/runs", json=TEXT, headers=link).status_code == 403
    assert api.post("/api/runs", json=TEXT, headers={"Origin": api.url}).json()["run"]["id"] == 1


def test_no_request_reads_a_path_on_the_server(api, tmp_path):
    (secret := tmp_path / "secret.tex").write_text("The vault code is zebra.")
    for name in ("extractor", "model", "adapter", "entailment"):
        folder = {name: str(SHIPPED)}
        assert api.post("/api/runs", json=TEXT | folder).status_code == 422
        assert api.post("/api/uploads", files={"files": b"One."}, data=folder).status_code == 422
    latex = rf"\documentclass{{article}}\begin{{document}}Look. \input{{{secret}}} \input{{secret}}"
    answers = [
        submit(api, text=str(secret), urls=[str(secret), secret.as_uri(), "-"]),
        upload(
            api, {str(secret): b"The dam held.", str(tmp_path / "a.tex"): latex + r"\end{document}"}
        ),
    ]
    assert [r["status"] for r in answers[0]["results"][1:]] == ["failed"] * 3
    assert answers[1]["run"]["counts"]["done"] == 2
    assert "zebra" not in api.get("/api/export?format=html").text


def test_too_large_a_request_is_refused_before_its_body_comes(serve):
    api = serve(max_upload_bytes=1000)
    head = "POST /api/uploads HTTP/1.1\r\nHost: localhost\r\n"
    head += "Content-Type: multipart/form-data; boundary=b\r\n"
    part = '--b\r\nContent-Disposition: form-data; name="files"; filename="a"\r\n\r\n'.ljust(1001)
    for rest in (
        "Content-Length: 1001\r\n\r\n",
        f"Transfer-Encoding: chunked\r\n\r\nffff\r\n{part}",
    ):
        with socket.create_connection(("127.0.0.1", api.base_url.port), timeout=30) as connection:
            connection.sendall((head + rest).encode())
            assert connection.recv(12) == b"HTTP/1.1 413"
    refused = api.post("/api/runs", json={"text": "Word. " * 200})
    assert refused.json()["error"]["code"] == "too_large"
    assert upload(api, {"a.txt": b"The dam held."})["run"]["id"] == 1


def test_a_port_that_is_taken_is_said_plainly(api, cli):
    refused = cli("serve", f"--port={api.base_url.port}")
    assert (refused.returncode, "already in use" in refused.stderr) == (2, True)
