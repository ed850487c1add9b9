"""LoRA adapters in peft's format: naming one exactly, and vetting it without torch."""

import json
from pathlib import Path
from typing import Self

from pydantic import BaseModel
from safetensors import safe_open

from gistmill.cards import CARD_FILE, read_card
from gistmill.errors import SetupError, first_line
from gistmill.fingerprints import fingerprint

CONFIG_FILE = "adapter_config.json"
TENSORS_FILE = "adapter_model.safetensors"
ADAPTER_FILES = (CONFIG_FILE, TENSORS_FILE, CARD_FILE)


class Adapter(BaseModel, frozen=True):
    folder: str
    revision: str
    """The hash of its files."""

    @classmethod
    def pin(cls, name: str) -> Self:
        """From a folder, a hub name, or "name@revision"."""
        try:
            folder = _find(name)
            _vet(folder)
        except SetupError:
            raise
        except Exception as error:  # the hub's client raises those of its HTTP library too
            raise SetupError(f"cannot load the adapter {name}: {first_line(error)}") from error
        return cls(folder=str(folder), revision=fingerprint(folder, ADAPTER_FILES))

    def verify(self) -> None:
        if fingerprint(Path(self.folder), ADAPTER_FILES) != self.revision:
            raise ValueError(f"the adapter in {self.folder} has changed since it was chosen")

    def base(self) -> tuple[str, str | None]:
        """The name of the model that it was trained on, and its revision if that is known."""
        folder = Path(self.folder)
        if (card := read_card(folder)) and card.base:
            return card.base.name, card.base.revision
        if name := json.loads((folder / CONFIG_FILE).read_bytes()).get("base_model_name_or_path"):
            return name, None
        raise SetupError(f"the adapter in {folder} does not name its base model; give --model")


def _find(name: str) -> Path:
    if (folder := Path(name).expanduser()).is_dir():
        return folder.resolve()
    if folder.is_absolute() or name.startswith("."):
        raise FileNotFoundError("there is no such folder")
    from huggingface_hub import snapshot_download

    repository, _, revision = name.partition("@")
    try:
        found = snapshot_download(
            repository, revision=revision or None, allow_patterns=list(ADAPTER_FILES)
        )
    except Exception as error:
        raise FileNotFoundError(f"there is no such folder, and the hub says: {error}") from error
    return Path(found)


def _vet(folder: Path) -> None:
    if (card := read_card(folder)) and card.kind != "adapter":
        option = "--extractor" if card.kind == "classifier" else "--model"
        raise ValueError(f"it holds a {card.kind}; give it to {option}")
    for name in (CONFIG_FILE, TENSORS_FILE):
        if not (folder / name).is_file():
            raise FileNotFoundError(f"it has no {name}")
    if (kind := json.loads((folder / CONFIG_FILE).read_bytes()).get("peft_type")) != "LORA":
        raise ValueError(f"its kind is {kind}, and only LoRA can be merged")
    with safe_open(folder / TENSORS_FILE, "numpy"):
        pass  # a cut or damaged file fails to open
