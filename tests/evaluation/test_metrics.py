import importlib.util
from itertools import combinations, islice

import numpy as np
import pytest
import sacrebleu
from rouge_score.rouge_scorer import RougeScorer
from scipy import stats

import gistmill
from gistmill.errors import DocumentError, SetupError
from gistmill.inputs import Columns
from gistmill.length import Budget
from gistmill.metrics.bleu import bleu, bleu_counts
from gistmill.metrics.oracle import OracleExtractor
from gistmill.metrics.rouge import rouge
from gistmill.metrics.scoring import Scorer
from gistmill.metrics.statistics import SPEED, Bootstrap, Scores
from gistmill.results import Result
from gistmill.training.corpus import Corpus
from gistmill.verifying import Verifier
from producer.evaluating import BERTSCORE_MODEL
from tests.evaluation.samples import extract, prose_of, story
from tests.texts import ARABIC, NEWS

FISHERMAN = "عاد الصياد إلى الميناء"


@pytest.mark.parametrize(
    ("reference", "summary", "expected"),
    [
        (FISHERMAN, FISHERMAN, 100),
        (FISHERMAN, "عاد الصياد إلى البيت", 75),
        (FISHERMAN, "عَادَ الصيّـــاد الى الميناء.", 100),
        ("港口关闭", "港口开放", 50),
        (FISHERMAN, "", 0),
    ],
)
def test_rouge_counts_the_words_of_any_script(reference, summary, expected):
    assert rouge(reference, summary)["rouge1"] == expected


@pytest.mark.parametrize(
    "sentences", [["The dam held.", "Roads stayed open."], ["هل صمد السد؟", "بقيت الطرق مفتوحة."]]
)
def test_rouge_lsum_takes_sentences_one_by_one(sentences):
    scores = rouge(" ".join(sentences), " ".join(reversed(sentences)))
    assert (scores["rougeL"], scores["rougeLsum"]) == (50, 100)


def test_english_rouge_is_the_standard_one():
    reference, summary = NEWS[:600], NEWS[400:1100] + " It's 3.5% of the 1990s' B-52s."
    kinds = ["rouge1", "rouge2", "rougeL"]
    standard = RougeScorer(kinds, use_stemmer=True).score(reference, summary)
    assert rouge(reference, summary, kinds) == {k: 100 * s.fmeasure for k, s in standard.items()}


@pytest.mark.parametrize("corpus", ["elife", "arxiv", "cnndm", "ar_bbc", "ar_france24"])
def test_rouge_agrees_with_the_independent_scorer(shared, corpus):
    specification = importlib.util.spec_from_file_location("score", shared / "tools/score.py")
    specification.loader.exec_module(scorer := importlib.util.module_from_spec(specification))
    for example in islice(Corpus(shared / f"corpora/{corpus}.dev.jsonl.gz", Columns()), 8):
        summary = example.document.text[:900]
        expected = scorer.score([{"id": 0, "summary": example.reference}], {0: summary})
        found = rouge(example.reference, summary, scorer.METRICS)
        assert {kind: round(found[kind], 1) for kind in found}.items() <= expected.items()


def test_bleu_is_sacrebleus_over_the_whole_corpus():
    references = [" ".join(story(seed, 3)) for seed in range(9)]
    summaries = ["", "The", *(" ".join(story(seed, 1 + seed % 4)) for seed in range(2, 9))]
    documents = [Scores({}, bleu_counts(*both)) for both in zip(references, summaries, strict=True)]
    expected = sacrebleu.corpus_bleu(summaries, [references]).score
    assert 0 < expected < 100
    assert Bootstrap(documents)["bleu"].value == pytest.approx(expected)


def test_bleu_parts_arabic_punctuation_from_words():
    assert bleu(bleu_counts(f"نعم، {FISHERMAN}؟", f"نعم ، {FISHERMAN} ؟")) == pytest.approx(100)


@pytest.fixture(scope="module")
def bertscore():
    from gistmill.metrics.bertscore import BertScorer

    return BertScorer(BERTSCORE_MODEL)


def test_bertscore_agrees_with_its_authors_code(bertscore):
    import bert_score

    pairs = [(NEWS[:300], NEWS[300:500]), (ARABIC[:200], ARABIC[150:400]), (FISHERMAN, "A boat.")]
    references, summaries = map(list, zip(*pairs, strict=True))
    _, _, expected = bert_score.score(
        summaries, references, model_type=BERTSCORE_MODEL, num_layers=9, batch_size=1
    )
    found = [bertscore(reference, [summary, "Padding. " * 40])[0] for reference, summary in pairs]
    assert found == pytest.approx((100 * expected).tolist(), abs=0.01)


def test_bertscore_reads_past_the_window_and_gives_nothing_zero(bertscore):
    long = " ".join(story(0, 45))
    same, longer, empty = bertscore(long, [long, f"{long} {ARABIC[:300]}", ""])
    assert (same, empty) == (pytest.approx(100), 0)
    assert longer < 99


def test_a_generator_is_refused_for_bertscore(tmp_path):
    from gistmill.metrics.bertscore import BertScorer

    (tmp_path / "config.json").write_text('{"is_encoder_decoder": true}')
    with pytest.raises(SetupError, match=r"for BERTScore: .* not an encoder"):
        BertScorer(str(tmp_path))


def test_the_interval_is_scipys_percentile_bootstrap():
    values = np.random.default_rng(1).exponential(10, 200)
    expected = stats.bootstrap([values], np.mean, method="percentile", rng=0).confidence_interval
    found = Bootstrap([Scores({"rouge1": value}) for value in values])["rouge1"]
    assert found == pytest.approx((values.mean(), *expected), abs=0.15)


def test_a_small_steady_gain_shows_although_the_intervals_overlap():
    values = np.random.default_rng(1).uniform(10, 60, 50)
    before, after = (Bootstrap([Scores({"r": v + gain}) for v in values]) for gain in (0, 1))
    assert after["r"].low < before["r"].value
    assert after.gain_over(before, "r") == pytest.approx((1, 1, 1))


def test_a_measure_is_averaged_over_the_documents_that_have_it():
    scores = Bootstrap([Scores({"words": 10, "seconds": 0.1}), Scores({"seconds": 0.4})])
    assert scores["words"] == (10, 10, 10)
    assert scores[SPEED].value == pytest.approx(4)


def test_the_oracle_finds_the_best_pair_and_stops_there():
    prose = prose_of(" ".join(sentences := story(3, 12)))
    reference = f"{sentences[9]} {sentences[2]}"
    ranking = OracleExtractor(reference).rank(prose)

    def value(chosen):
        return sum(rouge(reference, " ".join(sentences[s] for s in chosen)).values())

    assert ranking.select(Budget(500)) == [*max(combinations(range(12), 2), key=value)] == [2, 9]
    assert ranking.select(Budget(15)) in ([2], [9])
    assert len(OracleExtractor("؟").rank(prose).select(Budget(500))) == 1


def test_new_ngrams_and_support_come_from_the_results_sentences():
    text = "The red boat sank at dawn. Nobody was hurt in the storm. Divers found it."
    result = extract(text, "lead", sentences=2)
    result.sentences[0].text, result.sentences[0].support = "The blue boat sank at dawn.", 0.2
    failed = Result.failed(DocumentError("crashed", "it crashed"))
    done, zero = Scorer(Verifier()).score(prose_of(text).document, "A boat sank.", [result, failed])
    shares = [done.values[key] for key in ("new_1grams", "new_2grams", "new_3grams", "supported")]
    assert shares == pytest.approx([100 / 12, 200 / 10, 200 / 8, 50])
    assert zero.values == dict.fromkeys(["rouge1", "rouge2", "rougeL", "rougeLsum", "bleu"], 0)


def test_sentences_that_nothing_checked_are_checked_when_scored(stub):
    stub(lambda text: f"{text.partition('. ')[0]}. It will cover 77 kilometres.")
    result = gistmill.summarize(NEWS, checker="none")
    assert "77 kilometres" in result.summary
    (scores,) = Scorer(Verifier(checker="lexical")).score(prose_of(NEWS).document, NEWS, [result])
    count = len(result.sentences)
    assert scores.values["supported"] == pytest.approx(100 * (count - 1) / count)
