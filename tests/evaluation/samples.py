"""Made-up pairs, and the plain solvers that the quick ones are held to."""

import json
import random

import numpy as np
from scipy.optimize import linprog

import gistmill
from gistmill.prose import Prose
from gistmill.readers.text import text_outline
from gistmill.structure import build_document

_WORDS = """harbour river bridge council market school garden winter station engine farmer doctor
letter island forest window museum teacher village kitchen railway library painter valley storm
budget tunnel factory castle meadow orchard journey weather captain mountain theatre"""
_VERBS = ["praised", "visited", "described", "reached", "followed", "crossed", "watched", "found"]


def story(seed, sentences=8):
    """English sentences that no other seed's story has."""
    pick, words = random.Random(seed).choice, _WORDS.split()
    return [
        f"The {pick(words)} {pick(_VERBS)} the {pick(words)} {pick(words)} "
        f"and {pick(_VERBS)} a {pick(words)} near {pick(words)} {pick(words)}."
        for _ in range(sentences)
    ]


def pair(seed, length=8, **fields):
    """Its reference is its fifth sentence."""
    sentences = story(seed, length)
    return {"id": f"r{seed}", "text": " ".join(sentences), "summary": sentences[4]} | fields


def write(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def read(path):
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def prose_of(text):
    return Prose(build_document(text_outline(text), None))


def extract(text, extractor, **options):
    return gistmill.summarize(text, mode="extractive", extractor=extractor, **options)


def l1_objective(vectors, weights, penalty):
    return np.abs(vectors - vectors @ weights).sum() + penalty * weights.sum()


def l1_one_by_one(vectors, penalty):
    """The textbook way: for each sentence, a linear program over its weights and its errors."""
    terms, count = vectors.shape
    costs = np.concatenate([np.full(count, penalty), np.ones(2 * terms)])
    equations = np.hstack([vectors, np.eye(terms), -np.eye(terms)])
    weights = np.zeros((count, count))
    for own in range(count):
        bounds = np.tile([0, np.inf], (len(costs), 1))
        bounds[own] = 0
        weights[:, own] = linprog(costs, A_eq=equations, b_eq=vectors[:, own], bounds=bounds).x[
            :count
        ]
    return weights
