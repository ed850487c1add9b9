"""How long a summary may be."""

import math
from dataclasses import dataclass
from itertools import pairwise

# (document words, summary words): a news story, a paper, a book.
_DEFAULT_LENGTHS = ((900, 55), (4500, 180), (12_000, 180), (100_000, 400))


@dataclass(frozen=True, slots=True)
class Budget:
    """A number of words or of sentences."""

    amount: int
    in_sentences: bool = False
    may_stretch: bool = False
    """Where not one sentence fits, the best is given whole."""
    is_guide: bool = False
    """No one asked for this amount, so a generated summary need not use it up."""

    def cost(self, words: int) -> int:
        return 1 if self.in_sentences else words


def default_words(document_words: int) -> int:
    for (shorter, low), (longer, high) in pairwise(_DEFAULT_LENGTHS):
        if document_words <= longer:
            share = math.log(max(document_words, shorter) / shorter, longer / shorter)
            return round(low + share * (high - low))
    return _DEFAULT_LENGTHS[-1][1]
