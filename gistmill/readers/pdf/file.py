"""An open PDF: its pages as lines or as pictures, its bookmarks and its stated title."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from statistics import median

import pypdfium2 as pdfium
from pypdfium2 import raw

from gistmill.errors import DocumentError
from gistmill.readers.pdf import arabic, ocr
from gistmill.readers.pdf.layout import Bookmark, Line, Page, Style
from gistmill.readers.pdf.legibility import Defect, is_garbled, is_reversed
from gistmill.readers.pdf.lines import page_lines
from gistmill.readers.pdf.spelling import plain_spelling
from gistmill.readers.pdf.textlayer import TextLayer

# PDFium is not thread-safe, even across documents. Whatever is opened under this lock is closed
# under it too, since the garbage collector would do so in any thread.
_PDFIUM = threading.Lock()
_MAX_BOOKMARKS = 50_000
_DOTS_PER_INCH = 300
_MAX_PIXELS_A_SIDE = 5000
_MARGIN = 0.12  # of a page's height
_MANY_SHAPES = 200  # text that was turned into outlines


class PdfFile:
    def __init__(self, data: bytes) -> None:
        try:
            with _PDFIUM:
                self._document = pdfium.PdfDocument(data)
                self.page_count = len(self._document)
        except pdfium.PdfiumError as error:
            if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                raise DocumentError(
                    "password_protected", "it is protected by a password; save a copy without one"
                ) from error
            raise malformed() from error

    def close(self) -> None:
        with _PDFIUM:
            self._document.close()

    def title(self) -> str:
        with _PDFIUM:
            try:
                return plain_spelling(self._document.get_metadata_value("Title"))
            except UnicodeError:
                return ""

    def bookmarks(self) -> list[Bookmark]:
        bookmarks = []
        with _PDFIUM:
            for entry in islice(self._document.get_toc(), _MAX_BOOKMARKS):
                target = entry.get_dest()
                index = target.get_index() if target else None
                try:
                    if index is not None:
                        bookmarks.append(Bookmark(entry.get_title(), entry.level + 1, index + 1))
                except UnicodeError:
                    continue
        return bookmarks

    def read_page(self, number: int) -> Page | Defect:
        with self._page(number) as source:
            if source is None:
                return Defect.DAMAGED
            layer = TextLayer(source)
            if is_garbled(layer.text, layer.is_unmapped()):
                return Defect.GARBLED
            page = page_lines(layer, number)
            # A scan may carry a stamp or a page number as real text.
            has_body = len(page.lines) > 6 or any(
                _MARGIN < line.baseline / page.height < 1 - _MARGIN for line in page.lines
            )
            if not has_body and _shows_picture(source):
                return Defect.SCANNED
        return Defect.REVERSED if is_reversed(page) else page

    def recognize_page(self, number: int) -> Page | None:
        with self._page(number) as source:
            if source is None or min(source.get_size()) < 1:
                return None
            scale = min(_DOTS_PER_INCH / 72, _MAX_PIXELS_A_SIDE / max(source.get_size()))
            with closing(source.render(scale=scale, grayscale=True)) as bitmap:
                image = bitmap.to_pil().copy()
        found, height = ocr.recognize(image, 72 * scale)
        lines = _scanned_lines(found, scale, number) if found else []
        return Page(number, height / scale, lines, is_recognized=True) if lines else None

    @contextmanager
    def _page(self, number: int) -> Iterator[pdfium.PdfPage | None]:
        with _PDFIUM:
            try:
                page = self._document[number - 1]
            except pdfium.PdfiumError:
                yield None
                return
            with closing(page):
                yield page


def malformed() -> DocumentError:
    return DocumentError(
        "malformed", "it is a damaged or truncated PDF; download or export it again"
    )


def _shows_picture(page: pdfium.PdfPage) -> bool:
    width, height = page.get_size()
    area, shapes = 0.0, 0
    for item in page.get_objects():
        shapes += item.type == raw.FPDF_PAGEOBJ_PATH
        if item.type == raw.FPDF_PAGEOBJ_IMAGE:
            left, bottom, right, top = item.get_bounds()
            # Inside a form, bounds are in the form's own units.
            area += width * height if item.level else (right - left) * (top - bottom)
        if area > 0.1 * width * height or shapes > _MANY_SHAPES:
            return True
    return False


def _scanned_lines(found: list[ocr.RecognizedLine], scale: float, number: int) -> list[Line]:
    is_mirrored = arabic.is_right_to_left(" ".join(line.text for line in found))
    usual = median(line.height for line in found for _ in line.text.split())
    lines = []
    for line in found:
        # A line's height depends on its letters, so only a great difference means another size.
        height = usual if 0.6 * usual < line.height < 1.35 * usual else line.height
        start, end = (-line.right, -line.left) if is_mirrored else (line.left, line.right)
        size = max(1.0, round(height / scale, 1))
        baseline = line.top / scale + 0.75 * size
        if text := plain_spelling(line.text):
            lines.append(Line(text, start / scale, end / scale, baseline, Style(size), number))
    return lines
