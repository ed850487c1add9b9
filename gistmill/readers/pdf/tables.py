"""Which lines are cells of a table."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from operator import attrgetter

from gistmill.readers.pdf.layout import DOT_LEADER, Line, Page, Rule

_COLUMN_WORDS = 5  # lines of running text have at least this many
_baseline = attrgetter("baseline")


def mark_cells(page: Page) -> None:
    lines = sorted(page.lines, key=_baseline)
    for table in (*_ruled_strips(page.rules, lines), *_aligned_rows(page.lines), *_led(page.lines)):
        for line in table:
            line.is_cell = True
    for before, cell, line in zip(page.lines, page.lines[1:], page.lines[2:], strict=False):
        is_wrapped = 0 < line.baseline - cell.baseline < 1.4 * cell.style.size
        is_inner = before.is_cell and cell.is_cell and line.start > before.start - 1
        if is_wrapped and is_inner and abs(line.start - cell.start) < 1:
            line.is_cell = line.is_cell or any(
                other.is_cell and other.end < line.start for other in page.lines
            )


def _ruled_strips(rules: list[Rule], lines: list[Line]) -> Iterator[list[Line]]:
    """Text that stands side by side between two of at least three rules of one width."""
    by_width: dict[tuple[int, int], list[Rule]] = defaultdict(list)
    for rule in _whole_rules(rules):
        by_width[round(rule.start / 6), round(rule.end / 6)].append(rule)
    for alike in by_width.values():
        for upper, lower in pairwise(alike if len(alike) >= 3 else []):
            first, after = (bisect_left(lines, rule.y, key=_baseline) for rule in (upper, lower))
            strip = [
                line
                for line in lines[first:after]
                if line.start > upper.start - 3 and line.end < upper.end + 3
            ]
            rows = [(a, b) for a, b in pairwise(strip) if _side_by_side(a, b)]
            running = sum(map(_is_running_text, strip))
            is_prose = running > 0.6 * len(strip) and (running > 12 or 4 * len(rows) < running)
            if rows and not is_prose:
                yield strip


def _whole_rules(rules: list[Rule]) -> list[Rule]:
    """Word processors draw a border cell by cell."""
    whole: list[Rule] = []
    for rule in sorted(rules, key=lambda rule: (round(rule.y), rule.start)):
        if whole and abs(rule.y - whole[-1].y) < 1.5 and rule.start < whole[-1].end + 3:
            whole[-1] = whole[-1]._replace(end=max(rule.end, whole[-1].end))
        else:
            whole.append(rule)
    return whole


def _aligned_rows(drawn: list[Line]) -> Iterator[list[Line]]:
    """Short texts that were drawn one after the other, side by side."""
    row: list[Line] = []
    for line in [*drawn, None]:
        if row and not (line and _side_by_side(row[-1], line)):
            if len(row) > 1 and _is_table_row(row):
                yield row
            row = []
        if line:
            row.append(line)


def _led(drawn: list[Line]) -> Iterator[list[Line]]:
    """A list of contents: lines with dot leaders, and the few that lie between two of them."""
    leaders = [index for index, line in enumerate(drawn) if DOT_LEADER.search(line.text)]
    for first, last in pairwise(leaders):
        if last - first < 5:
            yield drawn[first : last + 1]


def _is_table_row(row: list[Line]) -> bool:
    """Columns of prose may be drawn across the page too, but hold few lone words and numbers."""
    terse = sum(line.text.count(" ") < 2 and not line.text[0].islower() for line in row)
    if len(row) == 2:
        entry, number = row
        is_entry = number.text.isdecimal() and number.start - entry.end > 4 * entry.style.size
        return (terse == 2 or is_entry) and not any(line.text.endswith(".") for line in row)
    return terse >= 2 and sum(map(_is_running_text, row)) < 2


def _side_by_side(a: Line, b: Line) -> bool:
    return abs(a.baseline - b.baseline) < 0.7 * a.style.size and not a.shares_column(b)


def _is_running_text(line: Line) -> bool:
    return line.text.count(" ") + 1 >= _COLUMN_WORDS
