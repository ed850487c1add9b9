import pytest

from gistmill.document import Role
from tests.readers.markup_samples import headings, prose, read, refusal


def article(body, front="", back="", doctype=""):
    return f"""<?xml version="1.0"?>{doctype}<article><front><article-meta><title-group>
        <article-title>Mud and <italic>Gadus</italic></article-title></title-group>
        <contrib>Ada Okoro</contrib>{front}</article-meta></front>
        <body>{body}</body>{back}</article>"""


def cite(label):
    return f'<xref ref-type="bibr">{label}</xref>'


def test_abstract_body_and_back_matter():
    document = read(
        "jats",
        article(
            """<p>Harbours silt up.</p><sec><label>2</label><title>Results</title>
            <sec><title>Cod</title><p>Stocks <fig><caption><title>Cod.</title><p>By year.</p>
            </caption></fig>fell.</p></sec></sec>""",
            front="""<abstract abstract-type="teaser"><p>Read all about the cod.</p></abstract>
            <abstract><sec><title>Aim</title><p>We counted.</p></sec></abstract>""",
            back="""<back><ack><p>We thank the crew.</p></ack><ref-list><ref>Berg. Mud.</ref>
            </ref-list></back><sub-article><body><p>Please revise.</p></body></sub-article>""",
        ),
    )
    assert document.title == "Mud and Gadus"
    assert prose(document) == "We counted. Harbours silt up. Stocks fell."
    assert headings(document)[:5] == [
        ("Abstract", 1),
        ("Aim", 2),
        ("Main text", 1),
        ("Results", 1),
        ("Cod", 2),
    ]
    roles = [document.section_at(span.start).role for span in document.sentences]
    assert roles == [Role.ABSTRACT, Role.OTHER, Role.RESULTS]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (f"Stocks fell [{cite(1)},{cite(2)}–{cite(4)}].", "Stocks fell."),
        (f"Stocks{cite(1)} fell.<sup>{cite(2)},{cite(3)}</sup>", "Stocks fell."),
        (f"Stocks fell {cite('[1]')}, {cite('[2]')}, then rose.", "Stocks fell, then rose."),
        (f"Stocks fell, as shown in [{cite(3)}].", "Stocks fell, as shown in [3]."),
        (f"Stocks fell ({cite('Berg, 1987')}).", "Stocks fell (Berg, 1987)."),
    ],
)
def test_citations(source, expected):
    assert prose(read("jats", article(f"<p>{source}</p>"))) == expected


def test_formula_given_twice_is_read_once():
    formula = (
        "<alternatives><tex-math>$n^2$</tex-math><math><msup><mi>n</mi><mn>2</mn></msup></math>"
    )
    body = f"<p>The cost is <inline-formula>{formula}</alternatives></inline-formula> steps.</p>"
    assert prose(read("jats", article(body))) == "The cost is n² steps."


def test_named_characters_are_spelt_out_and_no_file_is_opened(tmp_path):
    (tmp_path / "private.txt").write_text("private words")
    (tmp_path / "broken.dtd").write_text("<!this would fail to parse")
    doctype = f"""<!DOCTYPE article SYSTEM "{tmp_path}/broken.dtd" [
        <!ENTITY outside SYSTEM "{tmp_path}/private.txt">]>"""
    source = article("<p>Stocks&nbsp;fell&outside; &mdash; fast.</p>", doctype=doctype)
    assert prose(read("jats", source)) == "Stocks fell — fast."


def test_article_in_an_envelope():
    source = "<pmc-articleset><article><body><p>Stocks fell.</p></body></article></pmc-articleset>"
    assert prose(read("jats", source)) == "Stocks fell."


@pytest.mark.parametrize(
    ("source", "code"),
    [("<invoice><total>9</total></invoice>", "unsupported_format"), ("<article><bo", "malformed")],
)
def test_refusals(source, code):
    assert refusal("jats", source).code == code
