"""Any sequence-to-sequence checkpoint, through transformers."""

from collections.abc import Hashable
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import torch

from gistmill.devices import best_device
from gistmill.generators import Generation
from gistmill.generators.checkpoints import Checkpoint

_BATCH = 8
_LONGEST_WINDOW = 4096  # tokenizers that state no limit report a huge one


class _Input(NamedTuple):
    ticket: Hashable
    source: list[int]
    bounds: tuple[int, int]


class Vocabulary:
    """Between text and a model's tokens, alike in training and in use."""

    def __init__(self, config: Any, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        tasks = getattr(config, "task_specific_params", None) or {}
        self._prefix: str = tasks.get("summarization", {}).get("prefix") or ""
        positions = getattr(config, "max_position_embeddings", _LONGEST_WINDOW)
        self.window: int = min(positions, tokenizer.model_max_length, _LONGEST_WINDOW)

    def encode(self, text: str) -> list[int]:
        text = self._prefix + text.removeprefix(self._prefix)  # guided input has T5's already
        return list(self._tokenizer(text, split_special_tokens=True).input_ids)

    def encode_target(self, text: str) -> list[int]:
        return list(self._tokenizer(text_target=text, split_special_tokens=True).input_ids)

    def decode(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens, skip_special_tokens=True))


class TransformersGenerator(Vocabulary):
    def __init__(self, checkpoint: Checkpoint) -> None:
        self._model, tokenizer = _loaded(checkpoint)
        super().__init__(self._model.config, tokenizer)
        self._waiting: list[_Input] = []

    @property
    def has_room(self) -> bool:
        return len(self._waiting) < 2 * _BATCH

    def add(self, ticket: Hashable, source: list[int], min_tokens: int, max_tokens: int) -> None:
        self._waiting.append(_Input(ticket, source, (min_tokens, min(max_tokens, self.window - 2))))

    def clear(self) -> None:
        self._waiting.clear()

    def step(self) -> list[tuple[Hashable, Generation]]:
        if not self._waiting:
            return []
        # transformers takes one minimum for a whole batch, and a neighbour's must not apply.
        minimum = self._waiting[0].bounds[0]
        batch = [each for each in self._waiting if each.bounds[0] == minimum][:_BATCH]
        self._waiting = [each for each in self._waiting if each not in batch]
        padded = self._tokenizer.pad({"input_ids": [e.source for e in batch]}, return_tensors="pt")
        rows = self._model.generate(
            **padded.to(self._model.device),
            do_sample=False,
            num_beams=1,
            no_repeat_ngram_size=0,  # a ban makes the model misspell a term that it needs twice
            forced_eos_token_id=None,
            min_new_tokens=minimum,
            max_new_tokens=max(each.bounds[1] for each in batch),
        ).tolist()
        written = [row[1 : 1 + each.bounds[1]] for each, row in zip(batch, rows, strict=True)]
        return [
            (each.ticket, Generation(tokens, self._tokenizer.eos_token_id in tokens))
            for each, tokens in zip(batch, written, strict=True)
        ]


@lru_cache(maxsize=1)
def _loaded(checkpoint: Checkpoint) -> tuple[Any, Any]:
    model, tokenizer = load_pretrained(checkpoint.fetch(), adapter=checkpoint.adapter_folder)
    return model.to(best_device()), tokenizer


def load_pretrained(
    folder: Path, *, is_classifier: bool = False, adapter: Path | None = None
) -> tuple[Any, Any]:
    """The model in fp32, with any adapter merged into it, and its tokenizer."""
    kind = "AutoModelForSequenceClassification" if is_classifier else "AutoModelForSeq2SeqLM"
    return _load(folder, kind, "final_logits_bias", adapter)


def load_encoder(folder: Path, *, adapter: Path | None = None) -> tuple[Any, Any]:
    return _load(folder, "AutoModel", "pooler.", adapter)


def _load(folder: Path, kind: str, optional: str, adapter: Path | None) -> tuple[Any, Any]:
    import transformers  # takes seconds, which the engine's cached weights spare

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    model, report = getattr(transformers, kind).from_pretrained(
        folder, dtype=torch.float32, output_loading_info=True, trust_remote_code=False
    )
    # transformers fills missing weights with random numbers, and only warns.
    if missing := sorted(name for name in report["missing_keys"] if not name.startswith(optional)):
        raise ValueError(f"it lacks {len(missing)} of its weights, such as {missing[0]}")
    if any(name.startswith("pooler.") for name in report["missing_keys"]):
        model.pooler = None
    if adapter:
        from gistmill.adapters.lora import merge_lora

        model = merge_lora(model, adapter)
    return model.eval(), transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
