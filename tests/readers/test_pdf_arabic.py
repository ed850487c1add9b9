import pytest

from gistmill.readers.pdf import read_pdf
from tests.readers.pdf_builder import Glyphs, build_pdf


def shaped(word):
    """The glyphs of Arabic text from left to right."""
    return list(reversed(word))


def texts(*items):
    return [block.text for block in read_pdf(build_pdf(list(items))).blocks]


@pytest.fixture(params=[False, True], ids=["drawn rightwards", "drawn leftwards"])
def line(request):
    return lambda glyphs, **place: Glyphs(glyphs, drawn_leftwards=request.param, **place)


def test_words_are_in_logical_order_and_numbers_are_not_reversed(line):
    glyphs = [*"2021", *shaped(" زائرا عام "), *"١٢٥", *shaped("وصل ")]
    assert texts(line(glyphs)) == ["وصل ١٢٥ زائرا عام 2021"]


def test_latin_runs_decimals_and_brackets_keep_their_order(line):
    glyphs = [*".(12.5%", *shaped(" بنسبة "), *"Open Office 4)", *shaped("زاد البرنامج ")]
    assert texts(line(glyphs)) == ["زاد البرنامج (Open Office 4 بنسبة 12.5%)."]


def test_arabic_inside_an_english_line_is_in_logical_order(line):
    glyphs = [*"The sign at the gate says ", *shaped("باب البحر"), *" in large letters."]
    assert texts(line(glyphs)) == ["The sign at the gate says باب البحر in large letters."]


@pytest.mark.parametrize(
    ("plain", "with_hamza"), [("لا", "لأ"), ("\ufefc", "\ufef7")], ids=["letters", "shaped"]
)
def test_lam_alef_is_not_swapped(line, plain, with_hamza):
    glyphs = [*shaped("رض"), with_hamza, *shaped("م على ا"), plain, *shaped("الس")]
    assert texts(line(glyphs)) == ["السلام على الأرض"]


def test_shaped_letters_are_folded_but_exponents_are_not(line):
    glyphs = [*"m²", " ", *shaped("\ufed7\ufee0\ufee2")]
    assert texts(line(glyphs)) == ["قلم m²"]


def test_the_right_column_comes_first(line):
    left = [line(shaped("وأغلقت الفرق"), right=280), line(shaped("الجسرين معا."), right=280, y=212)]
    right = [line(shaped("ارتفع ماء النهر")), line(shaped("في أثناء الليل."), y=212)]
    assert texts(*left, *right) == ["ارتفع ماء النهر في أثناء الليل.", "وأغلقت الفرق الجسرين معا."]


def test_slanted_words_stay_apart(line):
    first, second = line(shaped("وصل"), slant=0.3), line(shaped("الوفد"), right=522, slant=0.3)
    assert texts(first, second) == ["وصل الوفد"]


def test_a_gap_before_a_letter_with_nunation_is_no_space(line):
    assert texts(line(shaped("موز")), line(["ا", "عً"], right=521)) == ["موزعًا"]
