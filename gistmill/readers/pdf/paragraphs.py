"""Lines into paragraphs, first within a column, then across columns and pages."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from statistics import median

from gistmill.outline import Kind
from gistmill.readers.pdf.layout import (
    BULLET,
    ENUMERATOR,
    Line,
    Page,
    Paragraph,
    Style,
    ends_sentence,
    same_size,
)

LIST_ITEM = re.compile(rf"(?:{BULLET}|{ENUMERATOR}) |[•●▪]")
_SURE_BULLET = re.compile(r"[•‣▪◦●○■□►▶➢✓✔\ue000-\uf8ff]")
_SINGLE_SPACING, _WIDEST_SPACING = 1.25, 2.6  # in font sizes


def body_style(pages: list[Page]) -> Style:
    """The type of the running text. Notes, references or listings may outweigh it."""
    amounts: Counter[Style] = Counter()
    for page in pages:
        for line in page.lines:
            amounts[line.style] += len(line.text)
    most = max(amounts.values())
    common = [style for style, amount in amounts.items() if amount >= 0.4 * most]
    plain = [style for style in common if not (style.bold or style.monospaced)] or common
    commonest = max(plain, key=amounts.__getitem__)
    return max(
        (style for style in plain if style.size <= 1.3 * commonest.size),
        key=lambda style: (style.size, amounts[style]),
    )


def steady_recognized_type(pages: list[Page]) -> None:
    """OCR's estimate of size wavers from line to line, and must not make headings or notes."""
    typeset = [page for page in pages if not page.is_recognized]
    scanned = [line for page in pages if page.is_recognized for line in page.lines]
    if not scanned:
        return
    body = body_style(typeset) if typeset else Style(round(_usual(scanned)[0], 1))
    for page in pages:
        if page.is_recognized:
            size, pitch = _usual(page.lines)
            for line in page.lines:
                # Height and width each depend on the letters, so both must differ.
                low, high = sorted((line.style.size / size, _pitch(line) / pitch))
                ratio = low if low > 1.12 and high > 1.2 else high if high < 0.9 else 1
                line.style = body._replace(size=max(1.0, round(body.size * ratio, 1)))


def _usual(lines: list[Line]) -> tuple[float, float]:
    """The size and pitch of most of the words."""
    by_word = [line for line in lines for _ in line.text.split()]
    return median(line.style.size for line in by_word), median(map(_pitch, by_word))


def _pitch(line: Line) -> float:
    return max(0.1, (line.end - line.start) / len(line.text))


def split_paragraphs(pages: list[Page]) -> list[Paragraph]:
    """Paragraphs that stop at the foot of each column."""
    leading = _leading(pages)
    paragraphs: list[Paragraph] = []
    for page in pages:
        for run in _runs(page, leading):
            paragraphs += _run_paragraphs(run, _column_end(run, page))
    return paragraphs


def join_continuations(paragraphs: list[Paragraph]) -> list[Paragraph]:
    """Mend paragraphs that a column's end, a figure or a note cut in two."""
    joined: list[Paragraph] = []
    unfinished: Paragraph | None = None
    for paragraph in paragraphs:
        if unfinished and paragraph.kind is Kind.PROSE and continues(unfinished, paragraph):
            unfinished.lines += paragraph.lines
            unfinished.is_open = paragraph.is_open
            continue
        joined.append(paragraph)
        if paragraph.kind is Kind.HEADING:
            unfinished = None
        elif paragraph.kind is Kind.PROSE and not _is_inset(paragraph, unfinished):
            unfinished = paragraph
    return joined


def continues(before: Paragraph, after: Paragraph) -> bool:
    last, first = before.lines[-1], after.lines[0]
    if not same_size(before.style.size, after.style.size) and before.style.font:
        return False
    if first.page > last.page + 3 or first.has_label or _SURE_BULLET.match(first.text):
        return False
    if LIST_ITEM.match(first.text):
        return False
    has_moved = first.page != last.page or first.baseline < last.baseline
    was_cut = has_moved and before.is_open
    if ends_sentence(last.text):  # or an abbreviation
        return was_cut and first.text[0].islower() and len(before.lines) > 1
    return first.text[0].islower() or (was_cut and not after.is_indented)


def _is_inset(paragraph: Paragraph, unfinished: Paragraph | None) -> bool:
    """Whether it stands in other type in the middle of a sentence."""
    return (
        unfinished is not None
        and unfinished.is_open
        and not ends_sentence(unfinished.lines[-1].text)
        and paragraph.page <= unfinished.lines[-1].page + 1
        and paragraph.style.size < 0.94 * unfinished.style.size
    )


def _leading(pages: list[Page]) -> dict[float, float]:
    """For each font size, the usual distance between the lines of a paragraph."""
    steps: dict[float, Counter[int]] = defaultdict(Counter)
    for page in pages:
        for above, line in pairwise(page.lines):
            size, step = above.style.size, line.baseline - above.baseline
            if size < step < _WIDEST_SPACING * size and len(above.text) > 25:
                steps[size][round(step)] += not ends_sentence(above.text)
    return {
        size: min(step for step, count in counts.items() if count >= 0.6 * max(counts.values()))
        for size, counts in steps.items()
        if counts.total() >= 2
    }


def _runs(page: Page, leading: dict[float, float]) -> Iterator[list[Line]]:
    """Lines of one size, each close under the last."""
    run: list[Line] = []
    slack = 0.5 if page.is_recognized else 0.2
    for line in page.lines:
        if run:
            above = run[-1]
            size = above.style.size
            usual = max(leading.get(size, 1.35 * size), _SINGLE_SPACING * size)
            step = line.baseline - above.baseline
            is_close = step <= usual + slack * size or (
                step < _WIDEST_SPACING * size
                and line.text[0].islower()
                and not ends_sentence(above.text)
                and above.style == line.style
            )
            if not (
                is_close
                and step > 0
                and above.shares_column(line)
                and (above.is_cell, above.is_note) == (line.is_cell, line.is_note)
                and (same_size(size, line.style.size) or _is_mid_sentence(above, line))
            ):
                yield run
                run = []
        run.append(line)
    if run:
        yield run


def _is_mid_sentence(above: Line, line: Line) -> bool:
    """A word or two in other type may have given a line of a paragraph its size."""
    small, large = sorted((above, line), key=lambda each: each.style.size)
    has_small_capitals = any(word.isupper() and len(word) > 3 for word in small.text.split())
    return (
        (line.text[0].islower() or (has_small_capitals and len(above.text) > 25))
        and small.style.size > 0.75 * large.style.size
        and not (ends_sentence(above.text) or large.style.bold)
    )


def _column_end(run: list[Line], page: Page) -> float:
    """Where a full line would end. A short run cannot tell, so its neighbours are asked."""
    ends = sorted(line.end for line in run)
    if len(run) > 3:
        return ends[-2] if len(run) > 6 else ends[-1]
    first = run[0]
    reach, size = 6 * first.style.size, first.style.size
    near = (
        line.end
        for line in page.lines[:400]
        if abs(line.baseline - first.baseline) < reach
        and abs(line.start - first.start) < 2 * size
        and line.style.size <= 1.06 * size
    )
    return max([ends[-1], *near])


def _run_paragraphs(run: list[Line], column_end: float) -> Iterator[Paragraph]:
    first = 0
    for index in range(1, len(run) + 1):
        if index < len(run) and not _starts_paragraph(run, first, index, column_end):
            continue
        lines = run[first:index]
        styles = [line.style for line in lines]
        style = max(styles[:5], key=styles[:5].count)
        yield Paragraph(
            lines,
            " ".join([line.text for line in lines]),
            style,
            is_open=column_end - lines[-1].end < 0.2 * (column_end - lines[-1].start),
            is_indented=len(lines) > 1 and lines[0].start - lines[1].start > 0.6 * style.size,
        )
        first = index


def _starts_paragraph(run: list[Line], first: int, index: int, column_end: float) -> bool:
    above, line = run[index - 1], run[index]
    size = line.style.size
    if _SURE_BULLET.match(line.text):
        return True
    is_finished = ends_sentence(above.text)
    next_word = line.text.partition(" ")[0]
    word_width = (line.end - line.start) * (len(next_word) + 1) / len(line.text)
    is_short = column_end - above.end > 1.2 * word_width + 1.5 * size
    if LIST_ITEM.match(line.text) or line.has_label:
        in_list = LIST_ITEM.match(run[first].text) and abs(run[first].start - line.start) < size
        if is_finished or is_short or in_list or line.has_label:
            return True
    if above.style.monospaced != line.style.monospaced and (is_finished or is_short):
        return True
    if line.text[0].islower():
        return is_short and is_finished
    if above.style.bold != line.style.bold:
        is_whole = all(other.style.bold for other in run[first:index])
        if is_short or (is_finished if line.style.bold else is_whole):
            return True
    indent = line.start - above.start
    is_centred = abs(indent + line.end - above.end) < size < abs(indent) * 2
    if is_centred or (above.style.bold and line.style.bold):
        return is_finished and is_short and not is_centred
    if is_short:
        return not above.text.endswith((",", "،", "-"))
    if index - first > 1:
        return is_finished and abs(indent) > 0.6 * size
    is_first_line = index + 1 < len(run) and line.start - run[index + 1].start > 0.6 * size
    return is_finished and is_first_line and indent > -0.6 * size and not above.has_label
