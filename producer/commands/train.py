"""gistmill train"""

from pathlib import Path

from gistmill.inputs import Columns
from gistmill.training import extractor
from gistmill.training.corpus import Corpus
from producer.terminal import plural, say


def train_extractor(paths: list[Path], columns: Columns, output: Path) -> None:
    output.mkdir(parents=True, exist_ok=True)  # a wrong path should not cost a training
    corpora = [Corpus(path, columns) for path in paths]
    extractor.train_extractor(corpora, say).save(output)
    for corpus in corpora:
        if corpus.unusable:
            count = plural(len(corpus.unusable), "record")
            say(f"Left out {count} of {corpus.path}; the first because {corpus.unusable[0]}")
    say(f"Saved. Use it with --extractor {output}")
