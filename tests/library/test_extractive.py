import subprocess
import sys
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gistmill
from gistmill import DocumentError, SetupError
from gistmill.length import default_words
from tests.texts import ARABIC, NEWS, STUDY, minutes

FLOOD = "Rain fell. Roads flooded. Schools shut. Buses stopped."
both_extractors = pytest.mark.parametrize("extractor", ["learned", "lead"])


def extract(document, **options):
    return gistmill.summarize(document, mode="extractive", **options)


def codes(result):
    return [note.code for note in result.notes]


@both_extractors
@pytest.mark.parametrize("more", ["", " Nobody knows why. The key is lost. We wait outside."])
def test_a_repeated_sentence_is_given_once(extractor, more):
    result = extract("The gate is shut. " * 4 + more, sentences=2, extractor=extractor)
    texts = [sentence.text for sentence in result.sentences]
    assert len(texts) == len(set(texts)) == (2 if more else 1)


@both_extractors
@pytest.mark.parametrize(
    ("length", "count"), [({"ratio": 0.1}, 1), ({"sentences": 3}, 3), ({"sentences": 9}, 4)]
)
def test_the_length_asked_for_comes_back(extractor, length, count):
    result = extract(FLOOD, extractor=extractor, **length)
    assert len(result.sentences) == count
    assert all(sentence.text in FLOOD for sentence in result.sentences)


@both_extractors
@given(words=st.integers(1, 1500), text=st.sampled_from([NEWS, ARABIC, minutes(300)]))
@settings(max_examples=40)
def test_summaries_keep_to_their_words_and_cite_the_given_text(extractor, words, text):
    result = extract(text, words=words, extractor=extractor)
    assert 0 < len(result.summary.split()) == result.metrics.summary_words <= words
    assert result.metrics.summary_words >= min(words, result.metrics.source_words) - 30
    citations = [citation for sentence in result.sentences for citation in sentence.citations]
    assert len(citations) == len(result.sentences)
    assert all(text[c.start : c.end] == c.text for c in citations)
    assert citations == sorted(citations, key=lambda citation: citation.start)


@given(count=st.integers(1, 120))
@settings(max_examples=20)
def test_any_number_of_sentences_can_be_asked_for(count):
    assert len(extract(minutes(150), sentences=count).sentences) == count


@given(st.text(max_size=300), st.integers(1, 12))
def test_any_text_gives_a_summary_or_a_coded_error(text, words):
    try:
        assert 0 < len(extract(text, words=words).summary.split()) <= words
    except DocumentError as error:
        assert error.code in ("empty", "no_prose")


def test_a_transcript_without_stops_is_summarized():
    talk = minutes(170).replace(".", "").replace("\n\n", " ").lower()
    assert 25 <= len(extract(talk, words=60).summary.split()) <= 60


def test_a_sentence_too_long_for_the_limit_is_shortened_at_a_clause():
    result = extract(
        "The council approved the new pier on Monday, although several members said that the "
        "money should have gone to the repair of the sea wall.",
        words=12,
    )
    assert result.summary == "The council approved the new pier on Monday."
    assert codes(result) == ["shortened"]


def test_a_quote_keeps_its_vowel_marks():
    sentence = "وصل المُدَرِّس إلى المـــدرسة مبكرا هذا الصباح."
    assert extract(f"{sentence} {ARABIC * 2}", extractor="lead").sentences[0].text == sentence


@pytest.mark.parametrize("heading", ["Conclusion", "Decision", "Any other business"])
def test_the_last_section_of_a_long_document_is_reached(heading):
    result = extract(f"{minutes(500)}\n\n{heading}\n\nThe plant will close in May.")
    assert result.summary.endswith("The plant will close in May.")


@pytest.mark.parametrize("heading", ["Abstract\n\n", "Executive Summary\n\n", "Abstract: "])
def test_the_authors_own_summary_is_used(heading):
    own = (
        "Sleeper services are coming back at public expense. Cheap beds should fill them. "
        "Engineering works remain the main threat to the plan."
    )
    text = f"{heading}{own}\n\nIntroduction\n\n{NEWS}"
    assert extract(text, words=25).summary == own
    assert extract(text, words=70).summary.startswith(own)


def test_a_paraphrase_is_not_chosen_beside_its_original():
    twin = "Overnight trains will run again between the capital and the southern coast next June."
    summary = extract(NEWS.replace("One train", f"{twin} One train"), words=80).summary
    assert summary.count("Overnight trains") == 1


def test_a_long_summary_draws_on_the_whole_book():
    book = "\n\n".join(minutes(200, seed) for seed in range(10))
    starts = [sentence.citations[0].start for sentence in extract(book, words=2000).sentences]
    assert len({5 * start // len(book) for start in starts}) == 5


def test_memory_grows_in_step_with_the_length():
    def peak(text):
        tracemalloc.start()
        extract(text)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(minutes(50_000)) < min(13 * peak(minutes(5000)), 500e6)


def test_the_default_length_follows_the_document():
    assert [default_words(words) for words in (20, 600, 6500, 10**6)] == [55, 55, 180, 400]


def test_keywords_name_the_subject():
    assert {"sensors", "leaks"} <= set(extract(STUDY).keywords)
    assert "محطة" in extract(ARABIC).keywords


def test_extraction_needs_no_torch():
    script = (
        "import sys, gistmill; gistmill.summarize(sys.argv[1], mode='extractive');"
        "assert not {'torch', 'transformers', 'huggingface_hub', 'sqlalchemy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, NEWS], check=True)


def test_a_string_is_never_a_path():
    assert extract("README.md").summary == "README.md"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"words": 0}, "words: .* 1"),
        ({"words": 9, "ratio": 0.5}, "only one of"),
        ({"wrods": 9}, "wrods: no such option"),
        ({"extractor": "best"}, "learned, lead"),
        ({"language": "Klingonese"}, "a code such as"),
    ],
)
def test_wrong_options_are_explained(options, message):
    with pytest.raises(SetupError, match=message):
        extract(NEWS, **options)


def test_the_lead_in_to_a_list_is_not_quoted_alone():
    lead_in = "Overnight trains will run again between the capital and these coast towns:"
    assert "these coast towns" not in extract(f"{lead_in}\n\n{NEWS}").summary
