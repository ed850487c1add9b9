"""Which language a document is in."""

import pycld2

from gistmill.language.words import fold, tokens

UNDETERMINED = "und"
_SAMPLES = 8
_SAMPLE_CHARACTERS = 500
_RETIRED_CODES = {"un": UNDETERMINED, "iw": "he", "jw": "jv"}


def detect_language(text: str) -> str:
    """An ISO 639-1 code, judged from samples all through the text, or "und"."""
    stride = max(_SAMPLE_CHARACTERS, len(text) // _SAMPLES)
    sample = " ".join(text[at : at + _SAMPLE_CHARACTERS] for at in range(0, len(text), stride))
    # The detector refuses unassigned and control characters, which tokens never hold.
    _, _, ranking = pycld2.detect(" ".join(tokens(sample)), isPlainText=True, bestEffort=True)
    code = language_code(ranking[0][1])
    return _RETIRED_CODES.get(code, code)


def language_code(name: str) -> str:
    """The bare code of a language as people type it: "EN", "en-GB", "ar_EG", "Arabic"."""
    code = fold(name).strip().replace("_", "-").partition("-")[0]
    return _CODES_BY_NAME.get(code, code)


_CODES_BY_NAME: dict[str, str] = {
    **{name.lower(): code for name, code in pycld2.LANGUAGES},
    **dict.fromkeys(["eng", "الانجليزية"], "en"),
    **dict.fromkeys(["ara", "العربية", "عربي"], "ar"),
}
