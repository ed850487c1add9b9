import time

import pytest

from gistmill.document import Role
from tests.readers.markup_samples import headings, prose, read, refusal

BODY = "The tide came in early."


@pytest.mark.parametrize(
    "opening",
    [
        "# Tides: a guide\n",
        "Tides: a guide\n=====\n",
        '---\ntitle: "Tides: a guide"\nauthor: Ada\n---\n',
        "---\ntitle: Tides: a guide\n---\n",
        '+++\ntitle = "Tides: a guide"\n+++\n',
        "% Tides: a guide\n% Ada Okoro\n",
        '<h1 align="center">Tides: a guide</h1>\n',
    ],
)
def test_title_is_found_and_is_neither_prose_nor_a_section(opening):
    document = read("markdown", f"{opening}\n## Spring\n\n{BODY}\n")
    assert document.title == "Tides: a guide"
    assert headings(document) == [("Spring", 1)]
    assert prose(document) == BODY


def test_one_of_several_top_headings_is_no_title():
    document = read(
        "markdown", f"# Spring\n\n{BODY}\n\n## Neap {{#neap}}\n\n{BODY}\n\n# Ebb\n\n{BODY}"
    )
    assert document.title is None
    assert headings(document) == [("Spring", 1), ("Neap", 2), ("Ebb", 1)]


@pytest.mark.parametrize(
    "aside",
    [
        "```\nThis listing reads like prose.\n```",
        "    This listing reads like prose.",
        "| Port | Note |\n|---|---|\n| Oslo | This cell reads like prose. |",
        "  Port   Note\n  ------ ------\n  Oslo   This cell reads like prose.\n\n: Ports by size",
        "$$\nheight = amplitude \\cos t\n$$",
        "[^1]: This footnote reads like prose.",
        "<!-- This comment reads like prose. -->",
        "- [Spring tides](#spring)\n- [Neap tides](#neap)",
        "![A picture of the bay](bay.png)",
        "{% include banner.html %}",
    ],
)
def test_what_is_not_prose_stays_out(aside):
    assert prose(read("markdown", f"{BODY}\n\n{aside}\n\n{BODY}")) == f"{BODY} {BODY}"


def test_inline_markup_leaves_only_its_text():
    source = (
        "The *tide*[^1] cost $5 or $6 at [the\nquay](http://example.org) &amp; `bay`.\n\n[^1]: A."
    )
    assert prose(read("markdown", source)) == "The tide cost $5 or $6 at the quay & bay."


def test_text_between_two_rules_is_not_front_matter():
    assert "rose early" in read("markdown", f"---\nThe sun rose early\n---\n\n{BODY}").text


def test_abstract_in_front_matter_does_not_take_in_the_body():
    document = read("markdown", f"---\nabstract: Tides vary.\n---\n\n{BODY}")
    roles = [document.section_at(span.start).role for span in document.sentences]
    assert roles == [Role.ABSTRACT, Role.OTHER]


def test_deep_nesting_is_refused_rather_than_dropped():
    assert "nested" in refusal("markdown", f"{BODY}\n\n{'>' * 500} Deep words.").message


def test_exponents_are_raised():
    assert prose(read("markdown", "It holds 10^6^ m^3^ in all.")) == "It holds 10⁶ m³ in all."


@pytest.mark.parametrize("opening", ["[^", "^["])
def test_unclosed_notes_take_linear_time(opening):
    started = time.process_time()
    assert prose(read("markdown", f"{BODY}\n\n{opening * 10_000}")) == BODY
    assert time.process_time() - started < 4
