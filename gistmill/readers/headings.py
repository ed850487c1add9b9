"""From styled paragraphs to an outline: the title, and the headings that only their look shows."""

from collections import Counter
from itertools import groupby, takewhile

import regex

from gistmill.document import Role
from gistmill.language.labels import CAPTION, is_imprint, section_number
from gistmill.language.roles import heading_role, is_stock_heading
from gistmill.language.words import fold, one_line, tokens
from gistmill.outline import Block, Kind, Outline
from gistmill.readers.paragraphs import TITLE_LEVEL, Paragraph, Style
from gistmill.readers.text import heading_level

_BELOW_STATED_LEVELS = 20
_LONGEST_HEADING = 200  # characters
_TITLE_PAGE_PARAGRAPHS = 30
_LEAST_CONTENTS_LINES = 3
_DIVISION = regex.compile(
    r"(?i)(?:chapter|part|section)\s+(?:\d+|[IVXLC]+|one)\b|(?:الفصل|الباب)\s|(?:1|1\.0|I)[.)]?\s"
)
_BYLINE = regex.compile(
    r"(?:By|\(?(?:Additional r|R)eporting by|(?:Written|Posted|Edited|Prepared) by:?)"
    r" \p{Lu}\S+ \p{Lu}|بقلم\b|(?:إعداد|حوار|تحرير) ?:"
)


def build_outline(
    paragraphs: list[Paragraph],
    title: str | None = None,
    *,
    metadata_title: str = "",
    tagged: bool = False,
    has_title_style: bool = False,
) -> Outline:
    """A `metadata_title` may be a template's, so it counts only if the text opens with it.

    A `tagged` format names every heading and author, so none is sought by its look. Where the
    format `has_title_style`, a brief top heading that gives the title is still a heading.
    """
    if not title and _line_that_reads(metadata_title, paragraphs[:5]):
        title = metadata_title
    body = _body_style(paragraphs)
    for paragraph in paragraphs:
        _correct_kind(paragraph, body)
    if not tagged:
        _set_contents_aside(paragraphs)
        _mark_headings(paragraphs, body)
    if title or not tagged:
        shown = _title_lines(paragraphs, one_line(title or ""), body)
        for line in shown:
            if not (has_title_style and _is_brief_heading(line)):
                line.style = line.style.aside()
        title = one_line(title or " ".join(line.text for line in shown))
    if not tagged:
        _set_byline_aside(paragraphs)
    return Outline(_blocks(paragraphs), title or None)


def _body_style(paragraphs: list[Paragraph]) -> Style:
    looks = Counter[tuple[float, bool, bool]]()
    for p in paragraphs:
        if p.is_prose:
            weight = len(p.text) * (10 if p.ends_sentence else 1)
            looks[p.style.size, p.style.bold, p.style.monospaced] += weight
    size, bold, monospaced = max(looks, key=looks.__getitem__, default=(0, False, False))
    return Style(size=size, bold=bold, monospaced=monospaced)


def _correct_kind(paragraph: Paragraph, body: Style) -> None:
    style, length = paragraph.style, len(paragraph.text)
    if style.kind is Kind.HEADING:
        # A heading style is often borrowed for a standfirst, or left on by mistake.
        if length > 2 * _LONGEST_HEADING or (length > 150 and paragraph.text.endswith(".")):
            paragraph.style = style._replace(kind=Kind.PROSE)
    elif (
        (style.monospaced and not body.monospaced)
        or _is_credit(paragraph)
        or _is_caption(paragraph)
    ):
        paragraph.style = style.aside()


def _is_credit(line: Paragraph) -> bool:
    is_short = len(line.text) < _LONGEST_HEADING and not line.ends_sentence
    return is_imprint(line.text) or bool(is_short and _BYLINE.match(line.text))


def _is_caption(line: Paragraph) -> bool:
    """Unlike "Table 2 shows ...", a caption's label is no part of a sentence."""
    label = CAPTION.match(line.text)
    if not label or label["passage"] or len(line.text) > 3000:
        return False
    if label["rest"] not in (None, " ("):
        return True
    goes_on = line.text[label.end() :].lstrip(" ,")[:1].islower() or line.text.endswith(":")
    return not (goes_on or line.ends_sentence)


def _set_contents_aside(paragraphs: list[Paragraph]) -> None:
    """A list of contents that nothing marks still repeats the headings, line after line."""
    headings = {p.text for p in paragraphs if p.style.kind is Kind.HEADING}
    for is_listed, run in groupby(paragraphs, lambda p: p.is_prose and p.text in headings):
        if is_listed and len(lines := list(run)) >= _LEAST_CONTENTS_LINES:
            for line in lines:
                line.style = line.style.aside()


def _mark_headings(paragraphs: list[Paragraph], body: Style) -> None:
    stated = [p.style.level for p in paragraphs if p.style.kind is Kind.HEADING and p.style.level]
    prominent = [p for p in paragraphs if p.is_prose and _stands_out(p, body)]
    ranks = sorted({_prominence(p) for p in prominent})
    levels = {rank: level for level, rank in enumerate(ranks, _BELOW_STATED_LEVELS)}
    found = {id(p): levels[_prominence(p)] for p in prominent}
    is_plain = len(stated) + len(prominent) < 2
    headings_since_prose = None
    body_start = next((i for i, p in enumerate(paragraphs) if p.is_prose and p.ends_sentence), 0)
    for index, p in reversed(list(enumerate(paragraphs))):
        if not p.is_prose:
            continue
        level = found.get(id(p))
        if not level and len(p.text) < _LONGEST_HEADING and not p.style.listed:
            if is_plain and (depth := heading_level(p.text)):
                level = _BELOW_STATED_LEVELS + len(ranks) + depth
            elif len(p.text) < 40 and index > body_start and _opens_back_matter(p):
                level = _BELOW_STATED_LEVELS
        # A heading has prose soon after it; many short lines in a row are a list.
        if level and headings_since_prose is not None and headings_since_prose < 4:
            p.style = p.style.heading(level)
            headings_since_prose += 1
        elif not level:
            headings_since_prose = 0


def _opens_back_matter(line: Paragraph) -> bool:
    role = Role.OTHER if line.ends_sentence else heading_role(line.text)
    return role in (Role.REFERENCES, Role.ACKNOWLEDGEMENTS)


def _stands_out(paragraph: Paragraph, body: Style) -> bool:
    text, style = paragraph.text, paragraph.style
    if len(text) > _LONGEST_HEADING or not any(map(str.isalpha, text)):
        return False
    words = len(text.split())
    if text.endswith((".", ",", "،", ";")) and not (section_number(text) and words < 6):
        return False
    if body.size and style.size >= 1.12 * body.size:
        return True
    return style.bold and not body.bold and style.size >= 0.9 * body.size and words <= 16


def _prominence(paragraph: Paragraph) -> tuple[float, int]:
    return -paragraph.style.size, section_number(paragraph.text).count(".")


def _is_brief_heading(line: Paragraph) -> bool:
    return line.style[:2] == (Kind.HEADING, 1) and len(line.text.split()) <= 3


def _title_lines(paragraphs: list[Paragraph], stated: str, body: Style) -> list[Paragraph]:
    """A stated title that the text lacks is put before it."""
    opening = paragraphs[:_TITLE_PAGE_PARAGRAPHS]
    styled = [p for p in paragraphs if p.style[:2] == (Kind.HEADING, TITLE_LEVEL)]
    if stated:
        shown = _line_that_reads(stated, opening)
        if not shown:
            shown = [Paragraph(stated, Style())]
            paragraphs[:0] = shown
    elif styled and styled[0] in opening:
        start = paragraphs.index(styled[0])
        shown = list(takewhile(lambda p: p.style == styled[0].style, opening[start:]))
    else:
        shown = _lone_top_heading(paragraphs, body)
    return shown


def _line_that_reads(title: str, paragraphs: list[Paragraph]) -> list[Paragraph]:
    words = tokens(fold(title))
    lines = (p for p in paragraphs if words and len(p.text) < 1000)
    return [p for p in lines if tokens(fold(p.text)) == words][:1]


def _lone_top_heading(paragraphs: list[Paragraph], body: Style) -> list[Paragraph]:
    opening = list(takewhile(lambda p: not _is_body(p), paragraphs[:_TITLE_PAGE_PARAGRAPHS]))
    candidates = [p for p in opening if p.style.kind is Kind.HEADING or _is_larger(p, body)]
    if not candidates:
        return []
    top = max(candidates, key=lambda p: p.style.size)
    if _DIVISION.match(top.text) or is_stock_heading(top.text) or top.text.endswith(":"):
        return []
    before = takewhile(lambda p: p is not top, opening)
    if top.style.size <= body.size and any(p.is_prose and p.ends_sentence for p in before):
        return []
    rivals = [p for p in paragraphs if p.style.kind is Kind.HEADING and p is not top]
    if top.style.level >= _BELOW_STATED_LEVELS or top.is_prose:
        # The first line of all is the title even if the headings look the same.
        is_title = top is paragraphs[0] or all(p.style.size < top.style.size for p in rivals)
    else:
        is_title = all(p.style.level > top.style.level for p in rivals) or (
            len(opening) > 1 and top is opening[0] and opening[1].style[:2] == top.style[:2]
        )
    return [top] if is_title else []


def _is_larger(paragraph: Paragraph, body: Style) -> bool:
    return paragraph.is_prose and paragraph.style.size > body.size and _stands_out(paragraph, body)


def _is_body(paragraph: Paragraph) -> bool:
    return paragraph.is_prose and paragraph.ends_sentence and len(paragraph.text) > 80


def _set_byline_aside(paragraphs: list[Paragraph]) -> None:
    """Authors, affiliations and dates are the lines that are not sentences before the first one."""
    lines: list[Paragraph] = []
    for paragraph in paragraphs[: 3 * _TITLE_PAGE_PARAGRAPHS]:
        if not paragraph.is_prose:
            continue
        words = [word for word in tokens(paragraph.text[:2000]) if word.isalpha()]
        capitals = sum(word[0].isupper() for word in words)
        is_address = capitals == len(words) > 3 and paragraph.text.count(",") > 1
        names = is_address or capitals > 0.7 * len(words) > 5
        longest = 10 if len(lines) < 5 else 30  # many such lines are a fact box or a cover page
        is_fragment = (
            len(words) < longest and not paragraph.ends_sentence and (paragraph.text[-1] != ":")
        )
        if paragraph.style.listed or not (names or is_fragment):
            for line in lines if paragraph.ends_sentence else ():
                line.style = line.style.aside()
            return
        lines.append(paragraph)


def _blocks(paragraphs: list[Paragraph]) -> list[Block]:
    """An abstract gets a heading if it has none, and so does text that would run on from it."""
    blocks: list[Block] = []
    in_abstract = False
    levels = [p.style.level for p in paragraphs if p.style.kind is Kind.HEADING]
    top = min(levels, default=1)
    for paragraph in paragraphs:
        kind, level = paragraph.style.kind, paragraph.style.level
        if kind is not Kind.ASIDE and paragraph.style.abstract != in_abstract:
            in_abstract = not in_abstract
            if kind is Kind.HEADING and (
                not in_abstract or heading_role(paragraph.text) is Role.ABSTRACT
            ):
                level = top
            elif not (blocks and blocks[-1].kind is Kind.HEADING):
                heading = "Abstract" if in_abstract else "Main text"
                blocks.append(Block(heading, Kind.HEADING, top + 1))
        blocks.append(Block(paragraph.text, kind, level + 1, gap=paragraph.gap))
    return blocks
