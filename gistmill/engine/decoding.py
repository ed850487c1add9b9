"""Greedy decoding on a CPU of many sequences at once, each leaving the batch when it ends.

A summary mostly copies its source. So each step also feeds the model the tokens that follow the
latest ones in the source, and keeps as many of them as it would have chosen itself. The tokens
are those of plain greedy decoding, in far fewer passes over the weights and the caches.
"""

import math
from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass, field

import torch

from gistmill.engine.bart import Bart
from gistmill.engine.memories import Memory, extend, remember
from gistmill.generators import Generation

MAX_SEQUENCES = 24
MAX_CACHED_TOKENS = 8192  # up to 96 kB each in bart-large
ENCODER_TOKENS = 512  # the activations of one pass then stay in the processor's cache
# By how many of the latest tokens match the source. The length must not depend on the batch:
# it changes the rounding in attention, and through that the summary.
_DRAFT_LENGTHS = (0, 2, 4, 6, 8, 8, 10)


@dataclass
class _Sequence:
    ticket: Hashable
    source: list[int]
    minimum: int
    limit: int
    """The fewest and the most tokens that the target may have, with the prompt."""
    target: list[int]
    memory: Memory = field(default_factory=Memory)
    matches: dict[int, int] = field(default_factory=dict)
    """For each place in the source that holds the latest token, how many before it match too."""

    def append(self, token: int) -> None:
        self.target.append(token)
        self.matches = {
            place: self.matches.get(place - 1, 0) + 1
            for place, other in enumerate(self.source)
            if other == token
        }

    def draft(self) -> list[int]:
        if not self.matches:
            return []
        place = max(self.matches, key=self.matches.__getitem__)
        length = _DRAFT_LENGTHS[min(self.matches[place], len(_DRAFT_LENGTHS) - 1)]
        return self.source[place + 1 : place + 1 + min(length, self.limit - len(self.target) - 1)]


class Batch:
    def __init__(self, model: Bart) -> None:
        self._model = model
        self._waiting: deque[_Sequence] = deque()
        self._running: list[_Sequence] = []

    @property
    def has_room(self) -> bool:
        return self._has_room_beside([*self._running, *self._waiting])

    def add(self, ticket: Hashable, source: list[int], min_tokens: int, max_tokens: int) -> None:
        config = self._model.config
        limit = min(len(config.prompt) + max_tokens, config.max_position_embeddings)
        sequence = _Sequence(
            ticket, source, len(config.prompt) + min_tokens, limit, config.prompt[:-1]
        )
        sequence.append(config.prompt[-1])
        self._waiting.append(sequence)

    def clear(self) -> None:
        self._waiting.clear()
        self._running.clear()

    @torch.inference_mode()
    def step(self) -> list[tuple[Hashable, Generation]]:
        """Advance every sequence. Returns those that ended, without the prompt."""
        self._admit()
        if not self._running:
            return []
        drafts = [sequence.draft() for sequence in self._running]
        fed = [
            sequence.target[sequence.memory.length :] + draft
            for sequence, draft in zip(self._running, drafts, strict=True)
        ]
        logits = extend(self._model, [sequence.memory for sequence in self._running], fed)
        choices = self._choose(logits, fed)

        config = self._model.config
        end, ended, running = 0, [], []
        for sequence, draft, tokens in zip(self._running, drafts, fed, strict=True):
            end += len(tokens)
            if self._accept(sequence, draft, choices[end - len(draft) - 1 : end]):
                running.append(sequence)
            else:
                written = sequence.target[len(config.prompt) :]
                is_complete = written[-1] == config.eos_token_id
                ended.append((sequence.ticket, Generation(written, is_complete)))
        self._running = running
        return ended

    def _choose(self, logits: torch.Tensor, fed: list[list[int]]) -> list[int]:
        config = self._model.config
        scores = logits.numpy()  # numpy's argmax is vectorized, and torch's is not
        scores[:, config.banned_tokens] = -math.inf
        too_early = [
            known < sequence.minimum
            for sequence, tokens in zip(self._running, fed, strict=True)
            for known in range(sequence.memory.length - len(tokens) + 1, sequence.memory.length + 1)
        ]
        scores[too_early, config.eos_token_id] = -math.inf
        choices: list[int] = scores.argmax(axis=1).tolist()
        return choices

    def _accept(self, sequence: _Sequence, draft: list[int], choices: list[int]) -> bool:
        """Keep the model's choices up to the first that leaves the draft. False at the end."""
        for choice, drafted in zip(choices, [*draft, None], strict=True):
            sequence.append(choice)
            if choice == self._model.config.eos_token_id or len(sequence.target) >= sequence.limit:
                return False
            if choice != drafted:
                break
        sequence.memory.length = len(sequence.target) - 1
        return True

    def _admit(self) -> None:
        while self._waiting and self._has_room_beside(self._running):
            group = [self._waiting.popleft()]
            while (
                self._waiting
                and self._has_room_beside(self._running + group)
                and sum(len(s.source) for s in (*group, self._waiting[0])) <= ENCODER_TOKENS
            ):
                group.append(self._waiting.popleft())
            memories = remember(self._model, [s.source for s in group], [s.limit for s in group])
            for sequence, memory in zip(group, memories, strict=True):
                sequence.memory = memory
            self._running += group

    @staticmethod
    def _has_room_beside(sequences: list[_Sequence]) -> bool:
        cached = sum(len(sequence.source) + sequence.limit for sequence in sequences)
        return len(sequences) < MAX_SEQUENCES and cached < MAX_CACHED_TOKENS
