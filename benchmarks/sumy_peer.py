"""The peer: sumy's LexRank, on every core.

sumy_peer.py RECORDS RESULTS WORDS
"""

import re
import sys
from multiprocessing import Pool
from pathlib import Path

from records import read_texts, write_summaries
from sumy.nlp.stemmers import Stemmer
from sumy.parsers.plaintext import PlaintextParser
from sumy.summarizers.lex_rank import LexRankSummarizer
from sumy.utils import get_stop_words


class Tokenizer:
    """Quicker than sumy's own, which also needs a download."""

    language = "english"
    to_sentences = re.compile(r"(?<=[.!?])\s+(?=[A-Z])").split
    to_words = re.compile(r"[^\W\d_]+").findall


def summarize(text: str, words: int) -> str:
    def fitting(ranked: list) -> list:
        room, chosen = words, []
        for each in ranked:
            if (length := len(str(each.sentence).split())) <= room:
                chosen.append(each)
                room -= length
        return chosen

    summarizer = LexRankSummarizer(Stemmer("english"))
    summarizer.stop_words = get_stop_words("english")
    document = PlaintextParser.from_string(text, Tokenizer()).document
    return " ".join(map(str, summarizer(document, fitting)))


if __name__ == "__main__":
    texts = read_texts(Path(sys.argv[1]))
    with Pool() as pool:
        summaries = pool.starmap(summarize, [(t, int(sys.argv[3])) for t in texts.values()], 1)
    write_summaries(Path(sys.argv[2]), texts, summaries)
