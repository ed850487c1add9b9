"""The peer: transformers with the model's own settings, one document at a time.

transformers_peer.py RECORDS RESULTS MODEL
"""

import sys
from pathlib import Path

from records import read_texts, write_summaries
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer


def main(records_file: str, results_file: str, name: str) -> None:
    model = AutoModelForSeq2SeqLM.from_pretrained(name)
    tokenizer = AutoTokenizer.from_pretrained(name)
    tasks = getattr(model.config, "task_specific_params", None) or {}
    settings = dict(tasks.get("summarization", {}))
    prefix = settings.pop("prefix", "")
    window = min(tokenizer.model_max_length, getattr(model.config, "max_position_embeddings", 512))

    def summarize(text: str) -> str:
        source = tokenizer(prefix + text, truncation=True, max_length=window, return_tensors="pt")
        return tokenizer.decode(model.generate(**source, **settings)[0], skip_special_tokens=True)

    texts = read_texts(Path(records_file))
    write_summaries(Path(results_file), texts, map(summarize, texts.values()))


if __name__ == "__main__":
    main(*sys.argv[1:])
