"""From a transformers checkpoint to the engine's tensors, checked against the original."""

import re
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity

from gistmill.engine.bart import Bart
from gistmill.engine.config import BartConfig
from gistmill.engine.linear import quantize
from gistmill.engine.precision import Precision
from gistmill.generators.pretrained import load_pretrained

_FUSED = {"self_attn": "qkv", "encoder_attn": "kv"}
_LINEAR = re.compile(r"(?:.*\.layers\..*(?:_proj|fc1|fc2)|lm_head)\.weight")
_MIN_AGREEMENT = 0.9
_PROBE = (
    "The harbour board met on Tuesday and approved a new pier. Work starts in May, and the "
    "ferries will use the old quay until it is done."
)


def convert(
    folder: Path, config: BartConfig, bits: int | None, adapter: Path | None = None
) -> tuple[dict[str, Tensor], str]:
    """The tensors, and the tokenizer as JSON. An adapter is merged before any rounding."""
    original, tokenizer = load_pretrained(
        folder, is_classifier=config.is_classifier, adapter=adapter
    )
    tensors = engine_tensors(original, config)
    if bits is not None:
        for name in list(filter(_LINEAR.fullmatch, tensors)):
            tensors[name], tensors[name.replace(".weight", ".scale")] = quantize(tensors[name])

    source = tokenizer(_PROBE, truncation=True, max_length=config.max_position_embeddings).input_ids
    with torch.inference_mode():
        engine = Bart(config, tensors, Precision(bits=bits))
        actual = engine.logits(engine.echo([source])[0])[-1 if config.is_classifier else 0 :]
        expected = original(torch.tensor([source])).logits.view_as(actual)
    ours, theirs = (logits - logits.mean(dim=1, keepdim=True) for logits in (actual, expected))
    if not cosine_similarity(ours, theirs).mean() >= _MIN_AGREEMENT:
        raise ValueError("its output after conversion differs from the original's")
    return tensors, tokenizer.backend_tokenizer.to_str()


def engine_tensors(original: torch.nn.Module, config: BartConfig) -> dict[str, Tensor]:
    """Tied copies are dropped, queries scaled, and projections of one input made one matrix."""
    tensors = {
        name.removeprefix("model."): tensor
        for name, tensor in original.state_dict().items()
        if not name.endswith("embed_tokens.weight")
    }
    if "final_logits_bias" in tensors:
        tensors["lm_head.bias"] = tensors.pop("final_logits_bias")[0]
    for name in [name for name in tensors if ".q_proj." in name]:
        is_encoder = name.startswith("encoder.")
        heads = config.encoder_attention_heads if is_encoder else config.decoder_attention_heads
        tensors[name] = tensors[name] * (config.d_model / heads) ** -0.5
    for name in [name for name in tensors if ".k_proj." in name]:
        attention, kind = name.split(".k_proj.")
        letters = _FUSED[attention.rpartition(".")[2]]
        parts = [tensors.pop(f"{attention}.{letter}_proj.{kind}") for letter in letters]
        tensors[f"{attention}.{letters}_proj.{kind}"] = torch.cat(parts)
    return tensors
