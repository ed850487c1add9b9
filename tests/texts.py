"""Made-up documents."""

import random
from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "examples"
STUDY = EXAMPLES / "leak-study.md"
NEWS = (EXAMPLES / "night-trains.txt").read_text(encoding="utf-8")
ARABIC = (EXAMPLES / "solar-water.ar.txt").read_text(encoding="utf-8")

_SUBJECTS = ["The clerk", "The treasurer", "A member", "The chair", "The warden", "An auditor"]
_VERBS = ["noted", "read out", "queried", "filed", "approved", "circulated", "amended", "signed"]
_THINGS = ["parking", "canteen", "postage", "cleaning", "stationery", "laundry", "garden", "boiler"]
_PAPERS = ["rota", "invoice", "memo", "receipt", "schedule", "estimate", "ledger"]


def minutes(sentences, seed=0):
    """Routine sentences of about twelve words, all different, five to a paragraph."""
    pick = random.Random(seed).choice
    lines = [
        f"{pick(_SUBJECTS)} {pick(_VERBS)} the {pick(_THINGS)} {pick(_PAPERS)} "
        f"under item {seed}-{number} of the agenda."
        for number in range(sentences)
    ]
    return "\n\n".join(" ".join(lines[at : at + 5]) for at in range(0, sentences, 5))
