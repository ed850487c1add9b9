import pytest

from tests.readers.markup_samples import headings, prose, read, refusal

STORY = [
    "Ferry crews walked out on Monday in a dispute over night shifts and pay for the winter.",
    "No boats left the harbour, and several hundred commuters waited on the quay until noon.",
    "The union and the company will meet again on Friday, with a mediator from the ministry.",
]
ARTICLE = "".join(f"<p>{sentence}</p>" for sentence in STORY)
COOKIES = (
    "<p>We and our partners store cookies on your device to measure and improve this site.</p>"
)
MENU = "<ul>" + "".join(f'<li><a href="/{n}">Section {n}</a></li>' for n in range(12)) + "</ul>"


@pytest.mark.parametrize("menu", ["", MENU])
@pytest.mark.parametrize(
    "notice",
    [
        "<dialog open>{}</dialog>",
        '<div role="dialog">{}</div>',
        '<div role="dialog"><h1>Your privacy</h1>{}</div>',
        '<div id="cookieBanner">{}</div>',
        '<section class="consent-wall">{}</section>',
    ],
)
def test_consent_notice_longer_than_the_story_is_dropped(notice, menu):
    page = f"<body>{menu}{notice.format(COOKIES * 5)}<div>{ARTICLE}</div>"
    assert prose(read("html", page)) == " ".join(STORY)


@pytest.mark.parametrize("encoding", ["utf-8", "windows-1256", "utf-16"])
def test_undeclared_encoding(encoding):
    page = "<p>افتتح المتحف اليوم.</p>".encode(encoding)
    assert prose(read("html", page)) == "افتتح المتحف اليوم."


def test_site_page_yields_its_headline_and_article():
    page = f"""<title>Ferry strike shuts harbour | Harbour Review</title>
        <h1><a href="/">Harbour Review</a></h1>{MENU}
        <article><h1>Ferry strike shuts harbour</h1><p>By Ada Okoro</p>{ARTICLE}
        <figure><figcaption>Boats lie idle at the quay on Monday.</figcaption></figure>
        <p>Read more: <a href="/pay">Why crews want more pay.</a></p>
        <h2>Talks<a href="#talks">#</a></h2>{ARTICLE}</article>
        <div class="relatedStories"><h2>More</h2><p>A whale was seen in the bay today.</p></div>
        <div id="comments"><p>I waited for hours and nobody told us anything at all.</p></div>
        <footer><p>All rights are reserved by the publisher.</p></footer>"""
    document = read("html", page)
    assert document.title == "Ferry strike shuts harbour"
    assert headings(document) == [("Talks", 1)]
    assert prose(document) == " ".join(STORY * 2)


@pytest.mark.parametrize(
    "page",
    [
        "{}",
        '<div class="sidebar-layout">{}</div>',
        '<div class="post category-cookies">{}</div>',
        '<form action="/">{}</form>',
        '<table><tr><td><a href="/">Home</a></td><td>{}</td></tr></table>',
        "<html><head><title/></head><body></body></html>{}",
        "<title>Strike</title><main>{}</main>",
        "<div hidden>{}</div>",
        "<font>" * 600 + "{}",
    ],
    ids=lambda page: page[:30],
)
def test_body_survives_its_wrapping(page):
    assert prose(read("html", page.format(ARTICLE))) == " ".join(STORY)


def test_plain_text_in_one_listing_is_read_as_text():
    document = read("html", "<pre>STRIKE\n\n" + "\n\n".join(STORY) + "</pre>")
    assert (document.title, prose(document)) == ("STRIKE", " ".join(STORY))


def test_section_named_like_furniture_is_kept():
    page = f'{ARTICLE}<section id="related-work"><h2>Related work</h2><p>Berg agrees.</p></section>'
    assert prose(read("html", page)).endswith("Berg agrees.")


def test_line_breaks_end_paragraphs_but_not_sentences():
    document = read(
        "html", "<b>Why now?</b><br>The crews were tired<br>and cold.<br><br>So they left."
    )
    assert [document.slice(span) for span in document.paragraphs] == [
        "The crews were tired and cold.",
        "So they left.",
    ]


def test_note_marks_go_and_exponents_stay():
    page = """<p>The hall<sup><a href="#n1">1</a></sup> covers 40 m<sup>2</sup>.<a
        href="#n2">[2]</a> It holds 10<sup>6</sup> books<sup>3,4</sup>.</p>"""
    assert prose(read("html", page)) == "The hall covers 40 m². It holds 10⁶ books."


def test_classes_show_headings_in_an_exported_document():
    page = f"""<style>.c1{{font-size:20pt}} p.c2,.c3{{font-weight:700}}</style>
        <p><span class="c1">The strike</span></p><p class="c2">First day</p>{ARTICLE}"""
    document = read("html", page)
    assert (document.title, headings(document)) == ("The strike", [("First day", 1)])


def test_deep_nesting_is_refused_rather_than_cut_off():
    assert "nested" in refusal("html", ARTICLE + "<div>" * 5000 + ARTICLE).message


def test_a_heading_that_is_wrapped_as_a_title_page_is_a_heading():
    sections = "".join(
        f'<div class="titlepage"><div><h2>{name}</h2></div></div>{ARTICLE}'
        for name in ("Monday", "Friday")
    )
    cover = '<div class="titlepage"><h1>Ferries</h1><p>Printed for the harbour board.</p></div>'
    document = read("html", f"<title>Ferries</title><body>{cover}{sections}")
    assert headings(document) == [("Monday", 1), ("Friday", 1)]
    assert "Printed" not in prose(document)


def test_a_long_site_name_is_not_the_title():
    site = "The Harbour and Islands Daily Gazette"
    page = f"<title>Ferries | {site}</title><body>{MENU}<h1>{site}</h1><h2>Ferries</h2>{ARTICLE}"
    assert read("html", page).title == "Ferries"
