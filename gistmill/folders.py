"""Trained folders as bytes, for workers that share no file system with the producer."""

import hashlib
import io
import tempfile
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from gistmill.errors import SetupError
from gistmill.limits import MEGABYTE
from gistmill.places import cache_folder

MAX_BYTES = 400 * MEGABYTE  # Postgres takes 1 GB in a statement, and is sent them in hexadecimal


def pack(files: Mapping[str, Path]) -> bytes:
    """A zip, which is the same whenever the files are."""
    if sum(path.stat().st_size for path in files.values()) > MAX_BYTES:
        raise SetupError(
            f"the adapter and the extractor together are over {MAX_BYTES // MEGABYTE} MB; "
            "`gistmill train merge` makes a model of the adapter, for --model"
        )
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, path in files.items():
            archive.writestr(zipfile.ZipInfo(name), path.read_bytes())
    return packed.getvalue()


def unpack(packed: bytes) -> Path:
    """A folder in the cache, which appears whole or not at all."""
    folder = cache_folder() / f"folders-{hashlib.sha256(packed).hexdigest()[:16]}"
    if not folder.is_dir():
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            unfinished = Path(scratch, "folders")
            with zipfile.ZipFile(io.BytesIO(packed)) as archive:
                archive.extractall(unfinished)
            with suppress(OSError):  # another worker was first
                unfinished.rename(folder)
    return folder
