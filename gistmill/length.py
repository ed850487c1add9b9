"""How long a summary may be."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

# (document words, summary words): a news story, a paper, a book.
_DEFAULT_LENGTHS = ((900, 55), (4500, 180), (12_000, 180), (100_000, 400))
_SECTION_WORDS = 40, 80  # the least to which a length is cut, and the most by default
_SECTION_SHARE = 1 / 4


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

    def for_section(self, section_words: int) -> "Budget":
        """A length that suits a whole document could quote all of a section."""
        if self.in_sentences:
            return self
        least, usual = _SECTION_WORDS
        most = max(least, round(_SECTION_SHARE * section_words))
        return replace(self, amount=min(self.amount, most, usual if self.is_guide else most))


def default_words(document_words: int) -> int:
    for (shorter, low), (longer, high) in pairwise(_DEFAULT_LENGTHS):
        if document_words <= longer:
            share = math.log(max(document_words, shorter) / shorter, longer / shorter)
            return round(low + share * (high - low))
    return _DEFAULT_LENGTHS[-1][1]
