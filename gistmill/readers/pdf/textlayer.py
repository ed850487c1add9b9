"""A page's characters, positions and fonts, from PDFium.

A call into PDFium costs about as much as everything else we spend on a character. So positions
are asked for in bulk, straight into arrays, and only for the characters that matter.
"""

import ctypes
import math
import re
from collections import Counter, deque
from collections.abc import Callable
from functools import lru_cache
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
import pypdfium2 as pdfium
from numpy.typing import NDArray
from pypdfium2 import raw

from gistmill.readers.pdf.layout import Rule, Style

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

LINE_END_HYPHEN = "\ufffe"
_SAMPLES = 12
_MAX_OBJECTS = 20_000  # a page with more is a map or a plot
_BOLD = re.compile(r"bold|black|heavy|demi|medi(?!um)|[-.]bd?(?:it)?$|bx|cmb\d|libertine\w*b", re.I)
_ITALIC = re.compile(r"ital|obli|-\w*it$|(?:cm|sf)\w*(?:ti|sl)\d", re.I)
_MONOSPACED = re.compile(r"mono(?!type)|courier|consol|menlo|monl|typewriter|(?:cm|sf|tx)tt", re.I)


def _by_address(function: Any, *parameters: Any, result: Any = ctypes.c_int) -> Callable[..., Any]:
    """The same C function, taking plain integers for pointers, which convert much faster."""
    return ctypes.cast(function, ctypes.PYFUNCTYPE(result, ctypes.c_void_p, *parameters))


_INT, _POINTER = ctypes.c_int, ctypes.c_void_p
_get_unicode = _by_address(raw.FPDFText_GetUnicode, _INT)
_get_origin = _by_address(raw.FPDFText_GetCharOrigin, _INT, _POINTER, _POINTER)
_get_box = _by_address(raw.FPDFText_GetLooseCharBox, _INT, _POINTER)
_get_matrix = _by_address(raw.FPDFText_GetMatrix, _INT, _POINTER)
_get_size = _by_address(raw.FPDFText_GetFontSize, _INT, result=ctypes.c_double)
_get_font = _by_address(raw.FPDFText_GetFontInfo, _INT, _POINTER, ctypes.c_ulong, _POINTER)
_get_object = _by_address(raw.FPDFPage_GetObject, _INT, result=_POINTER)
_get_type = _by_address(raw.FPDFPageObj_GetType)
_get_bounds = _by_address(raw.FPDFPageObj_GetBounds, *[_POINTER] * 4)


class Words(NamedTuple):
    """Words in drawing order: word i is `text[starts[i]:ends[i]]`, spelt from left to right."""

    text: str
    starts: Indices
    ends: Indices
    characters: Indices
    """For each word, a character of the text layer that shows its font."""
    left: Floats
    right: Floats
    baseline: Floats
    height: Floats


class TextLayer:
    """Positions are turned so that the page's text runs across, and start at its top left."""

    def __init__(self, page: pdfium.PdfPage) -> None:
        self._page = page
        self._text_page = page.get_textpage()  # closed with its page
        self._handle = _address(self._text_page.raw)
        self.text = self._read_text()
        visible = [index for index, letter in self._spread(4 * _SAMPLES) if not letter.isspace()]
        self._samples = np.array(visible[:: max(1, len(visible) // _SAMPLES)], dtype=np.intp)
        self._turns = self._text_turns(page.get_rotation() // 90)
        self._corner = (0.0, 0.0)
        left, top, self.width, self.height = self._turn_boxes(np.array([page.get_bbox()]))[0]
        self._corner = (left, top)
        self.width, self.height = float(self.width - left), float(self.height - top)

    def origins(self, characters: Indices) -> tuple[Floats, Floats]:
        x, y = self._fetch(_get_origin, characters, np.float64, 2, pointers=2).T
        return self._turn(x, y)

    def boxes(self, characters: Indices) -> Floats:
        """Rows of left, top, right, bottom."""
        return self._turn_boxes(self._fetch(_get_box, characters, np.float32, 4))

    def slants(self, characters: Indices) -> Floats:
        """How far each character leans for each point of its height, where italics are faked."""
        a, b, c, d, _, _ = self._fetch(_get_matrix, characters, np.float32, 6).T
        slants: Floats = (a * c + b * d) / np.maximum(np.abs(a * d - b * c), 1e-9)
        return slants.clip(0, 0.5)

    def styles(self, characters: Indices) -> list[Style | None]:
        """None for a character that is set at an angle to the page's text."""
        a, b, c, d, _, _ = self._fetch(_get_matrix, characters, np.float32, 6).T
        indices = characters.tolist()
        stated = np.fromiter(map(_get_size, repeat(self._handle), indices), float, len(indices))
        sizes = np.abs(stated * (a * d - b * c)) / np.maximum(np.hypot(a, b), 1e-9)
        angles = np.arctan2(b * np.sign(stated), a * np.sign(stated))
        upright = np.cos(angles - self._turns * math.pi / 2) > 0.98
        name = ctypes.create_string_buffer(128)
        address = ctypes.addressof(name)
        styles: list[Style | None] = []
        for index, size, is_upright in zip(
            indices, sizes.round(1).tolist(), upright.tolist(), strict=True
        ):
            is_named = _get_font(self._handle, index, address, len(name), None)
            styles.append(_style(name.value if is_named else b"", size) if is_upright else None)
        return styles

    def is_unmapped(self) -> bool:
        """Whether most characters come from fonts that do not say which letters they draw."""
        errors = [raw.FPDFText_HasUnicodeMapError(self._text_page, i) for i in self._samples]
        return 2 * errors.count(1) > len(errors)

    def is_invisible(self) -> bool:
        """Whether the text is what a scanner's OCR hid behind the picture of the page."""
        owners = (raw.FPDFText_GetTextObject(self._text_page, i) for i in self._samples[1::4])
        modes = {raw.FPDFTextObj_GetTextRenderMode(owner) for owner in owners if owner}
        return modes == {raw.FPDF_TEXTRENDERMODE_INVISIBLE}

    def rules(self) -> list[Rule]:
        count = raw.FPDFPage_CountObjects(self._page)
        if count > _MAX_OBJECTS:
            return []
        objects = map(_get_object, repeat(_address(self._page.raw)), range(count))
        paths = [path for path in objects if _get_type(path) == raw.FPDF_PAGEOBJ_PATH]
        if not paths:
            return []
        bounds = np.zeros((len(paths), 4), np.float32)
        deque(map(_get_bounds, paths, *_cell_addresses(bounds, 4)), maxlen=0)
        return [
            Rule((top + bottom) / 2, left, right)
            for left, top, right, bottom in self._turn_boxes(bounds).tolist()
            if bottom - top < 4 and right - left > 10
        ]

    def _read_text(self) -> str:
        """One code point for each character, so that offsets are PDFium's indices."""
        count = self._text_page.count_chars()
        text: str = self._text_page.get_text_range(errors="replace") if count else ""
        if len(text) == count:
            return text
        codes = np.fromiter(map(_get_unicode, repeat(self._handle), range(count)), np.int64, count)
        codes[codes == 2] = ord(LINE_END_HYPHEN)
        return codes.astype("<u4").tobytes().decode("utf-32-le", "replace")

    def _spread(self, count: int) -> list[tuple[int, str]]:
        step = max(1, len(self.text) // count)
        return list(zip(range(0, len(self.text), step), self.text[::step], strict=True))

    def _text_turns(self, page_turns: int) -> int:
        """Quarter turns of the text: those of the page, unless hardly any text follows them."""
        a, b = self._fetch(_get_matrix, self._samples, np.float32, 6).T[:2]
        turns = Counter((np.arctan2(b, a) / (math.pi / 2)).round().astype(int) % 4)
        if 5 * turns[page_turns] >= len(self._samples):
            return page_turns
        return int(turns.most_common(1)[0][0])

    def _turn(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        across, down = ((x, -y), (y, x), (-x, y), (-y, -x))[self._turns]
        return across - self._corner[0], down - self._corner[1]

    def _turn_boxes(self, corners: NDArray[Any]) -> Floats:
        corners = np.nan_to_num(corners.astype(float), posinf=0, neginf=0)
        x, y = self._turn(corners[:, ::2], corners[:, 1::2])
        low, high = np.minimum, np.maximum
        return np.column_stack((low(*x.T), low(*y.T), high(*x.T), high(*y.T)))

    def _fetch(
        self,
        function: Callable[..., Any],
        characters: Indices,
        number: type[np.floating[Any]],
        width: int,
        pointers: int = 1,
    ) -> Floats:
        rows = np.zeros((len(characters), width), number)
        outputs = _cell_addresses(rows, pointers)
        deque(map(function, repeat(self._handle), characters.tolist(), *outputs), maxlen=0)
        return np.where(np.isfinite(rows), rows, 0).astype(float)


def _address(handle: Any) -> int | None:
    return ctypes.cast(handle, ctypes.c_void_p).value


def _cell_addresses(rows: NDArray[Any], columns: int) -> list[range]:
    """For each of the first columns, where its cells lie in memory."""
    first, step = rows.ctypes.data, rows.shape[1] * rows.itemsize
    return [range(first + i * rows.itemsize, first + rows.nbytes, step) for i in range(columns)]


@lru_cache(maxsize=1024)
def _style(font: bytes, size: float) -> Style:
    name = font.decode("latin-1").rpartition("+")[2]
    return Style(size, name, *(bool(look.search(name)) for look in (_BOLD, _ITALIC, _MONOSPACED)))
