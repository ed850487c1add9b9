"""The title, the headings and their depths."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, takewhile
from statistics import mode

from gistmill.document import Role
from gistmill.language.labels import section_number
from gistmill.language.roles import heading_role, is_stock_heading
from gistmill.language.words import fold, tokens
from gistmill.outline import Kind
from gistmill.readers.pdf.asides import is_sentences
from gistmill.readers.pdf.layout import BULLET, Bookmark, Paragraph, Style, same_size
from gistmill.readers.text import heading_level

_Prominence = tuple[int, bool, bool, bool]

_LARGER = 1.12
_MAX_HEADING_CHARACTERS = 180
_LABEL = re.compile(r"^(?:(?:chapter|appendix|part|section) )?(?:(?:\d+|[ivx]+|[a-z]) )+")
_DIVISION = re.compile(r"(?:(?:chapter|part|appendix) )?(?:\d{1,2}|[IVX]+|[A-Z])\.?", re.I)
_CHAPTER = re.compile(r"(?i:chapter|part|appendix) (?:\d{1,2}|[IVX]+|[A-Z])\.?")
_BULLET = re.compile(BULLET)
_RUN_IN = re.compile(r"([^\W\d]+(?: [^\W\d]+){0,2}) ?[.:—–] ?(?=\w)")
_WORDING = re.compile(r"(?!.*(?:www\.|://|\.(?:com|org)/|\w@\w)).*[^\W\d]{2}")
_FILE_NAME = re.compile(
    r"\.\w{2,4}$|^microsoft |^untitled|^(?:document|slide|presentation) ?\d*$|[_\\]|^\S*\d\S*$"
    r"|^powerpoint presentation$",
    re.IGNORECASE,
)


def take_title(
    paragraphs: list[Paragraph], body: Style, stated: str, furniture: list[str]
) -> str | None:
    """Finds the title and sets its paragraph aside. Metadata is often a template's, so is last."""
    opening = _first_page(paragraphs)
    is_named = bool(stated) and _could_be_title(stated)
    title = next((p for p in opening if is_named and _key(p.text) == _key(stated)), None)
    candidates = [p for p in _prominent(opening, body) if not _is_masthead(p.text, furniture)]
    title = title or max(candidates, key=_title_likeness, default=None)
    if title is None:
        return stated if stated and not _FILE_NAME.search(stated) else None
    title.kind = Kind.ASIDE
    return title.text


def _first_page(paragraphs: list[Paragraph]) -> list[Paragraph]:
    return list(takewhile(lambda p: p.page == paragraphs[0].page, paragraphs))


def _prominent(opening: list[Paragraph], body: Style) -> Iterator[Paragraph]:
    """What stands out before the text begins, and what stands out alone after that."""
    uses = Counter(p.style for p in opening)
    has_begun = False
    for paragraph in opening:
        text, style = paragraph.text, paragraph.style
        if has_begun:
            is_prominent = style.size > 1.6 * body.size and uses[style] == 1
        else:
            is_first = paragraph is opening[0] and len(opening) > 1 and len(paragraph.lines) == 1
            is_prominent = _stands_out(style, body) or (is_first and bool(heading_level(text)))
        if is_prominent and _could_be_title(text):
            yield paragraph
        is_body = same_size(style.size, body.size) and not style.bold
        has_begun = has_begun or (is_body and len(text) > 80 and is_sentences(paragraph))


def _is_masthead(text: str, furniture: list[str]) -> bool:
    """A journal's name is large too, and comes back as a part of the running header."""
    return text.count(" ") < 3 and any(
        text.casefold() in header.casefold() and len(header) > 2 * len(text) for header in furniture
    )


def _title_likeness(paragraph: Paragraph) -> tuple[float, int]:
    """Size counts, though less for a lone word, which may be a logo. Then length, if it wraps."""
    size = paragraph.style.size * (1 if " " in paragraph.text else 0.6)
    return size, len(paragraph.text) if len(paragraph.lines) > 1 else 0


def mark_bookmarked(paragraphs: list[Paragraph], bookmarks: list[Bookmark], body: Style) -> None:
    wanted: dict[int, list[Bookmark]] = defaultdict(list)
    for bookmark in bookmarks:
        wanted[bookmark.page].append(bookmark)
    by_wording: dict[tuple[int, str], list[Paragraph]] = defaultdict(list)
    for paragraph in paragraphs:
        is_short = len(paragraph.text) <= _MAX_HEADING_CHARACTERS
        if is_short and paragraph.kind is Kind.PROSE and paragraph.page in wanted:
            by_wording[paragraph.page, _key(paragraph.text)].append(paragraph)
    for bookmark in bookmarks:
        key = _key(bookmark.title)
        matches = [p for p in by_wording.get((bookmark.page, key), []) if not p.level]
        if key and matches:
            heading = max(matches, key=lambda p: (_stands_out(p.style, body), p.style.size))
            heading.kind, heading.level = Kind.HEADING, bookmark.level


def mark_headings(paragraphs: list[Paragraph], body: Style) -> None:
    """Adds the headings that show in their type or wording, and gives every heading a depth."""
    candidates = [p for p in paragraphs if p.kind is Kind.PROSE and _is_short(p)]
    typeset = {p for p in candidates if _is_set_as_heading(p, body)}
    has_styles = len(typeset) + sum(p.kind is Kind.HEADING for p in paragraphs) >= 2
    plain = {p for p in candidates if p not in typeset and _is_worded_as_heading(p, has_styles)}
    distance = len(paragraphs)  # in paragraphs, to the next prose
    following = None
    for paragraph in reversed(paragraphs):
        if paragraph in typeset or paragraph in plain:
            is_sure = is_stock_heading(paragraph.text) or (
                paragraph in typeset and paragraph.style.size > _LARGER * body.size
            )
            is_cut_short = paragraph in plain and following and following.text[0].islower()
            if (
                (is_sure and distance < 30)
                or (distance < 1 and not is_cut_short)
                or is_stock_heading(paragraph.text)
                or (paragraph in typeset and section_number(paragraph.text))
            ):
                paragraph.kind = Kind.HEADING
        if is_sentences(paragraph):
            distance = 0
        elif paragraph.kind is not Kind.HEADING:
            distance += 1
        following = paragraph
    _drop_front_matter(paragraphs)
    _assign_levels([p for p in paragraphs if p.kind is Kind.HEADING])


def join_chapter_labels(paragraphs: list[Paragraph]) -> list[Paragraph]:
    """A line such as "Chapter 2" and the chapter's name under it are one heading."""
    joined: list[Paragraph] = []
    for paragraph in paragraphs:
        label = joined[-1] if joined else None
        if (
            label
            and label.kind is paragraph.kind is Kind.HEADING
            and label.page == paragraph.page
            and _CHAPTER.fullmatch(label.text)
            and paragraph.style.size >= label.style.size
            and not (section_number(paragraph.text) or _CHAPTER.match(paragraph.text))
        ):
            label.lines += paragraph.lines
            label.text += " " + paragraph.text
            label.level = min(label.level, paragraph.level)
        else:
            joined.append(paragraph)
    return joined


def split_run_in_headings(paragraphs: list[Paragraph]) -> list[Paragraph]:
    """A label such as "Abstract." heads its paragraph, if another heading soon follows."""
    result = []
    for index, paragraph in enumerate(paragraphs):
        first = paragraph.lines[0]
        label = _RUN_IN.match(first.text) if paragraph.kind is Kind.PROSE else None
        role = heading_role(label[1]) if label else None
        is_opening = role is Role.ABSTRACT and paragraph.page <= paragraphs[0].page + 1
        if label and (is_opening or role is Role.ACKNOWLEDGEMENTS):
            rest = paragraphs[index + 1 : index + 40]
            section = takewhile(lambda p: p.kind is not Kind.HEADING, rest)
            if sum(map(is_sentences, section)) < 3 and any(p.level for p in rest):
                line = replace(first, text=label[1])
                result.append(Paragraph([line], line.text, first.style, kind=Kind.HEADING, level=1))
                first.text = first.text[label.end() :]
        result.append(paragraph)
    return result


def _key(text: str) -> str:
    """Wording without numbering, case or spaces, on which bookmarks and pages often differ."""
    return _LABEL.sub("", " ".join(tokens(fold(text)))).replace(" ", "")


def _could_be_title(text: str) -> bool:
    is_section = section_number(text) or is_stock_heading(text) or _DIVISION.fullmatch(text)
    return 3 < len(text) < 300 and not is_section and _WORDING.match(text) is not None


def _stands_out(style: Style, body: Style) -> bool:
    is_bolder = style.bold and not body.bold and style.size > 0.85 * body.size
    return is_bolder or style.size > _LARGER * body.size


def _is_short(paragraph: Paragraph) -> bool:
    text = paragraph.text
    return (
        len(text) <= _MAX_HEADING_CHARACTERS
        and len(paragraph.lines) <= 4
        and sum(map(str.isalpha, text)) > max(1, 0.4 * len(text))
        and not (_BULLET.match(text) or " = " in text)
    )


def _is_set_as_heading(paragraph: Paragraph, body: Style) -> bool:
    text, style = paragraph.text, paragraph.style
    if text.endswith((",", ";", "،")) or (text[0].islower() and style.size < _LARGER * body.size):
        return False
    if text.endswith(".") and text.count(" ") > (8 if section_number(paragraph.text) else 3):
        return False
    if all(_stands_out(line.style, body) for line in paragraph.lines):
        return True
    is_other_face = style.font != body.font and style.size > 0.97 * body.size
    return is_other_face and len(paragraph.lines) <= 2 and heading_level(text) is not None


def _is_worded_as_heading(paragraph: Paragraph, has_styles: bool) -> bool:
    """Where headings have type of their own, wording alone must be unmistakable."""
    text = paragraph.text
    if len(paragraph.lines) > 2 or heading_level(text) is None:
        return False
    if is_stock_heading(text):
        return not text[0].islower()
    if has_styles:
        return bool(section_number(paragraph.text)) and (
            text.isupper() or "." in section_number(paragraph.text)
        )
    return len(paragraph.lines) == 1 and (not paragraph.is_open or len(text) < 40)


def _drop_front_matter(paragraphs: list[Paragraph]) -> None:
    """Authors, addresses and dates under a title are set like headings, but head nothing."""
    opening = _first_page(paragraphs)
    lead = [p for p in takewhile(lambda p: not is_sentences(p), opening) if p.kind is Kind.HEADING]
    if not any(map(is_sentences, opening)) and opening[0].kind is Kind.ASIDE:
        for heading in lead:  # on a title page
            text = heading.text
            if not (heading.level or section_number(text) or is_stock_heading(text)):
                heading.kind = Kind.ASIDE
    for heading, following in pairwise(lead):
        if not heading.level and _prominence(heading) <= _prominence(following):
            heading.kind = Kind.ASIDE
    for index, paragraph in enumerate(opening):
        if paragraph.text[:8].casefold() == "abstract" and not paragraph.text[8:9].isalpha():
            for earlier in opening[:index]:
                if not (is_sentences(earlier) and len(earlier.text) > 250):
                    earlier.kind, earlier.level = Kind.ASIDE, 0
            return


def _prominence(heading: Paragraph) -> _Prominence:
    style = heading.style
    return round(2 * style.size), style.bold, heading.text.isupper(), not style.italic


def _assign_levels(headings: list[Paragraph]) -> None:
    """Bookmarks and numbers state depths. Other headings get theirs from the type they share."""
    stated: dict[_Prominence, list[int]] = {_prominence(heading): [] for heading in headings}
    sections = {
        section_number(heading.text).partition(".")[0]
        for heading in headings
        if "." in section_number(heading.text)
    }
    for heading in headings:
        number = section_number(heading.text)
        if not heading.level and ("." in number or number in sections):
            heading.level = number.count(".") + 1
        if heading.level:
            stated[_prominence(heading)].append(heading.level)
    levels, level = {}, 0
    looks = sorted(stated, reverse=True)
    for index, look in enumerate(looks):
        # Larger type must not end up deeper than smaller type whose depth is stated.
        ceilings = [max(1, mode(stated[small]) - 1) for small in looks[index:] if stated[small]]
        level = levels[look] = mode(stated[look]) if stated[look] else min([level + 1, *ceilings])
    for heading in headings:
        heading.level = heading.level or levels[_prominence(heading)]
