"""True sentences from a corpus, and copies of them with one fact changed."""

import random
import re
from collections.abc import Iterator

from gistmill.document import Document

# Arabic has no capitals to find names by.
ARABIC_NAMES = (
    "فرنسا روسيا إيران سوريا تركيا مصر السعودية العراق ألمانيا بريطانيا الصين إسرائيل لبنان ليبيا "
    "اليمن باريس لندن واشنطن موسكو دمشق طهران بغداد القاهرة ترامب ماكرون بوتين ميركل أردوغان أوباما"
)
_NAMES = {
    "en": re.compile(r"(?<=[a-z,] )[A-Z][a-z]{3,}\b(?![-'’])|^[A-Z][a-z]{3,}(?= [A-Z][a-z])"),
    "ar": re.compile(rf"\b(?:{ARABIC_NAMES.replace(' ', '|')})\b"),
}
_NUMBER = re.compile(r"(?<![\w.,])\d+(?![\w.,]\d)\b")
_NEGATION = {
    "en": re.compile(r" (?:not|never)\b(?! only| just)|(?<=[ds])n't\b"),
    "ar": re.compile(r"(?<= )(?:لا|لم|لن|ليس|ليست) "),
}
_NEGATABLE = {
    "en": re.compile(r"\b(?:is|are|was|were|has|have|had|will|would|can|could) "),
    "ar": re.compile(r"(?<= )(?=(?:يمكن|يجب|يكون|تكون|يزال|يبدو|يعد|تعد|يعتبر|تعتبر|يتم|يقول) )"),
}
_NOT = {"en": "not ", "ar": "لا "}
_LAST_CLAUSE = re.compile(r"[,،] (?:which|while|and|but|according|حيث|فيما|مما|بحسب|و\w+) [^,،]+$")


def variants(document: Document, rng: random.Random, count: int) -> Iterator[tuple[str, str]]:
    """Kinds of change, with the changed sentences. A last clause is cut from both first."""
    language = document.language
    sentences = [" ".join(document.slice(span).split()) for span in document.sentences]
    sentences = [s for s in sentences if 8 <= len(s.split()) <= 60]
    names = sorted({name for s in sentences for name in _NAMES[language].findall(s)})
    numbers = sorted({number for s in sentences for number in _NUMBER.findall(s)})

    def other(choices: list[str], old: str, spare: str) -> str:
        """Mostly from the same document, which is the harder case."""
        others = [choice for choice in choices if choice != old]
        return rng.choice(others) if others and rng.random() < 0.7 else spare

    stranger = {"en": "Thornbury", "ar": "البرتغال"}[language]
    changes = {
        "changed number": (_NUMBER, lambda old: other(numbers, old, str(int(old) + 3))),
        "swapped name": (_NAMES[language], lambda old: other(names, old, stranger)),
        "added negation": (_NEGATABLE[language], lambda old: old + _NOT[language]),
        "dropped negation": (_NEGATION[language], lambda _: ""),
    }
    for kind, (pattern, change) in changes.items():
        fitting = [s for s in sentences if pattern.search(s)]
        if kind == "added negation":
            fitting = [s for s in fitting if not _NEGATION[language].search(s)]
        for sentence in rng.sample(fitting, min(count, len(fitting))):
            cut = _LAST_CLAUSE.sub(".", sentence)
            true = cut if pattern.search(cut) and len(cut.split()) >= 8 else sentence
            spot = rng.choice(list(pattern.finditer(true)))
            yield "untouched" if true == sentence else "shortened", true
            yield kind, true[: spot.start()] + change(spot[0]) + true[spot.end() :]
