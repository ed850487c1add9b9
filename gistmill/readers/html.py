"""Web pages: the article, without the site around it."""

import re
from collections.abc import Iterator
from copy import deepcopy

from gistmill.language.words import fold, one_line, tokens
from gistmill.outline import Kind, Outline
from gistmill.readers.decoding import decode
from gistmill.readers.elements import Element, text_of
from gistmill.readers.headings import build_outline
from gistmill.readers.html_tree import html_paragraphs, parse_html
from gistmill.readers.paragraphs import Paragraph, nested_too_deeply

_FURNITURE_ROLES = ("dialog", "alertdialog", "banner", "contentinfo", "complementary", "search")
_CONSENT = re.compile(r"cookie|consent|gdpr|onetrust|didomi|\bcmp\b")
_FURNITURE = re.compile(
    r"\b(?:comments?|commentlist|disqus|related|recommended|recirc\w*|teasers?|trending|promo"
    r"|most (?:read|popular)|newsletter|subscribe|sign ?up|share|sharing|social|sidebar|footer"
    r"|nav|navbar|menu|breadcrumbs?|advert\w*|ads?|modal|popup|ticker|author bio)\b"
)
_WORD_BREAK = re.compile(r"[-_]+|(?<=[a-z])(?=[A-Z])")
# Classes such as "has-sidebar" and "tag-cookies" describe an element; they do not name it.
_DESCRIPTION = re.compile(r"(?<!\S)(?:has|with|no|is|tag|category|topic)[-_]\S*")
_SITE_SUFFIX = re.compile(r" (?:\||::|[-–—·»•]) (?!.* (?:\||::|[-–—·»•]) ).{0,40}$")
_MIN_SITE_LINKS = 8
_MAX_SITE_TAGS = 30_000  # past these sizes a page is a book, and the search for an article is slow
_MAX_SITE_CHARACTERS = 400_000


def read_html(data: bytes) -> Outline:
    root = parse_html(decode(data))
    stated_titles = _stated_titles(root)
    headlines = [p.text for h1 in root.iter("h1") for p in html_paragraphs(h1)]
    headline = _headline(headlines, stated_titles)
    is_site = _has_site_links(root)
    _remove_furniture(root)
    paragraphs = html_paragraphs(root if is_site else _main(root))
    if not is_site:
        outline = build_outline(paragraphs, headline)
    else:
        title = headline or next(iter(stated_titles[:-1] or headlines[:1]), None)
        outline = build_outline(_article(root, paragraphs), title)
    if not outline.title and stated_titles:
        outline.title = _SITE_SUFFIX.sub("", stated_titles[0]) or None
    return outline


def _stated_titles(root: Element) -> list[str]:
    """The titles meant for sharing, then the one for the browser's tab, which may be empty."""
    shared = [
        meta.get("content", "")
        for meta in root.iter("meta")
        if (meta.get("property") or meta.get("name")) in ("citation_title", "og:title")
    ]
    titles = [*filter(str.strip, shared[:2]), text_of(root.find(".//title"))]
    return [one_line(title)[:500] for title in titles]


def _headline(headlines: list[str], stated_titles: list[str]) -> str | None:
    """The h1 that the page's metadata agrees with: others name the site or a widget."""
    stated = [set(tokens(fold(title))) for title in stated_titles]

    def agreement(headline: str) -> float:
        words = set(tokens(fold(headline)))
        return max(len(words & title) / max(1, len(words | title)) for title in stated)

    best = max(headlines, key=agreement, default=None)
    return best if best and agreement(best) >= 0.4 else None


def _has_site_links(root: Element) -> bool:
    """A document exported as HTML has its links in its sentences; a site has menus of them."""
    count = 0
    for link in root.iter("a"):
        is_internal = link.get("href", "#").startswith("#")
        count += not is_internal and next(link.iterancestors("p"), None) is None
    return count >= _MIN_SITE_LINKS


def _main(root: Element) -> Element:
    for path in (".//main", ".//*[@role='main']", ".//article"):
        found = root.findall(path)
        if len(found) == 1 and 3 * _prose_length(found[0]) > _prose_length(root):
            return found[0]
    return root


def _prose_length(element: Element) -> int:
    return sum(len(p.text) for p in html_paragraphs(element) if p.is_prose)


def _remove_furniture(root: Element) -> None:
    """Names mislead, so what holds the article or most of the text stays, whatever it is called."""
    total = _prose_length(root)
    landmarks = [*root.iter("main"), *root.iterfind(".//*[@itemprop='articleBody']")]
    landmarks += root.iter("h1")
    protected = {parent for mark in landmarks[:100] for parent in (mark, *mark.iterancestors())}
    unvisited = list(root.iterfind("body/*"))
    while unvisited:
        element = unvisited.pop()
        share = _share_that_may_go(element) if element.attrib else 0
        if share and element not in protected:
            length = _prose_length(element)
            if length < share * total or not length:
                element.clear(keep_tail=True)
                total -= length
        unvisited += element.iterchildren("div", "section", "article", "main", "header", "form")
        unvisited += element.iterchildren("ul", "ol", "p", "table", "tbody", "tr", "td", "center")


def _share_that_may_go(element: Element) -> float:
    """How much of a page's prose an element so named can hold and still be furniture."""
    if element.get("role") in _FURNITURE_ROLES or element.get("aria-modal") == "true":
        return 1
    name = element.get("id", "")
    # Sections are named after their headings: "related-work", "cookies-and-sessions".
    heading = next(element.iterchildren("h2", "h3", "h4", "h5", "h6"), None)
    if heading is not None and (element.tag == "section" or "section" in element.get("class", "")):
        name = name if name == "comments" else ""
    names = _WORD_BREAK.sub(" ", _DESCRIPTION.sub("", f"{name} {element.get('class', '')}")).lower()
    if _CONSENT.search(names) or re.search(r"\bcomments\b", names):
        return 0.97
    return 0.6 if _FURNITURE.search(names) else 0


def _article(root: Element, paragraphs: list[Paragraph]) -> list[Paragraph]:
    """Trafilatura finds the article, but drops headings and alters text, so it only votes."""
    characters = sum(len(p.text) for p in paragraphs)
    if characters > _MAX_SITE_CHARACTERS or sum(1 for _ in root.iter()) > _MAX_SITE_TAGS:
        return paragraphs
    import trafilatura  # slow to import, and needed only here

    try:
        found = trafilatura.extract(deepcopy(root), include_comments=False, fast=False)
    except RecursionError as error:
        raise nested_too_deeply() from error
    lines = (found or "").splitlines()
    known = {piece for line in lines for piece in _shingles(line)}
    kept = [_is_among(p, known) for p in paragraphs]
    votes = [i for i, p in enumerate(paragraphs) if kept[i] and p.is_prose]
    if not votes:
        return paragraphs
    article: list[Paragraph] = []
    leads_to_article = False
    for index in reversed(range(votes[-1] + 1)):
        paragraph = paragraphs[index]
        if paragraph.style.kind is Kind.HEADING:
            kept[index] = leads_to_article and (kept[index] or index > votes[0] - 2)
        elif paragraph.is_prose:
            leads_to_article = kept[index]
        if kept[index]:
            article.append(paragraph)
    return article[::-1]


def _is_among(paragraph: Paragraph, known: set[tuple[str, ...]]) -> bool:
    shingles = list(_shingles(paragraph.text))
    return 2 * sum(shingle in known for shingle in shingles) > len(shingles)


def _shingles(text: str) -> Iterator[tuple[str, ...]]:
    words = tokens(text)
    return (tuple(words[start : start + 3]) for start in range(max(1, len(words) - 2)))
