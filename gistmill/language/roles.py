"""The role that a heading announces, in English and Arabic."""

import regex

from gistmill.document import Role
from gistmill.language.words import fold, tokens

# A whole heading must match these: a wrong match would hide a section, or promote it above all.
_WHOLE = {
    Role.ABSTRACT: r"abstract|(executive |management |author )?summary|synopsis|tl dr"
    r"|(ال)?(ملخص|مستخلص|موجز)( (ال)?(تنفيذي|بحث|دراسة))?",
    Role.CONTENTS: r"(table of )?contents|list of (figures|tables)"
    r"|((جدول|فهرس|قايمة) )?المحتويات|(ال)?فهرس",
    Role.ACKNOWLEDGEMENTS: r"acknowledge?ments?( and funding)?|authors? (s )?contributions?"
    r"|(declaration of )?(competing|conflicts? of) interests?( statement)?"
    r"|funding (statement|information)|data availability( statement)?"
    r"|(about the )?authors?|author (information|biographies)"
    r"|(كلمة )?(ال)?شكر( و ?(ال)?(تقدير|عرفان))?",
    Role.REFERENCES: r"references( cited| and notes)?|reference list|bibliography"
    r"|(works|literature) cited"
    r"|(foot|end)notes|further reading|external links"
    r"|(قايمة )?(ال)?(مراجع|مصادر|هوامش)( و ?(ال)?(مراجع|مصادر))?|وصلات خارجية",
}
# One word of a heading is enough for these. The first role to match wins.
_ANYWHERE = {
    Role.APPENDIX: r"^(appendix|appendices|annex|supplementary|supporting information|(ال)?ملا?حق)",
    Role.CONCLUSION: r"conclu(sions?|ding)|recommendations?|outlook|future work|final remarks"
    r"|^(decisions?|resolutions?|verdict|next steps|(ال)?قرار(ات)?)$"
    r"|و?(ال)?(خاتمة|خلاصة|استنتاج(ات)?|توصيات)",
    Role.INTRODUCTION: r"introduction|overview|motivation|preface|foreword|(ال)?(مقدمة|تمهيد)",
    Role.RESULTS: r"results?|findings|evaluation|experiments|(ال)?نتايج",
    Role.DISCUSSION: r"discussion|limitations|(ال)?مناقشة",
    Role.METHODS: r"methods?|methodology|materials|procedures?|experimental|study design"
    r"|(ال)?(منهج(ية)?|طرايق|اجراءات)|(طريقة|طرق) (البحث|العمل)",
    Role.BACKGROUND: r"background|(related|previous|prior) work|literature review"
    r"|(ال)?خلفية|الدراسات السابقة|الاطار النظري",
}
_NUMBERING = regex.compile(r"^(?:(?:\d+|[ivx]+|[a-h]|اولا|ثانيا|ثالثا|رابعا|خامسا) )+")
_WHOLE_PATTERNS = {role: regex.compile(words) for role, words in _WHOLE.items()}
_ANYWHERE_PATTERNS = {role: regex.compile(rf"\b(?:{words})\b") for role, words in _ANYWHERE.items()}


def heading_role(heading: str) -> Role:
    words = _bare(heading)
    for role, pattern in _WHOLE_PATTERNS.items():
        if pattern.fullmatch(words):
            return role
    for role, pattern in _ANYWHERE_PATTERNS.items():
        if pattern.search(words):
            return role
    return Role.OTHER


def is_stock_heading(line: str) -> bool:
    """Whether a line is nothing but a customary heading, such as "2. Results"."""
    words = _bare(line)
    patterns = [*_WHOLE_PATTERNS.values(), *_ANYWHERE_PATTERNS.values()]
    return any(pattern.fullmatch(words) for pattern in patterns)


def _bare(heading: str) -> str:
    return _NUMBERING.sub("", " ".join(tokens(fold(heading))))
