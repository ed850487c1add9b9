from tests.readers.markup_samples import epub_parts, headings, prose, read, refusal, zipped

PAGES = {"a": "<p>They came home.</p>", "b": "<p>They set out.</p>", "nav": "<p>Start here.</p>"}


def test_chapters_follow_the_spine_without_the_navigation():
    document = read("epub", zipped(epub_parts(PAGES, ["nav", "b", "a"])))
    assert (document.title, prose(document)) == ("The Voyage", "They set out. They came home.")


def test_page_numbers_notes_and_the_copyright_page_stay_out():
    pages = {
        "rights": "<p>No part may be copied.</p>",
        "chapter one": """<p>They set <span epub:type="pagebreak">17</span>out<a
            epub:type="noteref" href="#n">4</a>.</p>
            <div epub:type="footnote"><p>At dawn.</p></div>""",
    }
    guide = '<reference type="copyright-page" href="rights.xhtml#top"/>'
    assert prose(read("epub", zipped(epub_parts(pages, pages, guide=guide)))) == "They set out."


def test_style_sheet_shows_headings_that_have_no_tag():
    pages = {"a": '<p class="big">the long way back</p><p>They came home.</p>'}
    parts = epub_parts(pages, pages, items='<item id="s" href="s.css" media-type="text/css"/>')
    parts["book/s.css"] = "/* chapter */ .big { font-size: 1.5em }"
    assert headings(read("epub", zipped(parts))) == [("the long way back", 1)]


def test_missing_chapter_is_noted():
    parts = epub_parts(PAGES, ["b", "a"])
    del parts["book/a.xhtml"]
    assert [note.code for note in read("epub", zipped(parts)).notes] == ["missing_chapters"]


def test_encrypted_chapters_are_refused_but_encrypted_fonts_are_not():
    def book(encrypted):
        listing = f'<encryption><CipherReference URI="book/{encrypted}"/></encryption>'
        return zipped({**epub_parts(PAGES, ["a"]), "META-INF/encryption.xml": listing})

    assert refusal("epub", book("a.xhtml")).code == "password_protected"
    assert prose(read("epub", book("serif.otf"))) == "They came home."
