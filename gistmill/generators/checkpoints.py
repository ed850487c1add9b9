"""Naming a model exactly, and finding its files."""

import json
from contextlib import nullcontext, suppress
from pathlib import Path

from pydantic import BaseModel

from gistmill.errors import ModelError
from gistmill.fingerprints import fingerprint

DEFAULT_MODEL = "facebook/bart-large-cnn"
# Known in advance, so that a run that needs no generator needs no network.
_DEFAULT_REVISION = "37f520fa929c961707657b28798b30c003dd100b"

_SETTINGS = ("*.json", "*.txt", "*.model", "*.spm")
_WEIGHTS = ("*.safetensors", "pytorch_model*.bin")  # in order of preference


class Checkpoint(BaseModel, frozen=True):
    name: str
    """A name on the Hugging Face hub, or an absolute path."""
    revision: str
    """The hub's commit, or the hash of the folder's files."""

    @classmethod
    def pin(cls, model: str) -> "Checkpoint":
        """From a folder, a hub name, or "name@revision"."""
        if model == DEFAULT_MODEL:
            return cls(name=model, revision=_DEFAULT_REVISION)
        folder = Path(model).expanduser()
        try:
            if folder.is_dir():
                _require_seq2seq(folder / "config.json")
                revision = fingerprint(folder, (*_SETTINGS, *_WEIGHTS))
                return cls(name=str(folder.resolve()), revision=revision)
            if folder.is_absolute() or model.startswith("."):
                raise FileNotFoundError("there is no such folder")
            name, _, revision = model.partition("@")
            return cls(name=name, revision=_hub_revision(name, revision))
        except Exception as error:  # the hub's client raises those of its HTTP library too
            raise ModelError(model, error) from error

    def fetch(self) -> Path:
        """A folder that holds the model. A download shows its own progress bar."""
        if folder := self.find(may_download=False) or self.find(may_download=True):
            return folder
        raise FileNotFoundError("it has no weights in safetensors or PyTorch format")

    def find(self, *, may_download: bool) -> Path | None:
        if (folder := Path(self.name)).is_absolute():
            return folder
        from huggingface_hub import snapshot_download
        from huggingface_hub.errors import LocalEntryNotFoundError

        for weights in _WEIGHTS:
            with nullcontext() if may_download else suppress(LocalEntryNotFoundError):
                found = snapshot_download(
                    self.name,
                    revision=self.revision,
                    allow_patterns=[*_SETTINGS, weights],
                    ignore_patterns="*/*",
                    local_files_only=not may_download,
                )
                if any(Path(found).glob(weights)):
                    return Path(found)
        return None

    def verify(self) -> None:
        """A folder can change after it was pinned, and can differ from one machine to the next."""
        if Path(self.name).is_absolute() and self.pin(self.name) != self:
            raise ValueError("its files differ from those that the job was submitted with")


def _hub_revision(name: str, revision: str) -> str:
    from huggingface_hub import hf_hub_download

    try:
        config = Path(hf_hub_download(name, "config.json", revision=revision or None))
    except Exception as error:
        raise FileNotFoundError(f"there is no such folder, and the hub says: {error}") from error
    _require_seq2seq(config)
    return config.parent.name


def _require_seq2seq(config: Path) -> None:
    """Known from the smallest file, before gigabytes are downloaded."""
    settings = json.loads(config.read_bytes())
    kinds = " ".join(settings.get("architectures") or [])
    if kinds and "ConditionalGeneration" not in kinds and not settings.get("is_encoder_decoder"):
        raise ValueError(f"it is a {kinds}, not a sequence-to-sequence model")
