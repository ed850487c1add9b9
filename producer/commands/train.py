"""gistmill train extractor"""

import shlex
from collections import defaultdict
from pathlib import Path
from statistics import median

from gistmill.cards import read_card
from gistmill.errors import SetupError
from gistmill.extractors import Extractor
from gistmill.extractors.lead import LeadExtractor
from gistmill.extractors.learned import LearnedExtractor
from gistmill.extractors.learned.model import shipped_model
from gistmill.inputs import Columns
from gistmill.language.words import count_words
from gistmill.metrics.rouge import rouge
from gistmill.metrics.scoring import extract
from gistmill.metrics.statistics import Bootstrap, Scores
from gistmill.options import Options
from gistmill.training import extractor
from gistmill.training.corpus import Example, open_splits
from producer.scoreboard import FEW_DOCUMENTS, gain_table
from producer.terminal import plural, say

_KINDS = ("rouge1", "rouge2", "rougeLsum")
_MAX_MEASURED = 500


def train_extractor(
    paths: list[Path],
    columns: Columns,
    output: Path,
    *,
    from_scratch: bool,
    held_back: float,
    minutes: float | None,
) -> None:
    if minutes is not None and not minutes > 0:
        raise SetupError("--minutes must be above 0")
    output.mkdir(parents=True, exist_ok=True)  # a wrong path should not cost a training
    if card := read_card(output):
        raise SetupError(f"{output} holds a trained {card.kind}; choose another folder")
    splits = open_splits(paths, columns, held_back, say)
    say(f"Training on {plural(len(splits.train), 'document')}, with {len(splits.dev):,} held back")
    dev = splits.dev[:: len(splits.dev) // _MAX_MEASURED + 1]
    # Before saving, which may replace the shipped model.
    before = _measured(LearnedExtractor(), dev) if dev else None
    start = None if from_scratch else shipped_model()
    extractor.train_extractor(splits.train, start, minutes, say).save(output)
    if before:
        _show_gain(dev, before, _measured(LearnedExtractor(output), dev))
    say(f"Saved. Use it with --extractor {shlex.quote(str(output))}")


def _measured(extractor: Extractor, examples: list[Example]) -> Bootstrap:
    lengths = defaultdict(list)
    for example in examples:
        lengths[example.corpus].append(count_words(example.reference))
    limits = {corpus: Options.of(words=round(median(words))) for corpus, words in lengths.items()}
    results = ((e, extract(extractor, limits[e.corpus], e.document)) for e in examples)
    return Bootstrap([Scores(rouge(e.reference, r.summary or "", _KINDS)) for e, r in results])


def _show_gain(dev: list[Example], before: Bootstrap, after: Bootstrap) -> None:
    print(f"On {plural(len(dev), 'held-back document')}, at the references' median length:\n")
    print(gain_table(_measured(LeadExtractor(), dev), before, after))
    gain = after.gain_over(before, "rouge1")
    if len(dev) < FEW_DOCUMENTS:
        print("That is too few documents to tell a gain from chance.")
    elif gain.low > 0:
        print("It is better than the shipped extractor on these documents.")
    elif gain.high < 0:
        print("It is worse than the shipped extractor on these documents, so keep to that one.")
    else:
        print("The difference from the shipped extractor may be chance.")
