"""How a claim's wording relates to that of the passages that it cites."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

from gistmill.checkers import Claim
from gistmill.checkers.wording import edits, keys, words_of


@dataclass(frozen=True, slots=True)
class Likeness:
    held_pairs: float
    """The share of its pairs of neighbouring words that they have."""
    substitutes: list[str]
    """What it puts in place of a few content words, in a sentence that it otherwise copies."""

    @classmethod
    def of(cls, claim: Claim) -> Self:
        words, passages = words_of(claim.text), [words_of(passage) for passage in claim.cited]
        known_pairs = {pair for passage in passages for pair in pairwise(keys(passage))}
        changes = [edit for edit in edits(words, passages[0]) if edit.added]
        return cls(
            held_pairs=sum(p in known_pairs for p in pairwise(keys(words)))
            / max(1, len(words) - 1),
            substitutes=[
                " ".join(word.text for word in edit.added)
                for edit in changes
                if len(changes) == 1 and edit.is_swap and any(w.is_content for w in edit.dropped)
            ],
        )
