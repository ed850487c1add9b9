"""Files that cannot be read in full: scans, with and without OCR, and bad input."""

import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from gistmill import limits
from gistmill.errors import DocumentError
from gistmill.readers import Content
from gistmill.readers.pdf import ocr, read_pdf
from tests.readers.pdf_builder import Glyphs, Scan, Stroke, Text, build_pdf, column

LINES = ["The harbour wall was built in a hurry after the great", "storm, and it needs repair."]
TYPED = column(*LINES, size=12)
OTHER = column("The ferries will run again from the first of May.", size=12)
GARBLED = [Glyphs([chr(0xE000 + i % 20) for i in range(60)])]
REVERSED = [Glyphs(list("افتتحت الوزارة المدرسة الجديدة في المدينة"))]

needs_ocr = pytest.mark.skipif(not ocr.ocr_available(), reason="OCR is not installed")


@pytest.fixture
def without_ocr(monkeypatch):
    monkeypatch.setattr(ocr, "ocr_available", lambda: False)


@pytest.fixture(scope="module")
def scan():
    return Scan(build_pdf(TYPED))


def failure(data):
    with pytest.raises(DocumentError) as raised:
        Content("pdf", data).read()
    return raised.value


def test_a_password_is_named():
    error = failure(build_pdf(TYPED, locked=True))
    assert error.code == "password_protected"
    assert "password" in error.message


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (b"", "empty"),
        (build_pdf([]), "empty"),
        (b"%PDF-1.7\nnot really", "malformed"),
        (build_pdf(TYPED)[:400], "malformed"),
        (build_pdf(TYPED, []).removesuffix(b"%%EOF\n"), "malformed"),
    ],
    ids=["no bytes", "blank page", "no objects", "truncated", "end and a page lost"],
)
def test_bad_input_has_a_code(data, code):
    assert failure(data).code == code


def test_too_many_pages_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_PAGES", 2)
    assert failure(build_pdf(TYPED, TYPED, TYPED)).code == "too_large"


@pytest.mark.usefixtures("without_ocr")
class TestWithoutOcr:
    @pytest.mark.parametrize("stamp", [[], [Text("Scanned with a phone", y=770)]])
    def test_a_scan_fails_with_cause_and_remedy(self, scan, stamp):
        error = failure(build_pdf([scan, *stamp]))
        assert error.code == "no_text_layer"
        assert "no text layer" in error.message
        assert "gistmill[ocr]" in error.message

    def test_a_partly_scanned_file_lists_its_unread_pages_but_not_its_blank_ones(self, scan):
        outline = read_pdf(build_pdf(OTHER, [scan], [scan], [], [scan]))
        [note] = outline.notes
        assert note.code == "pages_unread"
        assert note.message.startswith("pages 2-3, 5 were not read")

    @pytest.mark.parametrize(
        ("page", "code"), [(GARBLED, "garbled_text"), (REVERSED, "reversed_text")]
    )
    def test_text_that_is_not_what_the_page_shows_is_refused(self, page, code):
        assert failure(build_pdf(page)).code == code


class TestWithAStubEngine:
    @pytest.fixture(autouse=True)
    def available(self, monkeypatch):
        monkeypatch.setattr(ocr, "ocr_available", lambda: True)
        monkeypatch.setattr("pypdfium2.PdfBitmap.to_pil", lambda bitmap: [])

    def test_only_pages_without_text_are_recognized(self, monkeypatch, scan):
        line = ocr.RecognizedLine("The wall needs repair.", 300, 800, 900, 50, 95)
        monkeypatch.setattr(ocr, "recognize", lambda *picture: ([line], 3300))
        document = Content("pdf", build_pdf(OTHER, [scan])).read()
        assert document.slice(document.sentences[-1]) == line.text
        assert document.page_at(document.sentences[-1].start) == 2
        assert [(n.code, n.message[:10]) for n in document.notes] == [
            ("pages_recognized", "page 2 was")
        ]

    def test_an_illegible_scan_does_not_ask_for_ocr(self, monkeypatch, scan):
        monkeypatch.setattr(ocr, "recognize", lambda *picture: ([], 3300))
        error = failure(build_pdf([scan]))
        assert error.code == "no_text_layer"
        assert "clearer copy" in error.message


@needs_ocr
@pytest.mark.parametrize("degrees", [0, 180])
def test_tesseract_reads_english(degrees):
    outline = read_pdf(build_pdf([Scan(build_pdf(TYPED), degrees)]))
    assert [block.text for block in outline.blocks] == [" ".join(LINES)]


@needs_ocr
def test_tesseract_reads_arabic(shared):
    source = (shared / "files/pdf/arabic-essay.pdf").read_bytes()
    document = Content("pdf", build_pdf([Scan(source)])).read()
    assert document.language == "ar"
    assert "معالجة كميات هائلة من البيانات واستخراج الأنماط" in document.text


def test_asking_about_ocr_does_not_load_pdfium():
    program = (
        "import sys; from gistmill.readers.pdf.ocr import ocr_available; ocr_available();"
        "print('pypdfium2' in sys.modules, 'PIL' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program]).split() == [b"False"] * 2


def test_threads_may_read_at_once():
    data = build_pdf(*[TYPED, OTHER] * 5)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(read_pdf, [data] * 24)) == [read_pdf(data)] * 24


def codes_of(files):
    """Any exception but DocumentError escapes, and fails the test."""
    codes = set()
    for data in files:
        try:
            document = Content("pdf", data).read()
        except DocumentError as error:
            codes.add(error.code)
        else:
            assert document.page_at(document.sentences[0].start)
            codes.add("done")
    return codes


@pytest.mark.usefixtures("without_ocr")
def test_corrupted_files_are_read_or_refused():
    rng = random.Random(0)
    sound = build_pdf(TYPED, OTHER, REVERSED, title="Walls", bookmarks=[("Ferries", 1)])

    def corrupted():
        data = bytearray(sound)
        for _ in range(rng.randint(1, 30)):
            data[rng.randrange(len(data))] = rng.choice(b"0123456789 -./<>[]()R\0\xff")
        return bytes(data[: rng.choice([None, None, rng.randrange(len(data))])])

    assert codes_of(corrupted() for _ in range(300)) >= {"done", "malformed"}


@pytest.mark.usefixtures("without_ocr")
def test_any_layout_is_read_or_refused():
    rng = random.Random(0)
    words = [
        "Abstract.",
        "Abstract",
        "•",
        "-",
        "1",
        "2.1",
        "the",
        "wall-",
        "Fig. 2:",
        "It fell.",
        " ",
    ]
    letters = [
        "ا",
        "ل",
        "لا",
        "\u064e",
        " ",
        "1",
        "a",
        "\xad",
        "\u200f",
        "\ufefc",
        "\U0001d465",
        ".",
    ]

    def item():
        x, y = rng.choice([72, 90, 320, rng.uniform(-50, 700)]), 12 * rng.randrange(-2, 68)
        size = rng.choice([0, 0.01, 8, 10, 10, 10, 18, -10, 900])
        text = " ".join(rng.choices(words, k=rng.randint(1, 9)))
        looks = rng.choice(["roman", "bold", "code"]), rng.random() < 0.1, rng.random() < 0.3
        glyphs = Glyphs(rng.choices(letters, k=rng.randint(1, 9)), x, y, size)
        return rng.choices([Text(text, x, y, size, *looks), glyphs, Stroke(y)], [20, 1, 2])[0]

    def page():
        return [item() for _ in range(rng.choice([1, 2, 5, 40]))]

    assert "done" in codes_of(build_pdf(page(), page(), page()) for _ in range(200))
