"""The default extractor. It scores sentences, then picks the set that covers the most."""

from pathlib import Path

import numpy as np

from gistmill.document import Role
from gistmill.extractors.learned.model import Model, load_model, shipped_model
from gistmill.extractors.learned.selection import Shortlist, best_set
from gistmill.language.tidying import points_at_figure
from gistmill.length import Budget
from gistmill.prose import Floats, Ints, Prose

SHORTLIST = 40
_SENTENCE_WORDS = 25
_ROUND_WORDS = 300  # a longer summary is chosen in rounds, each from its own stretch of the text
_FRAGMENT_WORDS = 5
CONCLUSION_LEAD = 2.0  # in deviations, over the best sentence elsewhere
# Tiers: the author's own summary comes before all else, and fragments after.
_OWN_SUMMARY, _BODY, _FRAGMENT = range(3)


class LearnedExtractor:
    def __init__(self, folder: Path | None = None) -> None:
        self._model = load_model(folder) if folder else shipped_model()

    def rank(self, prose: Prose) -> "LearnedRanking":
        return LearnedRanking(self._model, prose)


class LearnedRanking:
    def __init__(self, model: Model, prose: Prose) -> None:
        self._model = model
        self._prose = prose
        self._salience = model.salience(prose)
        self._priority = self._salience + _conclusion_bonus(prose, self._salience)
        order = np.argsort(-self._priority, kind="stable")
        order = order[prose.is_first_use[order]]
        self._tier = np.where(prose.has_role(Role.ABSTRACT), _OWN_SUMMARY, _BODY)
        needs_page = np.array([s.endswith(":") or points_at_figure(s) for s in prose.sentences])
        self._tier[needs_page | (prose.words < _FRAGMENT_WORDS)] = _FRAGMENT
        self.order: Ints = order[np.argsort(self._tier[order], kind="stable")]

    def select(self, budget: Budget) -> list[int]:
        prose = self._prose
        costs = np.ones_like(prose.words) if budget.in_sentences else prose.words
        chosen: list[int] = []
        # A tier is drawn on only when those before it are used up.
        for tier in np.unique(self._tier[self.order]):
            candidates = self.order[self._tier[self.order] == tier]
            room = budget.amount - int(costs[chosen].sum())
            fitting = candidates[costs[candidates] <= room]
            if costs[candidates].sum() <= room:
                chosen += candidates.tolist()
            elif len(fitting):
                return sorted(chosen + self._choose(fitting, costs, room, chosen, budget))
            elif tier != _OWN_SUMMARY:
                break
        return sorted(chosen)

    def _choose(
        self, candidates: Ints, costs: Ints, room: int, taken: list[int], budget: Budget
    ) -> list[int]:
        prose = self._prose
        rounds = -(-room * (_SENTENCE_WORDS if budget.in_sentences else 1) // _ROUND_WORDS)
        enough = int(np.searchsorted(np.cumsum(costs[candidates]), 3 * room))
        # Each section's best is offered too, or one repetitive section could fill the list.
        section_bests = np.sort(np.unique(prose.section[candidates], return_index=True)[1])
        shortlist = np.union1d(
            candidates[: max(SHORTLIST, enough)], candidates[section_bests[: SHORTLIST // 2]]
        )
        wanted = prose.terms_among(shortlist)
        worths = self._model.term_worth(prose, self._salience, wanted)
        worth = np.zeros((len(prose.vocabulary), worths.shape[1]))
        worth[wanted] = worths
        uses = np.zeros(len(prose.vocabulary), np.int64)
        chosen: list[int] = []
        left = int(costs[shortlist].sum())
        for stretch in np.array_split(shortlist, min(rounds, len(shortlist))):
            for sentence in taken:
                np.add.at(uses, prose.terms_of(sentence), 1)
            offered = int(costs[stretch].sum())
            taken = best_set(
                Shortlist(prose, stretch, self._priority[stretch], worth, uses),
                costs[stretch],
                room * offered // left,
            )
            chosen += taken
            room, left = room - int(costs[taken].sum()), left - offered
        return chosen


def _conclusion_bonus(prose: Prose, salience: Floats) -> Floats:
    """A conclusion is the author's word on what matters, even if it is unlike all the rest."""
    bonus = np.zeros(len(prose))
    closing = np.flatnonzero(prose.has_role(Role.CONCLUSION) & (prose.words >= _FRAGMENT_WORDS))
    if len(closing):
        best = closing[salience[closing].argmax()]
        bonus[best] = salience.max() - salience[best] + CONCLUSION_LEAD
    return bonus
