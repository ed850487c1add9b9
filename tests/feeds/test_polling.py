import gzip
import random
import time
from email.utils import formatdate
from itertools import count

import pytest

from db import feeds
from db.queries import count_items
from gistmill import DocumentError
from gistmill.news.identity import text_mark
from producer.feeds import client
from producer.sources import guard
from tests.feeds.newsroom import DAY, FLOOD, HOUR, html, prose
from tests.feeds.sites import item, moved, rss, silent, trickle


def follow(room, site, *items, path="/feed", **options):
    site.pages[path] = rss(*items)
    room.add(site.url + path, **options)


def test_a_feed_is_found_from_its_site(room, site):
    site.pages["/"] = (
        '<html><head><link rel="alternate" type="application/rss+xml" href="/comments/feed">'
        '<link rel="alternate" type="application/atom+xml" href="news.xml"></head></html>'
    )
    site.pages |= {"/news.xml": rss(), "/comments/feed": rss(), "/plain": "<html><p>Hi</p></html>"}
    assert room.add(site.url)[0].address == site.url + "/news.xml"
    with pytest.raises(DocumentError, match="none was found"):
        room.add(site.url + "/plain")
    site.pages["/rss.xml"] = rss()
    assert room.add(site.url + "/plain")[0].address == site.url + "/rss.xml"


@pytest.mark.parametrize("typed", ["\u200fhttp://{}\u200e ", "<http://{}>", "feed://{}", "{}"])
def test_an_address_is_taken_as_people_copy_it(room, site, typed):
    site.pages["/feed"] = rss()
    [feed] = room.add(typed.format(site.url.removeprefix("http://") + "/feed"))
    assert (feed.address, feed.title) == (site.url + "/feed", "Harbour News")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_plain_list_is_imported_and_a_site_in_it_is_named(room, site, tmp_path, encoding):
    site.pages |= {"/feed": rss(), "/": "<html><p>Home</p></html>"}
    lines = f"# أخبار\r\n{site.url}/feed  news\r\n\r\n{site.url}/\r\n/etc/hosts\r\n"
    (tmp_path / "feeds.txt").write_bytes(lines.encode(encoding))
    assert (len(room.add(tmp_path / "feeds.txt")), len(room.warnings)) == (2, 1)
    [failed] = room.poll().failed
    assert "`gistmill feeds add` finds its feed" in failed.error


def test_a_list_leads_to_no_file_and_a_fetched_one_to_no_other_private_host(room, open_site):
    site, other = open_site(), open_site("127.0.0.2")
    lines = "".join(f'<outline xmlUrl="{url}"/>' for url in (other.url, "file:///a", "/a.xml"))
    site.pages["/list"] = f"<opml><body>{lines}</body></opml>"
    assert (len(room.add(site.url + "/list")), len(room.warnings)) == (1, 2)
    assert "private network" in room.poll().failed[0].error
    assert not other.requests


def test_the_first_poll_takes_only_the_newest(room, site):
    items = [item(f"Day {n}", prose(n), date=1e9 + n * DAY) for n in (2, 5, 1, 4, 3)]
    follow(room, site, *items, first=2)
    assert [result.title for result in room.summaries()] == ["Day 4", "Day 5"]
    site.pages["/feed"] = rss(*items, *(item(f"Late {n}", prose(-n - 9), date=1) for n in range(3)))
    assert room.poll().entries == 3


CARELESS = {
    "no id or link": lambda n, place, nonce: {},
    "one id for all": lambda n, place, nonce: {"guid": "1", "link": f"/{n}"},
    "one id and link for all": lambda n, place, nonce: {"guid": "1", "link": "/"},
    "the place as id": lambda n, place, nonce: {"guid": f"#{place}", "link": f"/{n}"},
    "a new id each time": lambda n, place, nonce: {"guid": f"g{nonce}", "link": f"/{n}"},
    "a new id and no link": lambda n, place, nonce: {"guid": f"g{nonce}"},
    "a new id and link": lambda n, place, nonce: {"guid": f"g{nonce}", "link": f"/{n}?t={nonce}"},
    "tracking": lambda n, place, nonce: {"link": f"/?p={n}&utm_term={nonce}"},
    "a new date each time": lambda n, place, nonce: {"guid": f"g{n}", "date": 1e9 + nonce},
    "wrong dates": lambda n, place, nonce: {"link": f"/{n}", "date": "yesterday-ish"},
}


@pytest.mark.parametrize("text", [prose, lambda n: f"Note {n}.", lambda n: prose(0)])
def test_each_entry_is_taken_once_however_careless_its_feed(room, site, text):
    rng, nonces = random.Random(1), count()
    for number in range(len(CARELESS)):
        follow(room, site, path=f"/feed{number}")
    for night in range(4):
        for number, fields in enumerate(CARELESS.values()):
            shown = rng.sample(range(2 * night, 2 * night + 4), 4)
            site.pages[f"/feed{number}"] = rss(
                *(
                    item(f"Story {n}", text(n), **fields(n, place, next(nonces)))
                    for place, n in enumerate(shown)
                )
            )
        room.poll()
    taken = dict(zip(CARELESS, (feed.entries for feed in room.feeds), strict=True))
    assert taken == dict.fromkeys(CARELESS, 10)


def test_episodes_that_differ_only_in_their_links_are_all_taken(room, site):
    def episodes(*numbers):
        return rss(*(item("Today", teaser="Listen now.", link=f"/?p={n}") for n in numbers))

    follow(room, site)
    for numbers, new in ((1, 2), 2), ((2, 3), 1), ((2, 3), 0):
        site.pages["/feed"] = episodes(*numbers)
        assert room.poll().entries == new


def test_only_a_real_change_is_summarized_again(room, site):
    def show(paragraphs, title="Flood"):
        site.pages["/feed"] = rss(item(title, paragraphs, guid="1", link="/a"))
        return room.poll().entries

    follow(room, site)
    assert show(html([*FLOOD, "Comments: 3 | Posted 5 minutes ago"])) == 1
    restyled = html([*FLOOD, "Comments: 14 | Posted 2 hours ago"]).replace("Lenn", "<b>Lenn</b>")
    assert show(f'<div class="new">\n{restyled}<img src="/pixel?1"></div>', "Big flood") == 0
    assert show(restyled.replace("340", "350")) == 1
    assert show(restyled) == 0


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("Growth was -5%.", "Growth was 5%.", False),
        ("It cost $5m.", "It cost £5m.", False),
        ("They won 3-1.", "They won 3–1!", True),
        ("It fell. No comments", "It fell. 2 comments", True),
        ("سقط الجسر. قبل 5 دقائق", "سقط الجسر. منذ ساعتين", True),
        ("سقط الجسر. لا توجد تعليقات", "سقط الجسر. ٣ تعليقات", True),
    ],
)
def test_a_sign_is_a_change_and_a_clock_is_not(one, other, is_same):
    assert (text_mark([one]) == text_mark([other])) == is_same


def test_a_teaser_gets_its_article_or_says_why_not(room, open_site):
    site, inner = open_site(), open_site("127.0.0.2")
    menu = "".join(f'<a href="/{n}">Section {n}</a>' for n in range(9))
    site.pages |= {
        "/whole": f"<html><body><nav>{menu}</nav><article>{html(FLOOD)}</article></body></html>",
        "/wall": html(["Please log in or take out a subscription to go on reading our paper."] * 3),
        "/inward": moved(inner.url),
    }
    links = ["/whole", "/gone", "/wall", "/inward", inner.url]
    follow(room, site, *(item(link, teaser=FLOOD[0], link=link) for link in links))
    results = {result.title: result for result in room.summaries()}
    whole = results.pop("/whole")
    assert (whole.metrics.source_words, whole.notes) == (len(" ".join(FLOOD).split()), [])
    causes = ["404", "does not show the article", "private network", "private network"]
    for link, cause in zip(links[1:], causes, strict=True):
        assert (results[link].summary, results[link].notes[0].code) == (FLOOD[0], "teaser_only")
        assert cause in results[link].notes[0].message
    assert not inner.requests

    site.pages["/feed"] = rss(item("/whole", teaser=FLOOD[1], link="/whole"))
    assert [room.poll().entries, room.poll().entries, site.hits("/whole")] == [0, 0, 2]


def test_an_entry_without_words_is_told_by_its_headline(room, site):
    follow(room, site, item("Marsford win the cup", teaser="2-1 🎉"))
    assert [result.summary for result in room.summaries()] == ["Marsford win the cup"]


def test_a_host_that_was_public_stays_so(room, open_site, names, monkeypatch):
    inner = open_site()
    outer = open_site("127.0.0.2", inner.server_port)
    monkeypatch.setattr(guard, "is_public", lambda address: address == "127.0.0.2")
    names["news.test"], outer.pages["/feed"] = "127.0.0.2", rss()
    room.add(f"http://news.test:{inner.server_port}/feed")
    names["news.test"] = "127.0.0.1"
    assert "private network" in room.poll().failed[0].error
    assert not inner.requests


def test_requests_are_conditional_and_follow_a_move(room, site):
    def feed(request):
        stamp = request.headers["If-None-Match"], request.headers["If-Modified-Since"]
        if stamp == ('"v1"', formatdate(0)):
            return 304, {}, ""
        headers = {"ETag": '"v1"', "Last-Modified": formatdate(0), "Content-Encoding": "gzip"}
        answers.append(200)
        return 200, headers, gzip.compress(rss(item("A", prose(1))).encode())

    answers = []
    site.pages |= {"/old": moved("/new", 301), "/new": feed}
    room.add(site.url + "/old")
    assert [room.poll().entries for _ in range(3)] == [1, 0, 0]
    assert (len(answers), site.hits("/old"), room.feeds[0].health) == (2, 2, "ok")


def test_credentials_reach_only_their_own_feed(room, site):
    site.pages["/feed"] = rss(item("A", teaser="The pier fell.", link="/a"))
    room.add(site.url.replace("//", "//ann:hush@") + "/feed?token=hush&access_key=hush&pass=hush")
    results = room.summaries()
    assert "hush" not in repr([results, room.feeds, room.feeds[0].model_dump(), room.digest()])
    assert [bool(r.headers["Authorization"]) for r in site.requests] == [True, True, False]


@pytest.mark.parametrize("form", [str, lambda seconds: formatdate(1_805_673_600 + seconds)])
def test_retry_after_is_obeyed(room, site, form):
    follow(room, site)
    site.pages["/feed"] = 429, {"Retry-After": form(2 * HOUR)}, ""
    polled = []
    for _ in range(3):
        polled.append(room.poll().polled)
        room.now += HOUR
    assert polled == [1, 0, 1]


def test_a_dead_feed_is_asked_ever_less_and_recovers(room, site):
    follow(room, site)
    site.pages["/feed"] = 500, {}, ""
    hours = []
    for hour in range(20):
        hours += [hour] * room.poll().polled
        room.now += HOUR
    assert (hours, room.feeds[0].health) == ([0, 1, 2, 3, 5, 9, 17], "failing")
    site.pages["/feed"] = rss(item("A", prose(1)))
    room.now += DAY
    assert (room.poll().entries, room.feeds[0].health, room.feeds[0].failures) == (1, "ok", 0)


def test_bad_feeds_fail_alone(room, site, monkeypatch):
    monkeypatch.setenv("GISTMILL_FEED_SECONDS", "1.5")
    monkeypatch.setattr(client, "MAX_FEED_BYTES", 5000)
    bad = {
        "seconds|does not answer": silent,
        "more than 1.5 seconds": trickle,
        "download is over the limit": " " * 6000,
        "it is over the limit": gzip.compress(b" " * 10**6),
        "not an RSS": "<html>Parked</html>",
        "redirects more": lambda request: moved(request.path),
    }
    for number in range(len(bad)):
        follow(room, site, path=f"/{number}")
    follow(room, site, item("A", prose(1)))
    site.pages |= {f"/{number}": page for number, page in enumerate(bad.values())}
    result = room.poll()
    assert (result.entries, len(result.failed)) == (1, len(bad))
    for feed, causes in zip(room.feeds, bad, strict=False):
        assert any(cause in feed.error for cause in causes.split("|"))


def test_a_site_that_asks_for_a_pause_is_not_asked_for_more_articles(room, site):
    site.pages["/a"] = 429, {}, ""
    follow(room, site, *(item(f"A{n}", teaser="Soon.", link=f"/a?p={n}") for n in range(5)))
    assert (room.poll().entries, len(site.requests)) == (5, 3)


def test_requests_to_one_host_are_spaced(room, site, monkeypatch):
    for number in range(4):
        follow(room, site, path=f"/{number}")
    monkeypatch.setenv("GISTMILL_HOST_RATE", "10")
    started = time.monotonic()
    room.poll()
    assert time.monotonic() - started >= 0.3


def test_an_entry_is_seen_only_if_it_is_enqueued(any_room, site, monkeypatch):
    def fail(*arguments):
        enqueue(*arguments)
        raise KeyboardInterrupt

    room, enqueue = any_room, feeds.enqueue
    site.pages["/feed"] = 200, {"ETag": '"1"'}, rss(item("A", prose(1)))
    room.add(site.url + "/feed")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(feeds, "enqueue", fail)
        room.poll()
    [before] = room.feeds
    assert (before.etag, count_items(room.store, None).total) == (None, 0)
    assert (room.poll().entries, count_items(room.store, None).total) == (1, 1)
    assert not feeds.record_poll(room.store, before, [], None)  # a second poller is fenced out
