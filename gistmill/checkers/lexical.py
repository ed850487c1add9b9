"""A check of the wording: nothing added, and no "not" or "may" dropped from what is copied.

It cannot tell when copied words are joined into a false statement.
"""

from collections.abc import Sequence
from itertools import pairwise, permutations

import regex

from gistmill.checkers import Checker, Verdict
from gistmill.language.stopwords import is_stopword
from gistmill.language.words import fold, term, terms, tokens

_NUMBER = regex.compile(r"(?:(?<![\w)])[-−])?\p{Sc}?\d+(?:[.,٫٬]\d+)*%?")
_MONTH = regex.compile(r"(?<=\S )May\b")
_QUOTATION = regex.compile(r"[\"“«]([^\"“”«»]+)[\"”»]")
_CONTRACTED_NOT = regex.compile(r"(?i)(?:n['’]t|(?<=\bcan)not)\b")
_NEGATIONS = frozenset(
    terms("not no never nor neither without unlikely unable hardly denied لا لم لن ليس غير دون")
)
_HEDGES = frozenset(terms("may might could allegedly alleged reportedly possibly probably ربما"))
# Grammar words that still change what is claimed.
_DECISIVE = _NEGATIONS | frozenset(
    terms("before after more most all only one over under up down against must قبل بعد ضد")
)
_GENDERS = (frozenset(terms("he him his")), frozenset(terms("she her")))
_REACH = 4  # how many words on a negation or hedge still governs


def check_wording(sentence: str, cited: Sequence[str]) -> Verdict:
    written = _words(sentence)
    claimed = [term(word) for word in written]
    passages = [[term(word) for word in _words(passage)] for passage in cited]
    known = {word for passage in passages for word in passage}
    known_pairs = {pair for passage in passages for pair in pairwise(passage)}
    held = sum(w in known for w in claimed) + sum(p in known_pairs for p in pairwise(claimed))

    source = " ".join(cited)
    adds_word = any(
        term(word) not in known and (term(word) in _DECISIVE or not is_stopword(word))
        for word in written
    )
    adds_number = not set(_NUMBER.findall(fold(sentence))) <= set(_NUMBER.findall(fold(source)))
    running = " ".join(terms(source))
    adds_quote = any(" ".join(terms(q)) not in running for q in _QUOTATION.findall(sentence))
    drops_qualifier = any(_drops_qualifier(claimed, passage) for passage in passages)
    swaps_gender = any(
        own & set(claimed) and other & known and not own & known
        for own, other in permutations(_GENDERS)
    )
    return Verdict(
        is_supported=not (
            adds_word or adds_number or adds_quote or drops_qualifier or swaps_gender
        ),
        support=round(held / max(1, 2 * len(claimed) - 1), 2),
    )


def _words(text: str) -> list[str]:
    return tokens(_CONTRACTED_NOT.sub(" not", _MONTH.sub("MayMonth", text)))


def _drops_qualifier(claimed: list[str], passage: list[str]) -> bool:
    """Whether the sentence copies the words that a negation or hedge governs, but not it."""
    pairs = set(pairwise(claimed))
    for place, word in enumerate(passage):
        kind = _NEGATIONS if word in _NEGATIONS else _HEDGES if word in _HEDGES else None
        if kind and kind.isdisjoint(claimed):
            governed = passage[place + 1 : place + 1 + _REACH]
            ends_claim = claimed[-1] in governed[: _REACH - 1]
            if ends_claim or not pairs.isdisjoint(pairwise(governed)):
                return True
    return False


def open_lexical(*_: object) -> Checker:
    return lambda claims: [check_wording(claim.text, claim.cited) for claim in claims]
