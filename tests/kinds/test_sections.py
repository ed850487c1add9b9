import csv
import io
import json
import re

import pytest

import gistmill
from gistmill.options import Recipe
from gistmill.results import Result
from producer.formats import choose_format
from tests.texts import ARABIC, NEWS, STUDY, minutes


@pytest.fixture
def outline(tmp_path):
    def summarize(*blocks, mode="extractive", **options):
        (path := tmp_path / "book.md").write_text("\n\n".join(blocks), encoding="utf-8")
        return gistmill.summarize(path, by_section=True, mode=mode, **options)

    return summarize


def headings(result):
    return [section.heading for section in result.sections]


def test_each_main_section_cites_itself_and_the_overall_summary_is_unchanged():
    result = gistmill.summarize(STUDY, mode="extractive", by_section=True)
    assert result.sentences == gistmill.summarize(STUDY, mode="extractive").sentences
    document = gistmill.read(STUDY)
    main = [s.heading for s in document.sections if s.level == 1 and s.heading and s.role.is_body]
    assert headings(result) == main != []
    for section in result.sections:
        for [cited] in (sentence.citations for sentence in section.sentences):
            assert section.start <= cited.start < cited.end <= section.end
            assert document.text[cited.start : cited.end] == cited.text


def test_a_wrapping_heading_gives_way_to_its_chapters(outline):
    chapters = [f"## {name}\n\n{minutes(20, seed)}" for seed, name in enumerate("ABC")]
    subsection = f"### Detail\n\n{minutes(10, 7)}"
    blocks = ["# Title", "# Preface", "A word first.", "# Book", *chapters, subsection]
    assert headings(outline(*blocks)) == ["Preface", "A", "B", "C"]


def test_a_long_lead_in_has_a_summary_and_a_byline_none(outline):
    chapters = ["## أولا", ARABIC, "## ثانيا", minutes(20)]
    assert headings(outline("By the clerk.", *chapters)) == ["أولا", "ثانيا"]
    assert headings(outline(minutes(20, 1), *chapters)) == [None, "أولا", "ثانيا"]


def test_without_headings_it_says_so(outline):
    result = outline(NEWS)
    assert (result.sections, [note.code for note in result.notes]) == ([], ["no_sections"])


@pytest.mark.parametrize("words", [15, 40, 2000])
def test_a_length_bounds_every_summary_and_quotes_no_section_whole(outline, words):
    result = outline("## A", minutes(100), "## B", minutes(100), words=words)
    lengths = [len(section.summary.split()) for section in result.sections]
    assert len(lengths) == 2
    most = min(words, round(len(minutes(100).split()) / 4))
    assert all(most - 13 <= length <= most for length in lengths)


def test_the_model_writes_each_section_from_its_own_text(outline, stub):
    stub(lambda text: text.split(". ")[0].replace(" of the agenda", "") + ".")
    chapters = [f"## Part {seed}\n\n{minutes(30, seed)}" for seed in range(6)]
    result = outline(*chapters, "## End", "It closed.", mode="abstractive", checker="lexical")
    assert result.method.mode == "abstractive"
    assert result.metrics.sentences_written >= 7
    for seed, section in enumerate(result.sections[:6]):
        assert "generated" in {sentence.origin for sentence in section.sentences}
        assert set(re.findall(r"item (\d)-", section.summary)) == {str(seed)}
    assert result.sections[6].summary == "It closed."


@pytest.mark.parametrize("name", ["text", "markdown", "html", "jsonl", "csv"])
def test_every_format_shows_the_sections(outline, name):
    result = outline("## First", minutes(30), "## Second \\<b\\>", "The boiler burst.")
    shown = choose_format(name, None).render(result.named("book", "book.md"))
    if name == "csv":
        [cells] = csv.reader(io.StringIO(shown))
        shown = cells[5]
    assert "The boiler burst." in shown[shown.rindex("First") :]
    assert ("Second <b>" in shown) == (name not in ("markdown", "html"))
    if name == "html":
        numbers = list(map(int, re.findall(r'data-sentence="(\d+)"', shown)))
        assert numbers == list(range(1, len(result.all_sentences) + 1))


def test_the_workers_give_what_the_library_gives(cli):
    options = ["--mode", "extractive", "--format", "jsonl", "--by-section", "--focus", "sensors"]
    stored = Result.model_validate_json(cli("summarize", STUDY, *options).stdout)
    direct = gistmill.summarize(STUDY, mode="extractive", by_section=True, focus="sensors")
    assert (stored.summary, stored.sections) == (direct.summary, direct.sections)
    assert stored.sections


def test_what_was_stored_without_these_fields_still_loads():
    recipe = {"options": {"words": 9}, "checkpoint": None, "extractor_hash": None, "code": "0"}
    assert not Recipe.model_validate_json(json.dumps(recipe)).options.by_section
    assert "sections" not in Result.model_validate_json('{"summary": "A."}').model_dump()
