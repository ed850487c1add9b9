"""Finding the sentences in a generator's output."""

from itertools import pairwise

import regex

from gistmill.language.sentences import SENTENCE_END, split_sentences
from gistmill.language.words import clean, one_line, tokens

# News models learnt from bullet points, and leave the stop out after a closing mark.
_UNSTOPPED = regex.compile(r"(?<=[\p{L}\p{N}%][\"”'’]|[\p{Ll}\p{N}%]\)) (?=[\"“]?\p{Lu})")
_SPACED_STOP = regex.compile(r" \.(?= |$)")


def generated_sentences(text: str, source: str, language: str, is_complete: bool) -> list[str]:
    """Whole sentences only: one that the length limit cut is left out."""
    text = one_line(clean(text))
    if " ." not in source:
        text = _SPACED_STOP.sub(".", text)
    cuts = [
        gap.start()
        for gap in _UNSTOPPED.finditer(text)
        if text[max(0, gap.start() - 3) : gap.end() + 3] not in source
    ]
    pieces = [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]
    sentences = [piece[a:b] for piece in pieces for a, b in split_sentences(piece, language)]
    if not is_complete:
        sentences = sentences[:-1]
    if not source[0].islower() and all(s.split()[0].islower() for s in sentences):
        sentences = [s[0].upper() + s[1:] for s in sentences]  # T5 starts none with a capital
    return [s if SENTENCE_END.match(s) else s + "." for s in sentences if len(tokens(s)) > 2]
