"""127.0.0.2 stands for the internet here, and 127.0.0.1 for the user's own network."""

import ssl

import pytest

from gistmill.inputs import Columns
from producer.sources import fetching, guard
from producer.sources.guard import Guard, is_public
from producer.sources.urls import url_entries
from tests.feeds.sites import moved

TEXT = "The pier opened on Monday."


@pytest.fixture
def outside(open_site, site, names, monkeypatch):
    monkeypatch.setattr(guard, "is_public", lambda address: address == "127.0.0.2")
    names |= {"news.test": "127.0.0.2", "inner.test": "127.0.0.1"}
    public = open_site("127.0.0.2", site.server_port)
    public.pages["/a"] = site.pages["/a"] = TEXT
    return public


def fetched(url, guard=None):
    [entry] = url_entries(url, Columns(), guard)
    return getattr(entry.content, "code", None) or entry.content.data.decode()


def test_addresses_are_told_apart():
    private = (
        "127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 :: ::1 "
        "fe80::1%lo fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1::"
    )
    assert [address for address in private.split() if is_public(address)] == []
    assert all(map(is_public, ["93.184.0.1", "2606:2800::1", "64:ff9b::5db8:1"]))


@pytest.mark.parametrize("host", ["127.0.0.1", "inner.test", "127.1"])
def test_without_a_named_host_nothing_private_is_reached(site, outside, host):
    assert fetched(f"http://{host}:{site.server_port}/a", Guard()) == "private_address"
    assert not site.requests


def test_the_named_host_may_be_private(site, outside):
    site.pages["/old"] = moved("/a")
    assert fetched(f"http://inner.test:{site.server_port}/old") == TEXT
    assert site.requests[-1].headers["Host"] == f"inner.test:{site.server_port}"


def test_a_redirect_cannot_lead_inwards(site, outside):
    outside.pages["/old"] = moved(site.url + "/a")
    assert fetched(f"http://news.test:{site.server_port}/old") == "private_address"
    assert not site.requests


def test_a_file_is_never_opened(tmp_path):
    (tmp_path / "a.txt").write_text(TEXT)
    assert fetched((tmp_path / "a.txt").as_uri(), Guard()) == "fetch_failed"


def test_the_address_that_was_checked_is_the_one_used(site, outside, names):
    names["news.test"] = ["127.0.0.2", "127.0.0.1"]
    assert fetched(f"http://news.test:{site.server_port}/a", Guard()) == TEXT
    assert (len(outside.requests), len(site.requests)) == (1, 0)


def test_a_named_host_that_was_public_cannot_turn_private(site, outside, names):
    names["news.test"] = ["127.0.0.2", "127.0.0.1"]
    outside.pages["/old"] = moved("/a")
    assert fetched(f"http://news.test:{site.server_port}/old") == "private_address"
    assert not site.requests


def test_a_proxy_is_used_but_not_for_private_addresses(site, outside, monkeypatch):
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("http_proxy", site.url)
    site.pages["http://far.test/a"] = TEXT
    assert fetched("http://far.test/a", Guard()) == TEXT
    assert fetched("http://inner.test/a", Guard()) == "private_address"


def test_a_certificate_is_checked_against_the_name(open_site, names, tls, monkeypatch):
    monkeypatch.setattr(fetching, "_tls_context", ssl.create_default_context)
    site = open_site(tls=tls)
    site.pages["/a"] = TEXT
    names |= {"news.test": "127.0.0.1", "other.test": "127.0.0.1"}
    assert fetched(f"https://news.test:{site.server_port}/a") == TEXT
    assert fetched(f"https://other.test:{site.server_port}/a") == "fetch_failed"
