"""The text that a feed gives for an entry, and whether that is all of it."""

import html
from dataclasses import dataclass

import regex

from gistmill.errors import DocumentError
from gistmill.language.words import clean, count_words, one_line
from gistmill.news.articles import Article
from gistmill.outline import Block, Outline
from gistmill.readers.html_tree import html_paragraphs, parse_html
from gistmill.readers.text import text_blocks

_WHOLE_WORDS = 120  # a description this long is taken for the article, or its abstract
_LEAST_CONTENT_WORDS = 40
_MAX_TITLE_CHARACTERS = 300
_FOOTER_WORDS = 12
_TAG = regex.compile(
    r"(?i)<(?:/?(?:a|b|i|u|p|em|strong|span|div|br|code|su[bp]|cite|font)\b"
    r"""|img\s(?=[^<>]{0,500}["']))[^<>]{0,500}>"""
)
_MORE = regex.compile(
    r"(?i)(?<![\p{L},] ?)(?:(?:continue|keep) reading|read (?:more|on|the (?:full|rest))"
    r"|[اإأ]قرأ (?:المزيد|أكثر)|(?:تابع|أكمل|متابعة) القراءة|للمزيد|(?:المزيد|التفاصيل)(?=\W*$))"
    r"\b[^.]{0,100}\W{0,5}$"
)
_ELLIPSIS = regex.compile(r"(?:…|\.\.\.)[\])]?\s*$")
_FOOTER = regex.compile(
    r"The post .{1,300} (?:appeared first|first appeared) on |\W{0,3}Permalink"
    r"|ظهرت المقالة .{1,300} أول\w{1,2} على "
)


@dataclass(frozen=True, slots=True)
class Body:
    blocks: list[tuple[int, str]]
    breaks_off: bool = False
    """It ends in an ellipsis, or in "Read more"."""

    @property
    def words(self) -> int:
        return sum(count_words(text) for level, text in self.blocks if not level)

    def is_teaser(self, *, is_content: bool) -> bool:
        """`is_content` says that it came in an element that is meant for the full text."""
        enough = _LEAST_CONTENT_WORDS if is_content else _WHOLE_WORDS
        return self.words < (4 * _WHOLE_WORDS if self.breaks_off else enough)


def read_body(text: str, *, is_html: bool) -> Body:
    text = _unwrapped(text)
    is_marked_up = _TAG.search(text) is not None
    if not is_marked_up and (is_html and "<" not in text):
        text, is_html = html.unescape(text), False
        is_marked_up = _TAG.search(text) is not None  # it was escaped twice
    if is_html or is_marked_up:
        try:
            paragraphs = html_paragraphs(parse_html(text))
        except DocumentError:  # its link may do, and the feed's other entries must not suffer
            return Body([], breaks_off=True)
        # A short line that is mostly a link is for sharing, comments or the next article.
        is_link = [p.style.linked and count_words(p.text) <= _FOOTER_WORDS for p in paragraphs]
        kept = [
            Block(p.text, p.style.kind, p.style.level)
            for p, linked in zip(paragraphs, is_link, strict=True)
            if not linked or _MORE.search(p.text) or (p.ends_sentence and not p.text.endswith("…"))
        ]
    else:
        kept = text_blocks(text + "\n\n")
    blocks = [b for b in Article.of("", Outline(kept)).blocks if not _FOOTER.match(b[1])]
    if not blocks:
        return Body([])
    level, last = blocks.pop()
    more = _MORE.search(last, pos=max(0, len(last) - 150))
    if rest := last[: more.start() if more else None].strip():
        blocks.append((level, rest))
    return Body(blocks, bool(more or _ELLIPSIS.search(rest[-10:])))


def plain_title(markup: str) -> str:
    """Only well-known tags go, since a headline may be about "a < b" or "<dialog>"."""
    text = html.unescape(_TAG.sub("", _unwrapped(markup)[: 10 * _MAX_TITLE_CHARACTERS]))
    return one_line(clean(text))[:_MAX_TITLE_CHARACTERS]


def _unwrapped(text: str) -> str:
    """Some feeds escape their CDATA marks too, and HTML would take the text for a comment."""
    inner = text.strip().removeprefix("<![CDATA[")
    return text if inner == text.strip() else inner.removesuffix("]]>")
