"""Finding the documents that are versions of one another, in time that grows with their number."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from gistmill.document import Document
from gistmill.language.words import fold, tokens
from gistmill.prose import Ints

OVERLAP = 0.4  # of the shorter text's phrases
_PHRASE_WORDS = 5
_SAMPLE = 96
_MIN_SHARED = 3
_NEIGHBOURS = 3  # a phrase that many texts share links each to this many, not to all
_MIN_SUMMARY_WORDS = 8  # a shorter one may be equal by chance

Hashes = NDArray[np.uint64]


@dataclass(frozen=True, slots=True)
class Sketch:
    """Stands in for a pair. Case, spacing, punctuation and spelling variants do not change it."""

    text: bytes
    summary: bytes | None
    phrases: Hashes
    """The lowest hashes of its phrases, in order: a sample that two texts draw alike."""

    @classmethod
    def of(cls, document: Document, summary: str) -> "Sketch":
        text = " ".join(map(document.slice, document.sentences))  # a copy may have another title
        words, summary_words = tokens(fold(text)), tokens(fold(summary))
        hashes = np.fromiter(map(crc32, map(str.encode, words)), np.uint64)
        phrases = np.zeros(max(1, len(words) - _PHRASE_WORDS + 1), np.uint64)
        for offset in range(min(_PHRASE_WORDS, len(words))):
            phrases = (phrases ^ hashes[offset : offset + len(phrases)]) * 0x9E3779B97F4A7C15
        is_telling = len(summary_words) >= _MIN_SUMMARY_WORDS
        sample = np.unique(phrases)[:_SAMPLE].copy()
        return cls(digest(words), digest(summary_words) if is_telling else None, sample)


def digest(words: list[str]) -> bytes:
    return hashlib.blake2b(" ".join(words).encode(), digest_size=16).digest()


def families(sketches: Sequence[Sketch]) -> Ints:
    """A number for each pair, equal where texts overlap or summaries are the same."""
    links = [(a, b) for a, b in _candidates(sketches) if _overlap(sketches[a], sketches[b])]
    first: dict[bytes, int] = {}
    for index, sketch in enumerate(sketches):
        keys = filter(None, (sketch.text, sketch.summary))
        links += [(first.setdefault(key, index), index) for key in keys]
    shape = len(sketches), len(sketches)
    graph = sparse.coo_array((np.ones(len(links)), tuple(np.array(links).T)), shape=shape)
    return connected_components(graph, directed=False)[1].astype(np.int64)


def _candidates(sketches: Sequence[Sketch]) -> list[list[int]]:
    phrases = np.concatenate([sketch.phrases for sketch in sketches])
    order = np.argsort(phrases, kind="stable")
    owners = np.repeat(np.arange(len(sketches)), [len(sketch.phrases) for sketch in sketches])
    phrases, owners = phrases[order], owners[order]
    pairs = []
    for gap in range(1, _NEIGHBOURS + 1):
        at = np.flatnonzero(phrases[:-gap] == phrases[gap:])
        pairs.append(owners[at] * len(sketches) + owners[at + gap])
    distinct, counts = np.unique(np.concatenate(pairs), return_counts=True)
    found: list[list[int]] = np.column_stack(divmod(distinct[counts > 1], len(sketches))).tolist()
    return found


def _overlap(one: Sketch, other: Sketch) -> bool:
    shared = len(np.intersect1d(one.phrases, other.phrases, assume_unique=True))
    # Up to here both samples are complete, so they can be compared.
    reach = min(one.phrases[-1], other.phrases[-1])
    shorter = min(int(np.searchsorted(s.phrases, reach, "right")) for s in (one, other))
    return shared >= max(_MIN_SHARED, OVERLAP * shorter)
