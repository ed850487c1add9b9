"""The work on a document that needs the generator, batched across documents."""

import time
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from itertools import groupby, repeat
from typing import Generic, TypeVar, cast

from gistmill.checkers import Checker, Verdict, open_checker
from gistmill.citing import Written, cite_scaffold
from gistmill.composing import compose
from gistmill.document import Note
from gistmill.generators import Generation, Generator
from gistmill.guidance import cut
from gistmill.language.words import count_words
from gistmill.options import Mode, Options, Recipe
from gistmill.results import Method, Result
from gistmill.scaffold import Plan, Scaffold, unsupported_language
from gistmill.splitting import generated_sentences

Ticket = TypeVar("Ticket", bound=Hashable)

MIN_TOKENS = 8
TOKENS_PER_WORD = 1.4
_CHECKED_TOGETHER = 4  # documents; one alone has too few sentences to keep the model busy
_MAX_TOKENS_PER_BYTE = 0.4  # a vocabulary that spells a script out byte by byte does not know it


@dataclass
class _Draft:
    options: Options
    extractive: Result
    scaffold: Scaffold
    sources: list[list[int]]
    checker: Checker | None = None
    generations: dict[int, Generation] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    written: list[Written] = field(default_factory=list)
    seconds: float = 0.0


class Writer(Generic[Ticket]):
    """Add plans while there is room, and step until their results come out."""

    def __init__(self, generator: Generator) -> None:
        self._generator = generator
        self._drafts: dict[Ticket, _Draft] = {}
        self._unchecked: dict[Ticket, _Draft] = {}
        self._ready: list[tuple[Ticket, Result]] = []

    def __len__(self) -> int:
        return len(self._drafts) + len(self._unchecked) + len(self._ready)

    @property
    def has_room(self) -> bool:
        return self._generator.has_room

    def add(self, ticket: Ticket, plan: Plan, recipe: Recipe) -> None:
        """Raises ModelError if the check needs a model that cannot be loaded."""
        scaffold, generator, options = plan.scaffold, self._generator, recipe.options
        assert scaffold is not None and plan.result.language is not None
        prompts = scaffold.inputs()
        texts = [prompt.text for prompt in prompts]
        sources = [generator.encode(text) for text in texts]
        is_english = plan.result.language == "en"
        if not texts or not (is_english or can_read(texts, sources, generator.decode)):
            notes = [*plan.result.notes, unsupported_language(options.model)]
            self._ready.append((ticket, plan.result.model_copy(update={"notes": notes})))
            return
        window = min(generator.window, scaffold.max_tokens or generator.window)
        draft = _Draft(options, plan.result, scaffold, [cut(source, window) for source in sources])
        if any(
            len(source) > window and len(generator.encode(prompt.guidance)) > window
            for prompt, source in zip(prompts, sources, strict=True)
        ):
            message = "The model's window cut the end of the scaffold; the extractor read it all."
            draft.notes.append(Note("scaffold_truncated", message))
        draft.checker = open_checker(options.checker, plan.result.language, recipe.entailment)
        self._drafts[ticket] = draft
        for part, (text, source) in enumerate(zip(texts, sources, strict=True)):
            per_word = max(TOKENS_PER_WORD, len(source) / count_words(text))
            limit = min(round(per_word * scaffold.part_words), len(source)) + MIN_TOKENS
            generator.add((ticket, part), draft.sources[part], MIN_TOKENS, limit)

    def step(self) -> list[tuple[Ticket, Result]]:
        started = time.perf_counter()
        generations = self._generator.step()
        for draft in self._drafts.values():
            draft.seconds += (time.perf_counter() - started) / len(self._drafts)
        for label, generation in generations:
            ticket, part = cast("tuple[Ticket, int]", label)
            draft = self._drafts[ticket]
            draft.generations[part] = generation
            if len(draft.generations) == len(draft.sources):
                self._cite(draft)
                self._unchecked[ticket] = self._drafts.pop(ticket)
        if len(self._unchecked) >= _CHECKED_TOGETHER or not self._drafts:
            self._check()
        ready, self._ready = self._ready, []
        return ready

    def clear(self) -> None:
        self._generator.clear()
        self._drafts.clear()
        self._unchecked.clear()
        self._ready.clear()

    def _cite(self, draft: _Draft) -> None:
        assert draft.extractive.language is not None
        parts = [
            generated_sentences(
                self._generator.decode(draft.generations[index].tokens),
                draft.scaffold.text_of(part),
                draft.extractive.language,
                draft.generations[index].is_complete,
            )
            for index, part in enumerate(draft.scaffold.parts)
        ]
        draft.written = list(cite_scaffold(draft.scaffold, parts))

    def _check(self) -> None:
        unchecked, self._unchecked = self._unchecked, {}
        for checker, group in groupby(unchecked.items(), key=lambda pair: pair[1].checker):
            started, drafts = time.perf_counter(), dict(group)
            claims = [each.claim for draft in drafts.values() for each in draft.written]
            verdicts = iter(checker(claims)) if checker else repeat(None)
            seconds = (time.perf_counter() - started) / len(drafts)
            for ticket, draft in drafts.items():
                draft.seconds += seconds
                draft.notes += checker.notes if checker else []
                self._ready.append((ticket, self._finish(draft, verdicts)))

    def _finish(self, draft: _Draft, verdicts: Iterator[Verdict | None]) -> Result:
        options, result = draft.options, draft.extractive
        assert result.metrics is not None
        sentences, notes, failures = compose(
            draft.scaffold, [(each, next(verdicts)) for each in draft.written]
        )
        if any(sentence.origin == "generated" for sentence in sentences):
            method = Method(
                mode=Mode.ABSTRACTIVE,
                extractor=options.extractor,
                model=options.model,
                adapter=options.adapter,
            )
            summary = " ".join(sentence.text for sentence in sentences)
            changes = {"sentences": sentences, "summary": summary, "method": method}
        else:
            message = (
                "No generated sentence was both supported and short enough, so it was extracted."
            )
            summary, notes, changes = result.summary or "", [Note("nothing_generated", message)], {}
        metrics = {
            "summary_words": count_words(summary),
            "seconds": round(result.metrics.seconds + draft.seconds, 4),
            "sentences_written": len(draft.written),
            "sentences_replaced": failures,
            "tokens_in": sum(map(len, draft.sources)),
            "tokens_out": sum(len(generation.tokens) for generation in draft.generations.values()),
        }
        changes["metrics"] = result.metrics.model_copy(update=metrics)
        return result.model_copy(update={**changes, "notes": [*result.notes, *draft.notes, *notes]})


def can_read(
    texts: list[str], sources: list[list[int]], decode: Callable[[list[int]], str]
) -> bool:
    """Whether the vocabulary that made these tokens of these texts knows their script."""
    size = sum(len(text.encode()) for text in texts)
    survives = sum(len(decode(source).encode()) for source in sources)
    return sum(map(len, sources)) <= _MAX_TOKENS_PER_BYTE * size and survives >= 0.9 * size
