"""The engine beside transformers' batched `generate` on a GPU. It needs no network or data.

The model has bart-large's shapes and random weights. Inputs have 630 tokens, and outputs 70.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial

import torch
from harness import header, row
from transformers import BartConfig, BartForConditionalGeneration

from gistmill.engine import config as engine_config
from gistmill.engine.bart import Bart
from gistmill.engine.conversion import engine_tensors
from gistmill.engine.precision import Precision, best_precision
from gistmill.engine.slots import SlotBatch

TOKENS_IN, TOKENS_OUT = 630, 70


def rate(count: int, work: Callable[[], object]) -> float:
    """Of the second run. Both systems end by copying their tokens to the host, which waits."""
    work()
    started = time.perf_counter()
    work()
    return count / (time.perf_counter() - started)


def generate(batch: SlotBatch, sources: list[list[int]]) -> list[list[int]]:
    for index, source in enumerate(sources):
        batch.add(index, source, TOKENS_OUT, TOKENS_OUT)
    ended = {}
    while len(ended) < len(sources):
        ended.update(batch.step())
    return [ended[index].tokens for index in range(len(sources))]


@torch.inference_mode()
def main(documents: int, batches: list[int], layers: int) -> None:
    torch.manual_seed(0)
    precision = best_precision() if torch.cuda.is_available() else Precision()
    device, is_gpu = precision.device, precision.device.type == "cuda"
    original = BartForConditionalGeneration(
        BartConfig(encoder_layers=layers, decoder_layers=layers)
    )
    config = engine_config.BartConfig.model_validate(original.config.to_dict())
    engine = Bart(config, engine_tensors(original.eval(), config), precision)
    original.to(device)
    sources = torch.randint(4, 50_000, (documents, TOKENS_IN), device=device)
    print(torch.cuda.get_device_name() if is_gpu else "No GPU: a dry run", precision)

    def decoded(batch: torch.Tensor) -> list[list[int]]:
        length = {"min_new_tokens": TOKENS_OUT, "max_new_tokens": TOKENS_OUT}
        return original.generate(batch, num_beams=1, do_sample=False, **length).tolist()

    probe = sources[:2]
    expected = original(probe).logits.flatten(0, 1)
    actual = engine.logits(engine.echo(probe.tolist())[0]).float()
    least = torch.cosine_similarity(expected, actual).min()
    print(f"Logits against transformers in fp32: cosine {least:.4f} or more")

    batch = SlotBatch(engine, None if is_gpu else 2)
    ours = rate(documents, partial(generate, batch, sources.tolist()))
    written = probe.new_tensor(generate(batch, probe.tolist()))
    prompts = probe.new_tensor([config.prompt] * len(probe))
    logits = original(probe, decoder_input_ids=torch.cat([prompts, written[:, :-1]], 1)).logits
    logits[..., [*config.banned_tokens, config.eos_token_id]] = -torch.inf
    gap = (logits.amax(2) - logits.gather(2, written[..., None])[..., 0]).max()
    print(f"Decoded tokens are within {gap:.3f} of transformers' best logit at each step")
    del batch, logits
    torch.cuda.empty_cache()

    original.to(precision.dtype)
    header("system", "documents a second", "the engine's ratio")
    row("engine", f"{ours:.1f}", "")
    for size in batches:
        try:
            theirs = rate(len(sources[:size]), partial(decoded, sources[:size]))
        except torch.OutOfMemoryError:
            break
        row(f"transformers, batches of {size}", f"{theirs:.1f}", f"{ours / theirs:.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=4096)
    parser.add_argument("--batches", type=int, nargs="+", default=[64, 128, 256, 512])
    parser.add_argument("--layers", type=int, default=12)
    main(**vars(parser.parse_args()))
