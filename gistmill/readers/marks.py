"""Citation and footnote marks, which are taken out of a sentence without leaving a scar."""

import regex

_OPEN, _CLOSE = "\ufdd0", "\ufdd1"  # noncharacters, which no text holds
_MARK = rf"{_OPEN}[^{_OPEN}{_CLOSE}]*+{_CLOSE}"
_MARKS = rf"{_MARK}(?:[ ,;،–‐−-]{{0,4}}+{_MARK})*+"
_GROUP = regex.compile(
    rf"(?P<lead>, ?(?={_MARKS}\))| ?)(?P<marks>\[ ?{_MARKS} ?\]|\( ?{_MARKS} ?\)|{_MARKS})"
)
_LABEL = regex.compile(rf"{_OPEN}([^{_OPEN}{_CLOSE}]+){_CLOSE}")
_NEEDS_NOUN = regex.compile(
    r"(?ri)(?:^|\b(?:in|by|of|see|from|to|with|and|as|like|following|refs?\.?|references?"
    r"|e\.g\.,?|cf\.)|[(,])"
)
_AFTER_STOP = regex.compile(r"(?r)(?<!al)\.")
_NOTE_LABEL = regex.compile(r"[\[(]?(?:\d{1,3}(?: ?[,،–-] ?\d{1,3})*|[*†‡§¶]+)[\])]?,?")
_ENDS_WORD = regex.compile(r"(?r)(?:\p{L}\p{M}*){3}|[\p{Arabic}.,;:!?،؛؟\"”’»\ufdd1]| ")
_EXPONENT = regex.compile(r"[-−+\d]+")
RAISED = str.maketrans("0123456789+-−–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻")


def mark(label: str = "") -> str:
    """A placeholder for `remove_marks`. A citation has a label; a footnote's mark has none."""
    return _OPEN + label + _CLOSE


def is_note_label(text: str) -> bool:
    return _NOTE_LABEL.fullmatch(text.strip()) is not None


def superscript(text: str, before: str) -> str:
    """Raised text is a note's mark after a word, and an exponent after a number or a unit."""
    label = text.strip()
    if is_note_label(label) and (not label[0].isdigit() or _ENDS_WORD.match(before[-12:])):
        return text.replace(label, mark())
    return text.translate(RAISED) if _EXPONENT.fullmatch(label) else text


def remove_marks(line: str) -> str:
    """A citation that the sentence uses as a noun, as in "shown in [3]", stays in brackets."""
    if _OPEN not in line:
        return line
    return _GROUP.sub(_replacement, line).replace(_OPEN, "").replace(_CLOSE, "").strip()


def _replacement(group: regex.Match[str]) -> str:
    line, (start, end), lead = group.string, group.span(), group["lead"]
    before, after = line[max(0, start - 20) : start], line[end : end + 2]
    is_subject = lead == " " and _AFTER_STOP.match(before) and after[1:].islower()
    is_object = (lead or not before.endswith(",")) and _NEEDS_NOUN.match(before)
    if (is_subject or is_object) and _LABEL.search(group["marks"]):
        labels = _LABEL.sub(r"\1", group["marks"]).strip(" []()")
        return f"{lead}[{labels}]"
    return " " if after[:1].isalnum() else ""
