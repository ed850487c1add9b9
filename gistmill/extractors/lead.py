"""The first sentences: the baseline that every other extractor has to beat."""

from dataclasses import dataclass

import numpy as np

from gistmill.length import Budget
from gistmill.prose import Ints, Prose


@dataclass(frozen=True)
class PlainRanking:
    """Takes sentences in a fixed order, passing over those that no longer fit."""

    prose: Prose
    order: Ints

    def select(self, budget: Budget) -> list[int]:
        chosen, room = [], budget.amount
        for sentence, words in zip(self.order.tolist(), self.prose.words[self.order], strict=True):
            if budget.cost(words) <= room:
                chosen.append(sentence)
                room -= budget.cost(words)
        return sorted(chosen)


class LeadExtractor:
    def rank(self, prose: Prose) -> PlainRanking:
        return PlainRanking(prose, np.flatnonzero(prose.is_first_use))
