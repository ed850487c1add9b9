import tracemalloc
from itertools import islice
from statistics import fmean

import numpy as np
import pytest
from scipy.optimize import minimize

from gistmill.extractors import load_extractor
from gistmill.extractors.graphs import DAMPING, pagerank
from gistmill.extractors.lead import PlainRanking
from gistmill.extractors.reconstruction import keyword_vectors
from gistmill.extractors.reconstruction.solvers import GAP, GROUP, L1, solve_group, solve_l1
from gistmill.extractors.stretches import stretches
from gistmill.inputs import Columns
from gistmill.length import Budget
from gistmill.metrics.rouge import rouge
from gistmill.prose import Prose
from gistmill.training.corpus import Corpus
from tests.evaluation.samples import extract, l1_objective, l1_one_by_one, prose_of, story
from tests.texts import ARABIC, NEWS, STUDY

SPARSE = ["sparse-l1", "group-sparse"]
NAMES = [*SPARSE, "lexrank", "textrank"]


def random_case(seed, objective):
    """With two equal sentences and an empty one, and a penalty that some rows overcome."""
    generator = np.random.default_rng(seed)
    vectors = generator.uniform(0.2, 2, (7, 8)) * (generator.random((7, 8)) < 0.5)
    vectors[:, 5], vectors[:, 7] = vectors[:, 2], 0
    return vectors, generator.uniform(0.05, 0.8) * objective.thresholds(vectors).max()


def assert_allowed(weights):
    assert weights.min() >= 0
    assert weights.any()
    assert not weights.diagonal().any()


@pytest.mark.parametrize("seed", range(12))
def test_l1_reaches_the_minimum_of_one_linear_program_a_sentence(seed):
    vectors, penalty = random_case(seed, L1)
    weights = solve_l1(vectors, penalty)
    assert_allowed(weights)
    minimum = l1_objective(vectors, l1_one_by_one(vectors, penalty), penalty)
    assert l1_objective(vectors, weights, penalty) == pytest.approx(minimum, rel=1e-7)


@pytest.mark.parametrize("seed", range(6))
def test_the_group_norm_reaches_the_minimum_of_a_general_solver(seed):
    vectors, penalty = random_case(seed, GROUP)

    def objective(flat):
        weights = flat.reshape(8, 8)
        errors = vectors @ weights - vectors
        norms = np.sqrt((weights**2).sum(axis=1, keepdims=True) + 1e-12)
        slope = 2 * vectors.T @ errors + penalty * weights / norms
        return (errors**2).sum() + penalty * norms.sum(), slope.ravel()

    bounds = [(0, 0 if own else None) for own in np.eye(8).ravel()]
    general = minimize(objective, np.full(64, 0.1), jac=True, bounds=bounds, tol=1e-13)
    weights = solve_group(vectors, penalty)
    assert_allowed(weights)
    assert objective(weights.ravel())[0] == pytest.approx(general.fun, rel=GAP)


@pytest.mark.parametrize("objective", [L1, GROUP])
def test_the_largest_threshold_is_where_the_last_row_vanishes(objective):
    vectors, _ = random_case(0, objective)
    largest = objective.thresholds(vectors).max()
    assert objective.solve(vectors, 0.99 * largest).any()
    assert not objective.solve(vectors, 1.01 * largest).any()


def test_l1_resists_an_outlier_word_that_turns_the_group_norms_ranking():
    def norms(solve, outlier):
        vectors = np.array(
            [  # one central sentence, three that are like it, and a stray
                [1, 1, 1, 1, 0],
                [1, 1, 1, 0, 0],
                [1, 1, 0, 1, 0],
                [1, 0, 1, 1, 0],
                [0, outlier, 0, 0, 1],
                [0, 0, 0, 0, 1],
                [0, 0, 0, 0, 1],
            ],
            np.float64,
        )
        return np.linalg.norm(solve(vectors, 1.2), axis=1)

    assert norms(solve_l1, 0).argmax() == norms(solve_group, 0).argmax() == 0
    assert norms(solve_group, 30).argmax() == 4
    assert norms(solve_l1, 30).argmax() == 0
    assert norms(solve_l1, 30)[4] == 0
    assert norms(solve_l1, 3000) == pytest.approx(norms(solve_l1, 30), abs=0.05)


@pytest.mark.parametrize("name", SPARSE)
def test_the_penalty_follows_the_scale_of_the_data(name):
    ((_, vectors),) = keyword_vectors(prose_of(STUDY.read_text()))
    weights = load_extractor(name).weights
    norms = [np.linalg.norm(weights(scale * vectors), axis=1) for scale in (1, 2**-6, 2**6)]
    assert np.count_nonzero(norms[0]) >= 5
    assert norms[1] == pytest.approx(norms[0], abs=1e-6)
    assert norms[2] == pytest.approx(norms[0], abs=1e-6)


@pytest.mark.parametrize("name", NAMES)
def test_the_ranking_does_not_follow_the_reading_order(name):
    prose = prose_of(" ".join(story(1, 120)))
    order = load_extractor(name).rank(prose).order
    assert sorted(order) == list(range(120))
    # Rows of zeros, left as they came, would nearly all be followed by a later sentence.
    assert np.mean(np.diff(order) > 0) < 0.65


@pytest.mark.parametrize("name", NAMES)
def test_sentences_on_the_main_topic_come_before_strays(name):
    sentences = [
        "Tickets for a concert sold quickly.",
        "Bakers prefer rye.",
        "A flood closed one bridge on Monday.",
        "Parents heard that the flood closed a school.",
        "The flood closed the bridge and the school.",
        "Engineers checked the bridge beside the school after the flood.",
    ]
    prose = prose_of(" ".join(sentences))
    assert set(load_extractor(name).rank(prose).order[:4]) == {2, 3, 4, 5}


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    "text",
    [
        NEWS,
        ARABIC,
        "The gate is shut. " * 4 + "Rain fell hard. Roads flooded. Schools shut.",
        "It is so. And it was. But not at all. So be it.",
        "Alpha runs. Beta walks. Gamma sleeps. Delta eats.",
    ],
    ids=["english", "arabic", "repeats", "only stop words", "nothing shared"],
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_text_gives_the_sentences_asked_for(name, text):
    assert len({sentence.text for sentence in extract(text, name, sentences=3).sentences}) == 3


def test_pagerank_solves_its_equation():
    links = np.triu(np.random.default_rng(0).random((6, 6)), 1)
    links += links.T
    exact = np.linalg.solve(np.eye(6) - DAMPING * links / links.sum(0), np.full(6, 1 - DAMPING))
    assert pagerank(links) == pytest.approx(exact)


def test_stretches_cover_the_text_and_end_with_sections():
    lengths = [45, 50, 55, 150]
    text = "".join(f"# Part {n}\n\n{' '.join(story(n, k))}\n\n" for n, k in enumerate(lengths))
    runs = list(stretches(prose_of(text), 50))
    assert np.concatenate(runs).tolist() == list(range(300))
    assert [len(run) for run in runs] == [45, 50, 55, 50, 50, 50]


@pytest.mark.parametrize("name", NAMES)
def test_a_book_is_ranked_by_stretches_in_bounded_memory(name):
    prose = prose_of(" ".join(story(0, 4000)))
    extractor = load_extractor(name)
    tracemalloc.start()
    best = extractor.rank(prose).order[:100]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4000**2 * 8 / 2  # half of one matrix over all the sentences
    assert set(best // 1000) == {0, 1, 2, 3}


def test_every_extractor_beats_random_sentences_on_papers(shared):
    papers = list(islice(Corpus(shared / "corpora/elife.dev.jsonl.gz", Columns()), 20))
    proses = [Prose(paper.document) for paper in papers]
    generator = np.random.default_rng(0)

    def score(rank):
        summaries = (" ".join(p.sentences[s] for s in rank(p).select(Budget(160))) for p in proses)
        pairs = zip(papers, summaries, strict=True)
        return fmean(rouge(paper.reference, s, ["rouge1"])["rouge1"] for paper, s in pairs)

    chance = fmean(
        score(lambda p: PlainRanking(p, generator.permutation(len(p)))) for _ in range(5)
    )
    assert [name for name in NAMES if score(load_extractor(name).rank) < chance + 2] == []
