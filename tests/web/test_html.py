import json

import lxml.html
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

import gistmill
from gistmill.results import Citation, Result, Sentence
from producer.pages import standalone
from tests.texts import EXAMPLES, STUDY
from tests.web.samples import MARKUP

DOCUMENT = gistmill.read(STUDY)
OFFSETS = st.integers(0, len(DOCUMENT.text))


def letters(text):
    return "".join(text.split())


@given(st.lists(st.lists(st.tuples(OFFSETS, OFFSETS).map(sorted), max_size=3), max_size=5))
def test_the_page_holds_the_whole_text_and_marks_just_what_each_sentence_cites(cited):
    def sentence(spans):
        citations = [Citation(start=s, end=e, text="", section=None, page=None) for s, e in spans]
        return Sentence(text="It is so.", origin="generated", support=1, citations=citations)

    result = Result(id="a", language="en", sentences=list(map(sentence, cited)))
    shown = lxml.html.fromstring(standalone.article(result, DOCUMENT, 1)).find_class("document")[0]
    assert shown.text_content().split() == DOCUMENT.text.split()
    for number, spans in enumerate(cited, 1):
        marks = [m for m in shown.iter("mark") if str(number) in m.get("data-cited-by").split()]
        offsets = sorted({at for start, end in spans for at in range(start, end)})
        expected = letters("".join(DOCUMENT.text[at] for at in offsets))
        assert letters("".join(mark.text for mark in marks)) == expected


def test_summarize_export_and_search_write_a_page_that_works_alone(cli, tmp_path, page):
    text = "An emoji 🙂 comes first. Then <b>bold</b> claims &amp; more follow."
    (tmp_path / "odd.jsonl").write_text(json.dumps({"id": MARKUP, "title": MARKUP, "text": text}))
    inputs = (STUDY, EXAMPLES / "solar-water.ar.txt", "odd.jsonl", "missing.pdf")
    assert cli("summarize", *inputs, "--mode=extractive", "-o", "out.HTML").returncode == 1
    written = (tmp_path / "out.HTML").read_text(encoding="utf-8")
    assert cli("export", "--format=html").stdout == written
    assert cli("search", "leaks", "--format=html").stdout.count('class="document"') == 1

    page.goto((tmp_path / "out.HTML").as_uri())
    study, arabic, odd, missing = page.locator("article").all()
    last = study.locator(".sentence").last
    last.click()
    expect(study.locator(".lit")).to_have_text(last.locator("> span").inner_text())
    expect(study.locator(".lit")).to_be_in_viewport()
    page.keyboard.press("ArrowUp")
    expect(study.locator(".sentence").nth(-2)).to_have_attribute("aria-current", "true")
    study.get_by_role("link", name="2.2 Sensors", exact=True).click()
    expect(study.get_by_role("heading", name="2.2 Sensors")).to_be_in_viewport()

    expect(study.locator("tr").nth(1).locator("td")).to_have_text(
        ["Hidden leaks repaired", "212", "131"]
    )

    arabic.locator(".sentence").first.click()
    expect(arabic.locator(".document")).to_have_css("direction", "rtl")
    assert (
        arabic.locator(".summary").bounding_box()["x"] > arabic.locator(".lit").bounding_box()["x"]
    )
    expect(odd.locator(".title")).to_have_text(MARKUP)
    expect(odd.locator("mark").last).to_have_text("Then <b>bold</b> claims &amp; more follow.")
    expect(page.locator("img, b")).to_have_count(0)
    expect(missing).to_contain_text("no such file")
