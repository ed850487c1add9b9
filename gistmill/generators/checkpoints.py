"""Naming a model exactly, and finding its files."""

from contextlib import nullcontext, suppress
from itertools import product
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
                if not (folder / "config.json").is_file():
                    raise FileNotFoundError("the folder has no config.json")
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
        if Path(self.name).is_absolute():
            return Path(self.name)
        from huggingface_hub import snapshot_download
        from huggingface_hub.errors import LocalEntryNotFoundError

        for is_cached, weights in product((True, False), _WEIGHTS):
            with suppress(LocalEntryNotFoundError) if is_cached else nullcontext():
                folder = snapshot_download(
                    self.name,
                    revision=self.revision,
                    allow_patterns=[*_SETTINGS, weights],
                    ignore_patterns="*/*",
                    local_files_only=is_cached,
                )
                if any(Path(folder).glob(weights)):
                    return Path(folder)
        raise FileNotFoundError("it has no weights in safetensors or PyTorch format")


def _hub_revision(name: str, revision: str) -> str:
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(name, "config.json", revision=revision or None)).parent.name
