"""Which articles of the news corpora are about the same event. The set is model-labelled."""

import csv
import gzip
import json
from collections import defaultdict
from itertools import combinations
from pathlib import Path

from gistmill.news.grouping import Report, group_reports

LABELS = Path(__file__).with_suffix(".csv")


def news(corpora: Path) -> dict[str, Report]:
    reports = {}
    for corpus in ("ar_bbc", "ar_france24", "cnndm"):
        for file in sorted(corpora.glob(f"{corpus}.*.jsonl.gz")):
            with gzip.open(file) as lines:
                for r in map(json.loads, lines):
                    reports[r["id"]] = Report(
                        r["title"], r["text"].split("\n\n"), r["lang"], corpus
                    )
    return reports


def labelled_sets(corpora: Path) -> dict[str, tuple[list[Report], list[str]]]:
    """Each report's story, or "" if it is alone."""
    reports = news(corpora)
    sets: dict[str, tuple[list[Report], list[str]]] = defaultdict(lambda: ([], []))
    for line in csv.DictReader(LABELS.read_text().splitlines()):
        sets[line["set"]][0].append(reports[line["id"]])
        sets[line["set"]][1].append(line["story"])
    return sets


def pair_counts(reports: list[Report], stories: list[str]) -> tuple[int, int, int]:
    """The pairs that are rightly grouped, that are grouped, and that should be."""
    found = {pair for group in group_reports(reports) for pair in combinations(sorted(group), 2)}
    pairs = combinations(range(len(reports)), 2)
    wanted = {(a, b) for a, b in pairs if stories[a] and stories[a] == stories[b]}
    return len(found & wanted), len(found), len(wanted)
