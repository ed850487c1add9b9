"""The peer: the same model on CTranslate2, int8 and greedy, with one replica a core.

    ctranslate2_peer.py                    convert the model, once
    ctranslate2_peer.py RECORDS RESULTS whole|map-reduce

It writes at the model's natural length, as gistmill does, which is quicker for it than the
checkpoint's minimum of 56 tokens.
"""

import os
import shutil
import sys
from itertools import islice
from pathlib import Path

# The package imports its converters, and they import torch, which translating does not need.
if __name__ == "__main__" and len(sys.argv) > 1:
    sys.modules.update(dict.fromkeys(("torch", "transformers")))  # type: ignore[arg-type]

import ctranslate2
from records import read_texts, write_summaries
from tokenizers import Tokenizer

from gistmill.places import cache_folder

MODEL = cache_folder() / "ctranslate2-bart-large-cnn"
WINDOW = 1022  # without the start and end tokens
CORES = os.cpu_count() or 1
BATCH = 4  # the fastest of 2, 4, 8 and 16
PAPER_TOKENS = 200  # the last pass is held to an abstract's length


def convert() -> None:
    from gistmill.generators.checkpoints import DEFAULT_MODEL, Checkpoint

    if not (MODEL / "tokenizer.json").exists():
        folder = Checkpoint.pin(DEFAULT_MODEL).fetch()
        converter = ctranslate2.converters.TransformersConverter(str(folder))
        converter.convert(str(MODEL), quantization="int8", force=True)
        shutil.copy(folder / "tokenizer.json", MODEL)


class Peer:
    def __init__(self, replicas: int = CORES) -> None:
        """One replica on all cores is the quickest for a single document."""
        self.tokenizer = Tokenizer.from_file(str(MODEL / "tokenizer.json"))
        self.tokenizer.no_truncation()
        self._translator = ctranslate2.Translator(
            str(MODEL), compute_type="int8", inter_threads=replicas, intra_threads=CORES // replicas
        )

    def tokens(self, text: str) -> list[str]:
        return self.tokenizer.encode(text, add_special_tokens=False).tokens

    def summarize(
        self, inputs: list[list[str]], least: int = 10, most: int = 142
    ) -> list[list[str]]:
        outputs = self._translator.translate_batch(
            [["<s>", *tokens[:WINDOW], "</s>"] for tokens in inputs],
            target_prefix=[["<s>"]] * len(inputs),  # five points of ROUGE are lost without it
            beam_size=1,
            max_batch_size=BATCH,
            no_repeat_ngram_size=3,
            min_decoding_length=least,
            max_decoding_length=most,
        )
        return [[token for token in output.hypotheses[0] if token != "<s>"] for output in outputs]


def main(records_file: str, results_file: str, method: str) -> None:
    peer, texts = Peer(), read_texts(Path(records_file))
    summarize, tokenizer = peer.summarize, peer.tokenizer
    documents = list(map(peer.tokens, texts.values()))
    if method == "whole":
        summaries = summarize(documents)
    else:
        while long := [index for index, tokens in enumerate(documents) if len(tokens) > WINDOW]:
            chunks = [
                [
                    documents[index][at : at + WINDOW]
                    for at in range(0, len(documents[index]), WINDOW)
                ]
                for index in long
            ]
            mapped = iter(summarize([chunk for own in chunks for chunk in own]))
            for index, own in zip(long, chunks, strict=True):
                documents[index] = [token for part in islice(mapped, len(own)) for token in part]
        summaries = summarize(documents, PAPER_TOKENS, PAPER_TOKENS + 40)

    decoded = (tokenizer.decode(list(map(tokenizer.token_to_id, tokens))) for tokens in summaries)
    write_summaries(Path(results_file), texts, decoded)


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 1 else convert()
