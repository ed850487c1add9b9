"""Gathers runs of styled text into paragraphs, for every format that has markup."""

from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

import regex

from gistmill.errors import DocumentError
from gistmill.language.words import one_line
from gistmill.outline import Kind
from gistmill.readers.marks import remove_marks, superscript

TITLE_LEVEL = 0

_STOP = regex.compile(r"(?r)[.!?؟…。！？][\"”’'»)\]\p{Cf}]*")
_BULLET = regex.compile(r"[•‣▪◦●■·*\uf0a7\uf0b7–-] (?=\S)")
_LONGEST_LINK = 400  # characters; past this, the link was only left unclosed
_LONGEST_DATA_CELL = 600


class Style(NamedTuple):
    """What a format states about a run of text. Nested markup inherits it."""

    kind: Kind = Kind.PROSE
    level: int = 1
    abstract: bool = False
    listed: bool = False
    verbatim: bool = False
    size: float = 0
    """In points, or 0 where it is not known."""
    bold: bool = False
    monospaced: bool = False
    raised: bool = False
    linked: bool = False

    def aside(self) -> "Style":
        return self._replace(kind=Kind.ASIDE)

    def heading(self, level: int) -> "Style":
        """The heading of a figure or a table is still an aside."""
        return self if self.kind is Kind.ASIDE else self._replace(kind=Kind.HEADING, level=level)


@dataclass(slots=True)
class Paragraph:
    text: str
    style: Style
    """The style that most of its text has."""
    gap: str = "\n\n"

    @property
    def is_prose(self) -> bool:
        return self.style.kind is Kind.PROSE

    @property
    def ends_sentence(self) -> bool:
        return _STOP.match(self.text[-8:]) is not None


@dataclass(slots=True)
class _Table:
    start: int
    cell_start: int
    cells: list[list[Paragraph]] = field(default_factory=list)
    has_header: bool = False
    row_cells: int = 0
    columns: int = 0


def name_set(names: str) -> frozenset[str]:
    """For the long lists of tags, classes and commands that readers go by."""
    return frozenset(names.split())


def nested_too_deeply() -> DocumentError:
    return DocumentError(
        "too_large", "its markup is nested too deeply; save it again, or as plain text"
    )


class Writer:
    """Readers call it in reading order, and take the paragraphs from `finish`."""

    def __init__(self) -> None:
        self._paragraphs: list[Paragraph] = []
        self._runs: list[tuple[str, Style]] = []
        self._interrupted: list[list[tuple[str, Style]]] = []
        self._tables: list[_Table] = []
        self._cell_sentences: list[tuple[Paragraph, bool]] = []
        self._after_line_break = False
        self._tabs = 0

    def add(self, text: str, style: Style) -> None:
        if self._runs or style.verbatim or text.strip():
            self._runs.append((text, style))

    def tab(self, style: Style) -> None:
        self._tabs += bool(self._runs)
        self.add("\t", style)

    def break_line(self, style: Style) -> None:
        """Authors break lines both to wrap a sentence and to start a paragraph."""
        if style.kind is not Kind.PROSE:
            self.add("\n", style)
            return
        had_text = bool(self._runs)
        self.end_paragraph()
        self._after_line_break = had_text

    def end_paragraph(self) -> None:
        runs, tabs, after_line_break = self._runs, self._tabs, self._after_line_break
        self._runs, self._tabs, self._after_line_break = [], 0, False
        if not runs or not (text := _joined(runs)):
            return
        paragraph = Paragraph(text, _prevailing_style(runs))
        if paragraph.is_prose and (bullet := _BULLET.match(text)):
            paragraph = Paragraph(text[bullet.end() :], paragraph.style._replace(listed=True))
            tabs -= 1
        elif after_line_break and self._paragraphs and _wraps(self._paragraphs[-1], paragraph):
            self._paragraphs[-1].text += " " + text
            return
        is_row = (tabs > 1 or (tabs > 0 and text[-1].isdigit())) and not paragraph.ends_sentence
        is_link = len(text) < _LONGEST_LINK and (paragraph.style.linked or _is_teaser(runs))
        if paragraph.is_prose and (is_link or (is_row and len(text) < 200)):
            paragraph.style = paragraph.style.aside()
        self._paragraphs.append(paragraph)

    def open_float(self) -> None:
        """A text box or a figure may be anchored in mid-sentence. It goes before the paragraph."""
        self._interrupted.append(self._runs)
        self._runs = []

    def close_float(self) -> None:
        self.end_paragraph()
        self._runs = self._interrupted.pop()

    def open_table(self) -> None:
        self.end_paragraph()
        self._tables.append(_Table(len(self._paragraphs), len(self._paragraphs)))

    def note_header(self) -> None:
        if self._tables:
            self._tables[-1].has_header = True

    def end_cell(self) -> None:
        self.end_paragraph()
        if self._tables and (cell := self._paragraphs[self._tables[-1].cell_start :]):
            table = self._tables[-1]
            table.cells.append(cell)
            table.cell_start = len(self._paragraphs)
            table.row_cells += 1
            table.columns = max(table.columns, table.row_cells)
            cell[-1].gap = "\t"

    def end_row(self) -> None:
        self.end_cell()
        if self._tables and self._tables[-1].row_cells:
            self._tables[-1].row_cells = 0
            self._paragraphs[-1].gap = "\n"

    def close_table(self) -> None:
        self.end_row()
        table = self._tables.pop()
        is_layout = _is_layout(table)
        for cell in table.cells:
            for paragraph in cell:
                if is_layout and paragraph.style.kind is not Kind.ASIDE:
                    paragraph.gap = "\n\n"
                    continue
                if paragraph.is_prose and paragraph.ends_sentence and len(paragraph.text) > 20:
                    self._cell_sentences.append((paragraph, table.has_header))
                paragraph.style = paragraph.style.aside()
        if table.cells:
            self._paragraphs[-1].gap = "\n\n"

    def finish(self) -> list[Paragraph]:
        """Where nearly all sentences lie in cells, as in a form or minutes, they are the prose."""
        self.end_paragraph()
        outside = sum(len(p.text) for p in self._paragraphs if p.is_prose and p.ends_sentence)
        cells = [p for p, has_header in self._cell_sentences if not (has_header and outside)]
        if sum(len(p.text) for p in cells) > 4 * outside:
            for paragraph in cells:
                paragraph.style = paragraph.style._replace(kind=Kind.PROSE)
        return self._paragraphs


def _joined(runs: list[tuple[str, Style]]) -> str:
    pieces = [""]
    for raised, group in groupby(runs, key=lambda run: run[1].raised):
        text = "".join([text for text, _ in group])
        pieces.append(superscript(text, pieces[-1]) if raised else text)
    text = "".join(pieces).replace("\xad", "").replace("\u200b", "")
    if runs[0][1].verbatim:
        return remove_marks(text).lstrip("\n").rstrip()
    return remove_marks(one_line(text))


def _prevailing_style(runs: list[tuple[str, Style]]) -> Style:
    if len(runs) == 1:
        return runs[0][1]
    lengths: dict[Style, int] = {}
    for text, style in runs:
        lengths[style] = lengths.get(style, 0) + len(text.strip(" \t\n.:,|"))
    most = 0.9 * sum(lengths.values())
    return max(lengths, key=lengths.__getitem__)._replace(
        bold=sum(n for style, n in lengths.items() if style.bold) > most,
        monospaced=sum(n for style, n in lengths.items() if style.monospaced) > most,
        linked=sum(n for style, n in lengths.items() if style.linked) > most,
    )


def _is_teaser(runs: list[tuple[str, Style]]) -> bool:
    """A short label and a link, as in "Read more: ..."."""
    if len(runs) == 1:
        return False
    label = "".join(text for text, style in runs if not style.linked).strip(" \n\t.")
    return (
        not runs[0][1].linked
        and label.endswith(":")
        and len(label.split()) <= 3
        and (any(style.linked for _, style in runs))
    )


def _wraps(line: Paragraph, following: Paragraph) -> bool:
    if not line.is_prose or line.style.bold != following.style.bold or len(line.text) > 10_000:
        return False
    if following.text[0].islower() or line.text.endswith((",", "،", ";", "؛")):
        return True
    return len(line.text) > 50 and not line.ends_sentence


def _is_layout(table: _Table) -> bool:
    """Whether a table only places text on the page."""
    for cell in table.cells:
        length = sum(len(p.text) for p in cell if p.is_prose and p.ends_sentence)
        if length > _LONGEST_DATA_CELL * (4 if table.has_header else 1):
            return True
        has_heading = any(p.style.kind is Kind.HEADING for p in cell)
        if length and not table.has_header and (has_heading or table.columns == 1):
            return True
    return len(table.cells) == 1
