"""Reading order: a page is cut at its gutters and across its width, again and again."""

from bisect import bisect_right
from dataclasses import dataclass
from itertools import accumulate, pairwise
from operator import attrgetter

from gistmill.readers.pdf.layout import Line

_MIN_GUTTER = 4.0
_MAX_DEPTH = 8
_Stretches = list[tuple[float, float]]


@dataclass(slots=True)
class _Region:
    bands: list[list[Line]]
    stretches: _Stretches

    def take(self, band: list[Line]) -> bool:
        """Widens the stretches to hold a band, unless that would close the last gutter."""
        wider = _cover(self.stretches, band)
        if len(wider) > 1:
            self.stretches = wider
        return len(wider) > 1


def reading_order(lines: list[Line]) -> list[Line]:
    """`lines` come in drawing order, which settles what their positions leave open."""
    ordered = _order(lines, {line: index for index, line in enumerate(lines)}, _MAX_DEPTH)
    # One line that juts into the gutter looks like a cut across the page. It shows in a paragraph
    # that the drawing order keeps whole and ours does not.
    successor = dict(pairwise(ordered))
    is_torn = any(successor.get(a) is not b and _runs_on(a, b) for a, b in pairwise(lines))
    return lines if is_torn else ordered


def _runs_on(above: Line, line: Line) -> bool:
    return (
        above.style == line.style
        and 0 < line.baseline - above.baseline < 1.6 * line.style.size
        and abs(line.start - above.start) < 1
        and above.text.count(" ") > 2
        and not (above.is_cell or line.is_cell)
    )


def _order(lines: list[Line], drawn: dict[Line, int], depth: int) -> list[Line]:
    if len(lines) < 2 or not depth:
        return sorted(lines, key=drawn.__getitem__)
    ordered: list[Line] = []
    for region in _regions(_bands(lines)):
        bands, stretches = region.bands, region.stretches
        if len(stretches) == 1:
            # One line, or lines that no straight cut divides, as where text flows round an inset.
            ordered += sorted(bands[0], key=drawn.__getitem__)
            continue
        gutter = stretches[0][1]
        for storey in _storeys(bands, gutter, drawn):
            ordered += _order([line for line in storey if line.start <= gutter], drawn, depth - 1)
            ordered += _order([line for line in storey if line.start > gutter], drawn, depth - 1)
    return ordered


def _bands(lines: list[Line]) -> list[list[Line]]:
    """Groups of lines between clear cuts across the page."""
    bands: list[list[Line]] = []
    bottom = float("-inf")
    for line in sorted(lines, key=attrgetter("top")):
        if line.top >= bottom:
            bands.append([])
        bands[-1].append(line)
        bottom = max(bottom, line.baseline)
    return bands


def _cover(stretches: _Stretches, band: list[Line]) -> _Stretches:
    """The stretches of the page's width that hold text, once a band is added."""
    spans = sorted(stretches + [(line.start, line.end) for line in band])
    merged = [spans[0]]
    for start, end in spans[1:]:
        if start - merged[-1][1] >= _MIN_GUTTER:
            merged.append((start, end))
        elif end > merged[-1][1]:
            merged[-1] = (merged[-1][0], end)
    return merged


def _regions(bands: list[list[Line]]) -> list[_Region]:
    """Runs of bands that share a gutter, and the single bands between them."""
    regions: list[_Region] = []
    index = 0
    while index < len(bands):
        region = _Region([bands[index]], _cover([], bands[index]))
        index += 1
        while len(region.stretches) > 1 and index < len(bands) and region.take(bands[index]):
            region.bands.append(bands[index])
            index += 1
        # One column may start higher than the other.
        while len(region.stretches) > 1 and regions and _belongs_below(regions[-1], region):
            if not region.take(regions[-1].bands[-1]):
                break
            region.bands.insert(0, regions[-1].bands.pop())
            if not regions[-1].bands:
                regions.pop()
        regions.append(region)
    return regions


def _belongs_below(upper: _Region, lower: _Region) -> bool:
    """Whether the last band of one region may be the first of the next."""
    *rest, last = upper.bands
    return not rest or _gap(rest[-1], last) > _gap(last, lower.bands[0]) + 2


def _gap(above: list[Line], below: list[Line]) -> float:
    return below[0].top - max(line.baseline for line in above)


def _storeys(bands: list[list[Line]], gutter: float, drawn: dict[Line, int]) -> list[list[Line]]:
    """Columns start afresh below a gap if everything above it was drawn first."""
    lines = [line for band in bands for line in band]
    sides = [line.start > gutter for line in sorted(lines, key=drawn.__getitem__)]
    turns = sum(a != b for a, b in pairwise(sides))
    if turns < 2 or turns > 0.4 * len(lines):  # drawn column by column, or straight across
        return [lines]
    latest = list(accumulate((max(map(drawn.__getitem__, band)) for band in bands), max))
    ranks = sorted(map(drawn.__getitem__, lines))
    storeys = [list(bands[0])]
    count = len(bands[0])
    for (above, band), last_drawn in zip(pairwise(bands), latest, strict=False):
        if _gap(above, band) > band[0].style.size and bisect_right(ranks, last_drawn) == count:
            storeys.append([])
        storeys[-1] += band
        count += len(band)
    return storeys
