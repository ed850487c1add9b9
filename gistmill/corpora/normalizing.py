"""Cleaning the text of a corpus, in Arabic and in English."""

import re
import unicodedata

# The two joiners are left to `fold_spelling`: Persian words and emoji need them.
_INVISIBLE = re.compile("[\u00ad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
_TATWEEL = re.compile("(?<!\u0647)\u0640+|(?<=\u0647)\u0640+(?=\\w)")  # "هـ" marks a Hijri year
_SHAPED = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]+")  # ligatures and Arabic letters' drawn forms
_ADDRESS = re.compile(
    r"""(?:\bhttps?://|\bwww\.)[^\s<>"]*[^\s<>".,;:!?)\]'’”»،؛؟]
      | (?<![\w.+-])[\w.+-]{1,64}@[a-z\d-]{1,63}(?:\.[a-z\d-]{1,63}){0,8}\.[a-z]{2,24}\b""",
    re.VERBOSE | re.IGNORECASE,
)
_SPACES = re.compile(r"(?<=\S)(?:[ \xa0]{2,}|\xa0)")  # indentation is structure, so it stays
_VOWEL_MARKS = re.compile("[\u0610-\u061a\u064b-\u065f\u0670\u06d6-\u06ed\u0640\u200c\u200d]")
_VARIANTS = str.maketrans("أإآٱ،؛؟٪٫٬«»“”‘’", 'اااا,;?%.,""""\'\'')


def normalize(text: str, fold_spelling: bool = False) -> str:
    """Drops what no reader would miss: invisible marks, tatweel, URLs and e-mail addresses.

    `fold_spelling` also drops vowel marks and hamza on alef, makes punctuation ASCII and applies
    NFKC. A generator that is trained on such text learns to write it.
    """
    if not text.isascii():
        text = _SHAPED.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
        text = _TATWEEL.sub("", _INVISIBLE.sub("", text))
        text = unicodedata.normalize("NFKC" if fold_spelling else "NFC", text)
        if fold_spelling:
            text = _VOWEL_MARKS.sub("", text).translate(_VARIANTS)
    if "@" in text or "://" in text or "www." in text.lower():
        text = _ADDRESS.sub("", text)
    return _SPACES.sub(" ", text).strip()
