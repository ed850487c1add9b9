"""Dividing a corpus so that every kind of text is in each part, and no duplicate in two."""

import hashlib
from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from gistmill.corpora.duplicates import Sketch, families
from gistmill.prose import Ints


def split(
    sketches: Sequence[Sketch], strata: Sequence[Hashable], shares: Sequence[float], seed: int = 0
) -> Ints:
    """For each pair, the index of its part. Pairs are drawn by their content, not their order."""
    draws = [hashlib.sha256(b"%d:%b" % (seed, sketch.text)).digest() for sketch in sketches]
    family_of = families(sketches)
    members: dict[int, list[int]] = defaultdict(list)
    for index in sorted(range(len(sketches)), key=draws.__getitem__):
        members[family_of[index]].append(index)

    wanted = np.array(shares)
    total = np.zeros(len(shares))
    held: dict[Hashable, Ints] = defaultdict(lambda: np.zeros(len(shares), np.int64))
    parts = np.empty(len(sketches), np.int64)
    # Large families go first, so that single documents can even out what they upset.
    for family in sorted(members.values(), key=len, reverse=True):
        own = held[strata[family[0]]]
        # The whole has a say too, or strata of one or two would all go to the largest part.
        lack = sum(wanted * (counts.sum() + len(family)) - counts for counts in (own, own, total))
        parts[family] = part = np.argmax(np.where(wanted > 0, lack, -np.inf))
        total[part] += len(family)
        for index in family:
            held[strata[index]][part] += 1
    return parts
