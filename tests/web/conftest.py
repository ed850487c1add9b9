import os
import socket
from contextlib import ExitStack, closing
from pathlib import Path
from threading import Thread

import httpx
import pytest
from playwright.sync_api import sync_playwright

from gistmill.options import Options
from producer.server.access import Access
from producer.server.running import listen, server_for
from producer.services import find_program
from tests.waiting import until
from workers.settings import Settings


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    """Whatever address a test makes up, it is neither looked up nor handed to a proxy."""
    resolve = socket.getaddrinfo

    def only_loopback(host, *rest, **options):
        if host not in ("127.0.0.1", "127.0.0.2"):
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return resolve(host, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture(params=["sqlite", "postgres"])
def either_store(request, monkeypatch):
    if request.param == "postgres":
        monkeypatch.setenv("GISTMILL_DATABASE_URL", request.getfixturevalue("database_url"))


@pytest.fixture
def serve():
    """Starts a real server on loopback. Its client also has `url` and `store`."""

    def start(options=None, **access):
        store = exits.enter_context(closing(Settings.from_environment().open_store()))
        listener = exits.enter_context(listen("127.0.0.1", 0))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        options = options or Options(mode="extractive")
        server = exits.enter_context(server_for(store, Access(**access), options))
        (thread := Thread(target=server.run, args=[[listener]])).start()
        exits.callback(thread.join)
        exits.callback(setattr, server, "should_exit", True)
        until(lambda: server.started)
        client = exits.enter_context(httpx.Client(base_url=url, timeout=120))
        client.url, client.store = url, store
        return client

    with ExitStack() as exits:
        yield start


@pytest.fixture
def api(serve):
    return serve()


@pytest.fixture
def idle_api(serve):
    """One whose workers take nothing until `resume` is called."""
    with pytest.MonkeyPatch.context() as held:
        held.setattr("workers.assignment.Assignment.due", lambda *_: [])
        client = serve()
        client.resume = held.undo
        yield client


@pytest.fixture(scope="module")
def browser():
    if not (program := find_program("chromium")):
        message = "NOT TESTED: chromium not found; `make services` installs it"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(message)
    with sync_playwright() as playwright:
        offline = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        yield playwright.chromium.launch(executable_path=Path(program), args=offline)


@pytest.fixture
def page(browser):
    """Fails the test if a script breaks, the policy is offended, or another host is asked."""
    faults = []
    with browser.new_context(reduced_motion="reduce") as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        local = ("http://127.0.0.1:", "file:")
        page.on("request", lambda asked: asked.url.startswith(local) or faults.append(asked.url))
        yield page
    assert faults == []
