"""Cutting from a quoted sentence what only makes sense on its page."""

import regex

from gistmill.language.words import one_line

_YEAR = r"(?:1[89]|20)\d\d[a-z]?"
_AUTHOR_AND_YEAR = regex.compile(
    rf"""(?:see\ |e\.g\.,?\ |cf\.\ |reviewed\ in\ |also\ )*
    (?:(?:\p{{Lu}}[\p{{L}}'’.-]*|van|von|der?|and|&),?\ ){{0,6}}
    (?:[\p{{L}}'’-]+\ (?:et\ al\ ?\.?\ ?,?|(?:and|&)\ \p{{Lu}}[\p{{L}}'’-]+,?)
      |(?!Jan|Feb|March|April|May|June|July|Aug|Sept|Oct|Nov|Dec)\p{{Lu}}[\p{{L}}'’-]+,)
    \ {_YEAR}(?:\ ?,\ (?:{_YEAR}|[a-z]))*""",
    regex.VERBOSE,
)
_POINTER = regex.compile(
    r"""(?:see\ (?:also\ )?)?(?:supplementary\ |(?:ال)?)
    (?:fig(?:ure)?s?|tables?|videos?|movies?|appendix|شكل|جدول)\ ?\.?\ ?s?\d+[a-z]?
    (?:[\ ,–—-]+(?:and|figures?|tables?|supplements?|source\ data|s?\d+[a-z]?|[a-z])\b)*""",
    regex.VERBOSE | regex.IGNORECASE,
)
_BRACKETED = regex.compile(r" ?\(([^()]{3,600})\)")
# A bracket after a preposition is part of the grammar: "as shown in [3]", "values in [0, 1]".
_NUMBERED_REFERENCES = regex.compile(
    r"(?<!\b(?:in|of|by|to|from|on|see|and|is|interval|range) ?|^|[\w=]\b(?=\[)|= )"
    r"(?: ?[,–-]? ?\[ ?[1-9]\d{0,2}(?: ?[,–-] ?\d{1,3})* ?\])+"
)
_DATELINE = regex.compile(
    r"^(?:\p{Lu}[\p{L}.,/ ]{1,40})?\((?:CNN|AP|AFP|Reuters|UPI|Bloomberg)\) ?[-–—]* ?(?=\S)"
    r"|^[\p{Arabic} ]{2,30}\((?:رويترز|أ ف ب|واس|وام)\) ?[-–—]+ ?"
)
_CONNECTIVE = regex.compile(
    r"^(?:However|Moreover|Furthermore|Additionally|In addition|Finally|Also|Thus|Therefore|Hence"
    r"|Indeed|Nevertheless|Nonetheless|Meanwhile|Consequently|Similarly|(?:In|By) contrast), "
    r"(?=(?!too\b)\p{Ll}+\b)"
)


def tidy(sentence: str) -> str:
    """One line, without literature references, pointers to figures or a dateline."""
    text = one_line(sentence)
    cut = text
    if "(" in cut:
        cut = _BRACKETED.sub(_without_references, _DATELINE.sub("", cut))
    if "[" in cut:
        cut = _NUMBERED_REFERENCES.sub("", cut)
    return cut.strip() if any(map(str.isalpha, cut)) else text


def without_connective(sentence: str) -> str:
    """For a sentence quoted without the one that its "However," answers."""
    if connective := _CONNECTIVE.match(sentence):
        rest = sentence[connective.end() :]
        return rest[0].upper() + rest[1:]
    return sentence


def _without_references(bracket: regex.Match[str]) -> str:
    items = [item.strip() for item in bracket[1].split(";")]
    kept = [i for i in items if not (_AUTHOR_AND_YEAR.fullmatch(i) or _POINTER.fullmatch(i))]
    if len(kept) == len(items):
        return bracket[0]
    return f" ({'; '.join(kept)})" if kept else ""
