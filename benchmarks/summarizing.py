"""Quality, speed and memory of `gistmill summarize --mode extractive`, timed as whole processes.

CORPORA is a folder of <name>.dev.jsonl.gz files. SCORER is a script, independent of gistmill,
that takes a corpus and results and prints their ROUGE as JSON.
"""

import argparse
import tempfile
from pathlib import Path

from harness import (
    GISTMILL,
    Usage,
    first_records,
    header,
    measure,
    numbered_stories,
    row,
    score,
    write_texts,
)

WORDS = {
    "elife": 160,
    "arxiv": 170,
    "pubmed": 210,
    "scisummnet": 140,
    "cnndm": 55,
    "ar_france24": 50,
}


class Benchmark:
    def __init__(self, corpora: Path, scorer: Path, first: int, scratch: Path) -> None:
        self.corpora, self.scorer, self.first = corpora, scorer, first
        self.input, self.output = scratch / "input.jsonl", scratch / "output.jsonl"

    def extractive(self) -> None:
        header("corpus", "words", "lead", "learned", "learned, documents a second")
        for name, words in WORDS.items():
            count, rouges = self._prepare(name), []
            for extractor in ("lead", "learned"):
                usage = self._summarize(
                    "--mode=extractive", "--words", words, "--extractor", extractor
                )
                rouges.append(self._rouge())
            row(name, words, *rouges, f"{count / usage.seconds:.0f}")

    def scaling(self) -> None:
        header("extractive input", "seconds", "peak MB")
        for count in (1, 1000, 10_000):
            self._scale(f"{count:,} news stories", numbered_stories(self.corpora, count))
        for count in (250, 2500):
            text = "\n\n".join(numbered_stories(self.corpora, count))
            self._scale(f"one text of {len(text.split()):,} words", [text])

    def _scale(self, label: str, texts: list[str]) -> None:
        write_texts(self.input, texts)
        usage = self._summarize("--mode=extractive")
        row(label, f"{usage.seconds:.1f}", f"{usage.megabytes:.0f}")

    def _prepare(self, name: str) -> int:
        return first_records(self.corpora / f"{name}.dev.jsonl.gz", self.first, self.input)

    def _summarize(self, *options: object) -> Usage:
        return measure(GISTMILL, "summarize", self.input, "-o", self.output, *options)

    def _rouge(self) -> str:
        scores = score(self.scorer, self.input, self.output)
        return "{rouge1} / {rouge2} / {rougeLsum} ({words:.0f} words)".format(**scores)


def main() -> None:
    parts = ["extractive", "scaling"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", metavar="CORPORA", type=Path)
    parser.add_argument("scorer", metavar="SCORER", type=Path)
    parser.add_argument("--first", type=int, default=100, help="documents from each corpus")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(arguments.corpora, arguments.scorer, arguments.first, Path(scratch))
        for part in arguments.only:
            getattr(benchmark, part)()


if __name__ == "__main__":
    main()
