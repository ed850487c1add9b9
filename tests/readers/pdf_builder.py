"""Writes small PDFs, with every string exactly where a test puts it."""

import zlib
from dataclasses import dataclass

import pypdfium2 as pdfium

WIDTH, HEIGHT = 612, 792
_FONTS = {"roman": "Helvetica", "bold": "Helvetica-Bold", "code": "Courier"}
_GLYPH_WIDTH = 0.5  # of the font size, for every glyph of the mapped font


@dataclass
class Text:
    """`y` is the baseline's distance from the top of the page."""

    text: str
    x: float = 72
    y: float = 200
    size: float = 10
    font: str = "roman"
    sideways: bool = False
    invisible: bool = False


@dataclass
class Glyphs:
    """Glyphs as they lie from left to right, each given as the characters that it maps to."""

    glyphs: list[str]
    right: float = 540
    y: float = 200
    size: float = 10
    drawn_leftwards: bool = False
    slant: float = 0


@dataclass
class Stroke:
    y: float
    left: float = 72
    right: float = 540


@dataclass
class Scan:
    """A picture of the first page of another PDF."""

    source: bytes
    degrees: int = 0


def column(*lines, x=72, y=200, size=10, **looks):
    return [Text(line, x, y + 1.2 * size * i, size, **looks) for i, line in enumerate(lines)]


def build_pdf(*pages, title=None, bookmarks=(), rotate=0, locked=False):
    """A page is a list of things to draw, in order. A bookmark is (title, page index)."""
    objects = [b"", b""]  # the catalogue and the page tree, which refer to all the rest

    def add(body):
        objects.append(body if isinstance(body, bytes) else body.encode("latin-1"))
        return f"{len(objects)} 0 R"

    def stream(data, entries=""):
        packed = zlib.compress(data, 1)
        head = f"<<{entries}/Filter/FlateDecode/Length {len(packed)}>>stream\n"
        return add(head.encode() + packed + b"\nendstream")

    used = {g for page in pages for item in page if isinstance(item, Glyphs) for g in item.glyphs}
    codes = {glyph: 32 if glyph == " " else 33 + i for i, glyph in enumerate(sorted(used))}
    fonts = {
        name: add(f"<</Type/Font/Subtype/Type1/BaseFont/{base}/Encoding/WinAnsiEncoding>>")
        for name, base in _FONTS.items()
    }
    fonts["mapped"] = add(
        "<</Type/Font/Subtype/Type1/BaseFont/Times-Roman/Encoding/WinAnsiEncoding/FirstChar 32"
        f"/LastChar 255/Widths[{f'{1000 * _GLYPH_WIDTH:.0f} ' * 224}]"
        f"/ToUnicode {stream(_unicode_map(codes))}>>"
    )
    font_table = "".join(f"/{name} {reference}" for name, reference in fonts.items())
    kids = []
    for page in pages:
        pictures = "".join(
            f"/Scan {stream(*_picture(item))}" for item in page if isinstance(item, Scan)
        )
        content = stream("\n".join(_draw(item, codes) for item in page).encode())
        kids.append(
            add(
                f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 {WIDTH} {HEIGHT}]/Rotate {rotate}"
                f"/Contents {content}/Resources<</Font<<{font_table}>>/XObject<<{pictures}>>>>>>"
            )
        )
    first = ""
    for name, index in reversed(bookmarks):
        first = add(f"<</Title({name})/Dest[{kids[index]}/Fit]{first and '/Next ' + first}>>")
    outlines = f"/Outlines {add(f'<</First {first}>>')}" if first else ""
    objects[0] = f"<</Type/Catalog/Pages 2 0 R{outlines}>>".encode()
    objects[1] = f"<</Type/Pages/Count {len(kids)}/Kids[{' '.join(kids)}]>>".encode()
    trailer = f"/Info {add(f'<</Title({title})>>')}" if title else ""
    if locked:  # with digests that the empty password does not produce
        lock = add(f"<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>")
        trailer += f"/Encrypt {lock}/ID[<01><01>]"
    return _serialize(objects, trailer)


def _draw(item, codes):
    match item:
        case Text():
            turn = "0 1 -1 0" if item.sideways else "1 0 0 1"
            return (
                f"BT/{item.font} {item.size} Tf {3 * item.invisible} Tr {turn} {item.x} "
                f"{HEIGHT - item.y} Tm<{item.text.encode('cp1252').hex()}>Tj ET"
            )
        case Glyphs():
            step = _GLYPH_WIDTH * item.size
            left = item.right - step * len(item.glyphs)
            shown = [
                f"1 0 {item.slant} 1 {left + i * step} {HEIGHT - item.y} Tm<{codes[glyph]:02x}>Tj"
                for i, glyph in enumerate(item.glyphs)
            ]
            if not item.drawn_leftwards:
                string = bytes(codes[glyph] for glyph in item.glyphs).hex()
                shown = [f"1 0 {item.slant} 1 {left} {HEIGHT - item.y} Tm<{string}>Tj"]
            return f"BT/mapped {item.size} Tf {' '.join(reversed(shown))} ET"
        case Stroke():
            return f"{item.left} {HEIGHT - item.y} {item.right - item.left} 0.4 re f"
        case _:
            return f"q {WIDTH} 0 0 {HEIGHT} 0 0 cm/Scan Do Q"


def _unicode_map(codes):
    pairs = "".join(f"<{code:02x}><{g.encode('utf-16-be').hex()}>\n" for g, code in codes.items())
    return (
        "begincmap 1 begincodespacerange<00><ff>endcodespacerange\n"
        f"{len(codes)} beginbfchar\n{pairs}endbfchar endcmap"
    ).encode()


def _picture(scan):
    with pdfium.PdfDocument(scan.source) as document:
        bitmap = document[0].render(scale=3, rotation=scan.degrees, grayscale=True)
        pixels = bitmap.to_numpy().tobytes()
    size = f"/Width {bitmap.width}/Height {bitmap.height}"
    return pixels, f"/Subtype/Image{size}/ColorSpace/DeviceGray/BitsPerComponent 8"


def _serialize(objects, trailer):
    data, table = bytearray(b"%PDF-1.4\n"), ["0000000000 65535 f \n"]
    for number, body in enumerate(objects, 1):
        table.append(f"{len(data):010} 00000 n \n")
        data += b"%d 0 obj\n%b\nendobj\n" % (number, body)
    ending = (
        f"xref\n0 {len(table)}\n{''.join(table)}"
        f"trailer<</Size {len(table)}/Root 1 0 R{trailer}>>\nstartxref\n{len(data)}\n%%EOF\n"
    )
    return bytes(data) + ending.encode()
