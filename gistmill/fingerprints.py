"""Hashes that tell when a model or the code has changed."""

import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path


def fingerprint(folder: Path, patterns: Iterable[str]) -> str:
    """A hash of the names and contents of the matching files, wherever the folder lies."""
    digest = hashlib.sha256()
    for path in sorted({path for pattern in patterns for path in folder.glob(pattern)}):
        if path.is_file():
            with path.open("rb") as file:
                content = hashlib.file_digest(file, "sha256").digest()
            digest.update(path.relative_to(folder).as_posix().encode() + b"\0" + content)
    return digest.hexdigest()


@cache
def code_version() -> str:
    """Changes with the library's source and its shipped weights, so no one has to raise it."""
    return fingerprint(Path(__file__).parent, ["**/*.py", "**/*.npz"])[:16]
