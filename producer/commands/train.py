"""gistmill train extractor"""

from pathlib import Path

from gistmill.inputs import Columns
from gistmill.training import extractor
from gistmill.training.corpus import Corpus
from producer.terminal import say


def train_extractor(
    paths: list[Path],
    columns: Columns,
    output: Path,
    from_scratch: bool = False,
    held_back: float = 0.2,
    minutes: float | None = None,
) -> None:
    output.mkdir(parents=True, exist_ok=True)  # a wrong path should not cost a training
    corpora = [Corpus(path, columns) for path in paths]
    extractor.train_extractor(corpora, say).save(output)
    for corpus in corpora:
        corpus.report_unusable(say)
    say(f"Saved. Use it with --extractor {output}")
