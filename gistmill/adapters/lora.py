"""Adding LoRA layers to a model, saving them, and merging saved ones into their base."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import peft
import torch
from peft.tuners.lora import LoraLayer
from safetensors.torch import load_file, save
from torch import Tensor, nn

from gistmill.adapters import TENSORS_FILE
from gistmill.cards import read_card
from gistmill.errors import SetupError

ALL_LAYERS = "all-linear"
_QUERY_OR_VALUE = re.compile(r"(?:q|v|query|value)(?:_proj|_lin)?")


def add_lora(model: Any, rank: int, targets: Sequence[str], base_name: str) -> Any:
    """Freezes the model. With no targets, the attention's queries and values are adapted."""
    layers = {
        name.rpartition(".")[2]
        for name, module in model.named_modules()
        # The output layer often shares the embeddings' weights, which a merge would change too.
        if isinstance(module, nn.Linear) and module is not model.get_output_embeddings()
    }
    chosen = sorted(targets or filter(_QUERY_OR_VALUE.fullmatch, layers)) or [ALL_LAYERS]
    if chosen != [ALL_LAYERS] and (unknown := set(chosen) - layers):
        raise SetupError(
            f"targets: the model has no layer {min(unknown)}; "
            f"choose among {', '.join(sorted(layers))}, or give {ALL_LAYERS}"
        )
    config = peft.LoraConfig(
        r=rank,
        lora_alpha=2 * rank,
        target_modules=ALL_LAYERS if chosen == [ALL_LAYERS] else chosen,
    )
    adapted = _with_layers(model, config)
    adapted.active_peft_config.base_model_name_or_path = base_name
    return adapted


def save_lora(adapted: Any, folder: Path) -> None:
    adapted.active_peft_config.save_pretrained(folder)
    tensors = {name: tensor.cpu().contiguous() for name, tensor in _tensors(adapted).items()}
    # Not with save_file, whose files only their owner can read.
    (folder / TENSORS_FILE).write_bytes(save(tensors, {"format": "pt"}))


def base_hash(adapted: nn.Module) -> str:
    digest = hashlib.sha256()
    for weight in _adapted_weights(adapted):
        digest.update(weight.cpu().contiguous().numpy().data)
    return digest.hexdigest()


def merge_lora(model: nn.Module, folder: Path) -> Any:
    """Raises ValueError for an adapter that does not fit, of which peft would only warn."""
    config = peft.LoraConfig.from_pretrained(str(folder))
    config.task_type = None  # its wrappers are not needed to merge
    config.megatron_config = None  # which would import a module that the file names
    try:
        adapted = _with_layers(model, config)
    except ValueError as error:
        raise ValueError("the adapter does not fit it: it is for other layers") from error
    given = load_file(folder / TENSORS_FILE)
    _require_fit(given, _tensors(adapted))
    unmerged = base_hash(adapted)
    if (card := read_card(folder)) and card.base and card.base.weights != unmerged:
        raise ValueError(
            f"the adapter does not fit it: it was trained on other weights, of {card.base.name}"
        )
    peft.set_peft_model_state_dict(adapted, given)
    adapted.merge_adapter()
    if base_hash(adapted) == unmerged:
        raise ValueError("the adapter changes none of its weights")
    return adapted.unload().eval()


def _require_fit(given: dict[str, Tensor], wanted: dict[str, Tensor]) -> None:
    if strays := sorted(given.keys() - wanted.keys()):
        cause = f"{len(strays)} of its tensors match no layer, such as {strays[0]}"
    elif missing := sorted(wanted.keys() - given.keys()):
        cause = f"it lacks {len(missing)} of its tensors, such as {missing[0]}"
    elif unlike := [name for name in given if given[name].shape != wanted[name].shape]:
        cause = f"{len(unlike)} of its tensors have another shape, such as {unlike[0]}"
    elif not all(tensor.isfinite().all() for tensor in given.values()):
        cause = "some of its numbers are not finite"
    else:
        return
    raise ValueError(f"the adapter does not fit it: {cause}")


def _with_layers(model: Any, config: peft.LoraConfig) -> Any:
    config.base_model_name_or_path = model.name_or_path  # else peft warns that they differ
    with torch.random.fork_rng():
        torch.manual_seed(0)
        return peft.get_peft_model(model, config)


def _tensors(adapted: Any) -> dict[str, Tensor]:
    # Left to decide about the embeddings, peft asks the hub.
    return dict(peft.get_peft_model_state_dict(adapted, save_embedding_layers=False))


def _adapted_weights(adapted: nn.Module) -> list[Tensor]:
    layers: list[Any] = [module for module in adapted.modules() if isinstance(module, LoraLayer)]
    return [layer.get_base_layer().weight.detach() for layer in layers]
