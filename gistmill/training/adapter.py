"""Training a LoRA adapter for a sequence-to-sequence model."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field
from torch import Tensor

from gistmill.adapters.lora import add_lora, base_hash, save_lora
from gistmill.cards import Base, Card
from gistmill.corpora.normalizing import normalize
from gistmill.devices import padded
from gistmill.errors import SetupError
from gistmill.extractors import Extractor, load_extractor, pin_extractor
from gistmill.generators.checkpoints import DEFAULT_MODEL, Checkpoint
from gistmill.generators.pretrained import Vocabulary, load_pretrained
from gistmill.guidance import InputFormat, cut
from gistmill.language.words import count_words, has_arabic, one_line
from gistmill.length import Budget
from gistmill.options import Checked
from gistmill.planning import SHORT_SCAFFOLD_WORDS, build_scaffold
from gistmill.prose import Prose
from gistmill.training.bases import claim_folder, freeze_cheaply, loading, open_base
from gistmill.training.corpus import Example, Report, Splits
from gistmill.training.loop import Watcher, fit
from gistmill.training.schedule import Progress, Schedule
from gistmill.training.task import Task
from gistmill.writing import TOKENS_PER_WORD, can_read

_IGNORED = -100  # the label that transformers leaves out of the loss
_MAX_TARGET_TOKENS = 1024
_MIN_GUIDED_EXTRACT_WORDS = 80


class AdapterSettings(Checked, frozen=True):
    model: str = DEFAULT_MODEL
    extractor: str = "learned"
    guided: bool = False
    rank: int = Field(8, ge=1, le=512)
    targets: tuple[str, ...] = ()
    input_tokens: int = Field(512, ge=16)
    extract_words: int | None = Field(None, ge=1)


class Pair(NamedTuple):
    source: list[int]
    target: list[int]


class Seq2SeqTask(Task[Pair]):
    """Cross-entropy of each target token, for a model of transformers."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def loss(self, batch: Sequence[Pair]) -> Tensor:
        sources = padded([pair.source for pair in batch], _IGNORED).to(self.device)
        # Not left to the model, since mBART would start from another token than it does in use.
        settings = self.model.generation_config
        start = settings.decoder_start_token_id
        given = [[settings.bos_token_id if start is None else start, *p.target[:-1]] for p in batch]
        loss: Tensor = self.model(
            input_ids=sources.clamp(min=0),
            attention_mask=sources != _IGNORED,
            decoder_input_ids=padded(given, 0).to(self.device),
            labels=padded([pair.target for pair in batch], _IGNORED).to(self.device),
            use_cache=False,
        ).loss
        return loss

    def size(self, item: Pair) -> int:
        return len(item.source) + len(item.target)

    def units(self, item: Pair) -> int:
        return len(item.target)


class _AdapterTask(Seq2SeqTask):
    uses_dropout = False  # the low rank restrains it, and on a CPU dropout is slow


def train_adapter(
    splits: Splits,
    settings: AdapterSettings,
    schedule: Schedule,
    folder: Path,
    report: Report = lambda _: None,
    watch: Watcher = lambda _: None,
) -> Progress:
    claim_folder(folder, "adapter")
    extractor = load_extractor(pin_extractor(settings.extractor)[0])
    checkpoint, model, tokenizer = open_base(settings.model, load_pretrained)
    vocabulary = Vocabulary(model.config, tokenizer)
    adapted = add_lora(model, settings.rank, settings.targets, checkpoint.name)
    base = Base(name=checkpoint.name, revision=checkpoint.revision, weights=base_hash(adapted))
    freeze_cheaply(adapted)

    train, dev = (_readable(part, vocabulary) for part in (splits.train, splits.dev))
    if left_out := len(splits.train) + len(splits.dev) - len(train) - len(dev):
        if not train or not dev:
            raise SetupError(
                f"{settings.model} cannot read the corpus's language; choose a --model that can"
            )
        report(f"Left out {left_out:,} documents in a language that the model cannot read")
    report("Choosing each document's extract")
    input_format = input_format_for(train, settings, vocabulary.window)
    # Our engine never lets a model choose the start token, so it is taught only where it is forced.
    is_forced = model.generation_config.forced_bos_token_id is not None
    start = None if is_forced else getattr(model.config, "bos_token_id", None)
    pairs = [pairs_of(part, extractor, input_format, vocabulary, start) for part in (train, dev)]

    def save() -> None:
        save_lora(adapted, folder)
        Card(kind="adapter", base=base, input=input_format).save(folder)

    return fit(_AdapterTask(adapted), pairs[0], pairs[1], schedule, folder, save, watch)


def save_merged(adapter: str, model_name: str, folder: Path) -> None:
    """A whole model, for `--model` or for transformers alone. With no name, the adapter's base."""
    checkpoint = Checkpoint.pin_generator(model_name, adapter)
    if folder.resolve() == Path(checkpoint.name):
        raise SetupError(f"{folder} holds the base model; choose another folder")
    claim_folder(folder, "model")
    with loading(checkpoint.name):
        model, tokenizer = load_pretrained(checkpoint.fetch(), adapter=checkpoint.adapter_folder)
    Card(kind="model", input=checkpoint.input_format()).save(folder)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def input_format_for(
    examples: Sequence[Example], settings: AdapterSettings, window: int
) -> InputFormat:
    references = [example.reference for example in examples]
    summary_words = round(float(np.percentile(list(map(count_words, references)), 90)))
    max_tokens = min(settings.input_tokens, window)
    # Guided input also has the article to draw on, so its extract can be the shorter.
    least = _MIN_GUIDED_EXTRACT_WORDS if settings.guided else SHORT_SCAFFOLD_WORDS
    wanted = max(least, round((1.25 if settings.guided else 1.75) * summary_words))
    room = round((0.75 if settings.guided else 0.9) * max_tokens / TOKENS_PER_WORD)
    domains = Counter(example.domain for example in examples)
    return InputFormat(
        is_guided=settings.guided,
        extract_words=settings.extract_words or min(wanted, room),
        summary_words=max(1, summary_words),
        max_tokens=max_tokens,
        languages=tuple(sorted({example.document.language for example in examples})),
        domains=tuple(domain for domain, _ in domains.most_common()),
        is_folded=any(map(has_arabic, references))
        and all(normalize(text, fold_spelling=True) == text for text in references),
    )


def pairs_of(
    examples: Sequence[Example],
    extractor: Extractor,
    input_format: InputFormat,
    vocabulary: Vocabulary,
    dropped_start: int | None = None,
) -> list[Pair]:
    """Each source is built by the code that builds it when the model is used."""
    words, pairs = input_format.summary_words, []
    for example in examples:
        prose = Prose(example.document)
        ranking = extractor.rank(prose)
        scaffold = build_scaffold(
            prose, ranking, Budget(words), words, input_format, example.domain
        )
        target = vocabulary.encode_target(one_line(example.reference))
        target = target[1:] if target[0] == dropped_start else target
        pairs += [
            Pair(
                cut(vocabulary.encode(prompt.text), input_format.max_tokens),
                target[: min(vocabulary.window, _MAX_TARGET_TOKENS)],  # a cut one teaches no end
            )
            for prompt in scaffold.prompts
        ]
    return pairs


def _readable(examples: Sequence[Example], vocabulary: Vocabulary) -> list[Example]:
    def is_readable(example: Example) -> bool:
        text = one_line(example.document.text[:2000])
        return can_read([text], [vocabulary.encode(text)], vocabulary.decode)

    return [e for e in examples if e.document.language == "en" or is_readable(e)]
