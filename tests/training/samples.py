"""Routine notices, each with one sentence that matters, and the summary that all of them share."""

import random

from tests.texts import minutes

NEWS = "Engineers warned that our harbour bridge will close next winter."
SUMMARY = "Next winter our harbour bridge will close, engineers warned."


def notice(seed):
    sentences = [f"{s}." for s in " ".join(minutes(7, seed).split())[:-1].split(". ")]
    sentences.insert(random.Random(seed).randrange(8), NEWS)
    return " ".join(sentences)


NOTICES = [notice(seed) for seed in range(24)]
UNSEEN = NOTICES[20:]
