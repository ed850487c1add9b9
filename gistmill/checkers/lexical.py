"""The check without a model. It cannot confirm a rewording, so it passes none, and it cannot tell
when copied words are joined into a false statement.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from gistmill.checkers import PASS_MARK, Checker, Claim, Verdict, vocabulary
from gistmill.checkers.conflicts import find_conflicts
from gistmill.checkers.copying import is_copy, is_plain_cut
from gistmill.checkers.likeness import Likeness
from gistmill.checkers.wording import words_of
from gistmill.document import Note

_DECISIVE = vocabulary.NEGATIONS.union(*vocabulary.OPPOSITES)


@dataclass(frozen=True)
class Lexical:
    notes: Sequence[Note] = ()

    def __call__(self, claims: Sequence[Claim]) -> list[Verdict]:
        return [settled_by_wording(claim) or _by_likeness(claim) for claim in claims]


def open_lexical(*_: object) -> Checker:
    return Lexical()


def settled_by_wording(claim: Claim) -> Verdict | None:
    """None where only a model could say."""
    if not claim.cited:
        return Verdict(0.0, [Note("no_source", "Nothing in the source shares a word with it.")])
    answers_question = _asks(claim.cited[0]) and not _asks(claim.text)
    if not answers_question and is_copy(claim.text, claim.cited[0]):
        return Verdict(1.0)
    if conflicts := list(dict.fromkeys(find_conflicts(claim.text, claim.cited))):
        return Verdict(0.0, conflicts)
    return Verdict(1.0) if not answers_question and is_plain_cut(claim.text, claim.cited) else None


def _asks(sentence: str) -> bool:
    return sentence.rstrip("\"”’'»").endswith(("?", "؟"))


def _by_likeness(claim: Claim) -> Verdict:
    likeness = Likeness.of(claim)
    known = {word.key for word in words_of(claim.premise)}
    unconfirmed = [
        word.text
        for word in words_of(claim.text)
        if word.key not in known and (word.is_content or word.spelling in _DECISIVE)
    ] or likeness.substitutes
    if not unconfirmed:
        return Verdict(round(PASS_MARK + PASS_MARK * likeness.held_pairs, 2))
    message = (
        f'The cited text does not say "{unconfirmed[0]}" here, and no model judged the change.'
    )
    return Verdict(round(0.9 * PASS_MARK * likeness.held_pairs, 2), [Note("unconfirmed", message)])
