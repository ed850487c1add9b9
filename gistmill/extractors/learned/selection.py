"""A beam search for the set of sentences that is expected to say most of what a person would.

A term is worth less each time it is used, so a sentence gains little by repeating the others.
"""

from dataclasses import dataclass

import numpy as np

from gistmill.language.tidying import looks_back
from gistmill.prose import Flags, Floats, Ints, Prose, earlier_equals

BEAM = 16
SALIENCE_WEIGHT = 0.07  # a word's worth for each deviation of its sentence's salience
PARAPHRASE_OVERLAP = 0.55  # sharing more of their content words than this, two sentences are fined
DANGLING_PRICE = 0.2  # for each word of a sentence that looks back to one that is left out
TOKEN_PRICE = 0.3  # reading costs something, so a longer sentence has to say more
_PADDING_WORDS = 40


@dataclass(frozen=True)
class Shortlist:
    prose: Prose
    sentences: Ints
    salience: Floats
    worth: Floats
    """[terms, uses]: the worth of each term's first, second, ... use."""
    uses: Ints
    """How often the summary has each term already."""


def best_set(shortlist: Shortlist, costs: Ints, room: int) -> list[int]:
    """Sentences of the shortlist, such that no other of them fits beside them."""
    prose, count = shortlist.prose, len(shortlist.sentences)
    token_terms = [prose.terms_of(sentence) for sentence in shortlist.sentences]
    owner = np.repeat(np.arange(count), [len(terms) for terms in token_terms])
    terms, token_term = np.unique(np.concatenate(token_terms), return_inverse=True)
    counts = np.zeros((count, len(terms)), np.int64)
    np.add.at(counts, (owner, token_term), 1)
    repeats = earlier_equals(owner * len(terms) + token_term)
    worth = shortlist.worth[terms]
    membership = (owner[:, None] == np.arange(count)).astype(np.float64)

    words = prose.words[shortlist.sentences]
    price = TOKEN_PRICE * prose.token_counts[shortlist.sentences]
    base = SALIENCE_WEIGHT * words * shortlist.salience - price
    penalties = _paraphrases(counts[:, prose.is_content[terms]] > 0) * words.astype(np.float64)
    dangles = np.array([s > 0 and looks_back(prose.sentences[s]) for s in shortlist.sentences])
    fine = DANGLING_PRICE * words * dangles
    refunds = (shortlist.sentences[:, None] + 1 == shortlist.sentences) * fine
    base, penalties = base - fine, penalties - refunds - refunds.T

    taken = np.zeros((1, count), np.bool_)  # [beam, sentences]
    value: Floats = np.zeros(1)
    best, best_value = taken[0], -np.inf
    while len(taken):
        uses = shortlist.uses[terms] + taken @ counts
        nth_use = np.minimum(uses[:, token_term] + repeats, worth.shape[1] - 1)
        gains = worth[token_term, nth_use] @ membership + base - taken @ penalties
        spent = taken @ costs
        fits = ~taken & (costs <= room - spent[:, None])
        for full in np.flatnonzero(~fits.any(axis=1)):
            if value[full] > best_value:
                best, best_value = taken[full], value[full]
        beams, added = np.nonzero(fits)
        values = value[beams] + gains[beams, added]
        # Sets of unlike length are compared by their worth for each word; a few words are added
        # to each, or the densest scraps would crowd out whole statements.
        promise = values / (spent[beams] + costs[added] + _PADDING_WORDS)
        taken, value = _best_distinct(taken, beams, added, values, promise)
    return [int(sentence) for sentence in shortlist.sentences[best]]


def _paraphrases(has_term: Flags) -> Floats:
    """[sentences, sentences]: from 0, to 1 where the shorter of two adds nothing to the other."""
    present = has_term.astype(np.float32)
    sizes = present.sum(axis=1)
    overlap: Floats = present @ present.T / np.maximum(np.minimum.outer(sizes, sizes), 4)
    excess: Floats = np.maximum(overlap - PARAPHRASE_OVERLAP, 0)
    return excess / (1 - PARAPHRASE_OVERLAP)


def _best_distinct(
    taken: Flags, beams: Ints, added: Ints, values: Floats, promise: Floats
) -> tuple[Flags, Floats]:
    kept: dict[bytes, tuple[Flags, float]] = {}
    for index in np.argsort(-promise, kind="stable"):
        grown = taken[beams[index]].copy()
        grown[added[index]] = True
        kept.setdefault(grown.tobytes(), (grown, values[index]))
        if len(kept) == BEAM:
            break
    return np.array([set_ for set_, _ in kept.values()]), np.array([v for _, v in kept.values()])
