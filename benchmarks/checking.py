"""How well the check tells supported sentences from the others.

checking.py claims FOLDER     against people's judgements, with the fit that cascade.py holds
checking.py corruptions CORPORA [--checker lexical]
"""

import argparse
import gzip
import json
import random
from collections import defaultdict
from itertools import islice
from pathlib import Path
from statistics import fmean
from unittest.mock import patch
from zlib import crc32

import numpy as np
from corruptions import variants
from harness import header, row
from scipy.optimize import minimize
from scipy.special import expit

import gistmill
from gistmill.checkers import cascade

FOLDS, SHUFFLES = 5, 5
CORPORA = {"en": ("cnndm", "elife"), "ar": ("ar_france24", "ar_bbc")}


def judged(folder: Path) -> list[dict]:
    """Each claim with its verdict, and the model's margins for its sentences."""
    files = [gzip.decompress(file.read_bytes()) for file in sorted(folder.glob("*.gz"))]
    claims = [json.loads(line) for lines in files for line in lines.splitlines()]
    verifier, verdict_of = gistmill.Verifier(), cascade._verdict
    for claim in claims:
        with patch.object(cascade, "_verdict", wraps=verdict_of) as spy:
            found = verifier.verify(claim["source"], claim["sentence"])
        margins = [call.args[0] for call in spy.call_args_list]
        failures = sum(not sentence.supported for sentence in found.sentences)
        by_model = sum(not verdict_of(each).is_supported for each in margins)
        claim["passes"], claim["has_conflict"] = found.supported, failures > by_model
        claim["margins"] = min(margins, key=lambda each: verdict_of(each).support, default=None)
    return claims


def claims_report(folder: Path) -> None:
    claims = judged(folder)
    corpus = np.array([claim["origin"].rpartition("/")[0] for claim in claims])
    truth, passes, has_conflict = (
        np.array([claim[name] for claim in claims])
        for name in ("supported", "passes", "has_conflict")
    )
    by_model = np.array([claim["margins"] is not None for claim in claims]) & ~has_conflict
    features = np.array([(1, *(claim["margins"] or (0, 0))) for claim in claims], dtype=float)
    names = sorted(set(corpus))
    groups = [[(corpus == name) & (truth == label) for label in (True, False)] for name in names]
    weight = sum(group / group.sum() for pair in groups for group in pair)

    def fit(rows: np.ndarray) -> np.ndarray:
        sign = np.where(truth[rows], -1, 1)
        return minimize(
            lambda w: weight[rows] @ np.logaddexp(0, sign * (features[rows] @ w)), np.zeros(3)
        ).x

    def accuracy(predicted: np.ndarray) -> list[float]:
        return [50 * (predicted[yes].mean() + 1 - predicted[no].mean()) for yes, no in groups]

    held_out = []
    for shuffle in range(SHUFFLES):
        articles = [claim["source"][:200].lower() for claim in claims]
        fold = np.array(
            [random.Random(crc32(a.encode()) + shuffle).randrange(FOLDS) for a in articles]
        )
        predicted = passes.copy()
        for each in range(FOLDS):
            tested = by_model & (fold == each)
            predicted[tested] = expit(features[tested] @ fit(by_model & ~tested)) >= 0.5
        held_out.append(accuracy(predicted))

    header("balanced accuracy", *names, "mean")
    for name, scores in ("as shipped", accuracy(passes)), ("held out", np.mean(held_out, axis=0)):
        row(name, *(f"{score:.1f}" for score in (*scores, fmean(scores))))
    print(f"\nThe model judged {by_model.mean():.0%}. Fit to all: {fit(by_model).round(2)}")


def corruptions_report(corpora: Path, checker: str, documents: int, seed: int) -> None:
    verifier = gistmill.Verifier(checker=checker)
    header("language", "sentences", "count", "rejected")
    for language, names in CORPORA.items():
        rng, rejected = random.Random(seed), defaultdict(list)
        for name in names:
            read = gistmill.read_all(corpora / f"{name}.dev.jsonl.gz")
            for document in islice(read, seed * documents, (seed + 1) * documents):
                for kind, sentence in variants(document, rng, 1):
                    rejected[kind].append(not verifier.verify(document, sentence).supported)
        for kind, flags in sorted(rejected.items()):
            row(language, kind, len(flags), f"{fmean(flags):.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["claims", "corruptions"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--checker", default="cascade")
    parser.add_argument("--documents", type=int, default=50, help="of each corpus")
    parser.add_argument("--seed", type=int, default=1, help="also chooses the documents")
    given = parser.parse_args()
    if given.measure == "claims":
        claims_report(given.folder)
    else:
        corruptions_report(given.folder, given.checker, given.documents, given.seed)
