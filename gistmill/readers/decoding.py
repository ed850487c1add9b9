"""Bytes to text."""

import chardet

from gistmill.errors import DocumentError


def decode(data: bytes) -> str:
    """Text in whatever encoding it was saved, with its line ends as line feeds."""
    encoding = chardet.detect(data, max_bytes=len(data) or 1)["encoding"]
    if encoding is None:
        raise DocumentError("binary", "it holds binary data, not text")
    text = data.decode(encoding, errors="replace").removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n")
