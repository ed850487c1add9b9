"""Encoders for `train classifier`, each given the same steps on the same documents.

python benchmarks/encoders.py PREPARED_CORPUS ENCODER
"""

import random
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from gistmill.extractors import load_extractor
from gistmill.inputs import Columns
from gistmill.prose import Prose
from gistmill.training.classifier import ClassifierSettings, train_classifier
from gistmill.training.corpus import Splits, open_splits
from gistmill.training.labels import weak_labels
from gistmill.training.schedule import Schedule

TRAIN, CHECK, TEST = 120, 6, 80


def report(name, extractor, examples):
    """F1 of each document's best sentences, taking as many as it has salient ones."""
    found, started = [], time.process_time()
    for example in examples:
        labels = weak_labels(prose := Prose(example.document), example.reference)
        found.append(labels[extractor.rank(prose).order[: max(1, labels.sum())]].mean())
    pace = 1000 * (time.process_time() - started) / len(examples)
    margin = 1.96 * np.std(found) / len(found) ** 0.5
    print(f"{name}: F1 {np.mean(found):.3f} ± {margin:.3f}, {pace:.0f} ms of CPU a document")


def main(corpus, *encoders):
    splits, chance = open_splits([Path(corpus)], Columns()), random.Random(0)
    train, dev = chance.sample(splits.train, TRAIN), chance.sample(splits.dev, CHECK + TEST)
    schedule = Schedule(learning_rate=3e-3, batch_size=32, epochs=1, patience=99)
    report("lead", load_extractor("lead"), dev[CHECK:])
    for encoder in encoders:
        with tempfile.TemporaryDirectory() as folder:
            settings = ClassifierSettings(encoder=encoder)
            train_classifier(Splits(train, dev[:CHECK]), settings, schedule, Path(folder))
            report(encoder, load_extractor(folder), dev[CHECK:])


if __name__ == "__main__":
    main(*sys.argv[1:])
