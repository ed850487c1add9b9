"""Greedy decoding on a GPU, where a step must be one launch and must not wait for the host.

Each sequence lives in a slot of tensors that never move, so a step can be a CUDA graph. The next
token is chosen and stored on the device; the host looks only every few steps, to empty the slots
that have ended and fill them again. On another device the same steps run without the graph.
"""

import heapq
from collections import deque
from collections.abc import Callable, Hashable
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

from gistmill.engine.attention import attend_slots
from gistmill.engine.bart import Bart
from gistmill.generators import Generation

MAX_SLOTS = 512
MAX_TARGET_TOKENS = 512
MEMORY_SHARE = 0.5  # of what is free; the rest is for the encoder's passes and the check's model
STEPS_BETWEEN_LOOKS = 8
ENCODER_TOKENS = 16_384
_ROW_STEP = 32  # a graph is recorded for each multiple of this many slots


class _Input(NamedTuple):
    ticket: Hashable
    source: list[int]
    minimum: int
    limit: int
    """The fewest and the most tokens that the target may have, with the prompt."""


class _Slots:
    """The state of every slot. As a `Cache`, it serves the first slots, one query each."""

    def __init__(self, model: Bart, count: int, capacity: int) -> None:
        config, precision = model.config, model.precision
        heads = config.decoder_attention_heads
        # Zeros, since a masked weight times whatever was in memory could be NaN.
        self.source, self.target = (
            torch.zeros(
                (config.decoder_layers, count, tokens, 2, heads, config.d_model // heads),
                dtype=precision.dtype,
                device=precision.device,
            )
            for tokens in (config.max_position_embeddings, capacity)
        )
        self.tokens = torch.zeros((count, capacity), dtype=torch.int64, device=precision.device)
        self.counts = torch.zeros((5, count), dtype=torch.int32, device=precision.device)
        # `position` is that of the latest token. An empty slot attends to one token of each side.
        self.position, self.is_running, self.source_length, self.minimum, self.limit = self.counts
        self.rows = torch.arange(count, device=precision.device)

    def attend_target(self, depth: int, queries: Tensor, keys_values: Tensor) -> Tensor:
        used = len(queries)
        self.target[depth, self.rows[:used], self.position[:used]] = keys_values
        lengths = self.position[:used] * self.is_running[:used] + 1
        return attend_slots(queries, self.target[depth, :used], lengths)

    def attend_source(self, depth: int, queries: Tensor) -> Tensor:
        used = len(queries)
        lengths = (self.source_length[:used] * self.is_running[:used]).clamp_(min=1)
        return attend_slots(queries, self.source[depth, :used], lengths)


class SlotBatch:
    @torch.inference_mode()
    def __init__(self, model: Bart, slots: int | None = None) -> None:
        """By default it has as many slots as the memory budget allows."""
        self._model = model
        self._capacity = min(MAX_TARGET_TOKENS, model.config.max_position_embeddings)
        self._count = slots or self._affordable_slots()
        self._slots = _Slots(model, self._count, self._capacity)
        self._graphs: dict[int, Callable[[], None]] = {}
        self._waiting: deque[_Input] = deque()
        self._tickets: dict[int, Hashable] = {}
        self._free = list(range(self._count))  # a heap: low slots first keeps the steps narrow

    @property
    def has_room(self) -> bool:
        return len(self._waiting) < len(self._free)

    def add(self, ticket: Hashable, source: list[int], min_tokens: int, max_tokens: int) -> None:
        prompt = len(self._model.config.prompt)
        limit = min(prompt + max_tokens, self._capacity)
        self._waiting.append(_Input(ticket, source, prompt + min_tokens, limit))

    @torch.inference_mode()
    def clear(self) -> None:
        self._waiting.clear()
        self._tickets.clear()
        self._free = list(range(self._count))
        self._slots.counts.zero_()

    @torch.inference_mode()
    def step(self) -> list[tuple[Hashable, Generation]]:
        """Advance every sequence by several tokens. Returns those that ended."""
        while self._waiting and self._free:
            self._admit()
        if not self._tickets:
            return []
        used = min(self._count, (max(self._tickets) // _ROW_STEP + 1) * _ROW_STEP)
        if used not in self._graphs:
            self._graphs[used] = _recorded(partial(self._advance, used), self._slots)
        for _ in range(STEPS_BETWEEN_LOOKS):
            self._graphs[used]()
        return self._collect()

    def _advance(self, used: int) -> None:
        model, config, slots = self._model, self._model.config, self._slots
        rows, position = slots.rows[:used], slots.position[:used]
        is_running = slots.is_running[:used]
        logits = model.logits(model.decode(slots.tokens[rows, position], position, slots))
        for banned in config.banned_tokens:
            logits[:, banned].fill_(-torch.inf)
        logits[:, config.eos_token_id].masked_fill_(position + 1 < slots.minimum[:used], -torch.inf)

        position += is_running
        writes = (is_running > 0) & (position >= len(config.prompt))
        token = torch.where(writes, logits.argmax(dim=1), slots.tokens[rows, position])
        slots.tokens[rows, position] = token
        ends = (writes & (token == config.eos_token_id)) | (position + 1 >= slots.limit[:used])
        is_running.masked_fill_(ends, 0)

    def _admit(self) -> None:
        group, tokens = list[_Input](), 0
        while self._waiting and len(group) < len(self._free) and tokens < ENCODER_TOKENS:
            group.append(self._waiting.popleft())
            tokens += len(group[-1].source)
        places = [heapq.heappop(self._free) for _ in group]
        self._tickets.update(zip(places, (each.ticket for each in group), strict=True))

        slots, prompt = self._slots, self._model.config.prompt
        packing = self._model.pack([each.source for each in group])
        rows = slots.rows.new_tensor(places)
        counts = [(0, 1, len(each.source), each.minimum, each.limit) for each in group]
        slots.counts[:, rows] = slots.counts.new_tensor(counts).T
        slots.tokens[rows, : len(prompt)] = slots.tokens.new_tensor(prompt)
        owners = rows.repeat_interleave(packing.edges.diff(), output_size=tokens)
        for depth, keys_values in enumerate(self._model.encode(packing)):
            slots.source[depth, owners, packing.positions] = keys_values

    def _collect(self) -> list[tuple[Hashable, Generation]]:
        config = self._model.config
        positions, is_running = self._slots.counts[:2].tolist()
        places = [place for place in self._tickets if not is_running[place]]
        ended = []
        for place, tokens in zip(places, self._slots.tokens[places].tolist(), strict=True):
            written = tokens[len(config.prompt) : positions[place] + 1]
            is_complete = written[-1:] == [config.eos_token_id]
            ended.append((self._tickets.pop(place), Generation(written, is_complete)))
            heapq.heappush(self._free, place)
        return ended

    def _affordable_slots(self) -> int:
        config, precision = self._model.config, self._model.precision
        torch.cuda.empty_cache()  # of an earlier model's slots
        tokens = config.max_position_embeddings + self._capacity
        each = config.decoder_layers * tokens * 2 * config.d_model * precision.dtype.itemsize
        free = torch.cuda.mem_get_info(precision.device)[0]
        return max(1, min(MAX_SLOTS, int(MEMORY_SHARE * free / each)))


def _recorded(advance: Callable[[], None], slots: _Slots) -> Callable[[], None]:
    if not slots.tokens.is_cuda:
        return advance
    # Libraries set themselves up in a first, real step, which must not be in the graph.
    warm_up = torch.cuda.Stream()
    warm_up.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(warm_up):
        advance()
    torch.cuda.current_stream().wait_stream(warm_up)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, capture_error_mode="thread_local"):
        advance()
    return graph.replay
