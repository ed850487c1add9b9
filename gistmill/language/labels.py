"""Openings that tell what a line is, in any format: a section's number, a caption, a credit."""

import re

CAPTION = re.compile(
    r"(?i:figure|fig\.?|table|exhibit|chart|listing|plate|photo|(?P<passage>algorithm|example)"
    r"|(?:ال)?(?:شكل|جدول|صورة)(?: رقم)?) ?\(?(?:[A-Z]?\d++(?:[.–-]\d++)*+|[IVX]+\b)\)?"
    r"(?P<rest> ?[.:|–—-]| [A-Z(]|$)?"
)
"""`rest` sets the label off from what follows. A `passage` may as well be running text."""

_NUMBER = re.compile(r"(\d{1,2}(?:\.\d{1,2})*|[A-Z](?:\.\d{1,2})+|[IVX]+(?=\.))[.)-]? +(?=\w)")
_IMPRINT = re.compile(
    r"(?i:key ?words|index terms|ccs concepts|acm reference format|الكلمات (?:المفتاحية|الدالة))"
    r" ?(?:[:.—–]|-(?![a-z]))|(?i:e-?mail|doi|isbn|issn)(?: ?:|-1[03]\b)"
    r"|©|(?i:copyright (?:©|\(c\)|(?:c )?\d{4})|permission to make digital)"
    r"|(?i:corresponding authors?\b)(?! (?:are|is|must|should|may|will|can)\b)"
)
_SOURCE = re.compile(r"(?i:(?:data |image )?sources?|(?:photo |image )?credits?|photo|المصدر) ?:")
_LONGEST_SOURCE = 250  # characters
_PROMOTION = re.compile(
    r"(?i:(?:please )?(?:click|tap) here|scroll down for|read more\b(?! than| books)"
    r"|(?:read|watch|related|see also|also read|watch (?:this|the video)) ?:"
    r"|follow (?:us|@\w+|[\w' ]{1,40}) on (?:twitter|x|facebook|instagram)\b"
    r"|(?:sign up|subscribe)(?: here| now| today)? (?:for|to) (?:our|the) [\w' ]*newsletter"
    r"|share your thoughts|all rights reserved|©"
    r"|و?(?:اضغط|انقر)(?:وا)? هنا|[اإ]قرأ(?:وا)? (?:أيضا|المزيد)|شاهد(?:وا)? أيضا"
    r"|تابع(?:ونا|نا) (?:على|عبر)"
    r"|يمكنكم (?:\w+ )?(?:إشعارات|الاشتراك|متابعتنا|تحميل)|جميع الحقوق محفوظة)"
)
_SIGN_OFF = re.compile(r"contributed to this (?:report|story|article)\b|(?:click|tap) here ?\.?$")


def section_number(text: str) -> str:
    """The "2.1" of "2.1. Methods", or nothing."""
    number = _NUMBER.match(text)
    return number[1] if number else ""


def is_imprint(text: str) -> bool:
    """Keywords, identifiers, a copyright notice, or the source of a table or a picture."""
    return bool(_IMPRINT.match(text) or (len(text) < _LONGEST_SOURCE and _SOURCE.match(text)))


def is_promotion(sentence: str) -> bool:
    """A publisher's own word to the reader: "Click here", a list of contributors."""
    if len(sentence) > _LONGEST_SOURCE:
        return False
    may_sign_off = "contributed to" in sentence or " here" in sentence  # quicker than the search
    return bool(_PROMOTION.match(sentence) or (may_sign_off and _SIGN_OFF.search(sentence)))


def is_labelled_caption(text: str) -> bool:
    """A label that a stop, colon or dash sets off, which no sentence begins with."""
    label = CAPTION.match(text)
    return bool(label and not label["passage"] and (label["rest"] or " ")[-1] in ".:|–—-")
