import pytest

from tests.readers.markup_samples import headings, prose, read, refusal

BODY = "The board approved the new pier."
ARABIC = "افتتح المتحف اليوم."
BYTES = "".join(f"\\'{byte:02x}" for byte in ARABIC.encode("cp1256"))
FONTS = r"{\fonttbl{\f0\fcharset0 Times;}{\f1\fcharset178 Arial;}}"


def read_body(body):
    return read("rtf", "{\\rtf1\\ansi" + body + "}")


@pytest.mark.parametrize(
    "body",
    [
        rf"\ansicpg1256 {BYTES}",
        rf"{FONTS}\f1 {BYTES}",
        rf"{FONTS}\ltrch\f0\rtlch\af1 {BYTES}",
        "".join(rf"\u{ord(letter)}?" for letter in ARABIC),
        "".join(rf"\u{ord(letter)}\'3f" for letter in ARABIC),
        r"\uc0" + "".join(rf"\u{ord(letter)} " for letter in ARABIC),
        r"\uc2" + "".join(rf"\u{ord(letter)}\'3f\'3f" for letter in ARABIC),
    ],
    ids=["code page", "font", "right-to-left font", "?", "byte", "no stand-in", "two stand-ins"],
)
def test_arabic_in_every_spelling(body):
    assert prose(read_body(body)) == ARABIC


def test_escapes():
    body = r" Caf\'e9 \{open\} \ldblquote late\rdblquote\~\u-10179?\u-8704? to\-night."
    assert prose(read_body(body)) == "Café {open} “late” 😀 tonight."


def test_title_and_headings_come_from_styles_and_outline_levels():
    document = read_body(
        r"{\stylesheet{\s0 Normal;}{\s1\b heading 1;}{\*\cs9 Strong;}{\s5 Title;}}"
        rf"\pard\s5 Annual report\par\pard\s1 Costs\par\pard {BODY}\par"
        rf"\pard\outlinelevel1 Fuel\par\pard {BODY}\par"
    )
    assert (document.title, headings(document)) == ("Annual report", [("Costs", 1), ("Fuel", 2)])


def test_furniture_notes_pictures_deletions_and_tables_stay_out():
    document = read_body(
        r"{\info{\author Ada}}{\header Harbour Review\par}{\*\generator Pen}"
        r"The fee{\super\chftn{\footnote Net of tax.}} is {\deleted ten}{\pict\bin2 }}}"
        r'{\field{\*\fldinst HYPERLINK "x"}{\fldrslt twelve}} euros.\par'
        rf"\trowd\pard\intbl Oslo\cell Open all year\cell\row\pard {BODY}\par"
    )
    assert prose(document) == f"The fee is twelve euros. {BODY}"


def test_text_box_is_read_once():
    box = rf"{{\shp{{\*\shpinst{{\sp{{\sn fill}}}}{{\shptxt {BODY}\par}}}}{{\shprslt {BODY}}}}}"
    assert prose(read_body(rf" Work starts {box}in May.")) == f"{BODY} Work starts in May."


@pytest.mark.parametrize(
    ("source", "code"),
    [
        (r"{\rtf1 The board", "malformed"),
        (BODY, "malformed"),
        (r"{\rtf1" + "{" * 9000, "too_large"),
    ],
    ids=["truncated", "plain text", "deep"],
)
def test_refusals(source, code):
    assert refusal("rtf", source).code == code
