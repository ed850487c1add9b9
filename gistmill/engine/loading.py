"""Loading the engine's model, converting the checkpoint the first time."""

import hashlib
from functools import lru_cache
from pathlib import Path

import torch
from filelock import FileLock
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor

from gistmill.engine.bart import EMBEDDINGS, Bart
from gistmill.engine.config import BartConfig
from gistmill.engine.conversion import convert
from gistmill.engine.memory_use import tune_memory
from gistmill.engine.precision import best_precision
from gistmill.generators.checkpoints import Checkpoint
from gistmill.places import cache_folder

_LAYOUT = 2  # raise this when `convert` changes what it writes


@lru_cache(maxsize=2)  # a generator, and the model that checks it
def load_bart(checkpoint: Checkpoint, config: BartConfig) -> tuple[Bart, Tokenizer]:
    tune_memory()
    precision = best_precision()
    if (
        bits := precision.bits
    ) is None:  # fp32 tensors are the checkpoint's own, so there is nothing to gain by a copy
        tensors, tokenizer = convert(checkpoint.fetch(), config, bits, checkpoint.adapter_folder)
    else:
        tensors, tokenizer = _converted(checkpoint, config, bits)
    words = Tokenizer.from_str(tokenizer)
    words.no_truncation()
    words.no_padding()
    words.encode_special_tokens = True  # a "</s>" in a document is text
    return Bart(config, tensors, precision), words


def _converted(
    checkpoint: Checkpoint, config: BartConfig, bits: int
) -> tuple[dict[str, Tensor], str]:
    digest = hashlib.sha256(f"{checkpoint.version} {_LAYOUT}".encode()).hexdigest()[:16]
    path = cache_folder() / f"{digest}.int8.safetensors"
    with FileLock(path.with_suffix(".lock")):
        try:
            return _read(path)
        except (FileNotFoundError, SafetensorError):
            tensors, tokenizer = convert(
                checkpoint.fetch(), config, bits, checkpoint.adapter_folder
            )
            unfinished = path.with_suffix(".part")
            save_file(tensors, unfinished, metadata={"tokenizer": tokenizer})
            unfinished.replace(path)
            return _read(path)


def _read(path: Path) -> tuple[dict[str, Tensor], str]:
    """The file is mapped. Nothing may keep the mapping that holds the int8 weights, or they would
    stay in memory beside their packed copies. Of the embeddings, only rows in use are ever read.
    """
    tensors = {
        name: tensor if tensor.dtype == torch.int8 or name == EMBEDDINGS else tensor.clone()
        for name, tensor in load_file(path).items()
    }
    with safe_open(path, "pt") as file:
        return tensors | {EMBEDDINGS: file.get_tensor(EMBEDDINGS)}, file.metadata()["tokenizer"]
