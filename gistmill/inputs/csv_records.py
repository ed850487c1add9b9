"""Records in a table, as spreadsheets and people save it."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from gistmill import limits
from gistmill.errors import DocumentError
from gistmill.inputs.columns import Columns, column_error, find_layout
from gistmill.inputs.entry import Entry
from gistmill.inputs.records import bad_record, no_records, record_entry

_SEPARATORS = ",;\t|،؛"
_FILLER = " \t\n\xa0\x1a`"  # with the end-of-file mark of DOS and the fence of pasted Markdown
_STATED_SEPARATOR = re.compile(r'"?sep=([^"\r\n])', re.IGNORECASE)
_MAX_REREADINGS = 20  # of each line, on average
_WIDE_ROW_CHARACTERS = 100  # a longer empty row counts as several
_HEADER_SEARCH_LINES = 50
_HEADER_SEARCH_CHARACTERS = 20_000


class _Header(NamedTuple):
    names: tuple[str, ...]
    separator: str
    line: int
    """The last line that it lies on."""


class _Row(NamedTuple):
    line: int
    cells: list[str]
    fault: str = ""


def csv_entries(blocks: Iterator[str], source: str, columns: Columns) -> Iterator[Entry]:
    # The default of 131,072 characters is less than a long paper.
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_CHARACTERS))
    start = next(filter(None, blocks), "").removeprefix("\ufeff")
    header = _find_header(start, columns)
    if not header:
        raise no_records()
    if error := column_error(header.names, columns):
        raise error
    layout = find_layout(header.names, columns)
    lines = islice(_lines(_not_hollow(chain([start], blocks), header)), header.line, None)
    count = 0
    for line, cells, fault in _rows(lines, header):
        if fault:
            yield bad_record(source, line, fault)
        elif not _is_empty(cells) and tuple(cells) != header.names:
            yield record_entry(source, line, cells, layout)
        else:
            continue
        count += 1
    if not count:
        raise no_records()


def looks_like_table(text: str, columns: Columns) -> bool:
    """Whether text with no name to tell its format starts with a header that names a text."""
    header = _find_header(text, columns)
    if not header or header.line > 5 or column_error(header.names, columns):
        return False
    # Prose has a space after its commas, and a Markdown table has bars.
    is_tight = header.separator != "|" and header.separator.join(header.names) in text.replace(
        '"', ""
    )
    has_labels = len(header.names) > 1 and is_tight
    return bool(columns.text) or has_labels


def _find_header(start: str, columns: Columns) -> _Header | None:
    """The row and separator that give the most columns we know, since titles may stand above."""
    opening = start[:_HEADER_SEARCH_CHARACTERS].split("\n")[:_HEADER_SEARCH_LINES]
    lines = [line + "\n" for line in opening]
    stated = _STATED_SEPARATOR.match(start)
    candidates = [
        _Header(tuple(cells), separator, reader.line_num)
        for separator in (stated[1] if stated else _SEPARATORS)
        for reader in [csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")]
        for cells in reader
        if not _is_empty(cells) and not (stated and reader.line_num == 1)
    ]

    def merit(header: _Header) -> tuple[bool, int, int, int]:
        layout = find_layout(header.names, columns)
        labels = sum(0 < len(name.split()) <= 4 for name in header.names)
        names_text = layout.has_text or bool(layout.rival_texts)
        return names_text, layout.known_columns, min(labels, 2), -header.line

    return max(candidates, key=merit, default=None)


def _rows(lines: Iterator[str], header: _Header) -> Iterator[_Row]:
    """A stray quote swallows the lines after it, so they are read again when its row fails."""
    taken: list[str] = []
    again: deque[str] = deque()
    width, separator = len(header.names), header.separator

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(lines, ""):
            taken.append(line)
            yield line

    # While lost, lines that do not fit the header are taken for the rest of the failed row.
    number, reread, is_lost = header.line + 1, 0, False
    reader = _reader(feed(), separator)
    while True:
        taken.clear()
        try:
            if (cells := next(reader, None)) is None:
                return
        except csv.Error as error:
            again.extendleft(reversed(taken[1:]))
            if (reread := reread + len(taken)) > _MAX_REREADINGS * (number + len(again)):
                raise DocumentError(
                    "malformed", f"its quotes do not pair up from line {number} on; export it again"
                ) from None
            del taken[1:]
            reader = _reader(feed(), separator)
            # Many writers quote nothing, and then a text may start with a quotation.
            cells = taken[0].removesuffix("\n").split(separator)
            if len(cells) != width or taken[0].count('"') % 2:
                if not is_lost or len(cells) == width:
                    yield _Row(number, [], _csv_fault(error))
                cells, is_lost = [], True
        if not is_lost or len(cells) == width:
            is_lost = False
            yield _fitted(number, cells, header)
        number += len(taken)


def _reader(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ", strict=True)


def _csv_fault(error: csv.Error) -> str:
    if "field limit" in str(error):
        return f"has a field over the limit of {limits.MAX_CHARACTERS:,} characters"
    return 'has an unmatched quote; inside a quoted field, write a quote as ""'


def _fitted(line: int, cells: list[str], header: _Header) -> _Row:
    width = len(header.names)
    if _is_empty(cells[width:]):
        return _Row(line, cells)
    if width == 1:
        return _Row(line, [f"{header.separator} ".join(cells)])
    fault = f"has {len(cells)} fields where the header has {width}; put its text in double quotes"
    return _Row(line, cells, fault)


def _is_empty(cells: list[str]) -> bool:
    return not "".join(cells).strip(_FILLER)


def _not_hollow(blocks: Iterable[str], header: _Header) -> Iterator[str]:
    """Empty rows compress to nothing, and each takes time. They are counted a block at a time."""
    padding, rows = f'{_FILLER}"{header.separator}', 0
    for block in blocks:
        more = max(block.count("\n"), len(block) // _WIDE_ROW_CHARACTERS)
        rows = 0 if block.strip(padding) else rows + more
        if rows > limits.MAX_EMPTY_ROWS:
            raise DocumentError(
                "too_large", "it has a longer run of empty rows than any table needs; delete them"
            )
        yield block


def _lines(blocks: Iterable[str]) -> Iterator[str]:
    pending: list[str] = []
    length = 0
    for block in blocks:
        *ended, rest = block.split("\n")
        if ended:
            ended[0] = "".join([*pending, ended[0]])
            pending, length = [], 0
            yield from (line + "\n" for line in ended)
        pending.append(rest)
        if (length := length + len(rest)) > limits.MAX_FILE_BYTES:
            raise limits.too_large("a line", f"{limits.MAX_FILE_BYTES // limits.MEGABYTE} MB")
    if length:
        yield "".join(pending)
