"""Extractors choose the sentences that stand for a document."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from gistmill.tables import Table

if TYPE_CHECKING:
    from collections.abc import Callable

    from gistmill.length import Budget
    from gistmill.prose import Ints, Prose

WEIGHTS_FILE = "extractor.npz"


class Ranking(Protocol):
    """One document's sentences, scored once for any number of selections."""

    @property
    def order(self) -> Ints:
        """The sentences worth quoting, best first, none repeating another. Never empty."""

    def select(self, budget: Budget) -> list[int]:
        """The best set that fits, in reading order. Empty only if no sentence fits."""


class Extractor(Protocol):
    def rank(self, prose: Prose) -> Ranking: ...


EXTRACTORS: Table[Callable[[], Extractor]] = Table(
    {
        "learned": "gistmill.extractors.learned:LearnedExtractor",
        "lead": "gistmill.extractors.lead:LeadExtractor",
        "lexrank": "gistmill.extractors.graphs:LexRankExtractor",
        "textrank": "gistmill.extractors.graphs:TextRankExtractor",
        "sparse-l1": "gistmill.extractors.reconstruction:SparseL1Extractor",
        "group-sparse": "gistmill.extractors.reconstruction:GroupSparseExtractor",
    }
)


def load_extractor(name_or_folder: str) -> Extractor:
    if name_or_folder in EXTRACTORS:
        return EXTRACTORS[name_or_folder]()
    from gistmill.extractors.learned import LearnedExtractor

    return LearnedExtractor(Path(name_or_folder))
