"""Where gistmill keeps its files."""

import os
from pathlib import Path

import platformdirs


def home_folder() -> Path:
    """The store. It holds the text of the user's documents."""
    return _private_folder("GISTMILL_HOME", platformdirs.user_data_path("gistmill", False))


def cache_folder() -> Path:
    """Converted model weights, which can always be made again."""
    return _private_folder("GISTMILL_CACHE", platformdirs.user_cache_path("gistmill", False))


def _private_folder(variable: str, default: Path) -> Path:
    folder = Path(os.environ.get(variable) or default).expanduser()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
