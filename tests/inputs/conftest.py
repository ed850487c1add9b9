import io
import sys
from pathlib import Path

import pytest


@pytest.fixture
def save(tmp_path, monkeypatch):
    """Writes a file under a fresh current folder, and gives its name back."""
    monkeypatch.chdir(tmp_path)

    def write(name, data):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(data.encode() if isinstance(data, str) else data)
        return name

    return write


@pytest.fixture
def pipe(monkeypatch):
    """Puts bytes on standard input, and gives its name back."""

    def feed(data):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        return "-"

    return feed
