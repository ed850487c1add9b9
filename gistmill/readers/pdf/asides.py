"""Text that is on the page but is not the document's prose."""

import re
from collections import Counter, defaultdict
from itertools import groupby
from operator import attrgetter

from gistmill.language.labels import CAPTION, is_imprint
from gistmill.language.words import count_words
from gistmill.outline import Kind
from gistmill.readers.pdf.layout import (
    BULLET,
    DOT_LEADER,
    Page,
    Paragraph,
    Style,
    ends_sentence,
    same_size,
)
from gistmill.readers.pdf.paragraphs import LIST_ITEM, continues

_NOTE_MARK = re.compile(r"\(?\d{1,3}\)? ?[^\d.,%]|[*∗†‡§¶⋆¹²³⁴-⁹]")
_REFERENCE = re.compile(r"\[\w{1,8}\] [A-Z].*\b(?:19|20)\d\d\b")
_MATHEMATICS = re.compile(r"[=<>≤≥≈∑∏∫√∈∀∂×±−→{}^_|α-ω]")
_STATEMENT = re.compile(r"[A-Z]_[A-Z]| = |[A-Z)] ?;$")  # SQL and its kin
_WORD = re.compile(r"[^\W\d_]{3,}")
_BULLET = re.compile(BULLET)
_ESSAY_WORDS = 50  # a cell that holds more is prose that was laid out with a table
_SCRAP_WORDS = 12


def mark_ruled_notes(page: Page) -> None:
    """Footnotes may be as large as the text, but follow a short rule that stands alone."""
    widths = Counter((round(rule.start), round(rule.end)) for rule in page.rules)
    for rule in page.rules if len(page.rules) < 40 else []:
        is_alone = widths[round(rule.start), round(rule.end)] == 1
        if not (is_alone and rule.y > page.height / 2 and 30 < rule.end - rule.start < 200):
            continue
        column = [line for line in page.lines if -2 < line.start - rule.start < 30]
        below = sorted((line for line in column if line.top > rule.y), key=attrgetter("baseline"))
        is_underline = any(abs(rule.y - line.baseline) < 3 for line in column)
        if below and not is_underline and _NOTE_MARK.match(below[0].text):
            first = below[0]
            if first.top - rule.y < 1.5 * first.style.size and not first.style.bold:
                for line in below:
                    line.is_note = line.style.size <= 1.06 * first.style.size


def mark_displays(paragraphs: list[Paragraph], body: Style) -> None:
    """Tables, captions, listings and footnotes, any of which could pass for a heading."""
    previous = None
    code_fonts = _fixed_pitch_fonts(paragraphs, body)
    for paragraph in paragraphs:
        is_code = not body.monospaced and all(
            line.style.monospaced or line.style.font in code_fonts for line in paragraph.lines
        )
        if paragraph.kind is Kind.PROSE and (is_code or _is_display(paragraph, previous, body)):
            paragraph.kind = Kind.ASIDE
        elif same_size(paragraph.style.size, body.size):
            previous = paragraph
    for _, on_page in groupby(paragraphs, attrgetter("page")):
        _mark_footnotes(list(on_page), body)


def mark_scraps(paragraphs: list[Paragraph]) -> None:
    """Labels, formulas and names: whatever is left that does not read as sentences."""
    scraps = []
    previous = None
    for paragraph in paragraphs:
        if paragraph.kind is Kind.PROSE and _is_formula(paragraph.text):
            paragraph.kind = Kind.ASIDE
    flow = [p for p in paragraphs if p.kind is not Kind.ASIDE]
    for index, paragraph in enumerate(flow):
        if paragraph.kind is Kind.HEADING:
            previous = None
        elif _is_scrap(paragraph) and not (
            _ends_sentence_of(previous, paragraph)
            or _starts_sentence_of(paragraph, flow[index + 1 : index + 30])
        ):
            scraps.append(paragraph)
        else:
            previous = paragraph
    # Slides and verse are made of such lines.
    prose = sum(len(p.text) for p in paragraphs if p.kind is Kind.PROSE)
    if sum(len(scrap.text) for scrap in scraps) < 0.9 * prose:
        for scrap in scraps:
            scrap.kind = Kind.ASIDE


def is_sentences(paragraph: Paragraph) -> bool:
    return paragraph.kind is Kind.PROSE and not _is_scrap(paragraph)


def _fixed_pitch_fonts(paragraphs: list[Paragraph], body: Style) -> set[str]:
    """Fonts whose names do not give them away, but whose lines are as wide as they are long."""
    pitches: dict[str, dict[int, float]] = defaultdict(dict)
    for paragraph in paragraphs:
        for line in paragraph.lines:
            length, style = len(line.text), line.style
            if length > 8 and style.font and style.font != body.font:
                pitch = (line.end - line.start) / length / style.size
                pitches[style.font][length] = round(pitch, 2)
    return {
        font
        for font, by_length in pitches.items()
        if max(Counter(by_length.values()).values()) >= max(5, 0.6 * len(by_length))
    }


def _is_display(paragraph: Paragraph, previous: Paragraph | None, body: Style) -> bool:
    text = paragraph.text
    if paragraph.lines[0].is_cell and count_words(text) < _ESSAY_WORDS:
        return True
    if paragraph.lines[0].is_note or (text.isupper() and _STATEMENT.search(text)):
        return True
    if DOT_LEADER.search(text) or _REFERENCE.match(text) or is_imprint(text):
        return True
    caption = CAPTION.match(text)
    if not caption:
        return False
    if paragraph.style.font != body.font or paragraph.style.size != body.size:
        return bool(caption["rest"]) or not text[caption.end() :].lstrip(" ,")[:1].islower()
    # "... as is shown in" may end one column and "Figure 3. The" start the next.
    is_cited = previous and caption["rest"] == "." and continues(previous, paragraph)
    return caption["rest"] is not None and not (is_cited and len(paragraph.lines) > 4)


def _mark_footnotes(on_page: list[Paragraph], body: Style) -> None:
    """Small type under the last body text of its column, from the first note's mark on."""
    small = [p for p in on_page if p.style.size < 0.93 * body.size and p.kind is Kind.PROSE]
    large = [p for p in on_page if p.style.size >= 0.93 * body.size]
    if not small or not large:
        return
    top = min(p.lines[0].baseline for p in on_page)
    foot = max(p.lines[-1].baseline for p in on_page)
    notes: list[Paragraph] = []
    for paragraph in small:
        first = paragraph.lines[0]
        column = [p for p in large if any(first.shares_column(line) for line in p.lines[:2])]
        if not column or any(p.lines[0].baseline > first.baseline for p in column):
            continue
        follows_note = notes and notes[-1].lines[0].shares_column(first)
        if _NOTE_MARK.match(paragraph.text) or follows_note:
            notes.append(paragraph)
        elif first.baseline - top > 0.8 * (foot - top) and _is_unmarked_note(paragraph, small):
            paragraph.kind = Kind.ASIDE
    for note in notes:
        note.kind = Kind.ASIDE


def _is_unmarked_note(paragraph: Paragraph, small: list[Paragraph]) -> bool:
    """An imprint or the rest of a note, unlike a passage in small type, has little company."""
    unmarked = [p for p in small if len(p.lines) > 1 and not _NOTE_MARK.match(p.text)]
    is_alone = not any(
        p is not paragraph and p.lines[0].shares_column(paragraph.lines[0]) for p in unmarked
    )
    return is_alone and paragraph.text[:8].casefold() != "abstract"


def _is_formula(text: str) -> bool:
    if len(text) > 200 or not _MATHEMATICS.search(text):
        return False
    words = _WORD.findall(text)
    return sum(map(len, words)) < 0.4 * len(text) and len(words) < 6


def _is_scrap(paragraph: Paragraph) -> bool:
    text = paragraph.text
    if len(text) > 1500:
        return False
    words = text.split()
    if ends_sentence(text) or text.endswith((",", ";", "،", "؛")):
        return len(words) > 5 and text.count(",") > 1 and _is_names(words, 0.85)
    if _BULLET.match(text) or (LIST_ITEM.match(text) and len(words) > 3):
        return len(words) < 2
    if len(paragraph.lines) > 3 and all(line.text[0].isupper() for line in paragraph.lines):
        return ". " not in text  # a list of names or of sections
    return len(words) < _SCRAP_WORDS or _is_names(words, 0.65) or text.count("@") > 1


def _is_names(words: list[str], share: float) -> bool:
    """Whether capitals prevail. Words of a script without case count against that."""
    letters = [word[0] for word in words if word[0].isalpha()]
    capitals = sum(map(str.isupper, letters))
    return capitals > share * len(letters) and any(map(str.istitle, words[:6]))


def _ends_sentence_of(previous: Paragraph | None, scrap: Paragraph) -> bool:
    return (
        previous is not None
        and previous.is_open
        and previous.style.font == scrap.style.font
        and (len(scrap.text) > 25 or ends_sentence(scrap.text))
        and continues(previous, scrap)
    )


def _starts_sentence_of(scrap: Paragraph, later: list[Paragraph]) -> bool:
    if " " not in scrap.text:
        return False
    # Bits of a formula or a figure may lie between.
    rest = next((p for p in later if p.kind is Kind.HEADING or len(p.text) > 11), None)
    return (
        rest is not None
        and rest.kind is Kind.PROSE
        and scrap.style.font == rest.style.font
        and (ends_sentence(rest.text) or len(rest.lines) > 1)
        and continues(scrap, rest)
    )
