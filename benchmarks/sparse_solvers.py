"""The extractors that need no training: their ROUGE, and what the sparse solvers cost.

    python -m benchmarks.sparse_solvers CORPORA

It reads the training splits, since the settings were chosen on the development ones.
Times are CPU time on one thread.
"""

import argparse
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.harness import header, row
from gistmill.extractors import load_extractor
from gistmill.extractors.lead import PlainRanking
from gistmill.extractors.reconstruction import keyword_vectors
from gistmill.inputs import Columns
from gistmill.length import Budget
from gistmill.metrics.rouge import rouge
from gistmill.metrics.statistics import Bootstrap, Scores
from gistmill.prose import Prose
from gistmill.training.corpus import Corpus, Example
from tests.evaluation.samples import l1_objective, l1_one_by_one, prose_of

WORDS = {
    "elife": 160,
    "arxiv": 170,
    "pubmed": 210,
    "scisummnet": 140,
    "cnndm": 55,
    "ar_bbc": 30,
    "ar_france24": 50,
}
SPARSE = ("sparse-l1", "group-sparse")
NAMES = ("lead", "lexrank", "textrank", *SPARSE)
PAPERS, STORIES = 100, 400  # a short summary's score varies more
SOLVED_ONE_BY_ONE = 1000  # sentences of each corpus
RANDOM_DRAWS = 3

Papers = list[tuple[Example, Prose]]


def timed(work: Callable, *arguments: object) -> tuple[object, float]:
    started = time.process_time()
    return work(*arguments), time.process_time() - started


def rouge1(papers: Papers, rank: Callable, words: int, draws: int = 1) -> Bootstrap:
    def once(example: Example, prose: Prose) -> float:
        summary = " ".join(prose.sentences[s] for s in rank(prose).select(Budget(words)))
        return rouge(example.reference, summary, ["rouge1"])["rouge1"]

    return Bootstrap([Scores({"r": np.mean([once(*p) for _ in range(draws)])}) for p in papers])


def quality(corpora: dict[str, Papers]) -> None:
    generator = np.random.default_rng(0)

    def shuffled(prose: Prose) -> PlainRanking:
        return PlainRanking(prose, generator.permutation(np.flatnonzero(prose.is_first_use)))

    header("corpus", "words", "random", *NAMES, "L1 - random", "L1 - group")
    for corpus, papers in corpora.items():
        chance = rouge1(papers, shuffled, WORDS[corpus], RANDOM_DRAWS)
        scores = [rouge1(papers, load_extractor(name).rank, WORDS[corpus]) for name in NAMES]
        gains = (scores[-2].gain_over(other, "r") for other in (chance, scores[-1]))
        row(
            corpus,
            WORDS[corpus],
            *(f"{each['r'].value:.1f}" for each in (chance, *scores)),
            *("{:+.1f} [{:+.1f}, {:+.1f}]".format(*gain) for gain in gains),
        )


def solvers(corpora: dict[str, Papers]) -> None:
    """Each cell gives L1's figure, then the group norm's."""
    header("corpus", "ms a document", "rows not zero, %", "chosen from those, %", "L1 against LPs")
    for corpus, papers in corpora.items():
        cells = zip(*(solver(name, papers, WORDS[corpus]) for name in SPARSE), strict=True)
        row(corpus, *map(" / ".join, cells), f"{speed_up(papers):.0f} times")


def solver(name: str, papers: Papers, words: int) -> tuple[str, str, str]:
    extractor, seconds, rows, chosen = load_extractor(name), 0.0, [], []
    for _, prose in papers:
        is_used = np.zeros(len(prose), np.bool_)
        for sentences, vectors in keyword_vectors(prose):
            weights, spent = timed(extractor.weights, vectors)
            is_used[sentences], seconds = weights.any(axis=1), seconds + spent
        rows += is_used.tolist()
        chosen += is_used[extractor.rank(prose).select(Budget(words))].tolist()
    shares = (f"{100 * np.mean(flags):.0f}" for flags in (rows, chosen))
    return f"{1000 * seconds / len(papers):.1f}", *shares


def speed_up(papers: Papers) -> float:
    extractor, together, apart = load_extractor("sparse-l1"), 0.0, 0.0
    enough = np.searchsorted(np.cumsum([len(prose) for _, prose in papers]), SOLVED_ONE_BY_ONE)
    for _, prose in papers[: enough + 1]:
        for _, vectors in keyword_vectors(prose):
            penalty = extractor.penalty(vectors)
            ours, our_time = timed(extractor.weights, vectors)
            theirs, their_time = timed(l1_one_by_one, vectors, penalty)
            assert np.isclose(*(l1_objective(vectors, w, penalty) for w in (ours, theirs)))
            together, apart = together + our_time, apart + their_time
    return apart / together


def books(papers: Papers) -> None:
    header("sentences", *(f"{name}, s" for name in NAMES[1:]))
    for count in (len(papers) // 10, len(papers)):
        prose = prose_of("\n\n".join(" ".join(own.sentences) for _, own in papers[:count]))
        load_extractor("lead").rank(prose)  # finds the repeats, which all of them need
        seconds = (timed(load_extractor(name).rank, prose)[1] for name in NAMES[1:])
        row(f"{len(prose):,}", *(f"{spent:.2f}" for spent in seconds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    folder, corpora = parser.parse_args().corpora, {}
    for name in WORDS:
        count = PAPERS if WORDS[name] > 100 else STORIES
        examples = islice(Corpus(folder / f"{name}.train.jsonl.gz", Columns()), count)
        corpora[name] = [(example, Prose(example.document)) for example in examples]
    with threadpool_limits(1):
        quality(corpora)
        solvers(corpora)
        books(corpora["elife"])


if __name__ == "__main__":
    main()
