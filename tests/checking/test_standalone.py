"""Summaries that read on their own."""

import pytest

import gistmill
from gistmill.language.tidying import as_opening, tidy
from tests.texts import minutes


@pytest.mark.parametrize(
    ("sentence", "opening"),
    [
        ("However, Reddy disagreed.", "Reddy disagreed."),
        ("But the pier is late.", "The pier is late."),
        ("In contrast, mRNA levels fell.", "mRNA levels fell."),
        ("Yet another pier is late.", "Yet another pier is late."),
        ("So far, none is late.", "So far, none is late."),
        ("ومع ذلك، تأخر القطار.", "تأخر القطار."),
        ("من جهته، قال الوزير إن القطار تأخر.", "قال الوزير إن القطار تأخر."),
        ("وقال الوزير إن القطار تأخر.", "قال الوزير إن القطار تأخر."),
        ("وصل القطار متأخرا.", "وصل القطار متأخرا."),
        ("والد الطفل وصل.", "والد الطفل وصل."),
    ],
)
def test_an_opening_answers_nothing(sentence, opening):
    assert as_opening(sentence) == opening


@pytest.mark.parametrize(
    "dateline",
    [
        "LONDON (Reuters) - ",
        "WASHINGTON — ",
        "NEW YORK, March 3 -- ",
        "(Billboard)",
        "دبي (رويترز) - ",
    ],
)
def test_a_dateline_is_cut(dateline):
    assert tidy(f"{dateline}The pier opened.") == "The pier opened."


@pytest.mark.parametrize(
    "promotion",
    [
        "Click here for more on the new pier.",
        "READ MORE: The pier that took ten years.",
        "Follow us on Twitter for news of the pier.",
        "Our harbour desk contributed to this report.",
        "اضغط هنا لمشاهدة صور الرصيف الجديد.",
        "يمكنكم استلام إشعارات بأهم الأخبار عبر التطبيق.",
    ],
)
def test_a_publishers_aside_is_never_quoted(promotion):
    text = f"The pier opened on Monday. {promotion} Ferries will use it from June."
    summary = gistmill.summarize(text, mode="extractive").summary
    assert summary == "The pier opened on Monday. Ferries will use it from June."


def test_a_summary_does_not_open_by_looking_back():
    long_opening = "The harbour board, " + "after much talk, " * 12 + "met."
    text = f"{long_opening} This was its last meeting. {minutes(30)}"
    result = gistmill.summarize(text, mode="extractive", extractor="lead", words=30)
    assert "last meeting" not in result.summary
    assert len(result.summary.split()) > 15


def test_a_sentence_about_a_figure_is_not_chosen():
    text = f"The scheme in Figure 6A shows the agenda under each item. {minutes(30)}"
    assert "Figure" not in gistmill.summarize(text, mode="extractive", words=300).summary


@pytest.mark.parametrize("lead_in", ["(a) ", "2) ", "As shown in Figures 3 and 4, "])
def test_a_list_mark_or_a_pointer_is_cut(lead_in):
    assert tidy(f"{lead_in}the pier opened.") == "The pier opened."


def test_a_cut_leaves_the_citation_on_the_original_span():
    sentence = "However, leaks fell sharply (Berg et al., 2010; Figure 2B)."
    (first, *_) = gistmill.summarize(
        f"{sentence} {minutes(30)}", mode="extractive", extractor="lead"
    ).sentences
    assert (first.text, first.citations[0].text) == ("Leaks fell sharply.", sentence)
