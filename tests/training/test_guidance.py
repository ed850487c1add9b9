import pytest

import gistmill
from gistmill import SetupError
from gistmill.cards import Card, read_card
from gistmill.engine.decoding import Batch
from gistmill.extractors import load_extractor
from gistmill.generators.pretrained import Vocabulary, load_pretrained
from gistmill.guidance import InputFormat
from gistmill.training.adapter import pairs_of
from tests.texts import ARABIC, NEWS, minutes

FORMAT = {
    "is_guided": True,
    "extract_words": 60,
    "summary_words": 30,
    "max_tokens": 150,
    "languages": ["ar", "en"],
    "domains": ["Law", "news"],
}


@pytest.fixture
def shown(stub, tmp_path, monkeypatch):
    """The inputs that a model with this format is given, and the result."""
    monkeypatch.setattr("gistmill.writing.can_read", lambda *_: True)

    def summarize(text, answer=lambda text: text, options=None, **changes):
        (tmp_path / "config.json").write_text("{}")
        Card(kind="model", input=InputFormat(**FORMAT | changes)).save(tmp_path)
        generator = stub(answer)
        options = {"extractor": "lead", "checker": "lexical", **(options or {})}
        return generator.inputs, gistmill.summarize(text, model=tmp_path, **options)

    return summarize


def test_the_input_has_a_domain_keywords_an_extract_and_the_article(shown):
    (text,), result = shown(NEWS, max_tokens=1000)
    extract = gistmill.summarize(NEWS, mode="extractive", extractor="lead", words=60).summary
    guidance = f"summarize: <news> keywords: {' '.join(result.keywords)} extract: {extract}"
    assert text.startswith(f"{guidance} article: {extract[:40]}")
    assert text.endswith(NEWS.split()[-1])
    assert shown(NEWS, is_guided=False)[0] == [extract]


def test_the_article_is_cut_before_the_guidance_is(shown):
    (whole,), _ = shown(NEWS, max_tokens=1000)
    guidance = whole.partition(" article: ")[0].split()
    for limit in (len(guidance) + 50, len(guidance) + 2, len(guidance) - 10):
        (text,), result = shown(NEWS, max_tokens=limit)
        assert len(text.split()) == limit
        assert text.split()[:-1] == whole.split()[: limit - 1]  # the last stands for </s>
        is_reported = "scaffold_truncated" in [note.code for note in result.notes]
        assert is_reported == (limit < len(guidance))


def test_a_sentence_drawn_from_the_article_is_cited_and_passes_the_check(shown):
    text = minutes(40)
    seventh = text.replace("\n\n", " ").split(". ")[6] + "."
    (given,), result = shown(text, lambda _: seventh)
    assert seventh not in given.partition(" article: ")[0]
    assert [s.citations[0].text for s in result.sentences if s.origin == "generated"] == [seventh]


def test_the_domain_is_always_one_that_the_model_has_seen(shown):
    assert "<Law>" in shown(NEWS, domains=["Law", "tax"])[0][0]
    assert "<Law>" in shown(NEWS, options={"domain": "law"})[0][0]
    with pytest.raises(SetupError, match="trained on Law, news, not sport"):
        shown(NEWS, options={"domain": "sport"})
    with pytest.raises(SetupError, match="--guided"):
        gistmill.Summarizer(domain="news")


def test_a_model_of_folded_arabic_reads_folded_arabic_and_cites_the_original(shown):
    assert "أ" in shown(ARABIC)[0][0]
    (text,), result = shown(ARABIC, lambda text: text.partition("extract: ")[2], is_folded=True)
    assert not set(text) & set("أإآ،")
    assert all(c.text in ARABIC for sentence in result.sentences for c in sentence.citations)


def test_the_length_is_the_models_own_and_a_longer_one_is_written_in_parts(shown):
    inputs, result = shown(minutes(400))
    assert (len(inputs), result.metrics.summary_words <= 30) == (1, True)
    inputs, result = shown(minutes(400), options={"words": 120})
    assert len(set(inputs)) == 4
    assert 100 < result.metrics.summary_words <= 120


def test_a_model_is_given_in_use_the_very_tokens_of_its_training(
    adapter, bart, splits, monkeypatch
):
    given, add = [], Batch.add
    monkeypatch.setattr(Batch, "add", lambda *a: given.append(a[2]) or add(*a))
    for example in splits.dev:
        gistmill.summarize(example.document, adapter=adapter, words=10, checker="none")
    model, tokenizer = load_pretrained(bart)
    vocabulary = Vocabulary(model.config, tokenizer)
    pairs = pairs_of(splits.dev, load_extractor("learned"), read_card(adapter).input, vocabulary)
    assert given == [pair.source for pair in pairs]
