"""From generated sentences to a summary: cited, checked, and of the length asked for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from gistmill.checkers import Checker, Claim
from gistmill.citing import cite
from gistmill.document import Note
from gistmill.language.tidying import looks_back
from gistmill.language.words import count_words, terms
from gistmill.results import Sentence
from gistmill.scaffold import Scaffold

GUIDE_SLACK = 20  # a summary more words than this under its guide length is filled with quotes
_GUIDE_FILLERS = 2  # for each part: a guide is not worth filling with any but the best passages
_REPEAT_OVERLAP = 0.8
_OPENS_PHRASE = re.compile(
    r"(?i)(?:still |even |only )?(?:in|on|at|for|with|by|after|before|despite|given|using"
    r"|if|when|while|although|because|since|as)\b"
)


@dataclass(frozen=True)
class _Candidate:
    sentence: Sentence
    passages: list[int]
    """Those that it cites, the closest first."""
    place: int
    """The passage by which it is ordered."""
    is_replacement: bool = False


def compose(
    scaffold: Scaffold, written: list[list[str]], checker: Checker | None
) -> tuple[list[Sentence], list[Note], int]:
    """`written` holds the generated sentences of each part."""
    candidates = [
        candidate
        for part, sentences in zip(scaffold.parts, written, strict=True)
        for candidate in _checked(scaffold, part, sentences, checker)
    ]
    kept = _fill(scaffold, _trim(scaffold, _without_repeats(candidates)))
    kept.sort(key=lambda candidate: candidate.place)
    notes = []
    if replaced := sum(candidate.is_replacement for candidate in kept):
        message = (
            f"The source is quoted for {replaced} of the generated sentences, "
            "which failed the check."
        )
        notes.append(Note("sentence_replaced", message))
    return (
        [candidate.sentence for candidate in kept],
        notes,
        sum(c.is_replacement for c in candidates),
    )


def _checked(
    scaffold: Scaffold, part: list[int], sentences: list[str], checker: Checker | None
) -> Iterator[_Candidate]:
    place = None
    for text in sentences:
        cited = [part[i] for i in cite(text, [scaffold.passages[index].text for index in part])]
        if not cited:
            continue
        passages = [scaffold.passages[index] for index in sorted(cited)]
        verdict = checker([Claim(text, [p.text for p in passages])])[0] if checker else None
        if verdict and (not verdict.is_supported or _is_fragment(text, passages)):
            place = cited[0]
            yield _Candidate(scaffold.passages[place], [place], place, is_replacement=True)
        else:
            if place is None or not looks_back(text):  # else it stays behind its antecedent
                place = cited[0]
            sentence = Sentence(
                text=text,
                origin="generated",
                support=verdict.support if verdict else None,
                citations=[passage.citations[0] for passage in passages],
            )
            yield _Candidate(sentence, cited, place)


def _is_fragment(text: str, passages: list[Sentence]) -> bool:
    """It starts in the middle of a sentence, or stops after an opening phrase."""
    if text.split()[0].islower() and not any(p.text[0].islower() for p in passages):
        return True
    phrase = text.rstrip(". ") + ","
    is_phrase = phrase.count(",") == 1 and _OPENS_PHRASE.match(text) is not None
    return is_phrase and any(passage.text.startswith(phrase) for passage in passages)


def _without_repeats(candidates: list[_Candidate]) -> list[_Candidate]:
    """Repetition is removed here, by whole sentences, and never by banning words."""
    kept: list[_Candidate] = []
    said: dict[int, list[set[str]]] = {}  # by closest passage, so that the cost stays linear
    for candidate in candidates:
        own = set(terms(candidate.sentence.text))
        earlier = [other for passage in candidate.passages for other in said.get(passage, [])]
        if all(len(own & o) < _REPEAT_OVERLAP * min(len(own), len(o)) for o in earlier):
            kept.append(candidate)
            said.setdefault(candidate.passages[0], []).append(own)
    return kept


def _trim(scaffold: Scaffold, candidates: list[_Candidate]) -> list[_Candidate]:
    """In one part the model puts the best first. Across parts, only the extractor can compare."""
    order = list(range(len(candidates)))
    if len(scaffold.parts) > 1:
        rank = {passage: place for place, passage in enumerate(scaffold.preference)}
        order.sort(key=lambda index: rank[candidates[index].passages[0]])
    room, kept = scaffold.budget.amount, []
    for index in order:
        if (cost := _cost(scaffold, candidates[index].sentence)) <= room:
            kept.append(index)
            room -= cost
    return [candidates[index] for index in sorted(kept)]


def _fill(scaffold: Scaffold, kept: list[_Candidate]) -> list[_Candidate]:
    """Use up the length with the best passages that nothing cites yet."""
    budget = scaffold.budget
    room = budget.amount - sum(_cost(scaffold, candidate.sentence) for candidate in kept)
    spare = GUIDE_SLACK if budget.is_guide else 0
    used = {candidate.passages[0] for candidate in kept}
    filled = list(kept)
    offered = scaffold.preference[
        : _GUIDE_FILLERS * len(scaffold.parts) if budget.is_guide else None
    ]
    for index in sorted(offered, key=lambda i: looks_back(scaffold.passages[i].text)):
        passage = scaffold.passages[index]
        if room > spare and index not in used and (cost := _cost(scaffold, passage)) <= room:
            filled.append(_Candidate(passage, [index], index))
            room -= cost
    return filled


def _cost(scaffold: Scaffold, sentence: Sentence) -> int:
    return scaffold.budget.cost(count_words(sentence.text))
