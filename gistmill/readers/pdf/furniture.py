"""Running headers, footers and page numbers."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from gistmill.readers.pdf.layout import Line, Page, ends_sentence, same_size

_MARGIN = 0.2  # of a page's height; books and proceedings have deep margins
_MAX_ROWS = 4
_NUMBER = re.compile(r"(?<!\d)\d{1,5}(?!\d)")
_PAGE_NUMBER = re.compile(
    r"[-–—\[( |]*(?:(?:page|p\.|(?:ال)?صفحة) ?)?(?:(?:\w{1,2}[-–])?\d{1,5}|[ivx]{1,5})"
    r"(?: ?(?:of|/|من) ?\d+)?[-–—\]) |]*",
    re.IGNORECASE,
)


class _Row(NamedTuple):
    lines: list[Line]
    place: int
    """Its distance from the top edge, or minus that from the bottom edge, in steps of 4 points."""
    is_apart: bool
    """Whether more than a blank line lies between it and the body."""


def remove_furniture(pages: list[Page], body_size: float) -> list[str]:
    """Takes the lines out of their pages and returns their texts."""
    edges = [
        (page, list(_edge_rows(page, top, body_size))) for page in pages for top in (True, False)
    ]
    sightings: dict[tuple[str, int | None, int], set[int]] = defaultdict(set)
    for page, rows in edges:
        for row in rows:
            for wording in _wordings(row, body_size):
                for place in range(row.place - 1, row.place + 2):
                    sightings[(*wording, place)].add(page.number)

    def is_furniture(row: _Row, is_outermost: bool) -> bool:
        counts = [len(sightings[(*wording, row.place)]) for wording in _wordings(row, body_size)]
        repeats = max(counts, default=0)
        if row.is_apart and repeats >= (2 if is_outermost else max(2, min(4, len(pages) // 3))):
            return True
        if repeats >= max(2, 0.7 * len(pages)) and not ends_sentence(row.lines[-1].text):
            return True
        if is_outermost and row.is_apart and any(_is_header(x, body_size) for x in row.lines):
            return True
        is_clear = row.is_apart or (is_outermost and len(row.lines) == 1)
        is_numbered = any(_is_page_number(line, body_size) for line in row.lines)
        return is_clear and is_numbered and len(row.lines) <= 3

    found: list[_Row] = []
    undecided: list[_Row] = []
    for _, rows in edges:
        for index, row in enumerate(rows):
            if is_furniture(row, index == 0):
                found.append(row)
            elif index == 0 and row.is_apart:
                undecided.append(row)
            elif not row.is_apart:
                break
    # A header that names the current section changes its words, but keeps its place and font.
    slots = Counter((row.place, row.lines[0].style) for row in found)
    found += [row for row in undecided if slots[row.place, row.lines[0].style] >= 2]
    removed = dict.fromkeys(line for row in found for line in row.lines)
    for page in pages:
        page.lines = [line for line in page.lines if line not in removed]
    return [line.text for line in removed]


def _edge_rows(page: Page, from_top: bool, body_size: float) -> Iterator[_Row]:
    """The rows in a margin, outermost first."""

    def depth(line: Line) -> float:
        return line.baseline if from_top else page.height - line.baseline

    rows: list[list[Line]] = []
    for line in sorted(page.lines, key=depth):
        if rows and depth(line) - depth(rows[-1][0]) < 3:
            rows[-1].append(line)
        elif len(rows) <= _MAX_ROWS:
            rows.append([line])
        else:
            break
    depths = [depth(row[0]) for row in rows] + [page.height]
    candidates = [row for row in rows[:_MAX_ROWS] if depth(row[0]) < _MARGIN * page.height]
    gaps = [depths[i + 1] - depths[i] > 1.9 * row[0].style.size for i, row in enumerate(candidates)]
    for index, row in enumerate(candidates):
        place = round(depths[index] / 4) * (1 if from_top else -1)
        first = row[0]
        if same_size(first.style.size, body_size):
            is_in_paragraph = first.text.count(" ") > 4 and not gaps[index]
            is_all_there_is = len(page.lines) <= 6 and ends_sentence(first.text)
            if is_in_paragraph or is_all_there_is:
                return
        yield _Row(row, place, any(gaps[index:]))


def _wordings(row: _Row, body_size: float) -> Iterator[tuple[str, int | None]]:
    """Each line as it stands, and without any number that may be counting the pages."""
    for line in row.lines[:3]:
        # One cell that recurs must not take a row of table or body text with it.
        if len(line.text) < 4 and len(row.lines) > 1 and not line.text.isdecimal():
            continue
        yield line.text, None
        is_heading = line.style.size > 1.15 * body_size  # "Chapter 3", on the third page
        if not is_heading and (row.is_apart or len(line.text) < 50):
            for number in _NUMBER.findall(line.text)[:8]:
                yield _NUMBER.sub("#", line.text), int(number) - line.page


def _is_page_number(line: Line, body_size: float) -> bool:
    return line.style.size < 1.3 * body_size and _PAGE_NUMBER.fullmatch(line.text) is not None


def _is_header(line: Line, body_size: float) -> bool:
    """Small type that starts or ends with its page's number needs no second sighting."""
    words = line.text.split()
    is_small = line.style.size < 0.95 * body_size and not line.style.bold
    is_note = line.text.endswith(".") and not line.text.endswith(" al.")
    return is_small and not is_note and str(line.page) in (words[0], words[-1])
