"""ROUGE from rouge-score, with a tokenizer that keeps every script. Its own drops all but a-z."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from types import SimpleNamespace

import regex
from rouge_score.rouge_scorer import RougeScorer
from rouge_score.tokenizers import DefaultTokenizer

ROUGE = ("rouge1", "rouge2", "rougeL", "rougeLsum")

_DECORATION = regex.compile(r"[\P{Canonical_Combining_Class=0}\u0640]")  # with the tatweel
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"
_TOKEN = regex.compile(rf"{_UNSPACED}|[[\p{{L}}\p{{N}}\p{{Mc}}]--{_UNSPACED}]+", regex.V1)
# Not the project's splitter: a measure must not move when the thing that it measures does.
_AFTER_STOP = re.compile(r"(?<=[.!?؟])\s+")
_ENGLISH = DefaultTokenizer(use_stemmer=True)


def rouge(reference: str, summary: str, kinds: Sequence[str] = ROUGE) -> dict[str, float]:
    """F1 of each kind."""
    # ROUGE-Lsum takes lines for sentences, and on a single line is only ROUGE-L again.
    lined = (_AFTER_STOP.sub("\n", text) for text in (reference, summary))
    scores = RougeScorer(kinds, tokenizer=SimpleNamespace(tokenize=rouge_tokens)).score(*lined)
    return {kind: 100.0 * scores[kind].fmeasure for kind in kinds}


def rouge_tokens(text: str) -> list[str]:
    """Whole words without case, accents or vowel marks. Only English ones are stemmed."""
    bare = _DECORATION.sub("", unicodedata.normalize("NFKD", text.lower()))
    return list(map(_stem, _TOKEN.findall(bare)))


def ngrams(tokens: list[str], size: int) -> list[tuple[str, ...]]:
    return list(zip(*(tokens[start:] for start in range(size)), strict=False))


@lru_cache(maxsize=1 << 16)
def _stem(word: str) -> str:
    return "".join(_ENGLISH.tokenize(word)) if word.isascii() and word.islower() else word
