"""Which articles are about the same event.

Articles are compared by the weighted terms of their openings, and only with a bounded number of
others that share one of their rarest terms, so the cost is linear.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from math import log

import numpy as np
from scipy.sparse import csr_array

from gistmill.language.stopwords import is_stopword
from gistmill.language.words import term, tokens
from gistmill.prose import Ints

LIKENESS = 0.25  # the least mean cosine between the articles of two groups that become one
_OPENING_CHARACTERS = 1000
_LEAD_CHARACTERS = 250
_LEAD_WEIGHT = 3  # and the title's
_UNSEEN_ARTICLES = 200  # or among a few articles, every term that two share would count as common
_KEY_TERMS = 12
_NEIGHBOURS = 6  # for each key term
_MIN_SHARED_TERMS = 3
_FORMULA_USES = 3
_PAIRS_AT_ONCE = 5000


@dataclass(frozen=True, slots=True)
class Report:
    title: str
    paragraphs: Sequence[str]
    language: str
    outlet: str


def group_reports(reports: Sequence[Report]) -> list[list[int]]:
    """Every place in exactly one group, within one language. The most typical report is first."""
    by_language = defaultdict(list)
    for place, report in enumerate(reports):
        by_language[report.language].append(place)
    return [
        [places[member] for member in group]
        for places in by_language.values()
        for group in _groups(_vectors([reports[place] for place in places]))
    ]


def _vectors(reports: list[Report]) -> csr_array:
    """[reports, terms], each row of length 1 or empty."""
    titled = {(r.outlet, hash(p), r.title) for r in reports for p in r.paragraphs}
    uses = Counter((outlet, paragraph) for outlet, paragraph, _ in titled)
    content_term = cache(_content_term)
    vocabulary: dict[str, int] = {}
    columns: list[int] = []
    weights: list[float] = []
    starts = [0]
    for report in reports:
        # What an outlet writes under many headlines, such as "Subscribe to...", tells no story.
        own = (p for p in report.paragraphs if uses[report.outlet, hash(p)] < _FORMULA_USES)
        opening = " ".join(own)[:_OPENING_CHARACTERS]
        words = tokens(report.title) * _LEAD_WEIGHT + tokens(opening)
        words += tokens(opening[:_LEAD_CHARACTERS]) * (_LEAD_WEIGHT - 1)
        counts = Counter(filter(None, map(content_term, words)))
        columns += (vocabulary.setdefault(word, len(vocabulary)) for word in counts)
        weights += (1 + log(count) for count in counts.values())
        starts.append(len(columns))
    column = np.array(columns, np.int64)
    row = np.repeat(np.arange(len(reports)), np.diff(starts))
    # The root, since the terms of the day's biggest story are common on that day.
    rarity = np.sqrt(np.log((len(reports) + _UNSEEN_ARTICLES) / np.bincount(column)))
    values = rarity[column] * weights
    values /= np.sqrt(np.bincount(row, values**2))[row]
    vectors = csr_array((values, column, starts), shape=(len(reports), len(vocabulary)))
    vectors.sort_indices()
    return vectors


def _content_term(token: str) -> str | None:
    return None if len(token) < 2 or is_stopword(token) else term(token)


def _candidates(vectors: csr_array) -> tuple[Ints, Ints]:
    """Pairs that are near each other among the holders of a key term."""
    count = vectors.shape[0]
    row = np.repeat(np.arange(count), np.diff(vectors.indptr))
    is_shared = np.bincount(vectors.indices)[vectors.indices] > 1
    best_first = np.lexsort((-vectors.data * is_shared, row))
    keys = best_first[np.arange(len(row)) - vectors.indptr[row] < _KEY_TERMS]
    keys = keys[np.argsort(vectors.indices[keys], kind="stable")]
    holder, key = row[keys], vectors.indices[keys]
    pairs = [
        (holder[:-step] * count + holder[step:])[key[:-step] == key[step:]]
        for step in range(1, _NEIGHBOURS + 1)
    ]
    return np.divmod(np.unique(np.concatenate(pairs)), count)


def _alike(vectors: csr_array) -> Iterator[tuple[float, int, int]]:
    firsts, seconds = _candidates(vectors)
    for start in range(0, len(firsts), _PAIRS_AT_ONCE):
        a, b = firsts[start : start + _PAIRS_AT_ONCE], seconds[start : start + _PAIRS_AT_ONCE]
        shared = csr_array(vectors[a].multiply(vectors[b]))
        cosines = shared.sum(axis=1)
        kept = (cosines >= LIKENESS) & (np.diff(shared.indptr) >= _MIN_SHARED_TERMS)
        yield from zip(cosines[kept].tolist(), a[kept].tolist(), b[kept].tolist(), strict=True)


class _Group:
    def __init__(self, member: int, vectors: csr_array) -> None:
        own = slice(vectors.indptr[member], vectors.indptr[member + 1])
        self.members = [member]
        self.total: dict[int, float] = dict(
            zip(vectors.indices[own].tolist(), vectors.data[own].tolist(), strict=True)
        )

    def likeness(self, larger: "_Group") -> float:
        product = sum(value * larger.total.get(key, 0) for key, value in self.total.items())
        return product / (len(self.members) * len(larger.members))

    def absorb(self, other: "_Group") -> None:
        self.members += other.members
        for key, value in other.total.items():
            self.total[key] = self.total.get(key, 0) + value


def _groups(vectors: csr_array) -> Iterator[list[int]]:
    """Joins the closest first, and by the mean, so that no chain of neighbours links two events."""
    joined: dict[int, _Group] = {}
    refused: set[tuple[_Group, _Group]] = set()
    for _, *pair in sorted(_alike(vectors), reverse=True):
        ends = [joined.get(end) or joined.setdefault(end, _Group(end, vectors)) for end in pair]
        smaller, larger = sorted(ends, key=lambda group: len(group.members))
        if smaller is larger or (smaller, larger) in refused:
            continue
        if smaller.likeness(larger) >= LIKENESS:
            larger.absorb(smaller)
            joined |= dict.fromkeys(smaller.members, larger)
        else:
            refused.add((smaller, larger))
    for member in range(vectors.shape[0]):
        if (group := joined.get(member)) is None:
            yield [member]
        elif member == group.members[0]:
            yield sorted(sorted(group.members), key=lambda m: -_Group(m, vectors).likeness(group))
