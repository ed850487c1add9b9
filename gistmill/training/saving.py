"""A training's checkpoint: one safetensors file, which is replaced whole or not at all."""

import os
from collections import defaultdict
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from gistmill.cards import CHECKPOINT_FILE
from gistmill.errors import SetupError
from gistmill.training.schedule import Progress

FORMAT = "1"

Weights = dict[str, Tensor]


def changing_weights(model: nn.Module) -> Weights:
    """What training can change. A frozen base is left out, which keeps checkpoints small."""
    trained = {name: p.detach() for name, p in model.named_parameters() if p.requires_grad}
    stored = model.state_dict()
    return trained | {name: buffer for name, buffer in model.named_buffers() if name in stored}


def copied(weights: Weights) -> Weights:
    return {name: tensor.to("cpu", copy=True).contiguous() for name, tensor in weights.items()}


class Saver:
    def __init__(
        self, folder: Path, identity: str, model: nn.Module, optimizer: torch.optim.Optimizer
    ) -> None:
        """`identity` differs between trainings that cannot continue one another."""
        self._path = folder / CHECKPOINT_FILE
        self._header = {"format": FORMAT, "identity": identity}
        self._model, self._optimizer = model, optimizer

    def save(self, progress: Progress, best: Weights) -> None:
        groups = {"model": changing_weights(self._model), "best": best}
        groups |= {str(n): state for n, state in self._optimizer.state_dict()["state"].items()}
        tensors = {
            f"{group}/{name}": tensor.contiguous()
            for group, members in groups.items()
            for name, tensor in members.items()
        }
        unfinished = self._path.with_suffix(".part")
        save_file(tensors, unfinished, {**self._header, "progress": progress.model_dump_json()})
        with unfinished.open("rb+") as file:
            os.fsync(file.fileno())
        unfinished.replace(self._path)

    def restore(self) -> tuple[Progress, Weights] | None:
        """Puts the model and the optimizer back as they were. None if there is no checkpoint."""
        if not self._path.exists():
            return None
        groups: defaultdict[str, Weights] = defaultdict(dict)
        try:
            with safe_open(self._path, "pt") as file:
                header = file.metadata() or {}
                if not self._header.items() <= header.items():
                    raise SetupError(
                        f"{self._path} is from an unfinished training with other data or options. "
                        "Repeat that command to finish it, or delete the file to start anew."
                    )
                for key, tensor in copied({k: file.get_tensor(k) for k in file.keys()}).items():  # noqa: SIM118
                    group, _, name = key.partition("/")
                    groups[group][name] = tensor
        except SafetensorError as error:
            raise SetupError(f"{self._path} is damaged; delete it to start anew") from error
        self._model.load_state_dict(groups.pop("model"), strict=False)
        best = groups.pop("best", {})
        moments = {int(n): state for n, state in groups.items()}
        self._optimizer.load_state_dict(self._optimizer.state_dict() | {"state": moments})
        return Progress.model_validate_json(header["progress"]), best
