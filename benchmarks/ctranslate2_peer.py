"""The peer: the same model on CTranslate2, int8 and greedy, with one replica a core.

    ctranslate2_peer.py                    convert the model, once
    ctranslate2_peer.py RECORDS RESULTS whole|map-reduce

It writes at the model's natural length, as gistmill does, which is quicker for it than the
checkpoint's minimum of 56 tokens.
"""

import json
import os
import shutil
import sys
from itertools import islice
from pathlib import Path

# The package imports its converters, and they import torch, which translating does not need.
if len(sys.argv) > 1:
    sys.modules.update(dict.fromkeys(("torch", "transformers")))  # type: ignore[arg-type]

import ctranslate2
from tokenizers import Tokenizer

from gistmill.places import cache_folder

MODEL = cache_folder() / "ctranslate2-bart-large-cnn"
WINDOW = 1022  # without the start and end tokens
BATCH = 4  # the fastest of 2, 4, 8 and 16
PAPER_TOKENS = 200  # the last pass is held to an abstract's length


def convert() -> None:
    from gistmill.generators.checkpoints import DEFAULT_MODEL, Checkpoint

    if not (MODEL / "tokenizer.json").exists():
        folder = Checkpoint.pin(DEFAULT_MODEL).fetch()
        converter = ctranslate2.converters.TransformersConverter(str(folder))
        converter.convert(str(MODEL), quantization="int8", force=True)
        shutil.copy(folder / "tokenizer.json", MODEL)


def main(records_file: str, results_file: str, method: str) -> None:
    tokenizer = Tokenizer.from_file(str(MODEL / "tokenizer.json"))
    tokenizer.no_truncation()
    translator = ctranslate2.Translator(
        str(MODEL), compute_type="int8", inter_threads=os.cpu_count(), intra_threads=1
    )

    def summarize(inputs: list[list[str]], least: int = 10, most: int = 142) -> list[list[str]]:
        outputs = translator.translate_batch(
            [["<s>", *tokens[:WINDOW], "</s>"] for tokens in inputs],
            target_prefix=[["<s>"]] * len(inputs),  # five points of ROUGE are lost without it
            beam_size=1,
            max_batch_size=BATCH,
            no_repeat_ngram_size=3,
            min_decoding_length=least,
            max_decoding_length=most,
        )
        return [[token for token in output.hypotheses[0] if token != "<s>"] for output in outputs]

    records = [json.loads(line) for line in Path(records_file).read_bytes().splitlines()]
    texts = [r.get("text") or " ".join(s["text"] for s in r["sections"]) for r in records]
    documents = [tokenizer.encode(text, add_special_tokens=False).tokens for text in texts]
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

    with Path(results_file).open("w", encoding="utf-8") as results:
        for record, tokens in zip(records, summaries, strict=True):
            summary = tokenizer.decode([tokenizer.token_to_id(token) for token in tokens])
            print(json.dumps({"id": record["id"], "summary": summary}), file=results)


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 1 else convert()
