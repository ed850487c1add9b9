"""Layout: reading order, paragraphs, headings, and what is kept out of the prose."""

import pytest

from gistmill.document import Role
from gistmill.outline import Kind
from gistmill.readers import Content
from gistmill.readers.pdf import read_pdf
from tests.readers.pdf_builder import Glyphs, Stroke, Text, build_pdf, column

OPENING = [
    "The harbour wall was built in a hurry after the great storm, and it has",
    "needed repairs in almost every winter since then, at a growing cost to",
    "the town and to the boats that shelter behind it.",
]
CLOSING = [
    "Engineers now advise a new wall further out to sea, which would also",
    "make room for the larger ferries that the islands have been asking for",
    "since the old ones were sold.",
]


def read(*pages, **options):
    return Content("pdf", build_pdf(*pages, **options)).read()


def prose(*pages, **options):
    document = read(*pages, **options)
    return [document.slice(span) for span in document.paragraphs]


def headings(document):
    return [(section.heading, section.level) for section in document.sections if section.heading]


def across(*columns):
    return [line for row in zip(*columns, strict=True) for line in row]


@pytest.mark.parametrize(
    "draw",
    [lambda left, right: left + right, lambda left, right: right + left, across],
    ids=["left first", "right first", "across the page"],
)
def test_columns_are_read_one_after_the_other(draw):
    left = column("The river rose", "during the night.")
    right = column("Crews closed", "both bridges.", x=320)
    assert prose(draw(left, right)) == [
        "The river rose during the night.",
        "Crews closed both bridges.",
    ]


def test_narrow_gutters_divide_three_columns_under_a_title():
    texts = [
        ("the first wall fell", "in the night, and a", "second one fell the"),
        ("next morning, so the", "crews had to close", "both of the bridges"),
        ("until the water had", "gone down again on", "the following day."),
    ]
    columns = [column(*lines, x=72 + 130 * i, font="code") for i, lines in enumerate(texts)]
    title = Text("The Night of the Great Flood in the Harbour", y=160, size=18)
    document = read([*across(*columns), title])
    assert document.title == title.text
    assert [document.slice(s) for s in document.sentences] == [" ".join(sum(texts, ()))]


def test_a_line_that_juts_into_the_gutter_does_not_cut_the_columns():
    wide = "a long formula that is much too wide for its own column here"
    left = column("The left column starts and", "goes on for a while with", wide, "and ends.")
    right = column("The right column has lines", "that run past the formula", x=320, y=206)
    right += column("and on to the very bottom", "of the page.", x=320, y=230)
    assert [text[:9] + text[-9:] for text in prose(left + right)] == [
        "The left and ends.",
        "The rightthe page.",
    ]


def test_a_sentence_runs_on_past_the_header_and_keeps_its_pages():
    bodies = [
        "The meeting opened at nine.",
        "Members heard two reports.",
        "The board approved",
        "the new pier.",
    ]
    pages = [
        [Text("Harbour Review", y=50), Text(str(number), x=530, y=50), Text(body, y=90)]
        for number, body in enumerate(bodies, 1)
    ]
    document = read(*pages)
    assert document.slice(document.sentences[-1]) == "The board approved the new pier."
    assert "Harbour Review" not in document.text
    assert document.page_at(document.text.index("approved")) == 3
    assert document.page_at(document.text.index("the new pier")) == 4


def test_footers_stamps_and_changing_headers_are_dropped():
    pages = [
        [
            Text(header, y=50, size=8),
            *column(*body),
            Text("arXiv:2101.00001v2 [cs.CL] 1 Jan 2021", x=30, y=500, size=20, sideways=True),
            Text(f"Annual report, page {number + 40} of 90", y=750, size=8),
        ]
        for number, (header, body) in enumerate(
            [("Walls", OPENING), ("Walls", CLOSING), ("Ferries", OPENING)]
        )
    ]
    assert read(*pages).text.split() == " ".join(OPENING + CLOSING + OPENING).split()


@pytest.mark.parametrize(
    ("lines", "joined"),
    [
        (
            ["The commit-", "tee met a well-", "known critic."],
            "The committee met a well-known critic.",
        ),
        (["They flew from Soekarno-", "Hatta today."], "They flew from Soekarno-Hatta today."),
        (
            ["They compared the pre-", "and post-war era."],
            "They compared the pre- and post-war era.",
        ),
        (["A co-op is open, as each co-", "op is."], "A co-op is open, as each co-op is."),
        (["The water was much high-", "er than before."], "The water was much higher than before."),
        (["It was built in 1914–", "1918 by hand."], "It was built in 1914–1918 by hand."),
    ],
)
def test_line_end_hyphens_are_mended_and_real_ones_kept(lines, joined):
    assert prose(column(*lines)) == [joined]


def test_ligatures_are_spelt_out():
    glyphs = [*"The ", "ﬁ", *"rst o", "ﬃ", *"ce has 40 m² of space."]
    assert prose([Glyphs(glyphs)]) == ["The first office has 40 m² of space."]


@pytest.mark.parametrize(
    "note",
    [
        [Text("1 The storm of 1953 is meant, not the later one.", y=700, size=8)],
        [Stroke(688, right=200), Text("1 The storm of 1953 is meant, not the later one.", y=700)],
    ],
    ids=["in small type", "under a rule"],
)
def test_a_paragraph_runs_on_past_a_footnote_and_a_caption(note):
    caption = Text("Figure 2: The wall as it stood last winter.", y=180, size=9)
    document = read([*column(*OPENING[:2], y=640), *note], [caption, *column(OPENING[2], y=220)])
    assert [document.slice(span) for span in document.paragraphs] == [" ".join(OPENING)]
    assert "1953" in document.text


def test_a_raised_note_mark_does_not_hide_the_end_of_a_sentence():
    page = [
        Text("The wall fell.", font="code"),
        Text("12", x=156, y=196, size=7, font="code"),
        Text("Nobody was hurt.", x=170, font="code"),
    ]
    assert prose(page) == ["The wall fell. Nobody was hurt."]


def test_indents_and_bullets_start_paragraphs():
    page = [
        *column(
            *OPENING[:2], "the town and to all the many boats that have long sheltered behind it."
        ),
        Text(CLOSING[0], x=86, y=236),
        *column(*CLOSING[1:], "• Raise the old wall", "• Dredge the channel", y=248),
    ]
    assert prose(page)[1:] == [" ".join(CLOSING), "Raise the old wall", "Dredge the channel"]


def test_line_numbers_in_the_margin_are_dropped():
    lines = column(*(OPENING + CLOSING) * 2)
    numbers = column(*map(str, range(101, 113)), x=40)
    assert prose(across(numbers, lines)) == [" ".join(OPENING), " ".join(CLOSING)] * 2


def test_tables_code_formulas_and_contents_are_not_prose():
    table = [
        Text(cell, x, y)
        for y, row in [
            (300, ["The north wall", "It is cracked."]),
            (320, ["The mole", "It holds."]),
        ]
        for x, cell in zip((80, 300), row, strict=True)
    ]
    page = [
        *column("Walls . . . . . . . . . . . . 3", "Ferries . . . . . . . . . . . 9", y=160),
        *column(*OPENING),
        *table,
        *map(Stroke, (288, 308, 328)),
        Text("Table 1. The state of each wall.", y=345),
        Text("print('This is what the program says').", y=380, font="code"),
        Text("c = a + 2b (x - y).", x=250, y=410),
        *column(*CLOSING, y=440),
    ]
    assert prose(page) == [" ".join(OPENING), " ".join(CLOSING)]


def test_prose_between_rules_is_not_a_table():
    left = column(*["words that run on and on in one column"] * 14, "and then stop.")
    right = column(*["More words that fill the other column"] * 14, "and then end.", x=320)
    text = " ".join(prose([*left, *right, *map(Stroke, (100, 180, 700))]))
    assert text == " ".join(line.text for line in left + right)


def test_a_paper_has_a_title_an_abstract_and_nested_headings():
    page = [
        *column("Flood Defences of", "the Lower Harbour", y=100, size=18, font="bold"),
        Text("Jane Okoro, Peter van der Berg", y=150, size=12, font="bold"),
        Text("Abstract", y=180, font="bold"),
        *column(*OPENING),
        Text("1", y=270, size=13, font="bold"),
        Text("The Wall", x=95, y=270, size=13, font="bold"),
        Text("1.1 Its Future", y=295, font="bold"),
        *column(*CLOSING, y=315),
        Text("References", y=380, size=13, font="bold"),
        Text("Okoro, J. (2019). On walls and tides. Journal of Harbours, 4, 1-20.", y=400),
    ]
    document = read(page, title="Microsoft Word - draft3.doc")
    assert document.title == "Flood Defences of the Lower Harbour"
    assert headings(document) == [
        ("Abstract", 1),
        ("1 The Wall", 1),
        ("1.1 Its Future", 2),
        ("References", 1),
    ]
    assert document.section_at(document.sentences[0].start).role is Role.ABSTRACT
    assert [document.slice(s) for s in document.paragraphs] == [
        " ".join(OPENING),
        " ".join(CLOSING),
    ]


def test_a_run_in_abstract_is_a_section():
    page = [
        *column("Abstract. " + OPENING[0], *OPENING[1:]),
        Text("1 Introduction", y=270, size=13, font="bold"),
        *column(*CLOSING, y=290),
    ]
    document = read(page)
    assert headings(document) == [("Abstract", 1), ("1 Introduction", 1)]
    assert document.slice(document.paragraphs[0]) == " ".join(OPENING)


def test_bookmarks_find_headings_that_look_like_text():
    page = [*column(*OPENING), Text("what comes next", y=260), *column(*CLOSING, y=285)]
    assert headings(read(page)) == []
    assert headings(read(page, bookmarks=[("What comes next", 0)])) == [("what comes next", 1)]


def test_headings_in_a_single_font_show_in_their_wording():
    page = [
        Text("Harbour Notes", y=170),
        *column(*OPENING),
        Text("2. A New Wall", y=260),
        *column(*CLOSING, y=285),
    ]
    document = read(page)
    assert (document.title, headings(document)) == ("Harbour Notes", [("2. A New Wall", 1)])


@pytest.mark.parametrize(
    ("stated", "title"), [("Harbour Handbook", "Harbour Handbook"), ("draft_3.docx", None)]
)
def test_metadata_gives_the_title_only_if_it_reads_like_one(stated, title):
    assert read(column(*OPENING), title=stated).title == title


@pytest.mark.parametrize("rotate", [0, 90])
def test_a_page_that_is_set_sideways_is_read(rotate):
    page = [Text(line, 100 + 12 * i, 700, sideways=True) for i, line in enumerate(OPENING)]
    assert prose(page, rotate=rotate) == [" ".join(OPENING)]


def test_the_wavering_sizes_of_a_scanners_text_make_no_headings():
    sizes = [10, 11.6, 9, 10, 8.8, 11.5]
    page = [
        Text(line, y=200 + 13 * i, size=size, invisible=True)
        for i, (line, size) in enumerate(zip(OPENING + CLOSING, sizes, strict=True))
    ]
    outline = read_pdf(build_pdf(page))
    assert {block.kind for block in outline.blocks} == {Kind.PROSE}


def test_the_only_sentence_of_each_page_is_not_taken_for_a_header():
    sentences = [f"Berth {number} is free." for number in (1, 2, 3)]
    assert prose(*([Text(sentence, y=72)] for sentence in sentences)) == sentences


@pytest.mark.parametrize(
    ("base", "raised", "read_as"), [("10", "6", "10⁶"), ("10", "-12", "10⁻¹²"), ("km", "2", "km²")]
)
def test_an_exponent_stays_raised(base, raised, read_as):
    page = [
        Text(f"Of 106 samples, {base}", font="code"),
        Text(raised, x=180, y=196, size=7, font="code"),
        Text("were lost.", x=186 + 4.2 * len(raised), font="code"),
    ]
    assert prose(page) == [f"Of 106 samples, {read_as} were lost."]


def test_a_title_page_has_no_headings_and_a_chapter_has_one():
    cover = [Text("The Harbour Wall", size=24), Text("Maria Okafor", y=500, size=14, font="bold")]
    chapter = [
        Text("Chapter 1", y=100, size=16, font="bold"),
        Text("Winter Storms", y=150, size=20, font="bold"),
        *column(*OPENING),
    ]
    assert headings(read(cover, chapter)) == [("Chapter 1 Winter Storms", 1)]


def test_the_source_of_a_table_is_not_prose():
    page = [*column(*OPENING), Text("Source: the annual reports of the harbour board.", y=300)]
    assert prose(page) == [" ".join(OPENING)]
